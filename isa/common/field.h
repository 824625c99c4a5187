// A named field of a command packet or of a state register.
#pragma once

#include <cstdint>

#include "support/bits.h"

namespace lockstep::isa {

struct Field {
  uint32_t word;  // The dword's place in its packet, or the register's offset.
  uint8_t first;
  uint8_t count = 1;

  constexpr uint32_t of(uint32_t dword) const { return extract_bits(dword, first, count); }
  // The same field of a later word.
  constexpr Field operator+(uint32_t words) const { return {word + words, first, count}; }
};

}  // namespace lockstep::isa
