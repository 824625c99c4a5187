#include "harness/shim/kernel.h"

#include "harness/shim/adreno/msm.h"
#include "harness/shim/gcn/amdgpu.h"
#include "harness/shim/gen/i915.h"

namespace lockstep::harness::shim {

std::span<const KernelDriver> kernel_drivers() {
  static constexpr std::array kDrivers{
      gcn::kAmdgpu,
      adreno::kMsm,
      gen::kI915,
  };
  return kDrivers;
}

}  // namespace lockstep::harness::shim
