#include "isa/adreno/registers.h"

#include <algorithm>

#include "isa/adreno/formats.h"
#include "support/error.h"

namespace lockstep::isa::adreno {
namespace {

using namespace regs;

constexpr uint32_t kCodeUnitBytes = 128;
constexpr unsigned kMaxAttributes = 32, kMaxOutputs = 32, kMaxPrefetches = 4;
// SP_GS_PRIM_SIZE stops counting at this many words, so such a vertex gets room for all of the
// varyings and the built-in outputs.
constexpr uint32_t kLargeVertex = 64, kMaxChainedWords = kMaxVaryings + 32;

}  // namespace

void Registers::write(uint32_t offset, uint32_t value) {
  words_[offset] = value;
  if (offset == kVpcCaptureData) words_[kCaptureProgram + next_capture_++] = value;
  if (offset != kVpcCaptureControl) return;
  next_capture_ = kCaptureAddress.of(value);
  if (kResetsCaptures.of(value) != 0) std::fill_n(&words_[kCaptureProgram], kCaptureWords, 0);
}

Stage Registers::last_stage() const {
  if (is_enabled(Stage::kGeometry)) return Stage::kGeometry;
  return is_enabled(Stage::kEvaluation) ? Stage::kEvaluation : Stage::kVertex;
}

bool LaunchDecoder::is_enabled(Stage stage) {
  return flag(kIsEnabled + registers_.map().of(stage).config);
}

uint64_t LaunchDecoder::code_bytes(const StageRegisters& stage) {
  return uint64_t{read(kCodeLength + stage.config)} * kCodeUnitBytes;
}

ShaderControl LaunchDecoder::control(Stage which) {
  const StageRegisters& stage = registers_.map().of(which);
  const bool has_wave128 = which == Stage::kCompute || which == Stage::kFragment;
  const StageRegisters& leader = has_wave128 ? stage : registers_.map().vertex;
  if (!flag({leader.control, leader.merged_registers}))
    unsupported("only merged registers are emulated, and register {:#x} is {:#x}", leader.control,
                registers_[leader.control]);
  if (!flag(kConstantDemotion)) unsupported("only constant demotion is emulated");
  if (flag(kFirstOffset + stage.first_offset))
    unsupported("a shader that starts after its first instruction is not emulated");
  return {.registers = byte(kFullFootprint + stage.control),
          .branch_stack = byte(kBranchStack + stage.control),
          .wave128 = has_wave128 && flag(kWave128 + stage.control),
          .constant_length = static_cast<uint16_t>(4 * read(kConstantLength + stage.constants)),
          .private_bytes = read(kPrivateSize + stage.first_offset) * kPrivateGranule,
          .early_preamble = flag({stage.control, stage.early_preamble}),
          .model = registers_.map().model};
}

ComputeState LaunchDecoder::compute() {
  const RegisterMap& map = registers_.map();
  const auto is_offset = [&](Field offset) { return flag(offset + map.compute_range); };
  if (read(kWorkgroupSizeId + map.compute_ids) != kNoRegister ||
      read(kWorkgroupOffsetId + map.compute_ids) != kNoRegister ||
      std::ranges::any_of(kGlobalOffsets, is_offset)) {
    unsupported("OpenCL's launch state is not emulated");
  }
  const auto size = [&](unsigned axis) {
    return read(kLocalSizeLessOne[axis] + map.compute_range) + 1;
  };
  return {.control = control(Stage::kCompute),
          .local_size = {size(0), size(1), size(2)},
          .shared_size = byte(kSharedSize),
          .workgroup_id = byte(kWorkgroupId + map.compute_ids),
          .local_id = byte(kLocalId + map.compute_ids),
          .local_index = byte(kLocalIndex + map.compute_index)};
}

void LaunchDecoder::add_attributes(VertexState& state) {
  if (!flag(kAddsVertexOffset)) unsupported("a vertex id without its offset is not emulated");
  state.vertex_id = byte(kVertexId);
  state.instance_id = byte(kInstanceId);
  state.view_id = byte(kViewId);
  if (flag(kAddsInstanceOffset) && state.instance_id != kNoRegister)
    state.instance_offset = read({kVfdInstanceOffset, 0, 32});
  const uint32_t attributes = read(kAttributeCount);
  if (attributes > kMaxAttributes) invalid("a vertex shader cannot have {} attributes", attributes);
  for (unsigned n = 0; n < attributes; ++n)
    state.attributes.push_back({byte(kAttributeRegister + n), byte(kAttributeMask + n)});
}

// HS and GS find their header and ids where the stage before them was given those.
void LaunchDecoder::add_chain(VertexState& state, unsigned patch_vertices) {
  const bool tessellates = is_enabled(Stage::kControl);
  const bool is_of_hull =
      tessellates && (state.stage == Stage::kVertex || state.stage == Stage::kControl);
  state.primitive_id = byte(tessellates && !is_of_hull ? kDomainPrimitiveId : kVertexPrimitiveId);
  if (is_of_hull || is_enabled(Stage::kGeometry)) {
    const Stage consumer = is_of_hull ? Stage::kControl : Stage::kGeometry;
    state.header = byte(is_of_hull ? kHullHeader : kGeometryHeader);
    if (state.stage != consumer) state.chains_to = consumer;
  }
  if (is_of_hull) state.relative_patch = byte(kHullPatch);
  if (state.stage == Stage::kControl) {
    fields_.push_back(patch_vertices);
    state.input_bytes = divide_up(16 * read(kPatchInputSlots), std::max(patch_vertices, 1U));
    state.output_vertices = read(kPatchOutputVertices);
  } else if (state.stage == Stage::kEvaluation) {
    state.relative_patch = byte(kDomainPatch);
    state.tess_coord = byte(kTessU);
    if (state.tess_coord != kNoRegister && byte(kTessV) != state.tess_coord + 1)
      unsupported("a tessellation coordinate in registers that lie apart is not emulated");
  } else if (state.stage == Stage::kGeometry) {
    const uint32_t words = read(kGeometryInputWords);
    state.input_bytes = 4 * (words < kLargeVertex ? align_up(words, 4U) : kMaxChainedWords);
    state.output_vertices = read(kLastEmittedVertex) + 1;
    state.invocations = read(kLastInvocation) + 1;
    state.output_corners = std::min(read(kGeometryOutput) + 1, 3U);
    state.vertex_flags = byte(kVertexFlags + output_registers(state.stage).count);
  }
}

void LaunchDecoder::add_outputs(VertexState& state) {
  const OutputRegisters own = output_registers(state.stage);
  state.position = byte(kPositionLocation + own.pack);
  state.point_size = byte(kPointSizeLocation + own.pack);
  state.layer = byte(kLayerLocation + own.layer);
  state.viewport = byte(kViewportLocation + own.layer);
  state.distances = {byte(kDistanceLocations[0] + own.clip),
                     byte(kDistanceLocations[1] + own.clip)};
  state.clip_mask = byte(kClipMask + own.masks);
  state.cull_mask = byte(kCullMask + own.masks);
  const uint32_t outputs = read(kOutputCount + own.count);
  if (outputs > kMaxOutputs) invalid("a shader cannot have {} outputs", outputs);
  for (unsigned n = 0; n < outputs; ++n) {
    const uint32_t word = own.count + n / 2;
    state.outputs.push_back({byte(kOutputRegister[n % 2] + word), byte(kOutputMask[n % 2] + word),
                             byte(packed(kOutputLocation + own.count, n))});
  }
}

void LaunchDecoder::add_captures(VertexState& state) {
  if (!flag(kBufferStreams)) return;
  for (unsigned n = 0; n < 2 * kCaptureWords; ++n) {
    if (!flag(kIsCaptured[n % 2] + n / 2)) continue;
    state.captures.push_back({static_cast<uint16_t>(n % kMaxVaryings),
                              byte(kCaptureBuffer[n % 2] + n / 2),
                              static_cast<uint16_t>(4 * read(kCaptureOffset[n % 2] + n / 2))});
  }
}

VertexState LaunchDecoder::vertex(Stage stage, unsigned patch_vertices) {
  VertexState state{.control = control(stage), .stage = stage};
  if (stage == Stage::kVertex) add_attributes(state);
  add_chain(state, patch_vertices);
  if (!state.chains_to && stage != Stage::kControl) {
    add_outputs(state);
    add_captures(state);
  }
  return state;
}

void LaunchDecoder::add_inputs(FragmentState& state) {
  const auto input = [&](Field field) { return byte(field + registers_.map().fragment_inputs); };
  if (input(kLineLength) != kNoRegister || input(kShadingRate) != kNoRegister)
    unsupported("a fragment shader's line length and shading rate are not emulated");
  state.face = input(kFace);
  state.sample_id = input(kSampleId);
  state.sample_mask = input(kSampleMaskIn);
  state.center_rhw = input(kCenterRhw);
  state.perspective_pixel = input(kPerspectivePixel);
  state.perspective_centroid = input(kPerspectiveCentroid);
  state.perspective_sample = input(kPerspectiveSample);
  state.linear_pixel = input(kLinearPixel);
  state.linear_centroid = input(kLinearCentroid);
  state.linear_sample = input(kLinearSample);
  state.xy = input(kXy);
  state.zw = input(kZw);

  // After GS, the id is a varying like any other.
  if (!is_enabled(Stage::kGeometry)) state.primitive_id = byte(kPrimitiveIdLocation);
  const uint32_t varyings = std::min(read(kVaryingCount), kMaxVaryings);
  for (unsigned word = 0; word < varyings; ++word) {
    const uint32_t replacement = read(packed(kReplacement, word));
    if (replacement > kPointT || read(packed(kInterpolation, word)) == kInterpolatedAsOne)
      unsupported("the mode of varying {} is not emulated", word);
    if (replacement != kNotReplaced)
      (replacement == kPointS ? state.point_s : state.point_t) = word;
  }
}

void LaunchDecoder::add_prefetches(FragmentState& state) {
  const uint32_t count = read(kPrefetchCount);
  if (count > kMaxPrefetches) invalid("a shader cannot have {} prefetches", count);
  if (flag(kPrefetchIsOutput)) unsupported("a prefetch that is the colour is not emulated");
  state.prefetch_ends_quads = flag(kPrefetchEndsQuads);
  const PrefetchFields& fields = registers_.map().prefetch;
  for (unsigned n = 0; n < count; ++n) {
    const auto part = [&](Field field) { return byte(field + (kSpFsPrefetches + n)); };
    if (part(fields.command) != kPrefetchSamples)
      unsupported("a prefetch that gathers is not emulated");
    FragmentState::Prefetch fetch{.varying = part(fields.varying),
                                  .first = part(fields.first),
                                  .write_mask = part(fields.write_mask),
                                  .half = part(fields.half) != 0,
                                  .bindless = part(fields.bindless) != 0,
                                  .texture = part(fields.texture),
                                  .sampler = part(fields.sampler)};
    if (fetch.bindless) {
      fetch.texture_base = std::exchange(fetch.texture, read(kPrefetchTexture + n));
      fetch.sampler_base = std::exchange(fetch.sampler, read(kPrefetchSampler + n));
    }
    state.prefetches.push_back(fetch);
  }
}

void LaunchDecoder::add_outputs(FragmentState& state) {
  const bool has_second_source = flag(kHasSecondSource);
  const uint32_t count = std::max(read(kColorCount), has_second_source ? 2U : 0U);
  for (unsigned n = 0; n < std::min<size_t>(count, state.colors.size()); ++n) {
    if (!flag(packed(kRenderComponents, n))) continue;
    const unsigned target = has_second_source ? 0 : n;
    const bool is_signed = flag(kColorIsSigned + target);
    state.colors[n] = {.first = byte(kColorRegister + n),
                       .half = flag(kColorIsHalf + n),
                       .integer = flag(kColorIsUnsigned + target) || is_signed,
                       .is_signed = is_signed};
    const uint32_t code = read(kColorTargetFormat + target);
    state.colors[n].components = code == 0 ? 0 : low_bits(decode_format({code}).channel_count());
  }
  if (const uint32_t aliased = registers_.map().aliased_components;
      aliased != 0 && flag({aliased - 1, 0}))
    state.aliased_components = read({aliased, 0, 32});
  state.depth_out = byte(kDepthOut);
  state.sample_mask_out = byte(kSampleMaskOut);
  state.stencil_out = byte(kStencilOut);
}

FragmentState LaunchDecoder::fragment() {
  FragmentState state{.control = control(Stage::kFragment),
                      .pix_lod_enable = flag(kPixLodEnable),
                      .lod_pix_mask = flag(kLodPixMask),
                      .samples = static_cast<uint8_t>(1 << read(kLog2ShaderSamples)),
                      .per_sample = flag(kPerSample),
                      .early_tests = read(kDepthTestMode) == kEarlyDepthTest};
  add_inputs(state);
  add_prefetches(state);
  add_outputs(state);
  return state;
}

}  // namespace lockstep::isa::adreno
