// What the referee calls undefined, each beside a twin that is not.
#include <filesystem>
#include <set>

#include "harness/judge/tests/scripts.h"
#include "support/file.h"

namespace lockstep::harness::judge {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// A line for each, which starts with "error" or "warning".
std::string findings_of(const script::Test& test) {
  Judge judge(test, devices());
  std::string text;
  for (const runner::Finding& finding : judge.findings())
    text += fmt::format("{} {}\n", finding.is_error ? "error" : "warning", describe(finding, test));
  return text;
}

struct Twins {
  const char* wrong;
  const char* right;
  const char* says;
};

void expect_twins(std::span<const Twins> cases, const std::string& start,
                  script::Test (*make)(const std::string&)) {
  for (const auto& [wrong, right, says] : cases) {
    EXPECT_THAT(findings_of(make(wrong)), AllOf(StartsWith(start), HasSubstr(says))) << wrong;
    EXPECT_EQ(findings_of(make(right)), "") << right;
  }
}

script::Test in_kernel(const std::string& body) { return kernel(body); }
script::Test in_triangle(const std::string& body) { return triangle(body); }

// One patch goes through all five stages.
script::Test in_stages(const std::string& control, const std::string& geometry) {
  const std::string text = fmt::format(R"([vertex shader]
#version 450
void main() {{}}
[tessellation control shader]
#version 450
#define I gl_InvocationID
layout(vertices = 3) out; layout(location = 0) out float x[];
void main() {{ gl_TessLevelOuter[I] = 1; {} }}
[tessellation evaluation shader]
#version 450
layout(triangles) in; layout(location = 0) in float x[];
void main() {{ gl_Position = vec4(gl_TessCoord.xy, x[2], 1); }}
[geometry shader]
#version 450
#define P gl_Position = gl_in[0].gl_Position
layout(triangles) in; layout(line_strip, max_vertices = 2) out;
void main() {{ {} }}
[fragment shader]
#version 450
layout(location = 0) out vec4 colour;
void main() {{ colour = vec4(1); }}
[test]
draw arrays PATCH_LIST 0 3
)",
                                       control, geometry);
  return script::parse_test(text, "t.vk_shader_test").value();
}

TEST(Stages, APatchsOutputsMustBeWrittenAndOrdered) {
  const Twins cases[] = {
      {"x[I] = 0;", "x[I] = 0; gl_TessLevelInner[0] = 1;", "used while it is unwritten"},
      {"if (I < 2) x[I] = 0; gl_TessLevelInner[0] = 1;",
       "if (I == 2) x[I] = 0; gl_TessLevelInner[0] = 1;", "used while it is unwritten"},
      {"x[I] = 1; gl_TessLevelInner[0] = x[0];",
       "x[I] = 1; barrier(); gl_TessLevelInner[0] = x[0];", "read of 'x' races"},
      {"x[I] = 0; gl_TessLevelInner[0] = 1 + I;",
       "gl_TessLevelInner[0] = 1; x[I] = gl_TessLevelInner[0];",
       "write of 'gl_TessLevelInner' races"}};
  expect_twins(cases, "", [](const std::string& body) {
    return in_stages(body, "P; EmitVertex(); gl_Position = gl_in[1].gl_Position; EmitVertex();");
  });
}

TEST(Stages, EachEmittedVertexNeedsRoomAndItsOwnOutputs) {
  const Twins cases[] = {
      {"P; EmitVertex(); EmitVertex();", "P; EmitVertex(); P; EmitVertex();", "unwritten"},
      {"for (int i = 0; i < 3; ++i) { P; EmitVertex(); }",
       "for (int i = 0; i < 2; ++i) { P; EmitVertex(); }", "more than the declared 2 vertices"}};
  expect_twins(cases, "", [](const std::string& body) {
    return in_stages("x[I] = 0; gl_TessLevelInner[0] = 1;", body);
  });
}

TEST(Races, AreFoundBetweenTheStagesOfADraw) {
  const auto findings = [](const char* vertex, const char* fragment) {
    return findings_of(triangle(fragment, "", "TRIANGLE_LIST", vertex));
  };
  EXPECT_THAT(findings("u[gl_VertexIndex] = 1;", "colour.r = u[2];"),
              AllOf(StartsWith("error"), HasSubstr("races with the write at line 5 by vertex 2")));
  EXPECT_THAT(findings("gl_PointSize = u[7];", "atomicAdd(u[7], 1);"), StartsWith("error"));
  EXPECT_EQ(findings("u[gl_VertexIndex] = 1;", "colour.r = u[3];"), "");
  EXPECT_EQ(findings("atomicAdd(u[7], 1);", "atomicAdd(u[7], 1);"), "");
}

