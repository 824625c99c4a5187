#include "harness/driver/commands/launch.h"

#include <numeric>

#include "harness/driver/api/device.h"
#include "harness/driver/commands/draw_state.h"
#include "harness/driver/commands/observer.h"
#include "harness/driver/commands/referee.h"
#include "harness/driver/resources/descriptors.h"
#include "harness/driver/resources/resources.h"
#include "harness/driver/watch/launch.h"
#include "support/bits.h"

namespace lockstep::harness::driver {
namespace {

namespace raster = emu::raster;
using compiler::DescriptorKind;

Pipeline& bound_pipeline(const BindPoint& point) {
  if (point.pipeline == nullptr) invalid("a draw or dispatch has no pipeline");
  return *point.pipeline;
}

// That of the API's last stage before the rasterizer.
const compiler::ir::Feedback& feedback_of(Pipeline& pipeline) {
  static const compiler::ir::Feedback kNone;
  for (const isa::Stage stage :
       {isa::Stage::kGeometry, isa::Stage::kEvaluation, isa::Stage::kVertex}) {
    if (const PipelineStage* last = pipeline.find(stage)) return last->compiled.info.feedback;
  }
  return kNone;
}

// What the stages of one draw or dispatch share.
class Launcher {
 public:
  Launcher(const Execution& run, const BindPoint& point,
           const raster::FeedbackBuffers& feedback = {})
      : device_(run.device),
        pipeline_(bound_pipeline(point)),
        observer_(device_, pipeline_),
        uploader_(device_.uploads->address, device_.uploads->bytes),
        bindings_{device_.addresses.memory(), pipeline_.layout, run.push_constants} {
    for (size_t index = 0; index < pipeline_.layout.sets.size(); ++index) {
      if (const DescriptorSet* set = point.sets[index].set)
        bindings_.sets[index] = set->block->address;
    }
    bindings_.dynamic_table = upload_dynamic_table(point, feedback);
  }

  Bindings& bindings() { return bindings_; }
  emu::Device emulator() { return {bindings_.memory, observer_, device_.run_options}; }

  emu::Launch launch(isa::Stage which) {
    PipelineStage* stage = pipeline_.find(which);
    if (stage == nullptr) return {};
    if (!stage->uploaded) stage->uploaded = copy_to_heap(std::as_bytes(stage->code()));
    const StageCode code{stage->compiled, stage->code(), stage->uploaded->address};
    if (!stage->shader) stage->shader = device_.recent_shaders.load(device_.chip, code);
    return {stage->shader, device_.chip.bind(code, bindings_, uploader_)};
  }

  // One group of patches or of primitives is in flight at a time, so each ring holds the largest.
  isa::BufferView ring(compiler::OwnBuffer which) {
    constexpr std::array<uint64_t, 3> kBytes{256 << 10, 16 << 10, 5 << 20};
    const size_t index = which - compiler::kPatchRing;
    OwnedBlock& block = device_.rings.at(index);
    if (!block) block = device_.addresses.allocate_in_heap(kBytes[index]);
    return {block->address, kBytes[index]};
  }

 private:
  OwnedBlock copy_to_heap(std::span<const std::byte> bytes) {
    OwnedBlock block = device_.addresses.allocate_in_heap(bytes.size());
    std::ranges::copy(bytes, std::as_writable_bytes(block->bytes).begin());
    return block;
  }

  // The program's dynamic buffers, and after them the compiler's own.
  isa::GpuAddress upload_dynamic_table(const BindPoint& point,
                                       const raster::FeedbackBuffers& feedback) {
    const size_t words = device_.chip.descriptor_size(DescriptorKind::kStorageBuffer).stride / 4;
    std::vector<uint32_t> table(pipeline_.layout.dynamic_buffers * words);
    for (size_t index = 0; index < pipeline_.layout.sets.size(); ++index) {
      const auto& [set, offsets] = point.sets[index];
      size_t next = 0;
      for (const compiler::BindingLayout& binding : pipeline_.layout.sets[index]) {
        if (!binding.is_dynamic()) continue;
        for (uint32_t i = 0; i < binding.count && next < offsets.size(); ++i, ++next) {
          isa::BufferView view = set->dynamic_buffers[next];
          view.address = view.address + offsets[next];
          device_.chip.write_buffer(binding.kind, view,
                                    &table[(binding.dynamic_index + i) * words]);
        }
      }
    }
    const auto write = [&](uint32_t index, const isa::BufferView& view) {
      table.resize(std::max(table.size(), (index + 1) * words));
      device_.chip.write_buffer(index < compiler::kPatchRing ? DescriptorKind::kUniformBuffer
                                                             : DescriptorKind::kStorageBuffer,
                                view, &table[index * words]);
    };
    for (auto* stages : {&pipeline_.merged, &pipeline_.stages}) {
      for (PipelineStage& stage : *stages) {
        const auto bytes = std::as_bytes(std::span(stage.compiled.info.constants));
        if (bytes.empty()) continue;
        if (!stage.constants) stage.constants = copy_to_heap(bytes);
        write(compiler::constants_index(stage.stage()), {stage.constants->address, bytes.size()});
      }
    }
    if (pipeline_.find(isa::Stage::kControl) != nullptr) {
      write(compiler::kPatchRing, ring(compiler::kPatchRing));
      write(compiler::kLevelRing, ring(compiler::kLevelRing));
    }
    if (pipeline_.find(isa::Stage::kCopy) != nullptr)
      write(compiler::kGeometryRing, ring(compiler::kGeometryRing));
    if (!feedback_of(pipeline_).captures.empty()) {
      for (uint32_t i = 0; i < feedback.size(); ++i)
        write(compiler::kFirstFeedbackBuffer + i, {feedback[i].address, feedback[i].bytes});
    }
    return uploader_.upload(table);
  }

