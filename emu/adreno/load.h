// Adreno code and launch state in, a shader for the shared engine out. Errors are thrown.
#pragma once

#include "emu/launch/shader.h"
#include "isa/adreno/launch.h"

namespace lockstep::emu::adreno {

std::shared_ptr<const Shader> load_compute(isa::CodeView code,
                                           const isa::adreno::ComputeState& state);
std::shared_ptr<const Shader> load_vertex(isa::CodeView code,
                                          const isa::adreno::VertexState& state);
std::shared_ptr<const Shader> load_fragment(isa::CodeView code,
                                            const isa::adreno::FragmentState& state);

// For `Launch::uniforms`.
std::vector<uint32_t> launch_uniforms(const isa::adreno::Bindings& bindings);

}  // namespace lockstep::emu::adreno
