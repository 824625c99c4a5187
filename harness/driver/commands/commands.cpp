// Command pools and buffers, and the commands that bind things.
#include "harness/driver/commands/commands.h"

#include <unordered_map>

#include "harness/driver/api/device.h"
#include "harness/driver/pipelines/pipeline.h"
#include "harness/driver/resources/descriptors.h"
#include "harness/driver/resources/resources.h"
#include "harness/driver/watch/link.h"

namespace lockstep::harness::driver {

struct CommandPool : Object {
  std::unordered_map<VkCommandBuffer, std::unique_ptr<CommandBuffer>> buffers;
};

void record(VkCommandBuffer buffer, Command command) {
  from(buffer)->commands.push_back(std::move(command));
}

uint32_t BindPoint::descriptor_count(uint32_t set, uint32_t binding) const {
  const DescriptorSet* held = set < kMaxSets ? sets[set].set : nullptr;
  return held != nullptr && binding < held->layout->bindings.size() ? held->count(binding) : 0;
}

referee::Descriptor BindPoint::descriptor(uint32_t set, uint32_t binding, uint32_t element) const {
  if (element >= descriptor_count(set, binding)) return {};
  const auto& [held, offsets] = sets[set];
  const compiler::BindingLayout& layout = held->layout->bindings[binding];
  if (layout.kind == compiler::DescriptorKind::kInlineUniformBlock)
    return {{held->block->address + layout.offset, layout.count}};
  if (layout.is_dynamic()) {
    isa::BufferView view = held->dynamic_buffers.at(layout.dynamic_index + element);
    view.address = view.address + offsets.at(layout.dynamic_index + element);
    return {view};
  }
  const auto found = held->plain.find({binding, element});
  referee::Descriptor result = found != held->plain.end() ? found->second : referee::Descriptor();
  const std::vector<isa::Sampler>& samplers = held->layout->immutable_samplers[binding];
  if (!samplers.empty()) result.sampler = samplers[element];
  return result;
}

namespace {

VkResult CreateCommandPool(VkDevice, const VkCommandPoolCreateInfo*, Allocator,
                           VkCommandPool* pool) {
  return publish(CommandPool{}, pool);
}

template <class Unused>
VkResult clear_commands(VkCommandBuffer buffer, Unused) {
  from(buffer)->commands.clear();
  return VK_SUCCESS;
}

VkResult ResetCommandPool(VkDevice, VkCommandPool pool, VkCommandPoolResetFlags) {
  for (const auto& [handle, buffer] : from(pool)->buffers) buffer->commands.clear();
  return VK_SUCCESS;
}

VkResult AllocateCommandBuffers(VkDevice, const VkCommandBufferAllocateInfo* info,
                                VkCommandBuffer* handles) {
  for (VkCommandBuffer& handle : std::span(handles, info->commandBufferCount)) {
    auto buffer = std::make_unique<CommandBuffer>();
    handle = to_handle(buffer.get());
    from(info->commandPool)->buffers.emplace(handle, std::move(buffer));
  }
  return VK_SUCCESS;
}

void FreeCommandBuffers(VkDevice, VkCommandPool pool, uint32_t count,
                        const VkCommandBuffer* buffers) {
  for (VkCommandBuffer buffer : std::span(buffers, count)) from(pool)->buffers.erase(buffer);
}

void CmdExecuteCommands(VkCommandBuffer buffer, uint32_t count, const VkCommandBuffer* others) {
  for (VkCommandBuffer other : std::span(others, count)) {
    for (const Command& command : from(other)->commands) record(buffer, command);
  }
}

void CmdBindPipeline(VkCommandBuffer buffer, VkPipelineBindPoint point, VkPipeline pipeline) {
  record(buffer, [=](Execution& run) {
    run.at(point).bound = run.at(point).pipeline = from(pipeline);
    if (point == VK_PIPELINE_BIND_POINT_GRAPHICS) from(pipeline)->graphics.bind(run.state);
  });
}

void CmdBindDescriptorSets(VkCommandBuffer buffer, VkPipelineBindPoint point, VkPipelineLayout,
                           uint32_t first, uint32_t count, const VkDescriptorSet* sets,
                           uint32_t offset_count, const uint32_t* offsets) {
  const uint32_t* const offsets_end = offsets + offset_count;
  for (uint32_t i = 0; i < count; ++i) {
    BindPoint::Set bound{from(sets[i])};
    if (bound.set != nullptr) bound.dynamic_offsets.resize(bound.set->dynamic_buffers.size());
    for (uint32_t& offset : bound.dynamic_offsets) offset = offsets != offsets_end ? *offsets++ : 0;
    record(buffer, [=](Execution& run) { run.at(point).sets.at(first + i) = bound; });
  }
}

void CmdPushConstants(VkCommandBuffer buffer, VkPipelineLayout, VkShaderStageFlags, uint32_t offset,
                      uint32_t size, const void* values) {
  const auto* first = static_cast<const uint8_t*>(values);
  record(buffer, [offset, bytes = std::vector(first, first + size)](Execution& run) {
    if (offset + bytes.size() > kMaxPushConstantBytes) {
      invalid("push constants end at byte {}, past {}", offset + bytes.size(),
              kMaxPushConstantBytes);
    }
    std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(run.push_constants.data()) + offset);
  });
}

void CmdBindVertexBuffers2(VkCommandBuffer buffer, uint32_t first, uint32_t count,
                           const VkBuffer* buffers, const VkDeviceSize* offsets,
                           const VkDeviceSize* sizes, const VkDeviceSize* strides) {
  for (uint32_t i = 0; i < count; ++i) {
    isa::BufferView view;
    if (buffers[i]) view = from(buffers[i])->view(offsets[i], sizes ? sizes[i] : VK_WHOLE_SIZE);
    const auto stride = strides != nullptr ? std::optional(strides[i]) : std::nullopt;
    record(buffer, [=](Execution& run) {
      run.vertex_buffers.at(first + i) = view;
      if (stride) run.state.strides[first + i] = *stride;
    });
  }
}

void CmdBindVertexBuffers(VkCommandBuffer buffer, uint32_t first, uint32_t count,
                          const VkBuffer* buffers, const VkDeviceSize* offsets) {
  CmdBindVertexBuffers2(buffer, first, count, buffers, offsets, nullptr, nullptr);
}

void CmdBindIndexBuffer(VkCommandBuffer buffer, VkBuffer source, VkDeviceSize offset,
                        VkIndexType type) {
  const isa::BufferView view = from(source)->view(offset);
  const uint8_t size = type == VK_INDEX_TYPE_UINT32 ? 4 : type == VK_INDEX_TYPE_UINT16 ? 2 : 1;
  record(buffer, [=](Execution& run) { run.indices = {view.address, view.bytes, size}; });
}

void CmdBeginConditionalRenderingEXT(VkCommandBuffer buffer,
                                     const VkConditionalRenderingBeginInfoEXT* info) {
  record(buffer, [condition = *info](Execution& run) {
    const bool is_inverted = (condition.flags & VK_CONDITIONAL_RENDERING_INVERTED_BIT_EXT) != 0;
    const bool is_zero = std::ranges::max(from(condition.buffer)->bytes(condition.offset, 4)) == 0;
    run.skips_work = is_zero != is_inverted;
  });
}

void CmdEndConditionalRenderingEXT(VkCommandBuffer buffer) {
  record(buffer, [](Execution& run) { run.skips_work = false; });
}

void CmdBeginDebugUtilsLabelEXT(VkCommandBuffer buffer, const VkDebugUtilsLabelEXT* label) {
  record(buffer, [name = std::string(label->pLabelName)](Execution& run) {
    if (run.device.link) run.device.link->labels.push_back(name);
  });
}

void CmdEndDebugUtilsLabelEXT(VkCommandBuffer buffer) {
  record(buffer, [](Execution& run) {
    if (run.device.link && !run.device.link->labels.empty()) run.device.link->labels.pop_back();
  });
}

}  // namespace

