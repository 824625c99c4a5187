#pragma once

#include <span>

#include "harness/script/script.h"

namespace lockstep::harness::script {

// A test for a shader that has no script. It binds whatever the shader declares, fills the inputs
// from the seed, and runs it on several sets of them. It has no expectations, so only a reference
// can judge it.
Test test_around(Shader shader, const LoadOptions& options);

// Whether a run of such a test left every resource as it found it.
bool shows_nothing(const Test& test, std::span<const Bytes> contents);

// A test with one pipeline, for ExecuteOptions::compile_only: its descriptors are left empty. It
// takes one shader, or a vertex and a fragment shader. They come first in Test::shaders, and a
// missing stage is generated.
Test pipeline_around(std::vector<Shader> shaders, const LoadOptions& options);

}  // namespace lockstep::harness::script
