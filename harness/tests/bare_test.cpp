// The inputs that a bare shader gets must show up wrong code, and must not make right code look
// bad.
#include "harness/tests/program.h"

namespace lockstep::harness {
namespace {

class Bare : public ProgramTest {
 protected:
  // It passes with every instruction run, and fails with the code that -D BUG gives.
  void expect_caught(const std::string& name, const std::string& source) {
    write(name, "#version 450\n#ifndef BUG\n#define BUG 0\n#endif\n" + source);
    const std::string command = "lockstep run -t gcn --no-rerun -o out " + name;
    EXPECT_THAT(run(command), HasSubstr("100% of the instructions ran"));
    EXPECT_EQ(statuses()["gcn/" + name], "Pass");
    run(command + " -D BUG=1 --dump bug --reference none");
    EXPECT_THAT(run(command + " --override bug", 1), HasSubstr("differs from"));
  }
};

TEST_F(Bare, APositionFarOutOfViewIsCompared) {
  expect_caught("far.vert", R"(layout(binding = 0) uniform Camera { mat4 transform; };
layout(location = 0) in vec3 p;
void main() { gl_Position = transform * vec4(p + (BUG == 1 ? 1003.0 : 1000.0), 1); })");
}

TEST_F(Bare, OutputsThatCancelAreEachCompared) {
  expect_caught("pair.vert", R"(layout(location = 0) in vec2 p;
layout(location = 0) out float a;
layout(location = 1) out float b;
void main() {
  gl_Position = vec4(p, 0, 1);
  a = p.x + (BUG == 1 ? 4.0 : 2.0);
  b = p.y - (BUG == 1 ? 4.0 : 2.0);
})");
}

TEST_F(Bare, PointSizesAndClipDistancesAreCompared) {
  expect_caught("clip.vert", R"(layout(location = 0) in vec3 p;
void main() {
  gl_Position = vec4(p, 1);
  gl_PointSize = p.y;
  gl_ClipDistance[0] = p.x - (BUG == 1 ? 40.0 : 20.0);
})");
}

TEST_F(Bare, DepthIsCompared) {
  expect_caught("depth.frag", R"(layout(location = 0) in vec2 uv;
void main() { gl_FragDepth = uv.x * (BUG == 1 ? 0.3 : 0.4); })");
}

TEST_F(Bare, EachCaseOfAUniformIsTaken) {
  expect_caught("modes.frag", R"(layout(push_constant) uniform Push { int mode; float far; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() {
  switch (mode) {
    case 0: colour = uv.xyxy; break;
    case 17: colour = uv.yyxx; break;
    case 300: colour = uv.xxyy * (BUG == 1 ? 3.0 : 5.0); break;
    default: colour = far > 500.0 ? uv.xxxy : uv.yyyx;
  }
})");
}

TEST_F(Bare, SizesFitTheDispatchAndIndicesTheirArrays) {
  expect_caught("grid.comp", R"(layout(local_size_x = 10, local_size_y = 10) in;
layout(binding = 0) uniform Sizes { uint width, height, taps; float weights[5]; };
layout(binding = 1) readonly buffer In { float values[]; };
layout(binding = 2) writeonly buffer Out { float sums[]; };
void main() {
  uvec2 p = gl_GlobalInvocationID.xy;
  if (p.x >= width || p.y >= height) return;
  float sum = 0;
  for (uint i = 0; i < taps; ++i) sum += weights[i] * sqrt(values[p.y * width + p.x + i]);
  sums[p.y * width + p.x] = sum * (BUG == 1 ? 3.0 : 5.0);
})");
}

TEST_F(Bare, AShaderThatLeavesNoTraceIsNoPass) {
  write("a.frag", R"(#version 450
layout(location = 0) in float x;
layout(location = 0) out vec4 colour;
void main() {
  if (sin(x) < 2) discard;
  colour = vec4(x);
})");
  EXPECT_THAT(run("lockstep run a.frag -t gcn -o out", 1), HasSubstr("do not depend on it"));
  EXPECT_EQ(statuses()["gcn/a.frag"], "Warn");
}

TEST_F(Bare, TheValidationLayerAcceptsTheRewrittenShaders) {
  EXPECT_THAT(run("VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation lockstep run -t none --cache "
                  "none --record kept "
                  "$SOURCE/examples/*.vert $SOURCE/examples/*.frag $SOURCE/examples/*.comp"),
              Not(HasSubstr("Validation Error")));
}

}  // namespace
}  // namespace lockstep::harness
