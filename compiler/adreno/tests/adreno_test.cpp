// The shape of the code. What it computes is tested by running it: see shaders/.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "compiler/adreno/assembly.h"
#include "compiler/adreno/program.h"
#include "compiler/adreno/target.h"
#include "compiler/frontend/source/source.h"
#include "compiler/regalloc/regalloc.h"
#include "isa/adreno/text.h"

namespace lockstep::compiler::adreno {
namespace {

using enum Opcode;
using mir::Operand;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Operand r(unsigned component, unsigned count = 1) {
  return Operand::physical(kVector, 4 * component, 4 * count);
}
Operand hr(unsigned component) { return Operand::physical(kVector, 2 * component, 2); }
constexpr Operand kP0 = Operand::physical(kPredicate, 0, 4);
constexpr Operand kSharedX = Operand::physical(kShared, 0, 4);

// Code whose registers are given, block by block.
class Legalizer : public testing::Test {
 protected:
  Legalizer() { next_block(); }

  void next_block() { b_.out = &program_[program_.add_block()].instructions; }
  void add(Opcode opcode, std::initializer_list<Operand> defs,
           std::initializer_list<Operand> uses) {
    b_.emit(code(opcode), defs, uses).set_fields(Fields());
  }
  void branch(Opcode opcode, uint32_t target, bool divergent = false) {
    b_.emit(code(opcode), {}, {opcode == kBr ? kP0 : Operand()})
        .set_fields(Fields{.divergent = divergent})
        .flags = mir::Instruction::kTerminator;
    program_.blocks.back().target = mir::BlockId(target);
    next_block();
  }

  // Each instruction's text up to its operands.
  std::vector<std::string> legalized() {
    add(kEnd, {}, {});
    Assembly assembly;
    append_body(assembly, program_);
    simplify_flow(assembly);
    depth_ = mark_reconvergence(assembly);
    resolve_hazards(assembly, {});
    CompiledStage compiled;
    encode(assembly, compiled);
    std::vector<std::string> heads;
    for (isa::ListingLine& line : chip::disassemble(compiled.code)) {
      if (const size_t gap = line.text.find(") "); gap != std::string::npos)
        line.text.erase(gap + 1, 1);
      heads.push_back(line.text.substr(0, line.text.find_first_of(". ")));
    }
    return heads;
  }

  mir::Program program_;
  mir::Builder b_{program_, nullptr};
  unsigned depth_ = 0;
};

TEST_F(Legalizer, FoldsDelaysIntoTheInstructionBefore) {
  add(kAddF, {r(0)}, {r(1), r(1)});
  add(kMadF32, {r(2)}, {r(1), r(1), r(0)});
  add(kMulF, {r(3)}, {r(2), r(2)});
  add(kRcp, {r(4)}, {r(3)});
  EXPECT_THAT(legalized(),
              ElementsAre("(nop1)add", "(nop3)mad", "(nop3)mul", "(rpt2)nop", "rcp", "end"));
}

TEST_F(Legalizer, WaitsLongerForHalfOfAFullRegister) {
  add(kAddU, {r(0)}, {r(1), r(1)});
  add(kAddU, {hr(8)}, {hr(1), hr(1)});
  EXPECT_THAT(legalized(), ElementsAre("(nop3)add", "(rpt2)nop", "add", "end"));
}

TEST_F(Legalizer, CarriesSyncsAndDelaysOverABackEdge) {
  next_block();
  add(kAddF, {r(2)}, {r(0), r(1)});
  add(kLdg, {r(0)}, {r(4, 2)});
  add(kMov, {r(1)}, {r(6)});
  branch(kBr, 1);
  EXPECT_THAT(legalized(), ElementsAre("(rpt2)nop", "(sy)add", "ldg", "mov", "br", "end"));
}

TEST_F(Legalizer, WaitsBeforeOverwritingWhatASlowUnitStillReads) {
  add(kStl, {}, {r(0), r(1)});
  add(kLdg, {r(1)}, {r(4, 2)});
  add(kMov, {r(4)}, {r(1)});
  EXPECT_THAT(legalized(), ElementsAre("stl", "(ss)nop", "ldg", "(sy)mov", "end"));
}

TEST_F(Legalizer, SynchronizesAfterABarrierThatEndsItsBlock) {
  add(kFence, {}, {});
  next_block();
  add(kMov, {r(0)}, {r(1)});
  EXPECT_THAT(legalized(), ElementsAre("fence", "(sy)(ss)mov", "end"));
}

TEST_F(Legalizer, OnlySharedRegistersArePendingInTheOtherSideOfABranch) {
  branch(kBr, 2, true);
  add(kLdg, {r(0)}, {r(4, 2)});
  add(kMov, {kSharedX}, {r(6)});
  branch(kJump, 3);
  add(kMov, {r(0)}, {r(7)});
  add(kMov, {kSharedX}, {r(7)});
  next_block();
  EXPECT_THAT(legalized(),
              ElementsAre("br", "ldg", "mov", "jump", "(jp)mov", "(ss)mov", "(jp)end"));
  EXPECT_EQ(depth_, 2U);
}

TEST_F(Legalizer, EndsALoopWithOneBackwardBranch) {
  next_block();
  add(kMov, {r(0)}, {r(1)});
  branch(kBr, 3, true);
  branch(kJump, 1);
  EXPECT_THAT(legalized(), ElementsAre("mov", "br", "(jp)end"));
}

TEST_F(Legalizer, ThreadsJumpsAndMarksNoUniformTarget) {
  branch(kBr, 2);
  add(kMov, {r(0)}, {r(1)});
  next_block();
  branch(kJump, 3);
  EXPECT_THAT(legalized(), ElementsAre("br", "mov", "end"));
}

TEST_F(Legalizer, PredicatesAShortDivergentIfAndElse) {
  branch(kBr, 2, true);
  add(kStl, {}, {r(0), r(1)});
  branch(kJump, 3);
  add(kStl, {}, {r(2), r(3)});
  next_block();
  EXPECT_THAT(legalized(), ElementsAre("predf", "stl", "predt", "(rpt3)nop", "stl", "prede",
                                       "(rpt5)nop", "end"));
}

TEST(Moves, ReachHalvesThatHaveNoName) {
  constexpr unsigned kHalves = 2 * chip::kVectorRegisters;
  for (const auto& [x, y] : {std::pair(0U, 301U), {300U, 301U}, {381U, 200U}, {200U, 3U}}) {
    mir::Program program;
    std::vector<mir::Instruction> swaps;
    mir::Builder b(program, &swaps);
    Target(program, {48, 48}).emit_swap(b, hr(x), hr(y));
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
  return std::get<State>(std::any_cast<const Program&>(stage.program).state);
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
  Target target(program, {48, 48});
  mir::Builder b(program, &program[program.add_block()].instructions);
  std::vector<Operand> values;
  for (int n = 0; n < chip::kSharedRegisters + 4; ++n)
    values.push_back(b.emit(code(kMovmsk), {b.temp(words(1, kShared))}, {}).set_fields(Fields()).def());
  for (const Operand& value : values) b.emit(code(kStc), {}, {Operand(), value}).set_fields(Fields());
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
