// The fixed-function tessellator. Vulkan leaves the inside of a patch open; this one cuts it as
// Direct3D 11 requires, which the chips and lavapipe all follow.
#pragma once

#include <array>
#include <vector>

#include "isa/common/primitives.h"

namespace lockstep::emu::raster {

struct Mesh {
  std::vector<std::array<float, 2>> points;  // u and v.
  std::vector<uint32_t> corners;             // Of each primitive, by their place among the points.
};

// Empty if the levels discard the patch.
Mesh tessellate(const isa::Tessellator& state, std::array<float, isa::kLevels> levels);

}  // namespace lockstep::emu::raster
