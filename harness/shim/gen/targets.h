// Attachments, their tests and blending.
#pragma once

#include "harness/shim/gen/state.h"

namespace lockstep::harness::shim::gen {

// The render targets are those entries of its binding table that the draw's fragment shader writes.
void set_color_state(const State& state, emu::raster::Draw& draw);
// Gives render target 0 the clear colour of its surface state, as if it had been resolved since.
void clear_fast(const State& state);
emu::raster::DepthStencil depth_stencil(const State& state);

}  // namespace lockstep::harness::shim::gen
