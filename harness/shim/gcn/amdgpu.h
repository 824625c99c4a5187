// The amdgpu kernel driver, with a Vega 10 or a Navi 31 behind it, as RADV uses it.
#pragma once

#include "harness/shim/kernel.h"

namespace lockstep::harness::shim::gcn {

std::unique_ptr<Kernel> create_amdgpu(Gpu& gpu);

inline constexpr PciId kNavi31Pci{0x1002, 0x744c, 0xc8};

inline constexpr KernelDriver kAmdgpu{.target = isa::Target::kGcn,
                                      .name = "amdgpu",
                                      .major = 3,
                                      .minor = 54,
                                      .pci = PciId{0x1002, 0x687f, 0xc1},
                                      .create = create_amdgpu};

}  // namespace lockstep::harness::shim::gcn
