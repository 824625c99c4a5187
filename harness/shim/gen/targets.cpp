#include "harness/shim/gen/targets.h"

#include "emu/gen/fixed_function.h"
#include "emu/texture/texture.h"
#include "harness/shim/fixed_function.h"
#include "isa/gen/descriptors.h"

namespace lockstep::harness::shim::gen {
namespace {

using namespace isa::gen::state;
using namespace emu::raster;

// The chip's numbers, in the order of each enumeration.
constexpr uint8_t kBlendFactors[] = {17, 1,  2, 18, 5, 21, 3,  19, 4, 20,
                                     7,  23, 8, 24, 6, 9,  25, 10, 26};
constexpr uint8_t kBlendOps[] = {0, 1, 2, 3, 4};
constexpr uint8_t kCompareOps[] = {1, 2, 3, 4, 5, 6, 7, 0};
constexpr uint8_t kStencilOps[] = {0, 1, 2, 3, 4, 7, 5, 6};
constexpr uint8_t kDepthFormatNumbers[] = {1, 3, 5};
constexpr std::array kDepthFormats{isa::kDepth32, isa::kDepth24, isa::kDepth16};

BlendEquation equation(Packet entry, const blend::Equation& fields) {
  const auto factor = [&](isa::Field field) {
    return decode_listed<BlendFactor>(entry[field], kBlendFactors, "the blend factor");
  };
  return {factor(fields.source), factor(fields.destination),
          decode_listed<BlendOp>(entry[fields.function], kBlendOps, "the blend function")};
}

isa::CompareOp compare_op(uint32_t function) {
  return decode_listed<isa::CompareOp>(function, kCompareOps, "the compare function");
}

const depth::Buffers& buffers_of(const State& state) {
  return depth::kBuffers[state.model.encoding];
}

bool is_bound(const State& state, const depth::Buffer& buffer) {
  return state[buffer.extent.type] != depth::kNullType && raw(state.address(buffer.address)) != 0;
}

isa::ImageView depth_view(const State& state, isa::Format format, const depth::Buffer& buffer) {
  const depth::Extent& extent = buffer.extent;
  isa::ImageView view{.address = state.address(buffer.address),
                      .extent = {state[extent.width] + 1, state[extent.height] + 1},
                      .samples = 1u << state[sf::kSamples],
                      .base_level = state[extent.lod],
                      .base_layer = state[extent.first_layer],
                      .layers = state[extent.last_layer] + 1,
                      .format = format};
  view.image_levels = view.base_level + 1;
  view.image_layers = view.base_layer + view.layers;
  isa::gen::lay_out_depth_stencil(view, state[buffer.pitch], state[buffer.slice_pitch], state.model,
                                  {state[buffer.tile_mode], state[buffer.tail_start]});
  return view;
}

StencilFace stencil_face(const State& state, const depth::StencilFields& fields) {
  const auto op = [&](isa::Field field) {
    return decode_listed<StencilOp>(state[field], kStencilOps, "the stencil operation");
  };
  const bool writes =
      state.has(depth::kStencilWrite) && state.has(buffers_of(state).stencil.writable);
  return {.fail = op(fields.fail),
          .pass = op(fields.pass),
          .depth_fail = op(fields.depth_fail),
          .compare = compare_op(state[fields.function]),
          .compare_mask = static_cast<uint8_t>(state[fields.test_mask]),
          .write_mask = static_cast<uint8_t>(writes ? state[fields.write_mask] : 0),
          .reference = static_cast<uint8_t>(state[fields.reference])};
}

}  // namespace

void set_color_state(const State& state, Draw& draw) {
  const Packet common = state.pointed_at(kBlendStatePointers, 0, 1);
  require_value(common[blend::kAlphaTest], 0, "BLEND_STATE's Alpha Test Enable");
  draw.rasterization.alpha_to_coverage = common[blend::kAlphaToCoverage] != 0;
  draw.rasterization.alpha_to_one = common[blend::kAlphaToOne] != 0;
  if (!state.has(ps::kHasWriteableTarget)) return;

  for_each_bit(
      emu::gen::written_render_targets(*draw.fragment.shader, state.model), [&](unsigned index) {
        ColorTarget target{.index = index,
                           .view = emu::gen::render_target(state.memory, draw.fragment, index)};
        if (!target.view.format) return;
        const Packet entry = state.pointed_at(kBlendStatePointers, 1 + index * blend::kEntryDwords,
                                              blend::kEntryDwords);
        for (unsigned c = 0; c < 4; ++c)
          target.write_mask &= ~(entry[blend::kWriteDisable[c]] << c);
        target.blend = entry[blend::kEnable] != 0;
        if (target.blend) {
          target.color = target.alpha = equation(entry, blend::kColor);
          if (common[blend::kIndependentAlpha] != 0) target.alpha = equation(entry, blend::kAlpha);
          const Packet constants = state.pointed_at(kCcStatePointers, blend::kConstantsDword, 4);
          std::ranges::transform(constants.body, draw.blend_constants.begin(), bits_float);
        }
        if (entry[blend::kLogicOpEnable] != 0) draw.logic_op = logic_op_of(entry[blend::kLogicOp]);
        draw.colors.push_back(target);
      });
}

// ANV starts a multisample control surface so, and always clears the whole of a view.
void clear_fast(const State& state) {
  const isa::gen::SurfaceState words =
      emu::gen::bound_surface(state.memory, state.bindings(ps::kUnit), 0);
  const isa::ImageView view = isa::gen::decode_render_target(words);
  const emu::texture::Surface surface(view, state.memory.find(view.address));
  if (surface.empty()) invalid("the target of a fast clear is not all mapped");
  emu::texture::Texel color{};
  std::ranges::copy(std::span(words).subspan(blend::kClearColorDword), color.begin());
  const auto& level = surface.levels[0];
  for (uint32_t slice = 0; slice < surface.layers * surface.samples; ++slice) {
    for (uint32_t texel = 0; texel < level.extent.width * level.extent.height; ++texel) {
      emu::texture::pack_texel(
          surface.format, color,
          surface.base + surface.offset_of(level, texel % level.extent.width,
                                           texel / level.extent.width, slice / surface.samples,
                                           slice % surface.samples));
    }
  }
}

DepthStencil depth_stencil(const State& state) {
  DepthStencil tests;
  const depth::Buffers& buffers = buffers_of(state);
  // The chip writes depth even with the test off.
  tests.write = state.has(depth::kWrite) && state.has(buffers.depth.writable);
  if ((tests.write || state.has(depth::kTest) || state.has(depth::kBoundsTest)) &&
      is_bound(state, buffers.depth)) {
    require_value(state[depth::kHiz], 0, "Hierarchical Depth Buffer Enable");
    const auto format =
        decode_listed<unsigned>(state[buffers.format], kDepthFormatNumbers, "the depth format");
    tests.depth = depth_view(state, kDepthFormats[format], buffers.depth);
    if (state.has(depth::kBoundsTest))
      tests.bounds = {state.real(depth::kLeastBound), state.real(depth::kGreatestBound)};
    if (state.has(depth::kTest)) tests.compare = compare_op(state[depth::kFunction]);
  }
  if ((!buffers.has_stencil || state.has(*buffers.has_stencil)) &&
      is_bound(state, buffers.stencil) && state.has(depth::kStencilTest)) {
    tests.stencil = depth_view(state, isa::kStencil8, buffers.stencil);
    tests.front = stencil_face(state, depth::kFront);
    tests.back = state.has(depth::kDoubleSided) ? stencil_face(state, depth::kBack) : tests.front;
  }
  return tests;
}

}  // namespace lockstep::harness::shim::gen
