#include "emu/texture/anisotropic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/texture/anisotropic.cpp"
#include <hwy/foreach_target.h>

#include "emu/texture/coordinates-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::texture::HWY_NAMESPACE {
namespace {

constexpr unsigned kMostLanes = kMaxMasks * kLanes;

// Where the samples of each lane lie, and the gradients that each is taken with.
struct Footprints {
  HWY_ALIGN uint32_t major[2][kMostLanes];
  HWY_ALIGN uint32_t ddx[2][kMostLanes];
  HWY_ALIGN uint32_t ddy[2][kMostLanes];
  HWY_ALIGN uint32_t samples[kMostLanes];  // Floats, as are the rest.
};

HWY_INLINE void find_footprints(const Surface& surface, unsigned most, const SampleRequest& request,
                                unsigned first, Footprints& found) {
  const Gradients gradients = gradients_of(request, first);
  const Floats along_x = squared_texels(surface, gradients.dx);
  const Floats along_y = squared_texels(surface, gradients.dy);
  const FloatMask turned = along_x < along_y;
  const Floats shorter = hn::IfThenElse(turned, along_x, along_y);
  // Samples less than a texel apart would only blur a magnified image.
  const Floats ratio = hn::Sqrt(hn::IfThenElse(turned, along_y, along_x) /
                                hn::IfThenElse(shorter < floats(1), floats(1), shorter));
  const Floats samples = hn::IfThenElse(hn::And(ratio > floats(1), hn::IsFinite(ratio)),
                                        hn::Ceil(at_most(ratio, floats(most))), floats(1));
  store_all(as_ints(samples), found.samples, first);
  const auto store = [&](unsigned axis, Floats dx, Floats dy) HWY_ATTR {
    const Floats major = hn::IfThenElse(turned, dy, dx);
    store_all(as_ints(major), found.major[axis], first);
    store_all(as_ints(major / samples), found.ddx[axis], first);
    store_all(as_ints(hn::IfThenElse(turned, dx, dy)), found.ddy[axis], first);
  };
  store(0, gradients.dx.x, gradients.dy.x);
  store(1, gradients.dx.y, gradients.dy.y);
}

}  // namespace

void sample_along_gradients(const Surface& surface, const isa::Sampler& sampler,
                            const SampleRequest& request, Masks masks, const ChannelsOut& out) {
  Footprints footprints;
  HWY_ALIGN uint32_t coordinates[2][kMostLanes];
  HWY_ALIGN uint32_t texels[4][kMostLanes];
  ChannelsOut wanted{};
  for (unsigned c = 0; c < 4; ++c) wanted[c] = out[c] != nullptr ? texels[c] : nullptr;
  for (unsigned first = 0; first < masks.size() * kLanes; first += kWidth) {
    find_footprints(surface, sampler.max_anisotropy, request, first, footprints);
    for (uint32_t* row :
         {coordinates[0], coordinates[1], wanted[0], wanted[1], wanted[2], wanted[3]})
      store_lanes(ints(0), low_bits(kWidth), row, first);
  }
  isa::Sampler isotropic = sampler;
  isotropic.max_anisotropy = 1;
  SampleRequest part = request;
  part.lod_mode = LodMode::kGradients;
  part.coordinates = {coordinates[0], coordinates[1]};
  part.ddx = {footprints.ddx[0], footprints.ddx[1]};
  part.ddy = {footprints.ddy[0], footprints.ddy[1]};

  std::array<uint64_t, kMaxMasks> lanes{};
  std::ranges::copy(masks, lanes.begin());
  const Masks left(lanes.data(), masks.size());
  for (unsigned index = 1; lanes != decltype(lanes){}; ++index) {
    for_each_vector(left, [&](unsigned first, uint64_t) HWY_ATTR {
      const Floats samples = load_floats(footprints.samples, first);
      const Floats along = floats(index) / (samples + floats(1)) - floats(0.5f);
      for (unsigned axis = 0; axis < 2; ++axis) {
        const Floats step = hn::IfThenElseZero(samples > floats(1),
                                               along * load_floats(footprints.major[axis], first));
        store_all(as_ints(load_floats(request.coordinates[axis], first) + step), coordinates[axis],
                  first);
      }
    });
    sample(surface, isotropic, part, left, wanted);
    for_each_vector(left, [&](unsigned first, uint64_t bits) HWY_ATTR {
      const FloatMask is_last = load_floats(footprints.samples, first) == floats(index);
      for (unsigned c = 0; c < 4; ++c) {
        const Floats sum =
            (index == 1 ? floats(0) : load_floats(out[c], first)) + load_floats(wanted[c], first);
        store_lanes(as_ints(hn::IfThenElse(is_last, sum / floats(index), sum)), bits, out[c],
                    first);
      }
      lanes[first / kLanes] &= ~(to_bits(for_ints(is_last)) << first % kLanes);
    });
  }
}

}  // namespace lockstep::emu::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::texture {

HWY_EXPORT(sample_along_gradients);

bool is_anisotropic(const Surface& surface, const isa::Sampler& sampler,
                    const SampleRequest& request) {
  return sampler.max_anisotropy > 1 && request.lod_mode != LodMode::kExplicit &&
         surface.dimension == isa::Dimension::k2D && !surface.format.is_integer() &&
         sampler.reduction == isa::Reduction::kAverage &&
         (sampler.min_filter == isa::Filter::kLinear || sampler.mag_filter == isa::Filter::kLinear);
}

void sample_anisotropically(const Surface& surface, const isa::Sampler& sampler,
                            const SampleRequest& request, Masks masks, const ChannelsOut& out) {
  HWY_DYNAMIC_DISPATCH(sample_along_gradients)(surface, sampler, request, masks, out);
}

}  // namespace lockstep::emu::texture
#endif
