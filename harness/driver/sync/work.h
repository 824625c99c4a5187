// Gathers the bytes that one command touches, for the checker.
#pragma once

#include <list>

#include "emu/lanes/run/listener.h"
#include "emu/launch/device.h"
#include "harness/driver/resources/pixels.h"
#include "harness/driver/sync/checker.h"

namespace lockstep::harness::driver::sync {

constexpr Use transfer_read(Stages stage) {
  return {Use::Kind::kRead, {stage, VK_ACCESS_2_TRANSFER_READ_BIT}};
}
constexpr Use transfer_write(Stages stage) {
  return {Use::Kind::kWrite, {stage, VK_ACCESS_2_TRANSFER_WRITE_BIT}};
}
// Of a colour, a depth or a stencil attachment.
Use attachment_use(VkImageAspectFlags aspect, Use::Kind kind);

inline constexpr Use kIndexRead{Use::Kind::kRead,
                                {VK_PIPELINE_STAGE_2_INDEX_INPUT_BIT, VK_ACCESS_2_INDEX_READ_BIT}};
inline constexpr Use kIndirectRead{
    Use::Kind::kRead,
    {VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT, VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT}};

inline constexpr Use kCounterRead{
    Use::Kind::kRead,
    {VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT,
     VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT | VK_ACCESS_2_TRANSFORM_FEEDBACK_COUNTER_READ_BIT_EXT}};
inline constexpr Use kFeedbackWrite{
    Use::Kind::kWrite,
    {VK_PIPELINE_STAGE_2_TRANSFORM_FEEDBACK_BIT_EXT, VK_ACCESS_2_TRANSFORM_FEEDBACK_WRITE_BIT_EXT}};

Range range_of(isa::GpuAddress address, uint64_t bytes);
void append(Ranges& ranges, const Box& box);

// Does nothing unless the checker is on.
class Work {
 public:
  Work(Device& device, std::string_view kind, const Pipeline* pipeline = nullptr);

  void touch(const Use& use, isa::GpuAddress address, uint64_t bytes);
  void touch(const Use& use, const Box& box);

  // The emulator, with listeners to its shaders' accesses. Some chips fetch vertices in the shader,
  // so a read within `vertex_buffers` may be either.
  emu::Device listening(emu::Device emulator, std::span<const isa::BufferView> vertex_buffers = {});

  // Machine code does not say which kind of descriptor it reads through. A read is taken to be of
  // storage or of a sampled image, unless these say that it may be of another kind.
  void may_read_uniforms(const isa::BufferView& view) { uniform_buffers_.push_back(view); }
  void may_read_input_attachments() { has_input_attachments_ = true; }

  // What shaders do within `view` is the driver's doing, and not the program's.
  void ignore(const isa::BufferView& view) { ignored_.push_back(view); }

  // Checks all that was touched against earlier commands.
  void finish();

 private:
  class Listener final : public emu::lanes::AccessListener {
   public:
    explicit Listener(isa::Stage stage) : stage(stage) {}
    void on_access(const emu::lanes::AccessEvent& event) override;

    const isa::Stage stage;
    std::map<std::pair<emu::lanes::AccessEvent::Route, emu::lanes::AccessEvent::Kind>, Footprint>
        footprints;
  };

  Ranges& ranges_for(const Use& use);
  void collect(const Listener& listener);

  Checker& checker_;
  std::string_view kind_;
  const Pipeline* pipeline_;
  std::span<const isa::BufferView> vertex_buffers_;
  std::vector<isa::BufferView> uniform_buffers_;
  std::vector<isa::BufferView> ignored_;
  bool has_input_attachments_ = false;
  std::list<Listener> listeners_;
  std::vector<Touch> touches_;
};

}  // namespace lockstep::harness::driver::sync
