#include "harness/shim/reporter.h"

#include <utility>

#include "harness/events/log.h"
#include "harness/protocol/stages.h"

namespace lockstep::harness::shim {

using protocol::EventKind;

void Reporter::set_options(const protocol::DeviceOptions& options) {
  const std::lock_guard lock(mutex_);
  options_ = events::emulator_options(options.run);
  callback_ = options.callback;
  user_data_ = options.user_data;
}

void Reporter::set_probe(const protocol::Probe& probe) {
  emu::Options options = emulator_options();
  options.trace.reset();
  if (const std::optional<isa::Stage> stage = protocol::from_vulkan(probe.trace_stage))
    options.trace = {*stage, std::to_array(probe.trace_invocation)};
  const std::lock_guard lock(mutex_);
  options_ = std::move(options);
}

void Reporter::set_controls(const Controls& controls) {
  const std::lock_guard lock(mutex_);
  controls_ = controls;
}

void Reporter::add_device(bool has_robust_buffers, bool has_robust_images) {
  const std::lock_guard lock(mutex_);
  knows_robustness_ = true;
  has_robust_buffers_ |= has_robust_buffers;
  has_robust_images_ |= has_robust_images;
}

emu::Options Reporter::emulator_options() {
  const std::lock_guard lock(mutex_);
  emu::Options options = options_ ? *options_ : events::emulator_options({});
  options.robust_buffers = has_robust_buffers_;
  options.robust_images = has_robust_images_;
  if (controls_.watched_address != 0) options.watch = isa::GpuAddress{controls_.watched_address};
  return options;
}

Controls Reporter::controls() {
  const std::lock_guard lock(mutex_);
  return controls_;
}

bool Reporter::knows_robustness() {
  const std::lock_guard lock(mutex_);
  return knows_robustness_;
}

void Reporter::report(isa::Target target, const protocol::Event& event) {
  const std::lock_guard lock(mutex_);
  if (callback_ != nullptr) return callback_(&event, user_data_);
  // The shim announces a shader's code at each launch.
  if (event.kind == EventKind::kCompiled && !std::exchange(has_launched_, true))
    events::log_launch();
  if (event.kind == EventKind::kExecuted || event.kind == EventKind::kCompiled) return;
  const std::string text = fmt::format("{}: {}: {}", isa::name(target),
                                       event.is_error ? "error" : "warning", event.message);
  events::log_report(event.is_error, text);
}

void Reporter::report(isa::Target target, const Error& error) {
  const bool is_unsupported = error.kind() == Error::Kind::kUnsupported;
  report(target, {.kind = is_unsupported ? EventKind::kUnsupported : EventKind::kFault,
                  .is_error = true,
                  .rule = is_unsupported ? "" : "shim.command",
                  .message = error.what()});
}

}  // namespace lockstep::harness::shim
