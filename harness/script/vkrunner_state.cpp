// The commands that set one member of a pipeline's fixed state.
#include <algorithm>
#include <cstddef>
#include <cstring>

#include "harness/script/vkrunner.h"
#include "harness/script/vulkan_names.h"
#include "support/bits.h"

namespace lockstep::harness::script {
namespace {

enum class Kind : uint8_t { kInteger, kReal, kBlendOp };

struct Property {
  std::string_view name;
  size_t offset;
  Kind kind = Kind::kInteger;
};

#define AT(member) offsetof(FixedState, member)
constexpr Property kProperties[] = {
    {"topology", AT(topology)},
    {"primitiveRestartEnable", AT(primitive_restart)},
    {"patchControlPoints", AT(patch_control_points)},
    {"depthClampEnable", AT(depth_clamp)},
    {"rasterizerDiscardEnable", AT(rasterizer_discard)},
    {"polygonMode", AT(polygon_mode)},
    {"cullMode", AT(cull_mode)},
    {"frontFace", AT(front_face)},
    {"depthBiasEnable", AT(depth_bias)},
    {"depthBiasConstantFactor", AT(depth_bias_constant), Kind::kReal},
    {"depthBiasClamp", AT(depth_bias_clamp), Kind::kReal},
    {"depthBiasSlopeFactor", AT(depth_bias_slope), Kind::kReal},
    {"lineWidth", AT(line_width), Kind::kReal},
    {"logicOpEnable", AT(logic_op_enable)},
    {"logicOp", AT(logic_op)},
    {"blendEnable", AT(blend.blendEnable)},
    {"srcColorBlendFactor", AT(blend.srcColorBlendFactor)},
    {"dstColorBlendFactor", AT(blend.dstColorBlendFactor)},
    {"colorBlendOp", AT(blend.colorBlendOp), Kind::kBlendOp},
    {"srcAlphaBlendFactor", AT(blend.srcAlphaBlendFactor)},
    {"dstAlphaBlendFactor", AT(blend.dstAlphaBlendFactor)},
    {"alphaBlendOp", AT(blend.alphaBlendOp), Kind::kBlendOp},
    {"colorWriteMask", AT(blend.colorWriteMask)},
    {"depthTestEnable", AT(depth_test)},
    {"depthWriteEnable", AT(depth_write)},
    {"depthCompareOp", AT(depth_compare)},
    {"depthBoundsTestEnable", AT(depth_bounds_test)},
    {"minDepthBounds", AT(min_depth_bounds), Kind::kReal},
    {"maxDepthBounds", AT(max_depth_bounds), Kind::kReal},
    {"stencilTestEnable", AT(stencil_test)},
    {"front.failOp", AT(front.failOp)},
    {"front.passOp", AT(front.passOp)},
    {"front.depthFailOp", AT(front.depthFailOp)},
    {"front.compareOp", AT(front.compareOp)},
    {"front.compareMask", AT(front.compareMask)},
    {"front.writeMask", AT(front.writeMask)},
    {"front.reference", AT(front.reference)},
    {"back.failOp", AT(back.failOp)},
    {"back.passOp", AT(back.passOp)},
    {"back.depthFailOp", AT(back.depthFailOp)},
    {"back.compareOp", AT(back.compareOp)},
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

bool VkRunnerReader::read_state() {
  const auto* property = std::ranges::find(kProperties, tokens_.peek(), &Property::name);
  if (property == std::end(kProperties)) return false;
  tokens_.word("a property");
  const uint32_t bits = property->kind == Kind::kReal ? float_bits(tokens_.real("a number"))
                        : property->kind == Kind::kBlendOp
                            ? static_cast<uint32_t>(read_blend_op(tokens_))
                            : read_constants(tokens_);
  std::memcpy(reinterpret_cast<char*>(&state_) + property->offset, &bits, sizeof(bits));
  return true;
}

}  // namespace lockstep::harness::script
