// What the command streamer's packets tell the thread dispatcher. Each struct names its packets.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "isa/common/primitives.h"
#include "isa/gen/model.h"

namespace lockstep::isa::gen {

inline constexpr unsigned kMaxSharedBytes = 64 << 10;
inline constexpr unsigned kMaxScratchBytes = 2 << 20;
inline constexpr unsigned kMaxBindingTableEntries = 240;

// What changes from one launch of a shader to the next, pushed constants aside.
struct Bindings {
  // STATE_BASE_ADDRESS
  GpuAddress surface_state_base{};
  GpuAddress dynamic_state_base{};
  GpuAddress bindless_surface_state_base{};

  // From the surface state base: a dword for each surface, its state's offset from that same base.
  uint32_t binding_table = 0;
  // From the dynamic state base, 32-byte aligned: SAMPLER_STATEs side by side. It arrives in r0.3.
  uint32_t sampler_table = 0;

  // 3DPRIMITIVE
  int32_t first_vertex = 0;  // In an indexed draw, the vertex offset.
  std::array<uint32_t, 3> parameters{};
};

// INTERFACE_DESCRIPTOR_DATA, MEDIA_VFE_STATE and GPGPU_WALKER.
//
// A thread gets r0, with its workgroup's id in dwords 1, 6 and 7; then the cross-thread constants;
// then its own. The pushed constants (the CURBE) are the cross-thread registers, followed by each
// thread's. Nothing else tells a thread which it is.
struct ComputeState {
  uint8_t simd = 8;
  uint32_t threads = 1;                 // In a workgroup.
  uint32_t right_execution_mask = ~0u;  // The channels of the last thread.
  uint32_t cross_thread_registers = 0;
  uint32_t per_thread_registers = 0;
  uint32_t shared_bytes = 0;
  uint32_t scratch_bytes = 0;  // For each thread: none, or a power of two from 1024.
  bool barrier = false;

  // Not the chip's business: reports use it to name invocations. Without it, a workgroup is a row.
  std::optional<std::array<uint32_t, 3>> local_size;
  const Model* model = &kSkylake;

  bool operator==(const ComputeState&) const = default;
};

// VERTEX_ELEMENT_STATE, 3DSTATE_VF_SGVS and 3DSTATE_VF_COMPONENT_PACKING.
enum class VertexComponent : uint8_t {
  kFetched,
  kZero,
  kOneFloat,
  kOneInteger,
  kVertexId,  // Both count from 0 in each draw.
  kInstanceId,
  kParameter0,  // 3DSTATE_VF_SGVS_2: the draw's three extended parameters.
  kParameter1,
  kParameter2,
};

struct VertexElement {
  uint8_t location = 0;  // Which of the draw's attributes is fetched.
  std::array<VertexComponent, 4> components{};
  uint8_t stored = 15;  // The components that reach the thread, each in a register.

  bool operator==(const VertexElement&) const = default;
};

// A vertex's URB entry, in slots of four dwords.
namespace vue {

inline constexpr unsigned kLayerWord = 1;
inline constexpr unsigned kViewportWord = 2;
inline constexpr unsigned kPointSizeWord = 3;
inline constexpr unsigned kPositionSlot = 1;
// Eight clip and cull distances, if any is enabled; varyings follow, or else start here.
inline constexpr unsigned kDistanceSlot = 2;
inline constexpr unsigned kMaxSlots = 40;

}  // namespace vue

// The word of a patch's URB entry that has a level.
constexpr unsigned level_word(Domain domain, unsigned level) {
  return domain == Domain::kIsolines ? 6 + level : 7 - packed_level(domain, level);
}
inline constexpr unsigned kPatchHeaderSlots = 2;

// Gen12 may be told to find the levels in the opposite order, and then to find a triangle's inner
// one where a quad has it.
enum class PatchHeader : uint8_t { kLegacy, kReversed, kReversedApart };
constexpr unsigned level_word(PatchHeader header, Domain domain, unsigned level) {
  if (header == PatchHeader::kReversedApart && level >= kOuterLevels) return level;
  return header == PatchHeader::kLegacy ? level_word(domain, level) : 7 - level_word(domain, level);
}

// 3DSTATE_HS. r0.2 has the thread's number, and the pushed constants follow the rest.
//
// In single-patch mode a thread has eight invocations of one patch. r0 has the patch's handle and
// the primitive's id, and r1 to r4 the handles of the input vertices.
//
// In eight-patch mode it has one invocation of each patch. r1 has their handles. Then come their
// ids if they are included, and a register of handles for each input vertex.
struct HullState {
  static constexpr unsigned kInstanceBits = 7;

