#include "compiler/gen/target.h"

#include <algorithm>

#include "isa/gen/message.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::gen {
namespace {

// What the 12 bits of a scratch message's offset reach.
constexpr uint32_t kMaxSpillBytes = 4096 * kGrfBytes;

// Dwords, for an operand of a NoMask copy.
Operand dwords(const Operand& operand, unsigned byte = 0) {
  return in_region(operand, Type::kUD,
                   operand.is_constant() ? isa::gen::kScalar : isa::gen::kPacked, byte);
}

void copy(mir::Builder& b, const Operand& to, const Operand& from, unsigned bytes) {
  emit(b, Opcode::kMov, Fields::unmasked(bytes / 4), to, {from});
}

// The message takes its base from a header, for which r0 serves as it is.
void access_scratch(mir::Builder& b, bool write, uint32_t offset, const Operand& registers) {
  if (offset >= kMaxSpillBytes) unsupported("over {} bytes of spills in a thread", kMaxSpillBytes);
  const isa::gen::DataMessage message{.op = isa::gen::DataOp::kScratchBlock,
                                      .write = write,
                                      .bytes = registers.bytes,
                                      .scratch_offset = static_cast<uint16_t>(offset / kGrfBytes)};
  Fields fields = Fields::unmasked(registers.bytes / 4);
  fields.sfid = message.sfid();
  fields.descriptor = encode(message);
  emit_send(b, fields, write ? Operand() : registers, thread_header(),
            write ? registers : Operand(), true)
      .writes |= kScratchOrder;
}

void reload(mir::Builder& b, const Operand& to, uint32_t offset) {
  if (to.bytes >= kGrfBytes && to.reg % kGrfBytes == 0) return access_scratch(b, false, offset, to);
  const Operand staging = fixed_grf(kStagingGrf);
  access_scratch(b, false, offset, staging);
  copy(b, dwords(to), dwords(staging, offset % kGrfBytes), to.bytes);
}

void spill(mir::Builder& b, const Operand& slot, const Operand& from) {
  if (from.file == kGrf && slot.bytes >= kGrfBytes && from.reg % kGrfBytes == 0) {
    return access_scratch(b, true, slot.reg, from);
  }
  // Slots smaller than a register share one, so the rest of it is read first.
  const Operand staging = fixed_grf(kStagingGrf);
  if (slot.bytes < kGrfBytes) access_scratch(b, false, slot.reg, staging);
  copy(b, dwords(staging, slot.reg % kGrfBytes), dwords(from), slot.bytes);
  access_scratch(b, true, slot.reg, staging);
}

uint16_t message_latency(const Fields& fields) {
  constexpr uint16_t kSamplerLatency = 200;
  constexpr uint16_t kDataLatency = 100;
  return fields.sfid == Sfid::kSampler ? kSamplerLatency : kDataLatency;
}

}  // namespace

Target::Target(unsigned simd, uint32_t max_registers) : simd_(simd) {
  const uint32_t all = kAllocatedGrfs * kGrfBytes;
  const uint32_t budget =
      max_registers == 0 ? all : std::min(max_registers, kAllocatedGrfs) * kGrfBytes;
  files = {{.name = "r",
            .bytes = all,
            .budget = budget,
            .ceiling = all,
            .max_move = 2 * kGrfBytes,
            .rotation = 128 * kGrfBytes,
            .spills_to = kScratch},
           {.name = "scratch", .max_move = 2 * kGrfBytes, .memory = true}};
}

// Registers cost no occupancy. But the allocator needs room beyond what the scheduler fills, for
// vectors, and the last message's registers are best left free, so that it is computed in place.
uint32_t Target::comfortable_bytes(mir::File file, uint32_t demand) const {
  constexpr uint32_t kRoom = 24 * kGrfBytes;
  const uint32_t least = grf_place(isa::gen::kFirstEotGrf) - kRoom;
  return std::min(std::max(demand + kRoom, least), files[file].budget);
}

