// From the state of the graphics stages to their launches.
#pragma once

#include "harness/shim/gen/state.h"

namespace lockstep::harness::shim::gen {

// `bindings` has the draw's first vertex. With the stage disabled, the elements are the vertex.
emu::Launch vertex_launch(Gpu& gpu, const State& state,
                          std::vector<isa::gen::VertexElement> elements, int32_t first_vertex);

// Every width that is enabled is checked for hazards, and the widest is launched. There is no
// shader where the chip would start no thread, since nothing could come of it.
emu::Launch fragment_launch(Gpu& gpu, const State& state);

}  // namespace lockstep::harness::shim::gen
