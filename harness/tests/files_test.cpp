// Users' files, in the forms that they come in.
#include <re2/re2.h>

#include <clocale>

#include "harness/script/script.h"
#include "harness/tests/program.h"
#include "isa/isa.h"
#include "support/error.h"

namespace lockstep::harness {
namespace {

using testing::Each;
using testing::Pair;

using Files = ProgramTest;

constexpr char kKernel[] = R"(#version 450
layout(local_size_x = 8) in;
layout(constant_id = 4) const uint kScale = 1;
layout(push_constant) uniform Push { float gain; };
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) buffer Values { float values[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  values[i] = values[i] * gain * kScale + texelFetch(picture, ivec2(i & 7, 3), 0).g;
})";

constexpr char kFragment[] = R"(#version 450
layout(location = 0) in vec3 normal;
layout(location = 2) flat in int choice;
layout(binding = 3) uniform Light { vec3 direction[9]; };
layout(location = 1) out vec2 colour;
void main() { colour = vec2(dot(normalize(normal), direction[choice]), gl_FragCoord.x); })";

std::string replaced(std::string text, const char* pattern, const char* replacement) {
  RE2::GlobalReplace(&text, pattern, replacement);
  return text;
}

// The text as different editors and people would have it.
std::map<std::string, std::string> forms_of(const std::string& text, const std::string& comment) {
  return {{"crlf", replaced(text, "\n", "\r\n")},
          {"cr", replaced(text, "\n", "\r")},
          {"bom", "\xef\xbb\xbf" + text},
          {"tabs", replaced(text, " ", "\t")},
          {"trailing spaces", replaced(text, "\n", " \t\n")},
          {"no final newline", text.substr(0, text.find_last_not_of('\n') + 1)},
          {"größe 試験", text + "\n" + comment + " Größe, 試験\n"}};
}

TEST_F(Files, ScriptsAndShadersPassInEveryForm) {
  const std::string vkrunner = run("cat $SOURCE/shaders/graphics/facing_and_flat.shader_test");
  for (const auto& [name, text] : forms_of(run("cat $SOURCE/shaders/compute/matrices.amber"), "#"))
    write("all/" + name + ".amber", text);
  for (const auto& [name, text] : forms_of(vkrunner, "#"))
    write("all/" + name + ".shader_test", text);
  for (const auto& [name, text] : forms_of(kKernel, "//")) write("all/" + name + ".comp", text);
  run("lockstep run all all/*.comp -t gcn -o out");
  EXPECT_EQ(statuses().size(), 21);
  EXPECT_THAT(statuses(), Each(Pair(testing::_, "Pass")));
}

TEST_F(Files, ListsReadTheSameInEveryForm) {
  write("tests/größe 1.amber", kFailing);
  write("tests/skipped.amber", kFailing);
  write("tests/unheeded.amber", kUnchecked);
  const auto baselines = forms_of(
      "# Known.\ngcn/tests/größe\x7f"
      "1.amber,Fail\n",
      "#");
  for (const auto& [form, baseline] : baselines) {
    SCOPED_TRACE(form);
    write("my lists/baseline.csv", replaced(baseline, "\x7f", " "));
    write("my lists/skips.txt", forms_of("# Slow.\nskipped\\.amber$\n", "#")[form]);
    write("my lists/suite.txt", forms_of("# Noise.\nunheeded ignore results\n", "#")[form]);
    run("lockstep run tests -t gcn --baseline my*/baseline.csv --skips my*/skips.txt "
        "--suite my*/suite.txt -o out");
    EXPECT_THAT(statuses(), testing::ElementsAre(Pair("gcn/tests/größe 1.amber", "ExpectedFail"),
                                                 Pair("gcn/tests/skipped.amber", "Skip"),
                                                 Pair("gcn/tests/unheeded.amber", "Warn")));
  }
}

TEST_F(Files, AssemblyReadsTheSameInEveryForm) {
  write("k.comp", kKernel);
  for (const auto& [target, comment] : {std::pair{"adreno", ";"}, {"gcn", ";"}, {"gen", "//"}}) {
    const std::string compile = fmt::format("lockstep compile k.comp -t {}", target);
    run(compile + " -o k.bin");
    for (const auto& [form, text] : forms_of(run(compile), comment)) {
      write(form + ".s", text);
      run(fmt::format("lockstep asm '{}.s' -t {} -o again.bin && cmp k.bin again.bin", form,
                      target));
    }
  }
}

class DecimalCommas : public ProgramTest {
 protected:
  DecimalCommas() {
    run("localedef -i de_DE -f UTF-8 ./commas");
    write("k.comp", replaced(kKernel, "gain \\*", "gain * 1234.5 *"));
    write("a.amber", kernel_script("uint(inputs[i] * 1.5)", "1 3 4 6") +
                         "BUFFER real DATA_TYPE float DATA 0.25 1024.5 END\n"
                         "EXPECT real IDX 0 TOLERANCE 0.5% EQ 0.25 1024.5\n");
  }
  ~DecimalCommas() override {
    std::setlocale(LC_ALL, "C");
    unsetenv("LOCPATH");
  }
};

TEST_F(DecimalCommas, ChangeNothingThatTheProgramReadsOrWrites) {
  const std::string commas = "env LOCPATH=$PWD LC_ALL=commas ";
  ASSERT_EQ(run(commas + "locale decimal_point"), ",\n");
  run(commas + "lockstep run a.amber k.comp --timeout 30.5 -o out");
  EXPECT_THAT(statuses(), Each(Pair(testing::_, "Pass")));
  EXPECT_THAT(read("out/results.csv"), testing::ContainsRegex("a.amber,Pass,[0-9]+\\.[0-9]+\n"));
  for (const char* command : {"lockstep compile k.comp -t adreno", "lockstep stats k.comp a.amber"})
    EXPECT_EQ(run(commas + command), run(command));
}

