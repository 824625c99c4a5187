#include "isa/gen/descriptors.h"

#include <bit>
#include <span>

#include "isa/common/descriptor.h"
#include "isa/common/standard_tiles.h"
#include "isa/common/tiling.h"
#include "isa/gen/formats.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::isa::gen {
namespace {

using Field = DescriptorField;

// RENDER_SURFACE_STATE, from Mesa's gen90.xml.
constexpr Field kCubeFaces{0, 0, 6};
constexpr Field kTileMode{0, 12, 2};
constexpr Field kHorizontalAlignment{0, 14, 2};
constexpr Field kVerticalAlignment{0, 16, 2};
constexpr Field kFormat{0, 18, 10};
constexpr Field kIsArray{0, 28, 1};
constexpr Field kSurfaceType{0, 29, 3};
constexpr Field kSlicePitch{1, 0, 15};  // In fours: of rows, or in a 1D image of texels.
constexpr Field kWidth{2, 0, 14};
constexpr Field kHeight{2, 16, 14};
constexpr Field kPitch{3, 0, 18};
constexpr Field kDepth{3, 21, 11};
constexpr Field kSamples{4, 3, 3};
constexpr Field kInterleaved{4, 6, 1};
constexpr Field kViewExtent{4, 7, 11};
constexpr Field kFirstLayer{4, 18, 11};
constexpr Field kLastLevel{5, 0, 4};
constexpr Field kFirstLevel{5, 4, 4};
constexpr Field kTailStart{5, 8, 4};
constexpr Field kStandardTiles{5, 18, 2};  // None, Yf or Ys.
constexpr Field kYOffset{5, 21, 3};        // Both in fours of texels.
constexpr Field kXOffset{5, 25, 7};
constexpr Field kAuxiliaryMode{6, 0, 3};
constexpr std::array kChannelSelects{Field{7, 25, 3}, Field{7, 22, 3}, Field{7, 19, 3},
                                     Field{7, 16, 3}};
constexpr Field kAddressLow{8, 0, 32};
constexpr Field kAddressHigh{9, 0, 32};

// Types 0 to 3 are the values of Dimension.
constexpr unsigned kBufferType = 4;
constexpr unsigned kNullType = 7;

// The auxiliary modes that mean a multisample control surface, a bit for each. Gen12 has the last
// two.
constexpr unsigned kMultisampleControls = 1 << 1 | 1 << 4 | 1 << 5;

constexpr std::array<uint8_t, 4> kTileModes{0, 2, 3, 1};  // By Tiling.
// By Swizzle.
constexpr std::array<uint8_t, 6> kSwizzleEncodings{4, 5, 6, 7, 0, 1};

// A format that the chip lacks may be one that it has with red and blue exchanged.
void put_format(SurfaceState& state, const Format& format, Swizzles swizzles) {
  std::optional<uint32_t> number = format ? encode_format(format) : kRawFormat;
  if (!number) {
    number = encode_format(swap_red_blue(format));
    if (!number) unsupported("a texel format that gen lacks");
    for (Swizzle& swizzle : swizzles) {
      if (swizzle == Swizzle::kRed || swizzle == Swizzle::kBlue) {
        swizzle = swizzle == Swizzle::kRed ? Swizzle::kBlue : Swizzle::kRed;
      }
    }
  }
  if (format == array_format(Numeric::kSrgb, 8, 1)) {
    // Luminance would come back in green and blue too.
    for (Swizzle& swizzle : swizzles) {
      if (swizzle == Swizzle::kGreen || swizzle == Swizzle::kBlue) swizzle = Swizzle::kZero;
    }
  }
  kFormat.set(state, *number);
  for (unsigned c = 0; c < 4; ++c) {
    kChannelSelects[c].set_listed(state, kSwizzleEncodings, swizzles[c]);
  }
}

SurfaceState start_surface(unsigned type, GpuAddress address) {
  SurfaceState state{};
  kSurfaceType.set(state, type);
  kHorizontalAlignment.set(state, 1);
  kVerticalAlignment.set(state, 1);
  kAddressLow.set(state, raw(address) & low_bits(32));
  kAddressHigh.set(state, raw(address) >> 32);
  return state;
}

template <class View>
View start_view(const SurfaceState& state) {
  View view;
  view.address = GpuAddress{kAddressLow.get(state) | uint64_t{kAddressHigh.get(state)} << 32};
  if (kFormat.get(state) == kRawFormat) return view;
  const std::optional<Format> format = decode_format(kFormat.get(state));
  if (!format) unsupported("surface format {}", kFormat.get(state));
  view.format = *format;
  for (unsigned c = 0; c < 4; ++c) {
    view.swizzles[c] =
        kChannelSelects[c].get_listed<Swizzle>(state, kSwizzleEncodings, "channel select");
  }
  return view;
}

uint64_t buffer_elements(const SurfaceState& state) {
  return uint64_t{(kWidth.get(state) & 0x7F) | kHeight.get(state) << 7 | kDepth.get(state) << 21} +
         1;
}

struct Point {
  uint32_t x = 0;
  uint32_t y = 0;
};

// Where each level lies in a slice, in blocks.
struct Arrangement {
  std::array<Point, kMaxLevels> levels{};
  Point size;
};

constexpr uint32_t k1DAlignment = 64;

Arrangement arrange(bool is_1d, const Format& format, Extent extent, unsigned levels,
                    Point alignment) {
  if (is_1d) alignment = {k1DAlignment, 1};
  Arrangement out;
  Point at;
  for (unsigned level = 0; level < levels; ++level) {
    const Extent blocks = extent.at_level(level).in_blocks(format);
    const uint32_t width = align_up(blocks.width, alignment.x);
    const uint32_t height = align_up(blocks.height, alignment.y);
    out.levels[level] = at;
    out.size = {std::max(out.size.x, at.x + width), std::max(out.size.y, at.y + height)};
    if (is_1d || level == 1) {
      at.x += width;
    } else {
      at.y += height;
    }
  }
  return out;
}

// What a surface says of where its blocks lie.
struct Placement {
  Tiling tiling = Tiling::kLinear;
  SampleOrder sample_order = SampleOrder::kSideBySide;
  Point alignment{4, 4};
  Point origin;
  uint32_t row_pitch = 0;
  uint64_t slice_pitch = 0;
  unsigned tail_start = kMaxLevels;
};

ImageLayout place(const Arrangement& arrangement, unsigned levels, uint32_t texel_bytes,
                  const Placement& where) {
  ImageLayout layout{.alignment = 64, .tiling = where.tiling, .sample_order = where.sample_order};
  for (unsigned level = 0; level < levels; ++level) {
    const Point at = arrangement.levels[std::min(level, where.tail_start)];
    uint64_t offset =
        uint64_t{where.origin.y + at.y} * where.row_pitch + (where.origin.x + at.x) * texel_bytes;
    if (const auto tile = StandardTile::of(where.tiling); tile && level >= where.tail_start) {
      const auto [x, y, z] = tile->tail_origin(level - where.tail_start);
      offset += x + uint64_t{y} * where.row_pitch + z * where.slice_pitch;
    }
    layout.levels[level] = {offset, where.slice_pitch, where.row_pitch};
  }
  return layout;
}

// Another driver's allocation may end with the last row that holds texels.
uint64_t bytes_in_use(ImageView view) {
  uint64_t bytes = 0;
  view.base_layer = 0;
  for (unsigned level = 0; level < view.image_levels; ++level) {
    Extent extent = view.extent.at_level(level);
    extent.depth *= view.image_layers;
    bytes =
        std::max(bytes, view.layout.tiling != Tiling::kLinear
                            ? TiledLevel(view, level).end_of(extent.in_blocks(view.format))
                            : view.layout.levels[level].end_of(view.format, view.samples, extent));
  }
  return bytes;
}

void lay_out(ImageView& view, Placement where, uint32_t pitch_field, uint32_t slice_pitch_field) {
  if (view.image_levels > kMaxLevels) invalid("a surface with {} levels", view.image_levels);
  const bool is_linear = where.tiling == Tiling::kLinear;
  const bool is_1d = view.dimension == Dimension::k1D && is_linear;
  const uint32_t texel_bytes = view.format.bytes * (is_linear ? view.samples : 1);
  // The pitch counts a W tile as if it had the shape of a Y tile.
  where.row_pitch = (pitch_field + 1) / (where.tiling == Tiling::kW ? 2 : 1);
  if (where.row_pitch == 0 || where.row_pitch % tile_size(where.tiling).row_bytes != 0)
    invalid("a surface's pitch of {} bytes is not in whole tiles", pitch_field + 1);
  where.slice_pitch = uint64_t{slice_pitch_field} * 4 * (is_1d ? texel_bytes : where.row_pitch);
  if (is_1d) where.row_pitch = where.slice_pitch;
  view.layout = place(arrange(is_1d, view.format, view.extent, view.image_levels, where.alignment),
                      view.image_levels, texel_bytes, where);
  view.layout.bytes = bytes_in_use(view);
}

void use_standard_tiles(StandardTiles tiles, const ImageView& view, Placement& where) {
  if (view.samples > 1 || !std::has_single_bit(view.format.bytes))
    unsupported("Yf or Ys tiles of {} samples of {} bytes", view.samples, view.format.bytes);
  const StandardTile tile{tiles.mode != 1, view.dimension == Dimension::k3D,
                          static_cast<uint8_t>(std::countr_zero(view.format.bytes))};
  where.tiling = tile.tiling();
  where.alignment = {tile.size().width / view.format.bytes, tile.size().height};
  where.tail_start = tiles.tail_start;
}

// Of so many levels from `base_level`.
ImageView decode_image(const SurfaceState& state, uint32_t base_level, uint32_t levels) {
  auto view = start_view<ImageView>(state);
  view.dimension = static_cast<Dimension>(kSurfaceType.get(state));
  view.extent = {kWidth.get(state) + 1, kHeight.get(state) + 1, 1};
  view.samples = surface_samples(state);
  view.base_level = base_level;
  view.levels = levels;
  view.image_levels = base_level + levels;
  if (view.dimension == Dimension::k3D) {
    view.extent.depth = kDepth.get(state) + 1;
  } else {
    view.arrayed = kIsArray.get(state) != 0;
    view.base_layer = kFirstLayer.get(state);
    view.layers = (kDepth.get(state) + 1) * (view.dimension == Dimension::kCube ? 6 : 1);
    view.image_layers = view.base_layer + view.layers;
  }

  const unsigned auxiliary = kAuxiliaryMode.get(state);
  if (auxiliary != 0 && (view.samples == 1 || (kMultisampleControls >> auxiliary & 1) == 0))
    unsupported("a surface with auxiliary compression");
  Placement where{
      .tiling = kTileMode.get_listed<Tiling>(state, kTileModes, "tile mode"),
      .alignment = {2u << kHorizontalAlignment.get(state), 2u << kVerticalAlignment.get(state)},
      .origin = {4 * kXOffset.get(state), 4 * kYOffset.get(state)}};
  if (kStandardTiles.get(state) != 0)
    use_standard_tiles({kStandardTiles.get(state), kTailStart.get(state)}, view, where);
  if (view.samples > 1 && where.tiling != Tiling::kLinear) {
    where.sample_order =
        kInterleaved.get(state) != 0 ? SampleOrder::kInterleaved : SampleOrder::kSlices;
  }
  // A 3D view for storage or drawing may start at any slice of its one level.
  if (const uint32_t first = kFirstLayer.get(state);
      first != 0 && view.dimension == Dimension::k3D) {
    where.origin.y += first * 4 * kSlicePitch.get(state);
    view.extent.depth = (kViewExtent.get(state) + 1) << base_level;
  }
  lay_out(view, where, kPitch.get(state), kSlicePitch.get(state));
  return view;
}

}  // namespace

