#include "harness/fuzz/campaign.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "harness/fuzz/generate.h"
#include "harness/fuzz/subject.h"
#include "harness/fuzz/values.h"
#include "harness/process/pool.h"
#include "harness/report/baseline.h"
#include "harness/report/text.h"
#include "harness/script/script.h"
#include "support/file.h"
#include "support/input_guard.h"

namespace lockstep::harness::fuzz {
namespace {

using report::Status;

// One rule or message is one fault, most often. Wrong results all look alike, so many are saved.
constexpr size_t kWrongResultsSaved = 100;

// A worker answers with an outcome for each of the seed's subjects, from this one on.
struct SeedRequest {
  uint64_t seed = 0;
  size_t first_subject = 0;
};

struct Outcome {
  Status status = Status::kPass;
  std::string symptom;

  auto fields() { return std::tie(status, symptom); }
};

using ProgramPool = process::Pool<SeedRequest, Outcome>;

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
      const auto [low, high] = kRegisterLimits[static_cast<size_t>(family(target))];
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

void serve(const Campaign& campaign, const ProgramPool::Connection& connection) {
  silence_driver();
  runner::Devices devices;
  while (const std::optional<SeedRequest> request = connection.receive()) {
    const auto [seed, first] = *request;
    const script::Test test =
        script::parse_test(generate_script(seed), fmt::format("{}.amber", seed)).value();
    const std::vector<Subject> subjects = subjects_for(campaign, seed);
    for (const Subject& subject : std::span(subjects).subspan(first)) {
      const runner::Execution execution =
          runner::execute(test, subject.device(devices), subject.execute_options());
      const std::string symptom = symptom_of(execution);
      const Status status = execution.is_sound() ? Status::kPass
                            : symptom.empty()    ? Status::kSkip
                                                 : Status::kFail;
      connection.send({status, symptom});
    }
  }
}

// As in a baseline: "gcn/ssa/seed-12", or without the allocator for another's compiler.
std::string name_of(const Subject& subject, uint64_t seed) {
  return fmt::format("{}/{}seed-{}", subject.target ? name(*subject.target) : subject.reference,
                     subject.allocator.empty() ? "" : subject.allocator + "/", seed);
}

// Judges each program's outcomes, and prints and saves what is wrong.
class Findings {
 public:
  Findings(const Campaign& campaign, Tally& tally)
      : campaign_(campaign), tally_(tally), list_path_(campaign.output + "/failures.csv") {
    for (const std::string& path : campaign.baseline_files) baseline_.add_file(path);
    InputGuard::check_output(list_path_);
    if (std::filesystem::exists(list_path_)) write_file(list_path_, kUnfinished);
  }

  void add(uint64_t seed, std::span<const Subject> subjects, std::span<const Outcome> outcomes) {
    ++tally_.programs;
    bool fails = false;
    std::map<std::string, std::vector<const Subject*>> by_symptom;
    for (size_t i = 0; i < subjects.size(); ++i) {
      const std::string name = name_of(subjects[i], seed);
      const Status status = baseline_.interpret(name, outcomes[i].status);
      ++tally_.runs;
      tally_.unsupported += status == Status::kSkip;
      tally_.expected += status == Status::kExpectedFail;
      if (report::is_success(status)) continue;
      if (is_under_test(subjects[i])) {
        fails = true;
        list_[seed] += fmt::format("{},{}\n", report::csv_field(name), report::name(status));
      }
      if (outcomes[i].symptom.empty()) {
        fmt::print("seed {}: {} no longer fails: remove it from the baseline\n", seed, name);
      } else {
        by_symptom[outcomes[i].symptom].push_back(&subjects[i]);
      }
    }
    tally_.failing += fails;
    size_t number = 0;
    for (const auto& [symptom, failing] : by_symptom) show(seed, symptom, failing, ++number);
    std::fflush(stdout);
  }

  // A clean run makes no folder.
  void write_list() const {
    std::string text = tally_.interrupted ? kUnfinished : "";
    for (const auto& [seed, lines] : list_) text += lines;
    if (!list_.empty() || std::filesystem::exists(campaign_.output)) write_file(list_path_, text);
  }

 private:
  static constexpr char kUnfinished[] = "# The run was interrupted.\n";

  bool is_under_test(const Subject& subject) const {
    return subject.target || campaign_.targets.empty();
  }

