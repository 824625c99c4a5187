// What a capture needs of a draw besides its shaders and descriptors.
#pragma once

#include "harness/driver/commands/commands.h"
#include "harness/driver/watch/resources.h"

namespace lockstep::harness::driver::watch {

struct DrawCall {
  const emu::raster::Geometry* geometry = nullptr;
  emu::raster::Rectangle scissor;  // Within the render area.
  uint32_t index = 0;
};

// Before the draw.
void save_attachments(const Execution& run, LaunchMemory& memory);

// After it. The draw's buffers are filled in once `resources` places them.
void add_draw(const Execution& run, const DrawCall& call, const LaunchMemory& memory,
              script::Capture& capture, Resources& resources);

}  // namespace lockstep::harness::driver::watch
