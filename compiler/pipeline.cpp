#include "compiler/pipeline.h"

#include "support/error.h"

namespace lockstep::compiler {

const BindingLayout& PipelineLayout::at(uint32_t set, uint32_t binding) const {
  static constexpr auto kOwnBuffers = [] {
    std::array<BindingLayout, kOwnBuffersEnd - kFirstConstants> layouts;
    for (uint32_t index = kFirstConstants; BindingLayout & layout : layouts) {
      const DescriptorKind kind =
          index < kPatchRing ? DescriptorKind::kUniformBuffer : DescriptorKind::kStorageBuffer;
      layout = {kind, 1, 0, 0, 0, index++};
    }
    return layouts;
  }();
  if (const uint32_t own = own_binding(binding) - kFirstConstants; own < kOwnBuffers.size())
    return kOwnBuffers[own];
  if (set >= sets.size() || binding >= sets[set].size() ||
      sets[set][binding].kind == DescriptorKind::kNone) {
    invalid("the shader uses set {}, binding {}, which the pipeline layout lacks", set, binding);
  }
  return sets[set][binding];
}

}  // namespace lockstep::compiler
