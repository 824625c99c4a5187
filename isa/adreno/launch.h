// The state registers that launch a shader, field by field, and how many waves of it fit.
// Names in capitals are those of Mesa's src/freedreno/registers/adreno/a6xx.xml.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "isa/adreno/instruction.h"
#include "isa/common/primitives.h"
#include "isa/common/target.h"

namespace lockstep::isa::adreno {

inline constexpr unsigned kMaxWaves = 16;  // On each shader processor.
inline constexpr unsigned kMaxBranchDepth = 64;
inline constexpr uint32_t kLocalMemoryBytes = 32 * 1024;
inline constexpr uint32_t kPrivateGranule = 512;
inline constexpr uint32_t kMaxPrivateBytes = 255 * kPrivateGranule;
inline constexpr unsigned kBindlessBases = 8;  // The most of any model.
inline constexpr unsigned kMaxUniformBuffers = 32;
inline constexpr unsigned kMaxVaryings = 128;  // Words, with the position and the like.
inline constexpr uint8_t kNoLocation = 0xff;

// c504 to c511, which all stages share. Turnip keeps push constants there.
inline constexpr int32_t kFirstSharedConstant = 504 * 4;
inline constexpr int32_t kSharedConstants = 8 * 4;
// A chip without those has these words, which stsc copies to the constant file.
inline constexpr unsigned kSharedWords = 128;

// A register by its number, as in `Operand`. Where several values arrive, they take the next ones.
using RegisterId = uint8_t;

// SP_xS_CTRL_REG0, HLSQ_xS_CNTL and SP_xS_PVT_MEM_PARAM. MERGEDREGS and constant demotion are on,
// as under Turnip: hcN is cN, narrowed as the instruction's type asks.
struct ShaderControl {
  uint8_t registers = 0;         // FULLREGFOOTPRINT: vec4s, with those that half registers alias.
  uint8_t branch_stack = 0;      // BRANCHSTACK: the depth, halved and rounded up.
  bool wave128 = false;          // THREADSIZE. Vertex shaders have no such bit.
  uint16_t constant_length = 0;  // CONSTLEN: vec4s, without the shared ones.
  uint32_t private_bytes = 0;    // MEMSIZEPERITEM, in bytes for each lane.
  // EARLYPREAMBLE: the preamble runs before any wave, and so has only the shared registers.
  bool early_preamble = false;
  const Model* model = &kAdreno660;

  unsigned wave_size() const { return wave128 ? 128 : 64; }

  bool operator==(const ShaderControl&) const = default;
};

struct ComputeState {
  ShaderControl control;
  std::array<uint32_t, 3> local_size{1, 1, 1};  // HLSQ_CS_NDRANGE_0
  uint8_t shared_size = 1;                      // SHARED_SIZE: KiB less one; 0 means all 32.
  // HLSQ_CS_CNTL_0 and 1. The grid's size and base reach a shader only as constants.
  RegisterId workgroup_id = kNoRegister;  // Three shared registers.
  RegisterId local_id = kNoRegister;
  RegisterId local_index = kNoRegister;

  uint32_t shared_bytes() const {
    return shared_size == 0 ? kLocalMemoryBytes : (shared_size + 1) * 1024;
  }

