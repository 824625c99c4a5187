// Another's program, run as a shell would run it.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace lockstep::harness::process {

struct Program {
  std::vector<std::string> words;
  std::function<void()> prepare;  // Runs in the program's process, before it starts.
  // Called often while it runs, at once if `descriptor` is readable, and once after its end.
  std::function<void()> poll;
  int descriptor = -1;
};

// Runs the program to its end, and returns its status as a shell would. Signals that are sent to
// this process go on to it.
int run_program(Program program);

}  // namespace lockstep::harness::process