  Device& device_;
  Pipeline& pipeline_;
  PipelineObserver observer_;
  Uploader uploader_;
  Bindings bindings_;
};

void name_kinds_of_read(const Execution& run, const BindPoint& point, sync::Work& work) {
  if (!run.device.checks_barriers) return;
  const auto& sets = bound_pipeline(point).layout.sets;
  for (uint32_t set = 0; set < sets.size(); ++set) {
    for (uint32_t binding = 0; binding < sets[set].size(); ++binding) {
      const DescriptorKind kind = sets[set][binding].kind;
      if (kind == DescriptorKind::kInputAttachment) work.may_read_input_attachments();
      if (kind != DescriptorKind::kUniformBuffer && kind != DescriptorKind::kMutable) continue;
      for (uint32_t i = 0; i < point.descriptor_count(set, binding); ++i) {
        const isa::BufferView view = point.descriptor(set, binding, i).buffer;
        if (view.bytes != 0) work.may_read_uniforms(view);
      }
    }
  }
}

void require_done(emu::Outcome outcome) {
  if (outcome != emu::Outcome::kDone) throw Failure{VK_ERROR_DEVICE_LOST};
}

// What the fixed-function stages touch. Listeners are told only of what shaders do.
void touch_fixed_function(const Execution& run, const raster::Draw& draw, sync::Work& work) {
  if (const auto& indices = draw.geometry.indices) {
    const uint64_t first =
        std::min(uint64_t{draw.geometry.first} * indices->index_bytes, indices->bytes);
    work.touch(
        sync::kIndexRead, indices->address + first,
        std::min(uint64_t{draw.geometry.count} * indices->index_bytes, indices->bytes - first));
  }
  if (!run.device.checks_barriers || draw.rasterization.discard) return;
  const Rendering& rendering = run.rendering;
  const raster::DepthStencil& tests = draw.depth_stencil;
  const auto writes = [](const raster::StencilFace& face) {
    return face.write_mask != 0 &&
           std::max({face.fail, face.pass, face.depth_fail}) != raster::StencilOp::kKeep;
  };
  if (tests.depth) touch(work, rendering, rendering.depth, false);
  if (tests.depth && tests.write) touch(work, rendering, rendering.depth, true);
  if (tests.stencil) touch(work, rendering, rendering.stencil, false);
  if (tests.stencil && (writes(tests.front) || writes(tests.back)))
    touch(work, rendering, rendering.stencil, true);
  for (const raster::ColorTarget& target : draw.colors) {
    if (target.blend) touch(work, rendering, rendering.colors[target.index], false);
  }
}

raster::FeedbackBuffers feedback_buffers(const Execution& run) {
  if (!run.captures) return {};
  const compiler::ir::Feedback& wanted = feedback_of(bound_pipeline(run.graphics));
  raster::FeedbackBuffers buffers = run.feedback;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].address != isa::GpuAddress{}) buffers[i].stride = wanted.strides[i];
    buffers[i].stream = wanted.streams[i];
  }
  return buffers;
}

void advance_feedback(Execution& run, const raster::DrawResult& result, sync::Work& work) {
  if (!run.captures) return;
  for (size_t i = 0; i < run.feedback.size(); ++i) {
    raster::FeedbackBuffer& buffer = run.feedback[i];
    const uint32_t first = std::exchange(buffer.offset, result.feedback_offsets[i]);
    if (first == buffer.offset) continue;
    // Where a shader wrote them, it did so for transform feedback.
    work.ignore({buffer.address + first, buffer.offset - first});
    work.touch(sync::kFeedbackWrite, buffer.address + first, buffer.offset - first);
  }
  for (unsigned stream = 0; stream < isa::kStreams; ++stream) {
    run.counts[kFirstStream + 2 * stream] += result.captured[stream];
    run.counts[kFirstStream + 2 * stream + 1] += result.generated[stream];
  }
}

