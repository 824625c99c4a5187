// The sampler descriptor. Names and places are those of Mesa's src/amd/registers/gfx9.json.
#include <algorithm>
#include <bit>

#include "isa/common/descriptor.h"
#include "isa/gcn/descriptors.h"
#include "support/error.h"

namespace lockstep::isa::gcn {
namespace {

using Field = DescriptorField;

constexpr Field clamp_mode(unsigned axis) { return {0, static_cast<uint8_t>(3 * axis), 3}; }
constexpr Field kMaxAnisoRatio{0, 9, 3};
constexpr Field kDepthCompareFunc{0, 12, 3};
constexpr Field kForceUnnormalized{0, 15, 1};
constexpr Field kTruncCoord{0, 27, 1};
constexpr Field kDisableCubeWrap{0, 28, 1};
constexpr Field kFilterMode{0, 29, 2};

constexpr Field kMinLod{1, 0, 12};
constexpr Field kMaxLod{1, 12, 12};
constexpr Field kLodBias{2, 0, 14};
constexpr Field kMagFilter{2, 20, 2};
constexpr Field kMinFilter{2, 22, 2};
constexpr Field kMipFilter{2, 26, 2};

constexpr Field kBorderColorType{3, 30, 2};

constexpr unsigned kAnisotropicFilter = 2;
constexpr unsigned kMipFilterNone = 0, kMipFilterPoint = 1, kMipFilterLinear = 2;
// By AddressMode.
constexpr std::array<uint8_t, 5> kClampModes{0, 1, 2, 6, 3};

}  // namespace

SamplerDescriptor encode_sampler(const Sampler& sampler, const Model& model) {
  const DescriptorLayout& own = descriptor_layout(model);
  SamplerDescriptor words{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    clamp_mode(axis).set_listed(words, kClampModes, sampler.address_modes[axis]);
  }
  const unsigned ratio = std::bit_width(std::clamp<unsigned>(sampler.max_anisotropy, 1, 16)) - 1;
  const unsigned anisotropic = ratio != 0 ? kAnisotropicFilter : 0;
  kMaxAnisoRatio.set(words, ratio);
  kDepthCompareFunc.set(words,
                        sampler.compare_enabled ? static_cast<unsigned>(sampler.compare) : 0);
  kForceUnnormalized.set(words, sampler.unnormalized);
  // One bit serves both filters, and a linear one must round.
  kTruncCoord.set(words,
                  sampler.min_filter == Filter::kNearest && sampler.mag_filter == Filter::kNearest);
  kFilterMode.set(words, sampler.reduction);
  own.compat_mode.set(words, low_bits(own.compat_mode.count));
  kMinLod.set_lod(words, sampler.min_lod, 0, 15);
  kMaxLod.set_lod(words, sampler.max_lod, 0, 15);
  kLodBias.set_lod(words, sampler.lod_bias, -16, 16);
  kMagFilter.set(words, static_cast<unsigned>(sampler.mag_filter) | anisotropic);
  kMinFilter.set(words, static_cast<unsigned>(sampler.min_filter) | anisotropic);
  kMipFilter.set(words, sampler.mip_filter == Filter::kLinear ? kMipFilterLinear : kMipFilterPoint);
  kDisableCubeWrap.set(words, !sampler.seamless_cubes);
  own.border_color.set(words, sampler.border_index);
  kBorderColorType.set(words, sampler.border);
  return words;
}

Sampler decode_sampler(std::span<const uint32_t, 4> words, const Model& model) {
  Sampler sampler;
  for (unsigned axis = 0; axis < 3; ++axis) {
    sampler.address_modes[axis] =
        clamp_mode(axis).get_listed<AddressMode>(words, kClampModes, "clamp mode");
  }
  if (kFilterMode.get(words) > static_cast<unsigned>(Reduction::kMax)) {
    invalid("a sampler's FILTER_MODE is reserved");
  }
  sampler.mag_filter = static_cast<Filter>(kMagFilter.get(words) & 1);
  sampler.min_filter = static_cast<Filter>(kMinFilter.get(words) & 1);
  const auto has = [&](Filter kind) {
    return sampler.min_filter == kind || sampler.mag_filter == kind;
  };
  sampler.nearest_rounds = has(Filter::kNearest) && kTruncCoord.get(words) == 0;
  sampler.linear_rounds = !has(Filter::kLinear) || kTruncCoord.get(words) == 0;
  if (kMipFilter.get(words) > kMipFilterLinear) invalid("a sampler's MIP_FILTER is reserved");
  sampler.mip_filter =
      kMipFilter.get(words) == kMipFilterLinear ? Filter::kLinear : Filter::kNearest;
  sampler.border = static_cast<Border>(kBorderColorType.get(words));
  sampler.border_index = descriptor_layout(model).border_color.get(words);
  sampler.seamless_cubes = kDisableCubeWrap.get(words) == 0;
  sampler.reduction = static_cast<Reduction>(kFilterMode.get(words));
  // The instruction, not the descriptor, says whether to compare.
  sampler.compare = static_cast<CompareOp>(kDepthCompareFunc.get(words));
  sampler.compare_enabled = sampler.compare != CompareOp::kNever;
  sampler.unnormalized = kForceUnnormalized.get(words) != 0;
  sampler.max_anisotropy = 1u << std::min(kMaxAnisoRatio.get(words), 4u);
  sampler.lod_bias = kLodBias.get_lod_bias(words);
  sampler.min_lod = kMinLod.get_lod(words);
  sampler.max_lod = kMaxLod.get_lod(words);
  if (kMipFilter.get(words) == kMipFilterNone)
    sampler.max_lod = std::min(sampler.max_lod, kFirstLevelOnly);
  return sampler;
}

}  // namespace lockstep::isa::gcn
