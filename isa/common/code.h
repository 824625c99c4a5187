// What the three encoders and decoders share. Code is little-endian, like the host.
#pragma once

#include <array>
#include <bit>
#include <cstring>

#include "isa/common/listing.h"
#include "support/error.h"

namespace lockstep::isa {

template <class Word>
Word read_word(CodeView code, size_t offset) {
  if (offset + sizeof(Word) > code.size()) invalid("the code ends inside an instruction");
  Word word = 0;
  std::memcpy(&word, &code[offset], sizeof word);
  return word;
}

template <class Word>
void append_word(Code& code, Word word) {
  const auto bytes = std::bit_cast<std::array<uint8_t, sizeof word>>(word);
  code.insert(code.end(), bytes.begin(), bytes.end());
}

// Calls `decode`, and puts the offset in front of any error.
template <class Decode>
auto naming_offset(size_t offset, Decode decode) {
  try {
    return decode();
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("offset {:#x}: {}", offset, error.what()));
  }
}

}  // namespace lockstep::isa
