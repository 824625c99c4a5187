// The shape of the code. What it computes is tested by running it: see shaders/.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "compiler/adreno/assembly.h"
#include "compiler/adreno/program.h"
#include "compiler/adreno/target.h"
#include "compiler/cfg/tests/cases.h"
#include "compiler/frontend/source/source.h"
#include "compiler/regalloc/regalloc.h"
#include "isa/adreno/codec.h"
#include "isa/adreno/text.h"

namespace lockstep::compiler::adreno {
namespace {

using enum Opcode;
using mir::Operand;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

Operand hr(unsigned component) { return Operand::physical(kVector, 2 * component, 2); }

// The cases use single registers, but for ldg's address.
Span span_in_text(const chip::Operand& operand, unsigned count = 1) {
  if (!chip::is_register(operand)) return {};
  const unsigned bytes = operand.half ? 2 : 4;
  if (operand.value >= chip::kP0)
    return span_of(Operand::physical(kPredicate, 4 * (operand.value - chip::kP0), 4));
  return {static_cast<uint16_t>(operand.value * bytes / 2),
          static_cast<uint16_t>(count * bytes / 2)};
}

Assembly parse(std::string_view text) {
  return cfg::parse<Assembly>(text, [](isa::CodeView code, uint32_t offset) {
    const chip::Instruction in = chip::decode(code, offset);
    const Emitted emitted{in,
                          {span_in_text(in.src[0], in.opcode == kLdg ? 2 : 1),
                           span_in_text(in.src[1]), span_in_text(in.src[2])},
                          {span_in_text(in.dst)}};
    return std::pair(emitted, offset + in.offset * chip::kInstructionBytes);
  });
}

TEST(AdrenoLegalizer, TextCases) {
  unsigned depth = 0;
  cfg::run_cases<Assembly>(
      "compiler/adreno/tests/legalize.txt", parse,
      {{"simplify_flow", simplify_flow},
       {"mark_reconvergence", [&](Assembly& code) { mark_reconvergence(code, depth); }},
       {"release_varyings", release_varyings},
       {"resolve_hazards", [](Assembly& code) { resolve_hazards(code, {}); }},
       {"retire_helpers", retire_helpers}});
}

TEST(AdrenoLegalizer, CountsThePlacesWhereLanesWaitAtOnce) {
  Assembly assembly = parse("br p0.x, #else // divergent\njump #end\nelse:\nnop\nend:\nend");
  unsigned depth = 0;
  mark_reconvergence(assembly, depth);
  EXPECT_EQ(depth, 2U);
}

TEST(Moves, ReachHalvesThatHaveNoName) {
  constexpr unsigned kHalves = 2 * chip::kVectorRegisters;
  for (const auto& [x, y] : {std::pair(0U, 301U), {300U, 301U}, {381U, 200U}, {200U, 3U}}) {
    mir::Program program;
    std::vector<mir::Instruction> swaps;
    mir::Builder b(program, &swaps);
    Target(program, chip::kAdreno660, {48, 48}).emit_swap(b, hr(x), hr(y));
    std::vector<unsigned> file(kHalves);
    std::iota(file.begin(), file.end(), 0);
    std::vector<unsigned> expected = file;
    std::swap(expected[x], expected[y]);
    for (const mir::Instruction& swap : swaps) {
      const Operand& first = swap.def(0);
      if (first.bytes == 2) {
        EXPECT_LT(std::max(first.reg, swap.def(1).reg), kHalves);
      }
      std::swap_ranges(&file[first.reg / 2], &file[first.reg / 2] + first.bytes / 2,
                       &file[swap.def(1).reg / 2]);
    }
    EXPECT_EQ(file, expected);
  }
}

CompiledStage compile_glsl(isa::Stage stage, const std::string& text) {
  const std::string source = R"(#version 450
    #extension GL_KHR_shader_subgroup_ballot : enable
    layout(binding = 0) buffer Data { float data[]; };
    layout(binding = 1) uniform Block { vec4 u[4]; };
    layout(binding = 2) uniform sampler2D image;
  )" + text;
  const auto spirv = frontend::compile_glsl(source, stage, {}).value();
  Pipeline pipeline{
      .stages = {{.stage = stage, .spirv = spirv}},
      .layout = {.sets = {{{DescriptorKind::kStorageBuffer, 1, 0, 64},
                           {DescriptorKind::kUniformBuffer, 1, 64, 64},
                           {DescriptorKind::kCombinedImageSampler, 1, 128, 128, 64}}}}};
  pipeline.state.colors[0] = isa::array_format(isa::Numeric::kUnorm, 8, 4);
  return compile(isa::Target::kAdreno, pipeline, {.validate = true}).value()[0];
}

CompiledStage fragment(const std::string& body) {
  return compile_glsl(isa::Stage::kFragment, R"(
    layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 color;
    void main() {)" + body + "}");
}

CompiledStage kernel(unsigned invocations, const std::string& body) {
  return compile_glsl(isa::Stage::kCompute, fmt::format(R"(
    layout(local_size_x = {}) in;
    void main() {{ uint id = gl_LocalInvocationID.x; {} }})",
                                                        invocations, body));
}