TEST(Races, AreFoundInWhicheverOrderTheSidesRan) {
  const Twins cases[] = {
      {"s[l] = l; u[i] = s[l / 2];", "s[l] = l; barrier(); u[i] = s[l / 2];",
       "put barrier() between"},
      {"s[l] = l; barrier(); uint v = s[127 - l]; s[l] = v + 1; barrier(); u[i] = s[l];",
       "s[l] = l; barrier(); uint v = s[127 - l]; barrier(); s[l] = v + 1; u[i] = s[l];",
       "write of shared 's' races with the read at line 12 by invocation"},
      {"u[0] += i;", "atomicAdd(u[0], i);", "'u'"},
      {"u[l] = i;", "u[i] = i;", "no barrier orders workgroups"},
      {"u[i] = i; barrier(); f[i] = u[i ^ 1];",
       "u[i] = i; memoryBarrierBuffer(); barrier(); f[i] = u[i ^ 1];", "memoryBarrierBuffer()"},
      {"s[l] = l; u[i] = s[l ^ 1];", "s[l] = l; subgroupBarrier(); u[i] = s[l ^ 1];", "shared 's'"},
      {"s[l] = l; subgroupBarrier(); u[i] = s[l ^ 64];", "s[l] = l; barrier(); u[i] = s[l ^ 64];",
       "shared 's'"},
      {"if (l == 0) s[0] = 0; barrier(); atomicAdd(s[0], 1); u[i] = s[0];",
       "if (l == 0) s[0] = 0; barrier(); atomicAdd(s[0], 1); barrier(); u[i] = s[0];",
       "atomic access"},
  };
  expect_twins(cases, "error t.amber:12: memory.race", in_kernel);
}

TEST(Races, ReleasesAndAcquiresOrderWorkgroups) {
  const auto last_sums = [](const char* release, const char* acquire, const char* data) {
    return findings_of(
        kernel(fmt::format("{2}[i] = i; {0} barrier(); if (l == 0) {{ {0} s[0] = "
                           "atomicAdd(many[0].m[0], 1); {1} }} barrier();"
                           "if (s[0] == 1) {{ {1} f[l] = {2}[l] + {2}[l + 128]; }}",
                           release, acquire, data)));
  };
  constexpr char kFence[] = "memoryBarrierBuffer();";
  EXPECT_EQ(last_sums(kFence, kFence, "c"), "");
  EXPECT_THAT(last_sums("", kFence, "c"), HasSubstr("memory.race"));
  EXPECT_THAT(last_sums(kFence, "", "c"), HasSubstr("memory.race"));
  EXPECT_THAT(last_sums("groupMemoryBarrier();", kFence, "c"), HasSubstr("memory.race"));
  EXPECT_THAT(last_sums(kFence, kFence, "u"), HasSubstr("declare it coherent"));
}

TEST(Races, ASpinLockAndALookBackAreClean) {
  const auto locked = [](const char* acquire, const char* release) {
    return findings_of(kernel(fmt::format(
        "for (bool done = false; !done;) {{ if (atomicCompSwap(c[0], 0u, 1u, "
        "gl_ScopeDevice, gl_StorageSemanticsBuffer, {0}, 0, 0) == 0) {{"
        "c[1] += i; atomicStore(c[0], 0u, gl_ScopeDevice, {2}, {1}); done = true; }} }}",
        acquire, release, *release == '0' ? "0" : "gl_StorageSemanticsBuffer")));
  };
  EXPECT_EQ(locked("gl_SemanticsAcquire", "gl_SemanticsRelease"), "");
  EXPECT_THAT(locked("gl_SemanticsAcquire", "0"), HasSubstr("memory.race"));
  EXPECT_EQ(findings_of(kernel("if (l == 0) { uint g = gl_WorkGroupID.x, sum = 7; if (g != 0) {"
                               "while (atomicLoad(c[g - 1], gl_ScopeDevice, "
                               "gl_StorageSemanticsBuffer, gl_SemanticsAcquire) == 0) {}"
                               "sum += c[8 + g - 1]; } c[8 + g] = sum;"
                               "atomicStore(c[g], 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer, "
                               "gl_SemanticsRelease); }")),
            "");
}

