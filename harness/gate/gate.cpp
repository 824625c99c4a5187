#include "harness/gate/gate.h"

#include <poll.h>
#include <sched.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <filesystem>
#include <map>

#include "compiler/frontend/source/source.h"
#include "harness/gate/artifacts.h"
#include "harness/gate/worker.h"
#include "harness/report/console.h"
#include "harness/report/outputs.h"
#include "harness/report/text.h"
#include "support/bits.h"

namespace lockstep::harness::gate {
namespace {

using report::Status;
using report::TestResult;
using Clock = Worker::Clock;

constexpr size_t kMaxCausesSought = 20;
constexpr size_t kFewResults = 12;  // So few are all printed.
constexpr size_t kFewTests = 100;   // So few have all their images saved.
constexpr double kLeastStartSeconds = 60;
constexpr int kPollMilliseconds = 50;

uint32_t core_count() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// While it lives, SIGINT and SIGTERM make a descriptor readable and do nothing else.
class Interruptions {
 public:
  Interruptions() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, &before_);
    descriptor_ = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
  }
  ~Interruptions() {
    while (take()) continue;
    close(descriptor_);
    sigprocmask(SIG_SETMASK, &before_, nullptr);
  }
  Interruptions(const Interruptions&) = delete;
  Interruptions& operator=(const Interruptions&) = delete;

  int descriptor() const { return descriptor_; }
  bool take() const {
    signalfd_siginfo signal;
    return read(descriptor_, &signal, sizeof(signal)) > 0;
  }

 private:
  sigset_t before_{};
  int descriptor_ = -1;
};

class Gate {
 public:
  explicit Gate(Settings settings)
      : settings_(std::move(settings)),
        suite_(settings_),
        labels_(device_labels(settings_)),
        tests_(select_tests()),
        console_(count_results(), settings_.verbose || count_results() <= kFewResults) {
    const uint32_t cores = core_count();
    settings_.jobs =
        std::clamp<size_t>(tests_.size(), 1, settings_.jobs != 0 ? settings_.jobs : cores);
    if (settings_.execute.threads == 0)
      settings_.execute.threads = divide_up(cores, settings_.jobs);
    settings_.all_images |= tests_.size() <= kFewTests;
    std::error_code error;
    if (!settings_.output.empty()) std::filesystem::create_directories(settings_.output, error);
    if (error) invalid("{}: cannot make the output folder: {}", settings_.output, error.message());
    const auto has_edits = [&](const std::string& path) {
      return has_overrides(path, settings_.overrides);
    };
    if (!settings_.overrides.empty() && std::ranges::none_of(tests_, has_edits) &&
        settings_.fraction == 1) {
      invalid(
          "{} has no assembly for these tests: fill it with --dump, and name the tests in the same "
          "way",
          settings_.overrides);
    }
  }

  report::Run run() {
    const auto start = Clock::now();
    const Interruptions interruptions;
    run_.fraction = settings_.fraction;
    run_.fraction_start = settings_.fraction_start;
    run_.results.reserve(count_results());
    // Workers inherit glslang's tables, which take longer to build than most tests to run.
    if (tests_.size() > 1) compiler::frontend::warm_up_glsl();
    std::optional<Error> fatal;
    try {
      while (!run_.interrupted && hand_out_jobs()) wait_for_workers(interruptions);
    } catch (const Error& error) {
      if (run_.results.empty()) throw;
      fatal = error;
      run_.interrupted = true;
    }
    workers_.clear();
    for (auto& [test, results] : awaiting_rerun_)
      std::ranges::for_each(results, [&](TestResult& result) { record(std::move(result)); });
    run_.seconds = seconds_since(start);
    run_.sort();
    console_.show_summary(run_);
    if (!settings_.output.empty()) report::write_outputs(run_, settings_.output);
    if (!settings_.cache.empty() && !settings_.references.empty()) trim_cache(settings_.cache);
    if (fatal) throw Error(*fatal);
    return std::move(run_);
  }

 private:
  // The targets are under test; or, if there are none, the references.
  uint32_t selected_subjects(const std::string& path) const {
    uint32_t subjects = 0;
    for (size_t i = settings_.targets.empty() ? 0 : settings_.references.size(); i < labels_.size();
         ++i) {
      if (suite_.is_selected(labels_[i] + "/" + path)) subjects |= 1U << i;
    }
    return subjects;
  }

  std::vector<std::string> select_tests() const {
    std::vector<std::string> tests;
    size_t index = 0;
    for (std::string& path : find_tests(settings_.paths)) {
      if (selected_subjects(path) != 0 &&
          index++ % settings_.fraction + 1 == settings_.fraction_start)
        tests.push_back(std::move(path));
    }
    return tests;
  }

  size_t count_results() const {
    size_t count = 0;
    for (const std::string& path : tests_) count += std::popcount(selected_subjects(path));
    return count;
  }

  std::optional<Job> next_job() {
    if (!again_.empty()) {
      const Job job = again_.front();
      again_.pop_front();
      return job;
    }
    while (next_test_ < tests_.size()) {
      Job job{.test = next_test_++,
              .devices = static_cast<uint32_t>(low_bits(settings_.references.size()))};
      job.subjects = selected_subjects(tests_[job.test]);
      for_each_bit(job.subjects, [&](unsigned device) {
        TestResult result{labels_[device], tests_[job.test], Status::kSkip};
        if (!suite_.is_skipped(result.full_name())) return;
        result.edit_details().messages.emplace_back("listed in --skips");
        record(std::move(result));
        job.subjects &= ~(1U << device);
        job.devices &= ~(1U << device);
      });
      job.devices |= job.subjects;
      if (job.subjects != 0) return job;
    }
    return std::nullopt;
  }

