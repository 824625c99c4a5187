#include "harness/shim/kernel.h"

#include "harness/shim/adreno/msm.h"
#include "harness/shim/gcn/amdgpu.h"
#include "harness/shim/gen/i915.h"

namespace lockstep::harness::shim {
namespace {

// The same kernel driver with another chip behind it.
constexpr KernelDriver behind(KernelDriver driver, isa::Target target,
                              std::optional<PciId> pci = {}) {
  driver.target = target;
  driver.pci = pci;
  return driver;
}

}  // namespace

std::span<const KernelDriver> kernel_drivers() {
  static constexpr std::array kDrivers{
      gcn::kAmdgpu,
      adreno::kMsm,
      gen::kI915,
      behind(adreno::kMsm, isa::Target::kAdreno7),
      behind(gen::kI915, isa::Target::kGen12, PciId{0x8086, 0x9a49, 1}),
      behind(gcn::kAmdgpu, isa::Target::kRdna3, gcn::kNavi31Pci),
  };
  return kDrivers;
}

}  // namespace lockstep::harness::shim
