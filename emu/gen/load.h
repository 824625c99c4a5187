// Gen9 code and launch state, made ready for the shared emulator. Errors are thrown.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "emu/launch/shader.h"
#include "isa/gen/launch.h"

namespace lockstep::emu::gen {

// `code` may run on past the program: it is cut where no path leads further.
std::shared_ptr<const Shader> load_compute(isa::CodeView code, const isa::gen::ComputeState& state);
std::shared_ptr<const Shader> load_vertex(isa::CodeView code, const isa::gen::VertexState& state);
std::shared_ptr<const Shader> load_fragment(isa::CodeView code,
                                            const isa::gen::FragmentState& state);

// The uniform words of one launch, of any stage. `constants` are pushed, eight to a register.
std::vector<uint32_t> launch_uniforms(const isa::gen::Bindings& bindings,
                                      std::span<const uint32_t> constants);

}  // namespace lockstep::emu::gen
