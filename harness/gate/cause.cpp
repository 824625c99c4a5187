#include "harness/gate/cause.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include <algorithm>
#include <filesystem>

#include "emu/lanes/run/group.h"
#include "harness/events/events.h"
#include "harness/report/text.h"

namespace lockstep::harness::gate {
namespace {

using runner::ExecuteOptions;

constexpr const char* kDebugSwitches[] = {"no-opt", "no-sched", "full-sync", "full-nop",
                                          "spill-all"};

// Each of Mesa's switches that takes a suspect out: a variable, and a flag for its list.
struct MesaSwitch {
  isa::Family family;
  const char* variable;
  const char* flag;
};

constexpr MesaSwitch kMesaSwitches[] = {{isa::Family::kAdreno, "IR3_SHADER_DEBUG", "fullsync"},
                                        {isa::Family::kAdreno, "IR3_SHADER_DEBUG", "fullnop"},
                                        {isa::Family::kAdreno, "IR3_SHADER_DEBUG", "nopreamble"},
                                        {isa::Family::kAdreno, "IR3_SHADER_DEBUG", "nouboopt"},
                                        {isa::Family::kAdreno, "IR3_SHADER_DEBUG", "nofp16"},
                                        {isa::Family::kGcn, "ACO_DEBUG", "force-waitcnt"},
                                        {isa::Family::kGcn, "ACO_DEBUG", "novn"},
                                        {isa::Family::kGcn, "ACO_DEBUG", "noopt"},
                                        {isa::Family::kGcn, "ACO_DEBUG", "nosched"},
                                        {isa::Family::kGen, "INTEL_DEBUG", "nocompact"},
                                        {isa::Family::kGen, "INTEL_DEBUG", "no16"},
                                        {isa::Family::kGen, "INTEL_DEBUG", "no32"}};

// Set for a run with one of those switches, which must not try them all again.
constexpr char kIsRetry[] = "LOCKSTEP_IS_RETRY";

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
  if (x == protocol::kUnknown || write.stage == isa::Stage::kCopy) return "";
  const isa::Stage stage = write.stage.value_or(isa::Stage::kCompute);
  const std::string which =
      write.stage == isa::Stage::kFragment ? fmt::format("--pixel {},{}", x, y)
      : write.stage == isa::Stage::kVertex
          ? fmt::format("--vertex {}", x)
          : fmt::format("--{} {},{},{}",
                        stage == isa::Stage::kCompute ? "invocation" : isa::name(stage), x, y, z);
  return fmt::format("\n  to follow it: lockstep trace {} -t {} {}", report::shell_word(test.path),
                     target_and_options, which);
}

// Registers start as poison, so a trace of the invocation shows where it first reads one.
std::string first_unwritten_read(const script::Test& test, runner::Device& device,
                                 ExecuteOptions options, const runner::Finding& write) {
  const RE2 poisoned(
      fmt::format(R"(^read (?:[^;]*, )?([^ ]+) =(?: {:#010x})+(?:[,;]|$))", emu::lanes::kPoison));
  // To write part of a register, an instruction reads the rest.
  const auto is_also_written = [](const runner::Finding& step, const std::string& name) {
    return step.message.find(" " + name + " =", step.message.find(';')) != std::string::npos;
  };
  std::string found;
  options.watch.reset();
  options.trace_stage = write.stage;
  options.trace_invocation = write.invocation;
  options.observer = [&](const runner::Finding& step) {
    std::string name;
    if (found.empty() && step.kind == protocol::EventKind::kTrace &&
        step.pipeline == write.pipeline && RE2::PartialMatch(step.message, poisoned, &name) &&
        !is_also_written(step, name)) {
      found = fmt::format("\n  which reads {} at {:#x} `{}` before anything wrote it for this lane",
                          name, step.code_offset, step.instruction);
    }
  };
  runner::execute(test, device, options);
  return found;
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
  if (!last && device.on_shim())
    return "no shader wrote the first wrong value to a buffer or a colour attachment";
  if (!last) return "no shader wrote the first wrong value";
  return fmt::format("the first wrong value was last written at {}\n  by the {}{}{}",
                     runner::source_of(*last, test), runner::place_of(*last),
                     first_unwritten_read(test, device, options, *last),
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

// Runs this program again, in silence, and says whether it passed. No shell is started, since the
// driver's folder may have put a C library in the way that the system's programs cannot use.
bool passes_with(const std::string& arguments, const char* variable, const std::string& value) {
  wordexp_t words;
  if (wordexp(("lockstep " + arguments).c_str(), &words, WRDE_NOCMD) != 0)
    invalid("cannot run again with {}", arguments);
  std::vector<std::string> assignments{fmt::format("{}={}", variable, value),
                                       fmt::format("{}=1", kIsRetry)};
  for (char** each = environ; *each != nullptr; ++each) {
    if (!std::string_view(*each).starts_with(std::string(variable) + "="))
      assignments.emplace_back(*each);
  }
  std::vector<char*> environment(assignments.size() + 1);
  std::ranges::transform(assignments, environment.begin(), [](auto& each) { return each.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, output, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, std::filesystem::read_symlink("/proc/self/exe").c_str(), &actions,
                  nullptr, words.we_wordv, environment.data()) == 0)
    waitpid(child, &status, 0);
  posix_spawn_file_actions_destroy(&actions);
  wordfree(&words);
  return status == 0;
}

// Mesa reads its variables once, so each attempt is a process of its own.
std::string find_mesa_workarounds(const script::Test& test, const Settings& settings,
                                  const Attempt& subject) {
  const isa::Family family = isa::family(*isa::find_target(subject.label));
  const std::string arguments = fmt::format("run {} -t {}{} -j 1", report::shell_word(test.path),
                                            subject.label, settings.reproduction_options);
  std::string found;
  for (const MesaSwitch& each : kMesaSwitches) {
    const char* flags = events::environment(each.variable);
    const std::string value = flags != nullptr ? fmt::format("{},{}", flags, each.flag) : each.flag;
    if (each.family == family && passes_with(arguments, each.variable, value))
      found += fmt::format("{}{}={}", found.empty() ? "" : ", or with ", each.variable, value);
  }
  return found.empty() ? "none of the driver's debug switches makes it go away"
                       : "it goes away with " + found;
}

}  // namespace

void find_cause(const script::Test& test, judge::Judge& judge, runner::Device& device,
                const ExecuteOptions& options, const Settings& settings, const Attempt& subject,
                Verdict& verdict) {
  if (events::environment(kIsRetry) != nullptr) return;
  std::vector<std::string>& messages = verdict.result.edit_details().messages;
  if (subject.has_results()) {
    std::string writer =
        last_writer(test, device, options, settings.trace_options, subject, verdict);
    if (writer.empty()) return;
    messages.push_back(std::move(writer));
  }
  messages.push_back(device.on_shim() ? find_mesa_workarounds(test, settings, subject)
                                      : find_workarounds(test, judge, device, options, verdict));
}

}  // namespace lockstep::harness::gate
