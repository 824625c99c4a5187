#include "harness/shim/gen/rasterization.h"

#include "emu/raster/samples.h"
#include "harness/shim/fixed_function.h"

namespace lockstep::harness::shim::gen {
namespace {

using namespace isa::gen::state;
using namespace emu::raster;

constexpr Required kRequired[] = {
    {so::kRenderStream, 0, "3DSTATE_STREAMOUT's Render Stream Select"},
    {clip::kMode, 0, "the clip mode"},
    {sf::kAntialiasing, 0, "3DSTATE_RASTER's Antialiasing Enable"},
    {sf::kForcedSamples, 0, "3DSTATE_RASTER's Forced Sample Count"},
    {sf::kConservative, 0, "3DSTATE_RASTER's Conservative Rasterization Enable"},
    {sf::kDrawingOrigin, 0, "the drawing rectangle's origin"},
    {sf::kPixelCorner, 0, "3DSTATE_MULTISAMPLE's Pixel Location"},
    {wm::kStipples, 0, "3DSTATE_WM's stippling"},
};

constexpr uint8_t kFillModes[] = {0, 1, 2};

Rectangle cut_to_corners(const Rectangle& area, uint32_t first, uint32_t last) {
  const auto x = [](uint32_t corner) { return static_cast<int32_t>(sf::kX.of(corner)); };
  const auto y = [](uint32_t corner) { return static_cast<int32_t>(sf::kY.of(corner)); };
  return cut(area, x(first), y(first), x(last) + 1, y(last) + 1);
}

Rectangle scissor(const State& state, unsigned index) {
  const Rectangle area = cut_to_corners({0, 0, kMaxFramebufferSize, kMaxFramebufferSize},
                                        state[sf::kDrawingCorners], state[sf::kDrawingCorners + 1]);
  if (!state.has(sf::kScissorEnable)) return area;
  const Packet corners = state.pointed_at(kScissorPointers, 2 * index, 2);
  return cut_to_corners(area, corners[0], corners[1]);
}

void set_viewports(const State& state, Rasterization& raster) {
  raster.window_space = !state.has(sf::kViewportTransform);
  require_value(state[clip::kDivideDisable], raster.window_space, "Perspective Divide Disable");
  require_value(state[clip::kEnable], !raster.window_space, "Clip Enable");
  if (raster.window_space) return;
  require_value(state[sf::kFarClip], state[sf::kNearClip], "far clipping, unlike near clipping,");
  raster.depth_from_minus_one = !state.has(clip::kDepthFromZero);
  raster.depth_clip = state.has(sf::kNearClip);
  for (unsigned index = 0; index <= state[clip::kLastViewport]; ++index) {
    const Packet matrix =
        state.pointed_at(kSfClipViewportPointers, index * clip::kViewportDwords, 6);
    const auto three = [&](unsigned x) {
      return std::array{bits_float(matrix[x]), bits_float(matrix[x + 1]),
                        bits_float(matrix[x + 2])};
    };
    const Packet range = state.pointed_at(kCcViewportPointers, 2 * index, 2);
    add_window(
        raster, index,
        {viewport_of(three(0), three(3), raster.depth_from_minus_one), scissor(state, index)},
        bits_float(range[0]), bits_float(range[1]));
  }
}

void set_samples(const State& state, Rasterization& raster) {
  raster.samples = 1 << state[sf::kSamples];
  if (raster.samples > 8) unsupported("{} samples are not emulated", raster.samples);
  for (unsigned sample = 0; raster.samples > 1 && sample < raster.samples; ++sample) {
    const auto [x, y] = sample_position(raster.samples, sample);
    require_value(state[sf::sample_offset(raster.samples, sample)], x << 4 | y,
                  "the sample offset");
  }
  raster.sample_mask = state[sf::kSampleMaskBits];
}

}  // namespace

Rasterization rasterization(const State& state) {
  Rasterization raster{.discard = state.has(so::kRenderingDisable)};
  if (raster.discard) return raster;
  state.require(kRequired);
  raster.scissor = scissor(state, 0);
  set_viewports(state, raster);
  set_samples(state, raster);
  require_value(state[sf::kBackFill], state[sf::kFrontFill], "the back faces' own fill mode");
  raster.polygon_mode = decode_listed<PolygonMode>(state[sf::kFrontFill], kFillModes, "fill mode");
  const uint32_t cull = state[sf::kCullMode];
  raster.cull_front = cull == sf::kCullBoth || cull == sf::kCullFront;
  raster.cull_back = cull == sf::kCullBoth || cull == sf::kCullBack;
  raster.front_is_clockwise = !state.has(sf::kCounterClockwise);
  if (state.has(sf::kDepthOffsetSolid)) {
    require_value(state[sf::kLegacyDepthBias], 0, "Legacy Global Depth Bias Enable");
    raster.depth_bias = {.constant = state.real(sf::kDepthOffsetConstant),
                         .clamp = state.real(sf::kDepthOffsetClamp),
                         .slope = state.real(sf::kDepthOffsetScale)};
  }
  raster.line_width = static_cast<float>(state[sf::kLineWidth]) / sf::kLineWidthUnits;
  raster.bresenham_lines = !state.has(sf::kMultisampleEnable);
  return raster;
}

}  // namespace lockstep::harness::shim::gen
