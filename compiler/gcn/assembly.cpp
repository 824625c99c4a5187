#include "compiler/gcn/assembly.h"

#include <algorithm>

namespace lockstep::compiler::gcn {
namespace {

Registers registers_of(hw::Operand operand, unsigned dwords) {
  if (!hw::is_vgpr(operand) && !hw::is_sgpr(operand)) return {};
  return {static_cast<uint16_t>(code(operand)), static_cast<uint16_t>(dwords)};
}

}  // namespace

bool Emitted::invert() {
  using enum Opcode;
  for (const auto& [one, other] : {std::pair(s_cbranch_scc0, s_cbranch_scc1),
                                   {s_cbranch_vccz, s_cbranch_vccnz},
                                   {s_cbranch_execz, s_cbranch_execnz}}) {
    if (!is(one) && !is(other)) continue;
    instruction.opcode = is(one) ? other : one;
    return true;
  }
  return false;
}

Footprint::Footprint(const Emitted& emitted) {
  const hw::Instruction& instruction = emitted.instruction;
  written[0] = registers_of(instruction.dst, hw::dst_dwords(instruction));
  written[1] = registers_of(
      hw::info(instruction).has(hw::kWritesExec) ? hw::Operand::kExec : instruction.sdst, 2);
  if (instruction.opcode == Opcode::v_swap_b32) written[1] = registers_of(instruction.src[0], 1);
  for (unsigned slot = 0; slot < read.size(); ++slot) {
    if (instruction.src[slot] == hw::Operand::kOff) continue;
    read[slot] = registers_of(instruction.src[slot], hw::src_dwords(instruction, slot));
  }
  if (hw::info(instruction).has(hw::kReadsVcc)) read[3] = registers_of(hw::Operand::kVcc, 2);
  if (emitted.address_dwords != 0) read[hw::kAddress].count = emitted.address_dwords;
}

bool Footprint::reads(const Registers& registers) const {
  return std::ranges::any_of(read, [&](const Registers& each) { return each.overlaps(registers); });
}

bool Footprint::writes(const Registers& registers) const {
  return written[0].overlaps(registers) || written[1].overlaps(registers);
}

}  // namespace lockstep::compiler::gcn
