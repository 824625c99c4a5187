#include "compiler/mir/builder.h"

namespace lockstep::compiler::mir {

Instruction& Builder::emit(uint16_t opcode, Operands defs, Operands uses) {
  Instruction& instruction = out->emplace_back(program.make(opcode, defs, uses));
  instruction.line = line;
  return instruction;
}

Operand Builder::undef(ValueClass type) { return emit(kUndef, {temp(type)}, {}).def(); }

Operand Builder::copy(ValueClass type, const Operand& source) {
  Instruction& copy = emit(kCopy, {temp(type)}, {source});
  if (source.is_constant()) copy.flags |= Instruction::kRemat;
  return copy.def();
}

Operand Builder::collect(ValueClass type, Operands parts) {
  const Operand vector = temp(type);
  emit(kCollect, {&vector, 1}, parts);
  return vector;
}

void Builder::split(const Operand& vector, ValueClass type, std::span<Operand> parts) {
  for (Operand& part : parts) part = temp(type);
  emit(kSplit, parts, {&vector, 1});
}

}  // namespace lockstep::compiler::mir
