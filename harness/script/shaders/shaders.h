#pragma once

#include "harness/script/script.h"

namespace lockstep::harness::script {

// Gives each shader its validated SPIR-V, in the version that it asks for or else the oldest that
// will do.
void compile_shaders(Test& test, const LoadOptions& options);
void compile_shader(Shader& shader, const LoadOptions& options);

// What an #include or a definition makes of a shader does not show in its source.
void mix_in_preprocessing(Test& test, const LoadOptions& options);

}  // namespace lockstep::harness::script
