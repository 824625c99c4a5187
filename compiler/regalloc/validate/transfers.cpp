#include <algorithm>
#include <bit>

#include "compiler/mir/print.h"
#include "compiler/regalloc/validate/validate.h"
#include "support/error.h"

namespace lockstep::compiler::regalloc {
namespace {

using namespace mir;

constexpr unsigned kSmallestUnit = 2;

// Gives the operand from one of its bytes on. A constant repeats every four.
Operand from_byte(const Operand& operand, unsigned byte, unsigned size) {
  if (!operand.is_constant()) return operand.slice(byte, size);
  return Operand::constant(std::rotr(operand.bits, static_cast<int>(byte % 4 * 8)), size);
}

bool holds(const Operand& whole, const Operand& part) {
  return whole.in_registers() && part.in_registers() && whole.file == part.file &&
         part.reg >= whole.reg && part.reg + part.bytes <= whole.reg + whole.bytes;
}

bool is_same_unit(const Operand& a, const Operand& b) {
  if (a.in_registers()) return holds(a, b);
  if (a.kind != b.kind) return false;
  if (a.is_constant()) return static_cast<uint16_t>(a.bits) == static_cast<uint16_t>(b.bits);
  return a.bits == b.bits && a.offset == b.offset;
}

// What a unit holds after the transfers, in terms of what there was before them.
Operand trace(Operand unit, std::span<const Transfer> transfers) {
  for (auto each = transfers.rbegin(); each != transfers.rend(); ++each) {
    if (holds(each->to, unit)) {
      unit = from_byte(each->from, unit.reg - each->to.reg, unit.bytes);
    } else if (each->swaps && holds(each->from, unit)) {
      unit = each->to.slice(unit.reg - each->from.reg, unit.bytes);
    }
  }
  return unit;
}

}  // namespace

Operand source_of(const Instruction& instruction, unsigned def, unsigned byte) {
  const unsigned rest = instruction.def(def).bytes - byte;
  if (instruction.opcode == kCopy) return from_byte(instruction.use(def), byte, rest);
  if (instruction.opcode == kSplit) {
    for (const Operand& earlier : instruction.defs().first(def)) byte += earlier.bytes;
    return from_byte(instruction.use(0), byte, rest);
  }
  for (const Operand& part : instruction.uses()) {
    if (byte < part.bytes) return from_byte(part, byte, part.bytes - byte);
    byte -= part.bytes;
  }
  return Operand::undefined(rest);
}

void validate_transfers(const Instruction& instruction, std::span<const Transfer> transfers,
                        const Target& target) {
  const auto require = [&](bool right, const char* fault) {
    if (!right)
      internal_error("a copy is lowered wrongly: it {}: {}", fault, to_text(instruction, target));
  };
  const auto is_defined = [&](const Operand& place) {
    return std::ranges::any_of(instruction.defs(),
                               [&](const Operand& def) { return holds(def, place); });
  };
  for (const Transfer& each : transfers)
    require(is_defined(each.to) && (!each.swaps || is_defined(each.from)),
            "writes other registers");
  for (unsigned n = 0; n < instruction.def_count; ++n) {
    const Operand& def = instruction.def(n);
    if (!def.is_value() || def.has(Operand::kLast)) continue;
    for (unsigned byte = 0; byte < def.bytes; byte += kSmallestUnit) {
      const Operand wanted = source_of(instruction, n, byte).slice(0, kSmallestUnit);
      if (wanted.kind == Operand::kNone) continue;
      require(is_same_unit(wanted, trace(def.slice(byte, kSmallestUnit), transfers)),
              "gives other data");
    }
  }
}

}  // namespace lockstep::compiler::regalloc
