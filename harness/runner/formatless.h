// Reads of storage images whose format the shader does not name.
#pragma once

#include "harness/runner/device.h"

namespace lockstep::harness::runner {

// Takes shaderStorageImageReadWithoutFormat out of `needs` where one of Lockstep's devices can do
// without it: each image that the test reads so is read-only, or of a format that allows it.
void excuse_formatless_reads(const script::Test& test, const Device& device,
                             script::Requirements& needs);

}  // namespace lockstep::harness::runner
