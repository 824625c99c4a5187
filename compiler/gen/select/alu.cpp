#include "compiler/gen/select/alu.h"

#include <algorithm>

#include "support/bits.h"

namespace lockstep::compiler::gen {
namespace {

// Keeps the recursion that computes deferred values shallow.

// Fields of cr0.0.
constexpr uint32_t kRoundTowardZero = 3 << 4;
constexpr uint32_t kKeepDoubleDenormals = 1 << 6;
constexpr uint32_t kKeepFloatDenormals = 1 << 7;
constexpr uint32_t kKeepHalfDenormals = 1 << 10;

bool can_saturate(const mir::Instruction& instruction) {
  if (instruction.is_pseudo() || instruction.def_count != 1) return false;
  const View dst = view_of(instruction.def());
  const auto opcode = opcode_of(instruction);
  return is_float(dst.type) && opcode != Opcode::kCmp && opcode < kMulHigh;
}

}  // namespace

Operand Alu::binary(Value at, Opcode opcode, Type type, Fields fields) {
  const Value y = shader.operand(at, 1);
  const Operand first = v_.source(shader.operand(at, 0), type);
  const bool shifts = opcode == Opcode::kShl || opcode == Opcode::kShr || opcode == Opcode::kAsr;
  Operand second = v_.source_or_immediate(y, shifts ? Type::kUD : type);
  // A product with a word runs at full rate.
  if (opcode == Opcode::kMul && type == Type::kD && second.is_constant() &&
      second.bits <= low_bits(16)) {
    second = typed(second, Type::kUW);
  }
  return v_.compute(opcode, fields, type, {first, second});
}

// In Align16 only 32-bit operands can stand for all channels. In Align1 the result is aligned to 8
// bytes, as one of two channels is.
Operand Alu::three_source(Value at) {
  const unsigned bits = shader.bits(at);
  const Type type = float_type(bits);
  const bool widened = v_.is_uniform(at) && (bits != 32 || !v_.model.has_align16);
  const Fields fields = widened ? Fields::unmasked(bits == 32 ? 2 : 8) : v_.channels_of(at);
  std::array<Operand, 3> sources;
  for (unsigned n = 0; n < sources.size(); ++n) {
    sources[n] = v_.source(shader.operand(at, n), type);
    if (v_.model.has_align16 && bits != 32 && is_scalar(sources[n])) {
      sources[n] = typed(v_.compute(Opcode::kMov, fields, type, {sources[n]}), type);
    }
  }
  const Operand result =
      v_.compute(Opcode::kMad, fields, type, {sources[2], sources[0], sources[1]});
  return widened ? result.slice(0, value_class(bits, 1).bytes) : result;
}

Operand Alu::math(Value at, MathFunction function, Type type) {
  const Fields fields = v_.channels_of(at).computing(function);
  const Operand x = v_.source(shader.operand(at, 0), type);
  if (shader[at].operand_count == 1) return v_.compute(Opcode::kMath, fields, type, {x});
  return v_.compute(Opcode::kMath, fields, type, {x, v_.source(shader.operand(at, 1), type)});
}

Operand Alu::choose(Value at) {
  Value if_true = shader.operand(at, 1);
  Value if_false = shader.operand(at, 2);
  const bool swapped = shader.is_constant(if_true);
  if (swapped) std::swap(if_true, if_false);
  const unsigned bits = shader.bits(at) < 16 ? 32 : shader.bits(at);
  // The other operand may be an integer, which a float move could take for a denormal.
  const auto is_surely_float = [&](Value value) {
    return ir::has(shader.op(value), ir::kFloatOperands) &&
           !ir::has(shader.op(value), ir::kConverts);
  };
  const bool as_float = (is_modifier(shader.op(if_true)) || is_modifier(shader.op(if_false))) &&
                        is_surely_float(if_true) && is_surely_float(if_false);
  const Type type = as_float ? float_type(bits) : unsigned_type(bits);
  const Operand first = v_.source(if_true, type);
  const Operand second = v_.source_or_immediate(if_false, type);
  const Fields channels = v_.channels_of(at);
  const Flag flag = flags_.flag_of(shader.operand(at, 0), channels);
  return v_.compute(Opcode::kSel, channels.where(swapped ? !flag : flag), type, {first, second});
}

Operand Alu::saturate(Value at) {
  const Value x = shader.operand(at, 0);
  if (const auto [block, index] = producers_[x.index]; block && use_counts[x.index] == 1) {
    mir::Instruction& producer = program[block].instructions[index];
    auto fields = producer.fields<Fields>();
    fields.saturate = true;
    producer.set_fields(fields);
    return bound(x);
  }
  const Type type = float_type(shader.bits(at));
  Fields fields = v_.channels_of(at);
  fields.saturate = true;
  return v_.compute(Opcode::kMov, fields, type, {v_.source(x, type)});
}

// A result narrower than its source must be written with the source's stride, and is then packed.
Operand Alu::convert(Value at, Type to, Type from) {
  const Fields channels = v_.channels_of(at);
  const Operand x = v_.source(shader.operand(at, 0), from);
  if (size_of(to) >= size_of(from)) return v_.compute(Opcode::kMov, channels, to, {x});
  const unsigned stride = size_of(from) / size_of(to);
  const Operand wide = v_.temp(8 * size_of(from), channels);
  const Region region{static_cast<uint8_t>(8 * stride), 8, static_cast<uint8_t>(stride)};
  emit(b, Opcode::kMov, channels, in_region(wide, to, region), {x});
  if (channels.is_scalar()) return wide.slice(0, 4);
  const Type plain = unsigned_type(8 * size_of(to));
  return v_.compute(Opcode::kMov, channels, plain, {strided(wide, plain, stride)});
}

// The part of each element that starts at `byte`.
Operand Alu::narrow(Value at, unsigned byte) {
  const Value x = shader.operand(at, 0);
  const unsigned bits = shader.bits(at);
  const Operand wide = v_.held(x);
  if (is_scalar(wide) && byte % 4 == 0) return wide.slice(byte, 4);
  if (bits == 8 && shader.bits(x) == 32) return wide;
  if (bits == 8)
    return v_.compute(Opcode::kMov, v_.channels_of(at), Type::kUD, {typed(wide, Type::kUW)});
  const Type type = unsigned_type(bits);
  return v_.compute(Opcode::kMov, v_.channels_of(at), type, {strided(wide, type, 2, byte)});
}

Operand Alu::pack(Value at) {
  const Fields channels = v_.channels_of(at);
  const Type half = unsigned_type(shader.bits(at) / 2);
  const Operand low = v_.source_or_immediate(shader.operand(at, 0), half);
  const Operand high = v_.source_or_immediate(shader.operand(at, 1), half);
  const Operand whole = v_.temp(shader.bits(at), channels);
  emit(b, Opcode::kMov, channels, strided(whole, half, 2), {low});
  emit(b, Opcode::kMov, channels, strided(whole.update(), half, 2, size_of(half)), {high});
  return whole;
}

Operand Alu::arithmetic(Value at) {
  const Op op = shader.op(at);
  if (ir::has(op, ir::kCompares)) return flags_.materialize_comparison(at);
  const Value x = shader.operand(at, 0);
  const unsigned bits = shader.bits(at);
  const unsigned from = shader.bits(x);
  const Type real = float_type(bits);
  const Type integer = signed_type(bits);
  const Type natural = unsigned_type(bits);
  const Fields channels = v_.channels_of(at);
  const auto unary = [&](Opcode opcode, Type type) {
    return v_.compute(opcode, channels, type, {v_.source(x, type)});
  };
  const auto pick = [&](Condition condition, Type type) {
    return binary(at, Opcode::kSel, type, channels.testing(condition));
  };
  // clang-format off
  switch (op) {
    case Op::kIAdd:       return binary(at, Opcode::kAdd, integer, channels);
    case Op::kIMul:       return binary(at, Opcode::kMul, integer, channels);
    case Op::kIMulHigh:   return multiply_high(at, integer);
    case Op::kUMulHigh:   return multiply_high(at, natural);
    case Op::kIDiv:       return math(at, MathFunction::kQuotient, integer);
    case Op::kUDiv:       return math(at, MathFunction::kQuotient, natural);
    case Op::kURem:       return math(at, MathFunction::kRemainder, natural);
    case Op::kIMin:       return pick(Condition::kLess, integer);
    case Op::kIMax:       return pick(Condition::kGreaterEqual, integer);
    case Op::kUMin:       return pick(Condition::kLess, natural);
    case Op::kUMax:       return pick(Condition::kGreaterEqual, natural);
    case Op::kAnd:        return logic(at, Opcode::kAnd);
    case Op::kOr:         return logic(at, Opcode::kOr);
    case Op::kXor:        return logic(at, Opcode::kXor);
    case Op::kNot:        return unary(Opcode::kNot, natural);
    case Op::kSelect:     return choose(at);
    case Op::kShl:        return binary(at, Opcode::kShl, natural, channels);
    case Op::kUShr:       return binary(at, Opcode::kShr, natural, channels);
    case Op::kIShr:       return binary(at, Opcode::kAsr, integer, channels);
    case Op::kBitReverse: return unary(Opcode::kBfrev, natural);
    case Op::kBitCount:   return unary(Opcode::kCbit, natural);
    case Op::kFindLsb:    return unary(Opcode::kFbl, natural);
    case Op::kFAdd:       return binary(at, Opcode::kAdd, real, channels);
    case Op::kFMul:       return binary(at, Opcode::kMul, real, channels);
    case Op::kFFma:       return three_source(at);
    case Op::kFSat:       return saturate(at);
    case Op::kFMin:       return pick(Condition::kLess, real);
    case Op::kFMax:       return pick(Condition::kGreaterEqual, real);
    case Op::kFFloor:     return unary(Opcode::kRndd, real);
    case Op::kFCeil:      return unary(Opcode::kRndu, real);
    case Op::kFTrunc:     return unary(Opcode::kRndz, real);
    case Op::kFRoundEven: return unary(Opcode::kRnde, real);
    case Op::kFFract:     return unary(Opcode::kFrc, real);
    case Op::kFRcp:       return math(at, MathFunction::kInv, real);
    case Op::kFRsq:       return math(at, MathFunction::kRsqrt, real);
    case Op::kFSqrt:      return math(at, MathFunction::kSqrt, real);
    case Op::kFExp2:      return math(at, MathFunction::kExp, real);
    case Op::kFLog2:      return math(at, MathFunction::kLog, real);
    case Op::kFPow:       return math(at, MathFunction::kPow, real);
    case Op::kFSin:       return math(at, MathFunction::kSin, real);
    case Op::kFCos:       return math(at, MathFunction::kCos, real);
    case Op::kZext:       return convert(at, natural, unsigned_type(from));
    case Op::kSext:       return convert(at, integer, signed_type(from));
    case Op::kTrunc:      return narrow(at, 0);
    case Op::kHigh:       return narrow(at, bits / 8);
    case Op::kPack:       return pack(at);
    case Op::kF2F:        return convert(at, real, float_type(from));
    case Op::kF2I:        return convert(at, integer, float_type(from));
    case Op::kF2U:        return convert(at, natural, float_type(from));
    case Op::kI2F:        return convert(at, real, signed_type(from));
    case Op::kU2F:        return convert(at, real, unsigned_type(from));
    case Op::kFNeg:
    case Op::kFAbs:       return v_.compute(Opcode::kMov, channels, real, {v_.source(at, real)});
    case Op::kINeg:       return v_.compute(Opcode::kMov, channels, integer, {negated(v_.source(x, integer))});
    // clang-format on
    case Op::kIAbs: {
      const Operand operand = v_.source(x, integer);
      View view = view_of(operand);
      view.abs = 1;
      return v_.compute(Opcode::kMov, channels, integer, {viewed(operand, view)});
    }
    case Op::kISub: {
      const Operand subtrahend = negated(v_.source(shader.operand(at, 1), integer));
      return v_.compute(Opcode::kAdd, channels, integer,
                        {subtrahend, v_.source_or_immediate(x, integer)});
    }
    case Op::kFindMsb: {
      const Operand zeros = typed(unary(Opcode::kLzd, natural), integer);
      return v_.compute(Opcode::kAdd, channels, integer, {negated(zeros), constant(integer, 31)});
    }
    default: internal_error("Gen has no instruction for {}.{}", ir::info(op).name, bits);
  }
}

// A negated source of a logic instruction is inverted.
Operand Alu::logic(Value at, Opcode opcode) {
  const Type type = unsigned_type(shader.bits(at));
  const auto operand = [&](unsigned n) {
    const Value value = shader.operand(at, n);
    if (shader.op(value) == Op::kNot && bound(value).kind == Operand::kNone) {
      return negated(v_.source(shader.operand(value, 0), type));
    }
    return n == 0 ? v_.source(value, type) : v_.source_or_immediate(value, type);
  };
  const Operand first = operand(0);
  return v_.compute(opcode, v_.channels_of(at), type, {first, operand(1)});
}

Operand Alu::multiply_high(Value at, Type type) {
  const Operand first = v_.source(shader.operand(at, 0), type);
  return v_.compute(kMulHigh, v_.channels_of(at), type,
                    {first, v_.source_or_immediate(shader.operand(at, 1), type)});
}

void Alu::note_producer(Value at) {
  if (b.out->empty() || !can_saturate(b.out->back())) return;
  if (b.out->back().def().bits == bound(at).bits)
    producers_[at.index] = {current_block(), b.out->size() - 1};
}

// Threads start out flushing denormals. Only 32-bit floats are left so, unless the shader says.
void Alu::set_float_controls() {
  uint8_t widths = 0;
  for (const ir::Instruction& instruction : shader.instructions) {
    if (!ir::has(instruction.op, ir::kFloatOperands)) continue;
    widths |= shader.bits(shader.operands(instruction)[0]) |
              (instruction.op == Op::kF2F ? instruction.bits : 0);
  }
  const ir::FloatControls& controls = shader.info.float_controls;
  const unsigned kept =
      ((widths & (16 | 64)) & ~controls.flush_denormals) | controls.preserve_denormals;
  const uint32_t bits = ((kept & 16) != 0 ? kKeepHalfDenormals : 0) |
                        ((kept & 32) != 0 ? kKeepFloatDenormals : 0) |
                        ((kept & 64) != 0 ? kKeepDoubleDenormals : 0) |
                        (controls.round_toward_zero != 0 ? kRoundTowardZero : 0);
  if (bits == 0) return;
  Fields fields = kOneChannel;
  fields.switches_thread = !v_.model.has_software_scoreboard;
  const Operand control = element(arf(isa::gen::Arf::kControl), Type::kUD, 0);
  emit(b, Opcode::kOr, fields, control, {control, ud(bits)}).flags |= mir::Instruction::kBarrier;
}

}  // namespace lockstep::compiler::gen
