#include "harness/script/vkrunner/fixed_state.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "harness/script/vulkan_names.h"
#include "support/bits.h"

namespace lockstep::harness::script::vkrunner {
namespace {

enum class Kind : uint8_t { kInteger, kReal, kBlendOp };

constexpr uint32_t kAny = UINT32_MAX;

struct Property {
  std::string_view name;
  size_t offset;
  uint32_t most = kAny;
  Kind kind = Kind::kInteger;
};

#define AT(member) offsetof(FixedState, member)
constexpr Property kProperties[] = {
    {"topology", AT(topology), VK_PRIMITIVE_TOPOLOGY_PATCH_LIST},
    {"primitiveRestartEnable", AT(primitive_restart), VK_TRUE},
    {"patchControlPoints", AT(patch_control_points)},
    {"depthClampEnable", AT(depth_clamp), VK_TRUE},
    {"rasterizerDiscardEnable", AT(rasterizer_discard), VK_TRUE},
    {"polygonMode", AT(polygon_mode), VK_POLYGON_MODE_POINT},
    {"cullMode", AT(cull_mode), VK_CULL_MODE_FRONT_AND_BACK},
    {"frontFace", AT(front_face), VK_FRONT_FACE_CLOCKWISE},
    {"depthBiasEnable", AT(depth_bias), VK_TRUE},
    {"depthBiasConstantFactor", AT(depth_bias_constant), kAny, Kind::kReal},
    {"depthBiasClamp", AT(depth_bias_clamp), kAny, Kind::kReal},
    {"depthBiasSlopeFactor", AT(depth_bias_slope), kAny, Kind::kReal},
    {"lineWidth", AT(line_width), kAny, Kind::kReal},
    {"logicOpEnable", AT(logic_op_enable), VK_TRUE},
    {"logicOp", AT(logic_op), VK_LOGIC_OP_SET},
    {"blendEnable", AT(blend.blendEnable), VK_TRUE},
    {"srcColorBlendFactor", AT(blend.srcColorBlendFactor), VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA},
    {"dstColorBlendFactor", AT(blend.dstColorBlendFactor), VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA},
    {"colorBlendOp", AT(blend.colorBlendOp), kAny, Kind::kBlendOp},
    {"srcAlphaBlendFactor", AT(blend.srcAlphaBlendFactor), VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA},
    {"dstAlphaBlendFactor", AT(blend.dstAlphaBlendFactor), VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA},
    {"alphaBlendOp", AT(blend.alphaBlendOp), kAny, Kind::kBlendOp},
    {"colorWriteMask", AT(blend.colorWriteMask), 0xf},
    {"depthTestEnable", AT(depth_test), VK_TRUE},
    {"depthWriteEnable", AT(depth_write), VK_TRUE},
    {"depthCompareOp", AT(depth_compare), VK_COMPARE_OP_ALWAYS},
    {"depthBoundsTestEnable", AT(depth_bounds_test), VK_TRUE},
    {"minDepthBounds", AT(min_depth_bounds), kAny, Kind::kReal},
    {"maxDepthBounds", AT(max_depth_bounds), kAny, Kind::kReal},
    {"stencilTestEnable", AT(stencil_test), VK_TRUE},
    {"front.failOp", AT(front.failOp), VK_STENCIL_OP_DECREMENT_AND_WRAP},
    {"front.passOp", AT(front.passOp), VK_STENCIL_OP_DECREMENT_AND_WRAP},
    {"front.depthFailOp", AT(front.depthFailOp), VK_STENCIL_OP_DECREMENT_AND_WRAP},
    {"front.compareOp", AT(front.compareOp), VK_COMPARE_OP_ALWAYS},
    {"front.compareMask", AT(front.compareMask)},
    {"front.writeMask", AT(front.writeMask)},
    {"front.reference", AT(front.reference)},
    {"back.failOp", AT(back.failOp), VK_STENCIL_OP_DECREMENT_AND_WRAP},
    {"back.passOp", AT(back.passOp), VK_STENCIL_OP_DECREMENT_AND_WRAP},
    {"back.depthFailOp", AT(back.depthFailOp), VK_STENCIL_OP_DECREMENT_AND_WRAP},
    {"back.compareOp", AT(back.compareOp), VK_COMPARE_OP_ALWAYS},
    {"back.compareMask", AT(back.compareMask)},
    {"back.writeMask", AT(back.writeMask)},
    {"back.reference", AT(back.reference)},
};
#undef AT

uint32_t constant_value(const Tokens& tokens, std::string_view word) {
  if (word == "true" || word == "VK_TRUE") return VK_TRUE;
  if (word == "false" || word == "VK_FALSE") return VK_FALSE;
  for (unsigned c = 0; c < 4; ++c) {
    if (word == fmt::format("VK_COLOR_COMPONENT_{}_BIT", "RGBA"[c])) return 1U << c;
  }
  for (const EnumNames& names : {kTopologies, kPolygonModes, kCullModes, kFrontFaces, kCompareOps,
                                 kStencilOps, kLogicOps, kBlendFactors}) {
    if (!word.starts_with(names.prefix)) continue;
    if (const auto value = names.find(word)) return *value;
  }
  return tokens.to_integer(word, "a Vulkan constant or its value");
}

// Constants joined by `|`.
uint32_t read_constants(Tokens& tokens) {
  uint32_t value = 0;
  do {
    for (std::string_view words = tokens.word("a value"); !words.empty();) {
      const std::string_view word = words.substr(0, words.find('|'));
      if (!word.empty()) value |= constant_value(tokens, word);
      words.remove_prefix(std::min(word.size() + 1, words.size()));
    }
  } while (!tokens.at_end_of_statement());
  return value;
}

}  // namespace

bool read_state(Tokens& tokens, FixedState& state) {
  const auto* property = std::ranges::find(kProperties, tokens.peek(), &Property::name);
  if (property == std::end(kProperties)) return false;
  tokens.word("a property");
  const uint32_t bits = property->kind == Kind::kReal ? float_bits(tokens.real("a number"))
                        : property->kind == Kind::kBlendOp
                            ? static_cast<uint32_t>(read_blend_op(tokens))
                            : read_constants(tokens);
  if (bits > property->most)
    tokens.fail("{} cannot be {}: give one of its Vulkan constants", property->name, bits);
  std::memcpy(reinterpret_cast<char*>(&state) + property->offset, &bits, sizeof(bits));
  return true;
}

}  // namespace lockstep::harness::script::vkrunner
