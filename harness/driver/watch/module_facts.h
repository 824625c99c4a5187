#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace lockstep::harness::driver::watch {

// What a capture needs to know of a SPIR-V module besides its bindings.
struct ModuleFacts {
  explicit ModuleFacts(std::span<const uint32_t> module);

  bool uses_addresses = false;
  bool asks_lengths = false;  // Of a buffer's array, or of a texel buffer.
  bool asks_draw_index = false;
  bool chooses_viewport = false;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> input_indices;  // By set and binding.
};

// Exchanges clockwise and counter-clockwise tessellation, as a domain's lower-left origin does.
std::vector<uint32_t> with_reversed_winding(std::vector<uint32_t> module);

}  // namespace lockstep::harness::driver::watch
