#include "harness/script/bare/seeded.h"

#include <cmath>

#include "support/bits.h"

namespace lockstep::harness::script {
namespace {

namespace frontend = compiler::frontend;
using frontend::ScalarType;

constexpr uint64_t kLargestFixedBlock = 1 << 20;
constexpr uint64_t kRuntimeArrayBytes = 64 << 10;

constexpr uint64_t kFloatSteps = 1024;
constexpr uint32_t kLayerShift = 5;  // In texels, from the waves of one layer to the next.

}  // namespace

double Seeded::fraction() { return static_cast<double>(1 + random_() % kFloatSteps) / kFloatSteps; }

uint64_t Seeded::value_for(const Field& field, uint64_t largest_integer) {
  if (field.is_float() && field.bits >= 16) return float_to_bits(fraction(), field);
  if (field.is_float()) return float_to_bits(fraction(), {.bits = 16}) >> (15 - field.bits);
  return field.is_normalized() ? random_() & low_bits(field.bits - field.is_signed())
                               : 1 + random_() % largest_integer;
}

Bytes Seeded::fill_block(const frontend::BlockLayout& layout, uint64_t largest_integer) {
  uint64_t size = 0;
  layout.for_each_scalar(2 * kLargestFixedBlock,
                         [&](uint64_t offset, ScalarType type) { size = offset + type.bits / 8; });
  Bytes bytes(size > kLargestFixedBlock ? kRuntimeArrayBytes : align_up(size, 16));
  layout.for_each_scalar(bytes.size(), [&](uint64_t offset, ScalarType type) {
    const Field field = field_of(type);
    field.store(&bytes[offset], value_for(field, largest_integer));
  });
  return bytes;
}

void Seeded::fill_texels(Resource& resource) {
  const Plane& plane = find_format(resource.type.format)->planes[0];
  resource.contents.resize(resource.size);
  for (uint64_t at = 0; at < resource.size; at += plane.texel_bytes) {
    for (const Field& channel : plane.channels)
      channel.store(&resource.contents[at], value_for(channel, kLargestStoredInteger));
  }
}

void Seeded::fill_with_waves(Resource& resource) {
  const uint64_t slice = uint64_t{resource.shape.width} * resource.shape.height;
  for (const Field& channel : find_format(resource.type.format)->planes[0].channels) {
    const double phase = fraction();
    for (uint64_t i = 0; i < resource.shape.texels(0); ++i) {
      const uint64_t place = i % resource.shape.width +
                             i % slice / resource.shape.width * (channel.component % 2 + 1) +
                             i / slice * kLayerShift;
      const double turns = static_cast<double>(place) / resource.shape.width + phase;
      channel.store(&resource.contents[i * resource.type.stride],
                    float_to_bits(std::abs(turns - std::round(turns)) + 0.25, channel));
    }
  }
}

}  // namespace lockstep::harness::script
