// An instruction as a plain value.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "isa/gen/model.h"

namespace lockstep::isa::gen {

inline constexpr unsigned kGrfCount = 128;
inline constexpr unsigned kGrfBytes = 32;
inline constexpr unsigned kFirstEotGrf = 112;

enum class File : uint8_t { kArf = 0, kGrf = 1, kImmediate = 3 };

// Channel i is element (i / width) * vertical + (i % width) * horizontal. A destination has only
// `horizontal`. An Align16 source of three is either scalar or contiguous.
struct Region {
  // As `vertical`: each row has its own address register.
  static constexpr uint8_t kPerRow = 0xFF;

  uint8_t vertical = 0;
  uint8_t width = 1;
  uint8_t horizontal = 0;

  constexpr bool operator==(const Region&) const = default;
  constexpr bool is_scalar() const { return vertical == 0 && horizontal == 0; }
};

inline constexpr Region kScalar{0, 1, 0};
inline constexpr Region kPacked{8, 8, 1};

inline constexpr uint8_t kIdentitySwizzle = 0b11'10'01'00;
inline constexpr uint8_t kFullWriteMask = 0xF;
inline constexpr uint8_t kNoMacroAccumulator = 8;

struct Operand {
  File file = File::kArf;
  Type type = Type::kUD;
  uint8_t reg = 0;
  uint8_t byte = 0;  // Within the register.
  Region region{0, 1, 1};
  bool negate = false;
  bool abs = false;

  // Align16 only. The math macros keep the number of an extra accumulator here instead.
  uint8_t swizzle = kIdentitySwizzle;
  uint8_t write_mask = kFullWriteMask;

  // The operand starts at GRF byte a0.`address_word` + `address_offset`.
  bool indirect = false;
  uint8_t address_word = 0;
  int16_t address_offset = 0;

  uint64_t bits = 0;  // Of an immediate, zero-extended.

  constexpr bool operator==(const Operand&) const = default;

  constexpr bool is_immediate() const { return file == File::kImmediate; }
  constexpr bool is_direct_grf() const { return file == File::kGrf && !indirect; }
  constexpr bool is(Arf kind) const {
    return file == File::kArf && (reg & 0xF0) == static_cast<int>(kind);
  }
  constexpr bool is_null() const { return is(Arf::kNull); }
  constexpr unsigned grf_byte() const { return reg * kGrfBytes + byte; }
};

// `byte` may run past the register into later ones.
constexpr Operand grf(unsigned reg, Type type, Region region = kPacked, unsigned byte = 0) {
  return {.file = File::kGrf,
          .type = type,
          .reg = static_cast<uint8_t>(reg + byte / kGrfBytes),
          .byte = static_cast<uint8_t>(byte % kGrfBytes),
          .region = region};
}

constexpr Operand arf(Arf kind, unsigned number, Type type, Region region, unsigned byte = 0) {
  return {.type = type,
          .reg = static_cast<uint8_t>(static_cast<unsigned>(kind) + number),
          .byte = static_cast<uint8_t>(byte),
          .region = region};
}

constexpr Operand null_register(Type type) { return arf(Arf::kNull, 0, type, kPacked); }

constexpr Operand immediate(Type type, uint64_t bits) {
  return {.file = File::kImmediate, .type = type, .region = kScalar, .bits = bits};
}

enum class AccessMode : uint8_t {
  kUsual,  // Align16 for three sources and the math macros, otherwise Align1.
  kAlign1,
  kAlign16,
};

enum class ThreadControl : uint8_t { kNormal, kAtomic, kSwitch };

// Shared functions: where a message goes.
enum class Sfid : uint8_t {
  kNull = 0,
  kSampler = 2,
  kGateway = 3,
  kSamplerCache = 4,
  kRenderCache = 5,
  kUrb = 6,
  kThreadSpawner = 7,
  kMotionEstimation = 8,
  kConstantCache = 9,
  kDataCache0 = 10,
  kPixelInterpolator = 11,
  kDataCache1 = 12,
  kCheckRefinement = 13,
};

// See message.h for what the descriptors hold.
struct Send {
  Sfid sfid = Sfid::kNull;
  bool end_of_thread = false;
  bool descriptor_in_a0 = false;  // In dword 0.
  bool extended_in_a0 = false;    // In dword `extended_dword`. Only a split send can do this.
  uint8_t extended_dword = 0;
  uint8_t second_length = 0;  // Registers in a split send's second payload.
  uint8_t extended_low = 0;   // Bits 15:11 of the extended descriptor, which Gen9 lacks.
  uint16_t extended = 0;      // Bits 31:16 of the extended descriptor.
  uint32_t descriptor = 0;

