// Sets the options of one of Lockstep's devices, and collects its events while it lives.
#pragma once

#include <set>

#include "harness/runner/device.h"
#include "harness/runner/execute.h"

namespace lockstep::harness::runner {

class Listener {
 public:
  Listener(const Context& context, const ExecuteOptions& options, Execution& execution);
  ~Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  void set_probe(const protocol::Probe& probe) const;

  // The shim knows no pipelines, so its events go to the one whose work is being submitted.
  script::PipelineId submitted;
  std::vector<Executable> mesa_executables;

 private:
  VkResult set_options(const protocol::DeviceOptions& options) const;
  void receive(protocol::Event event);

  const Context& context_;
  const ExecuteOptions& options_;
  Execution& execution_;
  std::set<std::tuple<uint64_t, VkShaderStageFlags, uint32_t, std::string>> warnings_;
  std::set<std::pair<script::PipelineId, VkShaderStageFlags>> announced_;
};

}  // namespace lockstep::harness::runner
