#include "harness/shim/syncs.h"

#include <algorithm>

#include "support/error.h"

namespace lockstep::harness::shim {

std::optional<uint64_t>& Syncs::at(uint32_t handle) {
  const auto found = objects_.find(handle);
  if (found == objects_.end()) invalid("no sync object has the handle {}", handle);
  return found->second;
}

uint32_t Syncs::create(bool signalled) {
  const std::lock_guard lock(mutex_);
  objects_[++last_handle_] = signalled ? std::optional<uint64_t>(0) : std::nullopt;
  return last_handle_;
}

void Syncs::destroy(uint32_t handle) {
  const std::lock_guard lock(mutex_);
  at(handle);
  objects_.erase(handle);
}

void Syncs::reset(uint32_t handle) {
  const std::lock_guard lock(mutex_);
  at(handle).reset();
}

void Syncs::signal(uint32_t handle, uint64_t point) {
  const std::lock_guard lock(mutex_);
  std::optional<uint64_t>& last = at(handle);
  last = point == 0 ? 0 : std::max(last.value_or(0), point);
  changed_.notify_all();
}

bool Syncs::is_signalled(uint32_t handle, uint64_t point) {
  const std::lock_guard lock(mutex_);
  return at(handle) >= point;
}

uint64_t Syncs::last_point(uint32_t handle) {
  const std::lock_guard lock(mutex_);
  return at(handle).value_or(0);
}

std::optional<uint32_t> Syncs::wait(std::span<const uint32_t> handles,
                                    std::span<const uint64_t> points, bool for_all,
                                    int64_t deadline_ns) {
  std::optional<uint32_t> first;
  const auto done = [&] {
    first.reset();
    for (uint32_t index = handles.size(); index-- > 0;) {
      if (at(handles[index]) >= (points.empty() ? 0 : points[index])) {
        first = index;
      } else if (for_all) {
        return false;
      }
    }
    return first.has_value();
  };
  std::unique_lock lock(mutex_);
  const std::chrono::steady_clock::time_point deadline{std::chrono::nanoseconds(deadline_ns)};
  return changed_.wait_until(lock, deadline, done) ? first : std::nullopt;
}

}  // namespace lockstep::harness::shim
