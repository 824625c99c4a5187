// The descriptors that one launch's shaders declare, as a capture has them.
#pragma once

#include "harness/driver/commands/commands.h"
#include "harness/driver/watch/resources.h"
#include "harness/driver/watch/source.h"

namespace lockstep::harness::driver::watch {

class Bindings {
 public:
  // Before the launch. It saves what the shaders may write.
  Bindings(const BindPoint& point, LaunchMemory& memory);

  // After it. The descriptors of buffers are filled in once `resources` places those.
  void add_to(script::Capture& capture, Resources& resources);

 private:
  struct Slot {
    const compiler::frontend::Binding* declared = nullptr;
    script::Binding binding;  // Without its descriptors.
    std::vector<referee::Descriptor> elements;
    uint32_t input_index = 0;
    bool is_read = false;
    bool is_written = false;
    bool is_sized = false;  // Some shader declares how many elements it has.
  };

  void declare(const BindPoint& point, const Source::Stage& stage,
               const compiler::frontend::Binding& declared);
  std::vector<size_t> stand_ins(const Slot& slot) const;
  void add_image(const Slot& slot, const referee::Descriptor& element, script::Descriptor& out,
                 Resources& resources) const;
  void add_buffer(const Slot& slot, const isa::BufferView& view, script::Descriptor& out,
                  Resources& resources) const;

  LaunchMemory& memory_;
  std::map<std::pair<uint32_t, uint32_t>, Slot> slots_;  // By set and binding.
  bool asks_lengths_ = false;
  bool compares_depths_ = false;
};

}  // namespace lockstep::harness::driver::watch