bool supports(const Format& format) {
  return encode_format(format) || encode_format(swap_red_blue(format));
}

Format typed_read_format(const Format& format, const Model& model) {
  const auto [shift, bits] = format.channels[0];
  if (model.reads_normalized_texels && bits % 8 == 0 && shift == 0) return format;
  const bool is_plain = bits >= 8 && std::has_single_bit(bits) &&
                        format == array_format(format.numeric, bits, format.channel_count());
  if (!format || (is_plain && (format.is_integer() || format.numeric == Numeric::kFloat))) {
    return format;
  }
  return array_format(Numeric::kUint, std::min(8 * format.bytes, 32), divide_up(format.bytes, 4));
}

ImageLayout image_layout(const ImageShape& shape) {
  const Arrangement arrangement =
      arrange(shape.dimension == Dimension::k1D, shape.format, shape.extent, shape.levels, {4, 4});
  const uint32_t texel_bytes = shape.format.bytes * shape.samples;
  const uint32_t row_pitch = arrangement.size.x * texel_bytes;
  const uint64_t slice_pitch = uint64_t{row_pitch} * arrangement.size.y;
  ImageLayout layout = place(arrangement, shape.levels, texel_bytes,
                             {.row_pitch = row_pitch, .slice_pitch = slice_pitch});
  layout.bytes = slice_pitch * shape.extent.depth * shape.layers;
  return layout;
}

