// From the state of the units before the clipper to their launches.
#pragma once

#include "harness/shim/gen/state.h"

namespace lockstep::harness::shim::gen {

// The draw has its geometry already. With the vertex shader disabled, the elements are the vertex.
void set_vertex_launches(Gpu& gpu, const State& state,
                         std::vector<isa::gen::VertexElement> elements, emu::raster::Draw& draw);

}  // namespace lockstep::harness::shim::gen
