#include "harness/fuzz/campaign.h"

#include <poll.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <set>
#include <thread>

#include "harness/fuzz/generate.h"
#include "harness/fuzz/subject.h"
#include "harness/fuzz/values.h"
#include "harness/report/text.h"
#include "harness/script/script.h"
#include "support/file.h"

namespace lockstep::harness::fuzz {
namespace {

using Clock = std::chrono::steady_clock;

// A worker answers a seed with one message for each subject: one of these, and then any symptom.
enum Answer : char { kAgreed = 'A', kUnsupported = 'U', kFailed = 'F', kFatal = 'X' };

// Budgets, in each target's own registers, that are tight for small programs.
constexpr std::array<std::pair<unsigned, unsigned>, 3> kRegisterLimits{
    {{4, 14}, {12, 48}, {32, 96}}};

std::vector<Subject> subjects_for(const Campaign& campaign, uint64_t seed) {
  std::vector<Subject> subjects;
  for (const isa::Target target : campaign.targets) {
    if (!campaign.mesa.empty()) {
      subjects.push_back({.target = target, .mesa = campaign.mesa});
      continue;
    }
    for (const std::string& allocator : campaign.allocators) {
      // The same whichever other subjects there are.
      Random random(~(8 * seed + 2 * static_cast<uint64_t>(target) + (allocator == "ssa" ? 0 : 1)));
      Subject subject{.target = target, .allocator = allocator};
      const auto [low, high] = kRegisterLimits[static_cast<size_t>(target)];
      if (random.percent(60)) subject.max_registers = random.between(low, high);
      if (random.percent(15))
        subject.debug = random.pick(std::array{"no-opt", "no-sched", "spill-all"});
      subjects.push_back(subject);
    }
  }
  for (const std::string& reference : campaign.references)
    subjects.push_back({.reference = reference});
  return subjects;
}

void serve(const Campaign& campaign, const gate::Channel& channel) {
  silence_driver();
  runner::Devices devices;
  while (const std::optional<std::string> request = channel.receive()) {
    try {
      const uint64_t seed = std::stoull(*request);
      const script::Test test =
          script::parse_test(generate_script(seed), *request + ".amber").value();
      for (const Subject& subject : subjects_for(campaign, seed)) {
        const runner::Execution execution =
            runner::execute(test, subject.device(devices), subject.execute_options());
        const std::string symptom = symptom_of(execution);
        const char answer = execution.is_sound() ? kAgreed
                            : symptom.empty()    ? kUnsupported
                                                 : kFailed;
        channel.send(answer + symptom);
      }
    } catch (const Error& error) {
      channel.send(static_cast<char>(kFatal) + std::string(error.what()));
    }
  }
}

class Coordinator {
 public:
  explicit Coordinator(const Campaign& campaign)
      : campaign_(campaign),
        workers_(campaign.jobs != 0 ? campaign.jobs : std::thread::hardware_concurrency()) {
    sigemptyset(&interrupts_);
    sigaddset(&interrupts_, SIGINT);
    sigaddset(&interrupts_, SIGTERM);
    sigprocmask(SIG_BLOCK, &interrupts_, nullptr);
  }

  Tally run() {
    for (;;) {
      std::vector<pollfd> busy;
      for (Worker& worker : workers_) {
        if (worker.subjects.empty() && wants_more()) start(worker);
        busy.push_back(
            {worker.subjects.empty() ? -1 : worker.process->channel().descriptor(), POLLIN, 0});
      }
      if (std::ranges::all_of(busy, [](const pollfd& entry) { return entry.fd < 0; })) break;
      poll(busy.data(), busy.size(),
           static_cast<int>(1000 * std::min(campaign_.timeout_seconds, 0.2)));
      for (size_t i = 0; i < busy.size(); ++i) {
        if (busy[i].fd >= 0) attend(workers_[i], busy[i].revents != 0);
      }
    }
    tally_.seconds = seconds_since(started_);
    return tally_;
  }

 private:
  struct Worker {
    std::optional<gate::Process> process;
    uint64_t seed = 0;
    std::vector<Subject> subjects;  // Empty while it is idle.
    std::vector<std::string> symptoms;
    Clock::time_point last_heard;
  };

