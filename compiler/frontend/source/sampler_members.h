#pragma once

#include <string>
#include <string_view>

namespace lockstep::compiler::frontend {

// OpenGL lets a uniform structure hold samplers, and Vulkan does not. This makes each a uniform of
// its own: `material.diffuse` becomes `material_diffuse`. A use in any other form, such as through
// an array or a parameter, is left for glslang to refuse. Every line keeps its number.
std::string hoist_sampler_members(std::string_view text);

}  // namespace lockstep::compiler::frontend
