// What a driver programs to launch a shader. Each field is named after its register field, and
// holds the plain quantity where the register holds granules.
//
// A wave starts with the user SGPRs from s0 and the enabled system SGPRs right behind them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "isa/common/primitives.h"
#include "isa/gcn/model.h"

namespace lockstep::isa::gcn {

inline constexpr unsigned kVgprGranule = 4;
inline constexpr unsigned kSgprGranule = 16;
inline constexpr unsigned kLdsGranule = 512;
inline constexpr unsigned kLdsBytes = 64 * 1024;
inline constexpr unsigned kSimdsPerCu = 4;  // Or in gfx11's pair of compute units.
inline constexpr unsigned kMaxWorkgroupSize = 1024;
inline constexpr unsigned kMaxComputeUserSgprs = 16;
inline constexpr unsigned kMaxGraphicsUserSgprs = 32;
inline constexpr unsigned kMaxParams = 32;

// FLOAT_MODE, which is also the low byte of the MODE register.
struct FloatMode {
  enum class Round : uint8_t { kNearestEven, kUp, kDown, kTowardZero };
  enum class Denormals : uint8_t { kFlush, kKeepInputs, kKeepOutputs, kKeep };

  static constexpr FloatMode unpack(unsigned bits) {
    return {static_cast<Round>(bits & 3), static_cast<Round>(bits >> 2 & 3),
            static_cast<Denormals>(bits >> 4 & 3), static_cast<Denormals>(bits >> 6 & 3)};
  }
  constexpr unsigned pack() const {
    return static_cast<unsigned>(round32) | static_cast<unsigned>(round16_64) << 2 |
           static_cast<unsigned>(denormals32) << 4 | static_cast<unsigned>(denormals16_64) << 6;
  }
  bool operator==(const FloatMode&) const = default;

  Round round32 = Round::kNearestEven;
  Round round16_64 = Round::kNearestEven;
  Denormals denormals32 = Denormals::kFlush;
  Denormals denormals16_64 = Denormals::kKeep;
};

// The fields of PGM_RSRC1, PGM_RSRC2 and TMPRING_SIZE that every stage has.
struct ProgramState {
  static ProgramState from_registers(uint32_t rsrc1, uint32_t rsrc2, uint32_t tmpring_size,
                                     const Model& model = kVega);
  bool operator==(const ProgramState&) const = default;

  uint16_t vgprs = kVgprGranule;
  uint16_t sgprs = kSgprGranule;  // With those for VCC and FLAT_SCRATCH: see `allocated_sgprs`.
  FloatMode float_mode;
  bool dx10_clamp = true;
  bool ieee_mode = false;
  uint8_t user_sgprs = 0;
  // Unless the chip sets scratch up, the last system SGPR is then the wave's offset in the ring.
  // The
  // shader adds it to the ring's address and writes FLAT_SCRATCH before its first scratch_*.
  bool scratch_en = false;
  uint32_t scratch_wave_bytes = 0;  // WAVESIZE.
  const Model* model = &kVega;      // With the size of wave that the stage's W32_EN bit gives.
};

// System SGPRs: the enabled workgroup ids, the size word, the scratch offset.
// VGPRs: the local id, from v0; or if it is packed, ten bits for each axis in v0.
struct ComputeState {
  // The size word starts with how many waves the workgroup has. These say which this is.
  static constexpr unsigned kWaveIdShift = 6, kFirstWaveShift = 31;
  static constexpr unsigned kPackedWaveIdShift = 20, kLocalIdBits = 10;  // With packed ids.

  static ComputeState from_registers(uint32_t rsrc1, uint32_t rsrc2, uint32_t tmpring_size,
                                     std::array<uint16_t, 3> num_thread,
                                     const Model& model = kVega);
  bool operator==(const ComputeState&) const = default;

