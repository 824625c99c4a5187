// The two Vulkan instances: the system's, through its loader, and Lockstep's own driver.
#pragma once

#include <volk.h>

#include <memory>
#include <string>
#include <vector>

namespace lockstep::harness::runner {

inline constexpr uint32_t kInstanceVersion = VK_API_VERSION_1_3;

// Throws an error that names the call, unless the result is a success.
void check(VkResult result, const char* call);

// Lists what `query(&count, elements)` gives.
template <class Element, class Query>
std::vector<Element> enumerate(Query query, Element blank = {}) {
  uint32_t count = 0;
  query(&count, static_cast<Element*>(nullptr));
  std::vector<Element> elements(count, blank);
  query(&count, elements.data());
  elements.resize(count);
  return elements;
}

// The path of a file that is built or installed with the program, such as the driver's manifest.
std::string find_companion(const std::string& name);

class Instance {
 public:
  // Null if the machine has no loader or no driver.
  static std::shared_ptr<Instance> open_system();
  // Loads the driver beside the program, whatever the loader's settings say.
  static std::shared_ptr<Instance> open_lockstep();
  // Likewise for one of Mesa's drivers.
  static std::shared_ptr<Instance> open_driver(const std::string& library);

  Instance(PFN_vkGetInstanceProcAddr get_address, VkInstance instance,
           std::vector<std::string> extensions)
      : get_address_(get_address), instance_(instance), extensions_(std::move(extensions)) {}
  ~Instance();
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  // volk keeps one set of instance functions for the process. This points it at this instance.
  void activate() const;

  std::vector<VkPhysicalDevice> physical_devices() const;
  bool has_extension(const std::string& name) const;

 private:
  PFN_vkGetInstanceProcAddr get_address_;
  VkInstance instance_;
  std::vector<std::string> extensions_;
};

}  // namespace lockstep::harness::runner
