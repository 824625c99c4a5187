#pragma once

#include "harness/driver/pipelines/pipeline.h"
#include "harness/events/events.h"

namespace lockstep::harness::driver {

// Turns what the emulator tells of one pipeline into the device's events, with source lines.
class PipelineObserver final : public events::EventObserver {
 public:
  PipelineObserver(Device& device, Pipeline& pipeline) : device_(device), pipeline_(pipeline) {}

  void on_counts(const emu::Counts& counts) override;

 private:
  protocol::Event event_at(protocol::EventKind kind, isa::Stage stage,
                           uint32_t offset) const override;
  Result<isa::Listing> disassemble(isa::Stage stage) const override;
  void report(const protocol::Event& event) override;

  Device& device_;
  Pipeline& pipeline_;
};

}  // namespace lockstep::harness::driver
