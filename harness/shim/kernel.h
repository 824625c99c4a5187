// What stands in for one kernel driver. All that drivers have in common is in gpu.h.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "harness/shim/gpu.h"

namespace lockstep::harness::shim {

class Kernel {
 public:
  virtual ~Kernel() = default;

  // One of the driver's own ioctls, numbered from DRM_COMMAND_BASE. `argument` is a copy, padded
  // with zeros, so that older and newer layouts both work. Returns 0, or an errno for an answer
  // that Mesa expects. Throw an Error for anything unknown: it is reported, and the call fails.
  // Work is done before the call returns, and no two calls overlap.
  virtual int ioctl(unsigned number, void* argument) = 0;
};

struct PciId {
  uint16_t vendor = 0;
  uint16_t device = 0;
  uint8_t revision = 0;
};

// What a render node says of itself before it is opened.
struct KernelDriver {
  isa::Target target = isa::Target::kGcn;
  std::string_view name;
  int major = 0;
  int minor = 0;
  std::optional<PciId> pci;     // Otherwise it is on the platform bus,
  std::string_view compatible;  // with this device-tree name.
  std::unique_ptr<Kernel> (*create)(Gpu& gpu) = nullptr;
};

inline constexpr unsigned kMaxNodes = 8;

// In the order of their nodes, from /dev/dri/renderD128.
std::span<const KernelDriver> kernel_drivers();

template <class T>
T& as(void* argument) {
  return *static_cast<T*>(argument);
}

// The pointers in ioctl arguments are 64-bit integers.
template <class T>
std::span<T> user_array(uint64_t pointer, size_t count) {
  return {reinterpret_cast<T*>(static_cast<uintptr_t>(pointer)), count};
}

}  // namespace lockstep::harness::shim
