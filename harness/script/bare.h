#pragma once

#include "harness/script/script.h"

namespace lockstep::harness::script {

// A test for a shader that has no script. It binds whatever the shader declares, fills the inputs
// from the seed, and runs it once. It has no expectations, so only a reference can judge it.
Test test_around(Shader shader, const LoadOptions& options);

}  // namespace lockstep::harness::script
