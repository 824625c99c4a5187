#pragma once

#include <cstdint>
#include <map>
#include <span>

namespace lockstep::harness::driver::watch {

// What a capture needs to know of a SPIR-V module besides its bindings.
struct ModuleFacts {
  explicit ModuleFacts(std::span<const uint32_t> module);

  bool uses_addresses = false;
  bool asks_lengths = false;  // Of a buffer's array, or of a texel buffer.
  bool asks_draw_index = false;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> input_indices;  // By set and binding.
};

}  // namespace lockstep::harness::driver::watch
