#include "harness/fuzz/generate.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "harness/fuzz/statements.h"

namespace lockstep::harness::fuzz {
namespace {

using Kind = Type::Kind;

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
  Setting setting{.is_fragment = random.percent(30),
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
  setting.cell_percent = setting.is_fragment ? 0 : random.pick(std::array{2u, 2u, 10u, 35u});
  setting.uses_subgroups = !setting.is_fragment && random.percent(20);
  for (Table* table : {&setting.data, &setting.constants, &setting.texels})
    *table = make_table(random);
  return setting;
}

Machine run(const Setting& setting, const Statement& body) {
  Machine machine{{Value(1), Value(1), Value(4), Value(kCellCount), Value(kCellCount)}, ~Lanes()};
  for (unsigned lane = 0; lane < kInvocations; ++lane) {
    machine.storage[kId][0][lane] = lane;
    machine.storage[kWorkgroup][0][lane] =
        setting.is_fragment ? setting.constants[0][0] : lane / setting.workgroup_size;
  }
  body.execute(machine);
  return machine;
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
  text += R"(layout(binding = 0) readonly buffer Data { uvec4 data[]; };
layout(binding = 1) uniform Constants { uvec4 constants[16]; };
layout(binding = 2) uniform usampler2D texels;
)";
  if (setting.is_fragment) {
    return text + fmt::format(R"(layout(location = 0) out uvec4 result;
void main() {{
  uint id = uint(gl_FragCoord.y) * {}u + uint(gl_FragCoord.x);
  uint group = constants[0].x;
  uvec4 sum = uvec4(0u);
{}  result = sum;
}}
)",
                              kFrameWidth, body);
  }
  return text + fmt::format(R"(layout(binding = 3) buffer Results {{ uvec4 results[]; }};
layout(binding = 4) buffer Cells {{ uint cells[]; }};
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

constexpr std::string_view kBindings = R"(  ATTACH program
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER constants AS uniform DESCRIPTOR_SET 0 BINDING 1
  BIND BUFFER texels AS combined_image_sampler SAMPLER nearest DESCRIPTOR_SET 0 BINDING 2
)";

std::string pipeline_text(const Setting& setting) {
  if (setting.is_fragment) {
    return fmt::format(R"(SHADER vertex corners PASSTHROUGH
BUFFER results FORMAT R32G32B32A32_UINT
PIPELINE graphics pipeline
  ATTACH corners
{0}  BIND BUFFER results AS color LOCATION 0
  FRAMEBUFFER_SIZE {1} {2}
END
CLEAR pipeline
RUN pipeline DRAW_RECT POS 0 0 SIZE {1} {2}
)",
                       kBindings, kFrameWidth, kInvocations / kFrameWidth);
  }
  return fmt::format(R"(BUFFER results DATA_TYPE vec4<uint32> SIZE {} FILL 0
BUFFER cells DATA_TYPE uint32 SIZE {} FILL 0
BUFFER totals DATA_TYPE uint32 SIZE {} FILL 0
PIPELINE compute pipeline
{}  BIND BUFFER results AS storage DESCRIPTOR_SET 0 BINDING 3
  BIND BUFFER cells AS storage DESCRIPTOR_SET 0 BINDING 4
  BIND BUFFER totals AS storage DESCRIPTOR_SET 0 BINDING 5
END
RUN pipeline {} 1 1
)",
                     kInvocations, kInvocations * kCellCount, kCellCount, kBindings,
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
  if (setting.is_fragment) return by_invocation("results", kSum);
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
  const Statement body = Statements(random, setting).body();
  return fmt::format("#!amber\n{} from seed {}.\nSHADER {} program GLSL\n{}END\n{}{}{}",
                     kMadeByFuzz, seed, setting.is_fragment ? "fragment" : "compute",
                     shader_text(setting, body.text), inputs_text(setting), pipeline_text(setting),
                     expectations_text(setting, run(setting, body)));
}

}  // namespace lockstep::harness::fuzz
