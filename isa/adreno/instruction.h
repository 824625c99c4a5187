// One Adreno instruction, as plain data.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "isa/adreno/model.h"
#include "isa/common/listing.h"

namespace lockstep::isa::adreno {

inline constexpr uint32_t kInstructionBytes = 8;

// Registers are numbered by component: r1.z is 6. Half register n is half of full register n / 2,
// and the shared file is aliased in the same way within itself.
inline constexpr int32_t kVectorRegisters = 48 * 4;
inline constexpr int32_t kFirstShared = 48 * 4;
inline constexpr int32_t kSharedRegisters = 8 * 4;
inline constexpr int32_t kA0 = 61 * 4;
inline constexpr int32_t kA1 = kA0 + 1;
inline constexpr int32_t kP0 = 62 * 4;
inline constexpr int32_t kNoRegister = 63 * 4;  // r63.x: writes to it are dropped.
inline constexpr int32_t kConstants = 512 * 4;

// The only float immediates of categories 2 and 4.
inline constexpr std::array<float, 12> kFloatTable{
    0.0F,        0.5F,        1.0F,        2.0F,        2.71828183F, 3.14159265F,
    0.31830989F, 0.69314718F, 1.44269504F, 0.30103000F, 3.32192809F, 4.0F};

enum class Type : uint8_t { kF16, kF32, kU16, kU32, kS16, kS32, kU8, kU8In32 };

constexpr bool is_half(Type type) { return static_cast<int>(type) % 2 == 0; }
constexpr bool is_float(Type type) { return type <= Type::kF32; }
constexpr bool is_signed(Type type) { return type == Type::kS16 || type == Type::kS32; }

enum class Condition : uint8_t { kLt, kLe, kGt, kGe, kEq, kNe };
enum class Round : uint8_t { kTowardZero, kNearestEven, kUp, kDown };
enum class ShuffleMode : uint8_t { kXor = 1, kUp, kDown, kRotateUp = 6, kRotateDown };

struct Operand {
  enum class Kind : uint8_t {
    kNone,
    kRegister,
    kConstant,
    kImmediate,         // The bits for mov, 11 signed bits in category 2, else 8 or 12 unsigned.
    kFloatTable,        // An index into kFloatTable.
    kRelativeRegister,  // r<a0.x + value>
    kRelativeConstant,  // c<a0.x + value>
  };

  bool operator==(const Operand&) const = default;

  int32_t value = 0;
  Kind kind = Kind::kNone;
  bool half = false;       // The encoder reads it only where no type field says the same.
  bool negate = false;     // Also the `!` of a predicate.
  bool absolute = false;   // Applied before `negate`.
  bool increment = false;  // (r): each repeat takes the next one.
  bool last_use = false;   // (last)
};

constexpr Operand reg(int32_t number, bool half = false) {
  return {number, Operand::Kind::kRegister, half};
}
constexpr Operand constant(int32_t number, bool half = false) {
  return {number, Operand::Kind::kConstant, half};
}
constexpr Operand immediate(int32_t value, bool half = false) {
  return {value, Operand::Kind::kImmediate, half};
}

constexpr bool is_register(const Operand& operand) {
  return operand.kind == Operand::Kind::kRegister;
}
constexpr bool is_shared(const Operand& operand) {
  return is_register(operand) && operand.value >= kFirstShared &&
         operand.value < kFirstShared + kSharedRegisters;
}

// Which of `Instruction::src` holds what in categories 5 and 6.
inline constexpr int kAddress = 0;  // Address, coordinates, ldc's vec4 index, shfl's lane operand.
inline constexpr int kData = 1;     // What is stored or shuffled; category 5's second source.
inline constexpr int kDescriptor = 2;  // The descriptor's index. Category 5: only if in a register.
inline constexpr int kIndex = 3;       // ldg.a and stg.a.

// Fields that an opcode's format lacks are ignored by the encoder, and left alone by the decoder.
struct Instruction {
  bool operator==(const Instruction&) const = default;

  Opcode opcode = Opcode::kNop;
  bool sy = false;
  bool ss = false;  // Categories 5 and 6 have no such bit.
  bool jp = false;
  bool eq = false;
  // After these, the wave makes no access to local memory, and none at all of category 5 or 6.
  bool eolm = false;
  bool eogm = false;
  bool ul = false;
  bool ei = false;
  bool saturate = false;
  uint8_t repeat = 0;  // (rptN). For movmsk, the words of the mask less one.
  uint8_t nops = 0;    // (nopN): categories 2 and 3, without a repeat.

  Operand dst;  // atomic.b: the decoder copies src[kData] here, and the encoder ignores it.
  std::array<Operand, 4> src;
  std::array<uint8_t, 3> further_dst{};  // swz and sct.

  // Branches: instructions from this one. ldg, stg, ldl, stl, ldp, stp: bytes. ldg.a, stg.a:
  // dwords. ldib, stib, isam: elements. ldc: the first component. ldlv: the varying.
  // stsc: the first shared word.
  int32_t offset = 0;
  uint16_t constant_offset = 0;  // Where stc, stsc and ldg.k write, after a1.x if used.
  uint16_t count = 1;            // Components; vec4s for ldc.k and ldg.k; a cluster's lanes.

  Type type = Type::kU32;  // Category 1: the destination's.
  Type source_type = Type::kU32;
  Round round = Round::kTowardZero;
  Condition condition = Condition::kLt;
  ShuffleMode shuffle = ShuffleMode::kXor;
  bool mixed_signs = false;  // dp2acc and dp4acc: the first source is signed.
  bool high_half = false;    // dp2acc
  uint8_t branch_index = 0;  // brac

  // Descriptors
  bool bindless = false;
  bool nonuniform = false;
  bool uses_a1 = false;        // Category 5: a1.x has the sampler's base, and an index above it.
  bool sampler_in_a1 = false;  // That index is the sampler's, and not the texture's.
  uint8_t base = 0;
  uint8_t texture = 0;
  uint8_t sampler = 0;

  // Category 5
  uint8_t write_mask = 1;  // Component n goes to dst + n.
  bool three_d = false;
  bool array = false;
  bool texel_offset = false;  // .o
  bool projective = false;    // .p
  bool shadow = false;        // .s
  bool vector = false;        // isam.v: consecutive texels, not channels.
  bool clamp = false;  // .clp: the second source ends with the lowest level. Known to Mesa 26.
  bool one_d = false;  // isam.1d

  // Category 6, and isam
  bool has_offset = false;  // ldib, stib, isam. Implied by an offset other than 0.
  bool typed = false;
  bool scalar = false;  // ldc.u: the destination is shared. Category 2: it is up0.
  uint8_t dimensions = 1;
  uint8_t index_shift = 0;  // ldg.a and stg.a add ((index << index_shift) + offset) << 2 bytes.
  bool byte_index = false;  // Or they add index + offset bytes.

  // Category 7
  bool global = false;
  bool local = false;
  bool reads = false;
  bool writes = false;
  bool wide = false;  // sleep.l, and .all of the cache instructions.
  // alias: the next texture instruction reads src[0] in place of `dst`. The first of a run has
  // their number in `count`. With `to_color`, `dst` numbers a component of a render target instead.
  bool to_color = false;
};

// An instruction with the fields set that say how `model` encodes it.
constexpr Instruction blank(const Model& model, Opcode opcode) {
  return {
      .opcode = opcode,
      .sampler_in_a1 = model.sampler_in_a1 && category(opcode) == Category::kTexture,
      .byte_index = model.indexes_bytes && (opcode == Opcode::kLdgA || opcode == Opcode::kStgA)};
}

}  // namespace lockstep::isa::adreno