  constexpr bool operator==(const Send&) const = default;
  constexpr unsigned first_length() const { return (descriptor >> 25) & 0xF; }
  constexpr unsigned response_length() const { return (descriptor >> 20) & 0x1F; }
  constexpr bool has_header() const { return ((descriptor >> 19) & 1) != 0; }
};

inline constexpr unsigned kTokens = 16;
inline constexpr unsigned kMaxDistance = 7;

// The software scoreboard. Sends and math finish out of order, and each holds a token until it has.
// All else finishes in order.
struct Dependency {
  enum class Use : uint8_t { kNone, kAwaitResult, kAwaitSources, kSet };

  uint8_t distance = 0;  // Waits for the in-order instruction so many before, and all older ones.
  Use use = Use::kNone;
  uint8_t token = 0;

  constexpr bool operator==(const Dependency&) const = default;
};

struct Instruction {
  Opcode opcode = Opcode::kNop;
  MathFunction function = MathFunction::kNone;
  SyncFunction sync = SyncFunction::kNothing;  // Source 0 may be a mask of the tokens meant.
  uint8_t exec_size = 1;
  uint8_t first_channel = 0;  // A multiple of 4.
  bool no_mask = false;

  Predicate predicate = Predicate::kNone;
  bool invert_predicate = false;
  Condition condition = Condition::kNone;
  uint8_t flag = 0;  // For both: 0 to 3 are f0.0, f0.1, f1.0 and f1.1.

  bool saturate = false;
  bool write_accumulator = false;
  bool branch_control = false;
  bool no_dependency_check = false;
  bool no_dependency_clear = false;
  bool breakpoint = false;
  bool compacted = false;
  AccessMode access = AccessMode::kUsual;
  ThreadControl thread_control = ThreadControl::kNormal;
  Dependency dependency;

  // In bytes from `jump_origin`.
  int32_t jip = 0;
  int32_t uip = 0;
  Send send;

  // A send's payloads are its sources. A jump or call through a register has that as source 0.
  Operand dst;
  std::array<Operand, 3> src;

  constexpr bool operator==(const Instruction&) const = default;

  constexpr Form form() const { return info(opcode).form; }
  constexpr unsigned size() const { return compacted ? 8 : 16; }
  constexpr bool is_send() const { return form() == Form::kSend || form() == Form::kSplitSend; }
  constexpr bool is_alu() const { return form() >= Form::kUnary && form() <= Form::kMath; }

  constexpr bool is_out_of_order() const { return is_send() || form() == Form::kMath; }
  constexpr bool is_in_order() const { return !is_out_of_order() && form() != Form::kSync; }

  constexpr bool is_macro() const {
    return opcode == Opcode::kMadm || function >= MathFunction::kInvMacro;
  }
  constexpr bool usually_align16() const { return form() == Form::kTernary || is_macro(); }
  constexpr bool is_align16() const {
    return access == AccessMode::kUsual ? usually_align16() : access == AccessMode::kAlign16;
  }

  constexpr bool has_jip() const {
    if (form() == Form::kJump || form() == Form::kCall) return src[0].is_null();
    return form() == Form::kJip || form() == Form::kJipUip;
  }
  constexpr bool has_uip() const { return form() == Form::kJipUip; }

  // What JIP and UIP count from, for an instruction at `offset`.
  constexpr int64_t jump_origin(uint32_t offset) const {
    if (opcode == Opcode::kCalla) return 0;
    return int64_t{offset} + (opcode == Opcode::kJmpi ? size() : 0);
  }

  constexpr unsigned source_count() const {
    switch (form()) {
      case Form::kUnary:
      case Form::kSend:
      case Form::kReturn:
      case Form::kWait: return 1;
      case Form::kBinary:
      case Form::kSplitSend: return 2;
      case Form::kTernary: return 3;
      case Form::kMath:
        return function >= MathFunction::kFdiv && function != MathFunction::kRsqrtMacro ? 2 : 1;
      case Form::kJump:
      case Form::kCall: return has_jip() ? 0 : 1;
      default: return 0;
    }
  }

  // `sel` and `csel` use their condition to choose, and leave the flag alone.
  constexpr bool writes_flag() const {
    return condition != Condition::kNone && opcode != Opcode::kSel && opcode != Opcode::kCsel;
  }

  // Which element of a source a channel reads, counted from the operand's start.
  constexpr unsigned element(const Operand& source, unsigned channel) const {
    const Region region = source.region;
    if (form() == Form::kTernary && region.is_scalar()) return 0;
    if (is_align16()) {
      const unsigned vertical = form() == Form::kTernary ? 4 : region.vertical;
      return channel / 4 * vertical + ((source.swizzle >> (channel % 4 * 2)) & 3);
    }
    const unsigned vertical = region.vertical == Region::kPerRow ? 0 : region.vertical;
    return channel / region.width * vertical + channel % region.width * region.horizontal;
  }
};

}  // namespace lockstep::isa::gen
