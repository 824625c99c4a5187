// What the clipper and the set-up unit are told: the viewport, culling and samples.
#pragma once

#include "harness/shim/gen/state.h"

namespace lockstep::harness::shim::gen {

emu::raster::Rasterization rasterization(const State& state);

}  // namespace lockstep::harness::shim::gen
