// lockstep_mutants: how much wrong machine code the gate catches. See docs/figures.md.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <numeric>

#include "harness/gate/references.h"
#include "harness/mutants/trial.h"
#include "harness/script/find_inputs.h"

namespace lockstep::harness::mutants {
namespace {

struct Options {
  std::vector<std::string> paths;
  std::string reference = runner::kDefaultReference;
  uint64_t seed = 1;
  size_t each = 2;
  double least_percent = 0;
  bool verbose = false;
  gate::Settings settings;
};

constexpr const char* kEffectNames[kEffects] = {"wrong value", "fault", "no effect", "small",
                                                "agrees",      "named", "escaped"};

class Campaign {
 public:
  explicit Campaign(const Options& options)
      : options_(options),
        reference_(options.reference, devices_, options.settings),
        random_(options.seed) {}

  bool run() {
    for (const std::string& path :
         script::find_inputs(options_.paths, script::is_script_or_shader, {})) {
      auto test = script::load_test(path);
      if (test) run(test.value());
    }
    return summarize();
  }

 private:
  using Tally = std::array<uint64_t, kEffects>;

  void run(const script::Test& test) {
    Trial trial(test, devices_, devices_.reference(options_.reference),
                reference_.results_for(test, true));
    for (const isa::Target target : isa::kDefaultTargets) {
      for (const runner::Executable& original : trial.begin(target)) {
        // One mutant in three is of another kind.
        for (const auto& [kind, count] : {std::pair(Kind::kArithmetic, options_.each),
                                          std::pair(Kind::kOther, options_.each / 2)}) {
          for (const Mutant& mutant : mutate(target, original.code, kind, count, random_))
            note(test, target, original, mutant, trial.run(original, mutant));
        }
      }
    }
  }

  void note(const script::Test& test, isa::Target target, const runner::Executable& original,
            const Mutant& mutant, const Outcome& outcome) {
    const auto effect = static_cast<size_t>(outcome.effect);
    ++tallies_[{mutant.kind, original.stage}][effect];
    if (outcome.effect < (options_.verbose ? Effect::kNoEffect : Effect::kEscaped)) return;
    fmt::print("{}: {}/{}, {} {} at {:#x}: `{}` to `{}`{}{}\n", kEffectNames[effect],
               isa::name(target), test.path, isa::name(original.stage),
               mutant.kind == Kind::kArithmetic ? "arithmetic" : "code", mutant.offset,
               mutant.before, mutant.after, outcome.moved.empty() ? "" : ": ", outcome.moved);
    std::fflush(stdout);
  }

  bool summarize() const {
    bool holds = !tallies_.empty();
    fmt::print("{:<20} {:>8} {:>7} {:>11}\n", "", "mutants", "Fail", fmt::join(kEffectNames, " "));
    for (const auto& [key, tally] : tallies_) {
      const auto [kind, stage] = key;
      const uint64_t total = std::reduce(tally.begin(), tally.end());
      const uint64_t failed = tally[static_cast<size_t>(Effect::kWrongValue)] +
                              tally[static_cast<size_t>(Effect::kFault)];
      const double percent = 100.0 * static_cast<double>(failed) / static_cast<double>(total);
      fmt::print("{:<8} {:<11} {:>8} {:>6.1f}% {:>11}\n", isa::name(stage),
                 kind == Kind::kArithmetic ? "arithmetic" : "other", total, percent,
                 fmt::join(tally, " "));
      holds &= tally[static_cast<size_t>(Effect::kEscaped)] == 0 &&
               (kind != Kind::kArithmetic || percent >= options_.least_percent);
    }
    return holds;
  }

  const Options& options_;
  runner::Devices devices_;
  gate::Reference reference_;
  std::mt19937_64 random_;
  std::map<std::pair<Kind, isa::Stage>, Tally> tallies_;
};

}  // namespace
}  // namespace lockstep::harness::mutants

int main(int argc, char** argv) try {
  lockstep::harness::mutants::Options options;
  CLI::App app("Changes one machine instruction at a time, and counts how often the gate fails");
  app.add_option("paths", options.paths, "Scripts, bare shaders, and folders of them")->required();
  app.add_option("--each", options.each, "Mutants of arithmetic for each shader on each target");
  app.add_option("--seed", options.seed, "Chooses the mutants");
  app.add_option("--least", options.least_percent,
                 "The percentage of those that must fail, by stage");
  app.add_option("--reference", options.reference, "Part of the reference device's name");
  app.add_option("--cache", options.settings.cache, "A folder for the reference's results");
  app.add_flag("-v", options.verbose, "List every mutant that is not a Fail");
  CLI11_PARSE(app, argc, argv);
  return lockstep::harness::mutants::Campaign(options).run() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
