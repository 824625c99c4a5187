// Devices, their options, and where their reports go.
#include "harness/driver/api/device.h"

#include "harness/driver/commands/scheduler.h"
#include "harness/driver/resources/resources.h"
#include "harness/driver/watch/link.h"
#include "harness/events/events.h"
#include "harness/events/log.h"

namespace lockstep::harness::driver {

struct PrivateDataSlot : Object {
  uint64_t serial = 0;
};

namespace {

constexpr uint64_t kUploadBytes = 64 << 10;

// The environment sets the defaults.
VkResult set_options(VkDevice handle, const protocol::DeviceOptions* options) {
  Device& device = *from(handle);
  device.compile_options = {};
  apply({events::environment("LOCKSTEP_ALLOCATOR"), events::environment("LOCKSTEP_DEBUG"),
         static_cast<uint32_t>(events::environment_number("LOCKSTEP_MAX_REGISTERS"))},
        device.compile_options);
  apply(options->compile, device.compile_options);
  device.run_options = events::emulator_options(options->run);
  device.run_options.robust_buffers = device.enabled.contains("robustBufferAccess");
  device.run_options.robust_images =
      device.enabled.contains("robustImageAccess") || device.enabled.contains("robustImageAccess2");
  device.sanitizes =
      options->run.sanitize ||
      (!options->run.referee.enabled && events::environment_number("LOCKSTEP_SANITIZE") != 0);
  device.referee = options->run.referee;
  device.estimates = options->compile.estimates;
  // The runner, which takes the events, puts a full barrier between any two commands.
  device.checks_barriers = device.sanitizes && options->callback == nullptr;
  device.run_options.timing |= device.link && device.link->terms.counts_cycles;
  device.reports_counts = options->run.timing;
  device.callback = options->callback;
  device.user_data = options->user_data;
  return VK_SUCCESS;
}

isa::GpuAddress texel_address(const Image& image, const VkOffset3D& at) {
  const isa::ImageView view = image.view(image.first_aspect());
  return view.address +
         view.layout.levels[0].offset_of(view.format, view.samples, at.x, at.y, at.z);
}

void set_probe(VkDevice device, const protocol::Probe* probe) {
  emu::Options& options = from(device)->run_options;
  options.trace.reset();
  options.watch.reset();
  if (probe->trace_stage != 0) {
    options.trace = {to_stage(probe->trace_stage), std::to_array(probe->trace_invocation)};
  }
  if (probe->watch_buffer) options.watch = from(probe->watch_buffer)->address + probe->watch_offset;
  if (probe->watch_image)
    options.watch = texel_address(*from(probe->watch_image), probe->watch_texel);
}

VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo* info, Allocator,
                      VkDevice* handle) {
  auto device = std::make_unique<Device>(*from(physical));
  device->enabled = enable(*from(physical), *info);
  const protocol::DeviceOptions defaults;
  const auto* options =
      find_in_chain<protocol::DeviceOptions>(info->pNext, protocol::kDeviceOptionsType);
  set_options(to_handle(device.get()), options != nullptr ? options : &defaults);
  *handle = to_handle(device.release());
  return VK_SUCCESS;
}

void DestroyDevice(VkDevice device, Allocator) { delete from(device); }

// The first family has one queue, so the second's are numbered on from there.
void GetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue* queue) {
  *queue = to_handle(&from(device)->scheduler->queues.at(family + index));
}

void GetDeviceQueue2(VkDevice device, const VkDeviceQueueInfo2* info, VkQueue* queue) {
  *queue = VK_NULL_HANDLE;
  if (info->flags == 0) GetDeviceQueue(device, info->queueFamilyIndex, info->queueIndex, queue);
}

VkResult SetDebugUtilsObjectNameEXT(VkDevice, const VkDebugUtilsObjectNameInfoEXT* info) {
  // No other names are shown, and some other handles are the loader's.
  if (info->objectType != VK_OBJECT_TYPE_PIPELINE &&
      info->objectType != VK_OBJECT_TYPE_SHADER_MODULE)
    return VK_SUCCESS;
  reinterpret_cast<Object*>(info->objectHandle)->debug_name =
      info->pObjectName != nullptr ? info->pObjectName : "";
  return VK_SUCCESS;
}

VkResult CreatePrivateDataSlot(VkDevice device, const VkPrivateDataSlotCreateInfo*, Allocator,
                               VkPrivateDataSlot* slot) {
  return publish(PrivateDataSlot{{}, from(device)->private_data_slots++}, slot);
}

