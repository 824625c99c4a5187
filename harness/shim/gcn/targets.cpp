#include "harness/shim/gcn/targets.h"

#include "harness/shim/fixed_function.h"
#include "isa/gcn/descriptors.h"
#include "isa/gcn/formats.h"
#include "isa/gcn/graphics_registers.h"

namespace lockstep::harness::shim::gcn {
namespace {

using namespace isa::gcn::regs;
using namespace emu::raster;

// The chip's numbers, in the order of each enumeration.

constexpr uint8_t kBlendOps[] = {0, 1, 4, 2, 3};
constexpr uint8_t kStencilOps[] = {0, 1, 3, 5, 6, 7, 8, 9};
constexpr std::array kDepthFormats{isa::Format{}, isa::kDepth16, isa::kDepth24, isa::kDepth32};

void select_part(isa::ImageView& view, uint32_t level, uint32_t first_layer, uint32_t last_layer) {
  if (level >= view.image_levels || view.image_levels > isa::kMaxLevels || first_layer > last_layer)
    invalid("an attachment's levels or layers are out of order");
  view.base_level = level;
  view.base_layer = first_layer;
  view.image_layers = last_layer + 1;
  view.layers = view.image_layers - first_layer;
}

// Of colour target `target`, from that of target 0.
uint32_t of_target(uint32_t address, unsigned target) {
  return address +
         target * (address >= cb::kBase && address < cb::kEndOfTargets ? cb::kTargetStride : 4);
}

uint32_t read_target(const RegisterFile& r, isa::Field field, unsigned target) {
  return field.of(r[of_target(field.word, target)]);
}

BlendEquation equation(const RegisterFile& r, uint32_t control, const cb::BlendFields& fields) {
  const auto factor = [&](isa::Field field) {
    return decode_listed<BlendFactor>(field.of(control), r.moved.blend_factors, "the blend factor");
  };
  return {factor(fields.source), factor(fields.destination),
          decode_listed<BlendOp>(fields.function.of(control), kBlendOps, "COMB_FCN")};
}

isa::ImageView depth_view(const RegisterFile& r, isa::GpuAddress base, isa::Format format,
                          isa::Field swizzle_mode) {
  require_value(r.depth_info(db::kTileSurfaceEnable), 0, "DB_Z_INFO.TILE_SURFACE_ENABLE (HTILE)");
  if (r.depth_info(swizzle_mode) == 0) invalid("a depth or stencil attachment is linear");
  isa::ImageView view{.address = base,
                      .extent = {r[db::kXMax] + 1, r[db::kYMax] + 1},
                      .image_levels = r.depth_info(db::kMaxMip) + 1,
                      .samples = 1u << r.depth_info(db::kNumSamples),
                      .format = format};
  select_part(view, r[db::kMipId], r[db::kSliceStart], r[db::kSliceMax]);
  isa::gcn::lay_out(view, r.depth_info(swizzle_mode), 0, r.model);
  return view;
}

StencilFace stencil_face(const RegisterFile& r, const db::StencilFields& fields) {
  const auto op = [&](isa::Field field) {
    const auto op = decode_listed<StencilOp>(r[field], kStencilOps, "the stencil operation");
    if (op > StencilOp::kReplace && op != StencilOp::kInvert)
      require_value(r[db::kOpVal + fields.ref_mask], 1, "STENCILOPVAL");
    return op;
  };
  const auto byte = [&](isa::Field field) -> uint8_t { return r[field + fields.ref_mask]; };
  return {.fail = op(fields.fail),
          .pass = op(fields.z_pass),
          .depth_fail = op(fields.z_fail),
          .compare = static_cast<isa::CompareOp>(r[fields.func]),
          .compare_mask = byte(db::kTestMask),
          .write_mask = r.has(db::kStencilReadOnly) ? uint8_t{0} : byte(db::kWriteMask),
          .reference = byte(db::kTestVal)};
}

}  // namespace

isa::ImageView color_view(const RegisterFile& r, unsigned target) {
  const Moved& moved = r.moved;
  const auto own = [&](isa::Field field) { return read_target(r, field, target); };
  require_value(own(moved.fmask), 0, "CB_COLOR_INFO.COMPRESSION (FMASK)");
  require_value(own(moved.dcc), 0, "CB_COLOR_INFO.DCC_ENABLE");
  isa::ImageView view{
      .address = r.base(of_target(cb::kBase, target), of_target(moved.base_high, target)),
      .extent = {own(cb::kMip0Width + moved.attrib2) + 1, own(cb::kMip0Height + moved.attrib2) + 1},
      .image_levels = own(cb::kMaxMip + moved.attrib2) + 1,
      .samples = 1u << own(moved.num_fragments),
      .dimension =
          own(moved.resource_type) == cb::kResource3D ? isa::Dimension::k3D : isa::Dimension::k2D,
      .format = isa::gcn::decode_color_format(own(moved.format), own(cb::kNumberType),
                                              own(cb::kCompSwap))};
  select_part(view, own(moved.mip_level), own(moved.slice_start), own(moved.slice_max));
  isa::gcn::lay_out(view, own(moved.sw_mode),
                    moved.pitch.count != 0 ? std::optional(own(moved.pitch)) : std::nullopt,
                    r.model);
  view.dimension = isa::Dimension::k2D;  // Slices are drawn as layers.
  return view;
}

void set_color_state(const RegisterFile& r, Draw& draw) {
  if (r[cb::kMode] == cb::kDisable) return;
  require_value(r[cb::kMode], cb::kNormal, "CB_COLOR_CONTROL.MODE");
  for (unsigned index = 0; index < cb::kTargets; ++index) {
    const uint8_t mask = extract_bits(r[cb::kTargetMask] & r[cb::kShaderMask], 4 * index, 4);
    if (mask == 0 || read_target(r, r.moved.format, index) == 0) continue;
    ColorTarget target{.index = index, .view = color_view(r, index), .write_mask = mask};
    const uint32_t control = r[cb::kBlendControl + 4 * index];
    target.blend = cb::kBlendEnable.of(control) != 0;
    if (target.blend) {
      target.color = target.alpha = equation(r, control, cb::kColorBlend);
      if (cb::kSeparateAlpha.of(control) != 0) target.alpha = equation(r, control, cb::kAlphaBlend);
    }
    draw.colors.push_back(target);
  }
  for (unsigned c = 0; c < 4; ++c) draw.blend_constants[c] = r.real(cb::kBlendRed + 4 * c);
  if (const uint32_t rop = r[cb::kRop3]; rop != cb::kRopCopy && !draw.colors.empty()) {
    // The upper half would be for a pattern.
    require_value(rop, (rop & 15) * 0x11, "CB_COLOR_CONTROL.ROP3");
    draw.logic_op = logic_op_of(rop);
  }
}

DepthStencil depth_stencil(const RegisterFile& r) {
  require_value(r[db::kClearsAndCopies], 0, "DB_RENDER_CONTROL");
  DepthStencil state;
  const uint32_t format = r.depth_info(db::kZFormat);
  if (format != 0 && (r.has(db::kZEnable) || r.has(db::kBoundsEnable))) {
    state.depth = depth_view(r, r.base(r.moved.z_base, r.moved.z_base_high), kDepthFormats[format],
                             db::kZSwMode);
    if (r.has(db::kZEnable)) {
      state.compare = static_cast<isa::CompareOp>(r[db::kZFunc]);
      state.write = r.has(db::kZWriteEnable) && !r.has(db::kZReadOnly);
    }
    if (r.has(db::kBoundsEnable)) state.bounds = {{r.real(db::kBoundsMin), r.real(db::kBoundsMax)}};
  }
  if (r.depth_info(db::kStencilFormat) != 0 && r.has(db::kStencilEnable)) {
    state.stencil = depth_view(r, r.base(r.moved.stencil_base, r.moved.stencil_base_high),
                               isa::kStencil8, db::kStencilSwMode);
    state.front = stencil_face(r, db::kFront);
    state.back = r.has(db::kBackfaceEnable) ? stencil_face(r, db::kBack) : state.front;
  }
  return state;
}

}  // namespace lockstep::harness::shim::gcn
