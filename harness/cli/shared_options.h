// Groups of options that several commands take.
#pragma once

#include "harness/cli/command.h"
#include "harness/runner/execute.h"
#include "harness/script/script.h"

namespace lockstep::harness::cli {

// How to read shaders.
class SourceOptions {
 public:
  void declare(std::vector<Option>& options);
  script::LoadOptions checked() const;

 private:
  script::LoadOptions load_;
  std::string stage_;
};

// How to compile them: --allocator, --debug and --max-registers.
void declare_compiler_options(std::vector<Option>& options, runner::ExecuteOptions& execute);
// How to run them: --mesa, --allow and --instruction-limit.
void declare_emulator_options(std::vector<Option>& options, runner::ExecuteOptions& execute);
// Throws an error that lists the choices for a value that is not one of them, and names the
// variables below. With --mesa, it starts the program again on the shim, so call it before reading
// any input.
void check_options(const runner::ExecuteOptions& execute);

// Those of the driver's variables that are set and that change what is checked, as assignments for
// a shell, each before a space.
std::string driver_variables();

Option fail_on_option(std::string* level);
bool fails_on_warnings(const std::string& level);

// The default if none was named, and nothing for "none". Throws if nothing is left to run on.
void settle_references(std::vector<std::string>& references, std::span<const isa::Target> targets);

// The options that differ from their defaults, as words for a shell, each after a space.
std::string changed_options(const std::vector<Option>& options,
                            const std::vector<Option>& defaults);

Option no_sanitize_option(bool* is_given);

}  // namespace lockstep::harness::cli
