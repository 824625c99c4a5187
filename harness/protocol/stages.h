// The extension names stages as Vulkan does.
#pragma once

#include <array>
#include <optional>

#include "harness/protocol/extension.h"
#include "isa/common/target.h"

namespace lockstep::harness::protocol {

// Vulkan has no copy stage, and no use for this bit.
inline constexpr auto kCopyStageBit = static_cast<VkShaderStageFlagBits>(1 << 30);

// In the order of isa::Stage.
inline constexpr std::array<VkShaderStageFlagBits, isa::kStageCount> kStageBits{
    VK_SHADER_STAGE_VERTEX_BIT,
    VK_SHADER_STAGE_FRAGMENT_BIT,
    VK_SHADER_STAGE_COMPUTE_BIT,
    VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
    VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
    VK_SHADER_STAGE_GEOMETRY_BIT,
    kCopyStageBit};

constexpr VkShaderStageFlagBits to_vulkan(isa::Stage stage) {
  return kStageBits[static_cast<size_t>(stage)];
}

// The first of the stages, if there is one.
constexpr std::optional<isa::Stage> from_vulkan(VkShaderStageFlags stages) {
  for (size_t i = 0; i < kStageBits.size(); ++i) {
    if ((stages & kStageBits[i]) != 0) return static_cast<isa::Stage>(i);
  }
  return std::nullopt;
}

}  // namespace lockstep::harness::protocol
