#include "harness/script/shaders/interface.h"

namespace lockstep::harness::script {
namespace {

namespace frontend = compiler::frontend;
using frontend::DescriptorKind;

struct Kind {
  VkDescriptorType type;
  VkDescriptorType also_served_by;
  const char* words;
};

// By DescriptorKind.
constexpr Kind kKinds[] = {
    {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC,
     "a uniform buffer"},
    {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC,
     "a storage buffer"},
    {VK_DESCRIPTOR_TYPE_SAMPLER, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, "a sampler"},
    {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
     "a sampled image"},
    {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, VK_DESCRIPTOR_TYPE_MAX_ENUM,
     "a combined image and sampler"},
    {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, VK_DESCRIPTOR_TYPE_MAX_ENUM, "a storage image"},
    {VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, VK_DESCRIPTOR_TYPE_MAX_ENUM,
     "a uniform texel buffer"},
    {VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, VK_DESCRIPTOR_TYPE_MAX_ENUM,
     "a storage texel buffer"},
    {VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, VK_DESCRIPTOR_TYPE_MAX_ENUM, "an input attachment"},
};

void check_binding(const Pipeline& pipeline, const Shader& shader,
                   const frontend::Binding& declared) {
  const Kind& kind = kKinds[static_cast<size_t>(declared.kind)];
  const std::optional<size_t> bound = find_binding(pipeline, declared);
  if (bound) {
    const VkDescriptorType type = pipeline.bindings[*bound].type;
    if (type == kind.type || type == kind.also_served_by) return;
  }
  invalid("shader '{}' uses set {}, binding {}, where {}: bind {} there", shader.name, declared.set,
          declared.binding, bound ? "another kind of descriptor is bound" : "nothing is bound",
          kind.words);
}

}  // namespace

Result<frontend::Reflection> reflect(const Test& test, const ShaderStage& stage) {
  std::vector<compiler::Specialization> constants;
  for (const Specialization& constant : stage.specializations)
    constants.push_back({constant.id, constant.bits});
  return frontend::reflect(test[stage.shader].spirv, stage.stage, stage.entry_point, constants);
}

VkDescriptorType descriptor_type(DescriptorKind kind) {
  return kKinds[static_cast<size_t>(kind)].type;
}

std::optional<size_t> find_binding(const Pipeline& pipeline, const frontend::Binding& declared) {
  for (size_t i = 0; i < pipeline.bindings.size(); ++i) {
    const Binding& binding = pipeline.bindings[i];
    if (binding.set == declared.set && binding.binding == declared.binding) return i;
  }
  return std::nullopt;
}

void check_bindings(const Test& test, const Pipeline& pipeline) {
  for (const ShaderStage& stage : pipeline.stages) {
    // A shader that the front end refuses can still run on a reference.
    auto reflection = reflect(test, stage);
    if (!reflection) continue;
    for (const frontend::Binding& declared : reflection->bindings) {
      if (declared.usage.read || declared.usage.written)
        check_binding(pipeline, test[stage.shader], declared);
    }
  }
}

}  // namespace lockstep::harness::script
