#include <algorithm>
#include <numbers>

#include "compiler/adreno/selector.h"
#include "compiler/ir/range.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::adreno {
namespace {

using chip::Condition;
using ir::Op;
using mir::Operand;

struct Mapping {
  Op op;
  Opcode opcode;
  Condition condition = Condition::kLt;
};

// The operations that are one instruction of category 2.
// clang-format off
constexpr Mapping kMappings[] = {
    {Op::kISub, Opcode::kSubU}, {Op::kIMin, Opcode::kMinS}, {Op::kIMax, Opcode::kMaxS},
    {Op::kUMin, Opcode::kMinU}, {Op::kUMax, Opcode::kMaxU}, {Op::kUMul24, Opcode::kMulU24},
    {Op::kAnd, Opcode::kAndB}, {Op::kOr, Opcode::kOrB}, {Op::kXor, Opcode::kXorB},
    {Op::kNot, Opcode::kNotB}, {Op::kShl, Opcode::kShlB}, {Op::kUShr, Opcode::kShrB},
    {Op::kIShr, Opcode::kAshrB}, {Op::kBitReverse, Opcode::kBfrevB},

    {Op::kFAdd, Opcode::kAddF}, {Op::kFMul, Opcode::kMulF}, {Op::kFMin, Opcode::kMinF},
    {Op::kFMax, Opcode::kMaxF}, {Op::kFSign, Opcode::kSignF}, {Op::kFFloor, Opcode::kFloorF},
    {Op::kFCeil, Opcode::kCeilF}, {Op::kFTrunc, Opcode::kTruncF},
    {Op::kFRoundEven, Opcode::kRndneF},

    {Op::kIEq, Opcode::kCmpsS, Condition::kEq}, {Op::kINe, Opcode::kCmpsS, Condition::kNe},
    {Op::kILt, Opcode::kCmpsS, Condition::kLt}, {Op::kIGe, Opcode::kCmpsS, Condition::kGe},
    {Op::kULt, Opcode::kCmpsU, Condition::kLt}, {Op::kUGe, Opcode::kCmpsU, Condition::kGe},
    {Op::kFEq, Opcode::kCmpsF, Condition::kEq}, {Op::kFNe, Opcode::kCmpsF, Condition::kNe},
    {Op::kFLt, Opcode::kCmpsF, Condition::kLt}, {Op::kFGe, Opcode::kCmpsF, Condition::kGe},
};
// clang-format on

struct Fusion {
  Op inner;
  Op outer;
  Opcode opcode;
};

constexpr Fusion kFusions[] = {{Op::kUShr, Op::kAnd, Opcode::kShrm},
                               {Op::kShl, Op::kAnd, Opcode::kShlm},
                               {Op::kUShr, Op::kOr, Opcode::kShrg},
                               {Op::kShl, Op::kOr, Opcode::kShlg},
                               {Op::kAnd, Op::kOr, Opcode::kAndg}};
constexpr uint32_t kMaxFusedImmediate = 4095;
constexpr size_t kFoldReach = 16;

const Mapping& mapping_of(Op op) {
  const auto* found = std::ranges::find(kMappings, op, &Mapping::op);
  if (found == std::end(kMappings)) internal_error("adreno has no {}", ir::info(op).name);
  return *found;
}

Type type_of(unsigned bits, Type full) {
  return bits == 32 ? full : static_cast<Type>(static_cast<int>(full) - 1);
}

}  // namespace

Operand Selector::select_alu(Value at) {
  const Op op = shader.op(at);
  if (ir::has(op, ir::kCompares)) return compare(at, kFull);
  if (ir::has(op, ir::kConverts)) return select_conversion(at);
  if (ir::has(op, ir::kFloatOperands)) return select_float(at);
  if (op == Op::kSelect) return choose(at);
  if (op == Op::kIAdd) return add(at);
  const Operand fused = fuse_bits(at);
  return fused.is_value() ? fused : select_bits(at);
}

Operand Selector::compare(Value at, mir::ValueClass type) {
  const Mapping& mapping = mapping_of(shader.op(at));
  const As as = mapping.opcode == Opcode::kCmpsF ? As::kFloat : As::kInteger;
  const Operand x = source(shader.operand(at, 0), as);
  return alu(mapping.opcode, type, x, source(shader.operand(at, 1), as),
             {.condition = mapping.condition});
}

// Whether a value is still the one instruction that it began as, here, for one reader.
bool Selector::folds(Value value, Opcode opcode) const {
  const Operand& result = bound(value);
  if (!result.is_value() || use_counts_[value.index] != 1 || result.bytes != 4) return false;
  const size_t reach = std::min(b.out->size(), kFoldReach);
  return std::any_of(b.out->end() - reach, b.out->end(), [&](const mir::Instruction& made) {
    return made.opcode == code(opcode) && made.def().bits == result.bits;
  });
}

