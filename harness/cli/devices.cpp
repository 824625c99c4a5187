// lockstep devices.
#include "harness/cli/commands.h"
#include "harness/runner/device.h"
#include "support/error.h"

namespace lockstep::harness::cli {
namespace {

void print_device(std::string_view option, const runner::Device& device) {
  const VkPhysicalDeviceProperties& properties = device.properties();
  const runner::Features& features = device.features();
  std::string lanes = std::to_string(features.min_subgroup_size);
  if (features.max_subgroup_size != features.min_subgroup_size) {
    lanes += fmt::format(" to {}", features.max_subgroup_size);
  }
  fmt::print("  {}{}\n    {}; Vulkan {}.{}; subgroups of {}; {} KiB of shared memory\n",
             device.identity().name, option, device.identity().driver,
             VK_API_VERSION_MAJOR(properties.apiVersion),
             VK_API_VERSION_MINOR(properties.apiVersion), lanes,
             properties.limits.maxComputeSharedMemorySize / 1024);
}

class ListDevices : public Command {
 public:
  Usage usage() override {
    return {"devices", "List the emulated GPUs, and the Vulkan devices that can be references",
            "lockstep devices"};
  }

  int run() override {
    runner::Devices devices;
    fmt::print("Targets\n");
    for (const isa::Target target : isa::all_targets()) print_device("", devices.target(target));
    fmt::print("References (--reference takes any part of a name)\n");
    bool has_default = false;
    for (const auto& device : devices.of_system()) {
      const bool is_default = !has_default && device->matches(runner::kDefaultReference);
      print_device(is_default ? ", the default" : "", *device);
      has_default |= is_default;
    }
    if (!has_default) fmt::print("  For the default, lavapipe, install mesa-vulkan-drivers.\n");
    return kExitGood;
  }
};

}  // namespace

std::unique_ptr<Command> devices_command() { return std::make_unique<ListDevices>(); }

}  // namespace lockstep::harness::cli