  ProgramState program;
  std::array<uint16_t, 3> num_thread{1, 1, 1};
  std::array<bool, 3> tgid_en{};
  bool tg_size_en = false;
  uint8_t tidig_comp_cnt = 0;  // The last component of the local id that is loaded.
  uint32_t lds_bytes = 0;
};

// The HS stage, which starts with the vertex shader as LS; or GS, which starts with the vertex or
// evaluation shader as ES. The halves talk through LDS, and the shader sets EXEC for each.
//
// The system SGPRs are s0 to s7, and the user SGPRs follow. s0 and s1 have USER_DATA_ADDR.
//   HS: s2 the offset in the off-chip ring; s3 the wave's info; s4 the offset in the factor ring.
//       v0 the patch's id; v1 its place in the group | invocation << 8; v2 the vertex index; v3 the
//       vertex's place in the group; v4 the instance.
//   GS: s2 the offset in the GSVS ring; s3 the wave's info; s4 the offset in the off-chip ring.
//       v0, v1 and v4 two vertices' places each, times `es_item_words`; v2 the primitive's id; v3
//       the invocation; from v5 what the VS stage has from v0.
// s5 is the scratch offset.
struct MergedState {
  static constexpr unsigned kSystemSgprs = 8, kScratchSgpr = 5;
  // The wave's info starts with a byte for the lanes of each half. This byte is for M0.
  static constexpr unsigned kGsWaveShift = 16;
  static constexpr uint32_t kOffchipBlockBytes = 32 * 1024;  // Of each group.
  bool operator==(const MergedState&) const = default;

  Stage stage = Stage::kControl;
  uint32_t lds_bytes = 0;
  // In a group: NUM_PATCHES of VGT_LS_HS_CONFIG, or GS_PRIMS_PER_SUBGRP of VGT_GS_ONCHIP_CNTL.
  uint32_t primitives = 1;
  uint32_t invocations = 1;  // HS_NUM_OUTPUT_CP, or VGT_GS_INSTANCE_CNT.
  // Of GS.
  uint32_t es_item_words = 1;                     // VGT_ESGS_RING_ITEMSIZE
  uint32_t max_vertices = 0;                      // VGT_GS_MAX_VERT_OUT
  uint32_t output_corners = 1;                    // VGT_GS_OUT_PRIM_TYPE
  std::array<uint32_t, kStreams> vertex_words{};  // VGT_GS_VERT_ITEMSIZE
};

// The GSVS ring has a wave's streams one after another. Within each, sixteen lanes at a time have
// their words side by side: first by component, then by vertex. This is where component 0 is.
constexpr uint32_t gsvs_word(uint32_t lane, uint32_t vertex, uint32_t lane_words) {
  return (lane / 16 * lane_words + vertex) * 16 + lane % 16;
}

// The immediate of s_sendmsg.
namespace gs_message {

inline constexpr unsigned kGs = 2, kGsDone = 3, kIdBits = 4;
inline constexpr unsigned kCut = 1 << 4, kEmit = 2 << 4;
inline constexpr unsigned kStreamShift = 8;

}  // namespace gs_message

// With NGG a vertex shader runs on the GS stage, and has its SGPRs: s2 the group's numbers of
// vertices and primitives, s3 the wave's, s5 the group's place in the attribute ring. The shader
// sets EXEC. It exports v0 as its lane's primitive, which is all that passthrough mode asks of it.
namespace ngg {
inline constexpr unsigned kWaveInfoSgpr = 3, kRingOffsetSgpr = 5;
inline constexpr unsigned kPrimitiveVgpr = 0, kVertexVgpr = 5, kInstanceVgpr = 8;
inline constexpr unsigned kRingOffsetBits = 15, kRingOffsetShift = 9;
inline constexpr unsigned kParameterBytes = 16;
}  // namespace ngg

// The VS stage, unless it is `merged`. VGT_SHADER_STAGES_EN says what its `source` is.
//
// System SGPRs: if it streams out, the configuration, the write index and each buffer's offset in
// dwords; for an evaluation shader, one unused if it does not, and the offset in the off-chip ring;
// the scratch offset.
// VGPRs: v0 is the vertex index, with VGT_INDX_OFFSET (the draw's first vertex or vertex offset)
// added. v1 is the instance, from 0 in each draw, and v2 the primitive's id. An evaluation shader
// has u, v, the patch's place in its group, and its id. A copy shader has a word of the GSVS ring.
//
// Position exports are numbered without gaps: the position; the miscellaneous vector (x is the
// point size, z is layer | viewport << 16), if any of it is used; distances 0 to 3; distances 4
// to 7.
struct VertexState {
  bool operator==(const VertexState&) const = default;

  ProgramState program;
  uint8_t vgpr_comp_cnt = 0;  // The last VGPR that is loaded.
  uint8_t export_count = 0;   // Of parameters.
  // PA_CL_VS_OUT_CNTL. Cull distances follow clip distances among the eight.
  bool use_point_size = false;
  bool use_render_target_index = false;
  bool use_viewport_index = false;
  uint8_t clip_dist_ena = 0;
  uint8_t cull_dist_ena = 0;

