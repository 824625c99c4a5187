// Draws and dispatches: from bound state to the emulator.
#include <cstring>
#include <numeric>

#include "emu/launch/dispatch.h"
#include "harness/driver/api/device.h"
#include "harness/driver/commands/commands.h"
#include "harness/driver/commands/observer.h"
#include "harness/driver/commands/referee.h"
#include "harness/driver/resources/descriptors.h"
#include "harness/driver/resources/resources.h"
#include "harness/driver/sync/work.h"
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
    if (!stage->shader) stage->shader = device_.chip.load(code);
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

void require_done(emu::Outcome outcome) {
  if (outcome != emu::Outcome::kDone) throw Failure{VK_ERROR_DEVICE_LOST};
}

void dispatch(Execution& run, const emu::Grid& grid, sync::Work& work) {
  if (run.skips_work || std::ranges::min(grid.count) == 0) return;
  if (std::ranges::max(grid.count) > kMaxWorkgroups) {
    invalid("a dispatch has more than {} workgroups along an axis", kMaxWorkgroups);
  }
  if (referee_dispatch(run, grid)) return;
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

std::vector<raster::VertexAttribute> attributes(const Execution& run) {
  std::vector<raster::VertexAttribute> attributes;
  for (auto [fetch, binding, offset] : run.state.attributes) {
    const isa::BufferView& buffer = run.vertex_buffers[binding];
    fetch.address = buffer.address + offset;
    fetch.bytes = buffer.bytes - std::min<uint64_t>(offset, buffer.bytes);
    fetch.stride = run.state.strides[binding];
    attributes.push_back(fetch);
  }
  return attributes;
}

raster::Rectangle intersect(const VkRect2D& a, const VkRect2D& b) {
  const int32_t x = std::max(a.offset.x, b.offset.x);
  const int32_t y = std::max(a.offset.y, b.offset.y);
  const auto size = [](int64_t first, int64_t a_end, int64_t b_end) {
    return static_cast<uint32_t>(std::max<int64_t>(std::min(a_end, b_end) - first, 0));
  };
  return {x, y, size(x, int64_t{a.offset.x} + a.extent.width, int64_t{b.offset.x} + b.extent.width),
          size(y, int64_t{a.offset.y} + a.extent.height, int64_t{b.offset.y} + b.extent.height)};
}

raster::Rasterization rasterization(const Execution& run) {
  const GraphicsState& state = run.state;
  const auto window = [&](uint32_t index) {
    return raster::Window{std::bit_cast<raster::Viewport>(state.viewports[index]),
                          intersect(state.scissors[index], run.rendering.area)};
  };
  std::vector<raster::Window> more_windows;
  for (uint32_t i = 1; i < state.viewport_count; ++i) more_windows.push_back(window(i));
  return {.viewport = window(0).viewport,
          .scissor = window(0).scissor,
          .discard = state.discard != VK_FALSE,
          .depth_clamp = state.depth_clamp != VK_FALSE,
          .depth_clip = state.depth_clip.value_or(!state.depth_clamp) != VK_FALSE,
          .depth_from_minus_one = state.depth_from_minus_one != VK_FALSE,
          .polygon_mode = static_cast<raster::PolygonMode>(state.polygon_mode),
          .cull_front = (state.cull_mode & VK_CULL_MODE_FRONT_BIT) != 0,
          .cull_back = (state.cull_mode & VK_CULL_MODE_BACK_BIT) != 0,
          .front_is_clockwise = state.front_face == VK_FRONT_FACE_CLOCKWISE,
          .depth_bias = state.depth_bias_enabled ? std::optional(state.depth_bias) : std::nullopt,
          .line_width = state.line_width,
          .bresenham_lines = state.line_mode == VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT,
          .samples = static_cast<uint8_t>(state.samples),
          .sample_mask = state.sample_mask,
          .per_sample = state.per_sample(),
          .alpha_to_coverage = state.alpha_to_coverage != VK_FALSE,
          .alpha_to_one = state.alpha_to_one != VK_FALSE,
          .more_windows = std::move(more_windows)};
}

raster::StencilFace stencil_face(const GraphicsState& state, unsigned face) {
  const VkStencilOpState& ops = state.stencil_ops[face];
  return {static_cast<raster::StencilOp>(ops.failOp),
          static_cast<raster::StencilOp>(ops.passOp),
          static_cast<raster::StencilOp>(ops.depthFailOp),
          static_cast<isa::CompareOp>(ops.compareOp),
          static_cast<uint8_t>(state.compare_masks[face]),
          static_cast<uint8_t>(state.write_masks[face]),
          static_cast<uint8_t>(state.references[face])};
}

raster::DepthStencil depth_stencil(const Execution& run) {
  const GraphicsState& state = run.state;
  const Rendering& rendering = run.rendering;
  raster::DepthStencil result{.is_read_by_shader = rendering.reads_depth_stencil};
  if (rendering.depth.view != nullptr && (state.depth_test || state.bounds_test)) {
    result.depth = rendering.depth.view->view(VK_IMAGE_ASPECT_DEPTH_BIT);
    if (state.depth_test) result.compare = static_cast<isa::CompareOp>(state.depth_compare);
    result.write = state.depth_test && state.depth_write;
    if (state.bounds_test) result.bounds = state.depth_bounds;
  }
  if (rendering.stencil.view != nullptr && state.stencil_test) {
    result.stencil = rendering.stencil.view->view(VK_IMAGE_ASPECT_STENCIL_BIT);
    result.front = stencil_face(state, 0);
    result.back = stencil_face(state, 1);
  }
  return result;
}

raster::BlendEquation equation(VkBlendFactor source, VkBlendFactor destination, VkBlendOp op) {
  return {static_cast<raster::BlendFactor>(source), static_cast<raster::BlendFactor>(destination),
          static_cast<raster::BlendOp>(op)};
}

std::vector<raster::ColorTarget> colors(const Rendering& rendering, const GraphicsState& state) {
  std::vector<raster::ColorTarget> targets;
  for (unsigned i = 0; i < std::min(rendering.colors.size(), state.blends.size()); ++i) {
    const VkColorBlendEquationEXT& blend = state.equations[i];
    const auto mask = static_cast<uint8_t>(state.color_writes[i] ? state.color_masks[i] : 0);
    if (rendering.colors[i].view == nullptr || mask == 0) continue;
    targets.push_back(
        {i, rendering.colors[i].view->view(VK_IMAGE_ASPECT_COLOR_BIT), mask,
         state.blends[i] != VK_FALSE,
         equation(blend.srcColorBlendFactor, blend.dstColorBlendFactor, blend.colorBlendOp),
         equation(blend.srcAlphaBlendFactor, blend.dstAlphaBlendFactor, blend.alphaBlendOp)});
  }
  return targets;
}

// What the fixed-function stages touch that no listener hears of.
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
}

