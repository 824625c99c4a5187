#include "harness/driver/api/api.h"

#include <map>
#include <new>

#include "harness/events/log.h"
#include "harness/registry/registry.h"
#include "support/error.h"

namespace lockstep::harness::driver {

void copy_text(std::string_view text, std::span<char> out) {
  out[text.copy(out.data(), out.size() - 1)] = '\0';
}

VkResult result_of_exception(const char* call, bool returns_result) {
  const auto report = [&](std::string_view cause) {
    events::log_report(true, fmt::format("error: vk{}: {}", call, cause));
  };
  try {
    throw;
  } catch (const Failure& failure) {
    if (!returns_result) report(fmt::format("fails with VkResult {}", int{failure.result}));
    return failure.result;
  } catch (const std::bad_alloc&) {
    if (!returns_result) report("out of memory");
    return VK_ERROR_OUT_OF_HOST_MEMORY;
  } catch (const std::exception& error) {
    report(error.what());
  } catch (...) {
    report("a callback threw an exception");
  }
  return VK_ERROR_UNKNOWN;
}

PFN_vkVoidFunction find_entry_point(std::string_view name) {
  if (!name.starts_with("vk")) return nullptr;
  // The headers may be newer than the tables, and then know a command by a newer name.
  const auto canonical = [](const std::string& spelling) {
    const registry::Command* command = registry::find_command(spelling);
    return command != nullptr ? std::string(command->canonical_name) : spelling;
  };
  static const auto kFunctions = [&] {
    std::map<std::string, PFN_vkVoidFunction> functions;
    for (const EntryPoints table :
         {instance_entry_points(),    features_entry_points(),    properties_entry_points(),
          formats_entry_points(),     device_entry_points(),      queue_entry_points(),
          resources_entry_points(),   descriptors_entry_points(), descriptor_updates_entry_points(),
          pipeline_entry_points(),    executables_entry_points(), dynamic_state_entry_points(),
          render_pass_entry_points(), commands_entry_points(),    launch_entry_points(),
          transfer_entry_points(),    query_entry_points(),       feedback_entry_points(),
          barriers_entry_points(),    swapchain_entry_points(),   window_entry_points(),
          samplers_entry_points()}) {
      for (const auto& [short_name, function] : table) {
        functions[canonical("vk" + std::string(short_name))] = function;
      }
    }
    return functions;
  }();
  const auto found = kFunctions.find(canonical(std::string(name)));
  return found != kFunctions.end() ? found->second : nullptr;
}

}  // namespace lockstep::harness::driver
