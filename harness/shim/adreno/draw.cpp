#include "harness/shim/adreno/draw.h"

#include "harness/shim/fixed_function.h"
#include "isa/adreno/formats.h"
#include "isa/adreno/raster_registers.h"

namespace lockstep::harness::shim::adreno {
namespace {

using namespace isa::adreno::regs;
using namespace emu::raster;
using isa::adreno::packed;
using isa::adreno::Registers;

constexpr unsigned kMaxTargets = 8;

void refuse_modes(const Registers& r) {
  const std::pair<isa::Field, const char*> modes[] = {
      {kHasViews, "multiview"},
      {kDrawnStream + r.map().raster_control, "drawing a stream other than 0"},
      {kHasSampleLocations, "a choice of sample locations"},
      {kIsConservative, "conservative rasterization"},
      {kCompressedDepth, "compression, which TU_DEBUG=noubwc turns off,"},
      {kCompressedTargets, "compression, which TU_DEBUG=noubwc turns off,"}};
  for (const auto& [field, name] : modes) {
    if (r[field] != 0) unsupported("{} is not emulated", name);
  }
}

std::vector<VertexAttribute> attributes_of(const Registers& r) {
  std::vector<VertexAttribute> attributes;
  for (uint32_t location = 0; location < r[kAttributeCount]; ++location) {
    const uint32_t decode = kDecodeWords * location;
    if (r[kAttributeMask + location] == 0 || r[kDecodeFormat + decode] == 0) continue;
    isa::Format format =
        isa::adreno::decode_format({r[kDecodeFormat + decode], r[kDecodeSwap + decode]});
    if (format.is_integer() && r[kDecodeGivesFloats + decode] != 0) {
      format.numeric =
          format.numeric == isa::Numeric::kUint ? isa::Numeric::kUscaled : isa::Numeric::kSscaled;
    }
    const uint32_t fetch = kFetchWords * r[kDecodeFetch + decode];
    const uint32_t offset = r[kDecodeOffset + decode];
    const bool per_instance = r[kDecodeIsInstanced + decode] != 0;
    attributes.push_back({.location = location,
                          .address = r.address(kVfdFetches + fetch) + offset,
                          .bytes = std::max(r[kFetchSize + fetch], offset) - offset,
                          .stride = r[kFetchStride + fetch],
                          .format = format,
                          .per_instance = per_instance,
                          .divisor = per_instance ? r[kDecodeDivisor + decode] : 1});
  }
  return attributes;
}

// Whether the last stage gives a layer, or a viewport.
bool chooses(const Registers& r, isa::Field which) {
  return r[which + isa::adreno::output_registers(r.last_stage()).chosen] != 0;
}

Rectangle scissor_of(const Registers& r, unsigned index) {
  Rectangle area{0, 0, kMaxFramebufferSize, kMaxFramebufferSize};
  for (const uint32_t scissor : {kGrasScreenScissor + 2 * index, kGrasViewportScissor + 2 * index,
                                 uint32_t{kGrasWindowScissor}}) {
    const auto edge = [&](isa::Field field) { return static_cast<int32_t>(r[field + scissor]); };
    area = cut(area, edge(kLeft), edge(kTop), edge(kRight) + 1, edge(kBottom) + 1);
  }
  return area;
}

// A pair of floats.
std::array<float, 2> range_at(const Registers& r, uint32_t first) {
  return {bits_float(r[first]), bits_float(r[first + 1])};
}

Window window_of(const Registers& r, unsigned index) {
  std::array<float, 3> offset;
  std::array<float, 3> scale;
  for (unsigned axis = 0; axis < 3; ++axis)
    std::tie(offset[axis], scale[axis]) =
        std::tuple_cat(range_at(r, kGrasViewport + 6 * index + 2 * axis));
  return {viewport_of(scale, offset, r[kDepthFromZero] == 0), scissor_of(r, index)};
}

Rasterization rasterization_of(const Registers& r, Topology topology) {
  constexpr std::array<uint8_t, 3> kPolygonModes{3, 2, 1};
  constexpr uint32_t kBoth = 3;
  for (const isa::Field pair : {kNoDepthClip, kNoViewportOrDivide}) {
    if (r[pair] != 0) require_value(r[pair], kBoth, "in GRAS_CL_CNTL, the pair of bits");
  }
  const Window first = window_of(r, 0);
  Rasterization state{
      .viewport = first.viewport,
      .scissor = first.scissor,
      .discard = r[kDiscardsPrimitives + r.map().raster_control] != 0,
      .window_space = r[kNoViewportOrDivide] != 0,
      // The rasterizer clamps to 0 and 1 in any case, and otherwise to the viewport, as Turnip
      // does.
      .depth_clamp = r[kClampsDepth] != 0 && range_at(r, kRbDepthClamp) != std::array{0.F, 1.F},
      .depth_clip = r[kNoDepthClip] == 0,
      .depth_from_minus_one = r[kDepthFromZero] == 0,
      .cull_front = r[kCullsFront] != 0,
      .cull_back = r[kCullsBack] != 0,
      .front_is_clockwise = r[kFrontIsClockwise] != 0,
      .line_width = static_cast<float>(r[kLineWidthInHalves]) / 2,
      .bresenham_lines = r[kHasRectangularLines] == 0,
      .samples = static_cast<uint8_t>(1 << r[kLog2RasterSamples]),
      .sample_mask = r[kSampleMask],
      .alpha_to_coverage = r[kAlphaToCoverage] != 0,
      .alpha_to_one = r[kAlphaToOne] != 0};
  // The chip is not told how many viewports there are.
  for (unsigned index = 1; index < kMaxViewports && chooses(r, kWritesViewport); ++index)
    state.more_windows.push_back(window_of(r, index));
  if (!is_rectangles(topology))
    state.polygon_mode = decode_listed<PolygonMode>(r[kPolygonMode], kPolygonModes, "polygon mode");
  if (r[kHasDepthBias] != 0) {
    state.depth_bias = {bits_float(r[kGrasDepthBiasConstant]), bits_float(r[kGrasDepthBiasClamp]),
                        bits_float(r[kGrasDepthBiasSlope])};
  }
  return state;
}

// The chip is told where a buffer starts and its pitches, but not where it ends.
class TargetViews {
 public:
  TargetViews(const Registers& registers, const emu::Memory& memory, const Rasterization& state)
      : r_(registers), memory_(memory), state_(state) {}

