#pragma once

#include <array>

namespace lockstep::emu::texture {

struct SrgbTables {
  std::array<float, 256> to_linear;
  std::array<float, 256> rounds_up_at;  // The least linear value whose code is above the index.
};

extern const SrgbTables kSrgbTables;

}  // namespace lockstep::emu::texture
