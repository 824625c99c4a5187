#include "harness/script/amber/types.h"

#include <algorithm>
#include <bit>

#include "support/bits.h"

namespace lockstep::harness::script::amber {
namespace {

using isa::Numeric;

constexpr uint32_t kStd140Alignment = 16;
constexpr uint32_t kMaxStructBytes = 65536;

std::optional<Shape> find_scalar(std::string_view name) {
  static constexpr std::pair<std::string_view, Shape> kScalars[] = {
      {"int8", {Numeric::kSint, 8}},      {"int16", {Numeric::kSint, 16}},
      {"int32", {Numeric::kSint, 32}},    {"int64", {Numeric::kSint, 64}},
      {"uint8", {Numeric::kUint, 8}},     {"uint16", {Numeric::kUint, 16}},
      {"uint32", {Numeric::kUint, 32}},   {"uint64", {Numeric::kUint, 64}},
      {"float16", {Numeric::kFloat, 16}}, {"float", {Numeric::kFloat, 32}},
      {"double", {Numeric::kFloat, 64}},
  };
  for (const auto& [scalar_name, shape] : kScalars) {
    if (name == scalar_name) return shape;
  }
  return std::nullopt;
}

// "float", "vec3<int16>" or "mat2x4<double>".
std::optional<Shape> find_shape(std::string_view name) {
  const size_t open = name.find('<');
  if (open == std::string_view::npos || !name.ends_with('>')) return find_scalar(name);
  const auto dimensions = find_glsl_type(name.substr(0, open));
  const auto scalar = find_scalar(name.substr(open + 1, name.size() - open - 2));
  if (!dimensions || !scalar) return std::nullopt;
  return Shape{scalar->numeric, scalar->bits, dimensions->rows, dimensions->columns};
}

uint32_t end_of_fields(const DataType& type) { return bytes_covered(type, type.fields.size()); }

}  // namespace

Types::Aggregate Types::find(std::string_view name, bool std140) const {
  if (const auto found = structs_.find(name); found != structs_.end()) return found->second[std140];
  const Layout layout{.std140 = std140, .is_array = name.ends_with("[]")};
  if (const auto shape = find_shape(name.substr(0, name.size() - (layout.is_array ? 2 : 0)))) {
    const DataType type = lay_out(*shape, layout);
    const bool keeps_padding = layout.is_array || shape->columns > 1;
    return {type, keeps_padding ? type.stride : end_of_fields(type), alignment_of(*shape, layout)};
  }
  const TexelFormat* format = find_format(name);
  if (format == nullptr) {
    if (name.ends_with("_BLOCK")) tokens_.to_format(name);
    tokens_.fail("'{}' is not a type: write one such as uint32, vec4<float> or R8G8B8A8_UNORM",
                 name);
  }
  // In a buffer, Amber pads red, green and blue as it does a vec3.
  DataType type = format->data_type();
  const uint32_t size = type.stride;
  if (type.fields.size() == 3 && type.fields[0].component == 0)
    type.stride += type.fields[0].bits / 8;
  return {type, size, std::bit_ceil(type.stride)};
}

void Types::read_struct() {
  const std::string_view name = tokens_.word("the structure's name");
  const uint32_t stride =
      tokens_.accept("STRIDE") ? tokens_.integer("the stride", kMaxStructBytes) : 0;
  std::array<Aggregate, 2> layouts;
  while (tokens_.next_in_block("STRUCT")) {
    const std::string_view type_name = tokens_.word("a type");
    tokens_.word("the member's name");
    std::optional<uint32_t> offset;
    uint32_t array_stride = 0;
    uint32_t matrix_stride = 0;
    while (!tokens_.at_end_of_statement()) {
      const size_t option = tokens_.choice({"OFFSET", "ARRAY_STRIDE", "MATRIX_STRIDE"});
      const uint32_t bytes = tokens_.integer("a number of bytes", kMaxStructBytes);
      if (option == 0) offset = bytes;
      if (option == 1) array_stride = bytes;
      if (option == 2) matrix_stride = bytes;
    }
    for (const bool std140 : {false, true}) {
      Aggregate& whole = layouts[std140];
      const Aggregate member = find(type_name, std140);
      const uint32_t start = offset.value_or(align_up(whole.size, member.alignment));
      if (start < whole.size) tokens_.fail("OFFSET {} lies inside the member before", start);
      whole.size = start + std::max(member.size, array_stride);
      for (Field field : member.type.fields) {
        const uint32_t column = field.bit_offset / 8 / member.alignment;
        if (matrix_stride != 0)
          field.bit_offset = column * matrix_stride * 8 + field.component * field.bits;
        field.bit_offset += start * 8;
        whole.size = std::max(whole.size, (field.bit_offset + field.bits) / 8);
        whole.type.fields.push_back(field);
      }
      whole.alignment =
          std::max({whole.alignment, member.alignment, std140 ? kStd140Alignment : 1});
      if (whole.size > kMaxStructBytes)
        tokens_.fail("'{}' passes the limit of {} bytes", name, kMaxStructBytes);
    }
  }
  for (Aggregate& whole : layouts) {
    if (whole.type.fields.empty()) tokens_.fail("'{}' has no members", name);
    whole.size = whole.type.stride =
        stride != 0 ? std::max(stride, whole.size) : align_up(whole.size, whole.alignment);
  }
  context_.declare(structs_, name) = layouts;
}

}  // namespace lockstep::harness::script::amber
