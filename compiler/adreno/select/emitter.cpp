#include "compiler/adreno/select/emitter.h"

#include <algorithm>

#include "compiler/common/system_values.h"
#include "support/bits.h"

namespace lockstep::compiler::adreno {
namespace {

using ir::Op;

constexpr int32_t kMaxImmediate = 511;
constexpr uint32_t kMaxSmallSource = 255;
// Something made longer ago is made again, which is better than keeping a register for it.
constexpr size_t kMemoReach = 24;
constexpr size_t kMaxLoopConstants = 4;

bool is_float_opcode(Opcode opcode) {
  return (opcode >= Opcode::kAddF && opcode <= Opcode::kTruncF) || opcode == Opcode::kMadF16 ||
         opcode == Opcode::kMadF32;
}

bool is_wave_wide(const Operand& operand) {
  return operand.kind == Operand::kSpecial || (operand.is_value() && operand.file == kShared);
}

float as_float(const Operand& constant) {
  return constant.bytes == 2 ? half_to_float(constant.bits) : bits_float(constant.bits);
}

}  // namespace

// madsh.m16 adds the low half of its first source times the high half of its second, shifted.
Operand Emitter::multiply(const Operand& x, uint32_t x_bound, const Operand& y, uint32_t y_bound) {
  if (x.bytes == 2) return alu(Opcode::kMulS24, kHalf, x, y);
  Operand product = alu(Opcode::kMullU, kFull, x, y);
  if (y_bound > UINT16_MAX) product = alu3(Opcode::kMadshM16, x, y, product);
  if (x_bound > UINT16_MAX) product = alu3(Opcode::kMadshM16, y, x, product);
  return product;
}

void Emitter::open_scope() { scopes_.push_back(memos_.size()); }

void Emitter::close_scope() {
  memos_.resize(scopes_.back());
  scopes_.pop_back();
}

Operand Emitter::small_or_register(const Operand& operand) {
  return operand.is_constant() && operand.bits <= kMaxSmallSource ? operand : in_register(operand);
}

mir::ValueClass Emitter::class_of(Value value) const {
  const unsigned bits = shader.bits(value);
  return bits == 64 ? words(2) : bits == 8 || bits == 16 ? kHalf : kFull;
}

bool Emitter::is(Value value, Op op) const {
  return shader.op(value) == op && (in_preamble || !context.preamble.is_hoisted(value));
}

const Operand* Emitter::recall(uint64_t key) const {
  const auto last = memos_.rbegin() + std::min(memos_.size(), kMemoReach);
  const auto found = std::ranges::find(memos_.rbegin(), last, key, &Memo::key);
  return found == last ? nullptr : &found->operand;
}

Operand Emitter::remember(uint64_t key, const Operand& operand) {
  memos_.push_back({key, operand});
  return operand;
}

Operand Emitter::plain(Value value) {
  const unsigned bytes = class_of(value).bytes;
  const uint64_t bits = shader[value].immediate;
  if (shader.op(value) == Op::kUndef) return Operand::constant(0, bytes);
  if (!shader.is_constant(value)) return bound(value);
  if (bytes < 8) return Operand::constant(bits, bytes);
  return collect(std::array{Operand::constant(bits), Operand::constant(bits >> 32)});
}

Operand Emitter::source(Value whole, As as) {
  const auto may_fold = [&](Value each) { return as == As::kFloat && is(each, shader.op(each)); };
  const auto [value, negate, absolute] = strip_modifiers(shader, whole, may_fold);
  const uint32_t modifiers = (negate ? kNegate : 0U) | (absolute ? kAbsolute : 0U);
  // The workgroup's id can be read where it arrives, until lanes may have parted.
  if (is(value, Op::kSystem) && current_block().index == 0) {
    const unsigned axis = shader[value].as<ir::System>() - ir::System::kWorkgroupIdX;
    if (axis < 3) return shared_workgroup_id[axis].modified(modifiers);
  }
  return plain(value).modified(modifiers);
}

Operand Emitter::in_register(const Operand& operand) {
  if (is_vector(operand)) return operand;
  const uint64_t key = uint64_t{operand.kind} << 40 | uint64_t{operand.bytes} << 32 | operand.bits;
  if (const Operand* known = recall(key)) return known->modified(operand.modifiers);
  const mir::ValueClass type = operand.bytes == 2 ? kHalf : words(operand.bytes / 4);
  if (operand.is_value())
    return remember(key, b.copy(type, operand.modified(0))).modified(operand.modifiers);

  // A loop's first few constants are made before it.
  std::vector<Memo>* hoisted = loops.empty() ? nullptr : &loops.back().constants;
  if (hoisted != nullptr) {
    const auto found = std::ranges::find(*hoisted, key, &Memo::key);
    if (found != hoisted->end()) return found->operand.modified(operand.modifiers);
  }
  const bool hoists = hoisted != nullptr && hoisted->size() < kMaxLoopConstants;
  mir::Builder maker = b;
  if (hoists) maker.out = &program[loops.back().preheader].instructions;
  const Operand copy = maker.copy(type, operand.modified(0));
  maker.out->back().flags |= mir::Instruction::kRemat;
  (hoists ? *hoisted : memos_).push_back({key, copy});
  return copy.modified(operand.modifiers);
}

// Half-precision arithmetic narrows what it reads there.
Operand Emitter::in_constant_file(const Operand& operand, As as) {
  if (!operand.is_constant()) return operand;
  const std::optional<uint32_t> place =
      context.constants.immediate(as == As::kFloat ? float_bits(as_float(operand)) : operand.bits);
  return place ? Operand::special(*place, operand.bytes).modified(operand.modifiers)
               : in_register(operand);
}

Operand Emitter::as_immediate(const Operand& operand, As as) {
  if (!operand.is_constant()) return operand;
  if (as == As::kInteger) {
    const int64_t number = sign_extend(operand.bits, 8 * operand.bytes);
    if (std::abs(number) > kMaxImmediate) return in_constant_file(operand, as);
    return Operand::constant(number, operand.bytes);
  }
  const uint32_t sign = 1U << (8 * operand.bytes - 1);
  const float magnitude = as_float(Operand::constant(operand.bits & ~sign, operand.bytes));
  const auto* found = std::ranges::find(chip::kFloatTable, magnitude);
  if (found == chip::kFloatTable.end()) return in_constant_file(operand, as);
  const bool negative = (operand.bits & sign) != 0 && (operand.modifiers & kAbsolute) == 0;
  return Operand::constant(found - chip::kFloatTable.begin(), operand.bytes)
      .modified(kFloatTable | ((operand.modifiers & kNegate) ^ (negative ? kNegate : 0U)));
}

Operand Emitter::collect(mir::Operands parts) {
  if (parts.size() == 1 && parts[0].kind != Operand::kNone) return in_register(parts[0]);
  if (parts.size() != 2 || !program.is_whole(parts[0]) || !program.is_whole(parts[1])) {
    return b.collect(words(parts.size()), parts);
  }
  // The same coordinates often serve several textures.
  const uint64_t key = uint64_t{1} << 63 | uint64_t{parts[0].bits} << 32 | parts[1].bits;
  const Operand* known = recall(key);
  return known != nullptr ? *known : remember(key, b.collect(words(2), parts));
}

void Emitter::bind_results(Value at, const Operand& vector) {
  if (vector.bytes <= 4) return bind(at, vector);
  std::array<Operand, 4> parts;
  const unsigned count = std::min<unsigned>(shader[at].results, vector.bytes / 4);
  b.split(vector, kFull, {parts.data(), count});
  for (unsigned n = 0; n < count; ++n) bind(ir::result(at, n), parts[n]);
}

mir::Instruction& Emitter::emit(Opcode opcode, std::initializer_list<Operand> defs,
                                std::initializer_list<Operand> uses, const Fields& fields) {
  return b.emit(code(opcode), defs, uses).set_fields(fields);
}

// Category 2 takes one immediate, and one constant or shared register.
Operand Emitter::alu(Opcode opcode, mir::ValueClass type, Operand x, Operand y,
                     const Fields& fields) {
  const As as = is_float_opcode(opcode) ? As::kFloat : As::kInteger;
  if (x.is_constant() && y.is_constant()) x = in_register(x);
  const Operand first = as_immediate(x, as);
  y = as_immediate(y, as);
  x = is_wave_wide(first) && is_wave_wide(y) ? in_register(x) : first;
  if (y.kind == Operand::kNone) return emit(opcode, {b.temp(type)}, {x}, fields).def();
  return emit(opcode, {b.temp(type)}, {x, y}, fields).def();
}

// Category 3 takes no immediates and no (abs), and only a register in the middle.
Operand Emitter::alu3(Opcode opcode, Operand x, Operand y, Operand z, const Fields& fields) {
  const As as = is_float_opcode(opcode) ? As::kFloat : As::kInteger;
  const mir::ValueClass type = x.bytes == 2 ? kHalf : kFull;
  for (Operand* operand : {&x, &y, &z}) {
    if ((operand->modifiers & kAbsolute) != 0) *operand = alu(Opcode::kAbsnegF, type, *operand);
  }
  const bool commutes = as == As::kFloat || opcode == Opcode::kMadU24 || opcode == Opcode::kSadS32;
  if (commutes && !is_vector(y) && is_vector(x)) std::swap(x, y);
  y = in_register(y);
  x = in_constant_file(x, as);
  z = in_constant_file(z, as);
  return emit(opcode, {b.temp(type)}, {x, y, z}, fields).def();
}

Operand Emitter::convert(Type to, Type from, const Operand& source, chip::Round round) {
  const Fields fields{.type = to, .source_type = from, .round = round};
  const Operand from_register = source.is_constant() ? in_register(source) : source;
  return emit(Opcode::kMov, {b.temp(chip::is_half(to) ? kHalf : kFull)}, {from_register}, fields)
      .def();
}

}  // namespace lockstep::compiler::adreno
