#pragma once

#include "emu/lanes/run/listener.h"

namespace lockstep::emu {

// Keeps the last write that one thread makes to a byte.
class Watchpoint final : public lanes::AccessListener {
 public:
  struct Write {
    uint64_t order = 0;
    Invocation invocation;
    uint32_t offset = 0;  // Of the instruction.
  };

  explicit Watchpoint(isa::GpuAddress byte) : byte_(raw(byte)) {}

  void on_access(const lanes::AccessEvent& event) override {
    if (event.kind == lanes::AccessEvent::Kind::kRead || !event.is_device_memory()) return;
    event.for_each_range([&](unsigned lane, uint64_t address, uint32_t bytes) {
      if (((byte_ - address) & Memory::kAddressMask) < bytes)
        last_ = {event.order, event.invocation(lane), event.origin.offset};
    });
  }

  const std::optional<Write>& last() const { return last_; }

 private:
  uint64_t byte_;
  std::optional<Write> last_;
};

}  // namespace lockstep::emu
