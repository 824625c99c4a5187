// Instances, their devices and extensions, and debug messengers.
#include "harness/driver/api/instance.h"

#include <cstdio>

#include "harness/driver/api/device.h"
#include "harness/events/events.h"
#include "harness/protocol/extension.h"
#include "harness/registry/registry.h"

namespace lockstep::harness::driver {

struct DebugUtilsMessengerEXT : Object {
  VkDebugUtilsMessengerCreateInfoEXT info;
};

namespace {

const Names& instance_extensions() {
  static const Names kNames{"VK_EXT_debug_utils",
                            "VK_EXT_headless_surface",
                            "VK_KHR_device_group_creation",
                            "VK_KHR_external_fence_capabilities",
                            "VK_KHR_external_memory_capabilities",
                            "VK_KHR_external_semaphore_capabilities",
                            "VK_KHR_get_physical_device_properties2",
                            "VK_KHR_surface",
                            "VK_KHR_xcb_surface",
                            "VK_KHR_xlib_surface"};
  return kNames;
}

VkResult list_extensions(const Names& names, const char* layer, uint32_t* count,
                         VkExtensionProperties* out) {
  if (layer != nullptr) return VK_ERROR_LAYER_NOT_PRESENT;
  std::vector<std::string_view> extensions;
  std::ranges::copy_if(names, std::back_inserter(extensions), is_extension);
  return enumerate(extensions.size(), count, out, [&](size_t i, VkExtensionProperties& item) {
    const registry::Extension* known = registry::find_extension(extensions[i]);
    copy_text(extensions[i], item.extensionName);
    item.specVersion = known != nullptr ? known->version : protocol::kExtensionVersion;
  });
}

VkResult EnumerateInstanceVersion(uint32_t* version) {
  *version = kApiVersion;
  return VK_SUCCESS;
}

VkResult EnumerateInstanceExtensionProperties(const char* layer, uint32_t* count,
                                              VkExtensionProperties* out) {
  return list_extensions(instance_extensions(), layer, count, out);
}

VkResult EnumerateInstanceLayerProperties(uint32_t* count, VkLayerProperties* /*out*/) {
  *count = 0;
  return VK_SUCCESS;
}

VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice device, const char* layer,
                                            uint32_t* count, VkExtensionProperties* out) {
  return list_extensions(from(device)->offered, layer, count, out);
}

VkResult CreateInstance(const VkInstanceCreateInfo* info, Allocator, VkInstance* handle) {
  const char* variable = events::environment("LOCKSTEP_TARGET");
  const std::string_view only = variable != nullptr ? variable : "";
  if (!only.empty() && !isa::find_target(only)) {
    std::fprintf(stderr, "lockstep: LOCKSTEP_TARGET is '%s', which is no target\n", variable);
    return VK_ERROR_INITIALIZATION_FAILED;
  }
  auto instance = std::make_unique<Instance>();
  instance->enabled = enable_extensions(
      instance_extensions(), {info->ppEnabledExtensionNames, info->enabledExtensionCount});
  for (const isa::Target target : isa::all_targets()) {
    if (!only.empty() && only != isa::name(target)) continue;
    PhysicalDevice& device = instance->devices.emplace_back();
    device.instance = instance.get();
    device.target = target;
    device.chip = make_chip(target);
    device.traits = device.chip->traits();
    device.offered = offered_by(device.traits);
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

PFN_vkVoidFunction GetInstanceProcAddr(VkInstance, const char* name) {
  return find_entry_point(name);
}

// Only a device's own commands, of this version of Vulkan or of an extension that is enabled.
PFN_vkVoidFunction GetDeviceProcAddr(VkDevice handle, const char* name) {
  const Device& device = *from(handle);
  const auto is_enabled = [&](std::string_view extension) {
    return device.enabled.contains(extension) ||
           device.physical.instance->enabled.contains(extension);
  };
  const registry::Command* command = registry::find_command(name);
  const bool is_available =
      command == nullptr
          ? is_enabled(protocol::kExtensionName)
          : command->takes_device &&
                (command->core_since <= VK_API_VERSION_MINOR(kApiVersion) ||
                 std::ranges::any_of(registry::names_in(command->extensions), is_enabled));
  return is_available ? find_entry_point(name) : nullptr;
}

}  // namespace

bool Instance::send_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                            VkDebugUtilsMessageTypeFlagsEXT types,
                            const VkDebugUtilsMessengerCallbackDataEXT& message) {
  const std::lock_guard lock(mutex);
  bool delivered = false;
  for (const DebugUtilsMessengerEXT* messenger : messengers) {
    const VkDebugUtilsMessengerCreateInfoEXT& info = messenger->info;
    if ((info.messageSeverity & severity) == 0 || (info.messageType & types) == 0) continue;
    info.pfnUserCallback(severity, types, &message, info.pUserData);
    delivered = true;
  }
  return delivered;
}

EntryPoints instance_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(GetInstanceProcAddr),
      LOCKSTEP_ENTRY(GetDeviceProcAddr),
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
