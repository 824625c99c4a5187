#include "compiler/gcn/stream.h"

#include <algorithm>

namespace lockstep::compiler::gcn {
namespace {

Registers registers_of(hw::Operand operand, unsigned dwords) {
  if (!hw::is_vgpr(operand) && !hw::is_sgpr(operand)) return {};
  return {static_cast<uint16_t>(code(operand)), static_cast<uint16_t>(dwords)};
}

}  // namespace

std::vector<uint32_t> Stream::label_places() const {
  std::vector<uint32_t> places(label_count);
  for (uint32_t at = 0; at < items.size(); ++at) {
    if (items[at].label) places[items[at].label.index] = at;
  }
  return places;
}

Footprint::Footprint(const Item& item) {
  const hw::Instruction& instruction = item.instruction;
  written[0] = registers_of(instruction.dst, hw::dst_dwords(instruction));
  written[1] = registers_of(
      hw::info(instruction).has(hw::kWritesExec) ? hw::Operand::kExec : instruction.sdst, 2);
  if (instruction.opcode == Opcode::v_swap_b32) written[1] = registers_of(instruction.src[0], 1);
  for (unsigned slot = 0; slot < read.size(); ++slot) {
    if (instruction.src[slot] == hw::Operand::kOff) continue;
    read[slot] = registers_of(instruction.src[slot], hw::src_dwords(instruction, slot));
  }
  if (hw::info(instruction).has(hw::kReadsVcc)) read[3] = registers_of(hw::Operand::kVcc, 2);
  if (item.address_dwords != 0) read[hw::kAddress].count = item.address_dwords;
}

bool Footprint::reads(const Registers& registers) const {
  return std::ranges::any_of(read, [&](const Registers& each) { return each.overlaps(registers); });
}

bool Footprint::writes(const Registers& registers) const {
  return written[0].overlaps(registers) || written[1].overlaps(registers);
}

}  // namespace lockstep::compiler::gcn
