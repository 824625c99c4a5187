// What differs between the chips of the family. The facts are from Mesa's intel_device_info.c.
#pragma once

#include "isa/common/target.h"
#include "isa/gen/opcodes.h"

namespace lockstep::isa::gen {

inline constexpr unsigned kThreadsPerEu = 7;

struct Model {
  constexpr bool has(Opcode opcode) const { return info(opcode).codes[encoding] >= 0; }
  constexpr bool has(Type type) const { return info(type).in_register[encoding] >= 0; }
  constexpr unsigned subslice_threads() const { return eus_per_subslice * kThreadsPerEu; }

  Target target;
  Encoding encoding;
  unsigned subslices;
  unsigned eus_per_subslice;
  unsigned max_workgroup_threads;
  unsigned barriers_per_subslice;
  uint32_t barrier_id_mask;  // Of r0.2.
  // In HS: where r0.2 has the thread's number and the barrier's id, and where a barrier message has
  // its count of threads.
  unsigned hull_instance_shift;
  unsigned hull_barrier_shift;
  uint32_t hull_barrier_mask;
  unsigned barrier_count_shift;

  // The chip tracks only flags and accumulators, and instructions say what else they wait for.
  bool has_software_scoreboard = false;
  bool has_align16 = false;         // Otherwise three sources have Align1 regions.
  bool has_dword_multiply = false;  // Otherwise a product's second source is a word.
  bool has_power = false;           // math.pow and math.fdiv.
  bool has_byte_second_source = false;
  // It needs the workarounds of gen.pow-next, gen.else-join and gen.flag-eot.
  bool has_skylake_errata = false;
  // A render target write has the target's index in its extended descriptor, and not in a header.
  bool describes_render_target = false;
  bool reads_normalized_texels = false;  // A typed read converts those that are not packed.
  bool has_y_tiled_stencil = false;
  bool facing_with_quads = false;  // Facing and layer are in r1.1, and not in r0.0.
};

inline constexpr Model kSkylake{.target = Target::kGen,
                                .encoding = kGen9Encoding,
                                .subslices = 3,
                                .eus_per_subslice = 8,
                                .max_workgroup_threads = 56,
                                .barriers_per_subslice = 16,
                                .barrier_id_mask = 0x8f000000,
                                .hull_instance_shift = 17,
                                .hull_barrier_shift = 13,
                                .hull_barrier_mask = 0xf,
                                .barrier_count_shift = 9,
                                .has_align16 = true,
                                .has_dword_multiply = true,
                                .has_power = true,
                                .has_byte_second_source = true,
                                .has_skylake_errata = true};

inline constexpr Model kTigerLake{.target = Target::kGen12,
                                  .encoding = kGen12Encoding,
                                  .subslices = 6,
                                  .eus_per_subslice = 16,
                                  .max_workgroup_threads = 64,
                                  .barriers_per_subslice = 32,
                                  .barrier_id_mask = 0x7f000000,
                                  .hull_instance_shift = 16,
                                  .hull_barrier_shift = 24,
                                  .hull_barrier_mask = 0x7f,
                                  .barrier_count_shift = 8,
                                  .has_software_scoreboard = true,
                                  .describes_render_target = true,
                                  .reads_normalized_texels = true,
                                  .has_y_tiled_stencil = true,
                                  .facing_with_quads = true};

constexpr const Model& model(Target target) {
  return target == kTigerLake.target ? kTigerLake : kSkylake;
}

}  // namespace lockstep::isa::gen
