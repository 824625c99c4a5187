#pragma once

#include "harness/cli/command.h"

namespace lockstep::harness::cli {

std::unique_ptr<Command> run_command();
std::unique_ptr<Command> merge_command();
std::unique_ptr<Command> trace_command();
std::unique_ptr<Command> compile_command();
std::unique_ptr<Command> check_command();
std::unique_ptr<Command> stats_command();
std::unique_ptr<Command> report_command();
std::unique_ptr<Command> profile_command();
std::unique_ptr<Command> fuzz_command();
std::unique_ptr<Command> reduce_command();
std::unique_ptr<Command> manual_command();
std::unique_ptr<Command> completion_command();
std::unique_ptr<Command> asm_command();
std::unique_ptr<Command> disasm_command();
std::unique_ptr<Command> exec_command();
std::unique_ptr<Command> devices_command();

}  // namespace lockstep::harness::cli
