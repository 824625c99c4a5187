#include "harness/events/events.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <iterator>

#include "emu/core/rule_names.h"

namespace lockstep::harness::events {
namespace {

using namespace protocol;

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

void apply_run_options(const RunOptions& changes, emu::Options& options) {
  if (changes.threads != 0) options.threads = changes.threads;
  if (changes.instruction_limit != 0) options.max_wave_instructions = changes.instruction_limit;
  if (changes.allowed_rules == nullptr) return;
  std::ranges::move(emu::parse_rule_names(changes.allowed_rules),
                    std::back_inserter(options.allowed_rules));
}

// The names are literals, and so end in a zero.
std::vector<Statistic> named(std::span<const std::string_view> names,
                             std::span<const uint64_t> values) {
  std::vector<Statistic> figures;
  for (size_t i = 0; i < names.size(); ++i) figures.push_back({&names[i].front(), values[i]});
  return figures;
}

std::vector<Profile::Instruction> profile_instructions(const emu::Counts& counts) {
  static_assert(Profile::kStallKinds == emu::timing::kStallNames.size());
  const auto& stalls = counts.timing->stalls_by_instruction;
  std::vector<Profile::Instruction> instructions;
  for (const auto [offset, executions] : counts.by_instruction) {
    const size_t index = instructions.size();
    instructions.push_back({offset, executions});
    if (index < stalls.size()) std::ranges::copy(stalls[index], instructions.back().stalls);
  }
  return instructions;
}

std::vector<Profile::Span> profile_timeline(const emu::timing::Timing& timing) {
  std::vector<Profile::Span> spans;
  for (const auto& [slot, begin, end, stall, offset] : timing.timeline) {
    spans.push_back({slot, begin, end, stall ? static_cast<uint32_t>(*stall) : kUnknown, offset});
  }
  return spans;
}

}  // namespace

const char* environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

uint64_t environment_number(const char* name) {
  const char* value = environment(name);
  if (value == nullptr) return 0;
  const std::string_view text = value;
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) invalid("{} is '{}', not a number", name, text);
  return number;
}

emu::Options emulator_options(const RunOptions& changes) {
  if (const char* vectors = environment("LOCKSTEP_HOST_VECTORS")) emu::limit_host_vectors(vectors);
  emu::Options options;
  apply_run_options(
      {environment("LOCKSTEP_ALLOW"), static_cast<uint32_t>(environment_number("LOCKSTEP_THREADS")),
       environment_number("LOCKSTEP_INSTRUCTION_LIMIT")},
      options);
  apply_run_options(changes, options);
  options.timing = changes.timing;
  return options;
}

std::vector<Statistic> estimated_statistics(const emu::timing::Description& code) {
  const emu::timing::Estimate estimate = emu::timing::estimate(code);
  return {{"instructions", estimate.instructions},
          {"nops", estimate.nops},
          {"moves", estimate.moves},
          {"syncs", estimate.syncs},
          {"sends", estimate.sends},
          {"loops", estimate.loops},
          {"estimated_cycles", estimate.cycles}};
}

const char* EventObserver::instruction_at(isa::Stage stage, uint32_t offset) {
  isa::Listing& listing = listings_[static_cast<int>(stage)];
  if (listing.empty()) {
    auto decoded = disassemble(stage);
    if (decoded) listing = std::move(decoded).value();
  }
  const auto line = std::ranges::lower_bound(listing, offset, {}, &isa::ListingLine::offset);
  return line != listing.end() ? line->text.c_str() : "";
}

void EventObserver::on_finding(const emu::Finding& finding) {
  const bool is_hazard = finding.kind == emu::Finding::Kind::kHazard;
  const std::string message = emu::describe(finding);
  Event event =
      event_at(is_hazard ? EventKind::kHazard : EventKind::kFault, finding.stage, finding.offset);
  event.is_error = !finding.advisory;
  event.rule = finding.rule.c_str();
  event.message = message.c_str();
  event.instruction = finding.instruction.c_str();
  if (finding.invocation) name_invocation(*finding.invocation, event);
  report(event);
}

void EventObserver::on_counts(const emu::Counts& counts) {
  if (!counts.timing) return;
  const emu::timing::Timing& timing = *counts.timing;
  const Statistic statistics[] = {{"waves", counts.waves},   {"instructions", counts.instructions},
                                  {"nops", counts.nops},     {"issue_cycles", counts.issue_cycles},
                                  {"cycles", timing.cycles}, {"nanoseconds", timing.nanoseconds}};
  const auto busy = named(emu::timing::kUnitNames, timing.busy);
  const auto stalls = named(emu::timing::kStallNames, timing.stalls);
  const auto instructions = profile_instructions(counts);
  const auto timeline = profile_timeline(timing);
  Event event = event_at(EventKind::kExecuted, counts.stage, kUnknown);
  event.statistic_count = std::size(statistics);
  event.statistics = statistics;
  event.profile = {Array<Statistic>::of(busy),
                   timing.limit ? busy[static_cast<size_t>(*timing.limit)].name : "latency",
                   Array<Statistic>::of(stalls), Array<Profile::Instruction>::of(instructions),
                   Array<Profile::Span>::of(timeline)};
  report(event);
}

void EventObserver::on_trace(const emu::TraceStep& step) {
  const std::string read = to_text("read", step.read);
  const std::string written = to_text(read.empty() ? "wrote" : "; wrote", step.written);
  const std::string message = step.enabled ? read + written : "(lane off)";
  Event event = event_at(EventKind::kTrace, step.invocation.stage, step.offset);
  event.message = message.c_str();
  event.instruction = instruction_at(step.invocation.stage, step.offset);
  name_invocation(step.invocation, event);
  report(event);
}

void EventObserver::on_watched_write(const emu::Invocation& invocation, uint32_t offset) {
  Event event = event_at(EventKind::kWatchedWrite, invocation.stage, offset);
  event.instruction = instruction_at(invocation.stage, offset);
  name_invocation(invocation, event);
  report(event);
}

}  // namespace lockstep::harness::events
