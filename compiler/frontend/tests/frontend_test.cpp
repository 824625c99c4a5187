// What translated shaders compute is tested by running them: see shaders/.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "compiler/frontend/reflect.h"
#include "compiler/frontend/source/source.h"
#include "compiler/frontend/translate.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/opt/passes.h"
#include "support/file.h"

namespace lockstep::compiler::frontend {
namespace {

using isa::Stage;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr std::string_view kPrelude = R"(#version 450
#extension GL_KHR_shader_subgroup_basic : enable
layout(binding = 0) buffer In { float f[4]; int n[]; };
layout(binding = 1) buffer Out { float g; int m; };
)";

SpirvWords compute(std::string_view text) {
  return compile_glsl(std::string(kPrelude) + std::string(text), Stage::kCompute, {}).value();
}

std::string ir_text(const SpirvWords& words, std::vector<Specialization> constants = {}) {
  ir::Shader shader = translate({Stage::kCompute, words, "", std::move(constants)});
  ir::validate(shader, ir::Form::kFrontEnd);
  opt::build_ssa(shader);
  opt::remove_dead_code(shader);
  ir::validate(shader);
  return ir::print(shader);
}

// With constant 0 specialized.
std::string simplified(const SpirvWords& words, uint64_t constant) {
  ir::Shader shader = translate({Stage::kCompute, words, "", {{0, constant}}});
  opt::build_ssa(shader);
  opt::simplify(shader, nullptr);
  return ir::print(shader);
}

std::string error_of(const SpirvWords& words) {
  const Result<std::string> result = attempt([&] { return ir_text(words); });
  return result ? "" : result.error().what();
}

TEST(Source, ErrorsCountLinesFromTheTopOfTheScript) {
  const Result<SpirvWords> result =
      compile_glsl("#version 450\nvoid main() { x = 1; }\n", Stage::kCompute,
                   {.file = "a.amber", .first_line = 10});
  ASSERT_FALSE(result);
  EXPECT_THAT(result.error().what(), StartsWith("a.amber:11: 'x' : undeclared"));
  EXPECT_THAT(assemble_spirv("OpCapability Shader\nOpNonsense\n", {.file = "b", .first_line = 5})
                  .error()
                  .what(),
              StartsWith("b:6: "));
}

TEST(Source, InstructionsCarryTheScriptsLines) {
  const std::string text = std::string(kPrelude) + "void main() {\n g = sin(f[0]);\n}";
  const SpirvWords words = compile_glsl(text, Stage::kCompute, {.first_line = 101}).value();
  EXPECT_THAT(ir_text(words), testing::ContainsRegex("fsin[^\n]*@106"));
}

TEST(Source, AnIncludedInitializerDoesNotHideTheLines) {
  const std::string folder = testing::TempDir() + "lockstep_frontend_includes";
  write_file(folder + "/global.h", "float first = f[1];\n");
  const std::string text =
      std::string(kPrelude) + "#include <global.h>\nvoid main() {\n g = sin(first);\n}";
  const SpirvWords words =
      compile_glsl(text, Stage::kCompute, {.include_folders = {folder}}).value();
  EXPECT_THAT(ir_text(words), testing::ContainsRegex("fsin[^\n]*@7"));
}

TEST(Source, TakesDefines) {
  const std::string text = std::string(kPrelude) + "void main() { m = TWICE(N) + ON; }";
  const SourceOptions options{.defines = {"N=21", "TWICE(x)=2*x", "ON"}};
  EXPECT_THAT(ir_text(compile_glsl(text, Stage::kCompute, options).value()), HasSubstr(", 43"));
}

TEST(Translate, AppliesSpecializationConstants) {
  const SpirvWords words = compute(R"(
    layout(constant_id = 3) const int k = 2;
    layout(local_size_x_id = 4) in;
    shared int s[k * 2];
    void main() { s[n[0]] = 1; m = k + 100; })");
  const std::vector<Specialization> constants{{3, 7}, {4, 16}};
  const ir::Shader shader = translate({Stage::kCompute, words, "main", constants});
  EXPECT_EQ(shader.info.shared_bytes, 56);
  EXPECT_THAT(shader.info.workgroup_size, ElementsAre(16, 1, 1));
  EXPECT_THAT(ir_text(words, constants), HasSubstr(", 107"));
}

// With constant inputs the whole control flow folds, which shows the path that was taken.
TEST(Translate, SwitchesFallThroughAndLeave) {
  const SpirvWords words = compute(R"(
    layout(constant_id = 0) const int k = 0;
    int pick(int x) {
      int r = 1000;
      switch (x) {
        case 1: r += 1;
        default: r += 10; if (x == 7) break;
        case 2: r += 100; if (x == 2) return r + 3; break;
        case 3: return 3000;
      }
      return r;
    }
    void main() { m = pick(k); })");
  for (const auto& [input, output] :
       {std::pair{1, 1111}, {2, 1103}, {3, 3000}, {7, 1010}, {9, 1110}}) {
    EXPECT_THAT(simplified(words, input), HasSubstr(fmt::format(", {} ", output))) << input;
  }
}

TEST(Translate, ASwitchOfManyCasesKeepsOneValueForAll) {
  std::string cases;
  for (int i = 0; i < 200; ++i) {
    cases += fmt::format("case {}: r += {}; {}", 3 * i, i, i % 2 == 0 ? "" : "break;");
    if (i == 99) cases += "default: r += 5000;";
  }
  const SpirvWords words =
      compute("layout(constant_id = 0) const int k = 0; void main() { int r = 1000; switch (k) {" +
              cases + "} m = r; }");
  for (const auto& [input, output] : {std::pair{6, 1005}, {9, 1003}, {597, 1199}, {7, 6201}}) {
    EXPECT_THAT(simplified(words, input), HasSubstr(fmt::format(", {} ", output))) << input;
  }
  // A case's test stands directly before its `if`, and not at the start.
  EXPECT_THAT(ir_text(compute("void main() { int r = 0; switch (n[0]) {" + cases + "} m = r; }")),
              testing::ContainsRegex("endif[^=]*=[^=]*= ieq"));
}

TEST(Translate, RefusesACycleOfBlocksWhateverTheIdBound) {
  SpirvWords words = assemble_spirv(R"(
      OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      OpExecutionMode %main LocalSize 1 1 1
      %void = OpTypeVoid
      %function = OpTypeFunction %void
      %main = OpFunction %void None %function
      %entry = OpLabel
      OpBranch %a
      %a = OpLabel
      OpBranch %b
      %b = OpLabel
      OpBranch %c
      %c = OpLabel
      OpReturn
      OpFunctionEnd)",
                                    {})
                         .value();
  // The assembler's validator would refuse the cycle, and the driver has none.
  const auto end = words.end();
  end[-5] = end[-11];  // %b branches to %a.
  words[3] = 4'000'000;
  EXPECT_THAT(error_of(words), HasSubstr("a cycle of blocks"));
}

