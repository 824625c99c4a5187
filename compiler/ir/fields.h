// The names that the printer and the parser give to flags and to the parts of an immediate.
#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::compiler::ir {

struct Field {
  std::string_view name;
  unsigned first_bit = 0;
  unsigned bits = 0;
  std::span<const std::string_view> choices;  // Empty for a number.
};

std::span<const Field> fields_of(ImmediateKind kind);
// Fields that hold their default are not written.
uint64_t default_immediate(ImmediateKind kind);

// By bit number.
inline constexpr std::string_view kFlagNames[] = {"precise", "non_uniform", "unroll", "dont_unroll",
                                                  "divergent"};

}  // namespace lockstep::compiler::ir
