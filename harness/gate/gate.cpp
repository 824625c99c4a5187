#include "harness/gate/gate.h"

#include <algorithm>
#include <deque>
#include <map>

#include "compiler/frontend/source/source.h"
#include "harness/gate/selection.h"
#include "harness/gate/worker.h"
#include "harness/report/console.h"
#include "harness/report/outputs.h"
#include "harness/report/text.h"
#include "harness/script/captures/capture.h"
#include "support/bits.h"

namespace lockstep::harness::gate {
namespace {

using report::Status;
using report::TestResult;

constexpr size_t kMaxCauseSearches = 20;
constexpr size_t kFewResults = 12;  // A run with no more results prints each of them.
constexpr size_t kFewTests = 100;   // A run with no more tests saves all their images.
constexpr double kLeastStartSeconds = 60;

// What a worker is busy with.
struct Assignment {
  Job job;
  uint32_t phase = kReadingScript;
};

// Running it again would take as long, and end the same way.
bool ran_to_a_limit(const TestResult& result) {
  return result.status == Status::kTimeout || result.details().rule == "shader.endless";
}

class Gate {
 public:
  explicit Gate(Settings settings)
      : settings_(std::move(settings)),
        suite_(settings_),
        labels_(device_labels(settings_)),
        selection_(select_tests(settings_, suite_, labels_)),
        console_(selection_.result_count(),
                 settings_.verbose || selection_.result_count() <= kFewResults) {
    const uint32_t cores = process::core_count();
    settings_.jobs =
        std::clamp<size_t>(tests_.size(), 1, settings_.jobs != 0 ? settings_.jobs : cores);
    if (settings_.execute.threads == 0)
      settings_.execute.threads = divide_up(cores, settings_.jobs);
    settings_.all_images |= tests_.size() <= kFewTests;
  }

  report::Run run() {
    const auto start = process::Clock::now();
    process::Interruptions interruptions;
    run_.fraction = settings_.fraction;
    run_.fraction_start = settings_.fraction_start;
    run_.test_list = selection_.list_hash;
    run_.only_records = !settings_.record.empty() && settings_.targets.empty();
    run_.options = describe_options(settings_);
    run_.results.reserve(selection_.result_count());
    // Workers inherit glslang's tables, which take longer to build than most tests to run.
    const auto may_have_glsl = [](const std::string& path) {
      return !path.ends_with(script::kCaptureExtension);
    };
    if (std::ranges::count_if(tests_, may_have_glsl) > 1) compiler::frontend::warm_up_glsl();
    std::optional<Error> fatal;
    try {
      run_.interrupted = !run_jobs(interruptions);
    } catch (const Error& error) {
      if (run_.results.empty()) throw;
      fatal = error;
      run_.interrupted = true;
    }
    for (auto& [test, results] : awaiting_rerun_)
      std::ranges::for_each(results, [&](TestResult& result) { record(std::move(result)); });
    run_.seconds = process::seconds_since(start);
    run_.sort();
    console_.show_summary(run_);
    if (!settings_.output.empty()) report::write_outputs(run_, settings_.output);
    if (!settings_.cache.empty() && !settings_.references.empty()) trim_cache(settings_.cache);
    if (fatal) throw Error(*fatal);
    return std::move(run_);
  }

 private:
  std::optional<Job> next_job() {
    if (!retries_.empty()) {
      const Job job = retries_.front();
      retries_.pop_front();
      return job;
    }
    while (next_test_ < tests_.size()) {
      Job job{.test = next_test_++,
              .devices = static_cast<uint32_t>(low_bits(settings_.references.size()))};
      job.subjects = selection_.subjects[job.test];
      for_each_bit(job.subjects, [&](unsigned device) {
        TestResult result{labels_[device], tests_[job.test], Status::kSkip};
        if (!suite_.is_skipped(result.full_name())) return;
        result.edit_details().messages.emplace_back("listed in --skips");
        keep(std::move(result));
        job.subjects &= ~(1U << device);
        job.devices &= ~(1U << device);
      });
      job.devices |= job.subjects;
      if (job.subjects != 0) return job;
    }
    return std::nullopt;
  }

  // False if it was interrupted.
  bool run_jobs(process::Interruptions& interruptions) {
    WorkerPool pool(settings_.jobs, [&](const WorkerPool::Connection& connection) {
      work(connection, settings_, suite_, tests_);
    });
    std::vector<Assignment> assignments(pool.size());
    for (;;) {
      const std::optional<size_t> worker = pool.idle_worker();
      if (const std::optional<Job> job = worker ? next_job() : std::nullopt) {
        assignments[*worker] = {*job};
        pool.send(*worker, *job, time_limit(kReadingScript));
        continue;
      }
      if (!pool.is_busy()) return true;
      const auto response = pool.wait(&interruptions);
      if (!response) return false;
      Assignment& assignment = assignments[response->worker];
      if (!response->reply) {
        handle_death(assignment, response->death);
      } else if (handle_progress(assignment, *response->reply)) {
        pool.set_idle(response->worker);
      } else {
        pool.restart_clock(response->worker, time_limit(assignment.phase));
      }
    }
  }

