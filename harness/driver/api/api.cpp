#include "harness/driver/api/api.h"

#include <new>

#include "harness/events/log.h"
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
  name.remove_prefix(2);
  const bool has_suffix = name.ends_with("KHR") || name.ends_with("EXT");
  const std::string_view core_name = name.substr(0, name.size() - (has_suffix ? 3 : 0));
  for (const EntryPoints table :
       {instance_entry_points(), features_entry_points(), properties_entry_points(),
        formats_entry_points(), device_entry_points(), queue_entry_points(),
        resources_entry_points(), descriptors_entry_points(), descriptor_updates_entry_points(),
        pipeline_entry_points(), executables_entry_points(), graphics_state_entry_points(),
        render_pass_entry_points(), commands_entry_points(), launch_entry_points(),
        transfer_entry_points(), query_entry_points(), barriers_entry_points(),
        swapchain_entry_points()}) {
    for (const EntryPoint& entry : table) {
      if (entry.name == name || entry.name == core_name) return entry.function;
    }
  }
  return nullptr;
}

}  // namespace lockstep::harness::driver
