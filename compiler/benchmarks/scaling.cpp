// How compile time grows with a shader's length. `growth` is the time for a shader of about 100,000
// instructions over the time for one a tenth as long.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <ctime>

#include "compiler/compiler.h"
#include "compiler/frontend/source/source.h"

namespace lockstep::compiler {
namespace {

// Each takes two or three instructions.
constexpr unsigned kStatements = 36'000;
constexpr unsigned kStatementsPerBlock = 24;
constexpr unsigned kFewValues = 12;

struct Case {
  isa::Target target;
  Allocator allocator;
  unsigned live_values;
  bool branches;
};

// Twice the words that one lane can have in registers.
unsigned twice_the_file(isa::Target target) {
  return std::array{2 * 192u, 2 * 256u, 2 * 128u}[static_cast<int>(family(target))];
}

std::string shader_text(const Case& shape, unsigned statements) {
  const unsigned count = shape.live_values;
  std::string text =
      "#version 450\nlayout(local_size_x = 64) in;\n"
      "layout(binding = 0) buffer Data { uint words[]; };\n"
      "void main() {\nuint id = gl_GlobalInvocationID.x;\n";
  for (unsigned i = 0; i < count; ++i) text += fmt::format("uint v{0} = words[id + {0}];\n", i);
  for (unsigned i = 0; i < statements; ++i) {
    const unsigned block = i / kStatementsPerBlock;
    const bool is_nested = shape.branches && block % 2 == 1;
    if (is_nested && i % kStatementsPerBlock == 0) {
      text += block % 4 == 1 ? fmt::format("if (v{} > id) {{\n", i % count)
                             : fmt::format("for (uint n = v{} & 3; n != 0; --n) {{\n", i % count);
    }
    text += fmt::format("v{0} = (v{0} ^ v{1}) + (v{2} >> 3);\n", i % count, (i + count - 1) % count,
                        (7 * i + 3) % count);
    if (is_nested && (i + 1) % kStatementsPerBlock == 0) text += "}\n";
  }
  for (unsigned i = 0; i < count; ++i) text += fmt::format("words[id + {0}] = v{0};\n", i);
  return text + "}\n";
}

struct Measurement {
  double seconds = 1e9;
  Statistics statistics;
};

// The best of three, in processor time.
Measurement measure(const Case& shape, unsigned statements) {
  const auto spirv =
      frontend::compile_glsl(shader_text(shape, statements), isa::Stage::kCompute, {}).value();
  const Pipeline pipeline{
      .stages = {{.spirv = spirv}},
      .layout = {.sets = {{{.kind = DescriptorKind::kStorageBuffer, .count = 1, .stride = 64}}}}};
  Measurement best;
  for (int round = 0; round < 3; ++round) {
    const std::clock_t start = std::clock();
    const auto stages = compile(shape.target, pipeline, {.allocator = shape.allocator}).value();
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    best = {std::min(best.seconds, seconds), stages[0].statistics};
  }
  return best;
}

void scaling(benchmark::State& state, const Case& shape) {
  try {
    for ([[maybe_unused]] auto iteration : state) {
      const Measurement small = measure(shape, kStatements / 10);
      const Measurement large = measure(shape, kStatements);
      state.SetIterationTime(large.seconds);
      state.counters["growth"] = large.seconds / small.seconds;
      state.counters["instructions"] = large.statistics.instructions;
      state.counters["reloads"] = large.statistics.reloads;
    }
  } catch (const Error& error) {
    state.SkipWithError(error.what());
  }
}

void add(const Case& shape) {
  const std::string name = fmt::format(
      "{}/{}/{}/{}", isa::name(shape.target), shape.allocator == Allocator::kSsa ? "ssa" : "graph",
      shape.live_values == kFewValues ? "low" : "high", shape.branches ? "branches" : "straight");
  benchmark::RegisterBenchmark(name.c_str(), scaling, shape)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

void add_all() {
  for (const isa::Target target : isa::kDefaultTargets) {
    for (const Allocator allocator : {Allocator::kSsa, Allocator::kGraph}) {
      for (const unsigned live_values : {kFewValues, twice_the_file(target)}) {
        add({target, allocator, live_values, false});
        add({target, allocator, live_values, true});
      }
    }
  }
}

}  // namespace
}  // namespace lockstep::compiler

int main(int argc, char** argv) {
  lockstep::compiler::add_all();
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
