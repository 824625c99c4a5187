#pragma once

#include <mutex>

#include "harness/events/events.h"

namespace lockstep::harness::shim {

// The options that the program has set, and where its events go: to its callback, or else to
// LOCKSTEP_LOG or standard error.
class Reporter {
 public:
  void set_options(const protocol::DeviceOptions& options);
  void set_probe(const protocol::Probe& probe);

  emu::Options emulator_options();
  void report(isa::Target target, const protocol::Event& event);
  void report(isa::Target target, const Error& error);

 private:
  std::mutex mutex_;
  std::optional<emu::Options> options_;  // Until they are set, the environment's.
  protocol::EventCallback callback_ = nullptr;
  void* user_data_ = nullptr;
  bool has_launched_ = false;
};

}  // namespace lockstep::harness::shim
