#include "emu/gcn/hazard/lane_bits.h"

#include <algorithm>

#include "support/bits.h"

namespace lockstep::emu::gcn {
namespace {

using enum Opcode;

Bit operator!(Bit a) { return a == Bit::kUnknown ? a : a == Bit::kSet ? Bit::kClear : Bit::kSet; }

Bit operator&(Bit a, Bit b) {
  if (a == Bit::kClear || b == Bit::kClear) return Bit::kClear;
  return a == Bit::kSet ? b : a;
}

Bit operator|(Bit a, Bit b) { return !((!a) & (!b)); }
Bit operator^(Bit a, Bit b) { return (a & (!b)) | ((!a) & b); }

uint64_t pair_bit(Operand reg) { return uint64_t{1} << (code(reg) / 2); }

bool saves_exec(const Instruction& instruction) {
  return info(instruction).name.ends_with("saveexec_b64");
}

}  // namespace

Bit LaneBits::get(Operand mask) const {
  if (mask == small_integer(0)) return Bit::kClear;
  if (mask == small_integer(-1)) return Bit::kSet;
  if (!is_sgpr(mask) || code(mask) % 2 != 0) return Bit::kUnknown;
  if ((set_ & pair_bit(mask)) != 0) return Bit::kSet;
  return (clear_ & pair_bit(mask)) != 0 ? Bit::kClear : Bit::kUnknown;
}

void LaneBits::set(Operand mask, Bit bit) {
  if (!is_sgpr(mask)) return;
  if (code(mask) % 2 != 0) bit = Bit::kUnknown;
  const auto pair = static_cast<uint8_t>(code(mask) / 2);
  original_[pair] = 0;
  std::ranges::replace(original_, pair + 1, 0);
  same_as_exec_ &= pair_bit(mask) == pair_bit(Operand::kExec) ? 0 : ~pair_bit(mask);
  set_ = bit == Bit::kSet ? set_ | pair_bit(mask) : set_ & ~pair_bit(mask);
  clear_ = bit == Bit::kClear ? clear_ | pair_bit(mask) : clear_ & ~pair_bit(mask);
}

void LaneBits::assume_zero(Operand mask) {
  uint64_t zero = pair_bit(mask) | (mask == Operand::kExec ? same_as_exec_ : 0);
  for_each_bit(zero, [&](unsigned pair) {
    for (unsigned at = original_[pair]; at != 0; at = original_[at - 1])
      zero |= uint64_t{1} << (at - 1);
  });
  clear_ |= zero;
  set_ &= ~zero;
}

Bit LaneBits::result(const Instruction& instruction) const {
  const OpcodeInfo& row = info(instruction);
  // A compare or a carry gives zero in lanes that are off.
  if (row.has(kMaskOut)) return exec() & Bit::kUnknown;
  const Bit a = get(instruction.src[0]);
  const Bit b = row.has(kWritesExec) ? exec() : get(instruction.src[1]);
  switch (instruction.opcode) {
    case s_mov_b64: return a;
    case s_not_b64: return !a;
    case s_wqm_b64: return a | Bit::kUnknown;
    case s_cselect_b64: return a == b ? a : Bit::kUnknown;
    case s_and_b64:
    case s_and_saveexec_b64: return a & b;
    case s_or_b64:
    case s_or_saveexec_b64: return a | b;
    case s_xor_b64:
    case s_xor_saveexec_b64: return a ^ b;
    case s_andn2_b64:
    case s_andn2_saveexec_b64:
    case s_andn2_wrexec_b64: return a & (!b);
    case s_andn1_saveexec_b64:
    case s_andn1_wrexec_b64: return (!a) & b;
    case s_orn2_b64:
    case s_orn2_saveexec_b64: return a | (!b);
    default: return Bit::kUnknown;
  }
}

void LaneBits::step(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  const Bit value = result(instruction);
  const Bit old_exec = exec();
  const bool copies = instruction.opcode == s_mov_b64 ||
                      (instruction.opcode == s_andn2_b64 && get(instruction.src[1]) == Bit::kClear);
  const bool saves = saves_exec(instruction) ||
                     (instruction.opcode == s_mov_b64 && instruction.src[0] == Operand::kExec);
  const uint64_t saved = saves && is_sgpr(instruction.dst) && instruction.dst != Operand::kExec
                             ? same_as_exec_ & ~pair_bit(instruction.dst)
                             : 0;
  if (row.has(kMaskOut)) set(instruction.sdst, value);
  if (is_sgpr(instruction.dst)) {
    const unsigned size = dst_dwords(instruction);
    for (unsigned dword = 0; dword < size; ++dword) set(instruction.dst + dword, Bit::kUnknown);
    if (size == 2) set(instruction.dst, saves_exec(instruction) ? old_exec : value);
  }
  if (row.has(kWritesExec)) set(Operand::kExec, value);
  if (saved != 0) original_[code(instruction.dst) / 2] = std::countr_zero(saved) + 1;
  if (copies && instruction.dst == Operand::kExec && is_sgpr(instruction.src[0]) &&
      value == Bit::kUnknown) {
    same_as_exec_ = pair_bit(instruction.src[0]);
  }
}

bool LaneBits::merge(const LaneBits& other) {
  const LaneBits before = *this;
  set_ &= other.set_;
  clear_ &= other.clear_;
  same_as_exec_ &= other.same_as_exec_;
  for (size_t pair = 0; pair < original_.size(); ++pair)
    original_[pair] = original_[pair] == other.original_[pair] ? original_[pair] : 0;
  return *this != before;
}

LaneSplit::LaneSplit() {
  inside.set(Operand::kExec, Bit::kSet);
  outside.set(Operand::kExec, Bit::kClear);
}

void LaneSplit::step(const Instruction& instruction) {
  inside.step(instruction);
  outside.step(instruction);
}

bool LaneSplit::merge(const LaneSplit& other) {
  const bool changed = inside.merge(other.inside);
  return outside.merge(other.outside) || changed;
}

void LaneSplit::split_again(const Instruction& instruction) {
  const auto lanes_with = [&](Bit bit) {
    LaneBits bits = inside.exec() == !bit ? outside : inside;
    if (outside.exec() != !bit) bits.merge(outside);
    bits.set(Operand::kExec, bit);
    if (instruction.opcode == s_mov_b64) bits.set(instruction.src[0], bit);
    return bits;
  };
  const LaneBits enabled = lanes_with(Bit::kSet);
  outside = lanes_with(Bit::kClear);
  inside = enabled;
}

std::optional<Operand> zero_mask_on_edge(const Program& program, uint32_t from, uint32_t to) {
  const Node& branch = program[from];
  if (!branch.target || *branch.target == from + 1) return std::nullopt;
  const auto on_edge = [&](Opcode if_zero, Opcode if_not_zero) {
    return branch.instruction.opcode == (to == *branch.target ? if_zero : if_not_zero);
  };
  if (on_edge(s_cbranch_execz, s_cbranch_execnz)) return Operand::kExec;
  if (on_edge(s_cbranch_vccz, s_cbranch_vccnz)) return Operand::kVcc;
  if (!on_edge(s_cbranch_scc0, s_cbranch_scc1) || from == 0) return std::nullopt;
  // SCC tells of a mask only right after the instruction that made both.
  const Instruction& before = program[from - 1].instruction;
  const bool logic = before.opcode == s_and_b64 || before.opcode == s_andn2_b64;
  return logic && !branch.is_target ? std::optional(before.dst) : std::nullopt;
}

}  // namespace lockstep::emu::gcn
