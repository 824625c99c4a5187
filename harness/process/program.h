// Another's program, run as a shell would run it.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace lockstep::harness::process {

// Runs the program to its end, and returns its status as a shell would. Signals that are sent to
// this process go on to it. Calls `poll` often meanwhile, and once after the end.
int run_program(std::vector<std::string> words, const std::function<void()>& poll);

}  // namespace lockstep::harness::process
