// Text and binary modules in the forms that users bring, and past each limit.
#include "compiler/frontend/source/source.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compiler/frontend/translate.h"
#include "compiler/ir/text.h"
#include "compiler/opt/passes.h"
#include "support/file.h"

namespace lockstep::compiler::frontend {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

std::string outcome(Result<SpirvWords> words) {
  if (!words) {
    const bool is_skip = words.error().kind() == Error::Kind::kUnsupported;
    return fmt::format("{}{}", is_skip ? "skip " : "", words.error().what());
  }
  ir::Shader shader = translate({isa::Stage::kCompute, words.value(), ""});
  opt::build_ssa(shader);
  opt::remove_dead_code(shader);
  return ir::print(shader);
}

std::string folder() { return testing::TempDir() + "lockstep_source_includes"; }

// The text starts at line 3.
std::string glsl(const std::string& text, std::vector<std::string> defines = {}) {
  return outcome(compile_glsl(
      "#version 450\nlayout(binding = 0) buffer B { int m; };\n" + text, isa::Stage::kCompute,
      {.file = "a", .include_folders = {folder()}, .defines = std::move(defines)}));
}

std::string repeated(std::string_view text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

// `pattern` for each number from 1, and the one before it.
std::string chained(std::string_view pattern, int count) {
  std::string all;
  for (int n = 1; n <= count; ++n) all += fmt::format(fmt::runtime(pattern), n, n - 1);
  return all;
}

TEST(Glsl, IncludesNestAndComeInAnyForm) {
  write_file(folder() + "/outer.h",
             "\xef\xbb\xbf#include \"sub/inner.h\"\r\nconst int k = 40 + TWO;");
  write_file(folder() + "/sub/inner.h", "#include \"../one.h\"\n#define TWO ONE + \\\r\n ONE\r\n");
  write_file(folder() + "/one.h", "#define ONE 1");
  EXPECT_THAT(glsl("#include \"outer.h\"\nvoid main() { m = k; }"), HasSubstr(", 42"));
}

TEST(Glsl, ErrorsSayWhereAndWhatToDo) {
  write_file(folder() + "/self.h", "#include \"self.h\"\n#include \"self.h\"\n");
  write_file(folder() + "/wide.h", "\xff\xfe");
  write_file(folder() + "/wrong.h", "\nint x = y;\n");
  const std::pair<std::string, std::string> cases[] = {
      {"#include \"absent.h\"\n",
       "a:3: '#include' : cannot find absent.h: give its folder with -I"},
      {"#include \"self.h\"\n", "self.h:1: '#include' : includes are nested over 32 deep"},
      {"#include <wide.h>\n", "wide.h: the file is UTF-16"},
      {"#include <wrong.h>\n", "wrong.h:2: 'y' : undeclared"},
      {"void main() { é; }", "a:3: only a comment may hold a character that is not ASCII"},
      {"void f(); void main() { f(); }", "(body) found: f("},
  };
  for (const auto& [text, error] : cases) EXPECT_THAT(glsl(text), HasSubstr(error));
  EXPECT_THAT(glsl("void main() {}", {"1X=2"}), StartsWith("a:1: in a -D option: "));
}

TEST(Glsl, WhatGlslangCouldNotFinishIsRefused) {
  write_file(folder() + "/doubling.h", "#define A0\n" + chained("#define A{0} A{1} A{1}\n", 60));
  const std::pair<std::string, const char*> cases[] = {
      {"#include <doubling.h>\nA60", "a:4: the shader has over 4194304 tokens"},
      {"#define D(x) x x\n" + repeated("D(", 60) + "m" + repeated(")", 60),
       "a:4: the shader has over"},
      {chained("#define A{} A{}\n", 2000) + "A2000", "a:2003: macros are nested over 1023 deep"},
      {"void main() { m = m" + repeated(" + m", 9000) + "; }", "a:3: an expression has over 8192"},
      {"#if " + repeated("(", 9000) + "\n", "a:3: an expression has over 8192"},
      {"void main() " + repeated("{", 20000), "a:3: statements or brackets are nested too deeply"},
      {"struct S0 { int a; };\n" + chained("struct S{} {{ S{} a, b; }};\n", 60),
       "a:24: 'S21' has over"},
  };
  for (const auto& [text, error] : cases) EXPECT_THAT(glsl(text), StartsWith(error));
}

TEST(Glsl, WhatIsWithinTheLimitsCompiles) {
  EXPECT_THAT(glsl("void main() { int x = 0; m = 1" + repeated(" + x", 8000) + "; }"),
              HasSubstr(", 1 "));
  EXPECT_THAT(glsl("#define D(x) x x\n#define x x\nvoid main() { int x = 0; " + repeated("D(", 12) +
                   "x = x + 1 + 1;" + repeated(")", 12) + " m = x; }"),
              HasSubstr(", 8192"));
  EXPECT_THAT(glsl("const int t[] = {" + repeated("-1, ", 9000) + "7};\n// " + repeated("-", 9000) +
                   "\nvoid main() { m = t[9000]; }"),
              HasSubstr(", 7"));
}

struct Parts {
  const char* head = "";
  const char* modes = "";
  const char* globals = "";
  const char* body = "";
  const char* after_body = "";
};

// Each part has a line to itself: they are 2, 6, 15, 18 and 20. The body defines %value.
std::string assembly(const Parts& parts) {
  return outcome(assemble_spirv(
      fmt::format(R"(OpCapability Shader ; OpNop
      {}
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      OpExecutionMode %main LocalSize 1 1 1
      {}
      %file = OpString "say \" OpNop"
      %void = OpTypeVoid
      %function = OpTypeFunction %void
      %uint = OpTypeInt 32 0
      %3 = OpConstant %uint 3
      %77 = OpConstant %uint 77
      %pointer = OpTypePointer Workgroup %uint
      %out = OpVariable %pointer Workgroup
      {}
      %main = OpFunction %void None %function
      %entry = OpLabel
      {}
      OpStore %out %value OpReturn
      {}
      OpFunctionEnd)",
                  parts.head, parts.modes, parts.globals, parts.body, parts.after_body),
      {.file = "a"}));
}

// Words after `!` stand for what the assembler may be too old to name. A whole instruction of them
// must follow one that takes no more operands.
TEST(Spirv, DispensableExtensionsArePutInOlderTerms) {
  EXPECT_THAT(
      assembly({.head = R"(OpCapability ExpectAssumeKHR OpExtension "SPV_KHR_expect_assume")",
                .globals = "%bool = OpTypeBool %true = OpConstantTrue %bool",
                .body = "OpAssumeTrueKHR %true %value = OpExpectKHR %uint %77 %3"}),
      HasSubstr("store_shared 0, 77"));
  EXPECT_THAT(assembly({.head = R"(OpExtension "SPV_KHR_maximal_reconvergence")",
                        .modes = "OpExecutionMode %main !6023",
                        .body = "%value = OpCopyObject %uint %77"}),
              HasSubstr("store_shared 0, 77"));
  EXPECT_THAT(
      assembly(
          {.head = R"(OpCapability !6024 OpExtension "SPV_EXT_replicated_composites")",
           .globals = "%vector = OpTypeVector %uint 4 %array = OpTypeArray %vector %3 "
                      "!0x0004116d %vector %splat %77",
           .body = "!0x0004116f %array %all %splat %value = OpCompositeExtract %uint %all 2 3"}),
      HasSubstr("store_shared 0, 77"));
}

TEST(Spirv, NewerDebugInformationKeepsItsLines) {
  const Parts debug{
      .head =
          R"(OpExtension "SPV_KHR_non_semantic_info" %set = OpExtInstImport "NonSemantic.Shader.DebugInfo.102")",
      .globals = "%source = OpExtInst %void %set 35 %file",
      .body =
          "%line = OpExtInst %void %set 103 %source %77 %77 %3 %3 %value = OpCopyObject %uint %3"};
  EXPECT_THAT(assembly(debug), HasSubstr("@77"));
  // spirv-opt leaves DebugNoScope between blocks.
  Parts misplaced = debug;
  misplaced.after_body = "%none = OpExtInst %void %set 24";
  EXPECT_THAT(assembly(misplaced), HasSubstr("@77"));
  // OpExtInstWithForwardRefsKHR.
  Parts forward = debug;
  forward.globals =
      "%bool = OpTypeBool !0x00061151 %void %early %set 3 %source %source = OpExtInst %void %set "
      "35 %file";
  EXPECT_THAT(assembly(forward), HasSubstr("@77"));
}

TEST(Spirv, AnySourceLanguageWillDo) {
  EXPECT_THAT(assembly({.modes = "OpSource Future 1", .body = "%value = OpCopyObject %uint %77"}),
              HasSubstr("store_shared 0, 77"));
}

TEST(Spirv, WhatIsNewerAndUnsupportedIsNamed) {
  const auto names_it = AllOf(StartsWith("skip a:"), HasSubstr("extension SPV_KHR_future"));
  EXPECT_THAT(assembly({.head = R"(OpExtension "SPV_KHR_future")", .body = "!0x0001fff0"}),
              names_it);
  EXPECT_THAT(assembly({.head = R"(OpExtension "SPV_KHR_future")", .body = "OpFutureKHR"}),
              names_it);
  EXPECT_THAT(assembly({.head = "OpCapability Int64",
                        .globals = "%long = OpTypeInt 64 0 %wide = OpConstant %long 5",
                        .body = "%value = OpBitCount %uint %wide"}),
              AllOf(StartsWith("skip a:"), HasSubstr("VK_KHR_maintenance9")));
}

TEST(Spirv, TheValidatorsComplaintHasItsLine) {
  EXPECT_THAT(assembly({.body = "%value = OpFAdd %uint %3 %3"}),
              StartsWith("a:18: invalid SPIR-V: "));
}

}  // namespace
}  // namespace lockstep::compiler::frontend
