#include "emu/adreno/wave.h"

#include "isa/adreno/text.h"
#include "support/error.h"

namespace lockstep::emu::adreno {
namespace {

using Kind = Operand::Kind;

constexpr float kSmallestNormalHalf = 0x1p-14F;

lanes::Namer names_from(int first) {
  return [first](unsigned index) { return register_name(first + static_cast<int>(index), false); };
}

// An indexed file is kept whole, so it is worth keeping small.
unsigned vector_count(const Program& program, const ShaderControl& control) {
  unsigned count = std::min<unsigned>(4 * control.registers, kVectorRegisters);
  for (uint32_t index = 0; index < program.size(); ++index) {
    for (const std::span<const Use> uses : {program.reads(index), program.writes(index)}) {
      for (const Use& use : uses) {
        if (use.vector()) count = std::max(count, divide_up(use.end(), 2));
      }
    }
  }
  return std::max(count, 4U);
}

}  // namespace

Wave::Wave(lanes::Builder& builder, const Program& program, isa::Stage stage,
           const ShaderControl& control)
    : b(builder),
      model(program.model),
      stage_(stage),
      coherent_(std::ranges::any_of(
          program, [](const Instruction& in) { return in.opcode == Opcode::kFence && in.global; })),
      predicated_(std::ranges::any_of(
          program, [](const Instruction& in) { return in.opcode == Opcode::kPrede; })),
      vectors_(b.vectors(vector_count(program, control), names_from(0))),
      shared_(b.scalars(kSharedRegisters, names_from(kFirstShared))),
      addresses_(b.vectors(2, [](unsigned index) { return fmt::format("a{}.x", index); })) {
  for (int n = 0; n < 4; ++n) predicates_[n] = b.mask_register(register_name(kP0 + n, false));
  if (predicated_) b.set_enabled_lanes(enabled_register_ = b.mask_register());
  b.set_float_mode({.flush_denormals = true});
  enable(b.active());
  std::ranges::copy_if(program, std::back_inserter(color_aliases), &Instruction::to_color);
}

Mask Wave::storing() {
  return stage_ == isa::Stage::kFragment ? b.both(enabled_, b.coverage()) : enabled_;
}

void Wave::enable(Mask lanes) {
  enabled_ = lanes;
  known_.clear();
  if (predicated_) b.write(enabled_register_, lanes, b.all());
}

Value Wave::row(int32_t full_register) const {
  if (full_register < kFirstShared) return vectors_[full_register];
  return shared_[full_register - kFirstShared];
}

Contents Wave::read_register(int32_t number, bool half) {
  if (number >= kP0 && number < kNoRegister) return {boolean(predicates_[number - kP0]).bits};
  if (number == kA0 || number == kA1) return {b.snapshot(addresses_[number - kA0])};
  if (number >= kFirstShared + kSharedRegisters)
    invalid("there is no {}", register_name(number % 256, half));
  const Use use{static_cast<uint8_t>(number), half};
  if (!use.vector()) return load(use);
  for (const Known& known : known_) {
    if (known.use.number == number && known.use.half == half) return known.contents;
  }
  return known_.emplace_back(Known{use, load(use)}).contents;
}

Contents Wave::load(const Use& use) {
  const Value both = row(use.first() / 2);
  return {use.first() % 2 == 0 ? b.snapshot(both) : b.op(Op::kShrU, both, b.constant(16))};
}

void Wave::store(const Use& use, Value value, Mask under) {
  const Value both = row(use.first() / 2);
  if (use.half)
    value = b.op(use.first() % 2 == 0 ? Op::kInsertLow16 : Op::kInsertHigh16, both, value);
  b.write(both, value, under);
}

Contents Wave::read_relative(int32_t offset, bool half) {
  const Value index = b.op(Op::kAdd, a0(), b.constant(offset));
  if (!half) return {b.read_indexed(vectors_, index)};
  const Value both = b.read_indexed(vectors_, b.op(Op::kShrU, index, b.constant(1)));
  return {b.op(Op::kShrU, both, b.op(Op::kShl, index, b.constant(4)))};
}

Contents Wave::read(const Operand& operand, unsigned n, Number as) {
  const auto value = static_cast<int32_t>(static_cast<uint32_t>(operand.value) + n);
  Value word;
  switch (operand.kind) {
    case Kind::kNone:
    case Kind::kRegister: {
      const Operand* alias = find_alias(aliases, value, operand.half);
      if (alias == nullptr) return read_register(value, operand.half);
      return is_register(*alias) ? read_register(alias->value, alias->half) : read(*alias, 0, as);
    }
    case Kind::kRelativeRegister: return read_relative(value, operand.half);
    case Kind::kImmediate: return {b.constant(value)};
    case Kind::kFloatTable:
      if (value >= std::ssize(kFloatTable)) invalid("the repeat runs past the float immediates");
      return {b.constant(operand.half ? float_to_half(kFloatTable[value])
                                      : float_bits(kFloatTable[value]))};
    case Kind::kConstant: word = b.uniform(value % kConstants); break;
    case Kind::kRelativeConstant:
      word = b.uniform_at(b.op(Op::kAdd, a0(), b.constant(value)));
      break;
  }
  return {operand.half && as == Number::kFloat ? to_half(word, Round::kTowardZero) : word};
}

Value Wave::read_wide(const Operand& operand, unsigned n, Number as) {
  const Contents contents = read(operand, n, as);
  return operand.half ? widen(contents, as) : contents.bits;
}

Value Wave::widen(Contents half, Number as) {
  // Turnip promises DenormFlushToZero for halves, and emits nothing to bring it about.
  if (as == Number::kFloat)
    return b.flush_below(b.op(Op::kHalfToF, half.bits), kSmallestNormalHalf);
  if (half.truth || as == Number::kBits) return half.bits;
  if (as == Number::kUnsigned) return b.op(Op::kAnd, half.bits, b.constant(0xffff));
  return b.op(Op::kExtractS, half.bits, b.constant(0), b.constant(16));
}

// Mesa's OpQuantizeToF16 is two plain conversions, so narrowing must flush denormals.
Value Wave::to_half(Value value, Round round) {
  if (round > Round::kNearestEven) unsupported("rounding a half toward an infinity");
  const Value flushed = b.flush_below(value, kSmallestNormalHalf);
  return b.op(round == Round::kTowardZero ? Op::kFToHalfTowardZero : Op::kFToHalf, flushed);
}

Mask Wave::nonzero(Contents contents, bool half) {
  if (contents.truth) return contents.truth;
  const Value bits = half ? widen(contents, Number::kUnsigned) : contents.bits;
  return b.compare(Compare::kNe, bits, b.constant(0));
}

Mask Wave::predicate(const Operand& operand) {
  const Mask set = predicates_[operand.value - kP0];
  return operand.negate ? b.invert(set) : set;
}

Value Wave::a1() { return b.read_first(addresses_[1], enabled_); }

Value Wave::flat(unsigned word) {
  if (word == fragment->primitive_id) return b.input(lanes::Input::kPrimitiveIndex);
  return b.varying(word, lanes::Coefficient::kFirst);
}

void Wave::write_relative(int32_t offset, bool half, Value value, Mask under) {
  known_.clear();
  const Value index = b.op(Op::kAdd, a0(), b.constant(offset));
  if (!half) return b.write_indexed(vectors_, index, value, under);
  const Value shift = b.op(Op::kShl, index, b.constant(4));
  b.write_indexed(vectors_, b.op(Op::kShrU, index, b.constant(1)), b.op(Op::kShl, value, shift),
                  under, {}, b.op(Op::kShl, b.constant(0xffff), shift));
}

void Wave::write_vector(const Use& use, Contents contents, Mask under) {
  std::erase_if(known_, [&](const Known& known) { return known.use.overlaps(use); });
  store(use, contents.bits, under);
  const bool saves_work = (use.half || contents.truth) && b.watch() != lanes::Watch::kRegisters;
  if (under == enabled_ && saves_work) known_.push_back({use, contents});
}

void Wave::write(const Operand& operand, unsigned n, Contents contents, Mask under) {
  const int32_t number = operand.value + static_cast<int32_t>(n);
  if (operand.kind == Kind::kRelativeRegister)
    return write_relative(number, operand.half, contents.bits, under);
  if (number >= kNoRegister) return;
  if (number >= kP0)
    return b.write(predicates_[number - kP0], nonzero(contents, operand.half), under);
  if (number == kA0 || number == kA1) {
    const Value address = widen(contents, number == kA0 ? Number::kSigned : Number::kUnsigned);
    return b.write(addresses_[number - kA0], address, under);
  }
  if (number >= kFirstShared + kSharedRegisters)
    invalid("there is no {}", register_name(number, operand.half));
  const Use use{static_cast<uint8_t>(number), operand.half};
  use.vector() ? write_vector(use, contents, under) : store(use, contents.bits, under);
}

void Wave::write_wide(const Operand& operand, unsigned n, Value value, Number as) {
  const bool narrows = operand.half && as == Number::kFloat;
  write(operand, n, {narrows ? to_half(value, Round::kNearestEven) : value});
}

Value Wave::table(bool bindless, unsigned base, Table otherwise) {
  if (base >= model.bindless_bases) invalid("there is no bindless base {}", base);
  return b.constant(bindless ? base : static_cast<uint32_t>(otherwise));
}

Value Wave::descriptor_index(const Instruction& in, unsigned n) {
  const Value index = read_wide(in.src[kDescriptor], n, Number::kUnsigned);
  if (in.nonuniform) return index;
  const Value first = b.read_first(index, enabled_);
  if (first != index) {
    b.fault("adreno.uniform-index",
            "the descriptor index is marked uniform, and differs between lanes",
            b.both(enabled_, b.compare(Compare::kNe, index, first)));
  }
  return first;
}

DescriptorName Wave::descriptor(const Instruction& in, Table otherwise) {
  return {table(in.bindless, in.base, otherwise), descriptor_index(in, 0)};
}

}  // namespace lockstep::emu::adreno
