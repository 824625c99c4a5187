// The memory that one copy, clear or resolve moves. Timestamps count the time that it takes, and
// the checker holds it against earlier commands.
#pragma once

#include "emu/transfer.h"
#include "harness/driver/api/device.h"
#include "harness/driver/commands/scheduler.h"
#include "harness/driver/sync/work.h"

namespace lockstep::harness::driver {

class Traffic {
 public:
  struct Kind {
    std::string_view name;
    sync::Use reading;
    sync::Use writing;
  };

  static constexpr Kind transfer(std::string_view name, sync::Stages stage) {
    return {name, sync::transfer_read(stage), sync::transfer_write(stage)};
  }

  Traffic(const Execution& run, const Kind& kind)
      : device_(run.device), kind_(kind), work_(run.device, kind.name) {}

  // Each gives back what it is to be done to.
  Box read(const Box& box) { return touch(kind_.reading, box); }
  Box write(const Box& box) { return touch(kind_.writing, box); }
  std::span<uint8_t> read(VkBuffer buffer, uint64_t offset, uint64_t size) {
    return touch(kind_.reading, *from(buffer), offset, size);
  }
  std::span<uint8_t> write(VkBuffer buffer, uint64_t offset, uint64_t size) {
    return touch(kind_.writing, *from(buffer), offset, size);
  }

  void finish() {
    device_.scheduler->nanoseconds += emu::transfer_nanoseconds(device_.physical.target, bytes_);
    work_.finish();
  }

 private:
  Box touch(const sync::Use& use, const Box& box) {
    bytes_ += box.row_bytes() * box.blocks().height * box.extent.depth;
    work_.touch(use, box);
    return box;
  }

  std::span<uint8_t> touch(const sync::Use& use, const Buffer& buffer, uint64_t offset,
                           uint64_t size) {
    const std::span<uint8_t> bytes = buffer.bytes(offset, size);
    bytes_ += bytes.size();
    work_.touch(use, buffer.address + offset, bytes.size());
    return bytes;
  }

  Device& device_;
  Kind kind_;
  sync::Work work_;
  uint64_t bytes_ = 0;
};

}  // namespace lockstep::harness::driver
