#include "emu/raster/attachments.h"

#include <algorithm>

#include "support/error.h"

namespace lockstep::emu::raster {

Attachments::Attachments(const Draw& draw, const Memory& memory) {
  const Rasterization& state = draw.rasterization;
  if (!std::has_single_bit(state.samples) || state.samples > 8) {
    unsupported("a draw cannot have {} samples", state.samples);
  }
  area = box_of(state.scissor);
  for (const Window& window : state.more_windows) {
    const Box more = box_of(window.scissor);
    area = {std::min(area.left, more.left), std::min(area.top, more.top),
            std::max(area.right, more.right), std::max(area.bottom, more.bottom)};
  }

  const auto attach = [&](const isa::ImageView& view) {
    texture::Surface surface(view, memory.find(view.address));
    if (surface.empty()) invalid("the attachment at {:#x} is not all mapped", raw(view.address));
    if (surface.samples != state.samples) {
      invalid("an attachment has {} samples, and the pipeline {}", surface.samples, state.samples);
    }
    const isa::Extent extent = surface.levels[0].extent;
    area = area & box_of({0, 0, extent.width, extent.height});
    layers = std::min(layers, std::max(surface.layers, extent.depth));
    return surface;
  };
  if (draw.depth_stencil.depth) depth = attach(*draw.depth_stencil.depth);
  if (draw.depth_stencil.stencil) stencil = attach(*draw.depth_stencil.stencil);
  for (const ColorTarget& target : draw.colors) colors.push_back(attach(target.view));
}

}  // namespace lockstep::emu::raster