std::string listing(const CompiledStage& stage) {
  return isa::to_text(chip::disassemble(stage.code));
}

template <class State>
State state_of(const CompiledStage& stage) {
  return std::get<State>(stage.program_for<Program>().state);
}

TEST(Fragment, PrefetchesAndStillReleasesItsVaryings) {
  const CompiledStage stage = fragment("color = texture(image, uv);");
  EXPECT_EQ(state_of<chip::FragmentState>(stage).prefetches.size(), 1U);
  EXPECT_EQ(listing(stage), "\tbary.f (ei)r63.x, 0, r0.x\n\t(sy)end\n");
}

TEST(Fragment, ReleasesVaryingsOnlyWhereEveryLanePasses) {
  EXPECT_THAT(listing(fragment("color = uv.xyxy;")), HasSubstr("(ei)"));
  EXPECT_THAT(listing(fragment(
                  "color = vec4(0); if (gl_FragCoord.x > 1) data[1] = 0; else data[0] = uv.x;")),
              Not(HasSubstr("(ei)")));
}

TEST(Fragment, ReleasesVaryingsBeforeItsFirstKillOrNotAtAll) {
  EXPECT_THAT(listing(fragment(
                  "if (data[0] > 0) { data[1] = 0; if (uv.x > 0) discard; } color = uv.yyyy;")),
              testing::AllOf(ContainsRegex("\\(ei\\).*kill"), Not(ContainsRegex("kill.*bary"))));
  EXPECT_THAT(listing(fragment(
                  "if (uv.x > 0) discard; color = interpolateAtOffset(uv, vec2(data[0])).xyxy;")),
              Not(ContainsRegex("kill.*\\(ei\\)")));
}

TEST(Fragment, StartsHelperPixelsOnlyIfItNeedsThem) {
  EXPECT_TRUE(
      state_of<chip::FragmentState>(fragment("color = texture(image, uv);")).pix_lod_enable);
  EXPECT_FALSE(state_of<chip::FragmentState>(fragment("color = uv.xyxy;")).pix_lod_enable);
}

TEST(Fragment, PairsFineDerivativesAndThenRetiresHelpers) {
  EXPECT_THAT(listing(fragment("color = vec4(data[int(dFdxFine(uv.x))]);")),
              ContainsRegex("dsxpp.1 [^\n]*\n\tdsxpp.1.p .*\\(eq\\)"));
}

TEST(Fragment, SendsDiscardedLanesOutOfALoopThatOnlyTheyWouldEnd) {
  const CompiledStage stage = fragment("for (int n = 0;; ++n) if (data[n] > uv.x) discard;");
  EXPECT_THAT(listing(stage), ContainsRegex("kill [^\n]*\n\tbr .*\\(jp\\)[^\n]*end"));
  EXPECT_GE(state_of<chip::FragmentState>(stage).control.branch_stack, 1);
}

TEST(Vertex, SamplesWithGradientsInFourParts) {
  const CompiledStage stage = compile_glsl(isa::Stage::kVertex, R"(
    void main() { gl_Position = textureGrad(image, u[0].xy, u[1].xy, u[2].xy); })");
  EXPECT_THAT(listing(stage), ContainsRegex("samgp0.*\tsamgp1.*\\(sy\\)samgp2.*\\(sy\\)samgp3"));
}

