// lockstep fuzz and lockstep reduce.
#include <algorithm>

#include "harness/cli/commands.h"
#include "harness/cli/shared_options.h"
#include "harness/fuzz/campaign.h"
#include "harness/fuzz/generate.h"
#include "harness/fuzz/reduce.h"
#include "harness/script/captures/capture.h"
#include "harness/script/file_kind.h"
#include "support/file.h"
#include "support/input_guard.h"

namespace lockstep::harness::cli {
namespace {

std::vector<std::string> allocators_of(const runner::ExecuteOptions& options) {
  check_options(options);
  if (options.allocator.empty()) return {"ssa", "graph"};
  return {options.allocator};
}

Option mesa_option(runner::ExecuteOptions& options) {
  return {"--mesa", "DRIVER.json", &options.mesa,
          "Test this driver of Mesa's, on its own target, in place of Lockstep's compiler"};
}

Option allow_option(runner::ExecuteOptions& options) {
  return {"--allow", "RULE", &options.allowed_rules, "Hazard rules to pass over, as a comma list"};
}

class Fuzz : public Command {
 public:
  Usage usage() override {
    fuzz::Campaign& c = campaign_;
    return {
        "fuzz",
        "Run generated shaders on the targets, and save those that fail",
        "lockstep fuzz --count 20\n"
        "lockstep fuzz --seed 5000 --time 2 --reference none",
        {{"--seed", "S", &c.first_seed, "Of the first program; the others follow it (default 1)"},
         {"--count", "N", &c.count, "Programs to run (default 1000, without --time)"},
         {"--time", "SECONDS", &c.seconds, "Start no program after this long"},
         {"-t,--target", "LIST", &targets_, "Chips, all or none (default adreno,gcn,gen)"},
         {"--allocator", "NAME", &execute_.allocator, "Only ssa or only graph"},
         mesa_option(execute_),
         allow_option(execute_),
         {"--reference", "NAME", &c.references,
          "Also run on this device (default lavapipe), or none"},
         {"-j,--jobs", "N", &c.jobs, "Worker processes (default: one for each core)"},
         {"--timeout", "SECONDS", &c.timeout_seconds, "For one program on one device (default 30)"},
         {"--baseline", "FILE", &c.baseline_files,
          "Expected failures, as in an earlier failures.csv"},
         {"--first", "", &c.stops_at_first, "Stop at the first failure"},
         {"--print", "", &prints_, "Print the seed's script, and run nothing"},
         {"-o,--output", "DIR", &c.output, "Where findings go (default fuzz-findings)"}}};
  }

  int run() override {
    if (prints_) {
      print_or_write("", fuzz::generate_script(campaign_.first_seed));
      return kExitGood;
    }
    campaign_.targets = parse_targets(targets_);
    campaign_.allocators = allocators_of(execute_);
    campaign_.mesa = execute_.mesa;
    campaign_.allowed_rules = execute_.allowed_rules;
    if (!campaign_.mesa.empty() && campaign_.targets.size() != 1)
      invalid("--mesa needs the driver's own target: choose it with -t");
    settle_references(campaign_.references, campaign_.targets);
    if (!(campaign_.timeout_seconds > 0)) invalid("--timeout must be above zero");
    if (campaign_.count == 0 && campaign_.seconds == 0) campaign_.count = 1000;

    const fuzz::Tally tally = fuzz::run_campaign(campaign_);
    fmt::print(
        "{} programs from seed {} in {:.1f} s ({:.0f} a second): {} failed, {} findings saved, {} "
        "of {} runs unsupported\n",
        tally.programs, campaign_.first_seed, tally.seconds, tally.programs / tally.seconds,
        tally.failing, tally.findings, tally.unsupported, tally.runs);
    if (tally.expected != 0) fmt::print("{} runs failed as the baseline expects\n", tally.expected);
    if (tally.interrupted) fmt::print("The run was interrupted: these are the results so far.\n");
    const bool passes = tally.failing == 0 && tally.unsupported < tally.runs && !tally.interrupted;
    return passes ? kExitGood : kExitFailed;
  }

