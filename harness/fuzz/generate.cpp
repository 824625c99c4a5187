#include "harness/fuzz/generate.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "harness/fuzz/control_flow.h"

namespace lockstep::harness::fuzz {
namespace {

using Kind = Type::Kind;

constexpr unsigned kFrameHeight = kInvocations / kFrameWidth;

Table make_table(Random& random) {
  Table table;
  for (auto& row : table) {
    for (uint32_t& word : row) {
      word = random.bits();
      if (random.percent(25))
        word = random.pick(std::array<uint32_t, 4>{0, word % 8, 0x80000000, 0xffffffff});
    }
  }
  return table;
}

Setting choose_setting(Random& random) {
  using enum isa::Stage;
  const unsigned share = random.below(100);
  Setting setting{.stage = share < 30   ? kFragment
                           : share < 42 ? kVertex
                                        : kCompute,
                  .workgroup_size = 16u << random.below(4),
                  .types = {kUint}};
  constexpr std::array<std::pair<Type, unsigned>, 9> kChances{{{{Kind::kInt, 32}, 60},
                                                               {{Kind::kFloat, 32}, 60},
                                                               {{Kind::kUint, 16}, 30},
                                                               {{Kind::kInt, 16}, 20},
                                                               {{Kind::kFloat, 16}, 25},
                                                               {{Kind::kUint, 64}, 20},
                                                               {{Kind::kInt, 64}, 12},
                                                               {{Kind::kUint, 8}, 10},
                                                               {{Kind::kInt, 8}, 8}}};
  for (const auto& [type, chance] : kChances) {
    if (random.percent(chance)) setting.types.push_back(type);
  }
  setting.widest = random.pick(std::array{1u, 2u, 3u, 4u, 4u});
  setting.uniform_percent = random.pick(std::array{5u, 25u, 60u});
  setting.memory_percent = random.pick(std::array{3u, 10u, 30u});
  setting.cell_percent = !setting.is_compute() ? 0 : random.pick(std::array{2u, 2u, 10u, 35u});
  setting.uses_subgroups = setting.is_compute() && random.percent(20);
  setting.uses_addresses = random.percent(12);
  setting.uses_varying = setting.is_fragment() && random.percent(50);
  setting.is_crowded = random.percent(6);
  if (setting.is_crowded) setting.widest = 4;
  for (Table* table : {&setting.data, &setting.constants, &setting.texels})
    *table = make_table(random);
  return setting;
}

// When the texture is stretched over the frame.
std::array<unsigned, 2> texel_under(unsigned pixel) {
  return {pixel % kFrameWidth * kTextureSize / kFrameWidth,
          pixel / kFrameWidth * kTextureSize / kFrameHeight};
}

Machine run(const Setting& setting, const Statement& body) {
  Machine machine{{Value(1), Value(1), Value(4), Value(kCellCount), Value(kCellCount)}, ~Lanes()};
  for (unsigned lane = 0; lane < kInvocations; ++lane) {
    machine.storage[kId][0][lane] = lane;
    machine.storage[kWorkgroup][0][lane] =
        setting.is_compute() ? lane / setting.workgroup_size : setting.constants[0][0];
    const auto [x, y] = texel_under(lane);
    for (unsigned c = 0; c < 4 && setting.uses_varying; ++c)
      machine.storage[kSum][c][lane] = setting.texels[x + kTextureSize * y][c];
  }
  body.execute(machine);
  for (unsigned lane = 0; lane < kInvocations && setting.uses_varying; ++lane) {
    for (unsigned c = 0; c < 2; ++c) machine.storage[kSum][c][lane] ^= texel_under(lane)[c];
  }
  return machine;
}

std::string declarations_text(const Setting& setting) {
  const std::string shared = R"(layout(binding = 1) uniform Constants { uvec4 constants[16]; };
layout(binding = 2) uniform usampler2D texels;
)";
  if (setting.uses_addresses) {
    return R"(#extension GL_EXT_buffer_reference : require
layout(buffer_reference) readonly buffer Data { uvec4 rows[]; };
layout(buffer_reference) buffer Cells { uint words[]; };
layout(binding = 0) readonly buffer Addresses { Data to_data; Cells to_cells; };
#define data to_data.rows
#define cells to_cells.words
)" + shared;
  }
  return "layout(binding = 0) readonly buffer Data { uvec4 data[]; };\n" + shared +
         (setting.is_compute() ? "layout(binding = 4) buffer Cells { uint cells[]; };\n" : "");
}

