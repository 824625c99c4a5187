#include "harness/runner/device.h"

#include <dlfcn.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "harness/protocol/extension.h"
#include "harness/runner/mesa/mesa.h"
#include "harness/shim/control.h"
#include "support/error.h"

namespace lockstep::harness::runner {
namespace {

VkPhysicalDeviceProperties properties_of(const Instance& instance, VkPhysicalDevice physical) {
  instance.activate();
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(physical, &properties);
  return properties;
}

bool contains_ignoring_case(std::string_view text, std::string_view part) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  return !std::ranges::search(text, part, {}, lower, lower).empty();
}

bool speaks_protocol(VkPhysicalDevice physical) {
  const auto offered = enumerate<VkExtensionProperties>([&](auto* count, auto* list) {
    vkEnumerateDeviceExtensionProperties(physical, nullptr, count, list);
  });
  return std::ranges::any_of(offered, [](const VkExtensionProperties& extension) {
    return std::string_view(extension.extensionName) == protocol::kExtensionName &&
           extension.specVersion == protocol::kExtensionVersion;
  });
}

uint32_t find_queue_family(VkPhysicalDevice physical) {
  constexpr VkQueueFlags kNeeded = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
  const auto families = enumerate<VkQueueFamilyProperties>([&](auto* count, auto* list) {
    vkGetPhysicalDeviceQueueFamilyProperties(physical, count, list);
  });
  for (uint32_t i = 0; i < families.size(); ++i) {
    if ((families[i].queueFlags & kNeeded) == kNeeded) return i;
  }
  unsupported("the device has no queue for both graphics and compute");
}

std::vector<std::unique_ptr<Device>> devices_of(const std::shared_ptr<Instance>& instance,
                                                bool on_shim = false) {
  std::vector<std::unique_ptr<Device>> devices;
  if (!instance) return devices;
  for (VkPhysicalDevice physical : instance->physical_devices())
    devices.push_back(std::make_unique<Device>(instance, physical, on_shim));
  return devices;
}

}  // namespace

Context::~Context() {
  if (device == VK_NULL_HANDLE) return;
  vk.vkDestroyCommandPool(device, pool, nullptr);
  vk.vkDestroyDevice(device, nullptr);
}

Device::Device(std::shared_ptr<Instance> instance, VkPhysicalDevice physical, bool on_shim)
    : instance_(std::move(instance)),
      physical_(physical),
      properties_(properties_of(*instance_, physical)),
      features_(physical, properties_.apiVersion),
      on_shim_(on_shim),
      is_lockstep_(speaks_protocol(physical)) {
  vkGetPhysicalDeviceMemoryProperties(physical, &memory_);
  identity_.name = properties_.deviceName;
  identity_.driver = fmt::format("driver {:#x}", properties_.driverVersion);
  identity_.build = fmt::format("{:x}-", properties_.driverVersion);
  for (const uint8_t byte : properties_.pipelineCacheUUID)
    identity_.build += fmt::format("{:02x}", byte);
  if (properties_.apiVersion >= VK_API_VERSION_1_2 ||
      features_.has_extension("VK_KHR_driver_properties")) {
    VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver};
    vkGetPhysicalDeviceProperties2(physical, &properties);
    identity_.driver = fmt::format("{} {}", driver.driverName, driver.driverInfo);
    is_lavapipe_ = driver.driverID == VK_DRIVER_ID_MESA_LLVMPIPE;
  }
}

bool Device::matches(const std::string& text) const {
  // Lavapipe calls itself llvmpipe.
  return contains_ignoring_case(
      identity_.name + " " + identity_.driver + (is_lavapipe_ ? " lavapipe" : ""), text);
}

std::optional<std::string> Device::lacks(const script::Requirements& needs) const {
  for (const std::string& name : needs.features) {
    if (!features_.has(name)) return name;
  }
  for (const std::string& name : needs.extensions) {
    // Scripts also ask for instance extensions in this way.
    if (!features_.provides(name) && !instance_->has_extension(name)) return name;
  }
  for (const std::string& name : needs.instance_extensions) {
    if (!instance_->has_extension(name)) return name;
  }
  if (properties_.apiVersion >= needs.api_version) return std::nullopt;
  return fmt::format("Vulkan {}.{}.{}", VK_API_VERSION_MAJOR(needs.api_version),
                     VK_API_VERSION_MINOR(needs.api_version),
                     VK_API_VERSION_PATCH(needs.api_version));
}

bool Device::supports_image(const VkImageCreateInfo& info) const {
  instance_->activate();
  VkImageFormatProperties limits{};
  return vkGetPhysicalDeviceImageFormatProperties(physical_, info.format, info.imageType,
                                                  info.tiling, info.usage, info.flags,
                                                  &limits) == VK_SUCCESS &&
         info.extent.width <= limits.maxExtent.width &&
         info.extent.height <= limits.maxExtent.height &&
         info.extent.depth <= limits.maxExtent.depth && info.mipLevels <= limits.maxMipLevels &&
         info.arrayLayers <= limits.maxArrayLayers && (limits.sampleCounts & info.samples) != 0;
}

