// Gen's instructions in the machine IR.
//
// They are as wide as the thread, and the legalizer splits what the hardware cannot do at once.
// A per-lane value is packed; booleans (0 or all ones) and bytes take a dword for each lane. A
// uniform value is one element, written with NoMask.
//
// The allocator's byte 0 is r1: r0 keeps the thread's header throughout, and r127 is where spill
// code and sampler headers are staged. Flags, a0 and the accumulator are not allocated either:
// selection picks them, and tells the scheduler through the bits of Order.
#pragma once

#include <optional>

#include "compiler/mir/builder.h"
#include "isa/gen/instruction.h"

namespace lockstep::compiler::gen {

using isa::gen::Condition;
using isa::gen::kGrfBytes;
using isa::gen::MathFunction;
using isa::gen::Model;
using isa::gen::Opcode;
using isa::gen::Region;
using isa::gen::Sfid;
using isa::gen::Type;
using mir::Operand;

inline constexpr mir::File kGrf = 0;
inline constexpr mir::File kScratch = 1;

inline constexpr unsigned kFirstAllocatedGrf = 1;
inline constexpr unsigned kStagingGrf = 127;
inline constexpr unsigned kAllocatedGrfs = kStagingGrf - kFirstAllocatedGrf;

constexpr uint32_t grf_place(unsigned grf) { return (grf - kFirstAllocatedGrf) * kGrfBytes; }

// Opcodes beyond the hardware's, which the legalizer expands.
inline constexpr auto kMulHigh = static_cast<Opcode>(128);
// Reads use 0 at the byte offsets in use 1: one for all, or one for each channel.
inline constexpr auto kIndirectMov = static_cast<Opcode>(129);
// Ends the thread if no pixel is alive.
inline constexpr auto kLeaveIfDead = static_cast<Opcode>(130);
// No code: it only keeps memory accesses in order.
inline constexpr auto kOrdering = static_cast<Opcode>(131);

constexpr Opcode opcode_of(const mir::Instruction& instruction) {
  return static_cast<Opcode>(instruction.opcode);
}

enum Order : uint8_t {
  kFlagOrder = 0x0f,  // A bit for each of f0.0 to f1.1.
  kAddressOrder = 1 << 4,
  kGlobalOrder = 1 << 5,
  kSharedOrder = 1 << 6,
  kScratchOrder = 1 << 7,
};

// In the payload register that describes a fragment thread's quads.
inline constexpr unsigned kPixelMaskByte = 28;

// In a fragment shader that needs them.
inline constexpr uint8_t kLiveFlag = 2;     // Pixels that are not helpers.
inline constexpr uint8_t kRunningFlag = 3;  // Pixels that were not terminated.

struct Flag {
  uint8_t index = 0;
  bool inverted = false;

  Flag operator!() const { return {index, !inverted}; }
};

// An instruction's channels, and all else that is not an operand.
struct Fields {
  uint32_t descriptor = 0;
  uint16_t extended = 0;
  uint8_t extended_low = 0;
  uint8_t exec_size = 1;
  uint8_t first_channel = 0;
  Condition condition = Condition::kNone;
  MathFunction function = MathFunction::kNone;
  Sfid sfid = Sfid::kNull;
  uint8_t flag = 0;
  bool no_mask : 1 = false;
  bool predicated : 1 = false;
  bool inverted : 1 = false;
  bool saturate : 1 = false;
  bool end_of_thread : 1 = false;
  bool extended_in_a0 : 1 = false;
  bool switches_thread : 1 = false;

  static constexpr Fields masked(unsigned channels) { return {.exec_size = uint8_t(channels)}; }
  static constexpr Fields unmasked(unsigned channels) {
    return {.exec_size = uint8_t(channels), .no_mask = true};
  }

  bool is_scalar() const { return exec_size == 1; }

