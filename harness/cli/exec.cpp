// lockstep exec.
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <map>
#include <set>

#include "compiler/frontend/source/source.h"
#include "harness/cli/commands.h"
#include "harness/cli/shared_options.h"
#include "harness/events/log.h"
#include "harness/exec/watcher.h"
#include "harness/process/program.h"
#include "harness/report/text.h"
#include "harness/runner/instance.h"
#include "harness/runner/mesa/mesa.h"
#include "harness/shim/control.h"
#include "support/input_guard.h"

namespace lockstep::harness::cli {
namespace {

using Kind = events::JournalEntry::Kind;

// The file that the driver reports to. It has a path of its own, since /proc/PID/fd means nothing
// in another PID namespace, and a program may close the descriptors that it inherits.
class Journal {
 public:
  Journal()
      : path_(std::filesystem::absolute(std::filesystem::temp_directory_path()) /
              "lockstep-exec-XXXXXX"),
        file_(mkostemp(path_.data(), O_CLOEXEC)) {
    if (file_ < 0) invalid("{}: cannot make a file for reports: {}", path_, std::strerror(errno));
  }
  ~Journal() {
    unlink(path_.c_str());
    close(file_);
  }
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  const std::string& path() const { return path_; }

  // Those that have arrived since the last call.
  std::vector<events::JournalEntry> read_entries() {
    char piece[1 << 16];
    for (ssize_t size = 0; (size = read(file_, piece, sizeof piece)) > 0;)
      unread_.append(piece, size);
    std::vector<events::JournalEntry> entries;
    std::string_view rest = unread_;
    while (auto entry = events::take_entry(rest)) entries.push_back(std::move(*entry));
    unread_.erase(0, unread_.size() - rest.size());
    return entries;
  }

 private:
  std::string path_;
  int file_;
  std::string unread_;
};

// Prints each distinct report when it first comes, and counts the rest.
class Reports {
 public:
  void add(const events::JournalEntry& entry) {
    if (entry.kind == Kind::kModule) return validate(entry.text);
    ++by_kind_[entry.kind];
    if (entry.kind != Kind::kLaunch && by_text_[entry.text]++ == 0)
      fmt::print(stderr, "lockstep: {}\n", report::printable(entry.text));
  }

  size_t count(Kind kind) const { return by_kind_.contains(kind) ? by_kind_.at(kind) : 0; }

  void print_summary() const {
    for (const auto& [text, times] : by_text_) {
      if (times == 1) continue;
      fmt::print(stderr, "lockstep: {} ({} times)\n",
                 report::printable(text.substr(0, text.find('\n'))), times);
    }
  }

 private:
  // The compiler may make wrong code of an invalid module. What is merely too new, it refuses
  // itself.
  void validate(const std::string& module) {
    if (!modules_seen_.insert(std::hash<std::string>()(module)).second) return;
    const auto words = compiler::frontend::load_spirv(
        {reinterpret_cast<const uint8_t*>(module.data()), module.size()},
        fmt::format("the program's shader number {}", modules_seen_.size()));
    if (!words && words.error().kind() == Error::Kind::kInvalid)
      add({Kind::kError, fmt::format("error: {}", words.error().what())});
  }

  std::set<size_t> modules_seen_;  // As hashes.
  std::map<Kind, size_t> by_kind_;
  std::map<std::string, size_t> by_text_;
};

class Exec : public Command {
 public:
  Usage usage() override {
    exec::Settings& s = settings_;
    Usage usage{
        "exec",
        "Run any Vulkan program on an emulated GPU: check it, measure it, capture it",
        "lockstep exec -t gcn --allow-no-shaders -- vulkaninfo --summary",
        {target_option(&target_),
         {"program", "", &words_, "The program and its arguments, after --", kRequired},
         {"--stats", "FILE", &s.stats,
          "Write each pipeline's figures, for `report`, with a profile and a timeline"},
         {"--no-code", "", &s.no_code, "Leave the code out of the figures"},
         {"--capture", "DIR", &s.capture, "Save draws and dispatches here, as tests"},
         {"--reference", "NAME", &s.gate.references,
          "Compare draws and dispatches with this Vulkan device"},
         {"--pipeline", "REGEX", &s.pipelines, "Capture and compare only these pipelines"},
         {"--frame", "N[-M]", &s.frames, "Only these frames, counting from 1"},
         {"--launch", "N[-M]", &s.launches, "Only these of the program's launches"},
         {"--count", "N|all", &s.count,
          "Only so many launches of each pipeline (default: capture 1, compare all)"},
         {"-j,--jobs", "N", &s.gate.jobs, "Workers that replay (default: one for each core)"},
         {"--timeout", "SECONDS", &s.gate.timeout_seconds, "For one replay (default 60)"},
         {"--allow-no-shaders", "", &allows_no_shaders_,
          "Pass a program that runs no shader on the device"},
         no_sanitize_option(&no_sanitize_),
         fail_on_option(&fail_on_)}};
    std::ranges::copy(code_options(), std::back_inserter(usage.options));
    return usage;
  }

