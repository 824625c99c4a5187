#include "harness/fuzz/campaign.h"

#include <algorithm>
#include <set>

#include "harness/fuzz/generate.h"
#include "harness/fuzz/subject.h"
#include "harness/fuzz/values.h"
#include "harness/process/pool.h"
#include "harness/report/text.h"
#include "harness/script/script.h"
#include "support/file.h"

namespace lockstep::harness::fuzz {
namespace {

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
  for (Subject& subject : subjects) subject.allowed_rules = campaign.allowed_rules;
  for (const std::string& reference : campaign.references)
    subjects.push_back({.reference = reference});
  return subjects;
}

void serve(const Campaign& campaign, const process::Channel& channel) {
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
        pool_(campaign.jobs,
              [&campaign](const process::Channel& channel) { serve(campaign, channel); }),
        trials_(pool_.size()) {}

  Tally run() {
    for (;;) {
      if (const std::optional<size_t> place = pool_.free_place(); place && wants_more()) {
        start(*place);
      } else if (pool_.is_busy()) {
        hear(pool_.wait().value());
      } else {
        break;
      }
    }
    tally_.seconds = process::seconds_since(started_);
    return tally_;
  }

 private:
  // One program, with a symptom for each subject that has run it so far.
  struct Trial {
    uint64_t seed = 0;
    std::vector<Subject> subjects;
    std::vector<std::string> symptoms;
  };

  bool wants_more() {
    return !interruptions_.happened() &&
           (campaign_.count == 0 || started_programs_ < campaign_.count) &&
           (campaign_.seconds == 0 || process::seconds_since(started_) < campaign_.seconds) &&
           !(campaign_.stops_at_first && tally_.failing != 0);
  }

  void start(size_t place) {
    const uint64_t seed = campaign_.first_seed + started_programs_++;
    trials_[place] = {seed, subjects_for(campaign_, seed)};
    pool_.send(place, std::to_string(seed), campaign_.timeout_seconds);
  }

  void hear(const process::Pool::News& news) {
    Trial& trial = trials_[news.place];
    const std::optional<std::string>& answer = news.message;
    if (answer && answer->front() == kFatal) invalid("{}", answer->substr(1));
    ++tally_.runs;
    if (answer && answer->front() == kUnsupported) ++tally_.unsupported;
    trial.symptoms.push_back(answer ? answer->substr(1) : symptom_of(news.death));
    if (answer && trial.symptoms.size() < trial.subjects.size())
      return pool_.restart_clock(news.place, campaign_.timeout_seconds);
    pool_.free(news.place);
    finish(trial);
  }

  // Wrong results all look alike, so they are told apart by who gave them.
  void finish(const Trial& trial) {
    ++tally_.programs;
    std::string wrong;
    bool fails = false;
    for (size_t i = 0; i < trial.symptoms.size(); ++i) {
      const Subject& subject = trial.subjects[i];
      if (trial.symptoms[i] == kWrongResult && subject.target) wrong += std::to_string(i) + " ";
      fails |= !trial.symptoms[i].empty() && (subject.target || campaign_.targets.empty());
    }
    tally_.failing += fails ? 1 : 0;
    std::set<std::string> saved;
    for (size_t i = 0; i < trial.symptoms.size(); ++i) {
      const Subject& subject = trial.subjects[i];
      const std::string& symptom = trial.symptoms[i];
      if (symptom.empty()) continue;
      const std::string who = !subject.target           ? subject.reference
                              : symptom == kWrongResult ? wrong
                                                        : std::string(name(*subject.target));
      if (seen_.emplace(who, symptom).second && saved.insert(symptom).second)
        save(trial.seed, subject, symptom, saved.size());
    }
  }

  void save(uint64_t seed, const Subject& subject, const std::string& symptom, size_t number) {
    ++tally_.findings;
    const std::string path = fmt::format("{}/seed-{}{}.amber", campaign_.output, seed,
                                         number > 1 ? fmt::format("-{}", number) : "");
    std::string text = generate_script(seed);
    text.insert(text.find("SHADER"), fmt::format("{}{}\n", kFailsWith, subject.to_options()));
    write_file(path, text);
    fmt::print("seed {}: {}{}\n  lockstep run {} {}\n", seed, report::printable(symptom),
               subject.target ? "" : ", from the reference", report::shell_word(path),
               subject.to_options());
    std::fflush(stdout);
  }

  const Campaign& campaign_;
  process::Interruptions interruptions_;
  process::Pool pool_;
  std::vector<Trial> trials_;  // By place in the pool.
  const process::Clock::time_point started_ = process::Clock::now();
  uint64_t started_programs_ = 0;
  std::set<std::pair<std::string, std::string>> seen_;
  Tally tally_;
};

}  // namespace

Tally run_campaign(const Campaign& campaign) { return Coordinator(campaign).run(); }

}  // namespace lockstep::harness::fuzz
