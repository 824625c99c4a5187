// A Vulkan device that tests run on. It is opened once, and serves any number of them.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/runner/features.h"
#include "harness/runner/instance.h"
#include "harness/script/test.h"

namespace lockstep::harness::runner {

struct DeviceIdentity {
  std::string name;
  std::string driver;  // Its name and version.
  std::string build;   // Differs between builds of the driver that may give different results.
};

// A logical device, with its one queue and command buffer.
struct Context {
  Context() = default;
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  VkDevice device = VK_NULL_HANDLE;
  VolkDeviceTable vk{};
  VkQueue queue = VK_NULL_HANDLE;
  VkCommandPool pool = VK_NULL_HANDLE;
  VkCommandBuffer commands = VK_NULL_HANDLE;

  // Of Lockstep's extension, or of the shim; null on other devices.
  PFN_vkVoidFunction set_options = nullptr;
  PFN_vkVoidFunction set_probe = nullptr;
};

class Device {
 public:
  Device(std::shared_ptr<Instance> instance, VkPhysicalDevice physical, bool on_shim = false);

  // One of Mesa's on the shim.
  bool on_shim() const { return on_shim_; }

  bool is_lockstep() const { return is_lockstep_; }
  // Hardware, which a shader can hang or crash, with whatever else it is running.
  bool is_gpu() const {
    return properties_.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU && !on_shim_ &&
           !std::string_view(properties_.deviceName).starts_with("Lockstep ");
  }

  const DeviceIdentity& identity() const { return identity_; }
  const VkPhysicalDeviceProperties& properties() const { return properties_; }
  const Features& features() const { return features_; }

  // Whether `text` is part of the device's or its driver's name or version, in either case.
  bool matches(const std::string& text) const;

  // The first thing that the device lacks.
  std::optional<std::string> lacks(const script::Requirements& needs) const;
  bool supports_image(const VkImageCreateInfo& info) const;
  VkFormatProperties format_properties(VkFormat format) const;
  // Whether a shader need not name this format of a storage image. Asking takes Vulkan 1.3.
  bool reads_without_format(VkFormat format) const;

  // A memory type among `allowed` with all that is `needed`, and all that is `liked` if one has.
  uint32_t memory_type(uint32_t allowed, VkMemoryPropertyFlags needed,
                       VkMemoryPropertyFlags liked) const;

  Context& context_for(const script::Requirements& needs);
  // After a loss: the next test gets a new logical device.
  void forget_contexts() { contexts_.clear(); }

 private:
  using ContextKey = std::pair<bool, std::set<std::string>>;  // Robustness, and extensions.

  std::unique_ptr<Context> create_context(const ContextKey& key) const;

  std::shared_ptr<Instance> instance_;
  VkPhysicalDevice physical_;
  VkPhysicalDeviceProperties properties_;
  VkPhysicalDeviceMemoryProperties memory_{};
  Features features_;
  DeviceIdentity identity_;
  bool on_shim_;
  bool is_lockstep_;
  bool is_lavapipe_ = false;
  std::map<ContextKey, std::unique_ptr<Context>> contexts_;
};

inline constexpr char kDefaultReference[] = "lavapipe";

// Opens each instance when it is first needed. Not for use from several threads.
class Devices {
 public:
  // Of the driver under test, which is Mesa's on the shim, or else Lockstep's own.
  Device& target(isa::Target target);
  Device& own_target(isa::Target target);

  // The first of the system's devices that matches, or null.
  Device* find(const std::string& name);
  // Likewise, but an error lists the devices and says how to install one.
  Device& reference(const std::string& name = kDefaultReference);
  const std::vector<std::unique_ptr<Device>>& of_system();

 private:
  std::vector<std::unique_ptr<Device>> targets_;
  std::vector<std::unique_ptr<Device>> on_shim_;
  std::optional<std::vector<std::unique_ptr<Device>>> system_;
};

}  // namespace lockstep::harness::runner