  bool operator==(const ComputeState&) const = default;
};

constexpr uint8_t shared_size_field(uint32_t bytes) {
  return bytes <= 2048 ? 1 : (bytes - 1) / 1024;
}

// The word that tells a lane of a chain its place. VS or DS passes it on to HS or GS in r0.x.
namespace chain_header {

inline constexpr unsigned kPrimitiveShift = 0, kPrimitiveBits = 6;  // In local memory.
inline constexpr unsigned kCornerShift = 6, kCornerBits = 5;
inline constexpr unsigned kInvocationShift = 11, kInvocationBits = 5;
// In GS, the one vertex that the lane keeps. In HS, the patch's place in local memory.
inline constexpr unsigned kThreadShift = 16, kThreadBits = 10;

}  // namespace chain_header

// A GS lane's flags hold its vertex's stream, and this if the vertex starts a strip.
inline constexpr uint32_t kStartsStrip = 4;
inline constexpr uint32_t kChainMemoryBytes = 16 * 1024;  // Of a batch's local memory.

// In the buffer at PC_TESSFACTOR_ADDR a patch has its primitive id, and then the levels in use.
constexpr unsigned factor_words(Domain domain) {
  return 1 + outer_levels(domain) + inner_levels(domain);
}

// VS, HS, DS or GS, whose registers are alike. A VS or DS that feeds HS or GS stores its outputs in
// local memory, and ends with chmask and chsh. A GS lane makes one vertex, or kills itself.
struct VertexState {
  // VFD_DEST_CNTL. Component n goes to `first` + n.
  struct Attribute {
    RegisterId first = kNoRegister;
    uint8_t write_mask = 0;

    bool operator==(const Attribute&) const = default;
  };

  // SP_VS_OUT_REG and SP_VS_VPC_DST_REG. At `end`, `first` + n goes to word `location` + n.
  struct Output {
    RegisterId first = kNoRegister;
    uint8_t component_mask = 0;
    uint8_t location = 0;

    bool operator==(const Output&) const = default;
  };

  ShaderControl control;
  // VFD_CONTROL_1. The vertex id includes the draw's first vertex or offset; the instance id
  // starts at 0.
  RegisterId vertex_id = kNoRegister;
  RegisterId instance_id = kNoRegister;
  RegisterId view_id = kNoRegister;  // Always 0, since there is one view.
  uint32_t instance_offset = 0;      // VFD_INSTANCE_START_OFFSET, if VFD_ADD_OFFSET says to add it.
  std::vector<Attribute> attributes;  // By location.
  std::vector<Output> outputs;        // At most 32.

  // VPC_VS_PACK, VPC_VS_LAYER_CNTL and VPC_VS_CLIP_CNTL: the words that fixed functions read.
  uint8_t position = kNoLocation;
  uint8_t point_size = kNoLocation;
  uint8_t layer = kNoLocation;
  uint8_t viewport = kNoLocation;
  std::array<uint8_t, 2> distances{kNoLocation, kNoLocation};  // 0 to 3, and 4 to 7.
  // GRAS_VS_CL_CNTL: which of the eight distances clip, and which cull.
  uint8_t clip_mask = 0;
  uint8_t cull_mask = 0;

  Stage stage = Stage::kVertex;
  std::optional<Stage> chains_to;  // kControl or kGeometry.
  // VFD_CONTROL_1 to 5. HS and GS have what the stage before them was given.
  RegisterId header = kNoRegister;
  RegisterId relative_patch = kNoRegister;  // The patch's place in the buffers of tessellation.
  RegisterId primitive_id = kNoRegister;
  RegisterId tess_coord = kNoRegister;  // Two.
  // Of HS and GS.
  uint32_t input_bytes = 0;      // For each vertex: PC_HS_INPUT_SIZE, or SP_GS_PRIM_SIZE.
  uint32_t output_vertices = 0;  // PC_TESS_NUM_VERTEX, or PC_PRIMITIVE_CNTL_5 as are the next two.
  uint32_t invocations = 1;
  uint32_t output_corners = 1;
  RegisterId vertex_flags = kNoRegister;  // FLAGS_REGID of SP_GS_PRIMITIVE_CNTL.
  std::vector<Capture> captures;          // VPC_SO_PROG.

  bool operator==(const VertexState&) const = default;
};

struct FragmentState {
  // SP_FS_PREFETCH_CMD and SP_FS_BINDLESS_PREFETCH_CMD: a 2D `sam` at two perspective varyings,
  // issued before the first instruction. Its result needs (sy).
  struct Prefetch {
    uint8_t varying = 0;
    RegisterId first = kNoRegister;
    uint8_t write_mask = 0;
    bool half = false;
    bool bindless = false;
    uint8_t texture_base = 0;
    uint8_t sampler_base = 0;
    uint16_t texture = 0;
    uint16_t sampler = 0;