  isa::ImageView view(uint32_t info, const isa::Format& format) const {
    const uint32_t row = r_[kRowPitch + info] * kPitchUnit;
    const uint64_t layer = uint64_t{r_[kLayerPitch + info]} * kPitchUnit;
    isa::ImageView view{.address = r_.address(info + kBufferAddress),
                        .extent = {1, 1},
                        .samples = state_.samples,
                        .layers = chooses(r_, kWritesLayer) ? r_[kMaxLayer] + 1 : 1,
                        .format = format};
    for (unsigned index = 0; index < state_.windows(); ++index) {
      const Rectangle scissor = state_.window(index).scissor;
      if (index != 0 && (scissor.width == 0 || scissor.height == 0)) continue;
      view.extent.width = std::max(view.extent.width, scissor.x + scissor.width);
      view.extent.height = std::max(view.extent.height, scissor.y + scissor.height);
    }
    view.layout.levels[0] = {0, layer, row};
    if (state_.window_space) fit_to_memory(view);
    view.image_layers = view.layers;
    return view;
  }

 private:
  // For its own clears and copies, Turnip opens the scissor wide and leaves the last layer as it
  // was. With a pitch of zero, it draws one row.
  void fit_to_memory(isa::ImageView& view) const {
    const isa::LevelLayout& level = view.layout.levels[0];
    const uint64_t bytes = std::min(memory_.find(view.address).size(), isa::kMaxImageBytes - 1);
    const uint64_t row = level.row_pitch != 0 ? level.row_pitch : bytes;
    const auto limit = [](uint32_t& count, uint64_t room, uint64_t each) {
      count = std::clamp<uint64_t>(each != 0 ? room / each : 1, 1, count);
    };
    limit(view.extent.width, row, uint64_t{view.format.bytes} * view.samples);
    limit(view.layers, bytes, level.slice_pitch);
    limit(view.extent.height, bytes - (view.layers - 1) * level.slice_pitch, level.row_pitch);
  }