void Target::emit_move(mir::Builder& b, const Operand& to, const Operand& from) {
  const bool to_scratch = to.file == kScratch;
  const bool from_scratch = from.in_registers() && from.file == kScratch;
  if (!to_scratch && !from_scratch) return copy(b, dwords(to), dwords(from), to.bytes);
  LOCKSTEP_ASSERT(to_scratch != from_scratch);

  // A message moves whole registers; anything else goes through the one staging register.
  const auto fits = [&](const Operand& side) {
    if (!side.in_registers()) return to.bytes <= kGrfBytes;
    return to.bytes < kGrfBytes ? side.reg % to.bytes == 0 : side.reg % kGrfBytes == 0;
  };
  if (!fits(to) || !fits(from)) {
    const unsigned half = to.bytes / 2;
    emit_move(b, to.slice(0, half), from.slice(0, half));
    return emit_move(b, to.slice(half, half), from.slice(half, half));
  }
  return to_scratch ? spill(b, to, from) : reload(b, to, from.reg);
}

void Target::emit_swap(mir::Builder& b, const Operand& x, const Operand& y) {
  LOCKSTEP_ASSERT(x.file == kGrf);
  const Fields fields = Fields::unmasked(x.bytes / 4);
  for (const Operand& target : {x, y, x}) {
    emit(b, Opcode::kXor, fields, dwords(target), {dwords(x), dwords(y)});
  }
}

void Target::merge_lanes(mir::Builder& b, const Operand& to, const Operand& from) {
  if (is_scalar(to)) return copy(b, dwords(to), dwords(from), to.bytes);
  const Fields fields = Fields::masked(simd_);
  const Type type = unsigned_type(8 * to.bytes / simd_);
  if (!from.is_constant())
    return void(emit(b, Opcode::kMov, fields, typed(to, type), {typed(from, type)}));
  const uint32_t bits = type == Type::kUW ? from.bits & low_bits(16) : from.bits;
  // The only 64-bit constant that reaches a phi as such is 0.
  emit(b, Opcode::kMov, fields, typed(to, type),
       {constant(type == Type::kUQ ? Type::kUD : type, bits)});
}

bool Target::writes_only_active_lanes(const mir::Instruction& instruction) const {
  if (instruction.is_pseudo() || instruction.def_count != 1) return false;
  const auto fields = instruction.fields<Fields>();
  const Operand& dst = instruction.def();
  const View view = view_of(dst);
  return !fields.no_mask && fields.exec_size == simd_ && opcode_of(instruction) != Opcode::kSend &&
         !dst.has(Operand::kUpdate) && view.horizontal == 1 &&
         size_of(view.type) * simd_ == dst.bytes;
}

// After Mesa's brw_ir_performance.cpp. Other threads hide most of a message's time.
mir::Timing Target::timing(const mir::Instruction& instruction) const {
  constexpr uint16_t kAluLatency = 8;
  constexpr uint16_t kMathLatency = 16;
  const auto fields = instruction.fields<Fields>();
  const auto issue = static_cast<uint16_t>(2 * divide_up(fields.exec_size, 8U));
  switch (opcode_of(instruction)) {
    case Opcode::kSend: return {issue, message_latency(fields)};
    case Opcode::kMath:
      return {static_cast<uint16_t>(2 * issue), static_cast<uint16_t>(2 * issue + kMathLatency)};
    default: return {issue, static_cast<uint16_t>(issue + kAluLatency)};
  }
}

std::string Target::opcode_name(const mir::Instruction& instruction) const {
  constexpr std::array kOwnNames{"mul_high", "indirect_mov", "leave_if_dead", "ordering"};
  const auto opcode = opcode_of(instruction);
  const auto fields = instruction.fields<Fields>();
  const std::string_view name =
      opcode >= kMulHigh ? kOwnNames[instruction.opcode - uint16_t(kMulHigh)] : info(opcode).name;
  return fmt::format("{}{}({})", fields.no_mask ? "(W)" : "", name, fields.exec_size);
}

}  // namespace lockstep::compiler::gen
