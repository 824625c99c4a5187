#include "harness/driver/sync/work.h"

#include "harness/driver/api/device.h"
#include "harness/driver/commands/scheduler.h"
#include "harness/driver/pipelines/pipeline.h"
#include "support/bits.h"

namespace lockstep::harness::driver::sync {
namespace {

using emu::lanes::AccessEvent;
using Route = AccessEvent::Route;

constexpr Scope kVertexFetch{VK_PIPELINE_STAGE_2_VERTEX_ATTRIBUTE_INPUT_BIT,
                             VK_ACCESS_2_VERTEX_ATTRIBUTE_READ_BIT};

// In the order of isa::Stage. All that a copy shader writes is transform feedback.
constexpr std::array<Stages, isa::kStageCount> kShaderStages{
    VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT,
    VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT,
    VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
    VK_PIPELINE_STAGE_2_TESSELLATION_CONTROL_SHADER_BIT,
    VK_PIPELINE_STAGE_2_TESSELLATION_EVALUATION_SHADER_BIT,
    VK_PIPELINE_STAGE_2_GEOMETRY_SHADER_BIT,
    VK_PIPELINE_STAGE_2_TRANSFORM_FEEDBACK_BIT_EXT};

// Machine code does not say which of two merged stages it belongs to.
Stages stages_in(const Pipeline& pipeline, isa::Stage stage) {
  const PipelineStage* first = pipeline.merged_into(stage);
  return kShaderStages[static_cast<size_t>(stage)] |
         (first != nullptr ? kShaderStages[static_cast<size_t>(first->stage())] : 0);
}

bool overlaps(Range range, std::span<const isa::BufferView> views) {
  return std::ranges::any_of(views, [&](const isa::BufferView& view) {
    const Range bound = range_of(view.address, view.bytes);
    return range.first < bound.end && bound.first < range.end;
  });
}

Use use_of(Stages stages, Route route, AccessEvent::Kind kind) {
  if (route == Route::kVertexFetch) return {Use::Kind::kRead, kVertexFetch};
  if (route == Route::kColorTarget)
    return attachment_use(VK_IMAGE_ASPECT_COLOR_BIT, Use::Kind::kWrite);
  if (kind != AccessEvent::Kind::kRead) {
    return {kind == AccessEvent::Kind::kWrite ? Use::Kind::kWrite : Use::Kind::kAtomic,
            {stages, VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT}};
  }
  return {Use::Kind::kRead,
          {stages, VK_ACCESS_2_SHADER_STORAGE_READ_BIT | VK_ACCESS_2_SHADER_SAMPLED_READ_BIT}};
}

}  // namespace

Use attachment_use(VkImageAspectFlags aspect, Use::Kind kind) {
  const bool reads = kind == Use::Kind::kRead;
  if (aspect == VK_IMAGE_ASPECT_COLOR_BIT) {
    return {
        kind,
        {VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT,
         reads ? VK_ACCESS_2_COLOR_ATTACHMENT_READ_BIT : VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT},
        true};
  }
  return {
      kind,
      {VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT,
       reads ? VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_READ_BIT
             : VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT},
      true};
}

Range range_of(isa::GpuAddress address, uint64_t bytes) {
  const uint64_t first = static_cast<uint64_t>(address) & emu::Memory::kAddressMask;
  return {first, first + bytes};
}

void append(Ranges& ranges, const Box& box) {
  for (uint32_t z = 0; z < box.extent.depth; ++z) {
    for (uint32_t y = 0; y < box.blocks().height; ++y)
      append(ranges, range_of(box.address + (box.row(y, z) - box.first), box.row_bytes()));
  }
}

void Work::Listener::on_access(const AccessEvent& event) {
  if (!event.is_device_memory() || event.speculative) return;
  Footprint& footprint = footprints[{event.route, event.kind}];
  // Neighbouring lanes mostly reach the same bytes, or the next ones.
  Range run;
  const auto add = [&](unsigned, uint64_t address, uint32_t bytes) {
    const Range range = range_of(isa::GpuAddress{address}, bytes);
    if (range.first >= run.first && range.first <= run.end) {
      run.end = std::max(run.end, range.end);
    } else {
      footprint.add(std::exchange(run, range));
    }
  };
  if (event.taps != nullptr) {
    event.for_each_range(add);
  } else {
    for_each_bit(event.lanes, [&](unsigned lane) {
      add(lane, event.address + event.offsets[lane], event.bytes);
    });
  }
  footprint.add(run);
}

Work::Work(Device& device, std::string_view kind, const Pipeline* pipeline)
    : checker_(device.scheduler->checker), kind_(kind), pipeline_(pipeline) {}

Ranges& Work::ranges_for(const Use& use) {
  for (Touch& touch : touches_) {
    if (touch.use.kind == use.kind && touch.use.scope.stages == use.scope.stages &&
        touch.use.scope.accesses == use.scope.accesses)
      return touch.ranges;
  }
  return touches_.emplace_back(Touch{use}).ranges;
}

void Work::touch(const Use& use, isa::GpuAddress address, uint64_t bytes) {
  if (checker_.is_on()) append(ranges_for(use), range_of(address, bytes));
}

void Work::touch(const Use& use, const Box& box) {
  if (checker_.is_on()) append(ranges_for(use), box);
}

emu::Device Work::listening(emu::Device emulator, std::span<const isa::BufferView> vertex_buffers) {
  if (!checker_.is_on()) return emulator;
  vertex_buffers_ = vertex_buffers;
  emulator.add_listener = [this](isa::Stage stage) -> emu::lanes::AccessListener& {
    return listeners_.emplace_back(stage);
  };
  return emulator;
}

void Work::collect(const Listener& listener) {
  const Stages stages = stages_in(*pipeline_, listener.stage);
  for (const auto& [how, footprint] : listener.footprints) {
    const auto [route, kind] = how;
    const bool shader_reads = kind == AccessEvent::Kind::kRead && route != Route::kVertexFetch;
    const bool may_fetch = shader_reads && (stages & VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT) != 0;
    Ranges ranges;
    footprint.append_to(ranges);
    for (const Range range : ranges) {
      if (overlaps(range, ignored_)) continue;
      Use use = use_of(stages, route, kind);
      if (may_fetch && overlaps(range, vertex_buffers_)) {
        use.scope.stages |= kVertexFetch.stages;
        use.scope.accesses |= kVertexFetch.accesses;
      }
      if (shader_reads && overlaps(range, uniform_buffers_))
        use.scope.accesses |= VK_ACCESS_2_UNIFORM_READ_BIT;
      if (shader_reads && route == Route::kImage && has_input_attachments_)
        use.scope.accesses |= VK_ACCESS_2_INPUT_ATTACHMENT_READ_BIT;
      append(ranges_for(use), range);
    }
  }
}

void Work::finish() {
  if (!checker_.is_on()) return;
  for (const Listener& listener : listeners_) collect(listener);
  if (!touches_.empty()) checker_.add_command(kind_, pipeline_, std::move(touches_));
}

}  // namespace lockstep::harness::driver::sync
