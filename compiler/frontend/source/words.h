// Walking a module that nothing has checked yet.
#pragma once

#include <cstring>
#include <spirv/unified1/spirv.hpp11>

#include "compiler/frontend/source/source.h"

namespace lockstep::compiler::frontend {

inline constexpr size_t kHeaderWords = 5;

// Calls `visit` with each opcode and all of its instruction's words. Returns false if it had to
// stop at a wrong length.
template <class Words, class Visit>
bool for_each_instruction(Words& words, Visit visit) {
  for (size_t at = kHeaderWords; at < words.size();) {
    const size_t length = words[at] >> spv::WordCountShift;
    if (length == 0 || length > words.size() - at) return false;
    visit(static_cast<spv::Op>(words[at] & spv::OpCodeMask), std::span(&words[at], length));
    at += length;
  }
  return true;
}

inline std::string_view string_in(std::span<const uint32_t> instruction, size_t first_word) {
  if (first_word >= instruction.size()) return {};
  const auto* text = reinterpret_cast<const char*>(&instruction[first_word]);
  return {text, strnlen(text, instruction.subspan(first_word).size_bytes())};
}

}  // namespace lockstep::compiler::frontend
