// Linux's msm driver, as Turnip uses it, in front of an Adreno 660.
#pragma once

#include "harness/shim/kernel.h"

namespace lockstep::harness::shim::adreno {

std::unique_ptr<Kernel> create_msm(Gpu& gpu);

inline constexpr KernelDriver kMsm{.target = isa::Target::kAdreno,
                                   .name = "msm",
                                   .major = 1,
                                   .minor = 10,
                                   .compatible = "qcom,adreno",
                                   .create = create_msm};

}  // namespace lockstep::harness::shim::adreno