Operand Selector::add(Value at) {
  for (const auto& [op, inner, outer] : {std::tuple(Op::kUMul24, Opcode::kMulU24, Opcode::kMadU24),
                                         std::tuple(Op::kIAdd, Opcode::kAddU, Opcode::kSadS32)}) {
    for (unsigned n = 0; n < 2; ++n) {
      const Value part = shader.operand(at, n);
      if (!is(part, op) || !folds(part, inner)) continue;
      const Operand x = source(shader.operand(part, 0), As::kInteger);
      const Operand y = source(shader.operand(part, 1), As::kInteger);
      if (!is_vector(x) && !is_vector(y)) continue;
      return alu3(outer, x, y, source(shader.operand(at, 1 - n), As::kInteger));
    }
  }
  return alu(Opcode::kAddU, class_of(at), source(shader.operand(at, 0), As::kInteger),
             source(shader.operand(at, 1), As::kInteger));
}

// A shift or mask, and the `and` or `or` that reads it, as one instruction. These take registers
// and 12-bit immediates. Nothing if there is no such pair.
Operand Selector::fuse_bits(Value at) {
  const auto fits = [&](Value value) {
    const Operand operand = plain(value);
    return operand.is_constant() ? operand.bits <= kMaxFusedImmediate : is_vector(operand);
  };
  for (const Fusion& fusion : kFusions) {
    for (unsigned n = 0; n < 2 && fusion.outer == shader.op(at); ++n) {
      const Value part = shader.operand(at, n);
      const Value other = shader.operand(at, 1 - n);
      if (!is(part, fusion.inner) || !folds(part, mapping_of(fusion.inner).opcode)) continue;
      const Operand data = plain(shader.operand(part, 0));
      Operand control = plain(shader.operand(part, 1));
      if (!is_vector(data) || !fits(shader.operand(part, 1)) || !fits(other)) continue;
      if (control.is_constant() && fusion.inner != Op::kAnd) control.bits %= 32;
      return emit(fusion.opcode, {b.temp(kFull)}, {control, data, plain(other)}).def();
    }
  }
  return {};
}

// madsh.m16 adds the low half of its first source times the high half of its second, shifted.
Operand Selector::multiply(const Operand& x, uint32_t x_bound, const Operand& y, uint32_t y_bound) {
  if (x.bytes == 2) return alu(Opcode::kMulS24, kHalf, x, y);
  Operand product = alu(Opcode::kMullU, kFull, x, y);
  if (y_bound > UINT16_MAX) product = alu3(Opcode::kMadshM16, x, y, product);
  if (x_bound > UINT16_MAX) product = alu3(Opcode::kMadshM16, y, x, product);
  return product;
}

Operand Selector::choose(Value at) {
  Value condition = shader.operand(at, 0);
  Operand chosen = plain(shader.operand(at, 1));
  Operand other = plain(shader.operand(at, 2));
  for (; is(condition, Op::kNot); condition = shader.operand(condition, 0))
    std::swap(chosen, other);
  if (chosen.bytes == 2) {
    return alu3(Opcode::kSelB16, chosen, convert(Type::kU16, Type::kU32, plain(condition)), other);
  }
  if (chosen.is_constant() && other.is_constant() && chosen.bits == 1 && other.bits == 0) {
    return plain(condition);
  }
  // The instruction tests for zero itself.
  const bool is_equal = is(condition, Op::kIEq);
  if ((is_equal || is(condition, Op::kINe)) && shader.bits(shader.operand(condition, 0)) == 32 &&
      shader.constant(shader.operand(condition, 1)) == 0) {
    condition = shader.operand(condition, 0);
    if (is_equal) std::swap(chosen, other);
  }
  return alu3(Opcode::kSelB32, chosen, plain(condition), other);
}

Operand Selector::select_bits(Value at) {
  const Op op = shader.op(at);
  const mir::ValueClass type = class_of(at);
  const ir::Values operands = shader.operands(at);
  const Operand x = source(operands[0], As::kInteger);
  Operand y = operands.size() > 1 ? source(operands[1], As::kInteger) : Operand();
  switch (op) {
    case Op::kIMul:
      return multiply(x, ir::upper_bound(shader, operands[0]), y,
                      ir::upper_bound(shader, operands[1]));
    case Op::kINeg: return alu(Opcode::kAbsnegS, type, in_register(x).modified(kNegate));
    case Op::kIAbs: return alu(Opcode::kAbsnegS, type, in_register(x).modified(kAbsolute));
    case Op::kFindLsb: return alu(Opcode::kClzB, kFull, alu(Opcode::kBfrevB, kFull, x));
    case Op::kFindMsb: {
      const Operand zeros = alu(Opcode::kClzB, kFull, x);  // -1 if there is no bit.
      return alu3(Opcode::kSelB32, alu(Opcode::kSubU, kFull, Operand::constant(31), zeros), x,
                  zeros);
    }
    case Op::kBitCount: {
      const Operand low = alu(Opcode::kCbitsB, kHalf, convert(Type::kU16, Type::kU32, x));
      const Operand high = alu(Opcode::kShrB, kHalf, x, Operand::constant(16));
      return alu(Opcode::kAddU, kFull, low, alu(Opcode::kCbitsB, kHalf, high));
    }
    case Op::kNot:
      if (shader.bits(at) == 1) return alu(Opcode::kXorB, kFull, x, Operand::constant(1));
      break;
    default: break;
  }
  if (ir::is_shift(op) && y.is_constant()) {
    y = Operand::constant(y.bits % shader.bits(at), type.bytes);
  } else if (ir::is_shift(op) && type == kHalf) {
    y = convert(Type::kU16, Type::kU32, y);
  }
  return alu(mapping_of(op).opcode, type, x, y);
}

