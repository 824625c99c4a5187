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
#include "harness/process/program.h"
#include "harness/report/text.h"
#include "harness/runner/instance.h"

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
    Usage usage{"exec",
                "Run any Vulkan program on an emulated GPU, and report its hazards and faults",
                "lockstep exec -t gcn --allow-no-shaders -- vulkaninfo --summary",
                {target_option(&target_),
                 {"program", "", &words_, "The program and its arguments, after --", kRequired},
                 {"--allow-no-shaders", "", &allows_no_shaders_,
                  "Pass a program that runs no shader on the device"},
                 no_sanitize_option(&no_sanitize_),
                 fail_on_option(&fail_on_)}};
    declare_compiler_options(usage.options, options_);
    declare_emulator_options(usage.options, options_);
    return usage;
  }

  int run() override {
    parse_target(target_);
    check_options(options_);
    const bool warnings_fail = fails_on_warnings(fail_on_);
    Journal journal;
    Reports reports;
    set_environment(journal.path());
    const int status = process::run_program(words_, [&] {
      for (const events::JournalEntry& entry : journal.read_entries()) reports.add(entry);
    });
    reports.print_summary();
    if (reports.count(Kind::kError) != 0 || (warnings_fail && reports.count(Kind::kWarning) != 0))
      return kExitFailed;
    if (reports.count(Kind::kLaunch) != 0 || allows_no_shaders_) return status;
    fmt::print(stderr,
               "lockstep: no shader ran on the device, so nothing was checked. The program must "
               "use Vulkan, keep its environment and see {}. If it has no shader to run, say "
               "--allow-no-shaders\n",
               std::filesystem::path(journal.path()).parent_path().string());
    return status != kExitGood ? status : kExitFailed;
  }

 private:
  void set_environment(const std::string& journal) const {
    const auto set = [](const char* name, const std::string& value) {
      if (!value.empty() && value != "0") setenv(name, value.c_str(), 1);
    };
    // With --mesa, `check_options` has put the shim in the environment.
    const std::string manifest = options_.mesa.empty()
                                     ? runner::find_companion("lockstep_icd.json")
                                     : std::filesystem::absolute(options_.mesa).string();
    set("VK_DRIVER_FILES", manifest);
    set("VK_ICD_FILENAMES", manifest);
    set("LOCKSTEP_TARGET", target_);
    // These lead OpenGL to the device through Zink, and let wgpu take one that claims no
    // conformance. The user's own settings stay.
    setenv("MESA_LOADER_DRIVER_OVERRIDE", "zink", 0);
    setenv("__GLX_VENDOR_LIBRARY_NAME", "mesa", 0);
    setenv("WGPU_ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER", "1", 0);
    set(events::kJournalVariable, journal);
    set("LOCKSTEP_ALLOCATOR", options_.allocator);
    set("LOCKSTEP_DEBUG", options_.debug);
    set("LOCKSTEP_MAX_REGISTERS", std::to_string(options_.max_registers));
    setenv("LOCKSTEP_SANITIZE", no_sanitize_ ? "0" : "1", 1);
    set("LOCKSTEP_ALLOW", options_.allowed_rules);
    set("LOCKSTEP_INSTRUCTION_LIMIT", std::to_string(options_.instruction_limit));
  }

  std::string target_;
  std::vector<std::string> words_;
  runner::ExecuteOptions options_;
  std::string fail_on_;
  bool allows_no_shaders_ = false;
  bool no_sanitize_ = false;
};

}  // namespace

std::unique_ptr<Command> exec_command() { return std::make_unique<Exec>(); }

}  // namespace lockstep::harness::cli