 private:
  fuzz::Campaign campaign_{.output = "fuzz-findings"};
  runner::ExecuteOptions execute_;
  std::string targets_ = default_targets();
  bool prints_ = false;
};

class Reduce : public Command {
 public:
  Usage usage() override {
    std::vector<Option> options{
        {"script", "", &settings_.path, "A script that fails", kRequired},
        {"-t,--target", "LIST", &targets_,
         "Where it fails (default: as its comment says, or as run)"},
        {"--reference", "NAME", &settings_.reference,
         "The device to compare with (default lavapipe), or none"},
        {"--timeout", "SECONDS", &settings_.timeout_seconds, "For one attempt (default 10)"},
        {"--time", "SECONDS", &settings_.seconds, "Keep the smallest script found by then"},
        {"-o,--output", "OUT", &output_,
         "Where it goes (default: beside it, as NAME.reduced.EXT)"}};
    declare_compiler_options(options, execute_);
    options.insert(options.end(), {mesa_option(execute_), allow_option(execute_)});
    return {"reduce", "Shrink a failing script while it fails in the same way",
            "lockstep reduce examples/overrun.amber -t gcn -o small.amber", options};
  }

  int run() override {
    if (!script::is_script(settings_.path))
      invalid("{}: only scripts and captures can be reduced", settings_.path);
    if (output_.empty()) {
      if (script::extension_of(settings_.path).empty()) invalid("a script from a pipe needs -o");
      output_ = std::string(settings_.path).insert(settings_.path.rfind('.'), ".reduced");
    }
    InputGuard::add(settings_.path);
    InputGuard::check_output(output_);
    if (settings_.reference == "none") settings_.reference.clear();
    choose_suspects();
    for (fuzz::Subject& suspect : settings_.suspects) {
      if (!execute_.allowed_rules.empty()) suspect.allowed_rules = execute_.allowed_rules;
    }
    const fuzz::Reduction reduction = fuzz::reduce(settings_);
    if (script::kind_of(settings_.path) == script::FileKind::kCapture) {
      script::save_capture(script::parse_capture(reduction.script, settings_.path), settings_.path,
                           output_);
    } else {
      write_file(output_, reduction.script);
    }
    fmt::print("{}: {} lines of shader, from {}, in {} attempts\n  {}, with {}\n", output_,
               reduction.shader_lines_after, reduction.shader_lines_before, reduction.attempts,
               reduction.symptom, reduction.subject.to_options());
    if (reduction.keeps_wrong_value) {
      fmt::print(
          "No device meets the expectation, so suspect that. All that leads to the value was "
          "kept.\n");
    }
    return kExitGood;
  }

 private:
  void choose_suspects() {
    const std::string text = read_text(settings_.path);
    const std::vector<std::string> allocators = allocators_of(execute_);
    const std::vector<isa::Target> targets =
        parse_targets(targets_.empty() ? default_targets() : targets_);
    std::optional<fuzz::Subject> named;
    if (const size_t start = text.find(fuzz::kFailsWith); start != text.npos && targets_.empty()) {
      const size_t first = start + fuzz::kFailsWith.size();
      named = fuzz::Subject::from_options(text.substr(first, text.find('\n', first) - first));
    }
    if (!execute_.mesa.empty()) {
      if (targets.size() != 1 && !(named && named->target))
        invalid("--mesa needs the driver's own target: choose it with -t");
      settings_.suspects = {{.target = named ? named->target : targets[0],
                             .mesa = execute_.mesa,
                             .allowed_rules = named ? named->allowed_rules : ""}};
      return;
    }
    // A script's comment does not get to choose a library to load.
    if (named && !named->mesa.empty())
      invalid("{}: it fails on one of Mesa's drivers: name that with --mesa", settings_.path);
    const bool is_steered =
        !execute_.allocator.empty() || !execute_.debug.empty() || execute_.max_registers != 0;
    if (named && !is_steered) settings_.suspects.push_back(*named);
    for (const isa::Target target : targets) {
      for (const std::string& allocator : allocators) {
        settings_.suspects.push_back(
            {target, "", allocator, execute_.debug, execute_.max_registers});
      }
    }
    if (!settings_.suspects.empty()) return;
    if (settings_.reference.empty()) invalid("there is no target and no reference to run on");
    settings_.suspects.push_back({.reference = settings_.reference});
  }

  fuzz::ReduceSettings settings_{.reference = runner::kDefaultReference};
  runner::ExecuteOptions execute_;
  std::string targets_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> fuzz_command() { return std::make_unique<Fuzz>(); }
std::unique_ptr<Command> reduce_command() { return std::make_unique<Reduce>(); }

}  // namespace lockstep::harness::cli
