#include "emu/texture/anisotropic.h"

#include <cmath>

#include "support/bits.h"

namespace lockstep::emu::texture {
namespace {

using Lanes = std::array<uint32_t, kLanes>;
using Vector2 = std::array<float, 2>;

float lane_of(const uint32_t* lanes, unsigned lane) {
  return lanes != nullptr ? bits_float(lanes[lane]) : 0;
}

struct Footprint {
  Vector2 major{};
  Vector2 minor{};
  unsigned samples = 0;
};

Footprint footprint_of(const Surface& surface, unsigned most, const SampleRequest& request,
                       unsigned lane) {
  const auto gradient = [&](unsigned step, const std::array<const uint32_t*, 3>& given) {
    Vector2 change;
    for (unsigned axis = 0; axis < 2; ++axis) {
      const uint32_t* coordinates = request.coordinates[axis];
      change[axis] =
          request.lod_mode == LodMode::kGradients
              ? lane_of(given[axis], lane)
              : lane_of(coordinates, lane / 4 * 4 + step) - lane_of(coordinates, lane / 4 * 4);
    }
    return change;
  };
  const auto squared_texels = [&](const Vector2& change) {
    const float u = change[0] * static_cast<float>(surface.levels[0].extent.width);
    const float v = change[1] * static_cast<float>(surface.levels[0].extent.height);
    return u * u + v * v;
  };
  Footprint footprint{gradient(1, request.ddx), gradient(2, request.ddy), 1};
  if (squared_texels(footprint.major) < squared_texels(footprint.minor)) {
    std::swap(footprint.major, footprint.minor);
  }
  // Samples less than a texel apart would only blur a magnified image.
  const float ratio =
      std::sqrt(squared_texels(footprint.major) / std::max(squared_texels(footprint.minor), 1.F));
  if (ratio > 1 && std::isfinite(ratio)) {
    footprint.samples = static_cast<unsigned>(std::ceil(std::min(ratio, static_cast<float>(most))));
  }
  return footprint;
}

}  // namespace

bool is_anisotropic(const Surface& surface, const isa::Sampler& sampler,
                    const SampleRequest& request) {
  return sampler.max_anisotropy > 1 && request.lod_mode != LodMode::kExplicit &&
         surface.dimension == isa::Dimension::k2D && !surface.format.is_integer() &&
         sampler.reduction == isa::Reduction::kAverage &&
         sampler.min_filter == isa::Filter::kLinear;
}

void sample_anisotropically(const Surface& surface, const isa::Sampler& sampler,
                            const SampleRequest& request, uint64_t mask, const ChannelsOut& out) {
  std::array<Footprint, kLanes> footprints;
  std::array<Lanes, 2> coordinates{}, ddx{}, ddy{};
  for_each_bit(mask, [&](unsigned lane) {
    const Footprint& own = footprints[lane] =
        footprint_of(surface, sampler.max_anisotropy, request, lane);
    for (unsigned axis = 0; axis < 2; ++axis) {
      ddx[axis][lane] = float_bits(own.major[axis] / static_cast<float>(own.samples));
      ddy[axis][lane] = float_bits(own.minor[axis]);
    }
  });
  isa::Sampler isotropic = sampler;
  isotropic.max_anisotropy = 1;
  SampleRequest part = request;
  part.lod_mode = LodMode::kGradients;
  part.coordinates = {coordinates[0].data(), coordinates[1].data()};
  part.ddx = {ddx[0].data(), ddx[1].data()};
  part.ddy = {ddy[0].data(), ddy[1].data()};

  std::array<std::array<float, kLanes>, 4> sums{};
  std::array<Lanes, 4> texels{};
  for (uint64_t left = mask, index = 1; left != 0; ++index) {
    for_each_bit(left, [&](unsigned lane) {
      const Footprint& own = footprints[lane];
      const float along = static_cast<float>(index) / static_cast<float>(own.samples + 1) - 0.5F;
      for (unsigned axis = 0; axis < 2; ++axis) {
        const float step = own.samples > 1 ? along * own.major[axis] : 0;
        coordinates[axis][lane] = float_bits(lane_of(request.coordinates[axis], lane) + step);
      }
    });
    sample(surface, isotropic, part, left,
           {texels[0].data(), texels[1].data(), texels[2].data(), texels[3].data()});
    for_each_bit(left, [&](unsigned lane) {
      for (unsigned c = 0; c < 4; ++c) sums[c][lane] += bits_float(texels[c][lane]);
      if (footprints[lane].samples == index) left &= ~(uint64_t{1} << lane);
    });
  }
  for (unsigned c = 0; c < 4; ++c) {
    for_each_bit(out[c] != nullptr ? mask : 0, [&](unsigned lane) {
      out[c][lane] = float_bits(sums[c][lane] / static_cast<float>(footprints[lane].samples));
    });
  }
}

}  // namespace lockstep::emu::texture
