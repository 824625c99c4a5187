// Category 1: moves and conversions.
#include "emu/adreno/wave.h"
#include "support/error.h"

namespace lockstep::emu::adreno {
namespace {

bool is_byte(Type type) { return type == Type::kU8 || type == Type::kU8In32; }

Value integer_to_float(Wave& wave, Value value, bool is_signed, Round round) {
  constexpr std::array kRoundings{Rounding::kTowardZero, Rounding::kNearestEven, Rounding::kUp,
                                  Rounding::kDown};
  wave.b.set_float_mode({true, kRoundings[static_cast<int>(round)]});
  const Value result = wave.b.op(is_signed ? Op::kSToF : Op::kUToF, value);
  wave.b.set_float_mode({.flush_denormals = true});
  return result;
}

Value float_to_integer(lanes::Builder& b, Value value, Type type, Round round) {
  constexpr std::array kRounders{Op::kMove, Op::kFRoundEven, Op::kFCeil, Op::kFFloor};
  if (round != Round::kTowardZero) value = b.op(kRounders[static_cast<int>(round)], value);
  value = b.op(is_signed(type) ? Op::kFToS : Op::kFToU, value);
  if (!is_half(type)) return value;
  if (!is_signed(type)) return b.op(Op::kMinU, value, b.constant(UINT16_MAX));
  return b.clamp(value, INT16_MIN, INT16_MAX);
}

Contents convert(Wave& wave, const Instruction& in, const Operand& source, unsigned n) {
  lanes::Builder& b = wave.b;
  const Type from = in.source_type;
  const Type to = in.type;
  const Contents contents = wave.read(source, n, number_of(from));
  if (from == to || (contents.truth && !is_float(from) && !is_float(to))) return contents;
  if ((is_byte(from) && is_float(to)) || (is_float(from) && is_byte(to))) {
    invalid("the chip does not convert between bytes and floats");
  }

  Value value = contents.bits;
  if (is_byte(from)) {
    // Whatever its name, the type is signed: Mesa zero-extends with a mask.
    value = b.op(Op::kExtractS, value, b.constant(0), b.constant(8));
  } else if (source.half) {
    value = wave.widen(contents, number_of(from));
  }
  if (!is_float(to)) return {is_float(from) ? float_to_integer(b, value, to, in.round) : value};
  if (contents.truth && !is_float(from)) {
    value = b.select(contents.truth, b.constant_float(1), b.constant(0));
  } else if (!is_float(from)) {
    value = integer_to_float(wave, value, is_signed(from),
                             source.half ? Round::kNearestEven : in.round);
  }
  return {to == Type::kF16 ? wave.to_half(value, in.round) : value};
}

// swz, gat and sct read every source before they write.
void parallel_move(Wave& wave, const Instruction& in) {
  const bool scatters = in.opcode == Opcode::kSct;
  const unsigned count = in.opcode == Opcode::kSwz ? 2 : 4;
  std::array<Value, 4> values;
  for (unsigned n = 0; n < count; ++n) {
    values[n] = convert(wave, in, in.src[scatters ? 0 : n], scatters ? n : 0).bits;
  }
  for (unsigned n = 0; n < count; ++n) {
    const bool consecutive = n == 0 || in.opcode == Opcode::kGat;
    wave.write(consecutive ? in.dst : reg(in.further_dst[n - 1], in.dst.half), consecutive ? n : 0,
               {values[n]});
  }
}

}  // namespace

void translate_move(Wave& wave, const Instruction& in) {
  lanes::Builder& b = wave.b;
  const Format form = format(in.opcode);
  if (form >= Format::kSwap && form <= Format::kScatter) return parallel_move(wave, in);
  if (in.opcode == Opcode::kMovs && (!is_shared(in.dst) || in.source_type == Type::kU8))
    unsupported("movs from a byte, or to a register that is not shared");
  const Operand& source = in.src[0];
  const bool advances = source.increment && source.kind != Operand::Kind::kImmediate;
  for (unsigned n = 0; n <= in.repeat; ++n) {
    if (in.opcode == Opcode::kMov) {
      wave.write(in.dst, n, convert(wave, in, source, advances ? n : 0));
    } else if (in.opcode == Opcode::kMovs) {
      const Value lane = b.read_first(wave.read(in.src[1]).bits, wave.enabled());
      wave.write(in.dst, n, {b.shuffle(convert(wave, in, source, advances ? n : 0).bits, lane)});
    } else {
      wave.write(in.dst, n, {b.ballot(wave.enabled(), n)});
    }
  }
}

}  // namespace lockstep::emu::adreno