std::string shader_text(const Setting& setting, const std::string& body) {
  std::string text = R"(#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
)";
  if (setting.uses_subgroups) {
    text += R"(#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
// The built-in is mediump, and glslang would pass that on to the arithmetic around it.
highp uint lane = gl_SubgroupInvocationID;
)";
  }
  text += declarations_text(setting);
  if (setting.stage == isa::Stage::kVertex) {
    return text + fmt::format(R"(layout(location = 0) flat out uvec4 result;
void main() {{
  uint id = uint(gl_VertexIndex);
  gl_Position = vec4((vec2(id % {0}u, id / {0}u) * 2.0 + 1.0) / vec2({0}, {1}) - 1.0, 0.0, 1.0);
  gl_PointSize = 1.0;
  uint group = constants[0].x;
  uvec4 sum = uvec4(0u);
{2}  result = sum;
}}
)",
                              kFrameWidth, kFrameHeight, body);
  }
  if (setting.is_fragment()) {
    const bool varies = setting.uses_varying;
    return text +
           fmt::format(R"({}layout(location = 0) out uvec4 result;
void main() {{
  uint id = uint(gl_FragCoord.y) * {}u + uint(gl_FragCoord.x);
  uint group = constants[0].x;
  uvec4 sum = {};
{}  result = sum{};
}}
)",
                       varies ? "layout(location = 0) in vec2 place;\n" : "", kFrameWidth,
                       varies ? "texture(texels, place)" : "uvec4(0u)", body,
                       varies ? fmt::format(" ^ uvec4(place * {}.0, 0, 0)", kTextureSize) : "");
  }
  return text + fmt::format(R"(layout(binding = 3) buffer Results {{ uvec4 results[]; }};
layout(binding = 5) buffer Totals {{ uint totals[]; }};
layout(local_size_x = {0}) in;
shared uint common_words[{0}];
void main() {{
  uint id = gl_GlobalInvocationID.x;
  uint group = gl_WorkGroupID.x;
  uvec4 sum = uvec4(0u);
{1}  results[id] = sum;
}}
)",
                            setting.workgroup_size, body);
}

std::string inputs_text(const Setting& setting) {
  const auto words = [](const Table& table) {
    std::string text;
    for (const auto& row : table) text += fmt::format(" {}", fmt::join(row, " "));
    return text;
  };
  return fmt::format(R"(BUFFER data DATA_TYPE vec4<uint32> DATA{} END
BUFFER constants DATA_TYPE vec4<uint32> DATA{} END
IMAGE texels DATA_TYPE vec4<uint32> DIM_2D WIDTH {size} HEIGHT {size} DATA{} END
SAMPLER nearest
)",
                     words(setting.data), words(setting.constants), words(setting.texels),
                     fmt::arg("size", kTextureSize));
}

// The stage that a vertex or fragment program is paired with.
constexpr char kPartnerOfVertex[] = R"(SHADER fragment partner GLSL
#version 450
layout(location = 0) flat in uvec4 given;
layout(location = 0) out uvec4 result;
void main() { result = given; }
END
)";
constexpr char kPartnerOfFragment[] = R"(SHADER vertex partner GLSL
#version 450
layout(location = 0) in vec4 corner;
layout(location = 0) out vec2 place;
void main() {
  gl_Position = corner;
  place = corner.xy * 0.5 + 0.5;
}
END
)";