  uint32_t instances = 1;  // Threads.
  bool has_eight_patches = false;
  bool includes_primitive_id = false;
  uint32_t handle_registers = 4;
  PatchHeader header = PatchHeader::kLegacy;  // Of 3DSTATE_TE.

  unsigned first_handle_register() const {
    return !has_eight_patches ? 1 : includes_primitive_id ? 3 : 2;
  }
  bool operator==(const HullState&) const = default;
};

// 3DSTATE_DS: each thread has eight points of one patch.
//
// r0 has the patch's handle and the primitive's id; r1 to r3 u, v and w; r4 the URB handles. The
// pushed constants follow, and then the start of the patch's entry.
struct DomainState {
  static constexpr unsigned kHandleRegister = 4;

  uint32_t read_registers = 0;
  bool computes_w = false;

  bool operator==(const DomainState&) const = default;
};

// 3DSTATE_GS, in SIMD8 mode.
//
// r1 has the output handles, with the invocation in their top five bits. Then come the primitives'
// ids if they are included; a register of handles for each input vertex; the pushed constants; and
// for each input vertex a register for each word that is read ahead. With several invocations, a
// thread has only one primitive, and all its handles are in the first of their registers.
//
// The output entry has two slots with the count of vertices, unless that is static; the control
// data; and the vertices. The control data is a bit for each vertex that ends a strip, or two bits
// for each one's stream.
struct GeometryState {
  static constexpr unsigned kInvocationShift = 27;

  uint32_t input_vertices = 1;
  uint32_t invocations = 1;
  uint32_t read_slots = 0;
  bool includes_primitive_id = false;
  uint32_t output_corners = 1;
  std::optional<uint32_t> static_vertices;
  uint32_t control_slots = 0;
  bool controls_streams = false;
  uint32_t vertex_slots = 2;
  // 3DSTATE_CLIP and 3DSTATE_SF take the layer, the viewport or the point size from a vertex.
  bool uses_header = false;

  unsigned first_handle_register() const { return includes_primitive_id ? 3 : 2; }
  unsigned first_control_slot() const { return static_vertices ? 0 : 2; }
  bool operator==(const GeometryState&) const = default;
};

// 3DSTATE_VS, or the packet of whichever other unit is given. Threads are SIMD8.
//
// A VS thread gets r0; URB handles in r1; the pushed constants; then four registers for each
// element.
struct VertexState {
  uint32_t constant_registers = 0;
  std::vector<VertexElement> elements;
  uint32_t scratch_bytes = 0;
  uint8_t clip_distances = 0;
  uint8_t cull_distances = 0;

  std::optional<HullState> hull;
  std::optional<DomainState> domain;
  std::optional<GeometryState> geometry;
  uint32_t entry_slots = 0;       // 3DSTATE_URB_HS or 3DSTATE_URB_GS.
  std::vector<Capture> captures;  // 3DSTATE_SO_DECL_LIST, by words of the vertex's entry.

