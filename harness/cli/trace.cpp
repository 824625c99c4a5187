// lockstep trace.
#include <map>
#include <sstream>

#include <algorithm>

#include "harness/cli/commands.h"
#include "harness/cli/shared_options.h"
#include "harness/gate/artifacts.h"
#include "harness/report/text.h"
#include "harness/runner/device.h"
#include "harness/script/tokens.h"

namespace lockstep::harness::cli {
namespace {

// "3,1,0". What is left out is zero.
std::array<uint32_t, 3> parse_coordinates(const std::string& text, const char* option,
                                          size_t most) {
  std::array<uint32_t, 3> coordinates{};
  script::Tokens tokens(text, option, 0, script::Dialect::kAmber);
  for (size_t i = 0; i < most && (i == 0 || !tokens.at_end_of_statement()); ++i)
    coordinates[i] = tokens.integer("a coordinate");
  tokens.end_statement();
  return coordinates;
}

// Prints each step, below its line of source whenever that changes.
class TracePrinter {
 public:
  explicit TracePrinter(const script::Test& test) : test_(test) {}

  void print(const runner::Finding& step) {
    if (steps_++ == 0 || step.pipeline != pipeline_ || step.code_offset == 0) {
      fmt::print("== {}, wave {}, lane {}\n",
                 gate::shader_name(test_, step.pipeline, step.stage.value_or(isa::Stage::kCompute)),
                 step.wave, step.lane);
      pipeline_ = step.pipeline;
      line_ = 0;
    }
    if (step.source_line != 0 && step.source_line != line_)
      fmt::print("{}: {}\n", runner::source_of(step, test_), source_text(step));
    line_ = step.source_line;
    fmt::print("  {:#06x}  {:56}  {}\n", step.code_offset, step.instruction, step.message);
  }

  size_t steps() const { return steps_; }

 private:
  std::string source_text(const runner::Finding& step) {
    for (const script::ShaderStage& stage : test_[step.pipeline].stages) {
      const script::Shader& shader = test_[stage.shader];
      if (stage.stage != step.stage || !shader.has_source_lines()) continue;
      std::vector<std::string>& lines = lines_[stage.shader];
      if (lines.empty()) {
        std::istringstream source(shader.source);
        for (std::string line; std::getline(source, line);)
          lines.push_back(line.erase(0, line.find_first_not_of(" \t")));
      }
      const uint32_t index = step.source_line - shader.first_line;
      if (index < lines.size()) return report::printable(lines[index]);
    }
    return "";
  }

  const script::Test& test_;
  std::map<script::ShaderId, std::vector<std::string>> lines_;
  script::PipelineId pipeline_;
  uint32_t line_ = 0;
  size_t steps_ = 0;
};

class Trace : public Command {
 public:
  Usage usage() override {
    std::vector<Option> options{
        {"script", "", &file_, "A script, or a bare shader", kRequired},
        target_option(&target_),
        {"--invocation", "X,Y,Z", &invocation_, "A compute shader's global invocation id"},
        {"--pixel", "X,Y", &pixel_, "A fragment shader's pixel"},
        {"--vertex", "N[,INSTANCE]", &vertex_, "A vertex shader's index"},
        {"--control", "PATCH,VERTEX[,INSTANCE]", &control_,
         "A tessellation control shader's vertex"},
        {"--evaluation", "PATCH,POINT[,INSTANCE]", &evaluation_,
         "A tessellation evaluation shader's point"},
        {"--geometry", "PRIMITIVE,N[,INSTANCE]", &geometry_, "A geometry shader's invocation"},
        {"--override", "DIR", &overrides_, "Run the edited assembly of a --dump"}};
    declare_compiler_options(options, execute_);
    declare_emulator_options(options, execute_);
    source_.declare(options);
    return {"trace", "Print each instruction of one invocation, with its values",
            "lockstep trace shaders/compute/collatz.amber -t gcn --invocation 5,0,0\n"
            "lockstep trace shaders/graphics/lit_mesh.amber -t adreno --pixel 60,70",
            options};
  }

  int run() override {
    const isa::Target target = parse_target(target_);
    check_options(execute_);
    choose_invocation();
    const script::Test test = script::load_test(file_, source_.checked()).value();
    if (!overrides_.empty()) {
      execute_.overrides = gate::load_overrides(test, target, overrides_);
      if (execute_.overrides.empty())
        invalid("{} has no assembly for this test and target: fill it with --dump", overrides_);
    }
    TracePrinter printer(test);
    execute_.observer = [&](const runner::Finding& finding) {
      if (finding.kind == protocol::EventKind::kTrace) printer.print(finding);
    };
    runner::Devices devices;
    const runner::Execution execution = runner::execute(test, devices.target(target), execute_);
    if (execution.outcome == runner::Execution::Outcome::kUnsupported)
      invalid("{}: {}", file_, execution.problem);
    if (!execution.problem.empty()) fmt::print("{}\n", execution.problem);
    for (const std::string& message : execution.expectation_messages) fmt::print("{}\n", message);
    if (printer.steps() == 0 && execution.problem.empty())
      invalid("{}: no such invocation runs", file_);
    return execution.is_sound() ? kExitGood : kExitFailed;
  }

 private:
  void choose_invocation() {
    using enum isa::Stage;
    struct Choice {
      const std::string& text;
      const char* option;
      isa::Stage stage;
      unsigned coordinates = 3;
    };
    const Choice choices[] = {
        {invocation_, "--invocation", kCompute},    {pixel_, "--pixel", kFragment, 2},
        {vertex_, "--vertex", kVertex, 2},          {control_, "--control", kControl},
        {evaluation_, "--evaluation", kEvaluation}, {geometry_, "--geometry", kGeometry}};
    const auto is_given = [](const Choice& choice) { return !choice.text.empty(); };
    if (std::ranges::count_if(choices, is_given) != 1)
      invalid(
          "give one of --invocation, --pixel, --vertex, --control, --evaluation and --geometry");
    const Choice& choice = *std::ranges::find_if(choices, is_given);
    execute_.trace_stage = choice.stage;
    execute_.trace_invocation = parse_coordinates(choice.text, choice.option, choice.coordinates);
  }

  std::string file_;
  std::string target_;
  std::string invocation_;
  std::string pixel_;
  std::string vertex_;
  std::string control_;
  std::string evaluation_;
  std::string geometry_;
  std::string overrides_;
  SourceOptions source_;
  runner::ExecuteOptions execute_;
};

}  // namespace

std::unique_ptr<Command> trace_command() { return std::make_unique<Trace>(); }

}  // namespace lockstep::harness::cli
