#include "harness/driver/resources/addressed_buffers.h"

namespace lockstep::harness::driver {

void AddressedBuffers::add(const isa::BufferView& buffer, std::shared_ptr<const void>& token) {
  const std::lock_guard lock(mutex_);
  if (token) return;
  largest_ = std::max(largest_, buffer.bytes);
  const auto entry = by_end_.emplace(raw(buffer.address) + buffer.bytes, buffer);
  token = {this, [this, entry](const void*) {
             const std::lock_guard held(mutex_);
             by_end_.erase(entry);
           }};
}

std::optional<isa::BufferView> AddressedBuffers::find(isa::GpuAddress address) const {
  const std::lock_guard lock(mutex_);
  std::optional<isa::BufferView> found;
  const auto end = by_end_.upper_bound(raw(address) + largest_);
  for (auto entry = by_end_.upper_bound(raw(address)); entry != end; ++entry) {
    if (raw(entry->second.address) <= raw(address)) found = entry->second;
  }
  return found;
}

std::vector<isa::BufferView> AddressedBuffers::all() const {
  const std::lock_guard lock(mutex_);
  std::vector<isa::BufferView> buffers;
  for (const auto& [end, buffer] : by_end_) buffers.push_back(buffer);
  return buffers;
}

}  // namespace lockstep::harness::driver
