// Instances, their devices and extensions, and debug messengers.
#include "harness/driver/api/instance.h"

#include <cstdio>

#include "harness/events/events.h"
#include "harness/protocol/extension.h"

namespace lockstep::harness::driver {

struct DebugUtilsMessengerEXT : Object {
  VkDebugUtilsMessengerCreateInfoEXT info;
};

namespace {

struct Extension {
  std::string_view name;
  uint32_t version;
};

#define EXTENSION(name) {VK_##name##_EXTENSION_NAME, VK_##name##_SPEC_VERSION}

constexpr Extension kInstanceExtensions[] = {
    EXTENSION(EXT_DEBUG_UTILS),
    EXTENSION(EXT_HEADLESS_SURFACE),
    EXTENSION(KHR_DEVICE_GROUP_CREATION),
    EXTENSION(KHR_EXTERNAL_FENCE_CAPABILITIES),
    EXTENSION(KHR_EXTERNAL_MEMORY_CAPABILITIES),
    EXTENSION(KHR_EXTERNAL_SEMAPHORE_CAPABILITIES),
    EXTENSION(KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2),
    EXTENSION(KHR_SURFACE),
};

constexpr Extension kDeviceExtensions[] = {
    EXTENSION(EXT_DESCRIPTOR_INDEXING),
    EXTENSION(EXT_EXTENDED_DYNAMIC_STATE),
    EXTENSION(EXT_HOST_QUERY_RESET),
    EXTENSION(EXT_IMAGE_ROBUSTNESS),
    EXTENSION(EXT_INDEX_TYPE_UINT8),
    EXTENSION(EXT_INLINE_UNIFORM_BLOCK),
    EXTENSION(EXT_PIPELINE_CREATION_CACHE_CONTROL),
    EXTENSION(EXT_PIPELINE_CREATION_FEEDBACK),
    EXTENSION(EXT_PRIMITIVE_TOPOLOGY_LIST_RESTART),
    EXTENSION(EXT_PRIVATE_DATA),
    EXTENSION(EXT_SCALAR_BLOCK_LAYOUT),
    EXTENSION(EXT_SEPARATE_STENCIL_USAGE),
    EXTENSION(EXT_SHADER_DEMOTE_TO_HELPER_INVOCATION),
    EXTENSION(EXT_SHADER_SUBGROUP_BALLOT),
    EXTENSION(EXT_SHADER_SUBGROUP_VOTE),
    EXTENSION(EXT_SUBGROUP_SIZE_CONTROL),
    EXTENSION(EXT_TOOLING_INFO),
    EXTENSION(KHR_16BIT_STORAGE),
    EXTENSION(KHR_8BIT_STORAGE),
    EXTENSION(KHR_BIND_MEMORY_2),
    EXTENSION(KHR_BUFFER_DEVICE_ADDRESS),
    EXTENSION(KHR_COPY_COMMANDS_2),
    EXTENSION(KHR_CREATE_RENDERPASS_2),
    EXTENSION(KHR_DEDICATED_ALLOCATION),
    EXTENSION(KHR_DEPTH_STENCIL_RESOLVE),
    EXTENSION(KHR_DESCRIPTOR_UPDATE_TEMPLATE),
    EXTENSION(KHR_DEVICE_GROUP),
    EXTENSION(KHR_DRAW_INDIRECT_COUNT),
    EXTENSION(KHR_DRIVER_PROPERTIES),
    EXTENSION(KHR_DYNAMIC_RENDERING),
    EXTENSION(KHR_FORMAT_FEATURE_FLAGS_2),
    EXTENSION(KHR_GET_MEMORY_REQUIREMENTS_2),
    EXTENSION(KHR_IMAGELESS_FRAMEBUFFER),
    EXTENSION(KHR_IMAGE_FORMAT_LIST),
    EXTENSION(KHR_MAINTENANCE_1),
    EXTENSION(KHR_MAINTENANCE_2),
    EXTENSION(KHR_MAINTENANCE_3),
    EXTENSION(KHR_MAINTENANCE_4),
    EXTENSION(KHR_MULTIVIEW),
    EXTENSION(KHR_PIPELINE_EXECUTABLE_PROPERTIES),
    EXTENSION(KHR_RELAXED_BLOCK_LAYOUT),
    EXTENSION(KHR_SAMPLER_MIRROR_CLAMP_TO_EDGE),
    EXTENSION(KHR_SEPARATE_DEPTH_STENCIL_LAYOUTS),
    EXTENSION(KHR_SHADER_ATOMIC_INT64),
    EXTENSION(KHR_SHADER_DRAW_PARAMETERS),
    EXTENSION(KHR_SHADER_FLOAT16_INT8),
    EXTENSION(KHR_SHADER_FLOAT_CONTROLS),
    EXTENSION(KHR_SHADER_INTEGER_DOT_PRODUCT),
    EXTENSION(KHR_SHADER_NON_SEMANTIC_INFO),
    EXTENSION(KHR_SHADER_SUBGROUP_EXTENDED_TYPES),
    EXTENSION(KHR_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW),
    EXTENSION(KHR_SHADER_TERMINATE_INVOCATION),
    EXTENSION(KHR_SPIRV_1_4),
    EXTENSION(KHR_STORAGE_BUFFER_STORAGE_CLASS),
    EXTENSION(KHR_SWAPCHAIN),
    EXTENSION(KHR_SYNCHRONIZATION_2),
    EXTENSION(KHR_TIMELINE_SEMAPHORE),
    EXTENSION(KHR_UNIFORM_BUFFER_STANDARD_LAYOUT),
    EXTENSION(KHR_VARIABLE_POINTERS),
    EXTENSION(KHR_VULKAN_MEMORY_MODEL),
    EXTENSION(KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT),
    EXTENSION(KHR_ZERO_INITIALIZE_WORKGROUP_MEMORY),
    {protocol::kExtensionName, protocol::kExtensionVersion},
};

std::vector<Extension> device_extensions(const ChipTraits& traits) {
  std::vector<Extension> extensions(std::begin(kDeviceExtensions), std::end(kDeviceExtensions));
  std::erase_if(extensions, [&](const Extension& extension) {
    return (extension.name == VK_KHR_8BIT_STORAGE_EXTENSION_NAME && !traits.storage_8bit) ||
           (extension.name == VK_KHR_SHADER_ATOMIC_INT64_EXTENSION_NAME && !traits.int64_atomics);
  });
  return extensions;
}

VkResult list_extensions(std::span<const Extension> extensions, const char* layer, uint32_t* count,
                         VkExtensionProperties* out) {
  if (layer != nullptr) return VK_ERROR_LAYER_NOT_PRESENT;
  return enumerate(extensions.size(), count, out, [&](size_t i, VkExtensionProperties& item) {
    copy_text(extensions[i].name, item.extensionName);
    item.specVersion = extensions[i].version;
  });
}

void require(std::span<const Extension> extensions, std::span<const char* const> names) {
  for (const std::string_view name : names) {
    if (std::ranges::find(extensions, name, &Extension::name) == extensions.end()) {
      throw Failure{VK_ERROR_EXTENSION_NOT_PRESENT};
    }
  }
}

VkResult EnumerateInstanceVersion(uint32_t* version) {
  *version = kApiVersion;
  return VK_SUCCESS;
}

VkResult EnumerateInstanceExtensionProperties(const char* layer, uint32_t* count,
                                              VkExtensionProperties* out) {
  return list_extensions(kInstanceExtensions, layer, count, out);
}

VkResult EnumerateInstanceLayerProperties(uint32_t* count, VkLayerProperties* /*out*/) {
  *count = 0;
  return VK_SUCCESS;
}

VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice device, const char* layer,
                                            uint32_t* count, VkExtensionProperties* out) {
  return list_extensions(device_extensions(from(device)->traits), layer, count, out);
}

VkResult CreateInstance(const VkInstanceCreateInfo* info, Allocator, VkInstance* handle) {
  require(kInstanceExtensions, {info->ppEnabledExtensionNames, info->enabledExtensionCount});
  const char* variable = events::environment("LOCKSTEP_TARGET");
  const std::string_view only = variable != nullptr ? variable : "";
  if (!only.empty() && !isa::find_target(only)) {
    std::fprintf(stderr, "lockstep: LOCKSTEP_TARGET is '%s', not adreno, gcn or gen\n", variable);
    return VK_ERROR_INITIALIZATION_FAILED;
  }
  auto instance = std::make_unique<Instance>();
  for (const isa::Target target : isa::kTargets) {
    if (!only.empty() && only != isa::name(target)) continue;
    PhysicalDevice& device = instance->devices.emplace_back();
    device.instance = instance.get();
    device.target = target;
    device.chip = make_chip(target);
    device.traits = device.chip->traits();
  }
  *handle = to_handle(instance.release());
  return VK_SUCCESS;
}

void DestroyInstance(VkInstance instance, Allocator) { delete from(instance); }

VkResult EnumeratePhysicalDevices(VkInstance instance, uint32_t* count, VkPhysicalDevice* out) {
  const auto& devices = from(instance)->devices;
  return enumerate(devices.size(), count, out,
                   [&](size_t i, VkPhysicalDevice& item) { item = to_handle(&devices[i]); });
}

VkResult EnumeratePhysicalDeviceGroups(VkInstance instance, uint32_t* count,
                                       VkPhysicalDeviceGroupProperties* out) {
  const auto& devices = from(instance)->devices;
  return enumerate(devices.size(), count, out, [&](size_t i, auto& group) {
    group = {group.sType, group.pNext, 1, {to_handle(&devices[i])}, VK_FALSE};
  });
}

VkResult CreateDebugUtilsMessengerEXT(VkInstance handle,
                                      const VkDebugUtilsMessengerCreateInfoEXT* info, Allocator,
                                      VkDebugUtilsMessengerEXT* messenger) {
  Instance& instance = *from(handle);
  const std::lock_guard lock(instance.mutex);
  publish(DebugUtilsMessengerEXT{{}, *info}, messenger);
  instance.messengers.push_back(from(*messenger));
  return VK_SUCCESS;
}

void DestroyDebugUtilsMessengerEXT(VkInstance handle, VkDebugUtilsMessengerEXT messenger,
                                   Allocator) {
  Instance& instance = *from(handle);
  const std::lock_guard lock(instance.mutex);
  std::erase(instance.messengers, from(messenger));
  delete from(messenger);
}

void SubmitDebugUtilsMessageEXT(VkInstance instance,
                                VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                VkDebugUtilsMessageTypeFlagsEXT types,
                                const VkDebugUtilsMessengerCallbackDataEXT* message) {
  from(instance)->send_message(severity, types, *message);
}

template <class Owner>
PFN_vkVoidFunction get_proc_addr(Owner /*owner*/, const char* name) {
  return find_entry_point(name);
}

}  // namespace