SurfaceState encode_buffer(const BufferView& view) {
  const uint32_t stride = std::max<uint32_t>(view.stride != 0 ? view.stride : view.format.bytes, 1);
  const uint64_t padded = align_up(view.bytes, 4);
  const uint64_t elements = view.format ? view.bytes / stride : padded + (padded - view.bytes);
  if (elements == 0) return start_surface(kNullType, {});
  SurfaceState state = start_surface(kBufferType, view.address);
  put_format(state, view.format, view.swizzles);
  kPitch.set(state, view.format ? stride - 1 : 0);
  kWidth.set(state, extract_bits(elements - 1, 0, 7));
  kHeight.set(state, extract_bits(elements - 1, 7, 14));
  kDepth.set(state, (elements - 1) >> 21);
  return state;
}

SurfaceState encode_image(const ImageView& view) {
  if (!view.format) return start_surface(kNullType, {});
  SurfaceState state = start_surface(static_cast<unsigned>(view.dimension), view.address);
  put_format(state, view.format, view.swizzles);
  const LevelLayout& level = view.layout.levels[0];
  if (view.dimension == Dimension::k1D) {
    kSlicePitch.set(state, level.slice_pitch / view.format.bytes / 4);
  } else {
    kPitch.set(state, level.row_pitch - 1);
    kSlicePitch.set(state, level.slice_pitch / level.row_pitch / 4);
  }
  const uint32_t depth = view.dimension == Dimension::k3D     ? view.extent.depth
                         : view.dimension == Dimension::kCube ? view.layers / 6
                                                              : view.layers;
  kCubeFaces.set(state, low_bits(6));
  kIsArray.set(state, view.arrayed);
  kWidth.set(state, view.extent.width - 1);
  kHeight.set(state, view.extent.height - 1);
  kDepth.set(state, depth - 1);
  kViewExtent.set(state, depth - 1);
  kSamples.set(state, std::countr_zero(view.samples));
  kFirstLayer.set(state, view.base_layer);
  kFirstLevel.set(state, view.base_level);
  kLastLevel.set(state, view.levels - 1);
  return state;
}

