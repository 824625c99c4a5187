// SAMPLER_STATE, from Mesa's gen90.xml.
#include <algorithm>

#include "isa/common/descriptor.h"
#include "isa/gen/descriptors.h"
#include "support/error.h"

namespace lockstep::isa::gen {
namespace {

using Field = DescriptorField;

constexpr Field kLodBias{0, 1, 13};
constexpr Field kMinFilter{0, 14, 3};
constexpr Field kMagFilter{0, 17, 3};
constexpr Field kMipFilter{0, 20, 2};
constexpr Field kLodPreClamp{0, 27, 2};
constexpr Field kSeamlessCubes{1, 0, 1};
constexpr Field kShadowFunction{1, 1, 3};
constexpr Field kMaxLod{1, 8, 12};
constexpr Field kMinLod{1, 20, 12};
constexpr Field kBorderColor{2, 6, 18};
constexpr std::array kAddressModes{Field{3, 6, 3}, Field{3, 3, 3}, Field{3, 0, 3}};
constexpr Field kReductionEnable{3, 9, 1};
constexpr Field kUnnormalized{3, 10, 1};
constexpr Field kRounding{3, 13, 6};  // For r, v and u: a bit for the min filter, one for the mag.
constexpr Field kAnisotropy{3, 19, 3};
constexpr Field kReduction{3, 22, 2};

constexpr unsigned kAnisotropicFilter = 2;
constexpr unsigned kMipFilterNone = 0, kMipFilterNearest = 1, kMipFilterLinear = 3;
constexpr unsigned kPreClampAsOpenGl = 2;
constexpr unsigned kRoundsMin = 0b010101, kRoundsMag = 0b101010;

// By the enumerators of isa/common/surface.h.
constexpr std::array<uint8_t, 5> kAddressModeEncodings{0, 1, 2, 4, 5};
// The chip names the relation of texel to reference that fails.
constexpr std::array<uint8_t, 8> kShadowEncodings{0, 4, 6, 2, 7, 3, 5, 1};
constexpr std::array<uint8_t, 3> kReductionEncodings{0, 2, 3};

// The bits of kRounding that belong to the filters of one kind.
unsigned rounding_bits(const Sampler& sampler, Filter kind) {
  return (sampler.min_filter == kind ? kRoundsMin : 0) |
         (sampler.mag_filter == kind ? kRoundsMag : 0);
}

}  // namespace

SamplerState encode_sampler(const Sampler& sampler) {
  const auto filter = [&](Filter neutral) {
    if (neutral == Filter::kNearest) return 0u;
    return sampler.max_anisotropy > 1 ? kAnisotropicFilter : 1;
  };
  SamplerState state{};
  kLodBias.set_lod(state, sampler.lod_bias, -16, kJustBelowSixteen);
  kMinFilter.set(state, filter(sampler.min_filter));
  kMagFilter.set(state, filter(sampler.mag_filter));
  kMipFilter.set(state,
                 sampler.mip_filter == Filter::kLinear ? kMipFilterLinear : kMipFilterNearest);
  kLodPreClamp.set(state, kPreClampAsOpenGl);
  kSeamlessCubes.set(state, sampler.seamless_cubes);
  kShadowFunction.set_listed(state, kShadowEncodings, sampler.compare);
  kMinLod.set_lod(state, sampler.min_lod, 0, kMaxLevels - 1);
  kMaxLod.set_lod(state, sampler.max_lod, 0, kMaxLevels - 1);
  kBorderColor.set(state, sampler.border_entry());
  kRounding.set(state, rounding_bits(sampler, Filter::kLinear));
  for (unsigned i = 0; i < 3; ++i) {
    kAddressModes[i].set_listed(state, kAddressModeEncodings, sampler.address_modes[i]);
  }
  kUnnormalized.set(state, sampler.unnormalized);
  kAnisotropy.set(state, std::clamp<unsigned>(sampler.max_anisotropy, 2, 16) / 2 - 1);
  kReductionEnable.set(state, sampler.reduction != Reduction::kAverage);
  kReduction.set_listed(state, kReductionEncodings, sampler.reduction);
  return state;
}

Sampler decode_sampler(const SamplerState& state) {
  const auto filter = [&](Field field) {
    if (field.get(state) > kAnisotropicFilter) unsupported("the filter {}", field.get(state));
    return field.get(state) == 0 ? Filter::kNearest : Filter::kLinear;
  };
  Sampler sampler{.mag_filter = filter(kMagFilter), .min_filter = filter(kMinFilter)};
  sampler.nearest_rounds = (kRounding.get(state) & rounding_bits(sampler, Filter::kNearest)) != 0;
  sampler.linear_rounds = (~kRounding.get(state) & rounding_bits(sampler, Filter::kLinear)) == 0;
  if (kMipFilter.get(state) == kMipFilterNearest + 1) invalid("a sampler's mip filter is reserved");
  sampler.mip_filter =
      kMipFilter.get(state) == kMipFilterLinear ? Filter::kLinear : Filter::kNearest;
  for (unsigned i = 0; i < 3; ++i) {
    sampler.address_modes[i] = kAddressModes[i].get_listed<AddressMode>(
        state, kAddressModeEncodings, "texture coordinate mode");
  }
  if (kReductionEnable.get(state) != 0) {
    sampler.reduction =
        kReduction.get_listed<Reduction>(state, kReductionEncodings, "reduction type");
  }
  // The message decides whether to compare.
  sampler.compare =
      kShadowFunction.get_listed<CompareOp>(state, kShadowEncodings, "shadow function");
  sampler.compare_enabled = sampler.compare != CompareOp::kNever;
  sampler.seamless_cubes = kSeamlessCubes.get(state) != 0;
  sampler.unnormalized = kUnnormalized.get(state) != 0;
  if (kMinFilter.get(state) == kAnisotropicFilter || kMagFilter.get(state) == kAnisotropicFilter) {
    sampler.max_anisotropy = 2 * (kAnisotropy.get(state) + 1);
  }
  sampler.lod_bias = kLodBias.get_lod_bias(state);
  sampler.min_lod = kMinLod.get_lod(state);
  sampler.max_lod = kMaxLod.get_lod(state);
  if (kMipFilter.get(state) == kMipFilterNone) {
    sampler.min_lod = 0;
    sampler.max_lod = std::min(sampler.max_lod, kFirstLevelOnly);
  }
  return sampler;
}

uint32_t border_color_offset(const SamplerState& state) {
  return kBorderColor.get(state) << kBorderColor.first;
}

}  // namespace lockstep::isa::gen
