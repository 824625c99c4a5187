#include "harness/fuzz/subject.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "harness/report/text.h"
#include "support/error.h"

namespace lockstep::harness::fuzz {

std::string Subject::to_options() const {
  if (!target) return "-t none --reference " + report::shell_word(reference);
  std::string options = fmt::format("-t {}", name(*target));
  if (!mesa.empty()) options += " --mesa " + report::shell_word(mesa);
  if (!allowed_rules.empty()) options += " --allow " + allowed_rules;
  if (!allocator.empty()) options += " --allocator " + allocator;
  if (!debug.empty()) options += " --debug " + debug;
  if (max_registers != 0) options += fmt::format(" --max-registers {}", max_registers);
  return options;
}

Subject Subject::from_options(std::string_view options) {
  Subject subject;
  std::istringstream words{std::string(options)};
  for (std::string option, value; words >> option >> value;) {
    if (option == "-t") subject.target = isa::find_target(value);
    if (option == "--reference") subject.reference = value;
    if (option == "--allocator") subject.allocator = value;
    if (option == "--mesa") subject.mesa = value;
    if (option == "--allow") subject.allowed_rules = value;
    if (option == "--debug") subject.debug = value;
    if (option == "--max-registers") std::istringstream(value) >> subject.max_registers;
  }
  return subject;
}

runner::Device& Subject::device(runner::Devices& devices) const {
  if (!target) return devices.reference(reference);
  return mesa.empty() ? devices.own_target(*target) : devices.target(*target);
}

runner::ExecuteOptions Subject::execute_options() const {
  return {.allocator = allocator,
          .debug = debug,
          .max_registers = max_registers,
          .allowed_rules = allowed_rules,
          .threads = 1};
}

std::string symptom_of(const runner::Execution& execution) {
  using Outcome = runner::Execution::Outcome;
  if (execution.is_sound() || execution.outcome == Outcome::kUnsupported) return "";
  if (execution.outcome == Outcome::kRan) return std::string(kWrongResult);
  const runner::Finding* error = execution.first_error();
  if (error != nullptr && !error->rule.empty()) return error->rule;
  const std::string& message = error != nullptr ? error->message : execution.problem;
  std::string symptom = message.substr(0, std::min<size_t>(message.find('\n'), 160));
  std::erase_if(symptom, [](char c) { return c >= '0' && c <= '9'; });
  return symptom.empty() ? "device lost" : symptom;
}

std::string symptom_of(process::Death death) {
  using Kind = process::Death::Kind;
  if (death.kind == Kind::kTimeout) return "timeout";
  return fmt::format("crash: {}",
                     death.kind == Kind::kSignal ? strsignal(death.code) : "the process exited");
}

void silence_driver() {
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  if (nowhere < 0) return;
  dup2(nowhere, STDERR_FILENO);
  close(nowhere);
}

}  // namespace lockstep::harness::fuzz
