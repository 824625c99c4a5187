#include "emu/raster/attachments.h"

#include <algorithm>

#include "support/error.h"

namespace lockstep::emu::raster {

Attachments::Attachments(const Draw& draw, const Memory& memory) {
  const Rasterization& state = draw.rasterization;
  if (!std::has_single_bit(state.samples) || state.samples > 8) {
    unsupported("a draw cannot have {} samples", state.samples);
  }
  const auto edge = [](int64_t pixel) -> int32_t {
    return std::clamp<int64_t>(pixel, 0, kMaxFramebufferSize);
  };
  const auto& [x, y, width, height] = state.scissor;
  area = {edge(x), edge(y), edge(int64_t{x} + width), edge(int64_t{y} + height)};

  const auto attach = [&](const isa::ImageView& view) {
    texture::Surface surface(view, memory.find(view.address));
    if (surface.empty()) invalid("the attachment at {:#x} is not all mapped", raw(view.address));
    if (surface.samples != state.samples) {
      invalid("an attachment has {} samples, and the pipeline {}", surface.samples, state.samples);
    }
    const isa::Extent extent = surface.levels[0].extent;
    area = area & Box{0, 0, edge(extent.width), edge(extent.height)};
    layers = std::min(layers, std::max(surface.layers, extent.depth));
    return surface;
  };
  if (draw.depth_stencil.depth) depth = attach(*draw.depth_stencil.depth);
  if (draw.depth_stencil.stencil) stencil = attach(*draw.depth_stencil.stencil);
  for (const ColorTarget& target : draw.colors) colors.push_back(attach(target.view));
}

}  // namespace lockstep::emu::raster
