// Compiles a shader for gfx900, runs the machine code, and reads the cycles, with no Vulkan
// between.
#include <numeric>

#include "compiler/compiler.h"
#include "compiler/frontend/source/source.h"
#include "compiler/gcn/program.h"
#include "emu/gcn/load.h"
#include "emu/launch/dispatch.h"

using namespace lockstep;

constexpr char kShader[] = R"(#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
layout(buffer_reference) buffer Numbers { uint at[]; };
layout(push_constant) uniform Arguments { Numbers numbers; };
void main() { numbers.at[gl_GlobalInvocationID.x] *= 3; }
)";

struct Printer : emu::Observer {
  void on_finding(const emu::Finding& finding) override { fmt::print("{}\n", describe(finding)); }
  void on_counts(const emu::Counts& counts) override {
    fmt::print("{} instructions in {} cycles\n", counts.instructions, counts.timing->cycles);
  }
};

int main() {
  const auto spirv = compiler::frontend::compile_glsl(kShader, isa::Stage::kCompute, {}).value();
  const compiler::Pipeline pipeline{{{isa::Stage::kCompute, spirv}}, {.push_constant_bytes = 8}};
  const compiler::CompiledStage stage = compile(isa::Target::kGcn, pipeline, {}).value()[0];
  const auto& program = stage.program_for<compiler::gcn::Program>();

  std::vector<uint32_t> numbers(1024);
  std::iota(numbers.begin(), numbers.end(), 0);
  const std::array<uint32_t, 2> push_constants{0x10000, 0};
  emu::Memory memory;
  memory.map(isa::GpuAddress{push_constants[0]},
             {reinterpret_cast<uint8_t*>(numbers.data()), 4 * numbers.size()});

  // The compiler says what goes in each user SGPR. Here that is only the push constants.
  std::vector<uint32_t> user_data;
  for (const auto& word : program.user_words)
    user_data.push_back(push_constants.at(word.value / 4));
  const emu::Launch launch{
      emu::gcn::load_compute(stage.code, std::get<isa::gcn::ComputeState>(program.state)),
      emu::gcn::launch_uniforms(user_data, {})};

  Printer printer;
  const emu::Outcome outcome = dispatch({memory, printer, {.timing = true}}, launch, {{16, 1, 1}});
  return outcome == emu::Outcome::kDone && numbers[1000] == 3000 ? 0 : 1;
}