bool Instance::send_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                            VkDebugUtilsMessageTypeFlagsEXT types,
                            const VkDebugUtilsMessengerCallbackDataEXT& message) {
  const std::lock_guard lock(mutex);
  bool heard = false;
  for (const DebugUtilsMessengerEXT* messenger : messengers) {
    const VkDebugUtilsMessengerCreateInfoEXT& info = messenger->info;
    if ((info.messageSeverity & severity) == 0 || (info.messageType & types) == 0) continue;
    info.pfnUserCallback(severity, types, &message, info.pUserData);
    heard = true;
  }
  return heard;
}

void check_extensions(const PhysicalDevice& device, const VkDeviceCreateInfo& info) {
  require(device_extensions(device.traits),
          {info.ppEnabledExtensionNames, info.enabledExtensionCount});
}

EntryPoints instance_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY_AS(GetInstanceProcAddr, get_proc_addr),
      LOCKSTEP_ENTRY_AS(GetDeviceProcAddr, get_proc_addr),
      LOCKSTEP_ENTRY(EnumerateInstanceVersion),
      LOCKSTEP_ENTRY(EnumerateInstanceExtensionProperties),
      LOCKSTEP_ENTRY(EnumerateInstanceLayerProperties),
      LOCKSTEP_ENTRY(EnumerateDeviceExtensionProperties),
      LOCKSTEP_ENTRY(CreateInstance),
      LOCKSTEP_ENTRY(DestroyInstance),
      LOCKSTEP_ENTRY(EnumeratePhysicalDevices),
      LOCKSTEP_ENTRY(EnumeratePhysicalDeviceGroups),
      LOCKSTEP_ENTRY(CreateDebugUtilsMessengerEXT),
      LOCKSTEP_ENTRY(DestroyDebugUtilsMessengerEXT),
      LOCKSTEP_ENTRY(SubmitDebugUtilsMessageEXT),
  };
  return table;
}

}  // namespace lockstep::harness::driver
