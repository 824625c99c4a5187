#include "harness/script/script.h"
#include "harness/script/bare/constants.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "harness/script/bare/bare.h"
#include "harness/script/common.h"
#include "harness/script/shaders/shaders.h"
#include "support/bits.h"
#include "support/file.h"

namespace lockstep::harness::script {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kKernel[] = "#version 450\nvoid main() {}\n";

script::Test amber(const std::string& body) {
  return parse_test("#!amber\n" + body, "t.amber").value();
}
script::Test vkrunner(const std::string& text) { return parse_test(text, "t.shader_test").value(); }

std::vector<uint32_t> words_of(const Bytes& bytes) {
  std::vector<uint32_t> words;
  for (size_t at = 0; at + 4 <= bytes.size(); at += 4) words.push_back(Field{}.load(&bytes[at]));
  return words;
}

std::vector<uint32_t> offsets_of(const DataType& type) {
  std::vector<uint32_t> offsets;
  for (const Field& field : type.fields) offsets.push_back(field.bit_offset / 8);
  offsets.push_back(type.stride);
  return offsets;
}

TEST(AmberBuffers, FollowTheLayoutRules) {
  // The offset of each value, and then the stride.
  const std::pair<const char*, std::vector<uint32_t>> cases[] = {
      {"float STD140", {0, 4}},
      {"float[] STD140", {0, 16}},
      {"vec3<int16>", {0, 2, 4, 8}},
      {"mat2x3<float>", {0, 4, 8, 16, 20, 24, 32}},
      {"mat2x2<float> STD140", {0, 4, 16, 20, 32}},
      {"B8G8R8_UNORM", {0, 1, 2, 3}},
      {"Inner", {0, 4, 8}},
      {"Outer STD430", {0, 4, 8, 16, 20, 24, 28, 32}},
      {"Outer STD140", {0, 16, 20, 32, 36, 40, 44, 48}},
      {"Placed", {8, 16, 20, 48, 52, 128}},
  };
  const std::string structs =
      "STRUCT Inner\n uint8 a\n float b\nEND\n"
      "STRUCT Outer\n int32 a\n Inner b\n vec3<float> c\n float d\nEND\n"
      "STRUCT Placed STRIDE 128\n float a OFFSET 8\n mat2x2<float> b MATRIX_STRIDE 32\nEND\n";
  for (const auto& [type, offsets] : cases) {
    EXPECT_EQ(
        offsets_of(
            amber(structs + "BUFFER b DATA_TYPE " + type + " SIZE 1 FILL 0").resources[0].type),
        offsets)
        << type;
  }
}

TEST(AmberBuffers, TakeEachInitializer) {
  const std::pair<const char*, std::vector<uint32_t>> cases[] = {
      {"int32 DATA 1 -1 # comment\n 0x10 END", {1, 0xffffffff, 16}},
      {"float DATA 1 -0.5 1e1 END", {0x3f800000, 0xbf000000, 0x41200000}},
      {"uint8 DATA 1 2 3 272 END", {0x10030201}},
      {"vec3<uint32> SIZE 2 FILL 7", {7, 7, 7, 0, 7, 7, 7, 0}},
      {"float SIZE 1 FILL 1", {0x3f800000}},
      {"int16 SIZE 4 SERIES_FROM 1 INC_BY -1", {0x00000001, 0xfffeffff}},
      {"float16 SIZE 2 SERIES_FROM 1.0 INC_BY 0.5", {0x3e003c00}},
      {"uint64 DATA 18446744073709551615 END", {0xffffffff, 0xffffffff}},
      {"A2B10G10R10_UNORM_PACK32 DATA 0xc00003ff END", {0xc00003ff}},
  };
  for (const auto& [text, words] : cases) {
    EXPECT_EQ(words_of(amber(std::string("BUFFER b DATA_TYPE ") + text).resources[0].contents),
              words)
        << text;
  }
}

TEST(AmberBuffers, LargeOnesAreFilledToo) {
  const script::Test test = amber(
      "BUFFER a DATA_TYPE uint32 SIZE 5000 SERIES_FROM 1 INC_BY 2\n"
      "BUFFER b DATA_TYPE uint32 SIZE 5000 FILL 7");
  EXPECT_EQ(words_of(test.resources[0].contents).at(4999), 9999);
  EXPECT_EQ(words_of(test.resources[1].contents), std::vector<uint32_t>(5000, 7));
}

TEST(AmberPipelines, DerivedOnesReplaceWhatTheyNameAndKeepTheRest) {
  const script::Test test = amber(std::string("SHADER compute s GLSL\n") + kKernel + R"(END
BUFFER a DATA_TYPE uint32 SIZE 4 FILL 0
BUFFER b DATA_TYPE uint32 SIZE 4 FILL 0
PIPELINE compute first
  ATTACH s SPECIALIZE 3 AS float 1.0
  BIND BUFFER a AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER a AS uniform DESCRIPTOR_SET 1 BINDING 0
END
DERIVE_PIPELINE second FROM first
  BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0
END
REPEAT 3
  RUN first 1 1 1
  RUN TIMED_EXECUTION second 2 3 4
END
RUN first 1 1 1)");
  ASSERT_EQ(test.pipelines.size(), 2);
  const Pipeline& second = test.pipelines[1];
  EXPECT_EQ(test[second.bindings[0].descriptors[0].resource].name, "b");
  EXPECT_EQ(second.bindings[1], test.pipelines[0].bindings[1]);
  EXPECT_THAT(second.stages[0].specializations, ElementsAre(Specialization{3, 4, 0x3f800000}));
  EXPECT_EQ(std::get<Repeat>(test.commands[0].action).length, 2);
  EXPECT_THAT(std::get<Dispatch>(test.commands[2].action).groups, ElementsAre(2, 3, 4));
}

TEST(AmberShaders, EndWhereALineStartsOrEndsWithEnd) {
  for (const char* ending : {"} END", "}\n  END # shader", "} // THE END\nEND"}) {
    EXPECT_EQ(amber(std::string("SHADER compute s GLSL\n#version 450\nvoid main() {") + ending +
                    "\nSAMPLER s")
                  .samplers.size(),
              1);
  }
}

TEST(VkRunner, LaysOutValuesAsItsManualShows) {
  const std::pair<const char*, std::vector<uint32_t>> cases[] = {
      {"push layout std140\npush uint 0 1 2", {1, 0, 0, 0, 2}},
      {"push uvec3 4 1 2 3 \\\n 4 5 6", {0, 1, 2, 3, 0, 4, 5, 6}},
      {"push mat2 0 0x1 0x2 0x3 0x4", {1, 2, 3, 4}},
      {"push layout row_major\npush mat2x3 0 0x1 0x2 0x3 0x4 0x5 0x6", {1, 4, 2, 5, 3, 6}},
      {"uniform f16vec2 0 1 -2", {0xc0003c00}},
  };
  for (const auto& [text, words] : cases) {
    const script::Test test = vkrunner(std::string("[compute shader]\n") + kKernel + "[test]\n" +
                                       text + "\ncompute 1 1 1");
    EXPECT_EQ(words_of(std::get<Dispatch>(test.commands[0].action).push_constants), words) << text;
  }
}

TEST(VkRunner, WritesOvertakeWorkThatNoProbeHasSubmitted) {
  const std::string text = std::string("[compute shader]\n") + kKernel +
                           "[test]\ncompute 1 1 1\nssbo 0 subdata int 0 1\nprobe ssbo int 0 0 == "
                           "1\nssbo 0 subdata int 0 2\n";
  const auto lines_of = [&](const char* path) {
    std::vector<uint32_t> lines;
    for (const Command& command : parse_test(text, path).value().commands)
      lines.push_back(command.line);
    return lines;
  };
  EXPECT_THAT(lines_of("t.shader_test"), ElementsAre(6, 5, 7, 8));
  EXPECT_THAT(lines_of("t.vkscript"), ElementsAre(5, 6, 7, 8));
}

TEST(VkRunner, SetsStateByNameAndJoinsSectionsOfOneStage) {
  const script::Test test = vkrunner(R"([require]
fbsize 8 4
vulkan 1.1
VK_KHR_multiview
logicOp
[vertex shader]
#version 450
vec4 place();
void main() { gl_Position = place(); }
[vertex shader]
#version 450
vec4 place() { return vec4(0); }
[test]
colorWriteMask VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_A_BIT
back.passOp VK_STENCIL_OP_INVERT
lineWidth 2.5
draw arrays instanced GL_LINES 1 2 3
relative probe rect rgb (0.25, 0.5, 0.5, 0.5) (0, 1, 0))");
  const FixedState& state = test.pipelines[0].state;
  EXPECT_EQ(state.blend.colorWriteMask, 9);
  EXPECT_EQ(state.back.passOp, VK_STENCIL_OP_INVERT);
  EXPECT_EQ(state.line_width, 2.5F);
  EXPECT_EQ(state.topology, VK_PRIMITIVE_TOPOLOGY_LINE_LIST);
  EXPECT_EQ(std::get<Draw>(test.commands[0].action).instance_count, 3);
  const VkRect2D area = std::get<ExpectColour>(test.commands[1].action).area;
  EXPECT_THAT((std::array<uint32_t, 3>{static_cast<uint32_t>(area.offset.x), area.extent.width,
                                       area.extent.height}),
              ElementsAre(2, 4, 2));
  EXPECT_EQ(test.requirements.api_version, VK_API_VERSION_1_1);
  EXPECT_THAT(test.requirements.features, ElementsAre("logicOp"));
  EXPECT_THAT(test.requirements.extensions, ElementsAre("VK_KHR_multiview"));
}

TEST(Formats, AreNumberedAndPackedAsInVulkan) {
  EXPECT_EQ(find_format("B8G8R8A8_SRGB")->format, VK_FORMAT_B8G8R8A8_SRGB);
  EXPECT_EQ(find_format("A2B10G10R10_SINT_PACK32")->format, VK_FORMAT_A2B10G10R10_SINT_PACK32);
  EXPECT_EQ(find_format("R16G16B16A16_SFLOAT")->format, VK_FORMAT_R16G16B16A16_SFLOAT);
  for (int format = VK_FORMAT_R4G4_UNORM_PACK8; format <= VK_FORMAT_B10G11R11_UFLOAT_PACK32;
       ++format) {
    EXPECT_NE(find_format(static_cast<VkFormat>(format)), nullptr) << format;
  }
  // Red is 1, green 2 and blue 0.5.
  const uint32_t texel = 0x3c0 | 0x400 << 11 | 0x1c0 << 22;
  std::array<double, 3> colour{};
  for (const Field& channel : find_format("B10G11R11_UFLOAT_PACK32")->planes[0].channels) {
    colour.at(channel.component) =
        channel.scaled(channel.load(reinterpret_cast<const uint8_t*>(&texel)));
  }
  EXPECT_THAT(colour, ElementsAre(1, 2, 0.5));
}

void expect_error(const std::string& text, const char* path, Error::Kind kind,
                  const char* message) {
  const auto test = parse_test(text, path);
  ASSERT_FALSE(test) << text;
  EXPECT_EQ(test.error().kind(), kind) << text;
  EXPECT_THAT(test.error().what(), HasSubstr(message));
}

TEST(Errors, ABindingThatIsMissingOrOfAnotherKindIsNamed) {
  const auto script = [](const std::string& binding) {
    return "#!amber\nSHADER compute s GLSL\n#version 450\n"
           "layout(binding = 1) buffer B { uint x; };\nlayout(binding = 2) buffer Unused { uint y; "
           "};\n"
           "void main() { x = 1; }\nEND\nBUFFER b DATA_TYPE uint32 DATA 0 END\n"
           "PIPELINE compute p\nATTACH s\nBIND BUFFER b AS " +
           binding + "\nEND\nRUN p 1 1 1";
  };
  EXPECT_TRUE(parse_test(script("storage_dynamic DESCRIPTOR_SET 0 BINDING 1 OFFSET 0"), "t.amber"));
  expect_error(script("storage DESCRIPTOR_SET 0 BINDING 0"), "t.amber", Error::Kind::kInvalid,
               "t.amber:13: shader 's' uses set 0, binding 1, where nothing is bound");
  expect_error(script("uniform DESCRIPTOR_SET 0 BINDING 1"), "t.amber", Error::Kind::kInvalid,
               "another kind of descriptor is bound: bind a storage buffer there");
}

TEST(Errors, NameTheFileTheLineAndTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"\nBUFER b", "t.amber:3: expected an AmberScript command"},
      {"BUFFER b DATA_TYPE int32 DATA\n1\n2.5 END",
       "t.amber:4: expected an integer, but found '2.5'"},
      {"BUFFER b DATA_TYPE vec2<float> DATA 1 2 3 END",
       "t.amber:2: the data of 'b' stops 1 values into"},
      {"BUFFER b DATA_TYPE float DATA 1", "t.amber:2: DATA has no END"},
      {"BUFFER b FORMAT R8\n", "t.amber:2: 'R8' is not a format"},
      {"SAMPLER s\nSAMPLER s", "t.amber:3: 's' is declared twice"},
      {"RUN p 1 1 1", "t.amber:2: no pipeline named 'p'"},
      {"BUFFER b DATA_TYPE int32 DATA 1 END\n\nEXPECT b IDX 4 EQ 1",
       "t.amber:4: this reaches byte 8 of 'b'"},
      {"SHADER compute s GLSL\n#version 450\nvoid main() {\n  oops;\n}\nEND", "t.amber:5:"},
      {"SHADER compute s SPIRV-ASM\nOpCapability Shader\nOpOops\nEND", "t.amber:4:"},
      {"SHADER compute s GLSL FILE absent.comp", "t.amber:2: absent.comp: cannot read"},
      {"SAMPLER s\n# lockstep: ignore absent",
       "t.amber:3: the test has no buffer or image named 'absent'"},
  };
  for (const auto& [text, message] : cases)
    expect_error(std::string("#!amber\n") + text, "t.amber", Error::Kind::kInvalid, message);
  expect_error("#!amber\rSAMPLER s\r", "T.AMBER", Error::Kind::kInvalid, "declares nothing");
  expect_error("SHADER", "t.amber", Error::Kind::kInvalid, "'#!amber' as the first line");
  expect_error("\n[tset]\n", "t.shader_test", Error::Kind::kInvalid,
               ":2: there is no section named [tset]");
  expect_error("[test]\ndepthCompareOp 8", "t.shader_test", Error::Kind::kInvalid,
               ":2: depthCompareOp cannot be 8");
  expect_error("[test]\ndraw rect 0 0 1 1", "t.shader_test", Error::Kind::kInvalid,
               ":2: the script has no [vertex shader]");
  expect_error("[test]\nprobe rgb (250, 0) (0, 0, 0)", "t.shader_test", Error::Kind::kInvalid,
               ":2: the area ends at (251, 1)");
}

