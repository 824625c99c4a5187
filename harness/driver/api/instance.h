#pragma once

#include <mutex>
#include <set>

#include "harness/driver/api/api.h"
#include "harness/driver/chips/chip.h"
#include "harness/protocol/stages.h"

namespace lockstep::harness::driver {

inline constexpr uint32_t kApiVersion = VK_MAKE_API_VERSION(0, 1, 3, VK_HEADER_VERSION);
inline constexpr uint32_t kMaxImageSize = 16384;
inline constexpr uint32_t kMaxImageLayers = 2048;  // Also the size of a 3D image.
inline constexpr uint32_t kMaxVertexBindings = 32;
inline constexpr uint32_t kMaxWorkgroups = 65535;  // Along each axis.
inline constexpr uint32_t kMaxWorkgroupInvocations = 1024;
inline constexpr uint64_t kMaxAllocationBytes = uint64_t{1} << 31;
inline constexpr uint64_t kMemoryBytes = uint64_t{4} << 30;
// The least that descriptor indexing allows. So many of the largest kind still fit in the heap.
inline constexpr uint32_t kMaxSetDescriptors = 500'000;
inline constexpr uint32_t kMaxInlineBytes = 4096;
inline constexpr float kMaxAnisotropy = 16;
inline constexpr uint32_t kMaxBindings = 1 << 20;

constexpr isa::Stage to_stage(VkShaderStageFlags stage) {
  return protocol::from_vulkan(stage).value_or(isa::Stage::kCompute);
}

constexpr VkShaderStageFlagBits to_stage_bit(isa::Stage stage) {
  return protocol::to_vulkan(stage);
}

// Extensions and features, as Vulkan spells them. The text is static.
using Names = std::set<std::string_view>;
inline bool is_extension(std::string_view name) { return name.starts_with("VK_"); }

struct PhysicalDevice : Object {
  Instance* instance = nullptr;
  isa::Target target = isa::Target::kAdreno;
  std::unique_ptr<const Chip> chip;
  ChipTraits traits;
  Names offered;

  VkSampleCountFlags sample_counts() const { return 2 * traits.max_samples - 1; }
  // A discrete chip has the host's memory beside its own.
  uint32_t memory_types() const { return traits.is_discrete ? 2 : 1; }
};

struct Instance : Object {
  std::vector<PhysicalDevice> devices;
  Names enabled;
  std::mutex mutex;
  std::vector<const DebugUtilsMessengerEXT*> messengers;

  // Returns whether any messenger was listening.
  bool send_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                    VkDebugUtilsMessageTypeFlagsEXT types,
                    const VkDebugUtilsMessengerCallbackDataEXT& message);
};

VkPhysicalDeviceProperties properties_of(const PhysicalDevice& device);

Names offered_by(const ChipTraits& chip);

// Both throw a Failure if something that is wanted is not offered.
Names enable_extensions(const Names& offered, std::span<const char* const> wanted);
Names enable(const PhysicalDevice& device, const VkDeviceCreateInfo& info);

}  // namespace lockstep::harness::driver