uint64_t& private_data(uint64_t object, VkPrivateDataSlot slot) {
  auto& entries = reinterpret_cast<Object*>(object)->private_data;
  for (auto& [serial, data] : entries) {
    if (serial == from(slot)->serial) return data;
  }
  return entries.emplace_back(from(slot)->serial, 0).second;
}

VkResult SetPrivateData(VkDevice device, VkObjectType, uint64_t object, VkPrivateDataSlot slot,
                        uint64_t data) {
  const std::lock_guard lock(from(device)->private_data_mutex);
  private_data(object, slot) = data;
  return VK_SUCCESS;
}

void GetPrivateData(VkDevice device, VkObjectType, uint64_t object, VkPrivateDataSlot slot,
                    uint64_t* data) {
  const std::lock_guard lock(from(device)->private_data_mutex);
  *data = private_data(object, slot);
}

std::string describe(const Device& device, const protocol::Event& event) {
  std::string text = fmt::format("{}: {}: ", isa::name(device.physical.target),
                                 event.is_error ? "error" : "warning");
  const auto* pipeline = reinterpret_cast<const Object*>(event.pipeline);
  if (pipeline != nullptr && !pipeline->debug_name.empty()) text += pipeline->debug_name + ": ";
  if (event.stage != 0) text += fmt::format("{} shader", isa::name(to_stage(event.stage)));
  if (event.source_line != 0) text += fmt::format(", line {}", event.source_line);
  return text + (event.stage != 0 ? ": " : "") + event.message;
}

}  // namespace

void apply(const protocol::CompileOptions& changes, compiler::Options& options) {
  if (changes.allocator != nullptr)
    options.allocator = compiler::parse_allocator(changes.allocator);
  if (changes.debug != nullptr) options.debug = compiler::parse_debug(changes.debug);
  if (changes.max_registers != 0) options.max_registers = changes.max_registers;
  options.validate |= changes.validate;
}

Device::Device(const PhysicalDevice& physical)
    : physical(physical),
      chip(*physical.chip),
      border_colors(addresses, chip),
      uploads(addresses.allocate_in_heap(kUploadBytes)),
      scheduler(std::make_unique<Scheduler>(*this)),
      link(watch::Link::open()) {}

Device::~Device() = default;

void Device::report(const protocol::Event& event) {
  const std::lock_guard lock(report_mutex);
  if (link && event.kind == protocol::EventKind::kExecuted) {
    link->runs.push_back(events::shader_run(event));
    if (!reports_counts) return;
  }
  if (callback != nullptr) return callback(&event, user_data);
  if (!event.is_error && event.kind != protocol::EventKind::kHazard &&
      event.kind != protocol::EventKind::kFault)
    return;
  const std::string text = describe(*this, event);
  const VkDebugUtilsMessengerCallbackDataEXT message{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CALLBACK_DATA_EXT,
      .pMessageIdName = event.rule,
      .pMessage = text.c_str()};
  const bool delivered = physical.instance->send_message(
      event.is_error ? VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT
                     : VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT,
      VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      message);
  events::log_report(event.is_error, text, delivered);
}

EntryPoints device_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(CreateDevice),
      LOCKSTEP_ENTRY(DestroyDevice),
      LOCKSTEP_ENTRY(GetDeviceQueue),
      LOCKSTEP_ENTRY(GetDeviceQueue2),
      LOCKSTEP_ENTRY(SetDebugUtilsObjectNameEXT),
      LOCKSTEP_NO_EFFECT(SetDebugUtilsObjectTagEXT),
      LOCKSTEP_ENTRY(CreatePrivateDataSlot),
      LOCKSTEP_ENTRY_AS(DestroyPrivateDataSlot, destroy),
      LOCKSTEP_ENTRY(SetPrivateData),
      LOCKSTEP_ENTRY(GetPrivateData),
      {protocol::kSetOptionsName + 2,
       reinterpret_cast<PFN_vkVoidFunction>(
           &Entry<protocol::SetOptions>::guarded<"SetOptionsLOCKSTEP", set_options>)},
      {protocol::kSetProbeName + 2,
       reinterpret_cast<PFN_vkVoidFunction>(
           &Entry<protocol::SetProbe>::guarded<"SetProbeLOCKSTEP", set_probe>)},
  };
  return table;
}

}  // namespace lockstep::harness::driver
