#include "harness/gate/tester.h"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "emu/core/rule_names.h"
#include "harness/events/events.h"
#include "harness/gate/artifacts.h"
#include "harness/gate/cause.h"
#include "harness/gate/inputs.h"
#include "harness/gate/safety.h"
#include "harness/process/pool.h"
#include "support/bits.h"

namespace lockstep::harness::gate {
namespace {

using report::Status;
using report::TestResult;

constexpr size_t kMaxListingBytes = 128 << 10;

// Finding the cause runs the test seven more times.
constexpr double kCauseShareOfTimeout = 1.0 / 20;
// The referee starts no further run after this.
constexpr double kRefereeShareOfTimeout = 1.0 / 2;

void add_assembly(const script::Test& test, const runner::Execution& execution,
                  TestResult& result) {
  for (const runner::Executable& executable : execution.executables) {
    std::string text = executable.assembly.substr(0, kMaxListingBytes);
    if (text.size() < executable.assembly.size()) text += "\n... (--dump saves all of it)\n";
    if (!text.empty())
      result.edit_details().assembly.push_back(
          {shader_name(test, executable.pipeline, executable.stage), text});
  }
}

// Sums what the emulator counted over all draws and dispatches.
void add_counters(const runner::Execution& execution, TestResult& result) {
  for (const runner::Finding& finding : execution.findings) {
    if (finding.kind != protocol::EventKind::kExecuted) continue;
    std::vector<report::Counter>& counters = result.edit_details().counters;
    for (const runner::Statistic& statistic : finding.statistics) {
      const auto counter = std::ranges::find(counters, statistic.name, &report::Counter::name);
      if (counter == counters.end()) {
        counters.push_back({statistic.name, statistic.value});
      } else {
        counter->value += statistic.value;
      }
    }
  }
}

// A software driver that crashes on a test costs only that comparison. A device that is lost, or a
// GPU that gives nothing, may do so for every test.
void require_result(const Reference& reference, Attempt& attempt) {
  const bool died = attempt.abnormal_end && !attempt.voids_comparison;
  if (!reference.is_lost(attempt.execution) && !(died && reference.is_gpu())) return;
  attempt.abnormal_end = Status::kMissing;
  attempt.voids_comparison = true;
  attempt.execution.problem =
      fmt::format("the reference {} gave no result: {}", attempt.label, attempt.execution.problem);
}

}  // namespace

std::vector<std::string> device_labels(const Settings& settings) {
  std::vector<std::string> labels;
  for (const std::string& name : settings.references) labels.push_back(reference_label(name));
  for (const isa::Target target : settings.targets) labels.emplace_back(isa::name(target));
  if (labels.size() > kMaxDevices)
    invalid("one run takes at most {} targets and references", kMaxDevices);
  for (auto label = labels.begin(); label != labels.end(); ++label) {
    if (std::count(label, labels.end(), *label) > 1)
      invalid("two of the devices go by the name '{}'", *label);
  }
  return labels;
}

Status status_of(process::Death death) {
  return death.kind == process::Death::Kind::kTimeout ? Status::kTimeout : Status::kCrash;
}

std::string describe(process::Death death, const Settings& settings) {
  if (death.kind == process::Death::Kind::kTimeout)
    return fmt::format("no result within the --timeout of {} s", settings.timeout_seconds);
  if (death.kind == process::Death::Kind::kExit)
    return fmt::format("the worker process ended with status {}", death.code);
  return fmt::format("the worker process died of signal {} ({})", death.code,
                     strsignal(death.code));
}

Tester::Tester(const Settings& settings, const Suite& suite)
    : settings_(settings), suite_(suite), labels_(device_labels(settings)) {
  for (const std::string& name : settings.references)
    references_.emplace_back(name, devices_, settings);
}

std::vector<report::DeviceInfo> Tester::devices() {
  std::vector<report::DeviceInfo> devices;
  for (size_t i = 0; i < labels_.size(); ++i) {
    const bool is_reference = i < references_.size();
    const runner::DeviceIdentity& identity =
        is_reference ? references_[i].identity() : devices_.target(target_of(i)).identity();
    devices.push_back({labels_[i], identity.name, identity.driver, is_reference});
  }
  return devices;
}

std::vector<TestResult> Tester::fail_to_load(const std::string& path, const Job& job,
                                             const Error& error) const {
  std::error_code ignored;
  const Status status = error.kind() == Error::Kind::kUnsupported ? Status::kSkip
                        : std::filesystem::exists(path, ignored)  ? Status::kFail
                                                                  : Status::kMissing;
  std::vector<TestResult> results;
  for_each_bit(job.subjects, [&](unsigned device) {
    results.push_back({labels_[device], path, status});
    results.back().edit_details().messages.emplace_back(error.what());
  });
  return results;
}

// With no reference and no expectation, the run that looks for undefined behaviour is all that
// there is to compare with.
bool Tester::leans_on_referee(const script::Test& test) const {
  const auto is_expectation = [](const script::Command& command) {
    return std::holds_alternative<script::ExpectValues>(command.action) ||
           std::holds_alternative<script::ExpectColour>(command.action) ||
           std::holds_alternative<script::ExpectAlike>(command.action);
  };
  return references_.empty() && settings_.sanitize &&
         std::ranges::none_of(test.commands, is_expectation);
}

runner::ExecuteOptions Tester::options_for(const script::Test& test, isa::Target target,
                                           const Job& job) const {
  runner::ExecuteOptions options = settings_.execute;
  options.capture = !references_.empty() || leans_on_referee(test) ||
                    (!settings_.output.empty() && (settings_.all_images || job.is_rerun));
  options.coverage = test.has_invented_inputs;
  options.keep_code = !settings_.dump.empty() || (job.is_rerun && !settings_.output.empty());
  if (!settings_.overrides.empty())
    options.overrides = load_overrides(test, target, settings_.overrides);
  // Seeded indices may be ones that the shader never meets. Its results are still compared.
  if (test.has_invented_inputs && options.overrides.empty())
    options.allowed_rules +=
        options.allowed_rules.empty() ? "memory.out-of-bounds" : ",memory.out-of-bounds";
  return options;
}

Attempt Tester::run_on(size_t device, const script::Test& test, const Job& job) {
  Attempt result{.label = labels_[device], .is_reference = device < references_.size()};
  if (const process::Death& death = job.deaths[device]; death.kind != process::Death::Kind::kNone) {
    result.abnormal_end = status_of(death);
    result.execution.problem = describe(death, settings_);
    if (death.kind == process::Death::Kind::kTimeout) result.seconds = settings_.timeout_seconds;
    return result;
  }
  const auto start = process::Clock::now();
  try {
    if (result.is_reference) {
      result.execution =
          references_[device].results_for(test, !job.is_rerun && !settings_.targets.empty());
    } else {
      const isa::Target target = target_of(device);
      result.execution =
          runner::execute(test, devices_.target(target), options_for(test, target, job));
    }
  } catch (const Error& error) {
    result.abnormal_end =
        error.kind() == Error::Kind::kUnsupported ? Status::kMissing : Status::kFail;
    result.voids_comparison = true;
    result.execution.problem = error.what();
  }
  result.seconds = process::seconds_since(start);
  return result;
}

// The targets and the referee go first, since what they find decides whether a GPU may have the
// test.
std::vector<Attempt> Tester::run_on_all(std::span<const unsigned> numbers, const Job& job,
                                        Evidence& evidence,
                                        const std::function<void(uint32_t)>& announce) {
  const script::Test& test = evidence.test;
  std::vector<Attempt> attempts(numbers.size());
  const size_t first_target =
      std::ranges::lower_bound(numbers, references_.size()) - numbers.begin();
  for (size_t i = first_target; i < numbers.size(); ++i) {
    announce(numbers[i]);
    attempts[i] = run_on(numbers[i], test, job);
    if (!settings_.dump.empty())
      dump_code(test, target_of(numbers[i]), attempts[i].execution, settings_.dump);
  }
  const auto targets = std::span(attempts).subspan(first_target);
  announce(job.has_referee ? kRefereeing : kJudging);
  evidence.undefined = find_undefined(evidence.judge, targets);
  for (size_t i = 0; i < first_target; ++i) {
    const unsigned device = numbers[i];
    announce(device);
    if (references_[device].is_gpu() && job.deaths[device].kind == process::Death::Kind::kNone) {
      if (const auto danger = find_danger(test, targets, evidence.undefined, devices_, settings_)) {
        attempts[i] = {.label = labels_[device],
                       .is_reference = true,
                       .execution = references_[device].withhold(test, *danger),
                       .is_withheld = true};
        continue;
      }
      announce(device);
    }
    attempts[i] = run_on(device, test, job);
    require_result(references_[device], attempts[i]);
  }
  return attempts;
}

judge::Options Tester::judge_options(const Job& job) const {
  judge::Options options{.threads = settings_.execute.threads,
                         .instruction_limit = settings_.execute.instruction_limit,
                         .is_disabled = !job.has_referee,
                         .seconds = settings_.timeout_seconds * kRefereeShareOfTimeout};
  // A recording does not say how precise its device was.
  if (std::ranges::count(references_, nullptr, &Reference::device) != 0) return options;
  options.subpixel_bits = options.subtexel_bits = UINT8_MAX;
  for (const Reference& reference : references_) {
    const VkPhysicalDeviceLimits& limits = reference.device()->properties().limits;
    options.subpixel_bits = std::min(options.subpixel_bits, limits.subPixelPrecisionBits);
    options.subtexel_bits = std::min(options.subtexel_bits, limits.subTexelPrecisionBits);
  }
  return options;
}

// A shader that no target could run, or that does not end, is not checked further.
std::vector<runner::Finding> Tester::find_undefined(judge::Judge& judge,
                                                    std::span<const Attempt> targets) const {
  const auto has_run = [](const Attempt& attempt) {
    const runner::Finding* error = attempt.execution.first_error();
    return attempt.has_results() ||
           (error != nullptr && error->kind == protocol::EventKind::kFault &&
            error->rule != "shader.endless");
  };
  if (!settings_.sanitize || std::ranges::none_of(targets, has_run)) return {};
  std::vector<std::string> allowed = emu::parse_rule_names(settings_.execute.allowed_rules);
  if (const char* more = events::environment("LOCKSTEP_ALLOW"))
    std::ranges::move(emu::parse_rule_names(more), std::back_inserter(allowed));
  std::vector<runner::Finding> findings = judge.findings();
  std::erase_if(findings, [&](const auto& finding) {
    return std::ranges::count(allowed, finding.rule) != 0;
  });
  return findings;
}

std::vector<TestResult> Tester::run(const std::string& path, const Job& job,
                                    const std::function<void(uint32_t)>& announce) {
  announce(kReadingScript);
  auto loaded = script::load_test(path, settings_.load);
  if (!loaded) return fail_to_load(path, job, loaded.error());
  script::Test& test = loaded.value();
  suite_.add_rules(test);
  if (!settings_.dump.empty()) dump_spirv(test, settings_.dump);
  judge::Judge judge(test, devices_, judge_options(job));
  std::vector<unsigned> numbers;
  for_each_bit(job.devices, [&](unsigned device) { numbers.push_back(device); });
  Evidence evidence{test, judge};
  const std::vector<Attempt> attempts = run_on_all(numbers, job, evidence, announce);
  evidence.attempts = attempts;
  std::optional<Attempt> referee;
  announce(job.has_referee ? kRefereeing : kJudging);
  const auto is_sound_reference = [](const Attempt& each) {
    return each.is_reference && each.is_sound();
  };
  if ((!references_.empty() || leans_on_referee(test)) &&
      std::ranges::none_of(attempts, is_sound_reference) &&
      std::ranges::any_of(attempts, &Attempt::has_results) && judge.own_results() != nullptr)
    evidence.referee =
        &referee.emplace(Attempt{.label = judge::kRefereeName, .execution = *judge.own_results()});

  std::vector<TestResult> results;
  for (size_t i = 0; i < attempts.size(); ++i) {
    if ((job.subjects >> numbers[i] & 1) == 0) continue;
    announce(job.has_referee ? kRefereeing : kJudging);
    const Attempt& subject = attempts[i];
    Verdict verdict = reach_verdict(evidence, subject);
    announce(kJudging);
    report_resources(test, subject, settings_.output, settings_.all_images, verdict);
    weigh_inputs(test, subject.execution, verdict.result);
    add_counters(subject.execution, verdict.result);
    if (verdict.result.status == Status::kFail && !subject.is_reference && !subject.abnormal_end) {
      add_assembly(test, subject.execution, verdict.result);
      const isa::Target target = target_of(numbers[i]);
      const bool is_shaders_fault =
          std::ranges::any_of(evidence.undefined, &runner::Finding::is_error);
      if (job.finds_cause && !is_shaders_fault &&
          subject.seconds < settings_.timeout_seconds * kCauseShareOfTimeout) {
        find_cause(test, judge, devices_.target(target), options_for(test, target, job), settings_,
                   subject, verdict);
      }
    }
    results.push_back(std::move(verdict.result));
  }
  return results;
}

}  // namespace lockstep::harness::gate
