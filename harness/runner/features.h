// What a device offers, by the names that scripts use.
#pragma once

#include <volk.h>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "harness/script/test.h"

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

  // Scripts seldom name all that they use, so a device gets each extension that shaders commonly
  // need. To those come the ones that are named or that have a named feature, and what they depend
  // on.
  std::set<std::string> extensions_for(const script::Requirements& needs) const;
  // Every feature of the core and of these extensions. Robustness changes results, and comes only
  // on request. The blocks are chained, from the first.
  std::vector<FeatureBlock> to_enable(const std::set<std::string>& extensions, bool robust) const;

  uint32_t subgroup_size = 0;
  uint32_t min_subgroup_size = 0;
  uint32_t max_subgroup_size = 0;
  VkShaderStageFlags sized_subgroup_stages = 0;

 private:
  void read_properties(VkPhysicalDevice device);
  void add_extension(std::string_view name, std::set<std::string>& names) const;

  uint32_t minor_version_;  // The newest that both the device and the instance have.
  std::set<std::string> extensions_;
  std::set<std::string, std::less<>> names_;
  // The extension that each feature needs. Empty if every logical device gets the feature.
  std::map<std::string_view, std::string_view> owners_;
  std::vector<FeatureBlock> blocks_;
};

}  // namespace lockstep::harness::runner