void count(Execution& run, const raster::DrawResult& result) {
  run.counts[kPatches] += result.patches;
  run.counts[kEvaluationInvocations] += result.evaluation_invocations;
  run.counts[kGeometryInvocations] += result.geometry_invocations;
  if (result.geometry_invocations != 0)
    run.counts[kGeometryPrimitives] +=
        std::reduce(result.generated.begin(), result.generated.end());
  run.counts[kInputVertices] += result.vertices;
  run.counts[kInputPrimitives] += result.primitives;
  run.counts[kVertexInvocations] += result.vertex_invocations;
  run.counts[kPrimitivesBeforeClipping] += result.generated[0];
  run.counts[kPrimitivesAfterClipping] += result.primitives_after_clipping;
  run.counts[kFragmentInvocations] += result.fragment_invocations;
  run.counts[kSamplesPassed] += result.samples_passed;
  for (unsigned stream = 0; stream < isa::kStreams; ++stream)
    run.counts[kFirstGenerated + stream] += result.generated[stream];
}

}  // namespace

void dispatch(Execution& run, const emu::Grid& grid, sync::Work& work) {
  if (run.skips_work || std::ranges::min(grid.count) == 0) return;
  if (std::ranges::max(grid.count) > kMaxWorkgroups) {
    invalid("a dispatch has more than {} workgroups along an axis", kMaxWorkgroups);
  }
  if (referee_dispatch(run, grid)) return;
  name_kinds_of_read(run, run.compute, work);
  watch::Launch watched(run, grid);
  Launcher launcher(run, run.compute);
  launcher.bindings().group_count = grid.count;
  const emu::Outcome outcome = emu::dispatch(watched.listening(work.listening(launcher.emulator())),
                                             launcher.launch(isa::Stage::kCompute), grid);
  watched.finish(outcome);
  require_done(outcome);
  run.counts[kComputeInvocations] += uint64_t{grid.count[0]} * grid.count[1] * grid.count[2] *
                                     run.compute.pipeline->stages[0].compiled.info.invocations();
}

void draw_views(Execution& run, raster::Geometry geometry, uint32_t draw_index, sync::Work& work) {
  if (run.skips_work || geometry.count == 0 || geometry.instances == 0) return;
  const GraphicsState& state = run.state;
  if (Pipeline* bound = run.graphics.bound)
    run.graphics.pipeline = &variant_of(*bound, run.device, state);
  raster::Draw draw = draw_state(run, std::move(geometry));
  const bool is_reversed = state.domain_origin == VK_TESSELLATION_DOMAIN_ORIGIN_LOWER_LEFT;
  touch_fixed_function(run, draw, work);
  name_kinds_of_read(run, run.graphics, work);
  watch::Launch watched(run,
                        watch::DrawCall{&draw.geometry, draw.rasterization.scissor, draw_index});
  for_each_bit(std::max(run.rendering.view_mask, 1u), [&](unsigned view) {
    draw.rasterization.layer = view;
    draw.tessellation.tessellator = {.clockwise = is_reversed};
    if (referee_draw(run, draw, draw_index)) return;
    draw.feedback = feedback_buffers(run);
    Launcher launcher(run, run.graphics, draw.feedback);
    Bindings& bindings = launcher.bindings();
    bindings.attributes = draw.geometry.attributes;
    bindings.colors = draw.colors;
    bindings.base_vertex =
        draw.geometry.indices ? draw.geometry.vertex_offset : draw.geometry.first;
    bindings.base_instance = draw.geometry.first_instance;
    bindings.draw_index = draw_index;
    bindings.view_index = view;
    bindings.patch_vertices = state.patch_vertices;
    if (const PipelineStage* control = run.graphics.pipeline->find(isa::Stage::kControl)) {
      draw.tessellation.tessellator = control->compiled.info.tessellation.tessellator();
      draw.tessellation.tessellator.clockwise ^= is_reversed;
      draw.tessellation.levels = launcher.ring(compiler::kLevelRing).address;
    }
    for (const isa::Stage stage : isa::kDrawStages) draw.launch(stage) = launcher.launch(stage);
    if (const PipelineStage* fragment = run.graphics.pipeline->find(isa::Stage::kFragment))
      run.device.chip.find_colors(fragment->compiled, bindings.memory, draw);
    for (const OwnedBlock& ring : run.device.rings) {
      if (ring) work.ignore({ring->address, ring->bytes.size()});
    }
    const raster::DrawResult result = raster::draw(
        watched.listening(work.listening(launcher.emulator(), run.vertex_buffers)), draw);
    if (result.outcome != emu::Outcome::kDone) watched.finish(result.outcome);
    require_done(result.outcome);
    count(run, result);
    advance_feedback(run, result, work);
  });
  watched.finish(emu::Outcome::kDone);
}

}  // namespace lockstep::harness::driver