  // The configuration has the number of lanes that may write, and their stream.
  static constexpr unsigned kStreamoutLanesShift = 16, kStreamShift = 24;
  Stage source = Stage::kVertex;  // Or kEvaluation, or kCopy.
  uint8_t streamout_buffers = 0;  // SO_BASEn_EN, one bit each.
  bool primitive_id_en = false;   // VGT_PRIMITIVEID_EN: primitives then share no vertices.
  std::optional<MergedState> merged;
  GpuAddress attribute_ring{};  // SPI_ATTRIBUTE_RING_BASE
};

// Bits of SPI_PS_INPUT_ENA, in the order in which their VGPRs are packed.
enum class PsInput : uint8_t {
  kPerspSample,  // Barycentrics are two VGPRs, i and j.
  kPerspCenter,
  kPerspCentroid,
  kPerspPullModel,  // i/w, j/w and 1/w.
  kLinearSample,
  kLinearCenter,
  kLinearCentroid,
  kLineStipple,
  kPosX,
  kPosY,
  kPosZ,
  kPosW,       // Clip-space w, the reciprocal of gl_FragCoord.w.
  kFrontFace,  // 1.0 or -1.0; with `front_face_all_bits`, 1 or 0.
  kAncillary,  // The sample in bits 8 to 11, the layer from bit 16.
  kSampleCoverage,
  kPosFixedPoint,  // x | y << 16.
  kCount,
};

constexpr uint16_t bit(PsInput input) { return 1u << static_cast<unsigned>(input); }

// Where an input arrives. With kCount, the number of VGPRs that are loaded.
unsigned first_vgpr(PsInput input, uint16_t input_ena);

// SPI_PS_INPUT_CNTL: what an attribute of v_interp_* is.
struct PsAttribute {
  static constexpr uint8_t kUseDefault = 0x20;
  bool operator==(const PsAttribute&) const = default;

  uint8_t offset = kUseDefault;  // The vertex shader's parameter.
  uint8_t default_val = 0;       // Bit 0 makes w 1.0, and bit 1 makes x, y and z 1.0.
  bool flat_shade = false;
  bool pt_sprite_tex = false;
};

// SPI_SHADER_COL_FORMAT. The 16-bit ones are exported in pairs, with `compr` if the chip has it.
enum class ExportFormat : uint8_t {
  kZero,
  k32R,
  k32GR,
  k32AR,
  kFp16,
  kUnorm16,
  kSnorm16,
  kUint16,
  kSint16,
  k32Abgr,
};

// System SGPRs: the primitive mask, which goes to M0 for v_interp_*; the scratch offset.
// EXEC starts as the covered pixels only: s_wqm_b64 adds the helpers. At the last export, which has
// `done` and `vm`, EXEC says which pixels survive. MRTZ takes depth, stencil and sample mask.
struct FragmentState {
  bool operator==(const FragmentState&) const = default;

  ProgramState program;
  uint16_t input_ena = bit(PsInput::kPerspCenter);  // The chip needs one of the first eight.
  bool front_face_all_bits = false;
  // SPI_PS_IN_CONTROL. Without it, a wave of fully covered quads gets no centroid weights if it
  // gets the centre's, and bit 31 of its primitive mask says so.
  bool bc_optimize_disable = false;
  uint8_t num_interp = 0;
  std::array<PsAttribute, kMaxParams> attributes{};
  // Colour exports are numbered without gaps, and so is `col_format`: export n goes to the nth
  // target that has a bit in its four of CB_SHADER_MASK. A discard works only if some format is
  // set, or MRTZ is exported.
  std::array<ExportFormat, 8> col_format{};
  uint32_t cb_shader_mask = 0;
  // DB_SHADER_CONTROL.
  bool z_export_enable = false;
  bool stencil_export_enable = false;
  bool mask_export_enable = false;
  bool packs_depth_export = false;  // SPI_SHADER_Z_FORMAT has 16 bits for a channel.
  bool kill_enable = false;
  bool depth_before_shader = false;
  bool per_sample = false;  // PS_ITER_SAMPLES covers every sample.
};

// The allocation for a shader that names SGPRs below `addressed`.
unsigned allocated_sgprs(unsigned addressed, bool uses_vcc, bool uses_flat_scratch);

struct Demand {
  unsigned vgprs = 0;
  unsigned sgprs = 0;  // Allocated.
  unsigned lds_bytes = 0;
  unsigned workgroup_size = 1;
  unsigned fragment_attributes = 0;
};

// Zero if not even one workgroup fits a compute unit.
unsigned waves_per_simd(const Demand& demand, const Model& model = kVega);

// The largest allocation that still gives this many waves.
unsigned max_vgprs(unsigned waves, const Model& model = kVega);

}  // namespace lockstep::isa::gcn
