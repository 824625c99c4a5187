// What a device offers, by the names that scripts use.
#pragma once

#include <volk.h>

#include <set>
#include <string>
#include <vector>

namespace lockstep::harness::runner {

// Any of Vulkan's feature structures: two header members, then nothing but flags.
struct FeatureBlock {
  VkStructureType sType;
  void* pNext;
  VkBool32 flags[sizeof(VkPhysicalDeviceFeatures) / sizeof(VkBool32)];
};

class Features {
 public:
  // The device's instance must be active.
  Features(VkPhysicalDevice device, uint32_t api_version);

  // A member of a feature or property structure, with or without Amber's "Structure." before it.
  bool has(std::string_view name) const;
  bool has_extension(const std::string& name) const { return extensions_.contains(name); }
  // Also true of an extension that the device's version of Vulkan has absorbed.
  bool provides(const std::string& extension) const;

  // Scripts seldom name all that they use, so a device gets every feature that it has. Robustness
  // changes results, and comes only on request. The blocks are chained, from the first.
  std::vector<FeatureBlock> to_enable(bool robust) const;
  std::set<std::string> usual_extensions() const;

  uint32_t subgroup_size = 0;
  uint32_t min_subgroup_size = 0;
  uint32_t max_subgroup_size = 0;
  VkShaderStageFlags sized_subgroup_stages = 0;

 private:
  void read_properties(VkPhysicalDevice device);

  uint32_t api_version_;
  std::set<std::string> extensions_;
  std::set<std::string, std::less<>> names_;
  std::vector<FeatureBlock> blocks_;
};

}  // namespace lockstep::harness::runner
