// What differs between the chips of the family. The facts are from Mesa's aco_ir.cpp, ac_gpu_info.c
// and README-ISA.md.
#pragma once

#include "isa/common/target.h"
#include "isa/gcn/opcodes.h"

namespace lockstep::isa::gcn {

// A chip in one size of wave. The size decides how wide lane masks are, so code means nothing
// without it.
struct Model {
  const OpcodeInfo& info(Opcode opcode) const {
    return kOpcodes[generation][static_cast<unsigned>(opcode)];
  }
  bool has(Opcode opcode) const { return info(opcode).code != kNoCode; }
  constexpr unsigned mask_dwords() const { return wave_size / 32; }
  // Where every wave has all its SGPRs, VCC is the last two, and a group may run into it.
  constexpr unsigned sgpr_file() const { return sgprs_per_simd == 0 ? sgprs + 2 : sgprs; }

  Target target;
  std::string_view name;  // LLVM's, as is the next.
  uint8_t elf_machine;
  Generation generation;
  unsigned wave_size = 64;

  unsigned sgprs;           // That an operand can name, below VCC.
  unsigned sgprs_per_simd;  // Zero if every wave has all of its own.
  unsigned vgprs_per_simd;
  unsigned vgpr_granule;
  unsigned max_waves_per_simd;
  unsigned core_lds_bytes;   // Of the four SIMDs that a workgroup may spread over.
  unsigned scratch_granule;  // Of a wave's scratch.
  unsigned scalar_sources;   // The SGPRs and literals that one vector instruction may read.
  unsigned max_lgkmcnt;

  bool has_wave32 = false;
  bool has_sdwa = false;
  // Every 16-bit operand may be either half of a VGPR, and a result keeps the other half.
  bool has_half_registers = false;
  bool has_long_literals = false;  // A 64-bit ALU encoding may have a literal.
  // DPP shifts whole waves and broadcasts to later rows. Otherwise it stays within a row, has the
  // controls row_share, row_xmask and dpp8, and goes with the 64-bit encodings too.
  bool has_wave_dpp = false;
  bool permutes_half_waves = false;  // ds_bpermute_b32 stays within 32 lanes.
  bool lds_compares_first = false;   // In ds_cmpst, what is compared comes before what is stored.
  // An image instruction has `dim`, and may have its address in scattered registers.
  bool has_image_dim = false;
  bool has_unified_formats = false;  // One number stands for a data format and a number format.

  // Hazards are kept by s_nop. Otherwise the chip keeps those, and has others that
  // s_waitcnt_depctr keeps.
  bool needs_wait_states = false;
  bool has_d16_gather_erratum = false;
  bool has_wide_mad_erratum = false;  // v_mad_u64_u32 may not write over its sources.
  bool has_store_counter = false;
  bool has_cycle_register = false;    // In place of s_memtime.
  bool loads_hold_all_lanes = false;  // A load may undo a write to lanes outside its own.
  bool workgroups_span_caches = false;

  bool sets_up_scratch = false;  // The chip does, and not the shader.
  bool packs_local_ids = false;
  // Vertex shaders run on the GS stage, export primitives, and store their parameters in the
  // attribute ring. Fragment shaders interpolate those by lds_param_load.
  bool has_ngg = false;
  bool has_export_flags = false;  // `compr` and `vm`. Otherwise the format and `done` imply them.
  bool swizzles_dual_source = false;
};

inline constexpr Model kVega{.target = Target::kGcn,
                             .name = "gfx900",
                             .elf_machine = 0x2c,
                             .generation = kGfx9,
                             .sgprs = 102,
                             .sgprs_per_simd = 800,
                             .vgprs_per_simd = 256,
                             .vgpr_granule = 4,
                             .max_waves_per_simd = 10,
                             .core_lds_bytes = 64 << 10,
                             .scratch_granule = 1024,
                             .scalar_sources = 1,
                             .max_lgkmcnt = 15,
                             .has_sdwa = true,
                             .has_wave_dpp = true,
                             .lds_compares_first = true,
                             .needs_wait_states = true,
                             .has_d16_gather_erratum = true,
                             .has_export_flags = true};

inline constexpr Model kNavi31{.target = Target::kRdna3,
                               .name = "gfx1100",
                               .elf_machine = 0x41,
                               .generation = kGfx11,
                               .sgprs = 106,
                               .sgprs_per_simd = 0,
                               .vgprs_per_simd = 768,
                               .vgpr_granule = 12,
                               .max_waves_per_simd = 16,
                               .core_lds_bytes = 128 << 10,
                               .scratch_granule = 256,
                               .scalar_sources = 2,
                               .max_lgkmcnt = 63,
                               .has_wave32 = true,
                               .has_half_registers = true,
                               .has_long_literals = true,
                               .permutes_half_waves = true,
                               .has_image_dim = true,
                               .has_unified_formats = true,
                               .has_wide_mad_erratum = true,
                               .has_store_counter = true,
                               .has_cycle_register = true,
                               .loads_hold_all_lanes = true,
                               .workgroups_span_caches = true,
                               .sets_up_scratch = true,
                               .packs_local_ids = true,
                               .has_ngg = true,
                               .swizzles_dual_source = true};

inline constexpr Model kNavi31Wave32 = [] {
  Model half = kNavi31;
  half.wave_size = 32;
  half.vgprs_per_simd *= 2;
  half.vgpr_granule *= 2;
  return half;
}();

// A chip without wave32 ignores the wish for it.
constexpr const Model& model(Target target, bool wave32 = false) {
  if (target != kNavi31.target) return kVega;
  return wave32 ? kNavi31Wave32 : kNavi31;
}

}  // namespace lockstep::isa::gcn
