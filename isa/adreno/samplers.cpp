// A6XX_TEX_SAMP.
#include <algorithm>
#include <bit>

#include "isa/adreno/descriptors.h"
#include "isa/common/descriptor.h"
#include "support/error.h"

namespace lockstep::isa::adreno {
namespace {

using Field = DescriptorField;

constexpr Field kMipLinear{0, 0, 1}, kMagFilter{0, 1, 2}, kMinFilter{0, 3, 2};
constexpr Field kLog2Anisotropy{0, 14, 3}, kLodBias{0, 19, 13};
constexpr Field kCompare{1, 1, 3}, kUnnormalized{1, 5, 1}, kMaxLod{1, 8, 12}, kMinLod{1, 20, 12};
constexpr Field kCubeSeams{1, 4, 1};
constexpr Field kReduction{2, 0, 2}, kBorder{2, 7, 25};
constexpr Field wrap_field(unsigned axis) { return {0, static_cast<uint8_t>(5 + 3 * axis), 3}; }

// By AddressMode.
constexpr std::array<uint8_t, 5> kWraps{0, 2, 1, 3, 4};
constexpr uint32_t kAnisotropicFilter = 2;

}  // namespace

SamplerDescriptor encode_sampler(const Sampler& sampler) {
  SamplerDescriptor words{};
  const unsigned log2_anisotropy = std::bit_width(std::min(sampler.max_anisotropy / 2U, 8U));
  const auto filter = [&](Filter wanted) -> uint32_t {
    return wanted == Filter::kNearest ? 0 : log2_anisotropy != 0 ? kAnisotropicFilter : 1;
  };
  kMipLinear.set(words, sampler.mip_filter);
  kMagFilter.set(words, filter(sampler.mag_filter));
  kMinFilter.set(words, filter(sampler.min_filter));
  for (unsigned axis = 0; axis < 3; ++axis) {
    wrap_field(axis).set_listed(words, kWraps, sampler.address_modes[axis]);
  }
  kLog2Anisotropy.set(words, log2_anisotropy);
  kLodBias.set_lod(words, sampler.lod_bias, -16, kJustBelowSixteen);
  if (sampler.compare_enabled) kCompare.set(words, sampler.compare);
  kUnnormalized.set(words, sampler.unnormalized);
  kMaxLod.set_lod(words, sampler.max_lod, 0, kJustBelowSixteen);
  kMinLod.set_lod(words, sampler.min_lod, 0, kJustBelowSixteen);
  kReduction.set(words, sampler.reduction);
  kCubeSeams.set(words, !sampler.seamless_cubes);
  kBorder.set(words, sampler.border_entry());
  return words;
}

Sampler decode_sampler(const SamplerDescriptor& words) {
  const auto filter = [&](Field field) {
    if (field.get(words) > kAnisotropicFilter) unsupported("cubic filtering is not emulated");
    return field.get(words) == 0 ? Filter::kNearest : Filter::kLinear;
  };
  Sampler sampler{filter(kMagFilter), filter(kMinFilter), filter(kMipLinear)};
  for (unsigned axis = 0; axis < 3; ++axis) {
    sampler.address_modes[axis] =
        wrap_field(axis).get_listed<AddressMode>(words, kWraps, "wrap mode");
  }
  if (const uint32_t entry = kBorder.get(words); entry >= kStandardBorders) {
    sampler.border = Border::kCustom;
    sampler.border_index = entry;
  } else {
    sampler.border = static_cast<Border>(entry / 2);
    sampler.border_type = entry % 2 == 0 ? BorderType::kFloat : BorderType::kInteger;
  }
  sampler.seamless_cubes = kCubeSeams.get(words) == 0;
  sampler.reduction = static_cast<Reduction>(kReduction.get(words));
  if (sampler.reduction > Reduction::kMax) invalid("a sampler has an unknown reduction mode");
  sampler.compare = static_cast<CompareOp>(kCompare.get(words));
  sampler.compare_enabled = sampler.compare != CompareOp::kNever;
  sampler.unnormalized = kUnnormalized.get(words) != 0;
  sampler.max_anisotropy = 1 << std::min(kLog2Anisotropy.get(words), 4U);
  sampler.lod_bias = kLodBias.get_lod_bias(words);
  sampler.min_lod = kMinLod.get_lod(words);
  sampler.max_lod = kMaxLod.get_lod(words);
  return sampler;
}

}  // namespace lockstep::isa::adreno