TEST(Errors, NameWhatLockstepDoesNotRun) {
  const std::pair<const char*, const char*> cases[] = {
      {"SHADER miss s GLSL", "ray tracing"},
      {"SHADER compute s OPENCL-C", "OpenCL C"},
      {"SHADER compute s OPENCL-C", "OpenCL C"},
      {"BUFFER b FORMAT BC1_RGB_UNORM_BLOCK", "compressed format"},
  };
  for (const auto& [text, message] : cases)
    expect_error(std::string("#!amber\n") + text, "t.amber", Error::Kind::kUnsupported, message);
}

TEST(Limits, AreRefusedBeforeAnythingIsAllocated) {
  const std::pair<const char*, const char*> cases[] = {
      {"BUFFER b DATA_TYPE vec4<double> SIZE 4000000000 FILL 1", "limit of 256 MiB"},
      {"IMAGE i FORMAT R8_UNORM DIM_2D WIDTH 16385 HEIGHT 1", "limit of 16384"},
      {"IMAGE i FORMAT R64G64B64A64_UINT DIM_3D WIDTH 16384 HEIGHT 16384 DEPTH 16384",
       "limit of 256 MiB"},
      {"BUFFER a DATA_TYPE uint8 SIZE 268435456 SERIES_FROM 0 INC_BY 1\nBUFFER b DATA_TYPE uint8 "
       "SIZE 268435456 "
       "FILL 0\n"
       "BUFFER c DATA_TYPE uint8 SIZE 1 FILL 0",
       "limit of 512 MiB"},
      {"STRUCT s STRIDE 256\nuint8 x\nEND\n"
       "BUFFER b DATA_TYPE s WIDTH 16384 HEIGHT 16384 DEPTH 16384 LAYERS 16384 SERIES_FROM 0 "
       "INC_BY 1",
       "limit of 256 MiB"},
      {"IMAGE i FORMAT R8_UNORM DIM_2D_ARRAY WIDTH 1 HEIGHT 1 LAYERS 16385", "limit of 16384"},
      {"SHADER vertex v PASSTHROUGH\nPIPELINE graphics p\nATTACH v\nEND\n"
       "RUN p DRAW_GRID POS 0 0 SIZE 9 9 CELLS 1 1025",
       "t.amber:6: the number of rows is 1025, past the limit of 1024"},
      {"SHADER vertex v PASSTHROUGH\nBUFFER b DATA_TYPE uint8 SIZE 4097 FILL 0\n"
       "PIPELINE graphics p\nATTACH v\nBIND BUFFER b AS push_constant\nEND\nRUN p",
       "limit of 4096 bytes"},
      {"REPEAT 1000001\nEND", "limit of 1000000"},
      {"STRUCT a STRIDE 65536\nuint8 x\nEND\nSTRUCT b\na x\na y\nEND", "limit of 65536 bytes"},
  };
  for (const auto& [text, message] : cases)
    expect_error(std::string("#!amber\n") + text, "t.amber", Error::Kind::kInvalid, message);
  expect_error("[test]\npush int 4096 1", "t.shader_test", Error::Kind::kInvalid,
               "limit of 4096 bytes");
  expect_error("[test]\nssbo 0 268435457", "t.shader_test", Error::Kind::kInvalid,
               "limit of 256 MiB");
  expect_error("[require]\nfbsize 1 16385", "t.shader_test", Error::Kind::kInvalid,
               "limit of 16384");
  expect_error("[test]\nssbo 32:0 4", "t.shader_test", Error::Kind::kInvalid, "limit of 31");
}