TEST(Translate, ARunOfEarlyReturnsStaysFlat) {
  std::string text = "void main() {";
  for (int i = 0; i < 100; ++i) text += fmt::format("if (n[{0}] > 0) return; m = {0};", i);
  const ir::Shader shader = translate({Stage::kCompute, compute(text + "}")});
  int depth = 0;
  for (const ir::Instruction& instruction : shader.instructions) {
    depth += int{instruction.op == ir::Op::kIf} - int{instruction.op == ir::Op::kEndIf};
    ASSERT_LE(depth, 4);
  }
}

TEST(Translate, OnlyArraysIndexedAtRunTimeGoToMemory) {
  EXPECT_THAT(ir_text(compute("void main() { int a[64]; a[3] = n[0]; m = a[3]; }")),
              Not(HasSubstr("private")));
  EXPECT_THAT(ir_text(compute("void main() { ivec4 a = ivec4(n[0]); a[n[1]] = 0; m = a[n[2]]; }")),
              Not(HasSubstr("private")));
  EXPECT_THAT(ir_text(compute("void main() { int a[64]; a[n[1]] = 1; m = a[3]; }")),
              HasSubstr("store_private"));
}

TEST(Translate, RefusesExponentialInlining) {
  std::string text = "void f0() { m += 1; }";
  for (int i = 1; i < 40; ++i) text += fmt::format("void f{0}() {{ f{1}(); f{1}(); }}", i, i - 1);
  EXPECT_THAT(error_of(compute(text + "void main() { f39(); }")), HasSubstr("after inlining"));
}

TEST(Translate, NamesAnUnsupportedCapability) {
  EXPECT_THAT(error_of(compute("#extension GL_NV_shader_sm_builtins : require\n"
                               "void main() { g = gl_SMIDNV; }")),
              HasSubstr("ShaderSMBuiltinsNV"));
}