TEST(Debug, PrintReachesTheEncoderOnEveryTarget) {
  const auto spirv =
      frontend::compile_glsl("#version 450\nshared uint n; void main() { atomicAdd(n, 1); }",
                             isa::Stage::kCompute, {})
          .value();
  for (const isa::Target target : isa::kDefaultTargets) {
    std::string last;
    const Options options{.debug = {.print = true},
                          .print = [&](std::string_view text) { last = text; }};
    const CompiledStage stage = compile(target, {{{.spirv = spirv}}}, options).value()[0];
    EXPECT_EQ(isa::assemble(target, last.substr(last.find('\n')), "printed").value(), stage.code)
        << last;
  }
}

TEST(Compute, WaitsAfterResinfo) {
  EXPECT_THAT(listing(kernel(1, "data[0] = data.length();")),
              ContainsRegex("resinfo[^\n]*\n\t\\(ss\\)nop"));
}

TEST(Compute, DoesUniformWorkInThePreambleAboveItsInputs) {
  const std::string text = listing(kernel(64, "data[id] *= sqrt(dot(u[0], u[1]));"));
  EXPECT_THAT(text, ContainsRegex("^\tshps.*getone.*sqrt.*stc.*\\(sy\\)\\(ss\\)shpe.*\\(jp\\)"));
  EXPECT_THAT(text.substr(0, text.find("shpe")), Not(HasSubstr("r0.x")));
}

TEST(Compute, SpillsSoThatABarrierHasItsWholeWorkgroup) {
  const std::string body = R"(
    float kept[40];
    for (int n = 0; n < 40; ++n) kept[n] = data[id + 1024 * n];
    memoryBarrierBuffer();
    WAIT;
    for (int n = 0; n < 40; ++n) data[id + 1024 * n + 1] = kept[n];)";
  const CompiledStage alone = kernel(1024, "\n#define WAIT\n" + body);
  const CompiledStage together = kernel(1024, "\n#define WAIT barrier()\n" + body);
  const auto state = state_of<chip::ComputeState>(together);
  EXPECT_EQ(alone.statistics.scratch_bytes, 0U);
  EXPECT_GT(together.statistics.scratch_bytes, 0U);
  EXPECT_GE(chip::occupancy(state), chip::waves_per_workgroup(state));
}

TEST(Compute, SpillsSharedRegistersToOrdinaryOnes) {
  mir::Program program;
  Target target(program, chip::kAdreno660, {48, 48});
  mir::Builder b(program, &program[program.add_block()].instructions);
  std::vector<Operand> values;
  for (int n = 0; n < chip::kSharedRegisters + 4; ++n)
    values.push_back(
        b.emit(code(kMovmsk), {b.temp(words(1, kShared))}, {}).set_fields(Fields()).def());
  for (const Operand& value : values)
    b.emit(code(kStc), {}, {Operand(), value}).set_fields(Fields());
  regalloc::assign_registers(program, target, {.debug = {.no_sched = true}, .validate = true});
  EXPECT_GE(program.usage[kVector], 4U * 4);
  EXPECT_EQ(program.usage[kScratch], 0U);
}

TEST(Compute, WorksAheadWhileABranchWaitsForItsPredicate) {
  const std::string text = listing(kernel(64, "if (id > 3) data[id] = uintBitsToFloat(id ^ 77);"));
  EXPECT_THAT(text, ContainsRegex("cmps.*xor.*\tbr "));
}

TEST(Compute, TakesWideWavesOnlyIfItCannotTell) {
  EXPECT_EQ(kernel(128, "data[id] = 1;").statistics.subgroup_size, 128U);
  EXPECT_EQ(kernel(192, "data[id] = 1;").statistics.subgroup_size, 64U);
  EXPECT_EQ(kernel(128, "data[id] = subgroupBroadcastFirst(id);").statistics.subgroup_size, 64U);
}

}  // namespace
}  // namespace lockstep::compiler::adreno
