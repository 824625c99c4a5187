// Fixed-function state in JSON, by the names that Vulkan's structures give it. Captures and
// Fossilize's archives both spell it so.
#pragma once

#include "harness/script/members.h"
#include "harness/script/test.h"

namespace lockstep::harness::script {

void describe_blend(Members& m, VkPipelineColorBlendAttachmentState& blend);
void describe_rasterization(Members& m, FixedState& state);
void describe_depth_stencil(Members& m, FixedState& state);
// All of it but the blending of each attachment.
void describe_state(Members& m, FixedState& state);

}  // namespace lockstep::harness::script