TEST(Limits, ABareShadersDescriptorsAreRefusedBeforeTheyAreMade) {
  Shader shader{.name = "main",
                .stage = isa::Stage::kCompute,
                .source =
                    "#version 450\nlayout(binding = 0) uniform sampler all[2000000000];\n"
                    "void main() {}"};
  compile_shader(shader, {});
  EXPECT_THAT([&] { test_around(shader, {}); },
              testing::ThrowsMessage<Error>(HasSubstr("over 4096 descriptors")));
  EXPECT_THROW(pipeline_around({shader}, {}), Error);
}

TEST(Specializations, TakeTheTypeThatTheShaderDeclares) {
  Shader shader{.stage = isa::Stage::kCompute,
                .source = R"(#version 450
      layout(constant_id = 1) const int i = 0;
      layout(constant_id = 2) const float f = 0;
      layout(constant_id = 3) const bool b = false;
      layout(constant_id = 5) const double d = 0;
      layout(binding = 0) buffer B { double x; };
      void main() { x = b ? i : f * d; })",
                .file = "a.comp"};
  compile_shader(shader, {});
  const auto read = [&](std::vector<std::string> texts) {
    const LoadOptions options{.specializations = std::move(texts)};
    check_constant_ids({&shader, 1}, options, true);
    return specialize(shader, options);
  };
  const std::pair<const char*, Specialization> cases[] = {
      {"1=-2", {1, 4, 0xfffffffe}},
      {"1=0xfe", {1, 4, 0xfe}},
      {"2=2", {2, 4, float_bits(2.0F)}},
      {"2=0x3f000000", {2, 4, float_bits(0.5F)}},
      {"3=true", {3, 4, 1}},
      {"3=false", {3, 4, 0}},
      {"5=0.1", {5, 8, std::bit_cast<uint64_t>(0.1)}},
      {"5=2.0lf", {5, 8, std::bit_cast<uint64_t>(2.0)}},
  };
  for (const auto& [text, value] : cases) EXPECT_THAT(read({text}), ElementsAre(value)) << text;
  EXPECT_THAT(read({"1=1", "1=2"}), ElementsAre(Specialization{1, 4, 2}));
  for (const char* text : {"five", "x=1", "1=", "1=0.5", "1=0x100000000"})
    EXPECT_THROW(read({text}), Error) << text;
  EXPECT_THAT([&] { read({"4=1"}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("no constant has that id")));
}

// The readers alone: compiling each mutant's shaders would take a hundred times as long.
TEST(Readers, RefuseMangledScriptsWithTheirLine) {
  const std::string scripts[] = {read_text("shaders/graphics/stencil.amber"),
                                 read_text("shaders/images/explicit_lod.amber"),
                                 read_text("shaders/graphics/facing_and_flat.shader_test")};
  EXPECT_TRUE(rc::check([&] {
    const size_t which = *rc::gen::inRange<size_t>(0, std::size(scripts));
    std::string text = scripts[which];
    for (int edits = 0; edits < 3; ++edits) {
      const size_t at = *rc::gen::resize(100, rc::gen::inRange<size_t>(0, text.size()));
      text.replace(
          at, *rc::gen::inRange<size_t>(0, 12),
          *rc::gen::element<std::string>("", "0", "-1", " 99999999999 ", "\n", "\"", "\\", "END"));
    }
    script::Test test{.path = "t"};
    try {
      which < 2 ? read_amber(text, test) : read_vkrunner(text, Dialect::kVkRunner, test);
    } catch (const Error& error) {
      RC_ASSERT(std::string_view(error.what()).starts_with("t:"));
    }
  }));
}

}  // namespace
}  // namespace lockstep::harness::script
