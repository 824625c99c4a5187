#include "compiler/gen/machine.h"

#include <algorithm>
#include <utility>

#include "isa/gen/message.h"
#include "support/bits.h"

namespace lockstep::compiler::gen {
namespace {

using isa::gen::Arf;

uint8_t flag_order(uint8_t flag, const Fields& fields) {
  const bool high_half = fields.first_channel + fields.exec_size > 16;
  return (high_half ? 3 : 1) << flag;
}

uint8_t order_of(const Operand& operand) {
  if (operand.kind != Operand::kSpecial) return 0;
  if (operand.bits == (kSpecialGrf | kStagingGrf)) return kScratchOrder;
  if (operand.bits == static_cast<uint32_t>(Arf::kAddress)) return kAddressOrder;
  if ((operand.bits & ~1U) != static_cast<uint32_t>(Arf::kFlag)) return 0;
  const View view = view_of(operand);
  return (view.type == Type::kUD ? 3 : 1) << (2 * (operand.bits & 1) + view.byte / 2);
}

// A wide instruction runs in parts, and the first must not overwrite what a later one reads. It
// cannot if both operands are either in the very same registers or in different ones.
bool may_share_registers(const mir::Program& program, const Operand& dst, const Operand& source) {
  if (!source.is_value()) return true;
  const auto is_plain = [&](const Operand& operand) {
    const mir::ValueClass& type = program[operand.value()].type;
    const View view = view_of(operand);
    return operand.bytes == type.bytes && type.align == type.bytes && view.horizontal == 1 &&
           view.vertical == view.width;
  };
  return dst.bytes == source.bytes && is_plain(dst) && is_plain(source);
}

// One scalar may lie under a result of two registers: the legalizer then writes that half last.
bool must_stay_apart(const mir::Program& program, Opcode opcode, const Fields& fields,
                     const Operand& dst, std::initializer_list<Operand> sources) {
  if (fields.exec_size == 1 || (fields.exec_size <= 8 && dst.bytes <= kGrfBytes)) return false;
  bool takes_scalar = fields.exec_size == 16 && dst.bytes == 2 * kGrfBytes &&
                      opcode != Opcode::kPln && opcode < kMulHigh && view_of(dst).horizontal == 1;
  for (const Operand& source : sources) {
    if (may_share_registers(program, dst, source)) continue;
    if (!view_of(source).region().is_scalar() || !std::exchange(takes_scalar, false)) return true;
  }
  return false;
}

void add_fields(mir::Instruction& instruction, const Fields& fields) {
  instruction.set_fields(fields);
  if (fields.predicated) instruction.reads |= flag_order(fields.flag, fields);
  if (fields.condition != Condition::kNone && opcode_of(instruction) != Opcode::kSel) {
    instruction.writes |= flag_order(fields.flag, fields);
  }
}

}  // namespace

mir::ValueClass value_class(unsigned bits, unsigned channels) {
  const unsigned element_bytes = bits < 16 ? 4 : bits / 8;
  const auto bytes = static_cast<uint16_t>(std::max(element_bytes * channels, 4U));
  return {kGrf, channels == 1 ? mir::Layout::kUniform : mir::Layout::kLanes, bytes, bytes};
}

mir::ValueClass message_class(unsigned bytes, unsigned align) {
  return {kGrf, mir::Layout::kUniform, static_cast<uint16_t>(align_up(bytes, kGrfBytes)),
          static_cast<uint16_t>(std::max(align, kGrfBytes))};
}

mir::Instruction& emit(mir::Builder& b, Opcode opcode, const Fields& fields, Operand dst,
                       std::initializer_list<Operand> sources) {
  if (dst.is_value() && !dst.has(Operand::kUpdate) &&
      must_stay_apart(b.program, opcode, fields, dst, sources)) {
    dst = dst.early_clobber();
  }
  mir::Instruction& instruction = b.emit(static_cast<uint16_t>(opcode), {dst}, sources);
  add_fields(instruction, fields);
  instruction.writes |= order_of(dst);
  for (const Operand& source : sources) instruction.reads |= order_of(source);
  if (opcode == kMulHigh || opcode == kIndirectMov) instruction.writes |= kAddressOrder;
  return instruction;
}

mir::Instruction& emit(mir::Builder& b, Opcode opcode, const Fields& fields) {
  mir::Instruction& instruction = b.emit(static_cast<uint16_t>(opcode), mir::Operands(), {});
  add_fields(instruction, fields);
  return instruction;
}

mir::Instruction& emit_send(mir::Builder& b, Fields fields, const Operand& response,
                            const Operand& first, const Operand& second, bool header,
                            mir::Operands header_words) {
  fields.descriptor |=
      encode(isa::gen::Lengths{static_cast<uint8_t>(first.bytes / kGrfBytes),
                               static_cast<uint8_t>(response.bytes / kGrfBytes), header});
  std::array<Operand, 4> uses{first, second};
  std::ranges::copy(header_words, &uses[2]);
  const size_t use_count = second.bytes != 0 ? 2 + header_words.size() : 1;
  mir::Instruction& send =
      b.emit(static_cast<uint16_t>(Opcode::kSend), mir::Operands(&response, response.bytes != 0),
             mir::Operands(uses.data(), use_count));
  if (!header_words.empty()) send.writes |= kScratchOrder;
  add_fields(send, fields);
  if (fields.extended_in_a0) send.reads |= kAddressOrder;
  return send;
}

Type unsigned_type(unsigned bits) {
  return bits == 64 ? Type::kUQ : bits == 16 ? Type::kUW : bits == 8 ? Type::kUB : Type::kUD;
}

Type signed_type(unsigned bits) {
  return bits == 64 ? Type::kQ : bits == 16 ? Type::kW : bits == 8 ? Type::kB : Type::kD;
}

Type float_type(unsigned bits) {
  return bits == 64 ? Type::kDF : bits == 16 ? Type::kHF : Type::kF;
}

}  // namespace lockstep::compiler::gen
