// lockstep compile. It goes through the driver, so that the code has real descriptor layouts.
#include <algorithm>

#include "harness/cli/commands.h"
#include "harness/cli/shared_options.h"
#include "harness/runner/device.h"
#include "harness/script/bare/bare.h"
#include "support/file.h"

namespace lockstep::harness::cli {
namespace {

class Compile : public Command {
 public:
  Usage usage() override {
    std::vector<Option> options{
        {"file", "", &file_, "GLSL, SPIR-V, or SPIR-V assembly (.spvasm)", kRequired},
        target_option(&target_),
        {"-o,--output", "OUT", &output_, "Write raw machine code here, and print nothing"},
        {"--link", "FILE", &partner_, "The other stage of the pipeline, to link with"}};
    declare_compiler_options(options, execute_);
    source_.declare(options);
    return {"compile", "Compile a shader to assembly or machine code",
            "lockstep compile examples/blur.comp -t adreno\n"
            "lockstep compile examples/mesh.frag --link examples/mesh.vert -t gen -o mesh.bin",
            options};
  }

  int run() override {
    const isa::Target target = parse_target(target_);
    check_options(execute_);
    script::LoadOptions load = source_.checked();
    std::vector<script::Shader> shaders{script::load_shader(file_, load)};
    const std::optional<isa::Stage> stage = shaders[0].stage;
    if (!partner_.empty()) {
      load.stage = stage == isa::Stage::kVertex ? isa::Stage::kFragment : isa::Stage::kVertex;
      load.entry_point.clear();
      shaders.push_back(script::load_shader(partner_, load));
    }
    const script::Test test = script::pipeline_around(std::move(shaders), load);

    runner::Devices devices;
    const runner::Execution execution = runner::execute(test, devices.target(target), execute_);
    const auto compiled =
        std::ranges::find(execution.executables, stage, &runner::Executable::stage);
    if (!execution.is_sound() || compiled == execution.executables.end()) {
      invalid("{}{}", execution.problem.starts_with(file_) ? "" : file_ + ": ", execution.problem);
    }
    output_.empty() ? fmt::print("{}", compiled->assembly) : write_file(output_, compiled->code);
    return kExitGood;
  }

 private:
  std::string file_;
  std::string partner_;
  std::string target_;
  std::string output_;
  SourceOptions source_;
  runner::ExecuteOptions execute_{.keep_code = true, .compile_only = true};
};

}  // namespace

std::unique_ptr<Command> compile_command() { return std::make_unique<Compile>(); }

}  // namespace lockstep::harness::cli
