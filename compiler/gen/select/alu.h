// Arithmetic and conversions.
#pragma once

#include "compiler/gen/select/flags.h"
#include "compiler/gen/select/values.h"

namespace lockstep::compiler::gen {

class Alu : public mir::SelectorPart {
 public:
  Alu(Values& v, Flags& flags) : SelectorPart(v), v_(v), flags_(flags), producers_(shader.size()) {}

  Operand arithmetic(Value at);
  void note_producer(Value at);
  void set_float_controls();

 private:
  Operand binary(Value at, Opcode opcode, Type type, Fields fields);
  Operand logic(Value at, Opcode opcode);
  Operand multiply_high(Value at, Type type);
  Operand three_source(Value at);
  Operand math(Value at, MathFunction function, Type type);
  Operand choose(Value at);
  Operand saturate(Value at);
  Operand convert(Value at, Type to, Type from);
  Operand narrow(Value at, unsigned byte);
  Operand pack(Value at);

  Values& v_;
  Flags& flags_;
  // By value: the instruction that may take over its saturation.
  std::vector<std::pair<mir::BlockId, uint32_t>> producers_;
};

}  // namespace lockstep::compiler::gen
