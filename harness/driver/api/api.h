// Vulkan's calling conventions: handles, structure chains, arrays, errors and entry points.
#pragma once

#include <vulkan/vk_icd.h>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "emu/lanes/kernels/float_mode.h"

namespace lockstep::harness::driver {

// Every handle points at one of these, which must therefore come first: no object is polymorphic.
struct Object {
  uintptr_t loader_data = ICD_LOADER_MAGIC;
  std::string debug_name;
  std::vector<std::pair<uint64_t, uint64_t>> private_data;  // By the slot's serial number.
};

#define LOCKSTEP_HANDLE(Type)                                                    \
  struct Type;                                                                   \
  inline Type* from(Vk##Type handle) { return reinterpret_cast<Type*>(handle); } \
  inline Vk##Type to_handle(const Type* object) {                                \
    return reinterpret_cast<Vk##Type>(reinterpret_cast<uintptr_t>(object));      \
  }

// NOLINTBEGIN(bugprone-macro-parentheses)
LOCKSTEP_HANDLE(Instance)
LOCKSTEP_HANDLE(PhysicalDevice)
LOCKSTEP_HANDLE(DebugUtilsMessengerEXT)
LOCKSTEP_HANDLE(Device)
LOCKSTEP_HANDLE(PrivateDataSlot)
LOCKSTEP_HANDLE(Queue)
LOCKSTEP_HANDLE(Fence)
LOCKSTEP_HANDLE(Semaphore)
LOCKSTEP_HANDLE(QueryPool)
LOCKSTEP_HANDLE(DeviceMemory)
LOCKSTEP_HANDLE(Buffer)
LOCKSTEP_HANDLE(BufferView)
LOCKSTEP_HANDLE(Image)
LOCKSTEP_HANDLE(ImageView)
LOCKSTEP_HANDLE(Sampler)
LOCKSTEP_HANDLE(DescriptorSetLayout)
LOCKSTEP_HANDLE(DescriptorPool)
LOCKSTEP_HANDLE(DescriptorSet)
LOCKSTEP_HANDLE(DescriptorUpdateTemplate)
LOCKSTEP_HANDLE(PipelineLayout)
LOCKSTEP_HANDLE(ShaderModule)
LOCKSTEP_HANDLE(PipelineCache)
LOCKSTEP_HANDLE(Pipeline)
LOCKSTEP_HANDLE(RenderPass)
LOCKSTEP_HANDLE(Framebuffer)
LOCKSTEP_HANDLE(CommandPool)
LOCKSTEP_HANDLE(CommandBuffer)
LOCKSTEP_HANDLE(SwapchainKHR)
// NOLINTEND(bugprone-macro-parentheses)

struct SyncEvent;  // A VkEvent. An Event is one of the driver's reports.
inline SyncEvent* from(VkEvent handle) { return reinterpret_cast<SyncEvent*>(handle); }
inline VkEvent to_handle(SyncEvent* event) { return reinterpret_cast<VkEvent>(event); }

using Allocator = const VkAllocationCallbacks*;  // Always ignored, as Vulkan allows.

// Hands a new object to the application.
template <class Type, class Handle>
VkResult publish(Type object, Handle* handle) {
  *handle = to_handle(new Type(std::move(object)));
  return VK_SUCCESS;
}

template <class Handle>
void destroy(VkDevice /*device*/, Handle handle, Allocator /*allocator*/) {
  delete from(handle);
}

template <class Type>
const Type* find_in_chain(const void* next, VkStructureType type) {
  for (auto* link = static_cast<const VkBaseInStructure*>(next); link; link = link->pNext) {
    if (link->sType == type) return reinterpret_cast<const Type*>(link);
  }
  return nullptr;
}

template <class Type>
Type* find_output(void* next, VkStructureType type) {
  return const_cast<Type*>(find_in_chain<Type>(next, type));
}

// Vulkan's two-call idiom. `fill(index, item)` sets each item that there is room for.
template <class Item, class Fill>
VkResult enumerate(size_t available, uint32_t* count, Item* items, Fill fill) {
  *count = items == nullptr ? available : std::min<size_t>(*count, available);
  for (uint32_t index = 0; items != nullptr && index < *count; ++index) fill(index, items[index]);
  return *count < available ? VK_INCOMPLETE : VK_SUCCESS;
}

template <class Owner, class Info, class Item>
void nothing_sparse(Owner /*owner*/, Info /*info*/, uint32_t* count, Item* /*items*/) {
  *count = 0;
}

// Cuts `text` short if need be.
void copy_text(std::string_view text, std::span<char> out);

// Thrown to return a result from an entry point.
struct Failure {
  VkResult result;
};

// Inside a handler: the result that stands for the exception. Invalid use is reported too, and so
// is any failure of a call that cannot return one.
VkResult result_of_exception(const char* call, bool returns_result);

// An entry point's name without "vk", as a template's argument.
template <size_t kSize>
struct CallName {
  constexpr CallName(const char (&name)[kSize]) { std::copy_n(name, kSize, text); }

  char text[kSize]{};
};

struct EntryPoint {
  std::string_view name;  // Without "vk".
  PFN_vkVoidFunction function;
};
using EntryPoints = std::span<const EntryPoint>;

template <class Signature>
struct Entry;

template <class Result, class... Arguments>
struct Entry<Result (*)(Arguments...)> {
  // No exception leaves the driver, and the program's rounding and denormal modes do not enter it.
  template <CallName kName, Result (*kFunction)(Arguments...)>
  static Result guarded(Arguments... arguments) noexcept {
    const emu::lanes::ScopedFloatMode default_mode;
    try {
      return kFunction(arguments...);
    } catch (...) {
      constexpr bool kReturnsResult = std::is_same_v<Result, VkResult>;
      [[maybe_unused]] const VkResult result = result_of_exception(kName.text, kReturnsResult);
      if constexpr (kReturnsResult) return result;
    }
    return Result();
  }

  static Result nothing(Arguments... /*arguments*/) { return Result(); }
};

#define LOCKSTEP_ENTRY_AS(name, function) \
  {#name, reinterpret_cast<PFN_vkVoidFunction>(&Entry<PFN_vk##name>::guarded<#name, function>)}
#define LOCKSTEP_ENTRY(name) LOCKSTEP_ENTRY_AS(name, name)
// For what has no effect where commands run in order on coherent memory.
#define LOCKSTEP_NO_EFFECT(name) \
  {#name, reinterpret_cast<PFN_vkVoidFunction>(&Entry<PFN_vk##name>::nothing)}

// Each of these is defined in the file of its name.
EntryPoints instance_entry_points();
EntryPoints features_entry_points();
EntryPoints properties_entry_points();
EntryPoints formats_entry_points();
EntryPoints device_entry_points();
EntryPoints queue_entry_points();
EntryPoints resources_entry_points();
EntryPoints samplers_entry_points();
EntryPoints descriptors_entry_points();
EntryPoints descriptor_updates_entry_points();
EntryPoints pipeline_entry_points();
EntryPoints executables_entry_points();
EntryPoints dynamic_state_entry_points();
EntryPoints render_pass_entry_points();
EntryPoints commands_entry_points();
EntryPoints launch_entry_points();
EntryPoints transfer_entry_points();
EntryPoints query_entry_points();
EntryPoints feedback_entry_points();
EntryPoints barriers_entry_points();
EntryPoints swapchain_entry_points();
EntryPoints window_entry_points();

// Finds a function by any of its aliases.
PFN_vkVoidFunction find_entry_point(std::string_view name);

}  // namespace lockstep::harness::driver
