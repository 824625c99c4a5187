// A device's GPU addresses, and the host memory behind them.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "emu/core/memory.h"

namespace lockstep::harness::driver {

// First fit, so that the same calls give the same addresses.
class RangeAllocator {
 public:
  RangeAllocator(uint64_t first, uint64_t size) : free_{{first, size}} {}

  // Throws a Failure if no free range is large enough.
  uint64_t take(uint64_t size);
  void give_back(uint64_t first, uint64_t size);

 private:
  std::map<uint64_t, uint64_t> free_;  // Sizes by start.
};

// Memory that both the host and shaders can reach. It starts as zeros.
struct Block {
  isa::GpuAddress address{};
  std::span<uint8_t> bytes;

  uint32_t* words(size_t offset) const { return reinterpret_cast<uint32_t*>(&bytes[offset]); }
};

// Freed when the last copy goes.
using OwnedBlock = std::shared_ptr<const Block>;

// Programs often free memory and then ask for as much again. Clearing the old pages costs far less
// than faulting in new ones.
class PagePool {
 public:
  // The pages hold zeros.
  std::shared_ptr<uint8_t> take(uint64_t size);
  void give_back(std::shared_ptr<uint8_t> pages, uint64_t size);

 private:
  struct Spare {
    std::shared_ptr<uint8_t> pages;
    uint64_t size = 0;
  };

  std::mutex mutex_;
  std::deque<Spare> spares_;  // The oldest is first.
  uint64_t bytes_ = 0;
};

class AddressSpace {
 public:
  AddressSpace();

  // Unmapped addresses lie between allocations, so that a pointer which strays is caught.
  OwnedBlock allocate(uint64_t size);
  OwnedBlock allocate_in_heap(uint64_t size);

  const emu::Memory& memory() const { return memory_; }
  // Held while shaders run, which holds up `allocate` and the freeing of what it gave.
  std::mutex& map_mutex() { return map_mutex_; }

 private:
  PagePool pool_;
  std::mutex map_mutex_;
  emu::Memory memory_;
  RangeAllocator addresses_;

  std::mutex heap_mutex_;
  std::shared_ptr<uint8_t> heap_;
  RangeAllocator heap_offsets_;
};

}  // namespace lockstep::harness::driver
