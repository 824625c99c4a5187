// Shaders as people publish them.
#include "harness/tests/program.h"
#include "support/error.h"

namespace lockstep::harness {
namespace {

struct Sample {
  const char* name;
  const char* file;
  const char* text;  // Its result depends on the macro GAIN.
};

constexpr Sample kSamples[] = {
    {"HlslCompute", "sum.hlsl", R"(
cbuffer Settings : register(b0) { uint bias; };
StructuredBuffer<uint> source : register(t0);
RWStructuredBuffer<uint> sums : register(u0);
groupshared uint tile[64];
[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID, uint local : SV_GroupIndex) {
  tile[local] = source[id.x];
  GroupMemoryBarrierWithGroupSync();
  sums[id.x] = tile[63 - local] * GAIN + bias;
})"},
    {"HlslPixel", "tint.frag", R"(
Texture2D picture : register(t0);
SamplerState filtering : register(s0);
float4 tint;
struct Pixel { float4 position : SV_Position; float2 uv : TEXCOORD0; };
float4 shade(Texture2D t, float2 uv) { return t.Sample(filtering, uv); }
float4 main(Pixel pixel) : SV_Target { return shade(picture, pixel.uv) * tint * GAIN; })"},
    {"HlslVertex", "move_vs.hlsl", R"(
struct Out { float4 position : SV_Position; float3 normal : NORMAL; };
Out main(float3 p : POSITION, float3 n : NORMAL) {
  Out o;
  o.position = float4(p.xy * 2 - 1, p.z, 1);
  o.normal = n * GAIN;
  return o;
})"},
    {"OpenGl330", "light.fs", R"(#version 330 core
in vec3 normal;
in vec2 uv;
out vec4 colour;
uniform vec3 direction;
uniform sampler2D sampler;
struct Material { sampler2D diffuse; float shininess; };
uniform Material material;
void main() {
  vec4 sample = texture(sampler, uv) + texture(material.diffuse, uv) * material.shininess;
  colour = sample * dot(normal, direction) * GAIN;
})"},
    {"OpenGl430Compute", "scale.comp", R"(#version 430
layout(local_size_x = 32) in;
layout(std430, binding = 0) buffer Data { uint data[]; };
layout(binding = 0) uniform usampler2D table;
uniform uint step;
void main() {
  data[gl_GlobalInvocationID.x] += step * GAIN + texelFetch(table, ivec2(1), 0).x;
})"},
    {"OpenGlBindings", "copy.comp", R"(#version 430
layout(local_size_x = 8) in;
layout(r32ui, binding = 0) uniform uimage2D picture;
layout(std430, binding = 0) buffer Data { uint data[]; };
void main() {
  data[gl_GlobalInvocationID.x] = imageLoad(picture, ivec2(gl_LocalInvocationID.xy)).x * GAIN;
})"},
    {"OpenGl110", "fixed.vert", R"(
varying vec3 shade;
void main() {
  shade = gl_NormalMatrix * gl_Normal * float(GAIN);
  gl_TexCoord[1] = gl_TexCoord[0] = gl_MultiTexCoord0;
  gl_Position = ftransform();
})"},
    {"WebGl1", "old.frag", R"(#extension GL_OES_standard_derivatives : require
#ifdef GL_ES
precision highp float;
#else
#error not WebGL
#endif
uniform sampler2D texture;
varying vec2 uv;
mat2 transpose(mat2 m) { return mat2(m[0][0], m[1][0], m[0][1], m[1][1]); }
void main() {
  gl_FragData[0] = texture2D(texture, transpose(mat2(0, 1, 1, 0)) * uv) * float(GAIN);
})"},
    {"WebGl2", "new.vert", R"(#version 300 es
in vec2 position;
out float fade;
uniform float time;
void main() {
  fade = time * float(GAIN + gl_InstanceID);
  gl_Position = vec4(position * 2. - 1., 0, 1);
})"},
    {"Shadertoy", "toy.glsl", R"(// There is no main() here.
void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  vec2 uv = fragCoord / iResolution.xy;
  fragColor = texture(iChannel0, uv) + vec4(uv, iTime, iMouse.x) * float(GAIN);
})"},
};

class Dialect : public ProgramTest, public testing::WithParamInterface<Sample> {};

TEST_P(Dialect, PassesAndFailsWithAPlantedFault) {
  const std::string name = std::string("shaders/") + GetParam().file;
  write(name, GetParam().text);
  run("lockstep run shaders -D GAIN=2 -o out");
  EXPECT_THAT(statuses(),
              testing::AllOf(testing::SizeIs(3), testing::Each(testing::Pair(testing::_, "Pass"))));
  shell("lockstep run shaders -D GAIN=3 -t gcn --reference none --dump wrong");
  run("lockstep run shaders -D GAIN=2 -t gcn --override wrong --no-rerun -o out", 1);
  EXPECT_EQ(statuses()["gcn/" + name], "Fail");
}

INSTANTIATE_TEST_SUITE_P(, Dialect, testing::ValuesIn(kSamples),
                         [](const auto& test) { return test.param.name; });

using Sources = ProgramTest;

TEST_F(Sources, AScriptMayHoldHlsl) {
  write("a.amber", R"(#!amber
SHADER compute s HLSL
RWStructuredBuffer<uint> values : register(u1);
[numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) { values[i] *= 3; }
END
BUFFER values DATA_TYPE uint32 DATA 1 2 END
PIPELINE compute p
  ATTACH s
  BIND BUFFER values AS storage DESCRIPTOR_SET 0 BINDING 1
END
RUN p 1 1 1
EXPECT values IDX 0 EQ 3 6
)");
  run("lockstep run a.amber --reference none");
}

TEST_F(Sources, OpenGlLinksStagesByName) {
  write("a.vert",
        "#version 330\nin vec4 p; out vec3 first; out float second;\n"
        "void main() { gl_Position = p; first = p.xyz * 5; second = p.w * 7; }");
  const auto code_with = [&](const std::string& inputs) {
    write("a.frag", "#version 330\n" + inputs + "out vec4 c; void main() { c = vec4(second); }");
    return run("lockstep compile a.vert --link a.frag -t gcn");
  };
  EXPECT_EQ(code_with("in float second;"), code_with("in vec3 first; in float second;"));
}

TEST_F(Sources, AShaderForVulkanMayNotMixKindsInABinding) {
  write("a.comp",
        "#version 450\nlayout(set = 0, binding = 0, r32ui) uniform uimage2D picture;\n"
        "layout(set = 0, binding = 0) buffer B { uint x; };\n"
        "void main() { x = imageLoad(picture, ivec2(0)).x; }");
  EXPECT_THAT(run("lockstep run a.comp -t gcn", 1), HasSubstr("resources of two kinds"));
}

TEST_F(Sources, AnEntryPointOfHlslMustExist) {
  write("a.hlsl", "float4 PS() : SV_Target { return 1; }\n");
  EXPECT_THAT(run("lockstep compile a.hlsl -t gcn --stage fragment", 2), HasSubstr("--entry"));
  run("lockstep compile a.hlsl -t gcn --stage fragment --entry PS");
}

TEST_F(Sources, ALineDirectiveNamesThePlaceOfFaultsAndErrors) {
  write("a.amber",
        kernel_script("inputs[i + __LINE__ - 400]", "", "\n#line 500 \"material.glsl\""));
  EXPECT_THAT(run("lockstep run a.amber -t gcn --reference none", 1),
              AllOf(HasSubstr("material.glsl:500: "), HasSubstr("byte 400 ")));
  EXPECT_THAT(shell("lockstep trace a.amber -t gcn --invocation 0").output,
              HasSubstr("material.glsl:500: results[i] = "));
  write("b.comp", "#version 450\n#line 70 \"a.glsl\"\n\n#line 7\nvoid main() { x = 1; }\n");
  EXPECT_THAT(run("lockstep compile b.comp -t gcn", 2), HasSubstr("a.glsl:7: 'x'"));
}

TEST_F(Sources, NamesAndCommentsNeedNotBeAscii) {
  for (const std::string padding : {"", "a", "ab", "abc"}) {
    const std::string folder = padding + "試験/";
    write(folder + "ü.h", "#include \"ä.h\"\n// " + padding + "ß");
    write(folder + "ä.h", "uniform float gain;\n");
    write(folder + "é.frag",
          "#include \"ü.h\"\nvoid main() { gl_FragColor = vec4(gain); } // " + padding + "é");
    write(folder + "ö.amber", kernel_script("inputs[i + 100]", ""));
    run("lockstep compile -t gcn " + folder + "é.frag");
    EXPECT_THAT(run("lockstep run -t gcn --reference none " + folder + "ö.amber", 1),
                HasSubstr("ö.amber:10: "));
  }
}

TEST_F(Sources, OtherLanguagesGetTheCommandThatMakesSpirv) {
  write("a.slang", "[shader(\"compute\")] [numthreads(1, 1, 1)] void main() {}\n");
  write("a.wgsl", "@compute @workgroup_size(1) fn main() {}\n");
  EXPECT_THAT(run("lockstep compile a.slang -t gcn", 2), HasSubstr("slangc a.slang"));
  EXPECT_THAT(run("lockstep run a.wgsl -t gcn", 1), HasSubstr("naga a.wgsl"));
}

TEST_F(Sources, WhatWouldTakeMinutesIsRefusedByName) {
  const std::string block =
      "#version 450\nlayout(binding = 0) buffer B { uint n; uint a[900000], b[900000]; };\n";
  std::string loops;
  for (int i = 0; i < 1000; ++i) loops += "for (uint i = 0; i < n; ++i) ";
  const std::pair<std::string, const char*> cases[] = {
      {"void main() { uint own[900000] = a; n = own[n]; }", "limit of 16384 elements"},
      {"void main() { n = uint(a == b); }", "limit of 16384 elements"},
      {"uint f(uint x[900000]) { return x[n]; } void main() { n = f(a); }", "limit of 16384"},
      {"const int k = (1 << 7) + 2; void main() { uint x[k][k], y[k][k]; n = uint(x != y); }",
       "limit of 16384"},
      {"struct S { uint[20000] v; }; layout(binding = 1) buffer C { S s[]; } c;"
       "void main() { S own = c.s[n]; n = own.v[n]; }",
       "limit of 16384"},
      {"void main() { " + loops + "++a[0]; }", "limit of 128"}};
  for (const auto& [code, limit] : cases) {
    write("a.comp", block + code);
    EXPECT_THAT(run("lockstep compile a.comp -t gcn", 2), HasSubstr(limit));
  }
  write("a.comp", block + R"(uint f(uint a) { return a + 1; }
void main() {
  { uint x = 1, b = f(a[n]); n = x + b; }
  if (a[0] == b[1]) n += a.length();
})");
  run("lockstep compile a.comp -t gcn");
  for (const std::string& body : {std::string(9000, '{'), loops}) {
    write("a.hlsl", "[numthreads(1, 1, 1)] void main() {" + body);
    EXPECT_THAT(run("lockstep compile a.hlsl -t gcn", 2), HasSubstr("limit of 255"));
  }
}

TEST_F(Sources, ScriptsMeanWhatTheyDoInTheirOwnRunners) {
  write("tests/srgb.shader_test", R"([require]
framebuffer R8G8B8A8_SRGB
[test]
clear color 0.5 0.5 0.5 0.5
clear
probe all rgba 0.7354 0.7354 0.7354 0.5
)");
  write("tests/octal.shader_test", R"([require]
subgroup_size 16
[compute shader]
#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(binding = 0) buffer O { uint size; };
void main() { size = gl_SubgroupSize; }
[test]
ssbo 0 4
compute 1 1 1
probe ssbo uint 0 0 == 020
)");
  write("tests/repeat.amber", R"(#!amber
SHADER vertex v PASSTHROUGH
SHADER fragment f GLSL
#version 450
void main() {}
END
BUFFER colour FORMAT R8G8B8A8_UNORM
PIPELINE graphics p
  ATTACH v
  ATTACH f
  BIND BUFFER colour AS color LOCATION 0
END
REPEAT 2
  CLEAR p
  CLEAR_COLOR p 255 0 0 255
END
EXPECT colour IDX 0 0 SIZE 4 4 EQ_RGBA 255 0 0 255
)");
  EXPECT_THAT(run("lockstep run tests -t gen --reference none"), HasSubstr("Pass: 3,"));
}

}  // namespace
}  // namespace lockstep::harness