VkFormatProperties Device::format_properties(VkFormat format) const {
  instance_->activate();
  VkFormatProperties properties{};
  vkGetPhysicalDeviceFormatProperties(physical_, format, &properties);
  return properties;
}

bool Device::reads_without_format(VkFormat format) const {
  instance_->activate();
  VkFormatProperties3 flags{VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3};
  VkFormatProperties2 properties{VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2, &flags};
  vkGetPhysicalDeviceFormatProperties2(physical_, format, &properties);
  return (flags.optimalTilingFeatures & VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT) != 0;
}

uint32_t Device::memory_type(uint32_t allowed, VkMemoryPropertyFlags needed,
                             VkMemoryPropertyFlags liked) const {
  for (const VkMemoryPropertyFlags wanted : {needed | liked, needed}) {
    for (uint32_t i = 0; i < memory_.memoryTypeCount; ++i) {
      if ((allowed >> i & 1) != 0 && (memory_.memoryTypes[i].propertyFlags & wanted) == wanted)
        return i;
    }
  }
  unsupported("the device has no suitable type of memory");
}

Context& Device::context_for(const script::Requirements& needs) {
  ContextKey key{std::ranges::any_of(needs.features,
                                     [](const std::string& name) {
                                       return name.find("robust") != std::string::npos;
                                     }),
                 features_.extensions_for(needs)};
  std::unique_ptr<Context>& context = contexts_[key];
  if (!context) context = create_context(key);
  return *context;
}

std::unique_ptr<Context> Device::create_context(const ContextKey& key) const {
  instance_->activate();
  std::vector<const char*> extensions;
  for (const std::string& name : key.second) extensions.push_back(name.c_str());
  if (is_lockstep_) extensions.push_back(protocol::kExtensionName);

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = find_queue_family(physical_),
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const std::vector<FeatureBlock> features = features_.to_enable(key.second, key.first);
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = features.data(),
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data()};
  auto context = std::make_unique<Context>();
  check(vkCreateDevice(physical_, &info, nullptr, &context->device), "vkCreateDevice");
  volkLoadDeviceTable(&context->vk, context->device);
  if (is_lockstep_) {
    context->set_options = vkGetDeviceProcAddr(context->device, protocol::kSetOptionsName);
    context->set_probe = vkGetDeviceProcAddr(context->device, protocol::kSetProbeName);
  } else if (on_shim_) {
    context->set_options =
        reinterpret_cast<PFN_vkVoidFunction>(dlsym(RTLD_DEFAULT, shim::kSetOptionsSymbol));
    context->set_probe =
        reinterpret_cast<PFN_vkVoidFunction>(dlsym(RTLD_DEFAULT, shim::kSetProbeSymbol));
  }

  const VolkDeviceTable& vk = context->vk;
  vk.vkGetDeviceQueue(context->device, queue.queueFamilyIndex, 0, &context->queue);
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                     .queueFamilyIndex = queue.queueFamilyIndex};
  check(vk.vkCreateCommandPool(context->device, &pool, nullptr, &context->pool),
        "vkCreateCommandPool");
  const VkCommandBufferAllocateInfo commands{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = context->pool,
      .commandBufferCount = 1};
  check(vk.vkAllocateCommandBuffers(context->device, &commands, &context->commands),
        "vkAllocateCommandBuffers");
  return context;
}

Device& Devices::target(isa::Target target) {
  if (const std::optional<std::string> library = mesa_library()) {
    // This would hide all of the shim's chips but one.
    unsetenv("LOCKSTEP_TARGET");
    if (on_shim_.empty()) on_shim_ = devices_of(Instance::open_driver(*library), true);
    for (const auto& device : on_shim_) {
      if (isa::find_target(device->properties().vendorID, device->properties().deviceID) == target)
        return *device;
    }
    invalid("{} finds no {} device: choose the driver's own target with -t", *library,
            isa::name(target));
  }
  return own_target(target);
}

Device& Devices::own_target(isa::Target target) {
  if (targets_.empty()) {
    // This would hide all but one.
    unsetenv("LOCKSTEP_TARGET");
    targets_ = devices_of(Instance::open_lockstep());
  }
  for (const auto& device : targets_) {
    if (device->identity().name.starts_with(fmt::format("Lockstep {} ", isa::name(target))))
      return *device;
  }
  invalid("Lockstep's driver has no {} device", isa::name(target));
}

const std::vector<std::unique_ptr<Device>>& Devices::of_system() {
  if (!system_) system_ = devices_of(Instance::open_system());
  return *system_;
}

Device* Devices::find(const std::string& name) {
  for (const auto& device : of_system()) {
    if (device->matches(name)) return device.get();
  }
  return nullptr;
}

Device& Devices::reference(const std::string& name) {
  if (Device* device = find(name)) return *device;
  std::string found;
  for (const auto& device : of_system()) {
    found += fmt::format("\n  {}, {}", device->identity().name, device->identity().driver);
  }
  invalid(
      "no Vulkan device matches the reference '{}'. {}\n"
      "Install lavapipe (on Debian: apt install mesa-vulkan-drivers libvulkan1), name another "
      "device or a folder of recordings with --reference, or go without by --reference none.",
      name, found.empty() ? "The Vulkan loader finds none at all." : "There are:" + found);
}

}  // namespace lockstep::harness::runner
