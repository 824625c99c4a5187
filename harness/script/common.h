// What the readers of the different languages share.
#pragma once

#include <span>

#include "harness/script/test.h"
#include "harness/script/tokens.h"

namespace lockstep::harness::script {

void read_amber(std::string_view text, Test& test);
void read_vkrunner(std::string_view text, Dialect dialect, Test& test);

// Amber's tolerances, where a script gives none.
inline constexpr Tolerance kAmberValueTolerance{1e-6, true};
inline constexpr Tolerance kAmberColourTolerance{0.002};

constexpr Tolerances for_all_components(Tolerance tolerance) {
  return {tolerance, tolerance, tolerance, tolerance};
}

// One to four. Components beyond those given get the first.
Tolerances read_tolerances(Tokens& tokens);

VkPrimitiveTopology read_topology(Tokens& tokens);
isa::Stage read_amber_stage(Tokens& tokens);
VkBlendOp read_blend_op(Tokens& tokens);

// Copies location 0 to gl_Position.
Shader passthrough_shader(std::string name);

// Hexadecimal bytes, in the module's order, to the module.
std::string read_spirv_hex(Tokens tokens);

// Grows a resource to `size`, within the limits on one resource and on the whole test.
void reserve_bytes(Test& test, Resource& resource, uint64_t size, const Tokens& tokens);

// Gives an image the bytes that its shape needs.
void reserve_image(Test& test, Resource& resource, const Tokens& tokens);

// Appends to a vertex buffer, and returns where the floats start.
uint64_t append_floats(Test& test, Resource& resource, std::span<const float> floats,
                       const Tokens& tokens);

}  // namespace lockstep::harness::script
