// The one executor: runs a test on any Vulkan device, in this process.
//
//   runner::Devices devices;
//   const script::Test test = script::load_test(path).value();
//   const auto ours = runner::execute(test, devices.target(target), {.capture = true});
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/protocol/extension.h"
#include "harness/script/test.h"

namespace lockstep::harness::runner {

class Device;

struct Statistic {
  std::string name;
  uint64_t value = 0;
};

// An event of Lockstep's driver, with its text kept.
struct Finding {
  protocol::EventKind kind = protocol::EventKind::kCompiled;
  bool is_error = false;
  std::string rule;
  std::string message;
  script::PipelineId pipeline;
  std::optional<isa::Stage> stage;
  uint32_t code_offset = protocol::kUnknown;
  std::string instruction;
  uint32_t source_line = 0;
  uint32_t wave = protocol::kUnknown;
  uint32_t lane = protocol::kUnknown;
  std::array<uint32_t, 3> invocation{protocol::kUnknown, protocol::kUnknown, protocol::kUnknown};
  std::vector<Statistic> statistics;
};

// "file:line" in the shader's source, or the script's path if the line is not known.
std::string source_of(const Finding& finding, const script::Test& test);
// Which stage, instruction, wave, lane and invocation, as far as they are known.
std::string place_of(const Finding& finding);
// The source line, then the driver's message, which has the rule and the place.
std::string describe(const Finding& finding, const script::Test& test);

// One stage of one pipeline, as the device compiled it.
struct Executable {
  script::PipelineId pipeline;
  isa::Stage stage = isa::Stage::kCompute;
  std::string assembly;
  script::Bytes code;
  std::vector<Statistic> statistics;
  uint32_t subgroup_size = 0;
};

struct CodeOverride {
  script::PipelineId pipeline;
  isa::Stage stage = isa::Stage::kCompute;
  script::Bytes code;
};

// One byte of a resource, as the script sees it.
struct Place {
  script::ResourceId resource;
  uint64_t offset = 0;
};

struct ExecuteOptions {
  bool capture = false;             // Keep the final contents of all that may have been written.
  bool keep_code = false;           // Keep each stage's assembly, code and statistics.
  bool compile_only = false;        // Under Mesa, each pipeline is also launched, but not run.
  size_t command_limit = SIZE_MAX;  // Stop before the command with this index.

  // The rest is for Lockstep's devices. Empty and zero are the driver's defaults.
  std::string allocator;
  std::string debug;
  uint32_t max_registers = 0;
  bool validate = true;
  std::string mesa;           // The ICD manifest of a driver to test in place of Lockstep's.
  std::string allowed_rules;  // A comma list.
  uint32_t threads = 0;
  uint64_t instruction_limit = 0;
  bool timing = false;
  bool sanitize = false;
  protocol::RefereeOptions referee;
  bool coverage = false;   // Fill in Execution::coverage.
  bool estimates = false;  // Add the timing model's static figures to what kCompiled says.
  std::vector<CodeOverride> overrides;

  std::optional<isa::Stage> trace_stage;
  std::array<uint32_t, 3> trace_invocation{};
  std::optional<Place> watch;

  // Is given every event. Traces, watched writes and the referee's remarks go only here.
  std::function<void(const Finding&)> observer;
  // The same, with the code, lines and profiles, which last only as long as the call.
  std::function<void(const Finding&, const protocol::Event&)> detail_observer;
};

struct Execution {
  enum class Outcome : uint8_t {
    kRan,
    kUnsupported,  // `problem` names what the device lacks.
    kFailed,       // `problem` is a hazard, a fault or a compiler's error.
    kLost,         // The device was lost, and did not say why.
  };

  Outcome outcome = Outcome::kRan;
  std::string problem;

  uint32_t expectations = 0;  // How many were checked.
  uint32_t failed_expectations = 0;
  std::vector<std::string> expectation_messages;  // For the first few that failed.
  std::optional<Place> first_wrong;
  size_t first_wrong_command = 0;

  std::vector<script::Bytes> contents;  // By resource. Empty where nothing was captured.
  std::vector<Finding> findings;        // Errors, warnings and statistics.
  std::vector<Executable> executables;
  // By stage, then by code offset: whether the instruction ran. For a test of one pipeline.
  std::array<std::map<uint32_t, bool>, isa::kStageCount> coverage;
  double busy_seconds = 0;  // From submit to idle.

  bool is_sound() const { return outcome == Outcome::kRan && failed_expectations == 0; }
  // Null if no finding is one.
  const Finding* first_error() const;
};

Execution execute(const script::Test& test, Device& device, const ExecuteOptions& options = {});

}  // namespace lockstep::harness::runner