  const Registers& r_;
  const emu::Memory& memory_;
  const Rasterization& state_;
};

StencilFace stencil_face(const Registers& r, unsigned side) {
  const auto function = [&](unsigned n) { return r[packed(kStencilFunctions, 4 * side + n)]; };
  const auto byte = [&](isa::Field field) -> uint8_t { return r[packed(field, side)]; };
  return {.fail = static_cast<StencilOp>(function(1)),
          .pass = static_cast<StencilOp>(function(2)),
          .depth_fail = static_cast<StencilOp>(function(3)),
          .compare = static_cast<isa::CompareOp>(function(0)),
          .compare_mask = byte(kStencilMask),
          .write_mask = byte(kStencilWriteMask),
          .reference = byte(kStencilReference)};
}

DepthStencil depth_stencil_of(const Registers& r, const TargetViews& views) {
  constexpr std::array<uint8_t, 3> kCodes{kDepth16Format, kDepth24Stencil8Format, kDepth32Format};
  constexpr std::array kFormats{isa::kDepth16, isa::kDepth24, isa::kDepth32};
  constexpr isa::Format kStencilAboveDepth{isa::Numeric::kUint, 4, {{{24, 8}}}};
  DepthStencil state{.front = stencil_face(r, 0), .back = stencil_face(r, r[kHasBackStencil])};
  const uint32_t code = r[kDepthFormat];
  if (code != kNoDepth && (r[kTestsDepth] | r[kTestsDepthBounds]) != 0) {
    state.depth =
        views.view(kRbDepthInfo, kFormats[decode_listed<size_t>(code, kCodes, "depth format")]);
    if (r[kTestsDepth] != 0) {
      state.compare = static_cast<isa::CompareOp>(r[kDepthCompare]);
      state.write = r[kWritesDepth] != 0;
    }
    if (r[kTestsDepthBounds] != 0) state.bounds = range_at(r, kRbDepthBounds);
  }
  if (r[kTestsStencil] == 0) return state;
  if (r[kHasStencilBuffer] != 0) {
    state.stencil = views.view(kRbStencilInfo, isa::kStencil8);
  } else if (code == kDepth24Stencil8Format) {
    state.stencil = views.view(kRbDepthInfo, kStencilAboveDepth);
  }
  return state;
}

BlendEquation equation_of(const Registers& r, uint32_t target, unsigned which) {
  constexpr std::array<uint8_t, 19> kFactors{0,  1,  4,  5,  8,  9,  6,  7,  10, 11,
                                             12, 13, 14, 15, 16, 20, 21, 22, 23};
  constexpr std::array<uint8_t, 5> kOps{0, 1, 2, 3, 4};
  return {decode_listed<BlendFactor>(r[kSourceFactor[which] + target], kFactors, "blend factor"),
          decode_listed<BlendFactor>(r[kTargetFactor[which] + target], kFactors, "blend factor"),
          decode_listed<BlendOp>(r[kBlendOp[which] + target], kOps, "blend operation")};
}

void add_colors(const Registers& r, const TargetViews& views, Draw& draw) {
  for (unsigned n = 0; n < std::min(r[kTargetCount], kMaxTargets); ++n) {
    const uint32_t own = kTargetWords * n;
    const uint8_t mask = r[kWriteMask + own] & r[packed(kTargetComponents, n)];
    if (mask == 0 || r[kTargetFormat + own] == 0) continue;
    const isa::Format format = isa::adreno::decode_format(
        {r[kTargetFormat + own], r[kTargetSwap + own], r[packed(kTargetIsSrgb, n)] != 0});
    ColorTarget target{.index = n,
                       .view = views.view(kTargetFormat.word + own, format),
                       .write_mask = mask,
                       .blend = r[kBlends + own] != 0};
    if (target.blend) {
      target.color = equation_of(r, own, 0);
      target.alpha = equation_of(r, own, 1);
    }
    if (r[kHasLogicOp + own] != 0) draw.logic_op = logic_op_of(r[kLogicOp + own]);
    draw.colors.push_back(target);
  }
  for (unsigned c = 0; c < 4; ++c) draw.blend_constants[c] = bits_float(r[kRbBlendConstants + c]);
}

}  // namespace

Draw decode_draw(const Registers& registers, const emu::Memory& memory, const Geometry& geometry) {
  refuse_modes(registers);
  Draw draw{.geometry = geometry, .rasterization = rasterization_of(registers, geometry.topology)};
  draw.geometry.attributes = attributes_of(registers);
  draw.geometry.last_vertex_provokes = registers[kLastVertexProvokes] != 0;
  if (geometry.indices) draw.geometry.indices->restart = registers[kRestarts] != 0;
  if (draw.rasterization.discard) return draw;
  const TargetViews views(registers, memory, draw.rasterization);
  draw.depth_stencil = depth_stencil_of(registers, views);
  add_colors(registers, views, draw);
  return draw;
}

}  // namespace lockstep::harness::shim::adreno