EntryPoints commands_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(CreateCommandPool),
      LOCKSTEP_ENTRY_AS(DestroyCommandPool, destroy),
      LOCKSTEP_ENTRY(ResetCommandPool),
      LOCKSTEP_NO_EFFECT(TrimCommandPool),
      LOCKSTEP_ENTRY(AllocateCommandBuffers),
      LOCKSTEP_ENTRY(FreeCommandBuffers),
      LOCKSTEP_ENTRY_AS(BeginCommandBuffer, clear_commands),
      LOCKSTEP_ENTRY_AS(ResetCommandBuffer, clear_commands),
      LOCKSTEP_NO_EFFECT(EndCommandBuffer),
      LOCKSTEP_ENTRY(CmdExecuteCommands),
      LOCKSTEP_ENTRY(CmdBindPipeline),
      LOCKSTEP_ENTRY(CmdBindDescriptorSets),
      LOCKSTEP_ENTRY(CmdPushConstants),
      LOCKSTEP_ENTRY(CmdBindVertexBuffers),
      LOCKSTEP_ENTRY(CmdBindVertexBuffers2),
      LOCKSTEP_ENTRY(CmdBindIndexBuffer),
      LOCKSTEP_ENTRY(CmdBeginConditionalRenderingEXT),
      LOCKSTEP_ENTRY(CmdEndConditionalRenderingEXT),
      LOCKSTEP_NO_EFFECT(CmdSetDeviceMask),
      LOCKSTEP_ENTRY(CmdBeginDebugUtilsLabelEXT),
      LOCKSTEP_ENTRY(CmdEndDebugUtilsLabelEXT),
      LOCKSTEP_NO_EFFECT(CmdInsertDebugUtilsLabelEXT),
  };
  return table;
}

}  // namespace lockstep::harness::driver
