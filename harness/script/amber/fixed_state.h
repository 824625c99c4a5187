// The statements of a PIPELINE that set its fixed functions. Each starts after its keyword.
#pragma once

#include "harness/script/amber/context.h"

namespace lockstep::harness::script::amber {

void read_depth(Tokens& tokens, FixedState& state);
void read_stencil(Tokens& tokens, FixedState& state);
void read_blend(Tokens& tokens, VkPipelineColorBlendAttachmentState& blend);
void read_viewport(Tokens& tokens, VkViewport& viewport);

}  // namespace lockstep::harness::script::amber
