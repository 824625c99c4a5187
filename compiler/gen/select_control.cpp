// Conditions and control flow.
//
// A comparison is made where its flag is needed, so flags never outlive a block. Divergent
// constructs use the chip's per-channel if, else, endif, break and while; uniform ones use jmpi.
#include "compiler/gen/selector.h"

namespace lockstep::compiler::gen {
namespace {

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

// In rotation, so that neighbouring comparisons do not wait for each other.
uint8_t Selector::take_flag() {
  uint8_t flag = 0;
  do {
    flag = next_flag_;
    next_flag_ = (flag + (simd_ > 16 ? 2 : 1)) % free_flags_;
  } while (flag == flag_in_the_making_);
  known_flags_[flag] = {};
  return flag;
}

void Selector::compare(Value at, bool inverted, const Fields& fields, uint8_t flag,
                       const Operand& dst) {
  Value x = shader.operand(at, 0);
  Value y = shader.operand(at, 1);
  auto [condition, type] = comparison_of(shader.op(at), shader.bits(x));
  if (inverted) condition = opposite(condition);
  if (shader.is_constant(x)) {
    std::swap(x, y);
    condition = mirrored(condition);
  }
  const Operand first = source(x, type);
  const Operand second = source_or_immediate(y, type);
  emit(b, Opcode::kCmp, fields.testing(condition, flag),
       dst.is_value() ? typed(dst, type) : null(type), {first, second});
}

Operand Selector::materialize_comparison(Value at) {
  const Fields channels = channels_of(at);
  if (shader.bits(shader.operand(at, 0)) != 32) {
    const Operand ones = ud(literal(~0U, 4));
    return compute(Opcode::kSel, channels.where(flag_of(at, channels)), Type::kUD, {ones, ud(0U)});
  }
  const Operand dst = temp(32, channels);
  const uint8_t flag = take_flag();
  compare(at, false, channels, flag, dst);
  known_flags_[flag] = {at, channels.is_scalar(), false};
  return dst;
}

// Sets the flag, in the channels of `fields`, to whether the condition equals `wanted`. Without a
// predicate it may set the opposite instead, and then returns true. The second operand of an `and`
// or `or` is tested only in the channels that the first leaves open.
bool Selector::test(Value condition, bool wanted, const Fields& fields, uint8_t flag) {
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
  const Operand value = typed(held(condition), Type::kD);
  emit(b, Opcode::kCmp, fields.testing(wanted ? Condition::kNotEqual : Condition::kEqual, flag),
       null(Type::kD), {value, constant(Type::kD, 0)});
  return false;
}

// The flag lasts until the next one is asked for, so operands must be fetched first.
Flag Selector::flag_of(Value condition, const Fields& channels) {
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

// A uniform `if` with a divergent break inside needs an endif, to pass on when no lane is left.
void Selector::find_masked_constructs() {
  masked_.resize(shader.size());
  std::vector<Value> open;
  for (Value at(0); at.index < shader.size(); ++at.index) {
    const Op op = shader.op(at);
    if (op == Op::kIf || op == Op::kLoop) {
      masked_[at.index] = shader[at].divergent();
      open.push_back(at);
    } else if (op == Op::kEndIf || op == Op::kEndLoop) {
      open.pop_back();
    } else if (op == Op::kBreak && shader[partner(at)].divergent()) {
      for (size_t n = open.size() - 1; shader.op(open[n]) == Op::kIf; --n)
        masked_[open[n].index] = true;
    }
  }
}

mir::ValueClass Selector::phi_class(Value phi) {
  return value_class(shader.bits(phi), channels_of(phi).exec_size);
}

Operand Selector::phi_operand(Value operand, mir::ValueClass type) {
  const unsigned bits = shader.bits(operand);
  const std::optional<uint64_t> constant = shader.constant(operand);
  if (constant && (bits < 64 || *constant == 0)) {
    const uint32_t word = bits == 1 ? 0 - *constant : bits == 16 ? *constant * 0x10001 : *constant;
    return Operand::constant(word, type.bytes);
  }
  return lanes(operand, type.layout == mir::Layout::kUniform ? kOneChannel : all_channels());
}

void Selector::open_scope() {
  scope_starts_.push_back(scoped_.size());
  known_flags_ = {};
}

void Selector::close_scope() {
  for (; scoped_.size() > scope_starts_.back(); scoped_.pop_back()) bind(scoped_.back(), {});
  scope_starts_.pop_back();
  known_flags_ = {};
}

void Selector::branch(Opcode opcode, const Fields& fields) {
  emit(b, opcode, fields).flags |= mir::Instruction::kTerminator | mir::Instruction::kBarrier;
}

void Selector::begin_if(const mir::Flow& flow) {
  if (flow.masked) {
    branch(Opcode::kIf, all_channels().where(flag_of(flow.condition, all_channels())));
  } else {
    branch(Opcode::kJmpi, kOneChannel.where(!flag_of(flow.condition, kOneChannel)));
  }
  open_scope();
}

void Selector::begin_else(const mir::Flow& flow) {
  branch(flow.masked ? Opcode::kElse : Opcode::kJmpi, flow.masked ? all_channels() : kOneChannel);
  close_scope();
  open_scope();
}

void Selector::end_if(const mir::Flow& flow) {
  close_scope();
  if (flow.may_lose_lanes) return branch(Opcode::kEndif, all_channels());
  if (flow.masked) emit(b, Opcode::kEndif, all_channels()).flags |= mir::Instruction::kBarrier;
}

void Selector::begin_loop(const mir::Flow& /*flow*/) { open_scope(); }

void Selector::emit_break(const mir::Flow& flow) {
  Fields fields = flow.masked ? all_channels() : kOneChannel;
  if (shader.constant(flow.condition) != 1) fields = fields.where(flag_of(flow.condition, fields));
  branch(flow.masked ? Opcode::kBreak : Opcode::kJmpi, fields);
}

void Selector::end_loop(const mir::Flow& flow) {
  branch(flow.masked ? Opcode::kWhile : Opcode::kJmpi, flow.masked ? all_channels() : kOneChannel);
  close_scope();
}

void Selector::after_loop(const mir::Flow& /*flow*/) {}

}  // namespace lockstep::compiler::gen