  // False when all is done.
  bool hand_out_jobs() {
    while (true) {
      const auto idle =
          std::ranges::find_if(workers_, [](const auto& worker) { return !worker->job; });
      if (idle == workers_.end() && workers_.size() == settings_.jobs) return true;
      const std::optional<Job> job = next_job();
      if (!job)
        return std::ranges::any_of(workers_,
                                   [](const auto& worker) { return worker->job.has_value(); });
      (idle != workers_.end()
           ? *idle
           : workers_.emplace_back(std::make_unique<Worker>(settings_, suite_, tests_)))
          ->send(*job);
    }
  }

  void wait_for_workers(const Interruptions& interruptions) {
    std::vector<pollfd> descriptors;
    for (const auto& worker : workers_) descriptors.push_back({worker->descriptor(), POLLIN});
    descriptors.push_back({interruptions.descriptor(), POLLIN});
    poll(descriptors.data(), descriptors.size(), kPollMilliseconds);
    run_.interrupted = interruptions.take();
    for (size_t i = 0; i < workers_.size() && !run_.interrupted; ++i) {
      Worker& worker = *workers_[i];
      if (descriptors[i].revents != 0) {
        if (listen_to(worker)) continue;
        bury(worker, worker.reap());
      } else {
        if (!worker.job || seconds_since(worker.phase_start) < time_limit(worker)) continue;
        bury(worker, {Death::Kind::kTimeout});
      }
      workers_[i].reset();
    }
    std::erase(workers_, nullptr);
  }

  // The timeout is for each device. A short one must not cut off a driver that is still loading.
  double time_limit(const Worker& worker) const {
    return worker.phase < kMaxDevices ? settings_.timeout_seconds
                                      : std::max(settings_.timeout_seconds, kLeastStartSeconds);
  }

  // False if the worker is gone.
  bool listen_to(Worker& worker) {
    const std::optional<Message> message = worker.receive();
    if (!message) return false;
    worker.phase_start = Clock::now();
    switch (message->kind) {
      case Message::Kind::kFatal: invalid("{}", message->text);
      case Message::Kind::kPhase: worker.phase = std::stoul(message->text); break;
      case Message::Kind::kResults:
        finish(std::exchange(worker.job, std::nullopt).value_or(Job()),
               report::results_from_json(message->text));
        break;
      case Message::Kind::kDevices:
        worker.is_ready = true;
        if (run_.devices.empty())
          console_.show_devices(run_.devices = report::devices_from_json(message->text));
        break;
    }
    return true;
  }

  // The job goes to another worker, without the device that ended this one.
  void bury(const Worker& worker, Death death) {
    if (!worker.is_ready && run_.devices.empty())
      invalid("the Vulkan devices do not open: {}", death.in_words(settings_));
    if (!worker.job) return;
    Job job = *worker.job;
    if (worker.phase < kMaxDevices && job.deaths[worker.phase].kind == Death::Kind::kNone) {
      job.deaths[worker.phase] = death;
    } else if (job.finds_cause) {
      job.finds_cause = false;
    } else {
      std::vector<TestResult> results;
      for_each_bit(job.subjects, [&](unsigned device) {
        results.push_back({labels_[device], tests_[job.test], death.status()});
        results.back().edit_details().messages.push_back(
            death.in_words(settings_) + (worker.phase == kJudging ? ", while comparing results"
                                                                  : ", while reading the script"));
      });
      return finish(job, std::move(results));
    }
    again_.push_back(job);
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
      if (!settings_.rerun || report::is_success(meaning) || meaning == Status::kTimeout) {
        record(std::move(result));
        continue;
      }
      job.subjects |= bit_of(result);
      awaiting_rerun_[job.test].push_back(std::move(result));
    }
    if (job.subjects == 0) return;
    job.is_rerun = true;
    job.finds_cause = causes_sought_++ < kMaxCausesSought;
    for (Death& death : job.deaths) {
      if (death.kind != Death::Kind::kTimeout) death = {};
    }
    again_.push_back(job);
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
      if (report::is_success(suite_.interpret(second[i].full_name(), second[i].status)))
        first[i].status = Status::kFlake;
      record(std::move(first[i]));
    }
  }

  std::string reproduction(const TestResult& result) const {
    const std::string path = result.path.starts_with('-') ? "./" + result.path : result.path;
    return fmt::format("lockstep run {} -t {}{}", report::shell_word(path),
                       settings_.targets.empty() ? "none" : result.target,
                       settings_.reproduction_options);
  }

  void record(TestResult result) {
    result.status = suite_.interpret(result.full_name(), result.status);
    if (result.status == Status::kUnexpectedPass)
      result.edit_details().messages.emplace_back(
          "the baseline expects a failure: remove its line");
    if (!report::is_success(result.status) || result.status == Status::kFlake)
      result.edit_details().reproduce = reproduction(result);
    console_.show(result);
    run_.results.push_back(std::move(result));
  }

  Settings settings_;
  const Suite suite_;
  const std::vector<std::string> labels_;
  const std::vector<std::string> tests_;
  report::Console console_;
  report::Run run_;

  std::vector<std::unique_ptr<Worker>> workers_;
  uint32_t next_test_ = 0;
  std::deque<Job> again_;
  std::map<uint32_t, std::vector<TestResult>> awaiting_rerun_;  // By test.
  size_t causes_sought_ = 0;
};

}  // namespace

report::Run run_gate(Settings settings) { return Gate(std::move(settings)).run(); }

}  // namespace lockstep::harness::gate
