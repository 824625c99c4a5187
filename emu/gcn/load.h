// Code and launch state, made ready for the shared emulator. Errors are thrown.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "emu/launch/shader.h"
#include "isa/gcn/launch.h"

namespace lockstep::emu::gcn {

// `code` may run on past the program: only what a path leads to is decoded.
std::shared_ptr<const Shader> load_compute(isa::CodeView code, const isa::gcn::ComputeState& state);
std::shared_ptr<const Shader> load_vertex(isa::CodeView code, const isa::gcn::VertexState& state);
std::shared_ptr<const Shader> load_fragment(isa::CodeView code,
                                            const isa::gcn::FragmentState& state);

// The uniform words of one launch, of any stage. In a merged one, `user_data` may go on with the
// two words of USER_DATA_ADDR. The address is what s_getpc_b64 counts from. `border_colors` is
// TA_BC_BASE_ADDR.
std::vector<uint32_t> launch_uniforms(std::span<const uint32_t> user_data,
                                      isa::GpuAddress code_address,
                                      isa::GpuAddress border_colors = {});

}  // namespace lockstep::emu::gcn
