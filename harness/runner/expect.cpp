#include "harness/runner/expect.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <cstring>

#include "support/bits.h"
#include "support/error.h"

namespace lockstep::harness::runner {
namespace {

using script::Comparator;
using script::Field;

constexpr size_t kValuesShown = 4;

std::partial_ordering order_of(const Field& field, uint64_t actual, uint64_t expected,
                               script::Tolerance tolerance) {
  if (field.is_float() || tolerance.value != 0) {
    if (tolerance.accepts(field.number(actual), field.number(expected)))
      return std::partial_ordering::equivalent;
    return field.number(actual) <=> field.number(expected);
  }
  if (field.is_signed())
    return sign_extend(actual, field.bits) <=> sign_extend(expected, field.bits);
  return actual <=> expected;
}

bool satisfies(std::partial_ordering order, Comparator comparator) {
  switch (comparator) {
    case Comparator::kEqual: return order == 0;
    case Comparator::kNotEqual: return order != 0;
    case Comparator::kLess: return order < 0;
    case Comparator::kLessOrEqual: return order <= 0;
    case Comparator::kGreater: return order > 0;
    case Comparator::kGreaterOrEqual: return order >= 0;
  }
  return false;
}

double probed_value(const script::ExpectColour& expect, const Field& channel,
                    const uint8_t* texel) {
  const double value = channel.scaled(channel.load(texel));
  if (channel.numeric != isa::Numeric::kSrgb || !expect.decodes_srgb) return value;
  return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

std::string colour_text(const std::array<double, 4>& colour, unsigned channels) {
  std::string text;
  for (unsigned c = 0; c < channels; ++c)
    text += fmt::format("{}{:.4g}", c == 0 ? "(" : ", ", colour[c]);
  return text + ")";
}

// Calls `visit` with each field, the start of its element, and its index in the element.
template <class Visit>
void for_each_value(const script::DataType& type, size_t size, Visit visit) {
  for (size_t start = 0; start + type.stride <= size; start += type.stride) {
    for (size_t f = 0; f < type.fields.size(); ++f) visit(type.fields[f], start, f);
  }
}

double root_mean_square_error(const script::DataType& type, ByteView first, ByteView second) {
  double sum = 0;
  size_t count = 0;
  for_each_value(type, first.size(), [&](const Field& field, size_t start, size_t) {
    sum += std::pow(
        field.number(field.load(&first[start])) - field.number(field.load(&second[start])), 2);
    ++count;
  });
  return std::sqrt(sum / std::max<size_t>(count, 1));
}

// The earth mover's distance between two histograms of one channel, for the channel where it is
// largest.
double histogram_distance(const script::DataType& type, ByteView first, ByteView second) {
  constexpr size_t kBins = 256;
  std::vector<std::array<int64_t, kBins>> surplus(type.fields.size());
  for_each_value(type, first.size(), [&](const Field& field, size_t start, size_t channel) {
    ++surplus[channel][field.load(&first[start])];
    --surplus[channel][field.load(&second[start])];
  });
  int64_t most_moved = 0;
  for (const auto& bins : surplus) {
    int64_t carried = 0;
    int64_t moved = 0;
    for (const int64_t count : bins) moved += std::abs(carried += count);
    most_moved = std::max(most_moved, moved);
  }
  const size_t elements = std::max<size_t>(first.size() / type.stride, 1);
  return static_cast<double>(most_moved) / kBins / elements;
}

}  // namespace

std::optional<Unmet> check_expectation(const script::Test& test, const script::ExpectValues& expect,
                                       ByteView bytes) {
  constexpr const char* kRelations[] = {"",         "other than ", "below ",
                                        "at most ", "above ",      "at least "};
  const std::vector<Field>& fields = expect.type.fields;
  Unmet unmet;
  size_t wrong = 0;
  for (size_t i = 0; i < expect.values.size(); ++i) {
    const Field& field = fields[i % fields.size()];
    const uint64_t start = expect.offset + i / fields.size() * expect.type.stride;
    const uint64_t actual = field.load(&bytes[start]);
    const script::Tolerance tolerance = expect.tolerances[field.component];
    if (satisfies(order_of(field, actual, expect.values[i], tolerance), expect.comparator))
      continue;
    const uint64_t offset = start + field.bit_offset / 8;
    if (wrong == 0) unmet.offset = offset;
    if (++wrong > kValuesShown) continue;
    unmet.message += fmt::format("\n  byte {}: expected {}{}", offset,
                                 kRelations[static_cast<size_t>(expect.comparator)],
                                 field.to_text(expect.values[i]));
    if (tolerance.value != 0)
      unmet.message +=
          fmt::format(" within {}{}", tolerance.value, tolerance.is_percent ? "%" : "");
    unmet.message += fmt::format(", got {} ({:#x})", field.to_text(actual), actual);
  }
  if (wrong == 0) return std::nullopt;
  unmet.message.insert(0, fmt::format("{} of {} values in '{}' are not as expected", wrong,
                                      expect.values.size(), test[expect.resource].name));
  return unmet;
}

std::optional<Unmet> check_expectation(const script::Test& test, const script::ExpectColour& expect,
                                       ByteView bytes) {
  const script::Resource& image = test[expect.resource];
  const script::Plane& plane = script::find_format(image.type.format)->planes[0];
  const size_t step = plane.texel_bytes;
  const auto is_right = [&](const uint8_t* texel) {
    return std::ranges::all_of(plane.channels, [&](const Field& channel) {
      const unsigned c = channel.component;
      return c >= expect.channels ||
             expect.tolerances[c].accepts(probed_value(expect, channel, texel), expect.colour[c]);
    });
  };
  const VkRect2D& area = expect.area;
  std::optional<uint64_t> first_wrong;
  size_t wrong = 0;
  for (uint64_t y = area.offset.y; y < area.offset.y + area.extent.height && area.extent.width != 0;
       ++y) {
    const uint8_t* row = &bytes[(y * image.shape.width + area.offset.x) * step];
    // Most rows are of one colour, which shows as equality with themselves one texel on.
    if (std::memcmp(row, row + step, (area.extent.width - 1) * step) == 0 && is_right(row))
      continue;
    for (const uint8_t* texel = row; texel != row + area.extent.width * step; texel += step) {
      if (!is_right(texel) && wrong++ == 0) first_wrong = texel - bytes.data();
    }
  }
  if (!first_wrong) return std::nullopt;
  std::array<double, 4> actual{0, 0, 0, 1};
  for (const Field& channel : plane.channels)
    actual[channel.component] = probed_value(expect, channel, &bytes[*first_wrong]);
  const uint64_t index = *first_wrong / step;
  return Unmet{
      fmt::format("{} of {} pixels in '{}' are not as expected\n  pixel {},{}: expected {}, got {}",
                  wrong, uint64_t{area.extent.width} * area.extent.height, image.name,
                  index % image.shape.width, index / image.shape.width,
                  colour_text(expect.colour, expect.channels),
                  colour_text(actual, expect.channels)),
      *first_wrong};
}

std::optional<Unmet> check_expectation(const script::Test& test, const script::ExpectAlike& expect,
                                       ByteView first, ByteView second) {
  using Measure = script::ExpectAlike::Measure;
  if (std::ranges::equal(first, second)) return std::nullopt;
  const script::DataType& type = test[expect.first].type;
  const std::string names =
      fmt::format("'{}' and '{}'", test[expect.first].name, test[expect.second].name);
  const uint64_t offset = std::ranges::mismatch(first, second).in1 - first.begin();
  if (expect.measure != Measure::kEqual) {
    const bool is_rms = expect.measure == Measure::kRootMeanSquare;
    const double distance = is_rms ? root_mean_square_error(type, first, second)
                                   : histogram_distance(type, first, second);
    if (distance <= expect.tolerance) return std::nullopt;
    return Unmet{fmt::format("the {} of {} is {:.6g}, above {}",
                             is_rms ? "root mean square error" : "histogram distance", names,
                             distance, expect.tolerance),
                 offset};
  }
  std::string shown;
  size_t wrong = 0;
  for_each_value(type, first.size(), [&](const Field& field, size_t start, size_t) {
    const uint64_t one = field.load(&first[start]);
    const uint64_t other = field.load(&second[start]);
    if (one == other || ++wrong > kValuesShown) return;
    shown += fmt::format("\n  byte {}: {} and {}", start + field.bit_offset / 8, field.to_text(one),
                         field.to_text(other));
  });
  if (wrong == 0)
    return Unmet{fmt::format("{} differ at byte {}, between their values", names, offset), offset};
  return Unmet{fmt::format("{} differ in {} values{}", names, wrong, shown), offset};
}

}  // namespace lockstep::harness::runner
