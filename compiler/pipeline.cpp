#include "compiler/pipeline.h"

#include "support/error.h"

namespace lockstep::compiler {

const BindingLayout& PipelineLayout::at(uint32_t set, uint32_t binding) const {
  if (set >= sets.size() || binding >= sets[set].size() ||
      sets[set][binding].kind == DescriptorKind::kNone) {
    invalid("the shader uses set {}, binding {}, which the pipeline layout lacks", set, binding);
  }
  return sets[set][binding];
}

}  // namespace lockstep::compiler
