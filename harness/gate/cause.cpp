#include "harness/gate/cause.h"

#include <algorithm>

#include "harness/report/text.h"

namespace lockstep::harness::gate {
namespace {

using runner::ExecuteOptions;

constexpr const char* kDebugSwitches[] = {"no-opt", "no-sched", "full-sync", "full-nop",
                                          "spill-all"};

// Sets the watch, and stops the run at the expectation that found the value wrong.
void watch_first_wrong_value(const Attempt& subject, const Verdict& verdict,
                             ExecuteOptions& options) {
  if (subject.execution.first_wrong) {
    options.watch = subject.execution.first_wrong;
    options.command_limit = subject.execution.first_wrong_command;
    return;
  }
  const auto differing = std::ranges::find_if(verdict.comparisons,
                                              [](const auto& each) { return each.differing != 0; });
  if (differing != verdict.comparisons.end())
    options.watch = {differing->resource, differing->first_offset};
}

std::string trace_command(const script::Test& test, const std::string& target_and_options,
                          const runner::Finding& write) {
  const auto [x, y, z] = write.invocation;
  if (x == protocol::kUnknown) return "";
  const std::string which =
      write.stage == isa::Stage::kFragment ? fmt::format("--pixel {},{}", x, y)
      : write.stage == isa::Stage::kVertex ? fmt::format("--vertex {}", x)
                                           : fmt::format("--invocation {},{},{}", x, y, z);
  return fmt::format("\n  to follow it: lockstep trace {} -t {} {}", report::shell_word(test.path),
                     target_and_options, which);
}

std::string last_writer(const script::Test& test, runner::Device& device, ExecuteOptions options,
                        const std::string& trace_options, const Attempt& subject,
                        const Verdict& verdict) {
  watch_first_wrong_value(subject, verdict, options);
  if (!options.watch) return "";
  std::optional<runner::Finding> last;
  options.observer = [&](const runner::Finding& finding) {
    if (finding.kind == protocol::EventKind::kWatchedWrite) last = finding;
  };
  runner::execute(test, device, options);
  if (!last) return "no shader wrote the first wrong value";
  return fmt::format("the first wrong value was last written at {}\n  by the {}{}",
                     runner::source_of(*last, test), runner::place_of(*last),
                     trace_command(test, subject.label + trace_options, *last));
}

std::string find_workarounds(const script::Test& test, judge::Judge& judge, runner::Device& device,
                             const ExecuteOptions& failing, const Verdict& verdict) {
  std::string found;
  const auto try_with = [&](const ExecuteOptions& options, const std::string& words) {
    const runner::Execution execution = runner::execute(test, device, options);
    if (!execution.is_sound()) return;
    if (verdict.reference != nullptr &&
        any_differs(judge.compare({execution, true}, verdict.reference->results())))
      return;
    found += (found.empty() ? "" : ", or with ") + words;
  };
  ExecuteOptions options = failing;
  options.keep_code = false;
  if (!failing.overrides.empty()) {
    options.overrides.clear();
    try_with(options, "the compiler's own code in place of --override");
  } else {
    options.allocator = failing.allocator == "graph" ? "ssa" : "graph";
    try_with(options, "--allocator " + options.allocator);
    options.allocator = failing.allocator;
    for (const char* name : kDebugSwitches) {
      if (failing.debug.find(name) != std::string::npos) continue;
      options.debug = failing.debug + (failing.debug.empty() ? "" : ",") + name;
      try_with(options, fmt::format("--debug {}", name));
    }
  }
  if (!found.empty()) return "it goes away with " + found;
  return failing.overrides.empty() ? "no allocator or --debug switch makes it go away"
                                   : "the compiler's own code fails too";
}

}  // namespace

void find_cause(const script::Test& test, judge::Judge& judge, runner::Device& device,
                const ExecuteOptions& options, const std::string& trace_options,
                const Attempt& subject, Verdict& verdict) {
  std::vector<std::string>& messages = verdict.result.edit_details().messages;
  if (subject.has_results()) {
    std::string writer = last_writer(test, device, options, trace_options, subject, verdict);
    if (writer.empty()) return;
    messages.push_back(std::move(writer));
  }
  messages.push_back(find_workarounds(test, judge, device, options, verdict));
}

}  // namespace lockstep::harness::gate