std::string pipeline_text(const Setting& setting) {
  const std::string bindings = fmt::format(R"(  ATTACH program
  BIND BUFFER {} AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER constants AS uniform DESCRIPTOR_SET 0 BINDING 1
  BIND BUFFER texels AS combined_image_sampler SAMPLER nearest DESCRIPTOR_SET 0 BINDING 2
)",
                                           setting.uses_addresses ? "addresses" : "data");
  std::string addresses;
  if (setting.uses_addresses) {
    addresses =
        "BUFFER addresses DATA_TYPE uint64 SIZE 2 FILL 0\nSTORE_ADDRESS data IN addresses IDX 0\n";
    if (setting.is_compute()) addresses += "STORE_ADDRESS cells IN addresses IDX 8\n";
  }
  if (!setting.is_compute()) {
    return fmt::format(
        R"({}BUFFER results FORMAT R32G32B32A32_UINT
{}PIPELINE graphics pipeline
  ATTACH partner
{}  BIND BUFFER results AS color LOCATION 0
  FRAMEBUFFER_SIZE {} {}
END
CLEAR pipeline
RUN pipeline {}
)",
        setting.is_fragment() ? kPartnerOfFragment : kPartnerOfVertex, addresses, bindings,
        kFrameWidth, kFrameHeight,
        setting.is_fragment()
            ? fmt::format("DRAW_RECT POS 0 0 SIZE {} {}", kFrameWidth, kFrameHeight)
            : fmt::format("DRAW_ARRAY AS POINT_LIST START_IDX 0 COUNT {}", kInvocations));
  }
  return fmt::format(R"(BUFFER results DATA_TYPE vec4<uint32> SIZE {} FILL 0
BUFFER cells DATA_TYPE uint32 SIZE {} FILL 0
BUFFER totals DATA_TYPE uint32 SIZE {} FILL 0
{}PIPELINE compute pipeline
{}  BIND BUFFER results AS storage DESCRIPTOR_SET 0 BINDING 3
  BIND BUFFER cells AS storage DESCRIPTOR_SET 0 BINDING 4
  BIND BUFFER totals AS storage DESCRIPTOR_SET 0 BINDING 5
END
RUN pipeline {} 1 1
)",
                     kInvocations, kInvocations * kCellCount, kCellCount, addresses, bindings,
                     kInvocations / setting.workgroup_size);
}

std::string expectations_text(const Setting& setting, const Machine& machine) {
  const auto by_invocation = [&](const char* buffer, Slot slot) {
    std::vector<int64_t> words;
    for (unsigned lane = 0; lane < kInvocations; ++lane) {
      for (const Component& component : machine.storage[slot])
        words.push_back(machine.discarded[lane] ? 0 : component[lane]);
    }
    return fmt::format("EXPECT {} IDX 0 EQ {}\n", buffer, fmt::join(words, " "));
  };
  if (!setting.is_compute()) return by_invocation("results", kSum);
  std::vector<int64_t> totals;
  for (const Component& shares : machine.storage[kTotals]) {
    totals.push_back(kUint.wrap(std::accumulate(shares.begin(), shares.end(), int64_t{0})));
  }
  return by_invocation("results", kSum) + by_invocation("cells", kCells) +
         fmt::format("EXPECT totals IDX 0 EQ {}\n", fmt::join(totals, " "));
}

}  // namespace

std::string generate_script(uint64_t seed) {
  Random random(seed);
  const Setting setting = choose_setting(random);
  const Statement body = make_body(random, setting);
  return fmt::format(
      "#!amber\n{} from seed {}.\n{}SHADER {} program GLSL\n{}END\n{}{}{}", kMadeByFuzz, seed,
      setting.uses_addresses ? "DEVICE_FEATURE BufferDeviceAddressFeatures.bufferDeviceAddress\n"
                             : "",
      isa::name(setting.stage), shader_text(setting, body.text), inputs_text(setting),
      pipeline_text(setting), expectations_text(setting, run(setting, body)));
}

}  // namespace lockstep::harness::fuzz
