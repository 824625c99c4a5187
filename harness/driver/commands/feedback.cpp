// Transform feedback's buffers and counters.
#include <cstring>

#include "harness/driver/commands/traffic.h"
#include "harness/driver/resources/resources.h"

namespace lockstep::harness::driver {
namespace {

// A counter is read as the indirect stage begins, and written once the vertices are.
constexpr Traffic::Kind kCounting{
    "transform feedback counter",
    {sync::Use::Kind::kRead,
     {VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT | VK_PIPELINE_STAGE_2_TRANSFORM_FEEDBACK_BIT_EXT,
      VK_ACCESS_2_TRANSFORM_FEEDBACK_COUNTER_READ_BIT_EXT}},
    {sync::Use::Kind::kWrite,
     {VK_PIPELINE_STAGE_2_TRANSFORM_FEEDBACK_BIT_EXT,
      VK_ACCESS_2_TRANSFORM_FEEDBACK_COUNTER_WRITE_BIT_EXT}}};

void check_range(uint32_t first, uint32_t count) {
  if (uint64_t{first} + count > isa::kFeedbackBuffers)
    invalid("there are {} transform feedback buffers", isa::kFeedbackBuffers);
}

void CmdBindTransformFeedbackBuffersEXT(VkCommandBuffer buffer, uint32_t first, uint32_t count,
                                        const VkBuffer* buffers, const VkDeviceSize* offsets,
                                        const VkDeviceSize* sizes) {
  check_range(first, count);
  for (uint32_t i = 0; i < count; ++i) {
    const isa::BufferView view =
        from(buffers[i])->view(offsets[i], sizes != nullptr ? sizes[i] : VK_WHOLE_SIZE);
    record(buffer, [=](Execution& run) { run.feedback[first + i] = {view.address, view.bytes}; });
  }
}

template <bool kBegins>
void switch_feedback(VkCommandBuffer buffer, uint32_t first, uint32_t count,
                     const VkBuffer* counters, const VkDeviceSize* offsets) {
  check_range(first, count);
  record(buffer, [](Execution& run) {
    run.captures = kBegins;
    for (emu::raster::FeedbackBuffer& each : run.feedback) {
      if (kBegins) each.offset = 0;
    }
  });
  for (uint32_t i = 0; counters != nullptr && i < count; ++i) {
    if (!counters[i]) continue;
    record(buffer, [index = first + i, counter = counters[i],
                    place = offsets != nullptr ? offsets[i] : 0](Execution& run) {
      uint32_t& offset = run.feedback[index].offset;
      Traffic traffic(run, kCounting);
      if (kBegins) {
        std::memcpy(&offset, traffic.read(counter, place, sizeof offset).data(), sizeof offset);
      } else {
        std::memcpy(traffic.write(counter, place, sizeof offset).data(), &offset, sizeof offset);
      }
      traffic.finish();
    });
  }
}

}  // namespace

EntryPoints feedback_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(CmdBindTransformFeedbackBuffersEXT),
      LOCKSTEP_ENTRY_AS(CmdBeginTransformFeedbackEXT, switch_feedback<true>),
      LOCKSTEP_ENTRY_AS(CmdEndTransformFeedbackEXT, switch_feedback<false>),
  };
  return table;
}

}  // namespace lockstep::harness::driver
