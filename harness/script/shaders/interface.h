// What a script's shaders declare, and whether its pipelines give them that.
#pragma once

#include "compiler/frontend/reflect.h"
#include "harness/script/test.h"

namespace lockstep::harness::script {

Result<compiler::frontend::Reflection> reflect(const Test& test, const ShaderStage& stage);

VkDescriptorType descriptor_type(compiler::frontend::DescriptorKind kind);

// Where the pipeline has the binding of that set and number, whatever its kind.
std::optional<size_t> find_binding(const Pipeline& pipeline,
                                   const compiler::frontend::Binding& declared);

// Throws if a shader uses a binding that the pipeline lacks, or has as another kind. Devices need
// not notice either, and may crash or agree on nonsense.
void check_bindings(const Test& test, const Pipeline& pipeline);

}  // namespace lockstep::harness::script
