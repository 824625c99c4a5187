// lockstep stats, report and profile.
#include <fmt/format.h>

#include "harness/stats/figures.h"
#include "harness/tests/program.h"

namespace lockstep::harness {
namespace {

class Cycles : public ProgramTest {
 protected:
  stats::Table table(const std::string& name) const { return stats::from_json(read(name), name); }
};

TEST_F(Cycles, TheFileIsTheSameForAnyWorkersThreadsHostAndFolder) {
  run("cp -r \"$SOURCE/shaders\" . && lockstep stats shaders -j1 -o a.json");
  run("LOCKSTEP_HOST_VECTORS=avx2 LOCKSTEP_THREADS=3 lockstep stats \"$SOURCE/shaders\" -j3 -o "
      "b.json");
  run("LOCKSTEP_HOST_VECTORS=portable LOCKSTEP_THREADS=1 lockstep stats \"$PWD/shaders/\" -o "
      "c.json");
  run("cmp a.json b.json && cmp a.json c.json");
}

TEST_F(Cycles, TheDebugSwitchesRegressWhereverTheyChangeTheCode) {
  run("lockstep stats \"$SOURCE/shaders\" -o plain.json");
  const stats::Table plain = table("plain.json");
  for (const std::string debug : {"full-nop", "full-sync", "spill-all"}) {
    run("lockstep stats \"$SOURCE/shaders\" -o slow.json --debug " + debug);
    EXPECT_THAT(run("lockstep report plain.json slow.json", 1),
                HasSubstr("cp -- slow.json plain.json"));
    for (const auto& [key, slow] : table("slow.json")) {
      const auto grew = [&, &key = key, &slow = slow](const char* figure) {
        return slow.figures.at(figure) > plain.at(key).figures.at(figure);
      };
      EXPECT_TRUE(slow.code == plain.at(key).code || grew("cycles") || grew("estimated_cycles") ||
                  grew("nops"))
          << debug << " on " << key.text();
    }
  }
}

// A square of 96 pixels at `place`, which samples a large texture at `where`.
std::string textured_square(std::string_view place, std::string_view where, unsigned levels = 1) {
  return fmt::format(R"(#!amber
IMAGE image FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 1024 HEIGHT 1024 MIP_LEVELS {2} FILL 0
SAMPLER filter MAG_FILTER linear MIN_FILTER linear MAX_LOD 10.0
BUFFER target FORMAT R8G8B8A8_UNORM
SHADER vertex vs GLSL
#version 450
layout(location = 0) out vec2 uv;
void main() {{
  uv = vec2(0x32 >> gl_VertexIndex & 1, 0x2c >> gl_VertexIndex & 1);
  gl_Position = vec4(uv * 0.75 + {0}, 0, 1);
}}
END
SHADER fragment fs GLSL
#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D image;
void main() {{ color = texture(image, {1}); }}
END
PIPELINE graphics main
  ATTACH vs
  ATTACH fs
  FRAMEBUFFER_SIZE 256 256
  BIND BUFFER image AS combined_image_sampler SAMPLER filter DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER target AS color LOCATION 0
END
RUN main DRAW_ARRAY AS TRIANGLE_LIST START_IDX 0 COUNT 6
)",
                     place, where, levels);
}

TEST_F(Cycles, ADrawPaysForItsTexelsWhereverTheyAre) {
  write("plain.amber", textured_square("-0.5", "uv"));
  write("moved.amber", textured_square("-0.375", "uv"));
  write("mipmaps.amber", textured_square("-0.5", "uv", 11));
  write("near.amber", textured_square("-0.5", "uv * (uv.y > 2 ? 1 : 0.1)"));
  write("top.amber", textured_square("-0.5", "uv * (uv.y < 0.25 ? 1 : 0.1)"));
  write("bottom.amber", textured_square("-0.5", "uv * (uv.y > 0.75 ? 1 : 0.1)"));
  run("lockstep stats . -o a.json");
  const stats::Table figures = table("a.json");
  for (const isa::Target target : isa::kDefaultTargets) {
    const auto cycles = [&](const std::string& script) {
      return static_cast<double>(
          figures.at({script + ".amber:main.frag", target}).figures.at("cycles"));
    };
    EXPECT_NEAR(cycles("moved") / cycles("plain"), 1, 0.05) << name(target);
    EXPECT_LT(cycles("mipmaps"), cycles("plain") / 2) << name(target);
    EXPECT_GT(cycles("top"), 2 * cycles("near")) << name(target);
    EXPECT_GT(cycles("bottom"), 2 * cycles("near")) << name(target);
  }
}

TEST_F(Cycles, ShadersWithoutScriptsArePairedAndRawCodeIsEstimated) {
  write("x.vert",
        "#version 450\nlayout(location = 0) out float v;\nvoid main() { v = gl_VertexIndex; "
        "gl_Position = vec4(v); }\n");
  write("x.frag",
        "#version 450\nlayout(location = 0) in float v;\nlayout(location = 0) out vec4 c;\nvoid "
        "main() { c = vec4(v); }\n");
  run("lockstep compile x.frag --link x.vert -t gcn -o x.bin && lockstep stats . x.bin -t gcn -o "
      "out.json");
  const stats::Table all = table("out.json");
  ASSERT_EQ(all.size(), 3);
  const auto figure = [&](const char* name) {
    return all.at({name, isa::Target::kGcn}).figures.at("estimated_cycles");
  };
  EXPECT_GT(figure("x.vert"), 0);
  EXPECT_EQ(figure("x.frag"), figure("x.bin"));
}

TEST_F(Cycles, EveryShaderOfAFolderHasANameOfItsOwn) {
  write("a.amber", kPassing);
  run("lockstep run a.amber -t gcn --reference none --dump code && mkdir 'my dir' && cd 'my dir' "
      "&& "
      "for name in é 'l\\350' 'l\\351'; do cp ../code/*/*.spv \"$(printf $name).spv\"; done");
  run("lockstep stats 'my dir' -t gcn -o out.json");
  std::vector<std::string> names;
  for (const auto& [key, entry] : table("out.json")) names.push_back(key.shader);
  EXPECT_THAT(names, testing::UnorderedElementsAre("my dir/é.spv", "my dir/l\\xe8.spv",
                                                   "my dir/l\\xe9.spv"));
}

TEST_F(Cycles, AScriptThatBreaksIsLost) {
  write("a.amber", kPassing);
  write("b.amber", kPassing);
  run("lockstep stats . -t gen -o old.json");
  write("b.amber", kFailing);
  EXPECT_THAT(run("lockstep stats . -t gen -o new.json", 1), HasSubstr("failed gen/b.amber"));
  EXPECT_THAT(run("lockstep report old.json new.json", 1), HasSubstr("lost gen/b.amber"));
  run("lockstep report old.json a.amber", 2);
}

TEST_F(Cycles, AProfileChargesLinesAndWritesATimeline) {
  write("a.amber", kPassing);
  EXPECT_THAT(run("lockstep profile a.amber -t gcn -o a.gcn.trace.json"),
              testing::ContainsRegex("[0-9]+ wait +[0-9]+ +10 +results\\[i\\]"));
  EXPECT_THAT(read("a.gcn.trace.json"), AllOf(HasSubstr("traceEvents"), HasSubstr("s_waitcnt")));
}

}  // namespace
}  // namespace lockstep::harness
