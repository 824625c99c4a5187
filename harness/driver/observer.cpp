#include "harness/driver/observer.h"

#include "harness/driver/device.h"
#include "harness/driver/queue.h"
#include "isa/isa.h"

namespace lockstep::harness::driver {
namespace {

void name_invocation(const emu::Invocation& invocation, Event& event) {
  event.wave = static_cast<uint32_t>(invocation.wave);
  event.lane = invocation.lane;
  std::ranges::copy(invocation.id, event.invocation);
}

std::string to_text(std::string_view verb, std::span<const emu::TraceStep::Register> registers) {
  std::string text;
  for (const auto& [name, words] : registers) {
    text += fmt::format("{} {} =", text.empty() ? verb : ",", name);
    for (const uint32_t word : words) text += fmt::format(" {:#010x}", word);
  }
  return text;
}

}  // namespace

Event PipelineObserver::event_at(EventKind kind, isa::Stage stage, uint32_t offset) const {
  const PipelineStage* source = pipeline_.find(stage);
  const bool has_lines = source != nullptr && !source->override && offset != kUnknown;
  return {.kind = kind,
          .pipeline = to_handle(&pipeline_),
          .pipeline_tag = pipeline_.tag,
          .stage = to_stage_bit(stage),
          .code_offset = offset,
          .source_line = has_lines ? source->compiled.line_at(offset) : 0};
}

const char* PipelineObserver::instruction_at(isa::Stage stage, uint32_t offset) {
  isa::Listing& listing = listings_[static_cast<int>(stage)];
  if (listing.empty()) {
    auto decoded = isa::disassemble(pipeline_.target, pipeline_.find(stage)->code());
    if (decoded) listing = std::move(decoded).value();
  }
  const auto line = std::ranges::lower_bound(listing, offset, {}, &isa::ListingLine::offset);
  return line != listing.end() ? line->text.c_str() : "";
}

void PipelineObserver::on_finding(const emu::Finding& finding) {
  const bool is_hazard = finding.kind == emu::Finding::Kind::kHazard;
  const std::string message = emu::describe(finding);
  Event event =
      event_at(is_hazard ? EventKind::kHazard : EventKind::kFault, finding.stage, finding.offset);
  event.is_error = !finding.advisory;
  event.rule = finding.rule.c_str();
  event.message = message.c_str();
  event.instruction = finding.instruction.c_str();
  if (finding.invocation) name_invocation(*finding.invocation, event);
  device_.report(event);
}

void PipelineObserver::on_counts(const emu::Counts& counts) {
  device_.queue->cycles += counts.issue_cycles;
  if (!device_.timing) return;
  const Statistic statistics[] = {{"waves", counts.waves},
                                  {"instructions", counts.instructions},
                                  {"nops", counts.nops},
                                  {"cycles", counts.issue_cycles}};
  Event event = event_at(EventKind::kExecuted, counts.stage, kUnknown);
  event.statistic_count = std::size(statistics);
  event.statistics = statistics;
  device_.report(event);
}

void PipelineObserver::on_trace(const emu::TraceStep& step) {
  const std::string read = to_text("read", step.read);
  const std::string written = to_text(read.empty() ? "wrote" : "; wrote", step.written);
  const std::string message = step.enabled ? read + written : "(lane off)";
  Event event = event_at(EventKind::kTrace, step.invocation.stage, step.offset);
  event.message = message.c_str();
  event.instruction = instruction_at(step.invocation.stage, step.offset);
  name_invocation(step.invocation, event);
  device_.report(event);
}

void PipelineObserver::on_watched_write(const emu::Invocation& invocation, uint32_t offset) {
  Event event = event_at(EventKind::kWatchedWrite, invocation.stage, offset);
  event.instruction = instruction_at(invocation.stage, offset);
  name_invocation(invocation, event);
  device_.report(event);
}

}  // namespace lockstep::harness::driver
