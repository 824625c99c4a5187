// Around the arithmetic: the type that an instruction runs in, and where its results go.
#include "emu/gen/alu.h"
#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

// The chip computes integers with more bits than its operands have. Where that shows, 64 are used.
bool needs_extra_bits(const Instruction& in) {
  const auto is_dword = [](const Operand& s) { return size_of(s.type) == 4; };
  const auto negates_unsigned = [](const Operand& s) { return s.type == Type::kUD && s.negate; };
  const auto may_be_negative = [](const Operand& s) {
    if (!is_signed(s.type)) return s.negate;
    return !s.is_immediate() || sign_extend(s.bits, 8 * size_of(s.type)) < 0;
  };
  const auto any = [&](auto test) { return std::ranges::any_of(sources(in), test); };
  switch (in.opcode) {
    case Opcode::kCmp:
    case Opcode::kSel:
      return in.condition >= Condition::kGreater && has_source(in, Type::kUD) &&
             any(may_be_negative);
    case Opcode::kMov:
      return (in.saturate && (in.src[0].negate || in.src[0].abs)) ||
             (is_float(in.dst.type) && any(negates_unsigned));
    case Opcode::kAdd: return in.saturate && any(is_dword);
    case Opcode::kMul:
    case Opcode::kShl: return in.saturate;
    default: return false;
  }
}

bool is_same_in_all_lanes(const Instruction& in) {
  if (in.exec_size == 1) return true;
  const bool reads_own_state = in.opcode == Opcode::kMac || in.opcode == Opcode::kMach ||
                               (in.opcode == Opcode::kSel && in.predicate != Predicate::kNone);
  return !reads_own_state && std::ranges::all_of(sources(in), [&](const Operand& source) {
    return source.region.is_scalar() && !is_vector(source.type) &&
           (!in.is_align16() || in.form() == Form::kTernary);
  });
}

bool is_low_word_of(const Instruction& in, const Operand& word, const Operand& dword) {
  if (word.type != Type::kUW || size_of(dword.type) != 4) return false;
  if (word.is_immediate())
    return dword.is_immediate() && word.bits == extract_bits(dword.bits, 0, 16);
  bool same = word.is_direct_grf() && dword.is_direct_grf() && word.grf_byte() == dword.grf_byte();
  for (unsigned channel = 0; same && channel < in.exec_size; ++channel)
    same = in.element(word, channel) == 2 * in.element(dword, channel);
  return same;
}

// The chip spells a high product with two instructions, and the engine has it as one operation.
bool finishes_product(const Instruction& mul, const Instruction& mach) {
  const auto is_plain = [](const Instruction& in) {
    return in.predicate == Predicate::kNone && !in.saturate && !in.is_align16() &&
           std::ranges::none_of(sources(in), [](const Operand& s) { return s.negate || s.abs; });
  };
  if (mul.opcode != Opcode::kMul || mach.opcode != Opcode::kMach) return false;
  const bool same_channels = mul.exec_size == mach.exec_size && mul.no_mask == mach.no_mask &&
                             mul.first_channel == mach.first_channel;
  const bool accumulates = row_address(mul.dst) == kAccumulatorRow * kGrfBytes &&
                           size_of(mul.dst.type) == 4 && mul.dst.region.horizontal == 1;
  return same_channels && accumulates && is_plain(mul) && is_plain(mach) &&
         mul.src[0].is_direct_grf() && mul.src[0] == mach.src[0] &&
         is_low_word_of(mach, mul.src[1], mach.src[1]);
}