  static double seconds_since(Clock::time_point then) {
    return std::chrono::duration<double>(Clock::now() - then).count();
  }

  bool wants_more() {
    const timespec now{};
    interrupted_ |= sigtimedwait(&interrupts_, nullptr, &now) > 0;
    return !interrupted_ && (campaign_.count == 0 || started_programs_ < campaign_.count) &&
           (campaign_.seconds == 0 || seconds_since(started_) < campaign_.seconds) &&
           !(campaign_.stops_at_first && tally_.failing != 0);
  }

  void start(Worker& worker) {
    if (!worker.process)
      worker.process.emplace([&](const gate::Channel& channel) { serve(campaign_, channel); });
    worker.seed = campaign_.first_seed + started_programs_++;
    worker.subjects = subjects_for(campaign_, worker.seed);
    worker.symptoms.clear();
    worker.last_heard = Clock::now();
    worker.process->channel().send(std::to_string(worker.seed));
  }

  void attend(Worker& worker, bool has_news) {
    if (!has_news && seconds_since(worker.last_heard) < campaign_.timeout_seconds) return;
    worker.last_heard = Clock::now();
    const std::optional<std::string> answer =
        has_news ? worker.process->channel().receive() : std::nullopt;
    ++tally_.runs;
    if (!answer) {
      worker.symptoms.push_back(symptom_of_death(*worker.process, !has_news));
      worker.process.reset();
      return finish(worker);
    }
    if (answer->front() == kFatal) invalid("{}", answer->substr(1));
    if (answer->front() == kUnsupported) ++tally_.unsupported;
    worker.symptoms.push_back(answer->substr(1));
    if (worker.symptoms.size() == worker.subjects.size()) finish(worker);
  }

  // Wrong results all look alike, so they are told apart by who gave them.
  void finish(Worker& worker) {
    ++tally_.programs;
    std::string wrong;
    bool fails = false;
    for (size_t i = 0; i < worker.symptoms.size(); ++i) {
      const Subject& subject = worker.subjects[i];
      if (worker.symptoms[i] == kWrongResult && subject.target) wrong += std::to_string(i) + " ";
      fails |= !worker.symptoms[i].empty() && (subject.target || campaign_.targets.empty());
    }
    tally_.failing += fails ? 1 : 0;
    std::set<std::string> saved;
    for (size_t i = 0; i < worker.symptoms.size(); ++i) {
      const Subject& subject = worker.subjects[i];
      const std::string& symptom = worker.symptoms[i];
      if (symptom.empty()) continue;
      const std::string who = !subject.target           ? subject.reference
                              : symptom == kWrongResult ? wrong
                                                        : std::string(name(*subject.target));
      if (seen_.emplace(who, symptom).second && saved.insert(symptom).second)
        save(worker.seed, subject, symptom, saved.size());
    }
    worker.subjects.clear();
  }

  void save(uint64_t seed, const Subject& subject, const std::string& symptom, size_t number) {
    ++tally_.findings;
    const std::string path = fmt::format("{}/seed-{}{}.amber", campaign_.output, seed,
                                         number > 1 ? fmt::format("-{}", number) : "");
    std::string text = generate_script(seed);
    text.insert(text.find("SHADER"), fmt::format("{}{}\n", kFailsWith, subject.to_options()));
    write_file(path, text);
    fmt::print("seed {}: {}\n  lockstep run {} {}\n", seed, report::printable(symptom),
               report::shell_word(path), subject.to_options());
    std::fflush(stdout);
  }

  const Campaign& campaign_;
  std::vector<Worker> workers_;
  sigset_t interrupts_{};
  bool interrupted_ = false;
  const Clock::time_point started_ = Clock::now();
  uint64_t started_programs_ = 0;
  std::set<std::pair<std::string, std::string>> seen_;
  Tally tally_;
};

}  // namespace

Tally run_campaign(const Campaign& campaign) { return Coordinator(campaign).run(); }

}  // namespace lockstep::harness::fuzz