    bool operator==(const Prefetch&) const = default;
  };

  // SP_FS_OUTPUT_REG: four components.
  struct Color {
    RegisterId first = kNoRegister;
    bool half = false;
    bool integer = false;  // COLOR_SINT or COLOR_UINT of SP_FS_MRT_REG: says how to widen a half.
    bool is_signed = false;
    uint8_t components = 15;  // Those that the target's format has.

    bool operator==(const Color&) const = default;
  };

  ShaderControl control;
  std::vector<Prefetch> prefetches;  // At most 4.
  bool prefetch_ends_quads = false;  // ENDOFQUAD: as an (eq) before the first instruction.
  // SP_FS_CTRL_REG0. PIXLODENABLE starts the helpers that coarse derivatives need, which leaves out
  // one pixel of a quad. LODPIXMASK starts that one too.
  bool pix_lod_enable = false;
  bool lod_pix_mask = false;

  // HLSQ_CONTROL_2_REG to 4. Barycentrics are pairs, for bary.f.
  RegisterId face = kNoRegister;       // Half: 0 in front, -1 behind.
  RegisterId sample_id = kNoRegister;  // Half.
  RegisterId sample_mask = kNoRegister;
  RegisterId center_rhw = kNoRegister;
  RegisterId perspective_pixel = kNoRegister;
  RegisterId perspective_centroid = kNoRegister;
  RegisterId perspective_sample = kNoRegister;
  RegisterId linear_pixel = kNoRegister;
  RegisterId linear_centroid = kNoRegister;
  RegisterId linear_sample = kNoRegister;
  RegisterId xy = kNoRegister;  // Unsigned, in sixteenths of a pixel.
  RegisterId zw = kNoRegister;  // Floats: z, and the reciprocal of clip-space w.

  // Varying words that the rasterizer supplies: VPC_CNTL_0's PRIMIDLOC, and
  // VPC_VARYING_PS_REPL_MODE.
  uint8_t primitive_id = kNoLocation;
  uint8_t point_s = kNoLocation;
  uint8_t point_t = kNoLocation;

  // SP_FS_OUTPUT_CNTL0 and SP_FS_OUTPUT_REG. With dual-source blending the second source is 1.
  std::array<Color, 8> colors;
  uint32_t aliased_components = 0;  // SP_PS_ALIASED_COMPONENTS: those that come from alias.rt.
  RegisterId depth_out = kNoRegister;
  RegisterId sample_mask_out = kNoRegister;
  RegisterId stencil_out = kNoRegister;

  uint8_t samples = 1;       // SP_TP_RAS_MSAA_CNTL. Only rgetpos reads it.
  bool per_sample = false;   // RB_SAMPLE_CNTL
  bool early_tests = false;  // RB_DEPTH_PLANE_CNTL's Z_MODE is EARLY_Z.

  bool operator==(const FragmentState&) const = default;
};

// What the command processor loads before each launch.
struct Bindings {
  std::span<const uint32_t> constants;         // From c0.x.
  std::span<const uint32_t> shared_constants;  // From c504.x.
  std::span<const uint32_t> shared_words;
  std::array<GpuAddress, kBindlessBases> bindless{};  // Descriptor n is 64 n bytes in.

  // For instructions that are not bindless.
  std::span<const uint32_t> uniform_buffers;  // Descriptors, two words each.
  GpuAddress textures{};                      // SP_xS_TEX_CONST
  GpuAddress samplers{};                      // SP_xS_TEX_SAMP
  GpuAddress images{};                        // SP_IBO or SP_CS_IBO

  GpuAddress border_colors{};  // SP_TP_BORDER_COLOR_BASE_ADDR
};

// The waves that one shader processor holds. A barrier needs its whole workgroup among them.
unsigned occupancy(const ShaderControl& control);
unsigned occupancy(const ComputeState& state);
unsigned waves_per_workgroup(const ComputeState& state);

}  // namespace lockstep::isa::adreno
