#include "emu/gcn/wave.h"

#include "isa/gcn/text.h"
#include "support/error.h"

namespace lockstep::emu::gcn {

Wave::Wave(lanes::Builder& builder, const Program& program, const ProgramState& state)
    : b(builder),
      model(*state.model),
      state_(state),
      vgprs_(b.vectors(kVgprCount, [](unsigned index) { return to_text(vgpr(index)); })),
      sgprs_(b.scalars(
          kScalarCount,
          [chip = state.model](unsigned index) { return to_text(sgpr(index), 1, *chip); })),
      scc_word_(b.scalars(1, [](unsigned) { return "scc"; })[0]),
      float_mode_(state.float_mode) {
  keep_as_mask(Operand::kExec);
  b.set_enabled_lanes(exec());
  // A trace shows the words that an instruction reads, so it must read no other form.
  if (b.watch() == lanes::Watch::kRegisters) return;
  scc_mask_ = b.mask_register();
  keep_as_mask(Operand::kVcc);
  for (const Node& node : program) find_masks(node.instruction);
}

// In wave32 nearly any instruction could handle a mask, so only logic that meets a known one
// counts.
void Wave::find_masks(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  keep_as_mask(instruction.sdst);
  if (row.src[2] == Type::kMask) keep_as_mask(instruction.src[2]);
  if (!is_salu(row.encoding) || dwords(row.src[0]) != model.mask_dwords()) return;
  const std::array operands{instruction.dst, instruction.src[0], instruction.src[1]};
  const bool meets_mask = row.has(kWritesExec) || std::ranges::any_of(operands, [&](Operand each) {
                            return is_kept_as_mask(each);
                          });
  if (row.src[0] != Type::kB64 && !(meets_mask && row.name.ends_with("b32"))) return;
  for (const Operand operand : operands) keep_as_mask(operand);
}

void Wave::keep_as_mask(Operand pair) {
  if (!is_sgpr(pair) || code(pair) % model.mask_dwords() != 0 || pair == Operand::kM0 ||
      pair == Operand::kNull || mask_form(pair))
    return;
  masks_[code(pair)] = b.mask_register();
}

Mask Wave::mask_form(Operand pair) const { return is_sgpr(pair) ? masks_[code(pair)] : Mask(); }

Mask Wave::from_words(Pair words) {
  return model.mask_dwords() > 1 ? b.mask_from_words({words.low, words.high})
                                 : b.mask_from_words({words.low});
}

void Wave::refresh_mask_form(Operand reg) {
  const unsigned low = code(reg) - code(reg) % model.mask_dwords();
  if (const Mask mask = mask_form(sgpr(low)))
    b.write(mask, from_words({sgprs_[low], sgprs_[low | 1]}), b.all());
}

Value Wave::count_lanes(Mask mask) {
  const Pair words = from_mask(mask).words;
  const Value low = b.op(Op::kPopCount, words.low);
  return words.high ? b.op(Op::kAdd, low, b.op(Op::kPopCount, words.high)) : low;
}

Value Wave::field(Value word, unsigned first, unsigned count, bool is_signed) {
  if (first + count == 32) return op(is_signed ? Op::kShrS : Op::kShrU, word, first);
  if (first == 0 && !is_signed) return op(Op::kAnd, word, low_bits(count));
  return b.op(is_signed ? Op::kExtractS : Op::kExtractU, word, constant(first), constant(count));
}

Value Wave::read(Operand operand) {
  if (is_vgpr(operand)) return vgprs_[vgpr_index(operand)];
  if (operand == Operand::kNull && model.has_wave32) return constant(0);
  if (is_sgpr(operand) && operand != Operand::kNull) return sgprs_[code(operand)];
  if (is_inline_constant(operand)) return constant(constant_bits(operand, Type::kB32, 0));
  if (operand == Operand::kScc) return scc_word_;
  if (operand == Operand::kVccz || operand == Operand::kExecz) {
    const Mask mask = read_mask(operand == Operand::kVccz ? Operand::kVcc : Operand::kExec);
    return b.op(Op::kAndNot, constant(1), b.ballot(b.any(mask)));
  }
  unsupported("the operand {} is not emulated", to_text(operand));
}

std::vector<Value> Wave::read(Operand first, unsigned count) {
  std::vector<Value> values;
  for (unsigned dword = 0; dword < count; ++dword) values.push_back(read(first + dword));
  return values;
}

Value Wave::source(const Instruction& instruction, unsigned slot, unsigned dword) {
  const Operand operand = instruction.src[slot];
  if (is_constant(operand)) {
    const Type type = slot == kExtra ? Type::kB32 : info(instruction).src[slot];
    return constant(constant_bits(operand, type, instruction.literal) >> (32 * dword));
  }
  if (dword != 0 && (operand == Operand::kNull || (!is_sgpr(operand) && !is_vgpr(operand))))
    return constant(0);
  return read(operand + dword);
}

Pair Wave::source_pair(const Instruction& instruction, unsigned slot) {
  return {source(instruction, slot), source(instruction, slot, 1)};
}

Mask Wave::source_mask(const Instruction& instruction, unsigned slot) {
  const Operand operand = instruction.src[slot];
  if (is_constant(operand)) {
    const Type type = model.mask_dwords() > 1 ? Type::kB64 : Type::kB32;
    return b.mask_constant(constant_bits(operand, type, instruction.literal));
  }
  if (const Mask mask = mask_form(operand)) return mask;
  return from_words({source(instruction, slot),
                     model.mask_dwords() > 1 ? source(instruction, slot, 1) : Value()});
}

Mask Wave::read_mask(Operand pair) {
  const Mask mask = mask_form(pair);
  return mask ? mask : from_words({read(pair), read(pair + 1)});
}

void Wave::write(Operand reg, Value value, Mask under) {
  if (is_vgpr(reg)) return b.write(vgprs_[vgpr_index(reg)], value, under ? under : exec());
  b.write(sgprs_[code(reg)], value, b.all());
  refresh_mask_form(reg);
}

void Wave::write(Operand first, std::span<const Value> values) {
  if (first == Operand::kNull) return;
  std::vector<Value> safe;
  for (const Value value : values) safe.push_back(values.size() > 1 ? b.snapshot(value) : value);
  for (unsigned dword = 0; dword < safe.size(); ++dword) write(first + dword, safe[dword]);
}

void Wave::write_pair(Operand pair, const ScalarPair& value) {
  const Mask mask = mask_form(pair);
  if (!mask || !value.mask)
    return value.words.high ? write(pair, value.words) : write(pair, value.words.low);
  b.write(sgprs_[code(pair)], value.words.low, b.all());
  if (value.words.high) b.write(sgprs_[code(pair) + 1], value.words.high, b.all());
  b.write(mask, value.mask, b.all());
}

void Wave::set_scc(Mask condition) {
  b.write(scc_word_, op(Op::kAnd, b.ballot(condition), 1), b.all());
  if (scc_mask_) b.write(scc_mask_, condition, b.all());
}

Mask Wave::scc() { return scc_mask_ ? scc_mask_ : b.compare(Compare::kNe, scc_word_, constant(0)); }

FloatMode Wave::float_mode() const {
  if (!float_mode_) unsupported("a float mode that depends on the path or on data is not emulated");
  return *float_mode_;
}

namespace {

// A count of 32 becomes -1.
Value or_none(Wave& w, Value count) { return w.b.op(Op::kOr, count, w.field(count, 5, 1, true)); }

}  // namespace

Value find_low_bit(Wave& w, Value word) { return or_none(w, w.b.op(Op::kTrailingZeros, word)); }

Value find_high_bit(Wave& w, Value word) { return or_none(w, w.b.op(Op::kLeadingZeros, word)); }

Value find_high_bit_signed(Wave& w, Value word) {
  return find_high_bit(w, w.b.op(Op::kXor, word, w.op(Op::kShrS, word, 31)));
}

void not_emulated() { unsupported("this instruction is not emulated"); }

}  // namespace lockstep::emu::gcn
