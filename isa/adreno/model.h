// What differs between the chips of the family. The facts are from Mesa's freedreno_devices.py and
// ir3_compiler.c.
#pragma once

#include <algorithm>
#include <span>

#include "isa/adreno/opcodes.h"
#include "isa/common/target.h"

namespace lockstep::isa::adreno {

struct Model {
  bool has(Opcode opcode) const { return std::ranges::count(lacks, opcode) == 0; }

  Target target;
  unsigned shader_processors;
  unsigned register_file;      // The vec4s that a pair of waves of 64 may share out.
  unsigned compute_constants;  // vec4s
  unsigned bindless_bases;

  // The cycles between an ALU instruction and a reader of its result.
  int alu_delay;        // For another ALU instruction that reads the same size.
  int long_delay;       // For any other.
  int addend_lateness;  // A multiply-add reads its third source this much after the others.

  std::span<const Opcode> lacks;
  bool has_shared_constants = false;   // c504 to c511 are common to all stages.
  bool has_scalar_predicates = false;  // up0 stands where category 2 would have a0.
  bool has_release_flags = false;      // (last), (eolm) and (eogm) take effect.
  bool indexes_bytes = false;          // ldg.a and stg.a do not scale their index.
  bool sampler_in_a1 = false;          // a1.x has the sampler's index, and not the texture's.
};

inline constexpr Opcode kNewIn740[] = {Opcode::kStsc, Opcode::kCcinv, Opcode::kLock,
                                       Opcode::kUnlock, Opcode::kAlias};

inline constexpr Model kAdreno660{.target = Target::kAdreno,
                                  .shader_processors = 3,
                                  .register_file = 64,
                                  .compute_constants = 256,
                                  .bindless_bases = 5,
                                  .alu_delay = 3,
                                  .long_delay = 6,
                                  .addend_lateness = 2,
                                  .lacks = kNewIn740,
                                  .has_shared_constants = true};

inline constexpr Model kAdreno740{.target = Target::kAdreno7,
                                  .shader_processors = 6,
                                  .register_file = 96,
                                  .compute_constants = 512,
                                  .bindless_bases = 8,
                                  .alu_delay = 2,
                                  .long_delay = 5,
                                  .addend_lateness = 1,
                                  .has_scalar_predicates = true,
                                  .has_release_flags = true,
                                  .indexes_bytes = true,
                                  .sampler_in_a1 = true};

constexpr const Model& model(Target target) {
  return target == kAdreno740.target ? kAdreno740 : kAdreno660;
}

}  // namespace lockstep::isa::adreno
