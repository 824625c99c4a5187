// The changes that trials make to a valid SPIR-V module.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace lockstep::harness::runner {

// Adds an error of about the size that Vulkan allows to each inexact operation. The seed chooses
// the errors.
std::vector<uint32_t> with_rounding_errors(const std::vector<uint32_t>& module, uint32_t seed);

// Gives unwritten variables, NaNs and the results of undefined operations one of a few values.
inline constexpr uint32_t kUndefinedChoices = 3;
std::vector<uint32_t> with_undefined_values(const std::vector<uint32_t>& module, uint32_t choice);

// Has the first invocation of a dispatch do the work of the last, and so on.
std::vector<uint32_t> with_invocations_reversed(const std::vector<uint32_t>& module,
                                                std::array<uint32_t, 3> workgroup_size,
                                                std::array<uint32_t, 3> workgroups);

// Adds one to a word at this binding of set 0 whenever an invocation reaches a workgroup's barrier.
std::vector<uint32_t> with_barriers_counted(const std::vector<uint32_t>& module, uint32_t binding);

}  // namespace lockstep::harness::runner
