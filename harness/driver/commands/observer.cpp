#include "harness/driver/commands/observer.h"

#include "harness/driver/api/device.h"
#include "harness/driver/commands/scheduler.h"
#include "harness/events/log.h"
#include "isa/isa.h"

namespace lockstep::harness::driver {

protocol::Event PipelineObserver::event_at(protocol::EventKind kind, isa::Stage stage,
                                           uint32_t offset) const {
  const PipelineStage* source = pipeline_.find(stage);
  const bool has_lines = source != nullptr && !source->override && offset != protocol::kUnknown;
  uint32_t line = has_lines ? source->compiled.line_at(offset) : 0;
  // Each half of a merged program has the lines of its own source.
  if (const PipelineStage* first = pipeline_.merged_into(stage); first && has_lines && line == 0) {
    line = first->compiled.line_at(offset);
    if (line != 0) stage = first->stage();
  }
  return {.kind = kind,
          .pipeline = to_handle(&pipeline_),
          .pipeline_tag = pipeline_.tag,
          .stage = to_stage_bit(stage),
          .code_offset = offset,
          .source_line = line};
}

Result<isa::Listing> PipelineObserver::disassemble(isa::Stage stage) const {
  return isa::disassemble(pipeline_.target, pipeline_.find(stage)->code());
}

void PipelineObserver::report(const protocol::Event& event) { device_.report(event); }

void PipelineObserver::on_counts(const emu::Counts& counts) {
  if (counts.waves != 0 && !std::exchange(device_.has_launched, true)) events::log_launch();
  if (counts.timing) device_.scheduler->nanoseconds += counts.timing->nanoseconds;
  if (device_.reports_counts || device_.link) EventObserver::on_counts(counts);
}

}  // namespace lockstep::harness::driver
