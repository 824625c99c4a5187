// What the chip leaves to the compiler: how long results take, and what waits for them.
// Facts from Mesa's ir3_delay.c and ir3.h.
#pragma once

#include "isa/adreno/model.h"

namespace lockstep::compiler::adreno {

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
  const bool is_local =
      opcode == Opcode::kLdl || opcode == Opcode::kLdlw || format(opcode) == Format::kLocalAtomic;
  const bool is_query = opcode == Opcode::kResinfoB || opcode == Opcode::kGetfiberid;
  return is_local || is_query ? Sync::kSs : Sync::kSy;
}

// The cycles between an ALU instruction and one that reads its result as source `source`.
// `is_control` is for a predicate or an address register.
constexpr int alu_delay(const isa::adreno::Model& model, isa::adreno::Opcode reader,
                        unsigned source, bool is_control, bool sizes_differ) {
  using namespace isa::adreno;
  if (reader == Opcode::kEnd) return 0;
  if (is_control || !is_alu(reader)) return model.long_delay;
  const bool is_addend = source == 2 && reader >= Opcode::kMadU16 && reader <= Opcode::kMadF32;
  return (sizes_differ ? model.long_delay : model.alu_delay) -
         (is_addend ? model.addend_lateness : 0);
}

}  // namespace lockstep::compiler::adreno