  int run() override {
    settle();
    Journal journal;
    Reports reports;
    std::optional<exec::Watcher> watcher;
    if (settings_.watches()) {
      watcher.emplace(settings_, [&](bool is_error, const std::string& text) {
        reports.add({is_error ? Kind::kError : Kind::kWarning,
                     (is_error ? "error: " : "warning: ") + text});
      });
    }
    const auto poll = [&] {
      for (const events::JournalEntry& entry : journal.read_entries()) reports.add(entry);
      if (watcher) watcher->serve();
    };
    const auto prepare = [&] {
      set_environment(journal.path(), watcher ? watcher->socket_path() : "");
    };
    const int status =
        process::run_program({words_, prepare, poll, watcher ? watcher->descriptor() : -1});
    const bool has_launched = reports.count(Kind::kLaunch) != 0;
    if (watcher && has_launched) watcher->finish();
    const auto has_failed = [&] {
      return reports.count(Kind::kError) != 0 ||
             (warnings_fail_ && reports.count(Kind::kWarning) != 0);
    };
    if (watcher && has_launched && status == kExitGood && !has_failed()) watcher->write_figures();
    reports.print_summary();
    if (!settings_.stats.empty() && (status != kExitGood || has_failed()))
      fmt::print(stderr, "lockstep: the run failed, so no figures were written\n");
    if (has_failed()) return kExitFailed;
    if (has_launched || allows_no_shaders_) return status;
    fmt::print(stderr,
               "lockstep: no shader ran on the device, so nothing was checked. The program must "
               "use Vulkan, keep its environment and see {}. If it has no shader to run, say "
               "--allow-no-shaders\n",
               std::filesystem::path(journal.path()).parent_path().string());
    return status != kExitGood ? status : kExitFailed;
  }

 private:
  std::vector<Option> code_options() {
    std::vector<Option> options;
    declare_compiler_options(options, options_);
    declare_emulator_options(options, options_);
    return options;
  }

  void settle() {
    gate::Settings& gate = settings_.gate;
    settings_.target = parse_target(target_);
    check_options(options_);
    warnings_fail_ = fails_on_warnings(fail_on_);
    if (!(gate.timeout_seconds > 0)) invalid("--timeout must be above zero");
    if (allows_no_shaders_ && settings_.watches())
      invalid(
          "--stats, --capture and --reference need shaders, so they cannot go with "
          "--allow-no-shaders");
    if (!settings_.watches()) exec::Choice{settings_};
    gate.targets = {settings_.target};
    gate.sanitize = !no_sanitize_;
    gate.reproduction_variables = driver_variables();
    gate.reproduction_options = gate.trace_options =
        changed_options(code_options(), Exec().code_options());
    for (const std::string& name : gate.references)
      gate.reproduction_options += " --reference " + report::shell_word(name);
    if (no_sanitize_) gate.reproduction_options += " --no-sanitize";
    // Any word may name a file that the program reads, as may what follows "=" in one.
    for (const std::string& word : words_) {
      InputGuard::add(word);
      InputGuard::add(word.substr(word.find('=') + 1));
    }
  }

  void set_environment(const std::string& journal, const std::string& socket) const {
    const auto set = [](const char* name, const std::string& value) {
      if (!value.empty() && value != "0") setenv(name, value.c_str(), 1);
    };
    // With --mesa, `check_options` has put the shim in the environment.
    const bool runs_on_mesa = !options_.mesa.empty() && socket.empty();
    if (!options_.mesa.empty() && !runs_on_mesa) runner::forget_mesa();
    const std::string manifest = runs_on_mesa ? runner::find_companion(shim::kManifestName)
                                              : runner::find_companion("lockstep_icd.json");
    set("VK_DRIVER_FILES", manifest);
    set("VK_ICD_FILENAMES", manifest);
    set("LOCKSTEP_TARGET", target_);
    // These lead OpenGL to the device through Zink, and let wgpu take one that claims no
    // conformance. The user's own settings stay.
    setenv("MESA_LOADER_DRIVER_OVERRIDE", "zink", 0);
    setenv("GALLIUM_DRIVER", "zink", 0);
    setenv("__GLX_VENDOR_LIBRARY_NAME", "mesa", 0);
    setenv("WGPU_ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER", "1", 0);
    set(events::kJournalVariable, journal);
    set(events::kWatchVariable, socket);
    set("LOCKSTEP_ALLOCATOR", options_.allocator);
    set("LOCKSTEP_DEBUG", options_.debug);
    set("LOCKSTEP_MAX_REGISTERS", std::to_string(options_.max_registers));
    setenv("LOCKSTEP_SANITIZE", no_sanitize_ ? "0" : "1", 1);
    set("LOCKSTEP_ALLOW", options_.allowed_rules);
    set("LOCKSTEP_INSTRUCTION_LIMIT", std::to_string(options_.instruction_limit));
  }

  std::string target_;
  std::vector<std::string> words_;
  exec::Settings settings_;
  runner::ExecuteOptions& options_ = settings_.gate.execute;
  std::string fail_on_;
  bool warnings_fail_ = false;
  bool allows_no_shaders_ = false;
  bool no_sanitize_ = false;
};

}  // namespace

std::unique_ptr<Command> exec_command() { return std::make_unique<Exec>(); }

}  // namespace lockstep::harness::cli
