// Keeps from real GPUs the tests that could hang or crash them.
#pragma once

#include "harness/gate/settings.h"
#include "harness/gate/verdict.h"
#include "harness/runner/device.h"

namespace lockstep::harness::gate {

// Why no GPU may run the test, from what `targets` did with it. If none of them ran it to its end,
// as when only references are tested, it is tried here on Lockstep's own devices.
std::optional<std::string> find_danger(const script::Test& test, std::span<const Attempt> targets,
                                       std::span<const runner::Finding> undefined,
                                       runner::Devices& devices, const Settings& settings);

}  // namespace lockstep::harness::gate