// The driver and the libraries live in programs that take their locale from the user.
TEST_F(DecimalCommas, ChangeNothingThatTheLibrariesReadOrWrite) {
  std::map<isa::Target, std::string> listings;
  for (const isa::Target target : isa::kDefaultTargets)
    listings[target] = run(fmt::format("lockstep compile k.comp -t {}", isa::name(target)));
  const auto read_and_write = [&] {
    std::string all;
    for (const auto& [target, listing] : listings)
      all += isa::to_text(
          isa::disassemble(target, isa::assemble(target, listing, "k.s").value()).value());
    return std::pair(all, script::load_test(path_of("a.amber")).value().shaders[0].spirv);
  };
  const auto plain = read_and_write();
  setenv("LOCPATH", path_of("").c_str(), 1);
  ASSERT_NE(std::setlocale(LC_ALL, "commas"), nullptr);
  ASSERT_STREQ(std::localeconv()->decimal_point, ",");
  EXPECT_EQ(read_and_write(), plain);
}

TEST_F(Files, BareShadersGetPointsAndDescriptorIndicesThatAreDefined) {
  write("sprite.frag",
        "#version 450\nlayout(location = 0) in float fade;\nlayout(location = 0) out vec4 colour;\n"
        "void main() { colour = vec4(gl_PointCoord, fade, 1); }");
  write("frames.comp",
        "#version 450\nlayout(push_constant) uniform Push { int a, b, c; };\n"
        "layout(binding = 0) uniform Frame { float time; } frames[3];\n"
        "layout(binding = 1) buffer Out { vec3 times; };\n"
        "void main() { times = vec3(frames[a].time, frames[b].time, frames[c].time); }");
  run("lockstep run sprite.frag frames.comp -o out");
  EXPECT_THAT(statuses(), Each(Pair(testing::_, "Pass")));
}

TEST_F(Files, AModuleWithANewerExtensionIsSkippedByName) {
  write("new.spvasm", "OpCapability Shader\nOpCapability !60000\nOpExtension \"SPV_KHR_future\"\n");
  // The status is 1 because no test ran.
  EXPECT_THAT(run("spirv-as new.spvasm -o new.spv; lockstep run new.spv -t gcn -o out", 1),
              testing::HasSubstr("extension SPV_KHR_future"));
  EXPECT_EQ(statuses()["gcn/new.spv"], "Skip");
}

TEST_F(Files, BareShadersRunOnSeededInputs) {
  write("k.comp", kKernel);
  write("f.frag", kFragment);
  write("v.vert",
        "#version 450\nlayout(location = 0) in vec3 p;\nlayout(location = 0) out vec2 uv;\n"
        "void main() { gl_Position = vec4(p * 2 - 1, 1); uv = p.zx; }");
  run("glslangValidator -V k.comp -o k.spv && lockstep run k.comp k.spv f.frag v.vert --spec 4=3 "
      "-o out");
  EXPECT_THAT(statuses(), Each(Pair(testing::_, "Pass")));
  EXPECT_TRUE(exists("out/images/f.frag/colour.gcn.difference.png"));
  EXPECT_THAT(run("lockstep run k.comp -t gcn --reference none -v"),
              HasSubstr("compared with the referee alone"));
  EXPECT_THAT(run("lockstep run k.comp -t gcn --reference none --no-sanitize", 1),
              HasSubstr("nothing was checked"));
  const std::string trace = "lockstep trace k.comp -t gcn --invocation 1 --seed ";
  EXPECT_EQ(run(trace + "1"), run(trace + "1"));
  EXPECT_NE(run(trace + "1"), run(trace + "2"));
}

TEST_F(Files, OptionsChooseStageIncludesMacrosEntryPointAndConstants) {
  write("headers/value.h", "const uint kIncluded = 0x1200;\n");
  write("shader.glsl",
        "#version 450\n#include \"value.h\"\nlayout(constant_id = 7) const uint kChosen = 0;\n"
        "layout(binding = 0) buffer B { uint x; };\nvoid main() { x = kIncluded + DEFINED + "
        "kChosen; }\n");
  const std::string compile = "lockstep compile shader.glsl -t gcn ";
  EXPECT_THAT(run(compile + "--stage compute -I headers -D DEFINED=0x30 --spec 7=4 --entry main"),
              HasSubstr("0x1234"));
  EXPECT_THAT(run(compile, 2), HasSubstr("--stage"));
  EXPECT_THAT(run(compile + "--stage compute", 2), HasSubstr("shader.glsl:2:"));
  EXPECT_THAT(run(compile + "--stage compute -I headers -D DEFINED=0 --entry other", 2),
              HasSubstr("has main"));
}

TEST_F(Files, InvalidSpirvAndOversizedFilesAreRefused) {
  write("k.comp", kKernel);
  EXPECT_THAT(
      run("glslangValidator -V k.comp -o k.spv && truncate -s -8 k.spv && lockstep run k.spv", 1),
      HasSubstr("k.spv: "));
  EXPECT_THAT(run("truncate -s 3G big.amber; ulimit -v 2097152; lockstep run big.amber --reference "
                  "none --no-rerun",
                  1),
              HasSubstr("limit of 256 MiB"));
}

}  // namespace
}  // namespace lockstep::harness
