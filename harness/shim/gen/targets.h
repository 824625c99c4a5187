// Attachments, their tests and blending.
#pragma once

#include "harness/shim/gen/state.h"

namespace lockstep::harness::shim::gen {

// The render targets are those entries of its binding table that the draw's fragment shader writes.
void set_color_state(const State& state, emu::raster::Draw& draw);
emu::raster::DepthStencil depth_stencil(const State& state);

}  // namespace lockstep::harness::shim::gen
