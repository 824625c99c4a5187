// lockstep run and lockstep merge.
#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "harness/cli/commands.h"
#include "harness/cli/shared_options.h"
#include "harness/gate/gate.h"
#include "harness/report/console.h"
#include "harness/report/outputs.h"
#include "support/input_guard.h"

namespace lockstep::harness::cli {
namespace {

std::string default_cache() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != '\0') return std::string(cache) + "/lockstep";
  const char* home = std::getenv("HOME");
  return home != nullptr ? std::string(home) + "/.cache/lockstep" : "";
}

class Run : public Command {
 public:
  Usage usage() override {
    gate::Settings& s = settings_;
    std::vector<Option> options{
        {"paths", "", &s.paths, "Scripts, bare shaders, or folders of them", kRequired},
        {"-t,--target", "LIST", &targets_, "Chips, all or none (default adreno,gcn,gen)"}};
    std::ranges::copy(options_that_decide_results(), std::back_inserter(options));
    options.insert(
        options.end(),
        {{"-o,--output", "DIR", &s.output, "Write results, a report and pictures here"},
         {"--all-images", "", &s.all_images, "Save pictures of passing tests too, however many"},
         {"-j,--jobs", "N", &s.jobs, "Worker processes (default: one for each core)"},
         {"--threads", "N", &s.execute.threads, "Emulator threads in each worker"},
         {"--filter", "REGEX", &s.filters, "Run only tests whose <target>/<path> matches"},
         {"--baseline", "FILE", &s.baseline_files, "Expected failures, as `name,Status` lines"},
         {"--skips", "FILE", &s.skip_files, "Tests not to run, a regular expression a line"},
         {"--flakes", "FILE", &s.flake_files, "Known flakes, a regular expression a line"},
         {"--fraction", "N", &s.fraction, "Run every Nth test"},
         {"--fraction-start", "K", &s.fraction_start, "Start from the Kth, counting from 1"},
         {"--no-rerun", "", &no_rerun_, "Do not rerun failures to find flakes and causes"},
         {"--record", "DIR", &s.record, "Store the reference's results, for --reference DIR"},
         {"--cache", "DIR", &cache_, "Of references' results (default ~/.cache/lockstep), or none"},
         {"--dump", "DIR", &s.dump, "Save each shader's SPIR-V, assembly and machine code"},
         {"--timing", "", &s.execute.timing, "Count cycles, instructions and nops"},
         {"-v,--verbose", "", &s.verbose, "Print every result"}});
    return {"run", "Run tests on the emulated GPUs and a reference, and compare",
            "lockstep run examples/blur.comp -t gcn\n"
            "lockstep run shaders --reference lavapipe --output results\n"
            "lockstep run shaders --baseline results/failures.csv",
            options};
  }

  int run() override {
    start_outputs();
    settings_.warnings_fail = fails_on_warnings(fail_on_);
    settings_.reproduction_variables = driver_variables();
    settings_.reproduction_options =
        changed_options(options_that_decide_results(), Run().options_that_decide_results());
    settings_.trace_options =
        changed_options(options_that_decide_code(), Run().options_that_decide_code());
    settings_.targets = parse_targets(targets_);
    settings_.load = source_.checked();
    settings_.sanitize = !no_sanitize_;
    settings_.rerun = !no_rerun_;
    settings_.cache = cache_ == "none" ? "" : cache_;
    check_options(settings_.execute);
    settle_references(settings_.references, settings_.targets);
    if (!settings_.record.empty() && settings_.references.size() != 1)
      invalid("--record needs exactly one reference");
    if (settings_.fraction_start < 1 || settings_.fraction_start > settings_.fraction)
      invalid("--fraction-start must lie between 1 and --fraction");
    if (!(settings_.timeout_seconds > 0)) invalid("--timeout must be above zero");
    std::error_code absent;
    if (std::filesystem::equivalent(settings_.dump, settings_.overrides, absent))
      invalid("--dump would overwrite the edits in --override: use another folder");
    if (!settings_.overrides.empty() && !settings_.execute.mesa.empty())
      invalid("--override replaces code from Lockstep's compiler, so it cannot go with --mesa");
    return gate::run_gate(settings_).passes() ? kExitGood : kExitFailed;
  }

 private:
  // Before anything can fail.
  void start_outputs() const {
    const gate::Settings& s = settings_;
    for (const auto* files :
         {&s.paths, &s.baseline_files, &s.skip_files, &s.flake_files, &s.suite_files})
      std::ranges::for_each(*files, InputGuard::add);
    if (!s.output.empty()) report::start_outputs(s.output);
  }

  // A failure's command to reproduce it repeats these.
  std::vector<Option> options_that_decide_results() {
    std::vector<Option> options{
        {"--reference", "NAME", &settings_.references,
         "Part of a Vulkan device's name (default lavapipe), a folder of recordings, or none"},
        no_sanitize_option(&no_sanitize_),
        {"--suite", "FILE", &settings_.suite_files, "Tolerances, and resources not to compare"},
        {"--timeout", "SECONDS", &settings_.timeout_seconds,
         "For one test on one device (default 60)"},
        fail_on_option(&fail_on_)};
    std::ranges::copy(options_that_decide_code(), std::back_inserter(options));
    return options;
  }

  std::vector<Option> options_that_decide_code() {
    std::vector<Option> options{
        {"--override", "DIR", &settings_.overrides, "Run the edited assembly of a --dump"}};
    declare_compiler_options(options, settings_.execute);
    declare_emulator_options(options, settings_.execute);
    source_.declare(options);
    return options;
  }

  gate::Settings settings_;
  SourceOptions source_;
  std::string targets_ = default_targets();
  std::string cache_ = default_cache();
  std::string fail_on_;
  bool no_rerun_ = false;
  bool no_sanitize_ = false;
};

class Merge : public Command {
 public:
  Usage usage() override {
    return {"merge",
            "Join the outputs of a run's shards",
            "lockstep run shaders --fraction 2 --fraction-start 1 --output shard-1\n"
            "lockstep run shaders --fraction 2 --fraction-start 2 --output shard-2\n"
            "lockstep merge shard-1 shard-2 --output results",
            {{"folders", "", &shards_, "The --output folder of each shard", kRequired},
             {"-o,--output", "DIR", &output_, "Where the joined outputs go", kRequired}}};
  }

  int run() override {
    const report::Run whole = report::merge(shards_, output_);
    report::Console console(whole.results.size(), false);
    for (const report::TestResult& result : whole.results) console.show(result);
    console.show_summary(whole);
    return whole.passes() ? kExitGood : kExitFailed;
  }

 private:
  std::vector<std::string> shards_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<Run>(); }
std::unique_ptr<Command> merge_command() { return std::make_unique<Merge>(); }

}  // namespace lockstep::harness::cli
