// The features that each device offers, and those that a program enables.
#pragma once

#include "harness/driver/api/api.h"

namespace lockstep::harness::driver {

struct Features {
  VkPhysicalDeviceFeatures v10;
  VkPhysicalDeviceVulkan11Features v11;
  VkPhysicalDeviceVulkan12Features v12;
  VkPhysicalDeviceVulkan13Features v13;
  VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR layout;
  // For extensions whose features are all present.
  VkBool32 present[1] = {true};
  VkBool32 list_restart[2] = {true, false};  // But not of patches.
};

Features features_of(const PhysicalDevice& device);

// Throws a Failure if the device lacks something that `info` enables.
Features enable_features(const PhysicalDevice& device, const VkDeviceCreateInfo& info);

}  // namespace lockstep::harness::driver
