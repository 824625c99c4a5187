#pragma once

#include "emu/core/observer.h"
#include "harness/driver/pipeline.h"

namespace lockstep::harness::driver {

// Turns what the emulator tells of one pipeline into the device's events, with source lines.
class PipelineObserver final : public emu::Observer {
 public:
  PipelineObserver(Device& device, Pipeline& pipeline) : device_(device), pipeline_(pipeline) {}

  void on_finding(const emu::Finding& finding) override;
  void on_counts(const emu::Counts& counts) override;
  void on_trace(const emu::TraceStep& step) override;
  void on_watched_write(const emu::Invocation& invocation, uint32_t offset) override;

 private:
  Event event_at(EventKind kind, isa::Stage stage, uint32_t offset) const;
  const char* instruction_at(isa::Stage stage, uint32_t offset);

  Device& device_;
  Pipeline& pipeline_;
  std::array<isa::Listing, 3> listings_;  // By stage, once needed.
};

}  // namespace lockstep::harness::driver
