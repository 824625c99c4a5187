// Machine code as text, in the same shape for every target.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace lockstep::isa {

using Code = std::vector<uint8_t>;
using CodeView = std::span<const uint8_t>;

struct ListingLine {
  uint32_t offset = 0;  // In bytes.
  std::string label;    // Empty unless a branch leads here.
  std::string text;     // Empty for a label just past the last instruction.
};

using Listing = std::vector<ListingLine>;

// Text that the target's assembler reads back.
std::string to_text(const Listing& listing);

}  // namespace lockstep::isa
