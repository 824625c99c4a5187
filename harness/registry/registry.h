// Vulkan's features, extensions and commands, as the build machine's vk.xml lists them.
#pragma once

#include <vulkan/vulkan_core.h>

#include <span>
#include <string_view>
#include <vector>

namespace lockstep::harness::registry {

inline constexpr uint32_t kNotCore = 99;

struct Extension {
  std::string_view name;
  uint32_t core_since;            // N of Vulkan 1.N.
  std::string_view dependencies;  // All that it names, alternatives too.
  uint32_t version;
};

// A structure that several extensions define has a row for each.
struct FeatureStructure {
  VkStructureType type;
  std::string_view extension;  // Empty if there is none.
  uint32_t core_since;
  std::string_view flags;  // In order.
};

struct Command {
  std::string_view name;
  std::string_view canonical_name;  // What it is an alias of, or its own.
  bool takes_device;                // Or a queue or a command buffer, as its first parameter.
  uint32_t core_since;
  std::string_view extensions;  // Any of which brings it.
};

// Any one of its features lets a shader declare a SPIR-V capability.
struct Capability {
  uint32_t number;
  std::string_view features;
  bool has_other_enablers;  // A version, an extension or a property.
};

std::span<const Extension> extensions();
// The first is VkPhysicalDeviceFeatures2.
std::span<const FeatureStructure> feature_structures();
// The VkBool32 members of all property structures.
std::string_view boolean_properties();
std::span<const Command> commands();  // In the order of their names.
std::span<const Capability> capabilities();

const Command* find_command(std::string_view name);

// Null for an extension that is newer than the registry.
const Extension* find_extension(std::string_view name);

// Whether some feature or boolean property has this name.
bool is_feature(std::string_view name);

// The names in one of the tables' lists, where spaces part them.
std::vector<std::string_view> names_in(std::string_view list);

}  // namespace lockstep::harness::registry
