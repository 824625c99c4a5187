#include "compiler/gen/select/values.h"

#include "support/bits.h"

namespace lockstep::compiler::gen {
namespace {

constexpr unsigned kQuadsGrf = 1;
constexpr uint32_t kFirstEightLanes = 0x76543210;

// A true boolean is all ones.
uint64_t register_bits(const ir::Instruction& constant) {
  return constant.bits == 1 && constant.immediate != 0 ? low_bits(32) : constant.immediate;
}

}  // namespace

Operand Values::parameter(Value value, const Fields& channels) {
  return value ? lanes(value, channels) : spread(Operand::constant(0), 32, channels);
}

Operand Values::quads() {
  return payload.input(Payload::Part::kFixed, kQuadsGrf, message_class(kGrfBytes));
}

Operand Values::lane_index() {
  const Operand lanes = temp(32, all_channels());
  const Fields eight = Fields::unmasked(8);
  const Operand words =
      compute(Opcode::kMov, eight, Type::kUW, {constant(Type::kUV, kFirstEightLanes)});
  for (unsigned first = 0; first < simd; first += 8) {
    const Operand part = first == 0 ? lanes : lanes.update();
    emit(b, Opcode::kAdd, eight,
         strided(part.with(first == 0 ? Operand::kEarlyClobber : 0), Type::kUD, 1, 4 * first),
         {typed(words, Type::kUW), constant(Type::kUW, first)});
  }
  return lanes;
}

Operand Values::compute(Opcode opcode, const Fields& fields, Type type,
                        std::initializer_list<Operand> sources) {
  const Operand dst = temp(8 * size_of(type), fields);
  emit(b, opcode, fields, typed(dst, type), sources);
  return dst;
}

Operand Values::literal(uint64_t bits, unsigned bytes) {
  if (const std::optional<Operand> pushed = payload.try_literal(bits, bytes)) return *pushed;
  const Operand low = Operand::constant(static_cast<uint32_t>(bits));
  if (bytes == 4) return b.copy(value_class(32, 1), low);
  return b.collect(value_class(64, 1), std::array{low, Operand::constant(bits >> 32)});
}

// The registers that hold a value. It is scalar if it is uniform, and may be even if it is not.
Operand Values::held(Value value) {
  if (bound(value).kind != Operand::kNone) return bound(value);
  const ir::Instruction& instruction = shader[value];
  const Operand operand = ir::is_ubiquitous(instruction.op)
                              ? literal(register_bits(instruction), instruction.bits == 64 ? 8 : 4)
                              : compute_deferred(value);
  bind(value, operand);
  scoped_.push_back(value);
  return operand;
}

// A register operand, with the negation and absolute value that it can take on the way.
Operand Values::source(Value whole, Type type) {
  const auto [value, negate, absolute] =
      is_float(type) ? strip_modifiers(shader, whole) : ModifiedValue{whole};
  const Operand operand = strided(held(value), type, size_of(type) == 1 ? 4 : 1);
  View view = view_of(operand);
  view.negate = negate;
  view.abs = absolute;
  return viewed(operand, view);
}

Operand Values::source_or_immediate(Value value, Type type) {
  const unsigned bytes = size_of(type);
  if (!ir::is_ubiquitous(shader.op(value)) || bytes == 1 || bytes == 8) return source(value, type);
  return constant(type, register_bits(shader[value]));
}

// The operand with an element for each channel.
Operand Values::spread(const Operand& operand, unsigned bits, const Fields& channels) {
  if (channels.is_scalar() || !is_scalar(operand)) return operand;
  const Type type = unsigned_type(bits == 8 ? 32 : bits);
  return compute(Opcode::kMov, channels, type, {typed(operand, type)});
}

// For a message or a phi. It may be a constant if `channels` is scalar.
Operand Values::lanes(Value value, const Fields& channels) {
  const unsigned bits = shader.bits(value);
  if (shader.op(value) == Op::kUndef)
    return Operand::undefined(value_class(bits, channels.exec_size).bytes);
  const Op op = shader.op(value);
  if (op == Op::kConst && bits < 64) {
    return spread(Operand::constant(register_bits(shader[value])), bits, channels);
  }
  if (is_modifier(op) && bound(value).kind == Operand::kNone) {
    return compute(Opcode::kMov, channels, float_type(bits), {source(value, float_type(bits))});
  }
  return spread(held(value), bits, channels);
}

// Messages give a dword for each channel.
void Values::bind_results(Value at, const Results& results, const Fields& channels) {
  for (unsigned n = 0; n < shader[at].results && n < results.size(); ++n) {
    const Value value = ir::result(at, n);
    if (use_counts[value.index] == 0) continue;
    Operand result = results[n];
    if (channels.no_mask) {
      result = result.slice(0, 4);
    } else if (shader.bits(at) == 16) {
      result = compute(Opcode::kMov, channels, Type::kUW, {strided(result, Type::kUW, 2)});
    }
    bind(value, result);
  }
}

void Values::close_scope() {
  for (; scoped_.size() > scope_starts_.back(); scoped_.pop_back()) bind(scoped_.back(), {});
  scope_starts_.pop_back();
}

}  // namespace lockstep::compiler::gen
