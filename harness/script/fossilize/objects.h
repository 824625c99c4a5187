// The objects in an archive's entries, which are JSON with the names of Vulkan's structures.
#pragma once

#include "harness/script/fossilize/archive.h"
#include "harness/script/members.h"
#include "harness/script/test.h"

namespace lockstep::harness::script::fossilize {

// Has `describe` read the members of the entry's object.
void read_object(const Archive& archive, const EntryName& name, const Members::Describe& describe);
// Calls `describe` for each object of a list.
void for_each(Members& m, const char* name, const Members::Describe& describe);
// Calls `describe` if the object's chain has a structure of this type.
void in_chain(Members& m, VkStructureType type, const Members::Describe& describe);
// The hash that a member names an object by. Empty for a null handle.
std::string handle(Members& m, const char* name);
std::vector<std::string> handles(Members& m, const char* name);

// Reads a stage and its module, which it adds to the test.
ShaderStage read_stage(const Archive& archive, Members& m, Test& test);

struct LayoutBinding {
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_SAMPLER;
  uint32_t count = 0;
};
struct PipelineLayout {
  std::map<std::pair<uint32_t, uint32_t>, LayoutBinding> bindings;  // By set and binding.
  uint32_t push_constant_bytes = 0;
};
// Adds to what `layout` has from other parts of the pipeline.
void read_layout(const Archive& archive, const std::string& hash, PipelineLayout& layout);

// VK_FORMAT_UNDEFINED stands where nothing is attached.
struct Targets {
  std::vector<VkFormat> colours;
  std::vector<VkFormat> inputs;
  bool has_depth_or_stencil = false;
  uint32_t view_mask = 0;
};
Targets read_subpass(const Archive& archive, const std::string& hash, uint32_t subpass);

// Whether the program enabled robustBufferAccess.
bool is_robust(const Archive& archive);

}  // namespace lockstep::harness::script::fossilize
