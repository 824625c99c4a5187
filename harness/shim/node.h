// One render node: the ioctls that DRM itself answers, and the way to its kernel driver's.
#pragma once

#include "harness/shim/kernel.h"

namespace lockstep::harness::shim {

class Node {
 public:
  Node(const KernelDriver& driver, Reporter& reporter);

  const Buffers& buffers() const { return gpu_.buffers; }

  // Returns 0 or an errno, and never throws.
  int ioctl(unsigned long request, void* argument);

 private:
  int answer(unsigned long request, void* argument);
  int answer_drm(unsigned number, void* argument);
  int answer_sync(unsigned number, void* argument);
  int wait(void* argument, bool timeline);

  const KernelDriver& driver_;
  Reporter& reporter_;
  Gpu gpu_;
  std::unique_ptr<Kernel> kernel_;
  std::mutex mutex_;  // Over all but the sync objects.
};

}  // namespace lockstep::harness::shim
