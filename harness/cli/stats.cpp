// lockstep stats, lockstep report and lockstep profile.
#include <algorithm>

#include "harness/cli/commands.h"
#include "harness/cli/shared_options.h"
#include "harness/report/text.h"
#include "harness/stats/collect.h"
#include "harness/stats/profile.h"
#include "harness/stats/render.h"
#include "support/file.h"

namespace lockstep::harness::cli {
namespace {

class Stats : public Command {
 public:
  Usage usage() override {
    std::vector<Option> options{
        {"paths", "", &settings_.paths,
         "Scripts, captures, shaders, .foz archives, folders of them, or raw code", kRequired},
        {"-t,--target", "LIST", &targets_, "Chips, all (default adreno,gcn,gen)"},
        {"-o,--output", "FILE", &output_, "Write the figures here, not to standard output"},
        {"--format", "NAME", &format_, "json (default), csv or shader-db"},
        {"--no-code", "", &no_code_,
         "Leave out the code and its stalls, which only `report --html` shows"},
        {"-j,--jobs", "N", &settings_.jobs, "Worker processes (default: one for each core)"},
        {"--timeout", "SECONDS", &settings_.timeout_seconds, "For one file (default 300)"}};
    declare_compiler_options(options, settings_.execute);
    declare_emulator_options(options, settings_.execute);
    source_.declare(options);
    return {"stats", "Record each shader's instructions, nops and cycles",
            "lockstep stats shaders -o before.json\n"
            "lockstep stats shaders -t adreno --format shader-db",
            options};
  }

  int run() override {
    const auto write = format_ == "csv"         ? stats::to_csv
                       : format_ == "shader-db" ? stats::to_shader_db
                                                : stats::to_json;
    if (write == stats::to_json && format_ != "json")
      invalid("there is no format '{}': choose json, csv or shader-db", format_);
    settings_.targets = parse_targets(targets_);
    settings_.load = source_.checked();
    check_options(settings_.execute);
    stats::Collection collection = stats::collect(settings_);
    for (auto& [key, entry] : collection.table) {
      if (no_code_) entry.drop_code();
    }
    collection.print_problems();
    if (collection.table.empty()) {
      fmt::print(stderr, "no shader was measured, so nothing was written\n");
      return kExitFailed;
    }
    print_or_write(output_, write(collection.table));
    return collection.failures.empty() ? kExitGood : kExitFailed;
  }

 private:
  stats::CollectSettings settings_;
  SourceOptions source_;
  std::string targets_ = default_targets();
  std::string output_;
  std::string format_ = "json";
  bool no_code_ = false;
};

class Report : public Command {
 public:
  Usage usage() override {
    return {"report",
            "Compare two files of figures, and fail on a regression",
            "lockstep stats shaders -o before.json\n"
            "lockstep stats shaders -o after.json\n"
            "lockstep report before.json after.json --max-regression cycles=1%\n"
            "lockstep report before.json after.json --html -o report.html",
            {{"files", "", &files_, "OLD and NEW; with --html, earlier ones first for a trend",
              kRequired},
             {"--max-regression", "FIGURE=N[%]", &limits_,
              "For each shader (default cycles=0, nops=0; inf for none)"},
             {"--max-total-regression", "FIGURE=N[%]", &total_limits_,
              "For the sum over a target's shaders"},
             {"--markdown", "", &markdown_, "Write Markdown, for a pull request"},
             {"--html", "", &html_, "Write a page with charts and assembly"},
             {"-o,--output", "FILE", &output_, "Write it here, not to standard output"}}};
  }

  int run() override {
    if (files_.size() < 2 || (files_.size() > 2 && !html_))
      invalid("give two files, OLD and NEW; more make a trend, with --html");
    if (html_ && markdown_) invalid("choose one of --html and --markdown");
    stats::Thresholds thresholds;
    for (const std::string& limit : limits_) thresholds.set(limit);
    for (const std::string& limit : total_limits_) thresholds.set_total(limit);
    std::vector<stats::NamedTable> tables;
    for (const std::string& file : files_)
      tables.push_back({file, stats::from_json(read_text(file), file)});

    const stats::NamedTable& before = tables[tables.size() - 2];
    const stats::Changes changes = stats::compare(before.table, tables.back().table, thresholds);
    const auto is_gated = [&](const stats::Summary& summary) {
      return thresholds.gates(summary.total.figure);
    };
    if (changes.passes() && std::ranges::none_of(changes.summaries, is_gated)) {
      invalid("nothing was compared: no shader has a gated figure in both {} and {}", before.name,
              files_.back());
    }
    const std::string accept = fmt::format("cp -- {} {}", report::shell_word(files_.back()),
                                           report::shell_word(before.name));
    print_or_write(output_, html_       ? stats::to_html(changes, tables)
                            : markdown_ ? stats::to_markdown(changes, accept)
                                        : stats::to_text(changes, accept));
    if (!output_.empty())
      fmt::print("{}{}\n{}", changes.models ? changes.caveat() + "\n" : "", changes.verdict(),
                 changes.passes() ? "" : "To accept the change: " + accept + "\n");
    return changes.passes() ? kExitGood : kExitFailed;
  }

 private:
  std::vector<std::string> files_;
  std::vector<std::string> limits_;
  std::vector<std::string> total_limits_;
  bool markdown_ = false;
  bool html_ = false;
  std::string output_;
};

class Profile : public Command {
 public:
  Usage usage() override {
    std::vector<Option> options{
        {"script", "", &file_, "A script, or a bare shader", kRequired},
        target_option(&target_),
        {"-o,--output", "FILE", &output_, "Also write the wave timeline, for Perfetto"}};
    declare_compiler_options(options, execute_);
    declare_emulator_options(options, execute_);
    source_.declare(options);
    return {"profile", "Show where a script's cycles go, by source line and by instruction",
            "lockstep profile shaders/compute/collatz.amber -t adreno", options};
  }

  int run() override {
    const isa::Target target = parse_target(target_);
    check_options(execute_);
    const script::Test test = script::load_test(file_, source_.checked()).value();
    runner::Devices devices;
    const auto [execution, text, timeline] =
        stats::profile(test, target, devices.target(target), execute_);
    if (execution.outcome == runner::Execution::Outcome::kUnsupported)
      invalid("{}: {}", file_, execution.problem);
    fmt::print("{}", text);
    if (!output_.empty()) {
      write_file(output_, timeline);
      fmt::print("The wave timeline, for Perfetto, is in {}\n", output_);
    }
    if (!execution.problem.empty()) fmt::print("{}\n", execution.problem);
    for (const std::string& message : execution.expectation_messages) fmt::print("{}\n", message);
    return execution.is_sound() ? kExitGood : kExitFailed;
  }

 private:
  std::string file_;
  std::string target_;
  std::string output_;
  SourceOptions source_;
  runner::ExecuteOptions execute_;
};

}  // namespace

std::unique_ptr<Command> stats_command() { return std::make_unique<Stats>(); }
std::unique_ptr<Command> report_command() { return std::make_unique<Report>(); }
std::unique_ptr<Command> profile_command() { return std::make_unique<Profile>(); }

}  // namespace lockstep::harness::cli
