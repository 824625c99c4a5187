#include "compiler/gcn/emitter.h"

#include <algorithm>

#include "isa/gcn/relations.h"

namespace lockstep::compiler::gcn {
namespace {

using hw::Encoding;

bool is_same(const Operand& a, const Operand& b) {
  return a.kind == b.kind && a.bits == b.bits && a.offset == b.offset && a.bytes == b.bytes;
}

// By now inline constants are specials, so a constant is a literal.
bool uses_constant_bus(const Operand& operand) {
  return operand.is_constant() || (operand.is_value() && !is_vector(operand));
}

// The opcode that takes the two sources the other way round.
std::optional<Opcode> exchanged(Opcode opcode) {
  if (const hw::Relation* relation = hw::relation_of(opcode)) return relation->exchanged;
  if (hw::info(opcode).encoding == Encoding::kVopc) return std::nullopt;
  switch (opcode) {
    case Opcode::v_sub_f32:
    case Opcode::v_sub_f16:
    case Opcode::v_sub_u32:
    case Opcode::v_sub_u16:
    case Opcode::v_sub_co_u32:
    case Opcode::v_subb_co_u32: return opcode + 1;
    case Opcode::v_cndmask_b32:
    case Opcode::v_cvt_pkrtz_f16_f32:
    case Opcode::v_lshlrev_b32:
    case Opcode::v_lshrrev_b32:
    case Opcode::v_ashrrev_i32:
    case Opcode::v_lshlrev_b16:
    case Opcode::v_lshrrev_b16:
    case Opcode::v_ashrrev_i16: return std::nullopt;
    default: return opcode;
  }
}

}  // namespace

Operand Emitter::vector(Opcode opcode, unsigned bytes, std::initializer_list<Source> sources,
                        Fields fields, Operand* carry) {
  const Opcode multiply_add = multiply_adds(model).plain;
  if (opcode == Opcode::v_mad_f32) opcode = multiply_add;
  Pending pending{.opcode = opcode, .is_narrow = bytes == 2, .fields = fields};
  for (Source source : sources) {
    const hw::Type type = hw::info(opcode).src[pending.count];
    pending.is_narrow |= source.operand.bytes == 2;
    if (source.operand.is_constant()) {
      const uint64_t bits = source.operand.bits;
      const auto known =
          hw::inline_constant(source.operand.bytes == 8 ? bits << 32 | bits : bits, type);
      source.operand = known ? Operand::special(code(*known)) : Operand::constant(bits);
    }
    pending.sources[pending.count++] = source;
  }
  const Encoding encoding = model.info(opcode).encoding;
  auto& [first, second, third] = pending.sources;
  if ((encoding == Encoding::kVop2 || encoding == Encoding::kVopc) && !is_vector(second.operand) &&
      (is_vector(first.operand) || second.operand.is_constant())) {
    if (const auto other = exchanged(opcode)) {
      pending.opcode = *other;
      std::swap(first, second);
    }
  }
  if (opcode == Opcode::v_mad_f32) use_literal_multiply_add(pending);
  if (pending.opcode == opcode || opcode != Opcode::v_mad_f32) share_constant_bus(pending);

  std::array<Operand, 3> uses;
  for (unsigned n = 0; n < pending.count; ++n) {
    uses[n] = pending.sources[n].operand;
    pending.fields.neg |= pending.sources[n].neg << n;
    pending.fields.abs |= pending.sources[n].abs << n;
  }
  std::array<Operand, 2> defs{encoding == Encoding::kVopc ? new_condition()
                                                          : b_.temp(vgprs(bytes))};
  const Operand result = defs[0];
  // Only the short form of a compare takes a literal, and only VCC takes its result.
  if (encoding == Encoding::kVopc && uses[0].is_constant() && !model.has_long_literals)
    defs[0] = result.fixed(kVccByte);
  if (model.has_wide_mad_erratum &&
      (opcode == Opcode::v_mad_u64_u32 || opcode == Opcode::v_mad_i64_i32))
    defs[0] = result.early_clobber();
  if (pending.opcode == multiply_add && is_vector(uses[2])) {
    defs[0] = result.tied(2, Operand::kPreferTied);
  }
  if (carry != nullptr) defs[1] = *carry = new_condition();
  b_.emit(static_cast<uint16_t>(pending.opcode), {defs.data(), carry != nullptr ? 2U : 1U},
          {uses.data(), pending.count})
      .set_fields(pending.fields);
  return result;
}

// v_madmk and v_madak multiply by a literal, or add one.
void Emitter::use_literal_multiply_add(Pending& pending) {
  auto& [a, b, c] = pending.sources;
  if (a.operand.is_constant()) std::swap(a, b);
  if (b.operand.is_constant() && a.neg && !a.abs) {
    a.neg = false;
    b.operand.bits ^= 0x80000000;
  }
  const bool modified =
      std::ranges::any_of(pending.sources, [](auto& s) { return s.neg || s.abs; });
  if (modified || pending.fields.flags != 0 || pending.fields.omod != hw::Omod::kNone) return;
  if (b.operand.is_constant()) {
    if (uses_constant_bus(a.operand) && !is_vector(c.operand)) return;
    pending.opcode = Opcode::v_madmk_f32;
    a.operand = to_vgpr(a.operand);
    c.operand = to_vgpr(c.operand);
  } else if (c.operand.is_constant()) {
    if (!is_vector(b.operand)) std::swap(a, b);
    if (!is_vector(b.operand) || uses_constant_bus(a.operand)) return;
    pending.opcode = Opcode::v_madak_f32;
  }
}

void Emitter::share_constant_bus(Pending& pending) {
  const hw::OpcodeInfo& row = model.info(pending.opcode);
  const std::span sources(pending.sources.data(), pending.count);
  const bool shifts_pair =
      pending.opcode >= Opcode::v_lshlrev_b64 && pending.opcode <= Opcode::v_ashrrev_i64;
  std::array<Operand, 2> places;
  const std::span bus(places.data(), shifts_pair ? 1 : model.scalar_sources);
  const auto is_on_bus = [&](const Operand& operand) {
    return std::ranges::any_of(bus, [&](const Operand& each) { return is_same(each, operand); });
  };
  if (row.src[2] == hw::Type::kMask) bus[0] = sources[2].operand;
  // Each place goes to the source whose copy in a VGPR would be of least use. One may be a literal.
  for (Operand& place : bus) {
    if (is_present(place)) continue;
    Operand chosen;
    int64_t best = -1;
    for (const Source& source : sources) {
      if (!uses_constant_bus(source.operand) || is_on_bus(source.operand) ||
          (source.operand.is_constant() && bus[0].is_constant()))
        continue;
      const int64_t claim = is_present(find_copy(source.operand, kVgprs)) ? 0 : source.next_use;
      if (claim > best) chosen = source.operand;
      best = std::max(best, claim);
    }
    place = chosen;
  }

  bool modified = pending.fields.flags != 0 || pending.fields.omod != hw::Omod::kNone;
  for (Source& source : sources) {
    if (uses_constant_bus(source.operand) && !is_on_bus(source.operand))
      source.operand = to_vgpr(source.operand);
    modified |= source.neg || source.abs;
  }
  const Operand on_bus = bus[0];
  if (!on_bus.is_constant() || model.has_long_literals) return;
  const bool is_short = row.encoding <= Encoding::kVopc && !modified && !pending.is_narrow &&
                        (!row.has(hw::kMaskOut) || row.encoding == Encoding::kVopc) &&
                        (sources.size() == 1 || is_vector(sources[1].operand));
  if (is_short) return;
  const Operand in_vgpr = find_copy(on_bus, kVgprs);
  const Operand held = is_present(in_vgpr) ? in_vgpr : to_sgpr(on_bus);
  for (Source& source : sources) {
    if (source.operand.is_constant()) source.operand = held;
  }
}

Operand Emitter::scalar(Opcode opcode, Operand a, Operand b) {
  if (is_literal(a) && is_literal(b)) a = to_sgpr(a);
  const Operand result = b_.temp(sgprs(hw::dwords(hw::info(opcode).dst) * 4));
  const std::array uses{a, b};
  b_.emit(static_cast<uint16_t>(opcode), {&result, 1}, {uses.data(), is_present(b) ? 2U : 1U});
  return result;
}

Operand Emitter::mask(Opcode opcode, const Operand& a, const Operand& b) {
  const Operand result = scalar(opcode, a, b);
  b_.program[result.value()] = {.type = kLaneMask, .hint = kVccByte};
  return result;
}

Operand Emitter::scalar_select(const ScalarCondition& condition, mir::ValueClass type,
                               Operand if_true, Operand if_false) {
  if (condition.inverted) std::swap(if_true, if_false);
  if (is_literal(if_true) && is_literal(if_false)) if_true = to_sgpr(if_true);
  const Operand result = type == kLaneMask ? new_condition() : b_.temp(type);
  emit(b_, type.bytes == 8 ? Opcode::s_cselect_b64 : Opcode::s_cselect_b32, {result},
       {if_true, if_false, condition.a, condition.b})
      .set_fields(Fields{.inner = condition.compare});
  return result;
}

Operand Emitter::new_condition() {
  const Operand mask = b_.temp(kLaneMask);
  b_.program[mask.value()].hint = kVccByte;
  return mask;
}

Operand Emitter::lane_index() {
  const Operand all = Operand::constant(~0U);
  const Operand low = vector(Opcode::v_mbcnt_lo_u32_b32, 4, {all, Operand::constant(0)});
  return vector(Opcode::v_mbcnt_hi_u32_b32, 4, {all, low});
}

Operand Emitter::to_vgpr(const Operand& operand) {
  if (is_vector(operand)) return operand;
  if (const Operand known = find_copy(operand, kVgprs); is_present(known)) return known;
  if (operand.is_value() || operand.bytes == 8) {
    return remember(operand, b_.copy(vgprs(operand.bytes), operand));
  }
  const Operand word = b_.temp(vgprs(4));
  emit(b_, Opcode::v_mov_b32, {word}, {operand}).flags = mir::Instruction::kRemat;
  if (operand.bytes == 4) return remember(operand, word);
  Operand half;
  b_.split(word, vgprs(2), {&half, 1});
  return remember(operand, half);
}

Operand Emitter::to_sgpr(const Operand& operand) {
  if (operand.is_value() && !is_vector(operand)) return operand;
  if (const Operand known = find_copy(operand, kSgprs); is_present(known)) return known;
  if (operand.bytes == 8) {
    const std::array halves{to_sgpr(operand.slice(0, 4)), to_sgpr(operand.slice(4, 4))};
    return b_.collect(sgprs(8), halves);
  }
  const Operand result = b_.temp(sgprs(4));
  if (is_vector(operand)) {
    emit(b_, Opcode::v_readfirstlane_b32, {result}, {operand});
  } else {
    emit(b_, Opcode::s_mov_b32, {result}, {operand}).flags = mir::Instruction::kRemat;
  }
  return remember(operand, result);
}

Operand Emitter::find_copy(const Operand& from, mir::File file) const {
  for (const Copy& copy : copies_) {
    if (is_same(copy.from, from) && copy.to.file == file &&
        copy.block == b_.program.blocks.size()) {
      return copy.to;
    }
  }
  return {};
}

Operand Emitter::remember(const Operand& from, const Operand& to) {
  copies_[next_copy_++ % copies_.size()] = {from, to, b_.program.blocks.size()};
  return to;
}

}  // namespace lockstep::compiler::gcn
