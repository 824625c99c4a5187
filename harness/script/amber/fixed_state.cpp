#include "harness/script/amber/fixed_state.h"

#include "harness/script/vulkan_names.h"

namespace lockstep::harness::script::amber {

void read_depth(Tokens& tokens, FixedState& state) {
  const auto named_real = [&](std::string_view name) {
    tokens.expect(name);
    return static_cast<float>(tokens.real("a number"));
  };
  while (tokens.next_in_block("DEPTH")) {
    if (tokens.accept("TEST")) {
      state.depth_test = read_switch(tokens);
    } else if (tokens.accept("WRITE")) {
      state.depth_write = read_switch(tokens);
    } else if (tokens.accept("CLAMP")) {
      state.depth_clamp = read_switch(tokens);
    } else if (tokens.accept("COMPARE_OP")) {
      state.depth_compare = static_cast<VkCompareOp>(tokens.enumerator(kCompareOps));
    } else if (tokens.accept("BOUNDS")) {
      // As in Amber, this sets the bounds and leaves their test off.
      state.min_depth_bounds = named_real("min");
      state.max_depth_bounds = named_real("max");
    } else if (tokens.accept("BIAS")) {
      state.depth_bias = VK_TRUE;
      state.depth_bias_constant = named_real("constant");
      state.depth_bias_clamp = named_real("clamp");
      state.depth_bias_slope = named_real("slope");
    } else {
      tokens.unexpected("TEST, WRITE, COMPARE_OP, CLAMP, BOUNDS, BIAS or END");
    }
  }
}

void read_stencil(Tokens& tokens, FixedState& state) {
  const size_t faces = tokens.choice({"front", "back", "front_and_back"});
  const auto set = [&]<class Member>(Member VkStencilOpState::* member, uint32_t value) {
    if (faces != 1) state.front.*member = static_cast<Member>(value);
    if (faces != 0) state.back.*member = static_cast<Member>(value);
  };
  while (tokens.next_in_block("STENCIL")) {
    if (tokens.accept("TEST")) {
      state.stencil_test = read_switch(tokens);
    } else if (tokens.accept("FAIL_OP")) {
      set(&VkStencilOpState::failOp, tokens.enumerator(kStencilOps));
    } else if (tokens.accept("PASS_OP")) {
      set(&VkStencilOpState::passOp, tokens.enumerator(kStencilOps));
    } else if (tokens.accept("DEPTH_FAIL_OP")) {
      set(&VkStencilOpState::depthFailOp, tokens.enumerator(kStencilOps));
    } else if (tokens.accept("COMPARE_OP")) {
      set(&VkStencilOpState::compareOp, tokens.enumerator(kCompareOps));
    } else if (tokens.accept("COMPARE_MASK")) {
      set(&VkStencilOpState::compareMask, tokens.integer("the mask"));
    } else if (tokens.accept("WRITE_MASK")) {
      set(&VkStencilOpState::writeMask, tokens.integer("the mask"));
    } else if (tokens.accept("REFERENCE")) {
      set(&VkStencilOpState::reference, tokens.integer("the reference"));
    } else {
      tokens.unexpected("a stencil option, such as TEST or PASS_OP, or END");
    }
  }
}

void read_blend(Tokens& tokens, VkPipelineColorBlendAttachmentState& blend) {
  VkBlendFactor* const factors[] = {&blend.srcColorBlendFactor, &blend.dstColorBlendFactor,
                                    &blend.srcAlphaBlendFactor, &blend.dstAlphaBlendFactor};
  blend.blendEnable = VK_TRUE;
  while (tokens.next_in_block("BLEND")) {
    if (tokens.accept("COLOR_OP")) {
      blend.colorBlendOp = read_blend_op(tokens);
    } else if (tokens.accept("ALPHA_OP")) {
      blend.alphaBlendOp = read_blend_op(tokens);
    } else {
      const size_t which = tokens.choice(
          {"SRC_COLOR_FACTOR", "DST_COLOR_FACTOR", "SRC_ALPHA_FACTOR", "DST_ALPHA_FACTOR"});
      *factors[which] = static_cast<VkBlendFactor>(tokens.enumerator(kBlendFactors));
    }
  }
}

void read_viewport(Tokens& tokens, VkViewport& viewport) {
  viewport = {.maxDepth = 1};
  viewport.x = tokens.real("the viewport's x");
  viewport.y = tokens.real("the viewport's y");
  tokens.expect("SIZE");
  viewport.width = tokens.real("the viewport's width");
  viewport.height = tokens.real("the viewport's height");
  if (!(viewport.width > 0)) tokens.fail("the viewport's width must be above zero");
  while (!tokens.at_end_of_statement()) {
    float& depth =
        tokens.choice({"MIN_DEPTH", "MAX_DEPTH"}) == 0 ? viewport.minDepth : viewport.maxDepth;
    depth = tokens.real("a depth");
  }
}

}  // namespace lockstep::harness::script::amber
