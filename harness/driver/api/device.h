#pragma once

#include <atomic>

#include "harness/driver/api/instance.h"
#include "harness/driver/chips/recent_shaders.h"
#include "harness/driver/resources/address_space.h"
#include "harness/driver/resources/addressed_buffers.h"
#include "harness/driver/resources/samplers.h"
#include "harness/protocol/extension.h"

namespace lockstep::harness::driver {

class Scheduler;

namespace watch {
class Link;
}

struct Device : Object {
  explicit Device(const PhysicalDevice& physical);
  ~Device();

  // Sends an event to the extension's callback. Without one, a failure or a finding goes to the
  // debug messengers, or else to standard error, and is added to the file LOCKSTEP_LOG names.
  void report(const protocol::Event& event);
  bool uses_referee() const { return sanitizes || referee.enabled; }
  bool keeps_plain_descriptors() const {
    return uses_referee() || checks_barriers || link != nullptr;
  }

  const PhysicalDevice& physical;
  const Chip& chip;
  AddressSpace addresses;
  AddressedBuffers addressed_buffers;
  BorderTable border_colors;
  RecentShaders recent_shaders;
  OwnedBlock uploads;
  // What stages hand on in memory, from compiler::kPatchRing on. Made when first needed.
  std::array<OwnedBlock, 3> rings;
  std::unique_ptr<Scheduler> scheduler;
  std::unique_ptr<watch::Link> link;  // Null unless `exec` watches the program's launches.

  Names enabled;  // Features and extensions.
  bool has_launched = false;
  compiler::Options compile_options;
  emu::Options run_options;
  bool sanitizes = false;
  protocol::RefereeOptions referee;
  bool estimates = false;
  bool checks_barriers = false;
  bool reports_counts = false;
  protocol::EventCallback callback = nullptr;
  void* user_data = nullptr;

  std::mutex report_mutex;
  std::mutex private_data_mutex;
  std::atomic<uint64_t> private_data_slots = 0;
};

// What `changes` sets replaces what is in `options`.
void apply(const protocol::CompileOptions& changes, compiler::Options& options);

}  // namespace lockstep::harness::driver