std::variant<ImageView, BufferView> decode_surface(const SurfaceState& state) {
  const unsigned type = kSurfaceType.get(state);
  if (type == kNullType) return ImageView{};
  if (type < kBufferType)
    return decode_image(state, kFirstLevel.get(state), kLastLevel.get(state) + 1);
  if (type != kBufferType) unsupported("surface type {}", type);
  auto view = start_view<BufferView>(state);
  view.stride = view.format ? kPitch.get(state) + 1 : 0;
  view.bytes = buffer_elements(state) * (kPitch.get(state) + 1);
  if (!view.format) view.bytes &= ~uint64_t{3};
  // Bounds count elements, which may overlap: ANV samples uniform buffers with a stride of 1.
  if (view.stride < view.format.bytes) view.bytes += view.format.bytes - view.stride;
  return view;
}

SurfaceState encode_render_target(ImageView view) {
  view.swizzles = kIdentitySwizzles;
  SurfaceState state = encode_image(view);
  kFirstLevel.set(state, 0);
  kLastLevel.set(state, view.base_level);
  return state;
}

ImageView decode_render_target(const SurfaceState& state) {
  const unsigned type = kSurfaceType.get(state);
  if (type == kNullType) return {};
  if (type >= kBufferType) unsupported("a render target of surface type {}", type);
  ImageView view = decode_image(state, kLastLevel.get(state), 1);
  const Format stored = view.format;
  for (unsigned c = 0; c < stored.channel_count(); ++c) {
    const auto channel = static_cast<unsigned>(view.swizzles[c]);
    if (channel >= stored.channel_count()) unsupported("a render target that drops a channel");
    view.format.channels[c] = stored.channels[channel];
  }
  view.swizzles = kIdentitySwizzles;
  return view;
}

