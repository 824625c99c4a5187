// The commands that draw and dispatch, directly or from a buffer.
#include <cstring>

#include "harness/driver/commands/launch.h"
#include "harness/driver/resources/resources.h"

namespace lockstep::harness::driver {
namespace {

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
