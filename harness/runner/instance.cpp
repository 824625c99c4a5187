#include "harness/runner/instance.h"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>

#include "harness/registry/registry.h"
#include "support/error.h"

namespace lockstep::harness::runner {
namespace {

constexpr char kDriverName[] = "liblockstep_icd.so";

const char* name_of(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return "out of host memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "out of device memory";
    case VK_ERROR_INITIALIZATION_FAILED: return "initialization failed";
    case VK_ERROR_DEVICE_LOST: return "the device was lost";
    case VK_ERROR_EXTENSION_NOT_PRESENT: return "an extension is missing";
    case VK_ERROR_FEATURE_NOT_PRESENT: return "a feature is missing";
    default: return "an error";
  }
}

// With these, drivers and layers open the display. No test can reach one, so it needs only the
// others. The registry has none that belong to a window system.
bool opens_display(std::string_view extension) {
  return registry::find_extension(extension) == nullptr ||
         extension.find("display") != std::string_view::npos;
}

// One instance serves all tests, so it has every extension that a script might ask for.
std::shared_ptr<Instance> create(PFN_vkGetInstanceProcAddr get_address) {
  volkInitializeCustom(get_address);
  std::vector<std::string> extensions;
  for (const auto& extension : enumerate<VkExtensionProperties>([](auto* count, auto* list) {
         vkEnumerateInstanceExtensionProperties(nullptr, count, list);
       })) {
    extensions.emplace_back(extension.extensionName);
  }
  std::vector<const char*> names;
  for (const std::string& name : extensions) {
    if (!opens_display(name)) names.push_back(name.c_str());
  }
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pApplicationName = "lockstep",
                                      .apiVersion = kInstanceVersion};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application,
                                  .enabledExtensionCount = static_cast<uint32_t>(names.size()),
                                  .ppEnabledExtensionNames = names.data()};
  VkInstance instance = VK_NULL_HANDLE;
  if (vkCreateInstance(&info, nullptr, &instance) != VK_SUCCESS) return nullptr;
  return std::make_shared<Instance>(get_address, instance, std::move(extensions));
}

// The library stays loaded: drivers keep threads that outlive their instances.
PFN_vkGetInstanceProcAddr load_entry_point(const std::string& library, const char* name) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  return handle == nullptr ? nullptr
                           : reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(handle, name));
}

}  // namespace

void check(VkResult result, const char* call) {
  if (result < VK_SUCCESS)
    invalid("{}: {} (VkResult {})", call, name_of(result), static_cast<int>(result));
}

std::string find_companion(const std::string& name) {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const auto& path : {folder / name, folder / LOCKSTEP_COMPANION_FOLDER / name}) {
    if (std::filesystem::exists(path)) return path.lexically_normal();
  }
  invalid("{} is not beside the program in {}: build or install Lockstep again", name,
          folder.string());
}

std::shared_ptr<Instance> Instance::open_system() {
  const auto get_address = load_entry_point("libvulkan.so.1", "vkGetInstanceProcAddr");
  return get_address == nullptr ? nullptr : create(get_address);
}

std::shared_ptr<Instance> Instance::open_lockstep() {
  const auto get_address =
      load_entry_point(find_companion(kDriverName), "vk_icdGetInstanceProcAddr");
  if (get_address == nullptr) invalid("cannot load Lockstep's driver: {}", dlerror());
  auto instance = create(get_address);
  if (!instance)
    invalid("Lockstep's driver does not start: check LOCKSTEP_ALLOCATOR and LOCKSTEP_DEBUG");
  return instance;
}

std::shared_ptr<Instance> Instance::open_driver(const std::string& library) {
  const auto get_address = load_entry_point(library, "vk_icdGetInstanceProcAddr");
  if (get_address == nullptr) invalid("cannot load the driver: {}", dlerror());
  return create(get_address);
}

Instance::~Instance() {
  activate();
  vkDestroyInstance(instance_, nullptr);
}

void Instance::activate() const {
  if (volkGetLoadedInstance() == instance_ && vkGetInstanceProcAddr == get_address_) return;
  volkInitializeCustom(get_address_);
  volkLoadInstanceOnly(instance_);
}

std::vector<VkPhysicalDevice> Instance::physical_devices() const {
  activate();
  return enumerate<VkPhysicalDevice>(
      [&](auto* count, auto* list) { vkEnumeratePhysicalDevices(instance_, count, list); });
}

bool Instance::has_extension(const std::string& name) const {
  return std::ranges::count(extensions_, name) != 0;
}

}  // namespace lockstep::harness::runner
