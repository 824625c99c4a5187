#pragma once

#include "emu/raster/segment.h"
#include "emu/texture/texture.h"

namespace lockstep::emu::raster {

// A draw's attachments in host memory. Those that it does not use are empty.
struct Attachments {
  Attachments(const Draw& draw, const Memory& memory);

  texture::Surface depth;
  texture::Surface stencil;
  std::vector<texture::Surface> colors;
  Box area;  // Around the scissors, and cut to fit them all.
  uint32_t layers = UINT16_MAX;
};

}  // namespace lockstep::emu::raster
