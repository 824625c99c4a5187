// Algebraic rules, as a table of patterns.
//
// A pattern is `(op operand...)`, a number, or a variable from a to d. `#a` matches only a
// constant, `(op! ...)` only a value with no other use, and `op.16` or `a.16` only one of that
// width. Commutative operations match either way round. Numbers with a point are floats.
#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::compiler::opt {

// What a pattern's variables stand for.
struct Match {
  const ir::Shader* shader = nullptr;
  std::array<ir::Value, 4> variables;
  bool precise = false;  // Whether any of the matched instructions is.

  ir::Value operator[](char name) const { return variables[name - 'a']; }
  uint64_t constant(char name) const { return (*shader)[(*this)[name]].immediate; }
  unsigned bits(char name) const { return shader->bits((*this)[name]); }
};

enum class Exactness : uint8_t {
  kExact,
  kInexact,  // May change rounding, the sign of zero, or what infinity and NaN give.
};

struct Rule {
  std::string_view pattern;
  std::string_view replacement;
  Exactness exactness = Exactness::kExact;
  bool (*condition)(const Match&) = nullptr;
};

// Earlier rules win. Replacements are rewritten in turn, so no chain of rules may be a cycle.
std::span<const Rule> algebraic_rules();

}  // namespace lockstep::compiler::opt
