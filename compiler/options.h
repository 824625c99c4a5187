#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace lockstep::compiler {

enum class Allocator : uint8_t { kSsa, kGraph };

struct Debug {
  bool spill_all = false;
  bool full_sync = false;
  bool full_nop = false;
  bool no_sched = false;
  bool no_opt = false;
  bool print = false;
};

struct Options {
  Allocator allocator = Allocator::kSsa;
  Debug debug;
  uint32_t max_registers = 0;  // In the target's own vector registers; 0 is no limit.
  bool validate = false;       // Check the IR after each pass, and the allocation.
  // Takes the IR after each pass under `print`. If it is empty, that goes to standard error.
  std::function<void(std::string_view)> print;
};

// These read the values of --allocator and --debug, and throw an error that lists the choices.
Allocator parse_allocator(std::string_view name);
Debug parse_debug(std::string_view comma_list);

// Under `print`: sends `text` where it goes, below a heading.
void print_pass(const Options& options, std::string_view pass, std::string_view text);

}  // namespace lockstep::compiler
