#include "compiler/gen/select/flags.h"

#include "support/bits.h"

namespace lockstep::compiler::gen {
namespace {

constexpr uint8_t kMaxLogicDepth = 4;

struct Comparison {
  Condition condition;
  Type type;
};

Comparison comparison_of(Op op, unsigned bits) {
  // clang-format off
  switch (op) {
    case Op::kIEq: return {Condition::kEqual, signed_type(bits)};
    case Op::kINe: return {Condition::kNotEqual, signed_type(bits)};
    case Op::kILt: return {Condition::kLess, signed_type(bits)};
    case Op::kIGe: return {Condition::kGreaterEqual, signed_type(bits)};
    case Op::kULt: return {Condition::kLess, unsigned_type(bits)};
    case Op::kUGe: return {Condition::kGreaterEqual, unsigned_type(bits)};
    case Op::kFEq: return {Condition::kEqual, float_type(bits)};
    case Op::kFNe: return {Condition::kNotEqual, float_type(bits)};
    case Op::kFLt: return {Condition::kLess, float_type(bits)};
    default:       return {Condition::kGreaterEqual, float_type(bits)};
  }
  // clang-format on
}

Condition opposite(Condition condition) {
  if (condition == Condition::kEqual) return Condition::kNotEqual;
  if (condition == Condition::kNotEqual) return Condition::kEqual;
  return condition == Condition::kLess ? Condition::kGreaterEqual : Condition::kLess;
}

// For exchanged operands.
Condition mirrored(Condition condition) {
  if (condition == Condition::kLess) return Condition::kGreater;
  return condition == Condition::kGreaterEqual ? Condition::kLessEqual : condition;
}

// Of "less" and "greater or equal", NaN satisfies neither.
bool has_opposite(Op op) { return op != Op::kFLt && op != Op::kFGe; }

}  // namespace

// Source modifiers, comparisons and the logic on them mostly dissolve into their users.
bool Flags::is_deferred(Value at) {
  const Op op = shader.op(at);
  if (is_modifier(op) || ir::has(op, ir::kCompares)) return true;
  if (op == Op::kNot && shader.bits(at) != 1)
    return use_counts[at.index] == 1 && shader.op(shader.operand(at, 0)) != op;
  if (shader.bits(at) != 1 || (op != Op::kNot && op != Op::kAnd && op != Op::kOr)) return false;
  uint8_t depth = 0;
  for (const Value operand : shader.operands(at))
    depth = std::max(depth, logic_depth_[operand.index]);
  if (depth >= kMaxLogicDepth || (op != Op::kNot && use_counts[at.index] > 1)) return false;
  logic_depth_[at.index] = depth + 1;
  return true;
}

// In rotation, so that neighbouring comparisons do not wait for each other.
uint8_t Flags::take_flag() {
  uint8_t flag = 0;
  do {
    flag = next_flag_;
    next_flag_ = (flag + (v_.simd > 16 ? 2 : 1)) % free_flags_;
  } while (flag == flag_in_the_making_);
  known_flags_[flag] = {};
  return flag;
}

void Flags::compare(Value at, bool inverted, const Fields& fields, uint8_t flag,
                    const Operand& dst) {
  Value x = shader.operand(at, 0);
  Value y = shader.operand(at, 1);
  auto [condition, type] = comparison_of(shader.op(at), shader.bits(x));
  if (inverted) condition = opposite(condition);
  if (shader.is_constant(x)) {
    std::swap(x, y);
    condition = mirrored(condition);
  }
  const Operand first = v_.source(x, type);
  const Operand second = v_.source_or_immediate(y, type);
  emit(b, Opcode::kCmp, fields.testing(condition, flag),
       dst.is_value() ? typed(dst, type) : null(type), {first, second});
}

Operand Flags::materialize_comparison(Value at) {
  const Fields channels = v_.channels_of(at);
  if (shader.bits(shader.operand(at, 0)) != 32) {
    const Operand ones = ud(v_.literal(~0U, 4));
    return v_.compute(Opcode::kSel, channels.where(flag_of(at, channels)), Type::kUD,
                      {ones, ud(0U)});
  }
  const Operand dst = v_.temp(32, channels);
  const uint8_t flag = take_flag();
  compare(at, false, channels, flag, dst);
  known_flags_[flag] = {at, channels.is_scalar(), false};
  return dst;
}

// Sets the flag, in the channels of `fields`, to whether the condition equals `wanted`. Without a
// predicate it may set the opposite instead, and then returns true. The second operand of an `and`
// or `or` is tested only in the channels that the first leaves open.
bool Flags::test(Value condition, bool wanted, const Fields& fields, uint8_t flag) {
  const Op op = shader.op(condition);
  if (op == Op::kNot) return test(shader.operand(condition, 0), !wanted, fields, flag);
  const bool deferred = bound(condition).kind == Operand::kNone;
  if (deferred && ir::has(op, ir::kCompares) &&
      (wanted || has_opposite(op) || !fields.predicated)) {
    const bool inverts = !wanted && has_opposite(op);
    compare(condition, inverts, fields, flag, {});
    return !wanted && !inverts;
  }
  if (deferred && (op == Op::kAnd || op == Op::kOr) && !fields.predicated) {
    Value first = shader.operand(condition, 0);
    Value second = shader.operand(condition, 1);
    if (logic_depth_[second.index] > logic_depth_[first.index]) std::swap(first, second);
    const bool inverted = test(first, true, fields, flag);
    flag_in_the_making_ = flag;
    test(second, !inverted, fields.where(Flag{flag, inverted != (op == Op::kOr)}), flag);
    flag_in_the_making_.reset();
    return inverted == wanted;
  }
  const Operand value = typed(v_.held(condition), Type::kD);
  emit(b, Opcode::kCmp, fields.testing(wanted ? Condition::kNotEqual : Condition::kEqual, flag),
       null(Type::kD), {value, constant(Type::kD, 0)});
  return false;
}

// The flag lasts until the next one is asked for, so operands must be fetched first.
Flag Flags::flag_of(Value condition, const Fields& channels) {
  if (shader.op(condition) == Op::kNot) return !flag_of(shader.operand(condition, 0), channels);
  for (uint8_t flag = 0; flag < free_flags_; ++flag) {
    const KnownFlag& known = known_flags_[flag];
    if (known.condition == condition && known.scalar == channels.is_scalar())
      return {flag, known.inverted};
  }
  const uint8_t flag = take_flag();
  const bool inverted = test(condition, true, channels, flag);
  known_flags_[flag] = {condition, channels.is_scalar(), inverted};
  return {flag, inverted};
}

void Flags::track_pixels() {
  bool terminates = false;
  for (const ir::Instruction& instruction : shader.instructions) {
    const Op op = instruction.op;
    const bool loads = op >= Op::kLoadPush && op <= Op::kLoadGlobal && instruction.divergent();
    terminates |= op == Op::kTerminate;
    uses_running_flag_ |= op == Op::kTargetEffect || spans_subgroup(op) || (terminates && loads);
    tracks_live_pixels_ |=
        op == Op::kIsHelper ||
        (ir::has(op, ir::kEffect) && op != Op::kStoreOutput && op != Op::kStorePrivate);
  }
  uses_running_flag_ &= tracks_live_pixels_;
  if (!tracks_live_pixels_) return;
  free_flags_ = kLiveFlag;
  emit(b, Opcode::kMov, kOneChannel, flag_bits(kLiveFlag, v_.simd),
       {element(v_.quads(), Type::kUW, kPixelMaskByte)});
  if (uses_running_flag_) {
    emit(b, Opcode::kMov, kOneChannel, flag_bits(kRunningFlag, v_.simd),
         {constant(Type::kUW, low_bits(16))});
  }
}

// Helper pixels must not write.
std::optional<Flag> Flags::live_pixels() const {
  return tracks_live_pixels_ ? std::optional(Flag{kLiveFlag}) : std::nullopt;
}

// Terminated pixels must not load either, since the discard may be all that kept an index in range.
std::optional<Flag> Flags::running_pixels() const {
  return uses_running_flag_ ? std::optional(Flag{kRunningFlag}) : std::nullopt;
}

// Discarded pixels run on as helpers, and a thread that has only such pixels ends.
void Flags::discard(Value at) {
  const Value condition = shader.operand(at, 0);
  const auto clear = [&](uint8_t flag) {
    const Fields fields = v_.all_channels().where(Flag{flag});
    if (shader.constant(condition) != 1) return void(test(condition, false, fields, flag));
    const Operand anything = element(thread_header(), Type::kUD, 0);
    emit(b, Opcode::kCmp, fields.testing(Condition::kNotEqual, flag), null(Type::kUD),
         {anything, anything});
  };
  clear(kLiveFlag);
  if (shader.op(at) == Op::kTerminate && uses_running_flag_) clear(kRunningFlag);
  emit(b, kLeaveIfDead, v_.all_channels().where(Flag{kLiveFlag})).flags |=
      mir::Instruction::kBarrier;
}

}  // namespace lockstep::compiler::gen