  Stage stage() const {
    if (hull) return Stage::kControl;
    return domain ? Stage::kEvaluation : geometry ? Stage::kGeometry : Stage::kVertex;
  }
  unsigned first_constant_register() const {
    if (geometry) return geometry->first_handle_register() + geometry->input_vertices;
    if (hull) return hull->first_handle_register() + hull->handle_registers;
    return domain ? DomainState::kHandleRegister + 1 : 2;
  }
  const Model* model = &kSkylake;

  bool operator==(const VertexState&) const = default;
};

inline constexpr unsigned kFirstVertexConstantRegister = 2;

enum class Barycentric : uint8_t {
  kPerspectivePixel,
  kPerspectiveCentroid,
  kPerspectiveSample,
  kLinearPixel,
  kLinearCentroid,
  kLinearSample,
};
inline constexpr unsigned kBarycentricCount = 6;
inline constexpr unsigned kMaxAttributes = 32;

// 3DSTATE_SBE and 3DSTATE_SBE_SWIZ: which slots of the URB entry a fragment shader sees.
struct AttributeSetup {
  uint8_t count = 0;
  uint8_t read_offset = 1;  // In pairs of slots.
  // Attribute i is slot 2 * read_offset + sources[i]. Past these, or without them, i is its own.
  std::optional<std::array<uint8_t, 16>> sources;
  uint32_t constant_interpolation = 0;  // One bit for each attribute.
  uint32_t point_sprite = 0;
  uint32_t primitive_ids = 0;  // These hold the primitive's id.

  bool operator==(const AttributeSetup&) const = default;
};

// 3DSTATE_PS, 3DSTATE_PS_EXTRA and 3DSTATE_WM, for one dispatch width.
//
// A thread's pixels belong to one primitive. Render target N is binding table entry N.
struct FragmentState {
  uint8_t simd = 8;
  uint8_t barycentrics = 0;  // One bit for each Barycentric.
  bool uses_source_depth = false;
  bool uses_source_w = false;
  bool uses_position_offset = false;
  bool uses_coverage_mask = false;
  uint32_t constant_registers = 0;
  AttributeSetup attributes;
  uint32_t scratch_bytes = 0;

  uint8_t samples = 1;  // 3DSTATE_MULTISAMPLE. Only the pixel interpolator needs it.
  bool per_sample = false;
  bool early_tests = false;
  bool kills_pixels = false;
  bool computes_depth = false;
  bool computes_stencil = false;
  bool computes_sample_mask = false;
  const Model* model = &kSkylake;

  bool operator==(const FragmentState&) const = default;
};

// Which registers a fragment thread's payload fills; 0 for what is not enabled.
//
// r0.0 has "back-facing" in bit 15 and the layer in bits 26:16, or else r1.1 has.
struct FragmentPayload {
  // Each serves 16 channels.
  struct Half {
    // Dword 0 has a 4-bit sample index for each quad. Dwords 2 to 5 have each quad's x and y, as
    // words. Both words of dword 7 have the pixels that are not helpers.
    uint8_t quads = 0;
    // For each 8 channels, a register of the second vertex's weights and one of the third's.
    std::array<uint8_t, kBarycentricCount> barycentrics{};
    uint8_t source_depth = 0;
    uint8_t source_w = 0;         // Clip-space w.
    uint8_t position_offset = 0;  // Two bytes for each channel: x and y in sixteenths.
    uint8_t coverage_mask = 0;
  };

  std::array<Half, 2> halves;
  unsigned constants = 0;
  // Two registers for each attribute, four dwords for each component, as `pln` takes them: the
  // second vertex's value less the first's, the third's less the first's, nothing, the first's.
  unsigned attributes = 0;
  unsigned end = 0;
};

FragmentPayload fragment_payload(const FragmentState& state);

// The sizes that the packets can express, rounded up.
uint32_t shared_allocation(uint32_t bytes);
uint32_t scratch_allocation(uint32_t bytes);

// How many workgroups a subslice holds at once. Register use never matters.
unsigned resident_workgroups(const ComputeState& state);

}  // namespace lockstep::isa::gen
