#pragma once

#include "harness/script/test.h"

namespace lockstep::harness::script {

// OpenGL links stages by name. If the fragment shader's text gives its inputs no locations, this
// moves each to that of the vertex shader's output of the same name.
void match_varyings(const Shader& vertex, Shader& fragment);

}  // namespace lockstep::harness::script
