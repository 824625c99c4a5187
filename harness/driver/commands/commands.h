// A command buffer is a list of functions, which change or use the state of one `Execution`.
#pragma once

#include <functional>

#include "harness/driver/commands/render_pass.h"
#include "harness/referee/referee.h"

namespace lockstep::harness::driver {

struct BindPoint {
  struct Set {
    const DescriptorSet* set = nullptr;
    std::vector<uint32_t> dynamic_offsets;
  };

  // What the chip's descriptors mean. The device must keep plain ones.
  uint32_t descriptor_count(uint32_t set, uint32_t binding) const;
  referee::Descriptor descriptor(uint32_t set, uint32_t binding, uint32_t element) const;

  Pipeline* bound = nullptr;
  Pipeline* pipeline = nullptr;  // The one that is bound, or its variant for the last draw.
  std::array<Set, kMaxSets> sets;
  // Commands run one by one, so pushing descriptors can change these in place.
  std::array<std::shared_ptr<DescriptorSet>, kMaxSets> pushed;
};

// What queries count. The pipeline statistics have the numbers of their bits.
enum Counter : uint8_t {
  kInputVertices,
  kInputPrimitives,
  kVertexInvocations,
  kGeometryInvocations,
  kGeometryPrimitives,
  kPrimitivesBeforeClipping,
  kPrimitivesAfterClipping,
  kFragmentInvocations,
  kPatches,
  kEvaluationInvocations,
  kComputeInvocations,
  kSamplesPassed,
  // For each stream, the primitives that transform feedback wrote and those that it was given.
  kFirstStream,
  // For each stream, the primitives that were made, whether or not transform feedback is active.
  kFirstGenerated = kFirstStream + 2 * isa::kStreams,
  kCounters = kFirstGenerated + isa::kStreams,
};

struct Execution {
  explicit Execution(Device& device) : device(device) {}

  BindPoint& at(VkPipelineBindPoint point) {
    return point == VK_PIPELINE_BIND_POINT_COMPUTE ? compute : graphics;
  }

  Device& device;
  BindPoint graphics;
  BindPoint compute;
  std::array<uint32_t, kMaxPushConstantBytes / 4> push_constants{};
  std::array<isa::BufferView, kMaxVertexBindings> vertex_buffers{};
  emu::raster::Indices indices;
  // Strides and streams are the pipeline's.
  emu::raster::FeedbackBuffers feedback;
  bool captures = false;
  GraphicsState state;
  Rendering rendering;
  std::array<uint64_t, kCounters> counts{};
  // Set while a condition that does not hold stops draws, dispatches and clears of attachments.
  bool skips_work = false;
  // Set by a command that must wait for the host. It will be run again.
  bool is_blocked = false;
};

// Throws to lose the device: an Error to be reported, or a Failure once the cause has been.
using Command = std::function<void(Execution&)>;

struct CommandBuffer : Object {
  std::vector<Command> commands;
  std::vector<Command> subpasses;  // These begin the rest of the render pass being recorded.
};

void record(VkCommandBuffer buffer, Command command);

}  // namespace lockstep::harness::driver