void lay_out_depth_stencil(ImageView& view, uint32_t pitch_field, uint32_t slice_pitch_field,
                           const Model& model, StandardTiles tiles) {
  const bool is_stencil = view.format == kStencil8;
  // Gen12 aligns levels to more.
  const bool is_wide = view.format.bytes == 2 && (view.samples == 2 || view.samples == 8);
  const std::array<uint32_t, 2> alignment =
      model.encoding == kGen9Encoding
          ? std::array{view.format.bytes < 4 ? 8u : 4u, is_stencil ? 8u : 4u}
          : std::array{is_stencil || is_wide ? 16u : 8u,
                       view.format.bytes < 4 && !is_wide ? 8u : 4u};
  Placement where{
      .tiling = is_stencil && !model.has_y_tiled_stencil ? Tiling::kW : Tiling::kY,
      .sample_order = view.samples > 1 ? SampleOrder::kInterleaved : SampleOrder::kSideBySide,
      .alignment = {alignment[0], alignment[1]}};
  if (tiles.mode != 0) use_standard_tiles(tiles, view, where);
  lay_out(view, where, pitch_field, slice_pitch_field);
}

std::array<uint32_t, 4> surface_size(const SurfaceState& state, uint32_t level) {
  const unsigned type = kSurfaceType.get(state);
  if (type == kBufferType) return {static_cast<uint32_t>(buffer_elements(state)), 0, 0, 0};
  if (type > kBufferType) return {};
  const uint32_t levels = kLastLevel.get(state) + 1;
  if (level >= levels) return {0, 0, 0, levels};
  const Extent whole{kWidth.get(state) + 1, kHeight.get(state) + 1, kDepth.get(state) + 1};
  const Extent extent = whole.at_level(kFirstLevel.get(state) + level);
  switch (static_cast<Dimension>(type)) {
    case Dimension::k1D: return {extent.width, whole.depth, 0, levels};
    case Dimension::k3D: return {extent.width, extent.height, extent.depth, levels};
    default: return {extent.width, extent.height, whole.depth, levels};
  }
}

uint32_t surface_samples(const SurfaceState& state) {
  return kSurfaceType.get(state) == kNullType ? 0 : 1 << kSamples.get(state);
}

}  // namespace lockstep::isa::gen
