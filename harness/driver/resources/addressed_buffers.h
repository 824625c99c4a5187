// The buffers whose addresses the program has asked for, so that a pointer can be held to its own.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "isa/common/surface.h"

namespace lockstep::harness::driver {

class AddressedBuffers {
 public:
  // The buffer is known for as long as `token` lives. One that is set already is left alone.
  void add(const isa::BufferView& buffer, std::shared_ptr<const void>& token);
  // Of those that hold the address, the one that goes on the furthest.
  std::optional<isa::BufferView> find(isa::GpuAddress address) const;
  std::vector<isa::BufferView> all() const;

 private:
  mutable std::mutex mutex_;
  std::multimap<uint64_t, isa::BufferView> by_end_;
  uint64_t largest_ = 0;
};

}  // namespace lockstep::harness::driver
