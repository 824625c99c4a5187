#pragma once

#include "compiler/common/parameters.h"
#include "harness/driver/chips/chip.h"

namespace lockstep::harness::driver {

// By compiler::Parameter.
inline std::array<uint32_t, compiler::kParameterCount> launch_parameters(const Bindings& bindings) {
  const auto [x, y, z] = bindings.group_count;
  return {x,
          y,
          z,
          static_cast<uint32_t>(bindings.base_vertex),
          bindings.base_instance,
          bindings.draw_index,
          bindings.view_index};
}

}  // namespace lockstep::harness::driver
