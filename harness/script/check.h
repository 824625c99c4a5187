#pragma once

#include "harness/script/test.h"

namespace lockstep::harness::script {

// Refuses, by file and line, a command that would reach outside a resource or misuse Vulkan.
void check_test(const Test& test);

}  // namespace lockstep::harness::script