void draw_views(Execution& run, raster::Geometry geometry, uint32_t draw_index, sync::Work& work) {
  if (run.skips_work || geometry.count == 0 || geometry.instances == 0) return;
  const GraphicsState& state = run.state;
  if (Pipeline* bound = run.graphics.bound)
    run.graphics.pipeline = &variant_of(*bound, run.device, state);
  geometry.topology = static_cast<raster::Topology>(state.topology);
  geometry.last_vertex_provokes =
      state.provoking_vertex == VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT;
  geometry.attributes = attributes(run);
  geometry.patch_vertices = state.patch_vertices;
  raster::Draw draw{.geometry = std::move(geometry),
                    .rasterization = rasterization(run),
                    .depth_stencil = depth_stencil(run),
                    .colors = colors(run.rendering, state),
                    .blend_constants = state.blend_constants};
  if (state.logic_op_enabled) draw.logic_op = state.logic_op;
  const bool is_reversed = state.domain_origin == VK_TESSELLATION_DOMAIN_ORIGIN_LOWER_LEFT;
  touch_fixed_function(run, draw, work);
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

void draw(Execution& run, const VkDrawIndirectCommand& command, uint32_t draw_index,
          sync::Work& work) {
  draw_views(run,
             {.first = command.firstVertex,
              .count = command.vertexCount,
              .first_instance = command.firstInstance,
              .instances = command.instanceCount},
             draw_index, work);
}

void draw(Execution& run, const VkDrawIndexedIndirectCommand& command, uint32_t draw_index,
          sync::Work& work) {
  run.indices.restart = run.state.primitive_restart;
  draw_views(run,
             {.first = command.firstIndex,
              .count = command.indexCount,
              .first_instance = command.firstInstance,
              .instances = command.instanceCount,
              .vertex_offset = command.vertexOffset,
              .indices = run.indices},
             draw_index, work);
}

template <class T>
T read(VkBuffer buffer, VkDeviceSize offset, sync::Work& work,
       const sync::Use& use = sync::kIndirectRead) {
  work.touch(use, from(buffer)->address + offset, sizeof(T));
  T value;
  std::memcpy(&value, from(buffer)->bytes(offset, sizeof value).data(), sizeof value);
  return value;
}

template <class Launch>
void record_launch(VkCommandBuffer buffer, VkPipelineBindPoint point, Launch launch) {
  record(buffer, [=](Execution& run) {
    sync::Work work(run.device, point == VK_PIPELINE_BIND_POINT_COMPUTE ? "dispatch" : "draw",
                    run.at(point).pipeline);
    launch(run, work);
    work.finish();
  });
}

void CmdDispatchBase(VkCommandBuffer buffer, uint32_t base_x, uint32_t base_y, uint32_t base_z,
                     uint32_t x, uint32_t y, uint32_t z) {
  record_launch(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, [=](Execution& run, sync::Work& work) {
    dispatch(run, {{x, y, z}, {base_x, base_y, base_z}}, work);
  });
}

void CmdDispatch(VkCommandBuffer buffer, uint32_t x, uint32_t y, uint32_t z) {
  CmdDispatchBase(buffer, 0, 0, 0, x, y, z);
}

void CmdDispatchIndirect(VkCommandBuffer buffer, VkBuffer source, VkDeviceSize offset) {
  record_launch(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, [=](Execution& run, sync::Work& work) {
    dispatch(run, {read<std::array<uint32_t, 3>>(source, offset, work)}, work);
  });
}

template <class DrawCommand>
void record_draw(VkCommandBuffer buffer, const DrawCommand& command, uint32_t draw_index) {
  record_launch(buffer, VK_PIPELINE_BIND_POINT_GRAPHICS,
                [=](Execution& run, sync::Work& work) { draw(run, command, draw_index, work); });
}

// A direct draw's arguments are the members of an indirect one's command.
template <class DrawCommand, class... Arguments>
void draw_direct(VkCommandBuffer buffer, Arguments... arguments) {
  record_draw(buffer, DrawCommand{arguments...}, 0);
}

template <class DrawCommand>
void draw_counted(VkCommandBuffer buffer, VkBuffer source, VkDeviceSize offset, VkBuffer counter,
                  VkDeviceSize counter_offset, uint32_t most, uint32_t stride) {
  record_launch(buffer, VK_PIPELINE_BIND_POINT_GRAPHICS, [=](Execution& run, sync::Work& work) {
    const uint32_t count =
        counter ? std::min(read<uint32_t>(counter, counter_offset, work), most) : most;
    for (uint32_t i = 0; i < count; ++i) {
      draw(run, read<DrawCommand>(source, offset + uint64_t{i} * stride, work), i, work);
    }
  });
}

template <class DrawCommand>
void draw_indirect(VkCommandBuffer buffer, VkBuffer source, VkDeviceSize offset, uint32_t count,
                   uint32_t stride) {
  draw_counted<DrawCommand>(buffer, source, offset, VK_NULL_HANDLE, 0, count, stride);
}

void CmdDrawIndirectByteCountEXT(VkCommandBuffer buffer, uint32_t instances,
                                 uint32_t first_instance, VkBuffer counter, VkDeviceSize offset,
                                 uint32_t skipped, uint32_t stride) {
  if (stride == 0) invalid("a draw by byte count has no stride");
  record_launch(buffer, VK_PIPELINE_BIND_POINT_GRAPHICS, [=](Execution& run, sync::Work& work) {
    const auto bytes = read<uint32_t>(counter, offset, work, sync::kCounterRead);
    const uint32_t vertices = (bytes - std::min(bytes, skipped)) / stride;
    draw(run, VkDrawIndirectCommand{vertices, instances, 0, first_instance}, 0, work);
  });
}

template <class Info>
const Info& element(const Info* first, uint32_t index, uint32_t stride) {
  return *reinterpret_cast<const Info*>(reinterpret_cast<const char*>(first) +
                                        size_t{index} * stride);
}

void CmdDrawMultiEXT(VkCommandBuffer buffer, uint32_t count, const VkMultiDrawInfoEXT* draws,
                     uint32_t instances, uint32_t first_instance, uint32_t stride) {
  for (uint32_t i = 0; i < count; ++i) {
    const VkMultiDrawInfoEXT& info = element(draws, i, stride);
    const VkDrawIndirectCommand command{info.vertexCount, instances, info.firstVertex,
                                        first_instance};
    record_draw(buffer, command, i);
  }
}

void CmdDrawMultiIndexedEXT(VkCommandBuffer buffer, uint32_t count,
                            const VkMultiDrawIndexedInfoEXT* draws, uint32_t instances,
                            uint32_t first_instance, uint32_t stride,
                            const int32_t* vertex_offset) {
  for (uint32_t i = 0; i < count; ++i) {
    const VkMultiDrawIndexedInfoEXT& info = element(draws, i, stride);
    const VkDrawIndexedIndirectCommand command{
        info.indexCount, instances, info.firstIndex,
        vertex_offset != nullptr ? *vertex_offset : info.vertexOffset, first_instance};
    record_draw(buffer, command, i);
  }
}

}  // namespace

