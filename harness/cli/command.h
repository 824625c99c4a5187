// A subcommand of the program. Each declares its options as plain data, so that only main.cpp
// includes CLI11.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "isa/common/target.h"

namespace lockstep::harness::cli {

inline constexpr int kExitGood = 0;
inline constexpr int kExitFailed = 1;    // A test, check or gate failed.
inline constexpr int kExitBadInput = 2;  // Bad usage or unreadable input.

struct Option {
  // "-t,--target", or a bare word for a positional argument.
  const char* names;
  // The value's name in the help, such as "DIR". Empty for flags and positional arguments.
  const char* value_name;
  // A list takes every positional argument, or one value each time that its option is given.
  std::variant<bool*, uint32_t*, uint64_t*, double*, std::string*, std::vector<std::string>*> value;
  const char* help;
  bool required = false;
};

struct Usage {
  const char* name;
  const char* summary;
  const char* examples;  // One command a line. They work in a checkout, and a test runs them.
  std::vector<Option> options;
};

class Command {
 public:
  virtual ~Command() = default;

  // The options point into the command.
  virtual Usage usage() = 0;

  // Returns the exit status. A thrown Error is printed, and gives kExitBadInput.
  virtual int run() = 0;
};

// In the order of the help.
std::vector<std::unique_ptr<Command>> all_commands();

inline constexpr bool kRequired = true;

Option target_option(std::string* target);
isa::Target parse_target(const std::string& name);

std::string target_names(std::span<const isa::Target> targets, std::string_view separator);
inline std::string default_targets() { return target_names(isa::kDefaultTargets, ","); }

// A comma list, "all" or "none".
std::vector<isa::Target> parse_targets(const std::string& list);

// To standard output if the path is empty.
void print_or_write(const std::string& path, std::string_view text);

}  // namespace lockstep::harness::cli
