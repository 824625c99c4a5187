// What a pipeline is made from, read from its create info and from the libraries that it links.
#pragma once

#include "harness/driver/pipelines/graphics_state.h"

namespace lockstep::harness::driver {

using Code = std::shared_ptr<const std::vector<uint32_t>>;

struct ShaderModule : Object {
  Code words;
};

Code copy_code(const VkShaderModuleCreateInfo& info);

// What a program says of a stage that its code does not depend on.
struct StageNote {
  isa::Stage stage = isa::Stage::kCompute;
  VkPipelineShaderStageCreateFlags flags = 0;
  std::string module_name;
};

struct Description {
  compiler::Pipeline source;
  std::vector<Code> modules;  // The stages point into these.
  std::vector<StageNote> notes;
};

Description describe(const VkComputePipelineCreateInfo& info, FixedFunctions& unused);
Description describe(const VkGraphicsPipelineCreateInfo& info, FixedFunctions& fixed);

}  // namespace lockstep::harness::driver
