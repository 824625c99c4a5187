#include "harness/exec/replay.h"

#include <fcntl.h>
#include <unistd.h>

#include "harness/events/watch.h"
#include "harness/gate/gate.h"
#include "harness/process/pool.h"
#include "harness/runner/device.h"
#include "support/input_guard.h"

namespace lockstep::harness::exec {
namespace {

using Outcome = runner::Execution::Outcome;

// The gate's own workers keep to the user's timeout.
constexpr double kNoTimeout = 1e6;

class Replayer {
 public:
  explicit Replayer(const Settings& settings) : settings_(settings) {}

  Replayed operator()(const ReplayJob& job) {
    Result<script::Test> test = script::load_test(job.path);
    if (!test) return {.mismatch = test.error().what(), .lack = "it cannot be replayed"};
    Replayed replayed{mismatch_of(test.value(), job.results)};
    if (settings_.replays_on_mesa()) run_on_mesa(test.value(), replayed);
    return replayed;
  }

 private:
  std::string mismatch_of(const script::Test& test, const std::vector<uint64_t>& results) {
    runner::ExecuteOptions options = settings_.gate.execute;
    options.capture = true;
    const runner::Execution execution =
        runner::execute(test, devices_.own_target(settings_.target), options);
    if (execution.outcome != Outcome::kRan) return execution.problem;
    // Its attachments do not start as they were.
    if (test.samples_of(test.pipelines[0].framebuffer) > 1) return "";
    for (size_t i = 0; i < results.size(); ++i) {
      const script::Bytes& bytes = execution.contents.at(i);
      if (!bytes.empty() && events::checksum(0, bytes) != results[i])
        return fmt::format("it leaves other bytes in '{}'", test.resources[i].name);
    }
    return "";
  }

  void run_on_mesa(const script::Test& test, Replayed& replayed) {
    runner::ExecuteOptions options = settings_.gate.execute;
    options.timing = options.estimates = !settings_.stats.empty();
    options.detail_observer = [&](const runner::Finding&, const protocol::Event& event) {
      if (event.kind == protocol::EventKind::kCompiled)
        replayed.shaders.push_back(events::compiled_shader(event));
      if (event.kind == protocol::EventKind::kExecuted)
        replayed.runs.push_back(events::shader_run(event));
    };
    const runner::Execution execution =
        runner::execute(test, devices_.target(settings_.target), options);
    (execution.outcome == Outcome::kUnsupported ? replayed.lack : replayed.error) =
        execution.problem;
  }

  const Settings& settings_;
  runner::Devices devices_;
  // The captures are Lockstep's own, and would make the command's list of inputs grow without end.
  InputGuard guard_;
};

// An Error that it throws is thrown here.
std::string in_child(const std::function<std::string()>& work) {
  auto answers = process::map_in_workers<std::string>(
      1, 1, kNoTimeout, [&] { return [&](size_t /*index*/) { return work(); }; });
  if (!answers[0]) invalid("a worker crashed while it opened or compared the devices");
  return std::move(*answers[0]);
}

}  // namespace

std::vector<Replayed> replay(const std::vector<ReplayJob>& jobs, const Settings& settings) {
  auto answers = process::map_in_workers<Replayed>(
      jobs.size(), settings.gate.jobs, settings.gate.timeout_seconds, [&] {
        return [&, replayer = std::make_shared<Replayer>(settings)](size_t index) {
          return (*replayer)(jobs[index]);
        };
      });
  std::vector<Replayed> all;
  for (std::optional<Replayed>& answer : answers)
    all.push_back(answer ? std::move(*answer)
                         : Replayed{.error = "its replay crashed, or passed the --timeout"});
  return all;
}

std::vector<report::TestResult> compare(std::vector<std::string> paths, const Settings& settings,
                                        bool explains) {
  if (paths.empty()) return {};
  gate::Settings gate = settings.gate;
  gate.paths = std::move(paths);
  gate.rerun = explains;
  return report::results_from_json(in_child([&] {
    const InputGuard guard;
    // Standard output is the program's.
    dup2(explains ? STDERR_FILENO : open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    const report::Run run = gate::run_gate(gate);
    if (run.interrupted) invalid("the comparison was interrupted");
    return report::to_json(run.results);
  }));
}

void check_devices(const Settings& settings) {
  in_child([&] {
    runner::Devices devices;
    if (settings.replays_on_mesa()) devices.target(settings.target);
    for (const std::string& name : settings.gate.references) devices.reference(name);
    return std::string();
  });
}

}  // namespace lockstep::harness::exec
