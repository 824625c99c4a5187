#include "harness/shim/kernel.h"

#include "harness/shim/adreno/msm.h"
#include "harness/shim/gcn/amdgpu.h"

namespace lockstep::harness::shim {

std::span<const KernelDriver> kernel_drivers() {
  static constexpr std::array kDrivers{
      gcn::kAmdgpu,
      adreno::kMsm,
  };
  return kDrivers;
}

}  // namespace lockstep::harness::shim