  void show(uint64_t seed, const std::string& symptom, const std::vector<const Subject*>& failing,
            size_t number) {
    bool saves = false;
    std::vector<std::string> devices;
    for (const Subject* subject : failing) {
      const std::string device(subject->target ? name(*subject->target) : subject->reference);
      if (std::ranges::count(devices, device) != 0) continue;
      devices.push_back(device);
      const size_t most =
          symptom == kWrongResult && is_under_test(*subject) ? kWrongResultsSaved : 1;
      saves |= times_seen_[{device, symptom}]++ < most;
    }
    const Subject& first = *failing[0];
    if (!saves && !is_under_test(first)) return;
    fmt::print("seed {}: {}, {} {}\n", seed, report::printable(symptom),
               first.target ? "on" : "from the reference", fmt::join(devices, ", "));
    if (!saves) return;
    ++tally_.findings;
    const std::string path = fmt::format("{}/seed-{}{}.amber", campaign_.output, seed,
                                         number > 1 ? fmt::format("-{}", number) : "");
    std::string text = generate_script(seed);
    text.insert(text.find("SHADER"), fmt::format("{}{}\n", kFailsWith, first.to_options()));
    write_file(path, text);
    fmt::print("  lockstep run {} {}\n", report::shell_word(path), first.to_options());
  }

  const Campaign& campaign_;
  Tally& tally_;
  const std::string list_path_;
  report::Baseline baseline_;
  std::map<uint64_t, std::string> list_;  // The lines of failures.csv, by seed.
  std::map<std::pair<std::string, std::string>, size_t> times_seen_;  // By device and symptom.
};

class Coordinator {
 public:
  explicit Coordinator(const Campaign& campaign)
      : campaign_(campaign),
        pool_(campaign.jobs,
              [&campaign](const ProgramPool::Connection& connection) {
                serve(campaign, connection);
              }),
        programs_(pool_.size()) {}

  Tally run() {
    for (;;) {
      if (const std::optional<size_t> worker = pool_.idle_worker(); worker && wants_more()) {
        const uint64_t seed = campaign_.first_seed + started_programs_++;
        programs_[*worker] = {seed, subjects_for(campaign_, seed)};
        pool_.send(*worker, {seed}, campaign_.timeout_seconds);
      } else if (pool_.is_busy()) {
        handle(pool_.wait().value());
      } else {
        break;
      }
    }
    tally_.seconds = process::seconds_since(started_);
    tally_.interrupted = interruptions_.happened();
    findings_.write_list();
    return tally_;
  }

 private:
  struct Program {
    uint64_t seed = 0;
    std::vector<Subject> subjects;
    std::vector<Outcome> outcomes;  // Of the subjects that have run it so far.
  };

  bool wants_more() {
    return !interruptions_.happened() &&
           (campaign_.count == 0 || started_programs_ < campaign_.count) &&
           (campaign_.seconds == 0 || process::seconds_since(started_) < campaign_.seconds) &&
           !(campaign_.stops_at_first && tally_.failing != 0);
  }

  void handle(const process::Response<Outcome>& response) {
    const auto& [worker, reply, death] = response;
    auto& [seed, subjects, outcomes] = programs_[worker];
    const bool is_late = death.kind == process::Death::Kind::kTimeout;
    outcomes.push_back(
        reply ? *reply : Outcome{is_late ? Status::kTimeout : Status::kCrash, symptom_of(death)});
    if (outcomes.size() == subjects.size()) {
      pool_.set_idle(worker);
      findings_.add(seed, subjects, outcomes);
    } else if (reply) {
      pool_.restart_clock(worker, campaign_.timeout_seconds);
    } else {
      // One subject's crash must not hide what the others do.
      pool_.send(worker, {seed, outcomes.size()}, campaign_.timeout_seconds);
    }
  }

  const Campaign& campaign_;
  Tally tally_;
  Findings findings_{campaign_, tally_};
  process::Interruptions interruptions_;
  ProgramPool pool_;
  std::vector<Program> programs_;  // By worker.
  const process::Clock::time_point started_ = process::Clock::now();
  uint64_t started_programs_ = 0;
};

}  // namespace

Tally run_campaign(const Campaign& campaign) { return Coordinator(campaign).run(); }

}  // namespace lockstep::harness::fuzz
