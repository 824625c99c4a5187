// The i915 kernel driver, as ANV uses it.
#pragma once

#include "harness/shim/kernel.h"

namespace lockstep::harness::shim::gen {

std::unique_ptr<Kernel> create_i915(Gpu& gpu);

inline constexpr KernelDriver kI915{.target = isa::Target::kGen,
                                    .name = "i915",
                                    .major = 1,
                                    .minor = 6,
                                    .pci = PciId{0x8086, 0x1912, 6},
                                    .create = create_i915};

}  // namespace lockstep::harness::shim::gen
