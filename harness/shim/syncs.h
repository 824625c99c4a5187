// DRM sync objects. Work is done as it is submitted, so a fence is signalled as soon as it exists,
// and all that can be waited for is a submission from another thread.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>

namespace lockstep::harness::shim {

// Safe to use from several threads. An unknown handle is an error.
class Syncs {
 public:
  uint32_t create(bool signalled);
  void destroy(uint32_t handle);
  void reset(uint32_t handle);
  // Point 0 is that of a binary object.
  void signal(uint32_t handle, uint64_t point = 0);
  bool is_signalled(uint32_t handle, uint64_t point = 0);
  uint64_t last_point(uint32_t handle);

  // Without `points`, all are 0. The deadline is on the monotonic clock. Returns the index of a
  // signalled object, or nothing if time ran out.
  std::optional<uint32_t> wait(std::span<const uint32_t> handles, std::span<const uint64_t> points,
                               bool for_all, int64_t deadline_ns);

 private:
  // The last point, if there is a fence.
  std::optional<uint64_t>& at(uint32_t handle);

  std::mutex mutex_;
  std::condition_variable changed_;
  uint32_t last_handle_ = 0;
  std::map<uint32_t, std::optional<uint64_t>> objects_;
};

}  // namespace lockstep::harness::shim
