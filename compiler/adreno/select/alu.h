// Arithmetic, comparisons, conversions and predicates.
#pragma once

#include "compiler/adreno/select/emitter.h"

namespace lockstep::compiler::adreno {

class Alu : public mir::SelectorPart {
 public:
  explicit Alu(Emitter& e);

  // Negated if it holds the opposite.
  Operand predicate(Value condition);
  Operand select_alu(Value at);

 private:
  Operand select_float(Value at);
  Operand select_bits(Value at);
  Operand select_conversion(Value at);
  Operand compare(Value at, mir::ValueClass type);
  Operand add(Value at);
  bool folds(Value value, Opcode opcode) const;
  Operand fuse_bits(Value at);
  Operand choose(Value at);
  Operand special_function(Opcode opcode, Operand x);
  bool saturates_itself(Value value) const;

  Emitter& e_;
  std::vector<Value> saturated_;  // By value: the fsat that reads it, if one does.
};

}  // namespace lockstep::compiler::adreno
