#pragma once

#include "emu/raster/draw.h"
#include "emu/texture/texture.h"

namespace lockstep::emu::raster {

// A fragment shader's colours for one attachment, on 64 lanes.
struct Colors {
  texture::ChannelsIn first{};
  texture::ChannelsIn second{};  // For dual-source blending.
};

// Blends or combines the lanes with their texels, no two of which may be the same, and stores them.
void write_colors(const Draw& draw, const ColorTarget& target, const texture::Surface& surface,
                  const Colors& colors, const uint32_t* offsets, uint64_t lanes);

}  // namespace lockstep::emu::raster
