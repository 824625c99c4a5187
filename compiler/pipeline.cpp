#include "compiler/pipeline.h"

#include "support/error.h"

namespace lockstep::compiler {

const BindingLayout& PipelineLayout::at(uint32_t set, uint32_t binding) const {
  constexpr auto constants_of = [](isa::Stage stage) {
    return BindingLayout{DescriptorKind::kUniformBuffer, 1, 0, 0, 0, constants_index(stage)};
  };
  static constexpr BindingLayout kConstants[] = {constants_of(isa::Stage::kVertex),
                                                 constants_of(isa::Stage::kFragment)};
  for (const BindingLayout& constants : kConstants) {
    if (binding == ~constants.dynamic_index) return constants;
  }
  if (set >= sets.size() || binding >= sets[set].size() ||
      sets[set][binding].kind == DescriptorKind::kNone) {
    invalid("the shader uses set {}, binding {}, which the pipeline layout lacks", set, binding);
  }
  return sets[set][binding];
}

}  // namespace lockstep::compiler
