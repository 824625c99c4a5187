// lockstep exec.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <map>

#include "harness/cli/commands.h"
#include "harness/cli/shared_options.h"
#include "harness/runner/instance.h"
#include "support/file.h"

namespace lockstep::harness::cli {
namespace {

constexpr int kSignalStatus = 128;

// Returns the program's exit status as a shell would. Ctrl-C stops only the program.
int run_program(std::vector<std::string>& words) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const auto on_interrupt = std::signal(SIGINT, SIG_IGN);
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGINT, on_interrupt);
    execvp(arguments[0], arguments.data());
    fmt::print(stderr, "lockstep: cannot run {}: {}\n", words[0], std::strerror(errno));
    _exit(kExitBadInput);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) {
    invalid("cannot run {}: {}", words[0], std::strerror(errno));
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : kSignalStatus + WTERMSIG(status);
}

// Prints each distinct report once, and returns whether any is an error. A report starts on a line
// that starts with the target's name.
bool print_reports(std::string_view log, const std::string& target) {
  std::vector<std::string_view> distinct;
  std::map<std::string_view, size_t> counts;
  while (!log.empty()) {
    const size_t end = std::min(log.find("\n" + target + ": "), log.size() - 1);
    if (counts[log.substr(0, end)]++ == 0) distinct.push_back(log.substr(0, end));
    log.remove_prefix(end + 1);
  }
  for (const std::string_view report : distinct) {
    const size_t count = counts[report];
    fmt::print(stderr, "lockstep: {}{}\n", report,
               count > 1 ? fmt::format(" ({} times)", count) : "");
  }
  return std::ranges::any_of(
      distinct, [&](std::string_view report) { return report.starts_with(target + ": error"); });
}

class Exec : public Command {
 public:
  Usage usage() override {
    Usage usage{"exec",
                "Run any Vulkan program on an emulated GPU, and report its hazards and faults",
                "lockstep exec -t gcn -- vulkaninfo --summary\n"
                "lockstep exec -t adreno --allocator graph -- vulkaninfo",
                {target_option(&target_),
                 {"program", "", &words_, "The program and its arguments, after --", kRequired}}};
    declare_compiler_options(usage.options, options_);
    declare_emulator_options(usage.options, options_);
    return usage;
  }

  int run() override {
    parse_target(target_);
    check_options(options_);
    // A file with no name, which is gone however this process ends.
    const int log = memfd_create("lockstep-log", MFD_CLOEXEC);
    if (log < 0) invalid("cannot make a file for the driver's reports: {}", std::strerror(errno));
    const std::string log_path = fmt::format("/proc/{}/fd/{}", getpid(), log);
    set_environment(log_path);
    const int status = run_program(words_);
    return print_reports(read_text(log_path), target_) ? kExitFailed : status;
  }

 private:
  void set_environment(const std::string& log_path) const {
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
    set("LOCKSTEP_LOG", log_path);
    set("LOCKSTEP_ALLOCATOR", options_.allocator);
    set("LOCKSTEP_DEBUG", options_.debug);
    set("LOCKSTEP_MAX_REGISTERS", std::to_string(options_.max_registers));
    set("LOCKSTEP_ALLOW", options_.allowed_rules);
    set("LOCKSTEP_INSTRUCTION_LIMIT", std::to_string(options_.instruction_limit));
  }

  std::string target_;
  std::vector<std::string> words_;
  runner::ExecuteOptions options_;
};

}  // namespace

std::unique_ptr<Command> exec_command() { return std::make_unique<Exec>(); }

}  // namespace lockstep::harness::cli