  // The timeout is for each device. A short one must not cut off a driver that is still loading.
  double time_limit(uint32_t phase) const {
    return phase < kMaxDevices ? settings_.timeout_seconds
                               : std::max(settings_.timeout_seconds, kLeastStartSeconds);
  }

  // True if the message ends the job.
  bool handle_progress(Assignment& assignment, const Progress& progress) {
    if (const auto* started = std::get_if<PhaseStarted>(&progress)) {
      assignment.phase = started->phase;
    } else if (const auto* done = std::get_if<JobDone>(&progress)) {
      finish(assignment.job, report::results_from_json(done->results_json));
    } else if (run_.devices.empty()) {
      run_.devices = report::devices_from_json(std::get<Ready>(progress).devices_json);
      console_.show_devices(run_.devices);
    }
    return std::holds_alternative<JobDone>(progress);
  }

  // The job goes to another worker, without the device that ended this one.
  void handle_death(const Assignment& assignment, process::Death death) {
    if (run_.devices.empty())
      invalid("the Vulkan devices do not open: {}", describe(death, settings_));
    Job job = assignment.job;
    const uint32_t phase = assignment.phase;
    if (phase < kMaxDevices && job.deaths[phase].kind == process::Death::Kind::kNone) {
      job.deaths[phase] = death;
    } else if (phase == kRefereeing) {
      job.has_referee = false;
    } else if (job.finds_cause) {
      job.finds_cause = false;
    } else {
      std::vector<TestResult> results;
      for_each_bit(job.subjects, [&](unsigned device) {
        results.push_back({labels_[device], tests_[job.test], status_of(death)});
        results.back().edit_details().messages.push_back(
            describe(death, settings_) +
            (phase == kJudging ? ", while comparing results" : ", while reading the script"));
      });
      return finish(job, std::move(results));
    }
    retries_.push_back(job);
  }

  uint32_t bit_of(const TestResult& result) const {
    return 1U << (std::ranges::find(labels_, result.target) - labels_.begin());
  }

  // What the baseline does not expect is run once more: a different outcome makes it a flake.
  void finish(Job job, std::vector<TestResult> results) {
    // JSON cannot carry a path that is not UTF-8.
    for (TestResult& result : results) result.path = tests_[job.test];
    if (job.is_rerun) return finish_rerun(job, results);
    job.subjects = 0;
    for (TestResult& result : results) {
      const Status meaning = suite_.interpret(result.full_name(), result.status);
      if (!settings_.rerun || !suite_.fails(meaning) || ran_to_a_limit(result)) {
        record(std::move(result));
        continue;
      }
      job.subjects |= bit_of(result);
      awaiting_rerun_[job.test].push_back(std::move(result));
    }
    if (job.subjects == 0) return;
    job.is_rerun = true;
    job.finds_cause = cause_searches_++ < kMaxCauseSearches;
    for (process::Death& death : job.deaths) {
      if (death.kind != process::Death::Kind::kTimeout) death = {};
    }
    retries_.push_back(job);
  }

  void finish_rerun(const Job& job, std::vector<TestResult>& second) {
    std::vector<TestResult> first = std::move(awaiting_rerun_.extract(job.test).mapped());
    for (size_t i = 0; i < first.size(); ++i) {
      if (second[i].status == first[i].status) {
        record(std::move(second[i]));
        continue;
      }
      first[i].edit_details().messages.push_back(
          fmt::format("the first run gave {}, and the second {}", name(first[i].status),
                      name(second[i].status)));
      if (!suite_.fails(suite_.interpret(second[i].full_name(), second[i].status)))
        first[i].status = Status::kFlake;
      record(std::move(first[i]));
    }
  }

  std::string reproduction(const TestResult& result) const {
    const std::string path = result.path.starts_with('-') ? "./" + result.path : result.path;
    return fmt::format("{}lockstep run {} -t {}{}", settings_.reproduction_variables,
                       report::shell_word(path), settings_.targets.empty() ? "none" : result.target,
                       settings_.reproduction_options);
  }

  void record(TestResult result) {
    result.status = suite_.interpret(result.full_name(), result.status);
    if (result.status == Status::kUnexpectedPass)
      result.edit_details().messages.emplace_back(
          "the baseline expects a failure: remove its line");
    if (result.status == Status::kUnexpectedSkip)
      result.edit_details().messages.emplace_back(
          "the baseline expects a failure, and the test no longer runs");
    result.is_fatal_warning = result.status == Status::kWarn && settings_.warnings_fail;
    if (result.fails() || result.status == Status::kFlake)
      result.edit_details().reproduce = reproduction(result);
    keep(std::move(result));
  }

  void keep(TestResult result) {
    console_.show(result);
    run_.results.push_back(std::move(result));
  }

  Settings settings_;
  const Suite suite_;
  const std::vector<std::string> labels_;
  const Selection selection_;
  const std::vector<std::string>& tests_ = selection_.tests;
  report::Console console_;
  report::Run run_;

  uint32_t next_test_ = 0;
  std::deque<Job> retries_;
  std::map<uint32_t, std::vector<TestResult>> awaiting_rerun_;  // By test.
  size_t cause_searches_ = 0;
};

}  // namespace

report::Run run_gate(Settings settings) { return Gate(std::move(settings)).run(); }

}  // namespace lockstep::harness::gate