void commit(Thread& thread, const Chunk& chunk, const Outcome& outcome) {
  const Instruction& in = chunk.in;
  Regions& regions = thread.regions;
  regions.write(chunk, in.dst, outcome.value, outcome.under, is_same_in_all_lanes(in));
  if (outcome.remainder) {
    Operand next = in.dst;
    next.reg += Chunk::count_in(in);
    regions.write(chunk, next, {outcome.remainder}, outcome.under);
  }
  if (outcome.accumulator.low) {
    regions.write(chunk, arf(Arf::kAccumulator, 0, Type::kUD, kPacked), {outcome.accumulator.low},
                  outcome.under);
  }
  if (outcome.accumulator.high) {
    thread.b.write(thread.registers.accumulator_high(chunk.index), outcome.accumulator.high,
                   outcome.under);
  }
  if (outcome.flag) thread.channels.write_flag(chunk, outcome.flag, outcome.under);
}

// The float mode is compiled in, so it must be the same on every path to an instruction that obeys
// it.
void adopt_control(Thread& thread, uint32_t index) {
  constexpr uint32_t kFloatMode = 0x4f0;
  const Instruction& in = thread.program[index];
  const Control control = thread.program.control(index);
  const bool only_copies = in.opcode == Opcode::kMov && in.src[0].type == in.dst.type &&
                           !in.saturate && !in.src[0].negate && !in.src[0].abs;
  if ((control.varying & kFloatMode) != 0 && !only_copies &&
      (is_float(in.dst.type) || is_float(execution_type(in))))
    unsupported("float arithmetic whose mode in cr0 is computed, or depends on the path taken");
  if (std::exchange(thread.control, control.bits) != control.bits)
    thread.b.set_float_mode(float_mode(control.bits));
}

}  // namespace

bool has_source(const Instruction& in, Type type) {
  return std::ranges::any_of(sources(in), [&](const Operand& s) { return s.type == type; });
}

Type execution_type(const Instruction& in) {
  if (has_source(in, Type::kDF)) return Type::kDF;
  if (std::ranges::any_of(sources(in), [](const Operand& s) { return is_float(s.type); })) {
    return Type::kF;
  }
  const bool is_shift =
      in.opcode == Opcode::kShl || in.opcode == Opcode::kShr || in.opcode == Opcode::kAsr;
  const auto decides = [&](Type type) {
    return is_shift ? in.src[0].type == type : has_source(in, type);
  };
  if (decides(Type::kUQ)) return Type::kUQ;
  const bool wide_result =
      size_of(in.dst.type) == 8 && !is_float(in.dst.type) && in.opcode != Opcode::kCmp;
  if (decides(Type::kQ) || wide_result || needs_extra_bits(in)) return Type::kQ;
  return decides(Type::kUD) ? Type::kUD : Type::kD;
}

lanes::FloatMode float_mode(uint32_t control) {
  constexpr std::array kRoundings{Rounding::kNearestEven, Rounding::kUp, Rounding::kDown,
                                  Rounding::kTowardZero};
  return {.flush_denormals = extract_bits(control, 7, 1) == 0,
          .rounding = kRoundings[extract_bits(control, 4, 2)]};
}

void translate_alu(Thread& thread, uint32_t index) {
  const Instruction& in = thread.program[index];
  adopt_control(thread, index);
  const bool finishes = thread.b.watch() == lanes::Watch::kNone && index > thread.block_start &&
                        finishes_product(thread.program[index - 1], in);
  // Chunks that share a register must all read it before any writes. Others go one by one, as the
  // chip's halves do, which lets each result be computed straight into its register.
  const unsigned chunks = Chunk::count_in(in);
  const unsigned step = in.dst.region.horizontal * size_of(in.dst.type);
  const unsigned together = step >= 4 || in.dst.is_null() ? 1 : chunks;
  for (unsigned first = 0; first < chunks; first += together) {
    std::array<Outcome, lanes::kMaxPlanes> outcomes;
    for (unsigned i = 0; i < together; ++i)
      outcomes[i] = compute(thread, {in, first + i}, finishes);
    for (unsigned i = 0; i < together; ++i) commit(thread, {in, first + i}, outcomes[i]);
  }
}

}  // namespace lockstep::emu::gen
