// One test's use of a device: the objects that it makes, and the commands that it records.
#pragma once

#include <functional>
#include <vector>

#include "harness/runner/device.h"

namespace lockstep::harness::runner {

class Session {
 public:
  Session(const Device& device, const Context& context)
      : device(device), context(context), vk(context.vk) {}
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  template <class Handle>
  using Destroy = void (*)(VkDevice, Handle, const VkAllocationCallbacks*);

  // The object lasts as long as the session.
  template <class Info, class Handle>
  Handle create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                Destroy<Handle> destroy, const Info& info, const char* what) {
    Handle handle = VK_NULL_HANDLE;
    check(make(context.device, &info, nullptr, &handle), what);
    return own(handle, destroy);
  }

  template <class Handle>
  Handle own(Handle handle, Destroy<Handle> destroy) {
    destructors_.emplace_back(
        [this, handle, destroy] { destroy(context.device, handle, nullptr); });
    return handle;
  }

  // Where to record one step. All that earlier steps wrote is visible to it.
  VkCommandBuffer next_step();

  // Runs what is recorded, after which the host may read what it wrote.
  void submit();

  size_t pending_steps() const { return pending_steps_; }
  double busy_seconds() const { return busy_seconds_; }  // From submit to idle, in all.
  bool is_lost() const { return is_lost_; }

  const Device& device;
  const Context& context;
  const VolkDeviceTable& vk;

 private:
  void record_barrier(VkPipelineStageFlags stages, VkAccessFlags accesses);

  std::vector<std::function<void()>> destructors_;
  size_t pending_steps_ = 0;
  double busy_seconds_ = 0;
  bool is_lost_ = false;
};

}  // namespace lockstep::harness::runner