TEST(Races, OnlyWarnIfAllStoreTheSameValue) {
  EXPECT_THAT(findings_of(kernel("s[0] = 5; u[i] = s[0]; u[255 - i * 0] = 5;")),
              AllOf(StartsWith("warning"), HasSubstr("the same value"), Not(HasSubstr("error"))));
  EXPECT_THAT(findings_of(kernel("u[0] = i < 255 ? 5 : 6;")),
              HasSubstr("error t.amber:12: memory.race"));
}

TEST(Races, AreFoundAmongFragments) {
  const Twins cases[] = {
      {"u[at.x] = at.y;", "u[at.y * 32 + at.x] = at.y;", "by pixel"},
      {"imageStore(image, at / 2, uvec4(at.x + 32 * at.y));",
       "imageAtomicAdd(image, at / 2, at.x);", "'image'"},
  };
  expect_twins(cases, "error t.amber:12: memory.race", in_triangle);
}

TEST(Races, DeletingABarrierOfTheProjectsOwnScriptsIsReported) {
  const std::string barrier = " barrier();";
  size_t deleted = 0;
  std::set<std::string> unreported;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("shaders")) {
    if (entry.path().extension() != ".amber") continue;
    const std::string text = read_text(entry.path());
    for (size_t at = 0; (at = text.find(barrier, at + 1)) != std::string::npos; ++deleted) {
      const std::string changed = std::string(text).replace(at, barrier.size(), ";");
      if (findings_of(script::parse_test(changed, entry.path()).value()).find("memory.race") ==
          std::string::npos)
        unreported.insert(fmt::format("{}:{}", entry.path().filename().string(),
                                      std::count(text.begin(), text.begin() + at, '\n') + 1));
    }
  }
  EXPECT_GE(deleted, 18);
  // Around these two, each invocation touches only its own element.
  EXPECT_THAT(unreported, testing::ElementsAre("negative_index_parts.amber:18",
                                               "subgroup_against_loops.amber:28"));
}

TEST(Indices, AreHeldToTheirArraysAndBuffers) {
  const Twins cases[] = {
      {"uint a[4] = {1, 2, 3, 4}; a[l & 3] = 0; u[i] = a[l & 4];",
       "uint a[4] = {1, 2, 3, 4}; u[i] = a[l & 3];",
       "index 4 is outside 'a', which has 4 elements (invocation 4,0,0)"},
      {"s[l + 1] = l;", "s[l] = l;", "index 128 is outside 's'"},
      {"u[i] = uvec2(1, 2)[l & 2];", "u[i] = uvec2(1, 2)[l & 1];", "index 2"},
      {"f[i] = x[256];", "f[i] = x[255];",
       "'x' is read up to byte 1028, and its buffer has 1024 bytes"},
      {"u[i + 0x40000000] = 1;", "u[i] = 1;", "huge index"},
      {"many[2 * gl_WorkGroupID.x].m[l] = 1;", "many[gl_WorkGroupID.x].m[l] = 1;",
       "array of descriptors 'many'"},
  };
  expect_twins(cases, "error t.amber:12: memory.out-of-bounds", in_kernel);
}

TEST(Indices, RobustnessCoversBuffersAlone) {
  constexpr char kRobust[] = "DEVICE_FEATURE robustBufferAccess";
  EXPECT_EQ(findings_of(kernel("f[i] = x[i + 200];", "", kRobust)), "");
  EXPECT_THAT(findings_of(kernel("s[l + 1] = l;", "", kRobust)), HasSubstr("memory.out-of-bounds"));
}

TEST(Indices, OfDescriptorsAreUniformOrSaySo) {
  const Twins cases[] = {
      {"many[l & 1].m[i] = 1;", "many[nonuniformEXT(l & 1)].m[i] = 1;", "nonuniformEXT"}};
  expect_twins(cases, "error t.amber:12: descriptor.non-uniform", in_kernel);
}

TEST(Barriers, AreReachedByAllAlike) {
  const Twins cases[] = {
      {"if (l < 100) barrier();", "if (gl_WorkGroupID.x == 0) barrier();",
       "only 100 of the workgroup's 128"},
      {"if (l == 7) return; barrier();", "barrier(); if (l == 7) return;", "only 127"},
      {"if (l < 64) { barrier(); } else { barrier(); }", "for (uint k = 0; k < 3; ++k) barrier();",
       "at another"},
  };
  expect_twins(cases, "error t.amber:12: barrier.incomplete", in_kernel);
}

