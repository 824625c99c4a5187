// lockstep check.
#include "emu/check.h"

#include <algorithm>
#include <iterator>

#include "emu/core/rule_names.h"
#include "harness/cli/commands.h"
#include "isa/isa.h"
#include "support/file.h"

namespace lockstep::harness::cli {
namespace {

class Check : public Command {
 public:
  Usage usage() override {
    return {"check",
            "Check machine code for hazards, on every path",
            "lockstep compile examples/blur.comp -t adreno >blur.s\n"
            "lockstep check blur.s -t adreno",
            {{"files", "", &files_, "Raw code, or assembly (.s, .asm)", kRequired},
             target_option(&target_),
             {"--allow", "RULE", &allowed_lists_, "Hazard rules that only warn, as a comma list"},
             {"-v,--verbose", "", &verbose_, "Also print what only a run can decide"}}};
  }

  int run() override {
    const isa::Target target = parse_target(target_);
    for (const std::string& list : allowed_lists_)
      std::ranges::move(emu::parse_rule_names(list), std::back_inserter(allowed_));
    size_t unreadable = 0;
    for (const std::string& file : files_) {
      auto verdict = attempt([&] { return check_file(target, file); });
      if (verdict) {
        report(file, verdict.value());
      } else {
        fmt::print(stderr, "{}\n", verdict.error().what());
        ++unreadable;
      }
    }
    fmt::print("{} clean, {} undecided, {} in violation{}\n", clean_, undecided_, violating_,
               unreadable == 0 ? "" : fmt::format(", {} unreadable", unreadable));
    return unreadable != 0 ? kExitBadInput : violating_ != 0 ? kExitFailed : kExitGood;
  }

 private:
  static emu::hazard::Verdict check_file(isa::Target target, const std::string& file) {
    const bool is_text = file.ends_with(".s") || file.ends_with(".asm");
    auto verdict = emu::check(
        target, is_text ? isa::assemble(target, read_text(file), file).value() : read_bytes(file));
    if (!verdict) invalid("{}: {}", file, verdict.error().what());
    return std::move(verdict).value();
  }

  bool only_warns(const emu::Finding& finding) const {
    return finding.advisory || std::ranges::count(allowed_, finding.rule) != 0;
  }

  void report(const std::string& file, const emu::hazard::Verdict& verdict) {
    bool violates = false;
    for (const emu::Finding& finding : verdict.findings) {
      violates |= !only_warns(finding);
      fmt::print("{}: {}: {}\n", file, only_warns(finding) ? "warning" : "error",
                 emu::describe(finding));
    }
    const bool is_undecided = !violates && !verdict.undecided.empty();
    if (verbose_ || files_.size() == 1) {
      for (const emu::Finding& finding : verdict.undecided)
        fmt::print("{}: undecided: {}\n", file, emu::describe(finding));
    } else if (is_undecided) {
      fmt::print("{}: undecided: only a run can settle {}\n", file, verdict.undecided[0].rule);
    }
    ++(violates ? violating_ : is_undecided ? undecided_ : clean_);
  }

  std::vector<std::string> files_;
  std::string target_;
  std::vector<std::string> allowed_lists_;
  std::vector<std::string> allowed_;
  bool verbose_ = false;
  size_t clean_ = 0;
  size_t undecided_ = 0;
  size_t violating_ = 0;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<Check>(); }

}  // namespace lockstep::harness::cli
