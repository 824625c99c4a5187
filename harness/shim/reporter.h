#pragma once

#include <mutex>

#include "harness/events/events.h"
#include "harness/shim/control.h"

namespace lockstep::harness::shim {

// The options that the program has set, and where its events go: to its callback, or else to
// LOCKSTEP_LOG or standard error.
class Reporter {
 public:
  void set_options(const protocol::DeviceOptions& options);
  void set_probe(const protocol::Probe& probe);
  void set_controls(const Controls& controls);
  // For each device that the program makes. What one of them allows is allowed to all.
  void add_device(bool has_robust_buffers, bool has_robust_images);

  emu::Options emulator_options();
  Controls controls();
  // If not, an access out of bounds can only be warned of.
  bool knows_robustness();
  void report(isa::Target target, const protocol::Event& event);
  void report(isa::Target target, const Error& error);

 private:
  std::mutex mutex_;
  std::optional<emu::Options> options_;  // Until they are set, the environment's.
  protocol::EventCallback callback_ = nullptr;
  void* user_data_ = nullptr;
  Controls controls_;
  bool knows_robustness_ = false;
  bool has_robust_buffers_ = false;
  bool has_robust_images_ = false;
  bool has_launched_ = false;
};

}  // namespace lockstep::harness::shim
