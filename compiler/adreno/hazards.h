// What the chip leaves to the compiler: how long results take, and what waits for them.
// Facts from Mesa's ir3_delay.c and ir3.h.
#pragma once

#include "isa/adreno/opcodes.h"

namespace lockstep::compiler::adreno {

inline constexpr unsigned kAluDelay = 3;
inline constexpr unsigned kMaxDelay = 6;

enum class Sync : uint8_t { kNone, kSs, kSy };

// The flag that waits for an instruction's result, unless that goes to a shared register.
constexpr Sync result_sync(isa::adreno::Opcode opcode) {
  using namespace isa::adreno;
  switch (category(opcode)) {
    case Category::kSpecial: return Sync::kSs;
    case Category::kTexture: return Sync::kSy;
    case Category::kMemory: break;
    default: return Sync::kNone;
  }
  const bool is_local = opcode == Opcode::kLdl || format(opcode) == Format::kLocalAtomic;
  const bool is_query = opcode == Opcode::kResinfoB || opcode == Opcode::kGetfiberid;
  return is_local || is_query ? Sync::kSs : Sync::kSy;
}

// The cycles between an ALU instruction and one that reads its result as source `source`.
// `is_control` is for a predicate or an address register.
constexpr unsigned alu_delay(isa::adreno::Opcode reader, unsigned source, bool is_control,
                             bool sizes_differ) {
  using namespace isa::adreno;
  if (reader == Opcode::kEnd) return 0;
  if (is_control || !is_alu(reader)) return kMaxDelay;
  // A multiply-add reads its addend two cycles late.
  const bool is_addend = source == 2 && reader >= Opcode::kMadU16 && reader <= Opcode::kMadF32;
  return (sizes_differ ? kMaxDelay : kAluDelay) - (is_addend ? 2 : 0);
}

}  // namespace lockstep::compiler::adreno