bool Selector::saturates_itself(Value value) const {
  const Op op = shader.op(value);
  const bool can =
      op == Op::kFAdd || op == Op::kFMul || op == Op::kFFma || op == Op::kFMin || op == Op::kFMax;
  return can && is(value, op) && saturated_[value.index] && use_counts_[value.index] == 1;
}

Operand Selector::special_function(Opcode opcode, Operand x) {
  const bool is_half = x.bytes == 2;
  if (is_half && opcode == Opcode::kRsq) opcode = Opcode::kHrsq;
  if (is_half && opcode == Opcode::kLog2) opcode = Opcode::kHlog2;
  if (is_half && opcode == Opcode::kExp2) opcode = Opcode::kHexp2;
  x = in_register(x);
  return emit(opcode, {b.temp(is_half ? kHalf : kFull)}, {x}).def();
}

Operand Selector::select_float(Value at) {
  const Op op = shader.op(at);
  const mir::ValueClass type = class_of(at);
  const ir::Values operands = shader.operands(at);
  const Fields fields{.saturate = saturates_itself(at)};
  const Operand x = source(operands[0], As::kFloat);
  const Operand y = operands.size() > 1 ? source(operands[1], As::kFloat) : Operand();
  switch (op) {
    case Op::kFFma:
      return alu3(type == kHalf ? Opcode::kMadF16 : Opcode::kMadF32, x, y,
                  source(operands[2], As::kFloat), fields);
    case Op::kFNeg: return alu(Opcode::kAbsnegF, type, x.modified(x.modifiers ^ kNegate));
    case Op::kFAbs: return alu(Opcode::kAbsnegF, type, x.modified(kAbsolute));
    case Op::kFSat:
      return saturates_itself(operands[0]) ? x : alu(Opcode::kMaxF, type, x, x, {.saturate = true});
    case Op::kFRcp: return special_function(Opcode::kRcp, x);
    case Op::kFRsq: return special_function(Opcode::kRsq, x);
    case Op::kFSqrt: return special_function(Opcode::kSqrt, x);
    case Op::kFExp2: return special_function(Opcode::kExp2, x);
    case Op::kFLog2: return special_function(Opcode::kLog2, x);
    case Op::kFSinTurns:
    case Op::kFCosTurns: {
      // The unit takes radians, and only within half a turn.
      const Operand turns =
          alu(Opcode::kAddF, kFull, x, alu(Opcode::kRndneF, kFull, x).modified(kNegate));
      const Operand radians = alu(Opcode::kMulF, kFull, turns,
                                  Operand::constant(float_bits(2 * std::numbers::pi_v<float>)));
      return special_function(op == Op::kFSinTurns ? Opcode::kSin : Opcode::kCos, radians);
    }
    default: return alu(mapping_of(op).opcode, type, x, y, fields);
  }
}

// An 8-bit value has a half register, whose upper byte means nothing.
Operand Selector::select_conversion(Value at) {
  constexpr chip::Round kNearest = chip::Round::kNearestEven;
  const Op op = shader.op(at);
  const Value operand = shader.operand(at, 0);
  const unsigned from = shader.bits(operand);
  const unsigned to = shader.bits(at);
  const Operand x = plain(operand);
  switch (op) {
    case Op::kPack: return collect(std::array{x, plain(shader.operand(at, 1))});
    case Op::kHigh: return x.slice(4, 4);
    case Op::kTrunc:
      if (from == 64) return x.slice(0, 4);
      return from == 32 ? convert(Type::kU16, Type::kU32, x) : x;
    case Op::kZext:
      if (from == 8) return alu(Opcode::kAndB, class_of(at), x, Operand::constant(0xff, 2));
      return convert(Type::kU32, Type::kU16, x);
    case Op::kSext: return convert(type_of(to, Type::kS32), from == 8 ? Type::kU8 : Type::kS16, x);
    case Op::kF2F:
      if (to == 64 || from == 64) unsupported("64-bit floats");
      if (to == 32) return convert(Type::kF32, Type::kF16, x);
      return convert(Type::kF16, Type::kF32, x, kNearest);
    case Op::kF2FTowardZero: return convert(Type::kF16, Type::kF32, x);
    default: break;
  }
  if (to != 32 || from != 32) unsupported("64-bit floats");
  switch (op) {
    case Op::kF2I: return convert(Type::kS32, Type::kF32, x);
    case Op::kF2U: return convert(Type::kU32, Type::kF32, x);
    default: return convert(Type::kF32, op == Op::kI2F ? Type::kS32 : Type::kU32, x, kNearest);
  }
}

}  // namespace lockstep::compiler::adreno
