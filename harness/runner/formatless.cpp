#include "harness/runner/formatless.h"

#include <algorithm>
#include <map>

#include "harness/script/shaders/interface.h"
#include "harness/script/shaders/spirv.h"

namespace lockstep::harness::runner {
namespace {

constexpr char kReadsWithoutFormat[] = "shaderStorageImageReadWithoutFormat";

// Whether the module promises not to read the descriptor, or that nothing writes it while it runs.
bool is_one_way(const std::vector<uint32_t>& module, const script::Binding& binding) {
  std::map<uint32_t, std::map<uint32_t, uint32_t>> decorations;  // By id, then by kind.
  for (const script::SpirvInstruction in : script::instructions_of(module)) {
    if (in.op() == spv::OpDecorate) decorations[in[1]][in[2]] = in.size() > 3 ? in[3] : 0;
  }
  return std::ranges::all_of(decorations, [&](auto& entry) {
    auto& values = entry.second;
    const bool is_elsewhere = !values.contains(spv::DecorationBinding) ||
                              values[spv::DecorationBinding] != binding.binding ||
                              values[spv::DecorationDescriptorSet] != binding.set;
    return is_elsewhere || values.contains(spv::DecorationNonReadable) ||
           (values.contains(spv::DecorationNonWritable) &&
            !values.contains(spv::DecorationAliased) && !values.contains(spv::DecorationCoherent) &&
            !values.contains(spv::DecorationVolatile));
  });
}

bool can_read(const script::Test& test, const Device& device, const script::Pipeline& pipeline,
              const script::ShaderStage& stage) {
  auto shader = script::reflect(test, stage);
  if (!shader) return false;
  return std::ranges::all_of(pipeline.bindings, [&](const script::Binding& binding) {
    const auto reads_it = [&](const compiler::frontend::Binding& each) {
      return each.set == binding.set && each.binding == binding.binding && each.usage.read &&
             each.format == spv::ImageFormatUnknown;
    };
    const auto has_readable_format = [&](const script::Descriptor& each) {
      return !each.resource || device.reads_without_format(test[each.resource].type.format);
    };
    const bool is_storage = binding.type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE ||
                            binding.type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
    return !is_storage || std::ranges::none_of(shader->bindings, reads_it) ||
           is_one_way(test[stage.shader].spirv, binding) ||
           std::ranges::all_of(binding.descriptors, has_readable_format);
  });
}

}  // namespace

void excuse_formatless_reads(const script::Test& test, const Device& device,
                             script::Requirements& needs) {
  if (!device.is_lockstep() || device.features().has(kReadsWithoutFormat) ||
      std::ranges::count(needs.features, kReadsWithoutFormat) == 0 ||
      std::ranges::count(test.requirements.features, kReadsWithoutFormat) != 0)
    return;
  for (const script::Pipeline& pipeline : test.pipelines) {
    for (const script::ShaderStage& stage : pipeline.stages) {
      if (!can_read(test, device, pipeline, stage)) return;
    }
  }
  std::erase(needs.features, kReadsWithoutFormat);
}

}  // namespace lockstep::harness::runner
