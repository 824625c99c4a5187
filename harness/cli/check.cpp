// lockstep check.
#include "emu/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "emu/core/rule_names.h"
#include "harness/cli/commands.h"
#include "harness/cli/shared_options.h"
#include "harness/script/file_kind.h"
#include "harness/script/find_inputs.h"
#include "harness/stats/collect.h"
#include "isa/code_file.h"

namespace lockstep::harness::cli {
namespace {

class Check : public Command {
 public:
  Usage usage() override {
    return {"check",
            "Check machine code for hazards, on every path",
            "lockstep compile examples/blur.comp -t adreno >blur.s\n"
            "lockstep check blur.s -t adreno",
            {{"files", "", &files_,
              "Raw code, assembly, Fossilize archives, or folders of them (.bin, .s, .asm, .foz)",
              kRequired},
             target_option(&target_),
             {"--allow", "RULE", &allowed_lists_, "Hazard rules that only warn, as a comma list"},
             {"--mesa", "DRIVER.json", &compiled_.execute.mesa,
              "Check what this driver of Mesa's makes of shaders, scripts and archives"},
             {"--allocator", "NAME", &compiled_.execute.allocator,
              "Without --mesa, the allocator for archives"},
             fail_on_option(&fail_on_),
             {"-v,--verbose", "", &verbose_, "Also print what only a run can decide"}}};
  }

  int run() override {
    const isa::Target target = parse_target(target_);
    const bool warnings_fail = fails_on_warnings(fail_on_);
    for (const std::string& list : allowed_lists_)
      std::ranges::move(emu::parse_rule_names(list), std::back_inserter(allowed_));
    compiled_.targets = {target};
    compiled_.execute.allowed_rules = fmt::format("{}", fmt::join(allowed_, ","));
    check_options(compiled_.execute);
    if (!compiled_.execute.mesa.empty()) return check_mesa(warnings_fail);
    files_ = script::find_inputs(files_, [&](const std::string& path) {
      return is_archive(path) || (script::kind_of(path) == script::FileKind::kMachineCode &&
                                  !script::is_for_another_target(path, target_));
    });
    if (files_.empty()) invalid("there is no code for {} to check", target_);
    size_t unreadable = check_archives(target);
    for (const std::string& file : files_) {
      if (is_archive(file)) continue;
      try {
        check_file(target, file);
      } catch (const Error& error) {
        fmt::print(stderr, "{}\n", error.what());
        ++unreadable;
      }
    }
    fmt::print("{} clean, {} undecided, {} in violation{}\n", clean_, undecided_, violating_,
               unreadable == 0 ? "" : fmt::format(", {} unreadable", unreadable));
    if (unreadable != 0) return kExitBadInput;
    if (clean_ + undecided_ + violating_ == 0)
      invalid("no shader was compiled, so nothing was checked");
    if (unread_ != 0) {
      fmt::print("{} could not be read in full; --allow code.unread accepts that\n", unread_);
      return kExitFailed;
    }
    return violating_ != 0 || (warnings_fail && warnings_ + undecided_ != 0) ? kExitFailed
                                                                             : kExitGood;
  }

 private:
  static bool is_archive(const std::string& path) {
    return script::kind_of(path) == script::FileKind::kArchive;
  }

  // Gives the number of failures to read or compile.
  size_t check_archives(isa::Target target) {
    std::ranges::copy_if(files_, std::back_inserter(compiled_.paths), is_archive);
    if (compiled_.paths.empty()) {
      if (!compiled_.execute.allocator.empty())
        invalid("--allocator says how to compile archives, and there is none");
      return 0;
    }
    const stats::Collection collection = stats::collect(compiled_);
    collection.print_problems();
    warnings_ += collection.skips.size();
    for (const auto& [key, entry] : collection.table)
      report(key.shader, {entry.code}, emu::check(target, entry.code).value());
    return collection.failures.size();
  }

  // Nothing is run. The shim checks each stage with its launch state, so every rule applies.
  int check_mesa(bool warnings_fail) {
    compiled_.paths = files_;
    compiled_.execute.compile_only = true;
    const stats::Collection collection = stats::collect(compiled_);
    collection.print_problems();
    size_t undecided = 0;
    for (const auto& [key, entry] : collection.table) {
      if (entry.stage.empty())
        invalid("{}: --mesa takes shaders, scripts and archives, not code", key.shader);
      if (!entry.figures.contains("undecided_hazards")) continue;
      fmt::print("{}: undecided: only a run can settle it\n", key.shader);
      ++undecided;
    }
    fmt::print("{} clean, {} undecided, {} failed, {} skipped\n",
               collection.table.size() - undecided, undecided, collection.failures.size(),
               collection.skips.size());
    const bool has_warnings = undecided + collection.skips.size() != 0;
    return !collection.failures.empty() || collection.table.empty() ||
                   (warnings_fail && has_warnings)
               ? kExitFailed
               : kExitGood;
  }

  void check_file(isa::Target target, const std::string& path) {
    const isa::CodeFile file = isa::read_code(target, path).value();
    auto verdict = emu::check(target, file.code);
    if (!verdict) invalid("{}: {}", path, verdict.error().what());
    if (file.lines.empty() && !isa::has_end(target, file.code)) {
      fmt::print("{}: warning: no instruction ends the program; the file may be cut short\n", path);
      ++warnings_;
    }
    report(path, file, verdict.value());
  }

  bool only_warns(const emu::Finding& finding) const {
    return finding.advisory || std::ranges::count(allowed_, finding.rule) != 0;
  }

  void report(const std::string& path, const isa::CodeFile& file,
              const emu::hazard::Verdict& verdict) {
    const auto place = [&](const emu::Finding& finding) {
      return file.lines.empty() ? path : fmt::format("{}:{}", path, file.line_at(finding.offset));
    };
    bool violates = false;
    for (const emu::Finding& finding : verdict.findings) {
      violates |= !only_warns(finding);
      warnings_ += only_warns(finding);
      fmt::print("{}: {}: {}\n", place(finding), only_warns(finding) ? "warning" : "error",
                 emu::describe(finding));
    }
    const bool is_undecided = !violates && !verdict.undecided.empty();
    if (verbose_ || (files_.size() == 1 && compiled_.paths.empty())) {
      for (const emu::Finding& finding : verdict.undecided)
        fmt::print("{}: undecided: {}\n", place(finding), emu::describe(finding));
    } else if (is_undecided) {
      fmt::print("{}: undecided: only a run can settle {}\n", path, verdict.undecided[0].rule);
    }
    unread_ += std::ranges::any_of(verdict.undecided, [&](const emu::Finding& finding) {
      return finding.rule == "code.unread" && !only_warns(finding);
    });
    ++(violates ? violating_ : is_undecided ? undecided_ : clean_);
  }

  std::vector<std::string> files_;
  std::string target_;
  stats::CollectSettings compiled_;
  std::vector<std::string> allowed_lists_;
  std::vector<std::string> allowed_;
  bool verbose_ = false;
  std::string fail_on_;
  size_t warnings_ = 0;
  size_t clean_ = 0;
  size_t undecided_ = 0;
  size_t unread_ = 0;
  size_t violating_ = 0;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<Check>(); }

}  // namespace lockstep::harness::cli
