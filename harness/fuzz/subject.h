// One way of running a script, and what came of it.
#pragma once

#include "harness/process/process.h"
#include "harness/runner/device.h"
#include "harness/runner/execute.h"

namespace lockstep::harness::fuzz {

struct Subject {
  std::optional<isa::Target> target;  // Otherwise it is a reference.
  std::string reference;
  std::string allocator;
  std::string debug;
  uint32_t max_registers = 0;
  std::string mesa;  // The manifest of the driver that compiles for the target, if it is not ours.
  std::string allowed_rules;

  bool operator==(const Subject&) const = default;

  // As options of `lockstep run`, and back. Other words are passed over.
  std::string to_options() const;
  static Subject from_options(std::string_view options);

  runner::Device& device(runner::Devices& devices) const;
  runner::ExecuteOptions execute_options() const;
};

// A script's comment that says how it fails starts with this.
inline constexpr std::string_view kFailsWith = "# Fails with: ";

// What tells one failure from another: a rule, a message without its numbers, or kWrongResult.
// Empty if the execution was sound or unsupported.
std::string symptom_of(const runner::Execution& execution);
std::string symptom_of(process::Death death);
inline constexpr std::string_view kWrongResult = "wrong result";

// For a child: a failing driver may print pages each time, which `lockstep run` shows once.
void silence_driver();

}  // namespace lockstep::harness::fuzz
