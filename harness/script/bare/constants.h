// The values that --spec gives to specialization constants.
#pragma once

#include "harness/script/script.h"

namespace lockstep::harness::script {

// Those that the shader declares, each read as its declared type. Of two for one id, the last
// holds.
std::vector<Specialization> specialize(const Shader& shader, const LoadOptions& options);

// Throws for an id that none of the shaders declares. With `if_they_have_any`, shaders without
// constants are let be, since one command may run many.
void check_constant_ids(std::span<const Shader> shaders, const LoadOptions& options,
                        bool if_they_have_any);

}  // namespace lockstep::harness::script
