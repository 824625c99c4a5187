#include "isa/common/descriptor.h"

#include <algorithm>
#include <cmath>

#include "support/error.h"

namespace lockstep::isa {
namespace {

constexpr float kLodScale = 256;

}  // namespace

float DescriptorField::get_lod(std::span<const uint32_t> words) const {
  return static_cast<float>(get(words)) / kLodScale;
}

float DescriptorField::get_lod_bias(std::span<const uint32_t> words) const {
  return static_cast<float>(sign_extend(get(words), count)) / kLodScale;
}

void DescriptorField::set_lod(std::span<uint32_t> words, float lod, float min, float max) const {
  const float clamped = std::isnan(lod) ? 0 : std::clamp(lod, min, max);
  set(words, std::lround(clamped * kLodScale) & low_bits(count));
}

void DescriptorField::set_bits(std::span<uint32_t> words, uint64_t bits) const {
  if (bits > low_bits(count)) {
    unsupported("{} does not fit a {}-bit field in word {} of a descriptor", bits, count, word);
  }
  words[word] = insert_bits(words[word], first, count, bits);
}

size_t DescriptorField::find_encoding(uint32_t bits, std::span<const uint8_t> encodings,
                                      std::string_view what) {
  const auto found = std::ranges::find(encodings, bits);
  if (found == encodings.end()) unsupported("{} {} is not emulated", what, bits);
  return found - encodings.begin();
}

}  // namespace lockstep::isa
