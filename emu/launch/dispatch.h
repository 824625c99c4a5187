#pragma once

#include "emu/launch/device.h"
#include "emu/launch/shader.h"

namespace lockstep::emu {

struct Grid {
  std::array<uint32_t, 3> count{1, 1, 1};
  std::array<uint32_t, 3> base{};
  // The size of the last workgroup along each axis, where it is a partial one; otherwise 0.
  std::array<uint32_t, 3> last_size{};
};

// Runs a compute shader to its end. Whatever goes wrong is told to the observer.
Outcome dispatch(const Device& device, const Launch& launch, const Grid& grid);

}  // namespace lockstep::emu
