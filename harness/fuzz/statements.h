#pragma once

#include "harness/fuzz/expressions.h"

namespace lockstep::harness::fuzz {

// One after the other, with `margin` before each line.
Statement sequence(std::vector<Statement> statements, std::string_view margin);

// Makes the body of `main`. Each line is safe by itself: every variable starts with a value, every
// index is masked where it is used, and only a loop's header counts its rounds. So the reducer can
// drop any line.
class Statements {
 public:
  Statements(Random& random, const Setting& setting) : random_(random), setting_(setting) {}

  // Ends by folding every variable into `sum`.
  Statement body();

 private:
  // What is allowed where a statement stands.
  struct Place {
    unsigned depth = 0;
    unsigned loops = 0;
    bool converged = true;  // The whole workgroup is here.
    bool can_break = false;
    bool can_continue = false;
    bool can_return = true;  // No barrier in a loop around here would miss the invocation.
  };

  Statement block(const Place& place, unsigned count);
  Statement statement(const Place& place);
  Statement simple(const Place& place);
  const Variable* assignable();
  size_t add_slot() { return slots_++; }

  Statement declaration();
  Statement array_declaration();
  Statement assignment(const Variable& variable);
  Statement exchange(const Variable& variable);
  Statement fold(const Variable& variable);
  Statement stir();
  Statement buffer_write();
  Statement atomic_exchange(const Variable& variable);
  Statement through_shared_memory(const Variable& variable);
  Statement derivative(const Variable& variable);
  Statement exit(const Place& place);
  Statement guarded_exit(Place place);
  Statement branch(Place place);
  Statement loop(Place place, bool stirs = false);
  Statement multiway(Place place);

  Random& random_;
  const Setting& setting_;
  std::vector<Variable> scope_;
  Expressions expressions_{random_, setting_, scope_};
  size_t slots_ = kFixedSlots;
  int budget_ = 0;  // Statements still to make.
  unsigned expression_depth_ = 2;
  unsigned nesting_percent_ = 0;
  bool has_left_ = false;  // Some invocations may have returned or been discarded.
};

}  // namespace lockstep::harness::fuzz
