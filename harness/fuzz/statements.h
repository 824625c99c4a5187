#pragma once

#include "harness/fuzz/expressions.h"

namespace lockstep::harness::fuzz {

// One after the other, with `margin` before each line.
Statement sequence(std::vector<Statement> statements, std::string_view margin);

// The variables that can be named at some point of a program.
struct Scope {
  size_t add_slot() { return slots++; }

  std::vector<Variable> variables;
  size_t slots = kFixedSlots;  // So far, in the whole program.
};

// Makes statements that hold no others.
class Statements {
 public:
  Statements(Random& random, const Setting& setting, Scope& scope, unsigned expression_depth)
      : random_(random), setting_(setting), scope_(scope), expression_depth_(expression_depth) {}

  // With `all_here`, it may be one that needs every invocation of a workgroup or a quad.
  Statement any(bool all_here, bool in_loop);
  Statement declaration();
  Statement array_declaration();
  static Statement fold(const Variable& variable);
  Statement stir();

 private:
  const Variable* assignable();
  Statement assignment(const Variable& variable);
  Statement exchange(const Variable& variable);
  Statement buffer_write();
  Statement atomic_exchange(const Variable& variable);
  Statement through_shared_memory(const Variable& variable);
  Statement derivative(const Variable& variable);

  Random& random_;
  const Setting& setting_;
  Scope& scope_;
  unsigned expression_depth_;
  Expressions expressions_{random_, setting_, scope_.variables};
};

}  // namespace lockstep::harness::fuzz
