#include "harness/shim/gcn/graphics.h"

#include "harness/shim/fixed_function.h"
#include "harness/shim/gcn/boards.h"
#include "harness/shim/gcn/rasterization.h"
#include "harness/shim/gcn/shaders.h"
#include "harness/shim/gcn/targets.h"
#include "isa/gcn/graphics_registers.h"
#include "isa/gcn/registers.h"

namespace lockstep::harness::shim::gcn {
namespace {

using namespace isa::gcn::regs;
using namespace emu::raster;
namespace pm4 = isa::gcn::pm4;

constexpr uint8_t kTopologies[] = {1, 2, 3, 4, 6, 5, 10, 11, 12, 13};
constexpr uint8_t kIndexTypes[] = {2, 0, 1};  // By the log2 of their bytes.

Topology topology(uint32_t type) {
  if (type == vgt::kPatch) return Topology::kPatchList;
  if (type == vgt::kRectList) return Topology::kRectangleList;
  return decode_listed<Topology>(type, kTopologies, "VGT_PRIMITIVE_TYPE");
}

isa::Tessellator tessellator(const RegisterFile& r) {
  constexpr uint8_t kDomains[] = {0, 1, 2}, kSpacings[] = {0, 2, 3};
  return tessellator_of(
      decode_listed<isa::Domain>(r[vgt::kTessType], kDomains, "VGT_TF_PARAM.TYPE"),
      decode_listed<isa::Spacing>(r[vgt::kPartitioning], kSpacings, "PARTITIONING"),
      r[vgt::kTessTopology]);
}

}  // namespace

// The shader has the buffers' addresses, and stores the vertices itself.
FeedbackBuffers GraphicsPipeline::feedback() const {
  FeedbackBuffers buffers;
  for_each_bit(registers_[vgt::kStreamoutEn], [&](unsigned stream) {
    for_each_bit(extract_bits(registers_[vgt::kStreamoutBufferConfig], 4 * stream, 4),
                 [&](unsigned n) {
                   buffers[n] = {
                       .bytes = uint64_t{4} * registers_[vgt::kBufferSize + n * vgt::kBufferStride],
                       .offset = feedback_offsets_[n],
                       .stride = 4 * registers_[vgt::kVertexStride + n * vgt::kBufferStride],
                       .stream = static_cast<uint8_t>(stream)};
                 });
  });
  return buffers;
}

void GraphicsPipeline::update_feedback_buffer(const Packet& packet) {
  using namespace pm4::strmout_buffer_update;
  require_value(packet[kInBytes], 1, "STRMOUT_BUFFER_UPDATE's data type");
  uint32_t& offset = feedback_offsets_[packet[kBuffer]];
  if (packet[kStoresFilledSize] != 0) gpu_.write(packet.address(kDestination), {&offset, 1});
  if (packet[kOffsetSource] == kFromPacket) offset = packet[kSource];
  if (packet[kOffsetSource] == kFromMemory)
    offset = gpu_.memory().read_word(packet.address(kSource));
}

Indices GraphicsPipeline::indices(isa::GpuAddress address, uint32_t count) const {
  const uint8_t bytes =
      1 << decode_listed<unsigned>(registers_[vgt::kIndexType], kIndexTypes, "VGT_INDEX_TYPE");
  const bool restart = registers_.has(vgt::kResetEn);
  const uint32_t all_ones = low_bits(8 * bytes);
  // With NGG, the chip compares only as many bits as an index has.
  if (restart && !registers_.model.has_ngg)
    require_value(registers_[vgt::kResetIndex] & all_ones, all_ones,
                  "VGT_MULTI_PRIM_IB_RESET_INDX");
  return {address, uint64_t{count} * bytes, bytes, restart};
}

void GraphicsPipeline::draw_auto(const Packet& packet) {
  require_value(packet[pm4::kUseOpaque], 0, "VGT_DRAW_INITIATOR.USE_OPAQUE");
  draw({.count = packet[0]});
}

void GraphicsPipeline::draw_indexed(const Packet& packet) {
  using namespace pm4::draw_index_2;
  draw({.count = packet[kIndexCount],
        .indices = indices(packet.address(kIndexBase), packet[kMaxSize])});
}

// The first vertex and instance go to user data registers, and the shader adds them.
void GraphicsPipeline::draw_indirect(const Packet& packet, isa::GpuAddress base, bool indexed) {
  using namespace pm4::draw_indirect;
  const auto tell_shader = [&](isa::Field location, uint32_t value) {
    if (packet[location] != 0) registers_.set(kFirstShaderRegister + 4 * packet[location], value);
  };
  const bool is_multi = packet.body.size() > kStride;
  uint32_t draws = is_multi ? packet[kCount] : 1;
  if (is_multi && packet[kCountIndirect] != 0)
    draws = std::min(draws, gpu_.memory().read_word(packet.address(kCountAddress)));
  for (uint32_t index = 0; index < draws; ++index) {
    const uint64_t offset =
        packet[kDataOffset] + (is_multi ? uint64_t{index} * packet[kStride] : 0);
    // As Vulkan's two indirect commands have them.
    const std::span<const uint32_t> words = gpu_.words(base + offset, indexed ? 5 : 4);
    registers_.set(vgt::kNumInstances, words[1]);
    tell_shader(kBaseVertexLoc, words[words.size() - 2]);
    tell_shader(kStartInstanceLoc, words.back());
    if (is_multi && packet[kDrawIndexEnable] != 0) tell_shader(kDrawIndexLoc, index);
    Geometry geometry{.first = indexed ? words[2] : 0, .count = words[0]};
    if (indexed) geometry.indices = indices(index_base_, index_count_);
    draw(geometry);
  }
}

void GraphicsPipeline::draw(Geometry geometry) {
  const RegisterFile& r = registers_;
  // Nothing is ever cleared fast, so there is nothing to do.
  if (r[cb::kMode] == cb::kEliminateFastClear) return;
  require_value(r[vgt::kRastStream], 0, "VGT_STRMOUT_CONFIG.RAST_STREAM");
  geometry.topology = topology(r[vgt::kPrimType]);
  geometry.instances = r[vgt::kNumInstances];
  geometry.last_vertex_provokes = r.has(pa::kProvokingVtxLast);
  if (geometry.indices) {
    geometry.vertex_offset = static_cast<int32_t>(r[vgt::kIndxOffset]);
  } else {
    geometry.first = r[vgt::kIndxOffset];
  }

  Draw draw{.geometry = std::move(geometry), .rasterization = rasterization(r)};
  // A driver covers the scissor with one rectangle, and no shader has a say in the colours.
  if (r[cb::kMode] == cb::kResolve && !r.model.has_ngg)
    return resolve(gpu_.memory(), color_view(r, 0), color_view(r, 1), draw.rasterization.scissor);
  if (!draw.rasterization.discard) {
    draw.depth_stencil = depth_stencil(r);
    set_color_state(r, draw);
  }
  if (r.has(vgt::kHsEn)) {
    draw.geometry.patch_vertices = r[vgt::kHsNumInputCp];
    draw.tessellation.tessellator = tessellator(r);
    draw.tessellation.levels = r.base(vgt::kTfMemoryBase);
  }
  draw.feedback = feedback();
  set_launches(gpu_, r, draw);
  const DrawResult result = gpu_.draw(draw);
  samples_passed_ += result.samples_passed;
  advance_feedback(draw, result, feedback_offsets_);
}

// Each render backend writes a count of its own, with a top bit that says it is there.
void GraphicsPipeline::write_sample_counts(isa::GpuAddress address) {
  constexpr uint64_t kWritten = uint64_t{1} << 63;
  constexpr unsigned kStride = 16;
  for (unsigned backend = 0; backend < board(gpu_.target()).render_backends; ++backend) {
    const uint64_t count = kWritten | (backend == 0 ? samples_passed_ : 0);
    gpu_.write(address + backend * kStride, std::bit_cast<std::array<uint32_t, 2>>(count));
  }
}

}  // namespace lockstep::harness::shim::gcn
