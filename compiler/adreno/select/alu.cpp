#include "compiler/adreno/select/alu.h"

#include <algorithm>
#include <numbers>

#include "compiler/ir/range.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::adreno {
namespace {

using chip::Condition;
using ir::Op;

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
constexpr mir::ValueClass kPredicateClass = words(1, kPredicate);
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

Alu::Alu(Emitter& e) : SelectorPart(e), e_(e), saturated_(shader.size()) {
  for (Value at(0); at.index < shader.size(); ++at.index) {
    if (shader.op(at) == Op::kFSat) saturated_[shader.operand(at, 0).index] = at;
  }
}

Operand Alu::select_alu(Value at) {
  const Op op = shader.op(at);
  if (ir::has(op, ir::kCompares)) return compare(at, kFull);
  if (ir::has(op, ir::kConverts)) return select_conversion(at);
  if (ir::has(op, ir::kFloatOperands)) return select_float(at);
  if (op == Op::kSelect) return choose(at);
  if (op == Op::kIAdd) return add(at);
  const Operand fused = fuse_bits(at);
  return fused.is_value() ? fused : select_bits(at);
}

Operand Alu::compare(Value at, mir::ValueClass type) {
  const Mapping& mapping = mapping_of(shader.op(at));
  const As as = mapping.opcode == Opcode::kCmpsF ? As::kFloat : As::kInteger;
  const Operand x = e_.source(shader.operand(at, 0), as);
  return e_.alu(mapping.opcode, type, x, e_.source(shader.operand(at, 1), as),
                {.condition = mapping.condition});
}

// Whether a value is still the one instruction that it began as, here, for one reader.
bool Alu::folds(Value value, Opcode opcode) const {
  const Operand& result = bound(value);
  if (!result.is_value() || use_counts[value.index] != 1 || result.bytes != 4) return false;
  const size_t reach = std::min(b.out->size(), kFoldReach);
  return std::any_of(b.out->end() - reach, b.out->end(), [&](const mir::Instruction& made) {
    return made.opcode == code(opcode) && made.def().bits == result.bits;
  });
}

Operand Alu::add(Value at) {
  for (const auto& [op, inner, outer] : {std::tuple(Op::kUMul24, Opcode::kMulU24, Opcode::kMadU24),
                                         std::tuple(Op::kIAdd, Opcode::kAddU, Opcode::kSadS32)}) {
    for (unsigned n = 0; n < 2; ++n) {
      const Value part = shader.operand(at, n);
      if (!e_.is(part, op) || !folds(part, inner)) continue;
      const Operand x = e_.source(shader.operand(part, 0), As::kInteger);
      const Operand y = e_.source(shader.operand(part, 1), As::kInteger);
      if (!is_vector(x) && !is_vector(y)) continue;
      return e_.alu3(outer, x, y, e_.source(shader.operand(at, 1 - n), As::kInteger));
    }
  }
  return e_.alu(Opcode::kAddU, e_.class_of(at), e_.source(shader.operand(at, 0), As::kInteger),
                e_.source(shader.operand(at, 1), As::kInteger));
}

// A shift or mask, and the `and` or `or` that reads it, as one instruction. These take registers
// and 12-bit immediates. Nothing if there is no such pair.
Operand Alu::fuse_bits(Value at) {
  const auto fits = [&](Value value) {
    const Operand operand = e_.plain(value);
    return operand.is_constant() ? operand.bits <= kMaxFusedImmediate : is_vector(operand);
  };
  for (const Fusion& fusion : kFusions) {
    for (unsigned n = 0; n < 2 && fusion.outer == shader.op(at); ++n) {
      const Value part = shader.operand(at, n);
      const Value other = shader.operand(at, 1 - n);
      if (!e_.is(part, fusion.inner) || !folds(part, mapping_of(fusion.inner).opcode)) continue;
      const Operand data = e_.plain(shader.operand(part, 0));
      Operand control = e_.plain(shader.operand(part, 1));
      if (!is_vector(data) || !fits(shader.operand(part, 1)) || !fits(other)) continue;
      if (control.is_constant() && fusion.inner != Op::kAnd) control.bits %= 32;
      return e_.emit(fusion.opcode, {b.temp(kFull)}, {control, data, e_.plain(other)}).def();
    }
  }
  return {};
}

Operand Alu::choose(Value at) {
  Value condition = shader.operand(at, 0);
  Operand chosen = e_.plain(shader.operand(at, 1));
  Operand other = e_.plain(shader.operand(at, 2));
  for (; e_.is(condition, Op::kNot); condition = shader.operand(condition, 0))
    std::swap(chosen, other);
  if (chosen.bytes == 2) {
    return e_.alu3(Opcode::kSelB16, chosen, e_.convert(Type::kU16, Type::kU32, e_.plain(condition)),
                   other);
  }
  if (chosen.is_constant() && other.is_constant() && chosen.bits == 1 && other.bits == 0) {
    return e_.plain(condition);
  }
  // The instruction tests for zero itself.
  const bool is_equal = e_.is(condition, Op::kIEq);
  if ((is_equal || e_.is(condition, Op::kINe)) && shader.bits(shader.operand(condition, 0)) == 32 &&
      shader.constant(shader.operand(condition, 1)) == 0) {
    condition = shader.operand(condition, 0);
    if (is_equal) std::swap(chosen, other);
  }
  return e_.alu3(Opcode::kSelB32, chosen, e_.plain(condition), other);
}

Operand Alu::select_bits(Value at) {
  const Op op = shader.op(at);
  const mir::ValueClass type = e_.class_of(at);
  const ir::Values operands = shader.operands(at);
  const Operand x = e_.source(operands[0], As::kInteger);
  Operand y = operands.size() > 1 ? e_.source(operands[1], As::kInteger) : Operand();
  switch (op) {
    case Op::kIMul:
      return e_.multiply(x, ir::upper_bound(shader, operands[0]), y,
                         ir::upper_bound(shader, operands[1]));
    case Op::kINeg: return e_.alu(Opcode::kAbsnegS, type, e_.in_register(x).modified(kNegate));
    case Op::kIAbs: return e_.alu(Opcode::kAbsnegS, type, e_.in_register(x).modified(kAbsolute));
    case Op::kFindLsb: return e_.alu(Opcode::kClzB, kFull, e_.alu(Opcode::kBfrevB, kFull, x));
    case Op::kFindMsb: {
      const Operand zeros = e_.alu(Opcode::kClzB, kFull, x);  // -1 if there is no bit.
      return e_.alu3(Opcode::kSelB32, e_.alu(Opcode::kSubU, kFull, Operand::constant(31), zeros), x,
                     zeros);
    }
    case Op::kBitCount: {
      const Operand low = e_.alu(Opcode::kCbitsB, kHalf, e_.convert(Type::kU16, Type::kU32, x));
      const Operand high = e_.alu(Opcode::kShrB, kHalf, x, Operand::constant(16));
      return e_.alu(Opcode::kAddU, kFull, low, e_.alu(Opcode::kCbitsB, kHalf, high));
    }
    case Op::kNot:
      if (shader.bits(at) == 1) return e_.alu(Opcode::kXorB, kFull, x, Operand::constant(1));
      break;
    default: break;
  }
  if (ir::is_shift(op) && y.is_constant()) {
    y = Operand::constant(y.bits % shader.bits(at), type.bytes);
  } else if (ir::is_shift(op) && type == kHalf) {
    y = e_.convert(Type::kU16, Type::kU32, y);
  }
  return e_.alu(mapping_of(op).opcode, type, x, y);
}

bool Alu::saturates_itself(Value value) const {
  const Op op = shader.op(value);
  const bool can =
      op == Op::kFAdd || op == Op::kFMul || op == Op::kFFma || op == Op::kFMin || op == Op::kFMax;
  return can && e_.is(value, op) && saturated_[value.index] && use_counts[value.index] == 1;
}

Operand Alu::special_function(Opcode opcode, Operand x) {
  const bool is_half = x.bytes == 2;
  if (is_half && opcode == Opcode::kRsq) opcode = Opcode::kHrsq;
  if (is_half && opcode == Opcode::kLog2) opcode = Opcode::kHlog2;
  if (is_half && opcode == Opcode::kExp2) opcode = Opcode::kHexp2;
  x = e_.in_register(x);
  return e_.emit(opcode, {b.temp(is_half ? kHalf : kFull)}, {x}).def();
}

Operand Alu::select_float(Value at) {
  const Op op = shader.op(at);
  const mir::ValueClass type = e_.class_of(at);
  const ir::Values operands = shader.operands(at);
  const Fields fields{.saturate = saturates_itself(at)};
  const Operand x = e_.source(operands[0], As::kFloat);
  const Operand y = operands.size() > 1 ? e_.source(operands[1], As::kFloat) : Operand();
  switch (op) {
    case Op::kFFma:
      return e_.alu3(type == kHalf ? Opcode::kMadF16 : Opcode::kMadF32, x, y,
                     e_.source(operands[2], As::kFloat), fields);
    case Op::kFNeg: return e_.alu(Opcode::kAbsnegF, type, x.modified(x.modifiers ^ kNegate));
    case Op::kFAbs: return e_.alu(Opcode::kAbsnegF, type, x.modified(kAbsolute));
    case Op::kFSat:
      return saturates_itself(operands[0]) ? x
                                           : e_.alu(Opcode::kMaxF, type, x, x, {.saturate = true});
    case Op::kFRcp: return special_function(Opcode::kRcp, x);
    case Op::kFRsq: return special_function(Opcode::kRsq, x);
    case Op::kFSqrt: return special_function(Opcode::kSqrt, x);
    case Op::kFExp2: return special_function(Opcode::kExp2, x);
    case Op::kFLog2: return special_function(Opcode::kLog2, x);
    case Op::kFSinTurns:
    case Op::kFCosTurns: {
      // The unit takes radians, and only within half a turn.
      const Operand turns =
          e_.alu(Opcode::kAddF, kFull, x, e_.alu(Opcode::kRndneF, kFull, x).modified(kNegate));
      const Operand radians = e_.alu(Opcode::kMulF, kFull, turns,
                                     Operand::constant(float_bits(2 * std::numbers::pi_v<float>)));
      return special_function(op == Op::kFSinTurns ? Opcode::kSin : Opcode::kCos, radians);
    }
    default: return e_.alu(mapping_of(op).opcode, type, x, y, fields);
  }
}

// An 8-bit value has a half register, whose upper byte means nothing.
Operand Alu::select_conversion(Value at) {
  constexpr chip::Round kNearest = chip::Round::kNearestEven;
  const Op op = shader.op(at);
  const Value operand = shader.operand(at, 0);
  const unsigned from = shader.bits(operand);
  const unsigned to = shader.bits(at);
  const Operand x = e_.plain(operand);
  switch (op) {
    case Op::kPack: return e_.collect(std::array{x, e_.plain(shader.operand(at, 1))});
    case Op::kHigh: return x.slice(4, 4);
    case Op::kTrunc:
      if (from == 64) return x.slice(0, 4);
      return from == 32 ? e_.convert(Type::kU16, Type::kU32, x) : x;
    case Op::kZext:
      if (from == 8) return e_.alu(Opcode::kAndB, e_.class_of(at), x, Operand::constant(0xff, 2));
      return e_.convert(Type::kU32, Type::kU16, x);
    case Op::kSext:
      return e_.convert(type_of(to, Type::kS32), from == 8 ? Type::kU8 : Type::kS16, x);
    case Op::kF2F:
      if (to == 64 || from == 64) unsupported("64-bit floats");
      if (to == 32) return e_.convert(Type::kF32, Type::kF16, x);
      return e_.convert(Type::kF16, Type::kF32, x, kNearest);
    case Op::kF2FTowardZero: return e_.convert(Type::kF16, Type::kF32, x);
    default: break;
  }
  if (to != 32 || from != 32) unsupported("64-bit floats");
  switch (op) {
    case Op::kF2I: return e_.convert(Type::kS32, Type::kF32, x);
    case Op::kF2U: return e_.convert(Type::kU32, Type::kF32, x);
    default: return e_.convert(Type::kF32, op == Op::kI2F ? Type::kS32 : Type::kU32, x, kNearest);
  }
}

Operand Alu::predicate(Value condition) {
  if (e_.is(condition, Op::kNot)) return inverted(predicate(shader.operand(condition, 0)));
  const Op op = shader.op(condition);
  if (ir::has(op, ir::kCompares) && e_.is(condition, op))
    return compare(condition, kPredicateClass);
  if (e_.is(condition, Op::kAnd) || e_.is(condition, Op::kOr)) {
    return e_.alu(op == Op::kAnd ? Opcode::kAndB : Opcode::kOrB, kPredicateClass,
                  e_.plain(shader.operand(condition, 0)), e_.plain(shader.operand(condition, 1)));
  }
  return e_.alu(Opcode::kCmpsS, kPredicateClass, e_.plain(condition), Operand::constant(0),
                {.condition = chip::Condition::kNe});
}

}  // namespace lockstep::compiler::adreno