EntryPoints launch_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(CmdDispatch),
      LOCKSTEP_ENTRY(CmdDispatchBase),
      LOCKSTEP_ENTRY(CmdDispatchIndirect),
      LOCKSTEP_ENTRY_AS(CmdDraw, draw_direct<VkDrawIndirectCommand>),
      LOCKSTEP_ENTRY_AS(CmdDrawIndexed, draw_direct<VkDrawIndexedIndirectCommand>),
      LOCKSTEP_ENTRY_AS(CmdDrawIndirect, draw_indirect<VkDrawIndirectCommand>),
      LOCKSTEP_ENTRY_AS(CmdDrawIndexedIndirect, draw_indirect<VkDrawIndexedIndirectCommand>),
      LOCKSTEP_ENTRY_AS(CmdDrawIndirectCount, draw_counted<VkDrawIndirectCommand>),
      LOCKSTEP_ENTRY_AS(CmdDrawIndexedIndirectCount, draw_counted<VkDrawIndexedIndirectCommand>),
      LOCKSTEP_ENTRY(CmdDrawIndirectByteCountEXT),
      LOCKSTEP_ENTRY(CmdDrawMultiEXT),
      LOCKSTEP_ENTRY(CmdDrawMultiIndexedEXT),
  };
  return table;
}

}  // namespace lockstep::harness::driver
