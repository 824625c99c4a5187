#include "harness/script/amber/expectations.h"

#include <algorithm>

namespace lockstep::harness::script::amber {
namespace {

ExpectAlike read_alike(Context& context, ResourceId first) {
  Tokens& tokens = context.tokens;
  ExpectAlike expect{.first = first};
  expect.measure = static_cast<ExpectAlike::Measure>(
      tokens.choice({"EQ_BUFFER", "RMSE_BUFFER", "EQ_HISTOGRAM_EMD_BUFFER"}));
  expect.second = context.look_up(context.resources, "buffer");
  if (expect.measure != ExpectAlike::Measure::kEqual) {
    tokens.expect("TOLERANCE");
    expect.tolerance = tokens.real("a tolerance");
  }
  const DataType& type = context.test[first].type;
  if (type.fields != context.test[expect.second].type.fields ||
      type.stride != context.test[expect.second].type.stride) {
    tokens.fail("'{}' and '{}' have different types", context.test[first].name,
                context.test[expect.second].name);
  }
  const bool is_bytes =
      std::ranges::all_of(type.fields, [](const Field& field) { return field.bits == 8; });
  if (expect.measure == ExpectAlike::Measure::kHistogramDistance && !is_bytes) {
    tokens.fail("EQ_HISTOGRAM_EMD_BUFFER needs channels of 8 bits");
  }
  return expect;
}

ExpectColour read_colour(Context& context, ResourceId resource, uint32_t x) {
  Tokens& tokens = context.tokens;
  ExpectColour expect{.resource = resource,
                      .tolerances = for_all_components(kAmberColourTolerance)};
  expect.area.offset.x = static_cast<int32_t>(x);
  expect.area.offset.y = static_cast<int32_t>(tokens.integer("y", kMaxImageExtent));
  tokens.expect("SIZE");
  expect.area.extent.width = tokens.integer("the width", kMaxImageExtent);
  expect.area.extent.height = tokens.integer("the height", kMaxImageExtent);
  expect.channels = 3 + tokens.choice({"EQ_RGB", "EQ_RGBA"});
  for (unsigned c = 0; c < expect.channels; ++c) {
    expect.colour[c] = tokens.integer("a colour value", UINT8_MAX) / kLargestColour;
  }
  if (tokens.accept("TOLERANCE")) expect.tolerances = read_tolerances(tokens);
  return expect;
}

ExpectValues read_values(Context& context, ResourceId resource, uint64_t offset) {
  Tokens& tokens = context.tokens;
  ExpectValues expect{.resource = resource, .offset = offset, .type = context.test[resource].type};
  if (tokens.accept("TOLERANCE")) {
    expect.tolerances = read_tolerances(tokens);
    tokens.expect("EQ");
  } else {
    expect.comparator =
        static_cast<Comparator>(tokens.choice({"EQ", "NE", "LT", "LE", "GT", "GE"}));
    if (expect.type.fields[0].is_float() && expect.type.fields[0].bits == 64) {
      expect.tolerances = for_all_components(kAmberValueTolerance);
    }
  }
  expect.values = tokens.values(expect.type);
  return expect;
}

}  // namespace

void read_expect(Context& context) {
  Tokens& tokens = context.tokens;
  const uint32_t line = tokens.line();
  const ResourceId resource = context.look_up(context.resources, "buffer");
  if (!tokens.accept("IDX")) {
    context.test.commands.push_back({line, read_alike(context, resource)});
    return;
  }
  const uint32_t first = tokens.integer("the byte offset or x");
  if (tokens.at_number()) {
    context.test.commands.push_back({line, read_colour(context, resource, first)});
  } else {
    context.test.commands.push_back({line, read_values(context, resource, first)});
  }
}

}  // namespace lockstep::harness::script::amber