TEST(Translate, ARefusalNamesItsLine) {
  EXPECT_EQ(error_of(compute("#extension GL_ARB_gpu_shader_int64 : require\nvoid main() {\n"
                             "m = int(findMSB(uint64_t(n[0])));\n}")),
            "line 7: Lockstep does not support findLSB and findMSB on 64-bit integers");
}

TEST(Translate, EachLimitIsNamed) {
  std::string calls = "void f0() { m = 1; }";
  for (uint32_t i = 1; i <= kMaxNesting; ++i)
    calls += fmt::format("void f{}() {{ f{}(); }}", i, i - 1);
  std::string types = "struct S0 { int a; };";
  for (uint32_t i = 1; i <= kMaxTypeNesting; ++i)
    types += fmt::format("struct S{} {{ S{} a; }};", i, i - 1);
  const std::pair<std::string, const char*> cases[] = {
      {calls + "void main() { f1023(); }", "nested over 1023 deep"},
      {types + "void main() { S255 a, b = a; }", "nested over 255 deep"},
      {"void main() { int a[300000]; a[n[0]] = 1; m = a[n[1]]; }", "private array of over"},
      {"shared int s[300000]; void main() { s[n[0]] = 1; }", "bytes of shared memory"},
      {"void main() { int a[100000000]; m = a[5]; }", "after inlining"},
  };
  for (const auto& [text, limit] : cases) EXPECT_THAT(error_of(compute(text)), HasSubstr(limit));
}

TEST(Reflect, AHugeArrayOfDescriptorsIsNotTakenForARuntimeArray) {
  const SpirvWords words =
      compute("layout(binding = 2) uniform sampler2D t[65536][65536]; void main() {}");
  EXPECT_THAT(reflect(words, Stage::kCompute).value().bindings,
              testing::Contains(testing::Field(&Binding::count, 1U << 30)));
}

TEST(Translate, DamagedModulesGiveErrorsOrShaders) {
  const SpirvWords good = compute(R"(
    layout(binding = 2) uniform sampler2D t;
    struct S { mat3 a; float b[5]; };
    float h(inout S s, int i) { if (i > 2) return s.b[i]; s.a[i][1] = 2; return length(s.a[0]); }
    void main() {
      S s;
      for (int i = 0; i < n[0]; ++i) {
        switch (n[i]) { case 1: continue; case 2: g += h(s, i); default: atomicAdd(m, 1); }
        g += i > 1 && n[i] > 2 ? textureLod(t, vec2(f[1]), 0).x : atan(determinant(s.a));
      }
    })");
  std::mt19937 random(1);
  int refused = 0;
  for (int run = 0; run < 1500; ++run) {
    SpirvWords words = good;
    uint32_t& word = words[random() % words.size()];
    word = run % 3 == 0 ? word ^ 1U << random() % 32 : (word & 0xffff0000) | random() % 200;
    if (run % 50 == 0) words.resize(random() % words.size());
    const Result<std::string> result = attempt([&] { return ir_text(words); });
    if (result) continue;
    ++refused;
    EXPECT_THAT(result.error().what(), Not(StartsWith("invalid IR")));
  }
  EXPECT_GT(refused, 500);
}

TEST(Reflect, FindsTheScalarAtEachOffset) {
  const Reflection reflection = reflect(compute(R"(
    struct Light { vec3 colour; double power; };
    layout(binding = 2) buffer B { uint count; Light lights[]; };
    void main() { count = 1; })"),
                                        Stage::kCompute)
                                    .value();
  const Binding& binding = reflection.bindings[0];
  ASSERT_EQ(binding.binding, 2);
  EXPECT_TRUE(binding.usage.written);
  EXPECT_FALSE(reflection.bindings[1].usage.written);
  std::vector<uint64_t> offsets;
  binding.layout.for_each_scalar(54,
                                 [&](uint64_t offset, ScalarType) { offsets.push_back(offset); });
  EXPECT_THAT(offsets, ElementsAre(0, 16, 20, 24, 32, 48));
}

TEST(Reflect, ListsTheConstantsWithTheirTypes) {
  using enum ScalarType::Kind;
  const ModuleInfo module = describe_module(compute(R"(
    layout(constant_id = 9) const double d = 1;
    layout(constant_id = 2) const bool on = true;
    void main() { g = float(d); m = on ? 1 : 2; })"))
                                .value();
  EXPECT_THAT(module.constants, ElementsAre(testing::FieldsAre(9, ScalarType{kFloat, 64}),
                                            testing::FieldsAre(2, ScalarType{kUnsigned, 32})));
}

}  // namespace
}  // namespace lockstep::compiler::frontend