  Fields where(std::optional<Flag> predicate) const {
    if (!predicate) return *this;
    Fields result = *this;
    result.predicated = true;
    result.flag = predicate->index;
    result.inverted = predicate->inverted;
    return result;
  }
  Fields testing(Condition test, uint8_t into = 0) const {
    Fields result = *this;
    result.condition = test;
    result.flag = into;
    return result;
  }
  Fields computing(MathFunction math) const {
    Fields result = *this;
    result.function = math;
    return result;
  }
  Fields group(unsigned first, unsigned channels) const {
    Fields result = *this;
    result.exec_size = channels;
    result.first_channel = first;
    return result;
  }
};

inline constexpr Fields kOneChannel = Fields::unmasked(1);

// How an instruction sees an operand's bytes: Operand::modifiers.
struct View {
  Type type : 4 = Type::kUD;
  uint32_t negate : 1 = 0;
  uint32_t abs : 1 = 0;
  uint32_t vertical : 6 = 0;
  uint32_t width : 5 = 1;
  uint32_t horizontal : 3 = 0;
  uint32_t byte : 12 = 0;  // Of the first channel, within the operand.

  Region region() const { return {uint8_t(vertical), uint8_t(width), uint8_t(horizontal)}; }
};

inline View view_of(const Operand& operand) { return std::bit_cast<View>(operand.modifiers); }
inline Operand viewed(const Operand& operand, View view) {
  return operand.modified(std::bit_cast<uint32_t>(view));
}
inline Operand raw(const Operand& operand) { return operand.modified(0); }

// Whether every channel sees the same element. Nothing per-lane is as small.
inline bool is_scalar(const Operand& operand) {
  return operand.is_constant() || operand.bytes <= 8;
}

inline Operand in_region(const Operand& operand, Type type, Region region, unsigned byte = 0) {
  return viewed(operand, View{type, 0, 0, region.vertical, region.width, region.horizontal, byte});
}
// Every `stride`th element, or the only one.
inline Operand strided(const Operand& operand, Type type, unsigned stride, unsigned byte = 0) {
  const Region region{uint8_t(8 * stride), 8, uint8_t(stride)};
  return in_region(operand, type, is_scalar(operand) ? isa::gen::kScalar : region, byte);
}
inline Operand typed(const Operand& operand, Type type) { return strided(operand, type, 1); }
inline Operand element(const Operand& operand, Type type, unsigned byte) {
  return in_region(operand, type, isa::gen::kScalar, byte);
}
inline Operand negated(const Operand& operand) {
  View view = view_of(operand);
  view.negate ^= 1;
  return viewed(operand, view);
}
inline Operand constant(Type type, uint32_t bits) { return typed(Operand::constant(bits), type); }
inline Operand ud(const Operand& operand) { return typed(operand, Type::kUD); }
inline Operand ud(uint32_t bits) { return constant(Type::kUD, bits); }

// Registers that the allocator does not own, as operands of kind kSpecial.
inline constexpr uint32_t kSpecialGrf = 1 << 8;  // With a GRF's number; otherwise an ARF's.

inline Operand fixed_grf(unsigned number) {
  return Operand::special(kSpecialGrf | number, kGrfBytes);
}
inline Operand thread_header() { return fixed_grf(0); }
inline Operand arf(isa::gen::Arf kind, unsigned number = 0) {
  return Operand::special(static_cast<uint32_t>(kind) + number, kGrfBytes);
}
inline Operand null(Type type) { return typed(arf(isa::gen::Arf::kNull), type); }
inline Operand flag_bits(uint8_t flag, unsigned channels) {
  const Type type = channels > 16 ? Type::kUD : Type::kUW;
  return element(arf(isa::gen::Arf::kFlag, flag / 2), type, flag % 2 * 2);
}

// The class of a value of `bits` bits in so many channels.
mir::ValueClass value_class(unsigned bits, unsigned channels);
// Whole registers, for a message.
mir::ValueClass message_class(unsigned bytes, unsigned align = kGrfBytes);

// Adds the constraints and the order that follow from the fields and the operands.
mir::Instruction& emit(mir::Builder& b, Opcode opcode, const Fields& fields, Operand dst,
                       std::initializer_list<Operand> sources);
mir::Instruction& emit(mir::Builder& b, Opcode opcode, const Fields& fields);

// `fields` has the shared function and the descriptor, but for the lengths. The response and the
// second payload may be absent. With `header_words`, the first is the staging register, in which
// the legalizer builds a sampler's header from r0 and its control word and sampler pointer: a
// header that lives for one instruction is never spilled or copied.
mir::Instruction& emit_send(mir::Builder& b, Fields fields, const Operand& response,
                            const Operand& first, const Operand& second = {}, bool header = false,
                            mir::Operands header_words = {});

Type unsigned_type(unsigned bits);
Type signed_type(unsigned bits);
Type float_type(unsigned bits);

}  // namespace lockstep::compiler::gen
