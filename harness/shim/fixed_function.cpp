#include "harness/shim/fixed_function.h"

#include <cmath>

#include "emu/texture/texture.h"
#include "support/bits.h"

namespace lockstep::harness::shim {

using emu::texture::Surface;
using emu::texture::Texel;

Texel average(const isa::Format& format, uint32_t samples,
              const std::function<const uint8_t*(uint32_t)>& sample_at) {
  const auto sample = [&](uint32_t n) { return emu::texture::unpack_texel(format, sample_at(n)); };
  if (format.is_integer() || samples == 1) return sample(0);
  std::array<float, 4> mean{};
  for (uint32_t index = 0; index < samples; ++index) {
    const Texel texel = sample(index);
    for (unsigned c = 0; c < 4; ++c) mean[c] += bits_float(texel[c]) / static_cast<float>(samples);
  }
  return std::bit_cast<Texel>(mean);
}

emu::raster::Viewport viewport_of(const std::array<float, 3>& scale,
                                  const std::array<float, 3>& offset, bool depth_from_minus_one) {
  return {.x = offset[0] - scale[0],
          .y = offset[1] - scale[1],
          .width = 2 * scale[0],
          .height = 2 * scale[1],
          .min_depth = depth_from_minus_one ? offset[2] - scale[2] : offset[2],
          .max_depth = offset[2] + scale[2]};
}

void add_window(emu::raster::Rasterization& state, unsigned index,
                const emu::raster::Window& window, float least_depth, float most_depth) {
  if (index == 0) {
    state.viewport = window.viewport;
    state.scissor = window.scissor;
  } else {
    state.more_windows.push_back(window);
  }
  if (least_depth <= 0 && most_depth >= 1) return;
  // The viewport's ends have been through a scale and an offset.
  constexpr float kRounding = 0x1p-20F;
  const auto [first, last] = std::minmax(window.viewport.min_depth, window.viewport.max_depth);
  if (std::abs(first - least_depth) > kRounding || std::abs(last - most_depth) > kRounding)
    unsupported("clamping depths to [{}, {}], unlike the viewport, is not emulated", least_depth,
                most_depth);
  state.depth_clamp = true;
}

isa::Tessellator tessellator_of(isa::Domain domain, isa::Spacing spacing, uint32_t topology) {
  enum Output : uint8_t { kPoints, kLines, kClockwise, kAnticlockwise };
  if (topology > kAnticlockwise ||
      (topology != kPoints && (topology == kLines) != (domain == isa::Domain::kIsolines))) {
    invalid("the tessellator's output topology {} does not suit its domain", topology);
  }
  return {domain, spacing, topology == kClockwise, topology == kPoints};
}

void advance_feedback(const emu::raster::Draw& draw, const emu::raster::DrawResult& result,
                      FeedbackOffsets& offsets) {
  for (unsigned n = 0; n < offsets.size(); ++n) {
    if (draw.feedback[n].stride != 0) offsets[n] = std::max(offsets[n], result.feedback_offsets[n]);
  }
}

emu::raster::Rectangle cut(const emu::raster::Rectangle& area, int32_t left, int32_t top,
                           int32_t right, int32_t bottom) {
  const auto size = [](int32_t from, int64_t to) -> uint32_t {
    return std::max<int64_t>(to - from, 0);
  };
  left = std::max(left, area.x);
  top = std::max(top, area.y);
  return {left, top, size(left, std::min<int64_t>(right, int64_t{area.x} + area.width)),
          size(top, std::min<int64_t>(bottom, int64_t{area.y} + area.height))};
}

uint8_t logic_op_of(uint32_t raster_op) {
  return (raster_op & 1) << 3 | (raster_op & 2) << 1 | (raster_op & 4) >> 1 | (raster_op & 8) >> 3;
}

void resolve(const emu::Memory& memory, const isa::ImageView& source, const isa::ImageView& target,
             const emu::raster::Rectangle& area) {
  const Surface from(source, memory.find(source.address));
  const Surface to(target, memory.find(target.address));
  emu::raster::Rectangle inside = area;
  for (const Surface* surface : {&from, &to}) {
    if (surface->empty()) invalid("an image that is resolved is not all mapped");
    const isa::Extent extent = surface->levels[0].extent;
    inside =
        cut(inside, 0, 0, static_cast<int32_t>(extent.width), static_cast<int32_t>(extent.height));
  }
  for (uint32_t y = inside.y; y < inside.y + inside.height; ++y) {
    for (uint32_t x = inside.x; x < inside.x + inside.width; ++x) {
      const Texel mean = average(from.format, from.samples, [&](uint32_t sample) {
        return from.base + from.offset_of(from.levels[0], x, y, 0, sample);
      });
      emu::texture::pack_texel(to.format, mean, to.base + to.offset_of(to.levels[0], x, y, 0));
    }
  }
}

}  // namespace lockstep::harness::shim