TEST(OpenValues, WarnOnlyIfTheyReachAResult) {
  const Twins cases[] = {
      {"uint v; if (l > 3) v = l; u[i] = v;", "uint v; if (l > 3) v = l; u[i] = l > 3 ? v : 0;",
       "'v' is used while it is unwritten"},
      {"uint a[200]; a[l] = 1; u[i] = a[l + 1];", "uint a[200]; a[l] = 1; u[i] = a[l];",
       "'a' is used"},
      {"if (l < 9) s[l] = 1; barrier(); u[i] = s[l];",
       "if (l < 9) s[l] = 1; barrier(); u[i] = s[l % 9];", "shared 's'"},
      {"f[i] = sqrt(x[i] - 2);", "float r = sqrt(x[i] - 2); f[i] = x[i] > 2 && r < 9 ? r : 0;",
       "sqrt"},
      {"f[i] = acos(x[i]);", "f[i] = acos(x[i]); f[i] = 1;", "acos"},
      {"f[i] = pow(-x[i], 2);", "f[i] = pow(x[i] - 1, 2);", "negative base"},
      {"u[i] = 1u << l;", "u[i] = 1u << (l & 31);", "32 or more"},
      {"u[i] = uint(x[i] - 3);", "u[i] = uint(x[i] - 1.5);", "converted"},
      {"u[i] = 100 / l;", "u[i] = 100 / (l + 1);", "divided by zero"},
      {"u[i] = (int(l) - 9) % 4;", "u[i] = int(l) % 4;", "negative operand"},
      {"u[i] = bitfieldExtract(i, int(l & 31), 4);", "u[i] = bitfieldExtract(i, int(l & 15), 4);",
       "bit field"},
      {"bool b; if (!b) u[i] = 1;", "bool b; uint v = 0; if (b) v = 1; u[i] = 2;", "'b' is used"},
  };
  expect_twins(cases, "warning t.amber:12: value.undefined", in_kernel);
}

TEST(OpenValues, ADerivativeNeedsItsWholeQuad) {
  const Twins cases[] = {
      {"if (at.x % 2 == 0) colour.r = dFdx(uv.x);", "if (at.x < 16) colour.r = dFdx(uv.x);",
       "derivative"},
      {"if (at.x == 9) discard; colour.r = fwidth(uv.x);",
       "colour.r = fwidth(uv.x); if (at.x == 9) discard;", "discarded"},
  };
  expect_twins(cases, "warning t.amber:12: value.undefined", in_triangle);
}

TEST(OpenValues, MediumPrecisionHoldsSixteenBits) {
  const Twins cases[] = {
      {"mediump float v = x[i] * 2; f[i] = v * v;", "mediump float v = x[i] / 2; f[i] = v * v;",
       "65504"},
      {"mediump uint v = i * 2; u[i] = v * v;", "mediump uint v = i; u[i] = v * v;", "integer"},
  };
  expect_twins(cases, "warning t.amber:12: value.relaxed-range", in_kernel);
}

TEST(OpenValues, ACorrectReductionDoesNotDependOnTheSubgroupsSize) {
  const Twins cases[] = {
      {"uint sum = subgroupAdd(i); if (l % 32 == 0) u[i / 32] = sum;",
       "uint sum = subgroupAdd(i); if (subgroupElect()) atomicAdd(u[0], sum);", "'u' changes"},
      {"f[i] = subgroupMax(x[i]);",
       "float sum = subgroupAdd(x[i] / 7); if (subgroupElect()) s[gl_SubgroupID] = "
       "floatBitsToUint(sum); barrier();"
       "sum = 0; for (uint k = 0; k < gl_NumSubgroups; ++k) sum += uintBitsToFloat(s[k]); f[i] = "
       "sum;",
       "'f' changes"},
  };
  expect_twins(cases, "warning t.amber:12: value.subgroup-size", in_kernel);
}

TEST(InventedInputs, ExcuseOnlyWhatDependsOnThem) {
  const auto as_bare = [](const char* body) {
    script::Test test = kernel(body);
    test.has_invented_inputs = true;
    return findings_of(test);
  };
  for (const char* own :
       {"s[l] = l; u[i] = s[l / 2];", "s[l + 1] = l;", "if (l < 9) barrier();", "u[0] += l;"})
    EXPECT_THAT(as_bare(own), StartsWith("error")) << own;
  for (const char* given : {"s[uint(x[i])] = l;", "if (x[i] < 9) barrier();",
                            "u[uint(x[i]) / 2] = i;", "u[l] = i;", "f[i] = x[i + 1];"})
    EXPECT_THAT(as_bare(given), AllOf(StartsWith("warning"), Not(HasSubstr("error")))) << given;
}

}  // namespace
}  // namespace lockstep::harness::judge
