// What the colour and depth blocks (CB and DB) are told: attachments, tests and blending.
#pragma once

#include "emu/raster/draw.h"
#include "harness/shim/gcn/register_file.h"

namespace lockstep::harness::shim::gcn {

isa::ImageView color_view(const RegisterFile& registers, unsigned target);
void set_color_state(const RegisterFile& registers, emu::raster::Draw& draw);
emu::raster::DepthStencil depth_stencil(const RegisterFile& registers);

}  // namespace lockstep::harness::shim::gcn
