#include "harness/cli/commands.h"

namespace lockstep::harness::cli {

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(run_command());
  commands.push_back(merge_command());
  commands.push_back(trace_command());
  commands.push_back(compile_command());
  commands.push_back(check_command());
  commands.push_back(stats_command());
  commands.push_back(report_command());
  commands.push_back(profile_command());
  commands.push_back(fuzz_command());
  commands.push_back(reduce_command());
  commands.push_back(asm_command());
  commands.push_back(disasm_command());
  commands.push_back(exec_command());
  commands.push_back(devices_command());
  commands.push_back(manual_command());
  commands.push_back(completion_command());
  return commands;
}

}  // namespace lockstep::harness::cli
