// Variables that are private to an invocation. Each is a file of registers, with others beside it
// for the marks and the bounds.
#pragma once

#include "harness/referee/translate/item.h"

namespace lockstep::harness::referee {

struct Variable {
  struct Slot {
    Scalar shape;  // A zero of its type.
    // What it holds, as far as this block of the engine's knows.
    uint32_t block = 0;
    Scalar held;
    bool is_ever_written = false;
  };

  std::string name;
  uint32_t type = 0;
  std::vector<Slot> slots;
  emu::lanes::Registers low, high, mark, radius_low, radius_high;
  bool may_be_unwritten = false;
  // A variable that only ever holds one constant is a table among the uniforms, two to a scalar.
  std::optional<uint32_t> table;
};

class Variables {
 public:
  Variables(Emitter& e, const spirv::Module& module);

  // The same id gives the same registers, however often its function is inlined.
  Variable& declare(uint32_t id, uint32_t type, std::string name = {});
  // Makes it unwritten.
  void forget(Variable& variable);
  // The same, but a run that does not follow marks still finds the old values.
  void spoil(Variable& variable);

  // `position` counts scalars, and may differ between lanes.
  Scalars load(Variable& variable, const Scalar& position, uint32_t type);
  Scalars load(Variable& variable) { return load(variable, e_.integer(0u), variable.type); }
  void store(Variable& variable, const Scalar& position, const Scalars& values, Mask lanes);
  void store(Variable& variable, const Scalars& values) {
    store(variable, e_.integer(0u), values, e_.b.active());
  }

  // At the end of a loop, spends the bounds of all that was stored since its start.
  size_t stores_so_far() const { return stores_.size(); }
  void spend_bounds(size_t first_store);

 private:
  void find_tables();
  Scalar read(const Variable& variable, const Scalar& shape, Value position);
  void write(const Variable& variable, const Scalar& value, Value position, Mask lanes);

  Emitter& e_;
  const spirv::Module& module_;
  std::unordered_map<uint32_t, Variable> variables_;
  std::unordered_map<uint32_t, uint32_t> tables_;  // The constant of each variable that is one.
  std::vector<std::pair<Variable*, uint32_t>> stores_;
};

}  // namespace lockstep::harness::referee
