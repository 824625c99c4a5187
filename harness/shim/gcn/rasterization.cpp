#include "harness/shim/gcn/rasterization.h"

#include "emu/raster/samples.h"
#include "harness/shim/fixed_function.h"
#include "isa/gcn/graphics_registers.h"

namespace lockstep::harness::shim::gcn {
namespace {

using namespace isa::gcn::regs;
using namespace emu::raster;

constexpr Required kRequired[] = {
    {pa::kWindowOffset, 0, "PA_SC_WINDOW_OFFSET"},
    {pa::kClipRule, 0xffff, "PA_SC_CLIPRECT_RULE"},
    {pa::kUcpEna, 0, "PA_CL_CLIP_CNTL.UCP_ENA"},
    {pa::kClipDisable, 0, "PA_CL_CLIP_CNTL.CLIP_DISABLE"},
    {pa::kVteCntl, pa::kDivideAndViewport, "PA_CL_VTE_CNTL"},
    {pa::kPointHeight, pa::kSizeUnits, "PA_SU_POINT_SIZE"},
    {pa::kLineStippleEnable, 0, "PA_SC_MODE_CNTL_0.LINE_STIPPLE_ENABLE"},
    {pa::kPixCenter, 1, "PA_SU_VTX_CNTL.PIX_CENTER"},
    {pa::kOverRastEnable, 0, "PA_SC_CONSERVATIVE_RASTERIZATION_CNTL.OVER_RAST_ENABLE"},
    {pa::kUnderRastEnable, 0, "PA_SC_CONSERVATIVE_RASTERIZATION_CNTL.UNDER_RAST_ENABLE"},
};

constexpr uint8_t kPolygonModes[] = {2, 1, 0};

Rectangle scissor(const RegisterFile& r, unsigned index) {
  Rectangle area{0, 0, kMaxFramebufferSize, kMaxFramebufferSize};
  const uint32_t own = pa::kViewportScissor + index * pa::kRangeStride;
  for (const uint32_t first : {pa::kScreenScissor, pa::kWindowScissor, pa::kGenericScissor, own}) {
    if (first == own && !r.has(pa::kViewportScissorEnable)) continue;
    const auto edge = [&](isa::Field axis, unsigned corner) {
      return static_cast<int32_t>(r[axis + (first + 4 * corner)]);
    };
    area = cut(area, edge(pa::kScissorX, 0), edge(pa::kScissorY, 0), edge(pa::kScissorX, 1),
               edge(pa::kScissorY, 1));
  }
  return area;
}

void set_viewports(const RegisterFile& r, Rasterization& state) {
  state.depth_from_minus_one = !r.has(pa::kDxClipSpaceDef);
  for (unsigned index = 0; index < (r.has(pa::kUseViewportIndex) ? kMaxViewports : 1); ++index) {
    const uint32_t transform = pa::kViewportXScale + index * pa::kTransformStride;
    if (index != 0 && r[transform] == 0) break;
    const auto three = [&](uint32_t x) {
      return std::array{r.real(x), r.real(x + 8), r.real(x + 16)};
    };
    const uint32_t range = index * pa::kRangeStride;
    add_window(state, index,
               {viewport_of(three(transform), three(transform + 4), state.depth_from_minus_one),
                scissor(r, index)},
               r.real(pa::kViewportZMin + range), r.real(pa::kViewportZMax + range));
  }
  require_value(r[pa::kZClipFarDisable], r[pa::kZClipNearDisable], "ZCLIP_FAR_DISABLE alone at");
  state.depth_clip = !r.has(pa::kZClipNearDisable);
}

void set_samples(const RegisterFile& r, Rasterization& state) {
  state.samples = 1u << r[pa::kMsaaNumSamples];
  if (state.samples > 8) unsupported("{} samples are not emulated", state.samples);
  for (unsigned sample = 0; state.samples > 1 && sample < state.samples; ++sample) {
    const auto [x, y] = sample_position(state.samples, sample);
    require_value(extract_bits(r[pa::kSampleLocations + sample / 4 * 4], sample % 4 * 8, 8),
                  (x ^ kPixelCentre.x) | (y ^ kPixelCentre.y) << 4, "the sample location");
  }
  state.sample_mask = r[pa::kAaMask];
  state.alpha_to_coverage = r.has(db::kAlphaToMaskEnable) && !r.has(db::kAlphaToMaskDisable);
}

}  // namespace

Rasterization rasterization(const RegisterFile& r) {
  Rasterization state{.discard = r.has(pa::kRasterizationKill)};
  if (state.discard) return state;
  r.require(kRequired);
  set_viewports(r, state);
  set_samples(r, state);
  if (r.has(pa::kPolyMode)) {
    require_value(r[pa::kBackPtype], r[pa::kFrontPtype], "POLYMODE_BACK_PTYPE");
    state.polygon_mode =
        decode_listed<PolygonMode>(r[pa::kFrontPtype], kPolygonModes, "POLYMODE_FRONT_PTYPE");
  }
  state.cull_front = r.has(pa::kCullFront);
  state.cull_back = r.has(pa::kCullBack);
  state.front_is_clockwise = r.has(pa::kFace);
  if (r.has(pa::kPolyOffsetFront) && r.depth_info(db::kZFormat) != 0) {
    require_value(r[pa::kPolyOffsetFormat], pa::kOffsetFormats[r.depth_info(db::kZFormat)],
                  "PA_SU_POLY_OFFSET_DB_FMT_CNTL");
    state.depth_bias = {.constant = r.real(pa::kPolyOffsetOffset),
                        .clamp = r.real(pa::kPolyOffsetClamp),
                        .slope = r.real(pa::kPolyOffsetScale) / pa::kPolyOffsetScaleUnits};
  }
  state.line_width = static_cast<float>(r[pa::kLineWidth]) / pa::kSizeUnits;
  state.bresenham_lines = !r.has(pa::kPerpendicularEndcap) && state.samples == 1;
  return state;
}

}  // namespace lockstep::harness::shim::gcn
