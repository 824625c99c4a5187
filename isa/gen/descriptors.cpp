#include "isa/gen/descriptors.h"

#include <bit>
#include <cmath>
#include <span>

#include "isa/gen/formats.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::isa::gen {
namespace {

// Mesa: gen90.xml.
struct Field {
  uint8_t dword;
  uint8_t first;
  uint8_t count;
};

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
constexpr Field kViewExtent{4, 7, 11};
constexpr Field kFirstLayer{4, 18, 11};
constexpr Field kLastLevel{5, 0, 4};
constexpr Field kFirstLevel{5, 4, 4};
constexpr Field kTileOffsets{5, 21, 11};
constexpr Field kAuxiliaryMode{6, 0, 3};
constexpr std::array kChannelSelects{Field{7, 25, 3}, Field{7, 22, 3}, Field{7, 19, 3},
                                     Field{7, 16, 3}};
constexpr Field kAddressLow{8, 0, 32};
constexpr Field kAddressHigh{9, 0, 32};

constexpr Field kLodBias{0, 1, 13};
constexpr Field kMinFilter{0, 14, 3};
constexpr Field kMagFilter{0, 17, 3};
constexpr Field kMipFilter{0, 20, 2};
constexpr Field kLodPreClamp{0, 27, 2};
constexpr Field kSeamlessCubes{1, 0, 1};
constexpr Field kShadowFunction{1, 1, 3};
constexpr Field kMaxLod{1, 8, 12};
constexpr Field kMinLod{1, 20, 12};
constexpr Field kBorderColor{2, 6, 18};
constexpr std::array kAddressModes{Field{3, 6, 3}, Field{3, 3, 3}, Field{3, 0, 3}};
constexpr Field kReductionEnable{3, 9, 1};
constexpr Field kUnnormalized{3, 10, 1};
constexpr Field kAnisotropy{3, 19, 3};
constexpr Field kReduction{3, 22, 2};

// Types 0 to 3 are the values of Dimension.
constexpr unsigned kBufferType = 4;
constexpr unsigned kNullType = 7;
constexpr unsigned kAnisotropicFilter = 2;
constexpr float kLodScale = 256;

// The chip's encoding of each neutral enumerator.
constexpr std::array<uint8_t, 6> kSwizzleEncodings{4, 5, 6, 7, 0, 1};
constexpr std::array<uint8_t, 5> kAddressModeEncodings{0, 1, 2, 4, 5};
// The chip names the relation of texel to reference that fails.
constexpr std::array<uint8_t, 8> kShadowEncodings{0, 4, 6, 2, 7, 3, 5, 1};
constexpr std::array<uint8_t, 3> kReductionEncodings{0, 2, 3};

uint32_t get(std::span<const uint32_t> words, Field field) {
  return extract_bits(words[field.dword], field.first, field.count);
}

void set(std::span<uint32_t> words, Field field, uint64_t value) {
  if (value > low_bits(field.count)) unsupported("a surface too large for its descriptor");
  words[field.dword] = insert_bits(words[field.dword], field.first, field.count, value);
}

template <class Enum>
Enum find_encoding(std::span<const uint8_t> encodings, uint32_t value, const char* what) {
  const auto found = std::ranges::find(encodings, value);
  if (found == encodings.end()) unsupported("{} {}", what, value);
  return static_cast<Enum>(found - encodings.begin());
}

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
  set(state, kFormat, *number);
  for (unsigned c = 0; c < 4; ++c) {
    set(state, kChannelSelects[c], kSwizzleEncodings[static_cast<int>(swizzles[c])]);
  }
}

SurfaceState start_surface(unsigned type, GpuAddress address) {
  SurfaceState state{};
  set(state, kSurfaceType, type);
  set(state, kHorizontalAlignment, 1);
  set(state, kVerticalAlignment, 1);
  set(state, kAddressLow, raw(address) & low_bits(32));
  set(state, kAddressHigh, raw(address) >> 32);
  return state;
}

template <class View>
View start_view(const SurfaceState& state) {
  View view;
  view.address = GpuAddress{get(state, kAddressLow) | uint64_t{get(state, kAddressHigh)} << 32};
  if (get(state, kFormat) == kRawFormat) return view;
  const std::optional<Format> format = decode_format(get(state, kFormat));
  if (!format) unsupported("surface format {}", get(state, kFormat));
  view.format = *format;
  for (unsigned c = 0; c < 4; ++c) {
    view.swizzles[c] =
        find_encoding<Swizzle>(kSwizzleEncodings, get(state, kChannelSelects[c]), "channel select");
  }
  return view;
}

uint64_t buffer_elements(const SurfaceState& state) {
  return uint64_t{(get(state, kWidth) & 0x7F) | get(state, kHeight) << 7 |
                  get(state, kDepth) << 21} +
         1;
}

struct Point {
  uint32_t x = 0;
  uint32_t y = 0;
};

// Where each level lies in a slice, in texels.
struct Arrangement {
  std::array<Point, kMaxLevels> levels{};
  Point size;
};

constexpr uint32_t k1DAlignment = 64;

Arrangement arrange(bool is_1d, Extent extent, unsigned levels, Point alignment) {
  if (is_1d) alignment = {k1DAlignment, 1};
  Arrangement out;
  Point at;
  for (unsigned level = 0; level < levels; ++level) {
    const uint32_t width = align_up(extent.at_level(level).width, alignment.x);
    const uint32_t height = align_up(extent.at_level(level).height, alignment.y);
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

ImageLayout place(const Arrangement& arrangement, unsigned levels, uint32_t texel_bytes,
                  uint32_t row_pitch, uint64_t slice_pitch) {
  ImageLayout layout{.alignment = 64};
  for (unsigned level = 0; level < levels; ++level) {
    const Point at = arrangement.levels[level];
    layout.levels[level] = {uint64_t{at.y} * row_pitch + at.x * texel_bytes, slice_pitch,
                            row_pitch};
  }
  return layout;
}

// Another driver's allocation may end with the last row that holds texels.
uint64_t bytes_in_use(const ImageView& view) {
  uint64_t bytes = 0;
  for (unsigned level = 0; level < view.image_levels; ++level) {
    const Extent extent = view.extent.at_level(level);
    const LevelLayout& at = view.layout.levels[level];
    bytes = std::max(bytes, at.offset + (extent.depth * view.image_layers - 1) * at.slice_pitch +
                                uint64_t{extent.height - 1} * at.row_pitch +
                                extent.width * view.samples * view.format.bytes);
  }
  return bytes;
}

ImageView decode_image(const SurfaceState& state) {
  if (get(state, kTileMode) != 0) unsupported("a tiled surface");
  if (get(state, kAuxiliaryMode) != 0) unsupported("a surface with auxiliary compression");
  if (get(state, kTileOffsets) != 0) unsupported("a surface with an offset into a tile");
  auto view = start_view<ImageView>(state);
  view.dimension = static_cast<Dimension>(get(state, kSurfaceType));
  view.extent = {get(state, kWidth) + 1, get(state, kHeight) + 1, 1};
  view.samples = surface_samples(state);
  view.base_level = get(state, kFirstLevel);
  view.levels = get(state, kLastLevel) + 1;
  view.image_levels = view.base_level + view.levels;
  if (view.image_levels > kMaxLevels) invalid("a surface with {} levels", view.image_levels);
  if (view.dimension == Dimension::k3D) {
    view.extent.depth = get(state, kDepth) + 1;
  } else {
    view.arrayed = get(state, kIsArray) != 0;
    view.base_layer = get(state, kFirstLayer);
    view.layers = (get(state, kDepth) + 1) * (view.dimension == Dimension::kCube ? 6 : 1);
    view.image_layers = view.base_layer + view.layers;
  }

  const bool is_1d = view.dimension == Dimension::k1D;
  const uint32_t texel_bytes = view.format.bytes * view.samples;
  const uint32_t row_pitch = get(state, kPitch) + 1;
  const uint64_t slice_pitch =
      uint64_t{get(state, kSlicePitch)} * 4 * (is_1d ? texel_bytes : row_pitch);
  const Point alignment{2u << get(state, kHorizontalAlignment),
                        2u << get(state, kVerticalAlignment)};
  view.layout = place(arrange(is_1d, view.extent, view.image_levels, alignment), view.image_levels,
                      texel_bytes, is_1d ? slice_pitch : row_pitch, slice_pitch);
  // A 3D view for storage may start at any slice of its one level.
  if (const uint32_t first = get(state, kFirstLayer);
      first != 0 && view.dimension == Dimension::k3D) {
    view.address = view.address + first * slice_pitch;
    view.extent.depth = (get(state, kViewExtent) + 1) << view.base_level;
  }
  view.layout.bytes = bytes_in_use(view);
  return view;
}

uint32_t fixed_lod(float lod, float min, float max) {
  return static_cast<int32_t>(std::lround(std::clamp(lod, min, max) * kLodScale));
}

}  // namespace

bool supports(const Format& format) {
  return encode_format(format) || encode_format(swap_red_blue(format));
}

Format typed_read_format(const Format& format) {
  const uint8_t bits = format.channels[0].bits;
  const bool is_plain = bits >= 8 && std::has_single_bit(bits) &&
                        format == array_format(format.numeric, bits, format.channel_count());
  if (!format || (is_plain && (format.is_integer() || format.numeric == Numeric::kFloat))) {
    return format;
  }
  return array_format(Numeric::kUint, std::min(8 * format.bytes, 32), divide_up(format.bytes, 4));
}

ImageLayout image_layout(const ImageShape& shape) {
  const Arrangement arrangement =
      arrange(shape.dimension == Dimension::k1D, shape.extent, shape.levels, {4, 4});
  const uint32_t texel_bytes = shape.format.bytes * shape.samples;
  const uint32_t row_pitch = arrangement.size.x * texel_bytes;
  const uint64_t slice_pitch = uint64_t{row_pitch} * arrangement.size.y;
  ImageLayout layout = place(arrangement, shape.levels, texel_bytes, row_pitch, slice_pitch);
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
  set(state, kPitch, view.format ? stride - 1 : 0);
  set(state, kWidth, extract_bits(elements - 1, 0, 7));
  set(state, kHeight, extract_bits(elements - 1, 7, 14));
  set(state, kDepth, (elements - 1) >> 21);
  return state;
}

SurfaceState encode_image(const ImageView& view) {
  if (!view.format) return start_surface(kNullType, {});
  SurfaceState state = start_surface(static_cast<unsigned>(view.dimension), view.address);
  put_format(state, view.format, view.swizzles);
  const LevelLayout& level = view.layout.levels[0];
  if (view.dimension == Dimension::k1D) {
    set(state, kSlicePitch, level.slice_pitch / view.format.bytes / 4);
  } else {
    set(state, kPitch, level.row_pitch - 1);
    set(state, kSlicePitch, level.slice_pitch / level.row_pitch / 4);
  }
  const uint32_t depth = view.dimension == Dimension::k3D     ? view.extent.depth
                         : view.dimension == Dimension::kCube ? view.layers / 6
                                                              : view.layers;
  set(state, kCubeFaces, low_bits(6));
  set(state, kIsArray, view.arrayed);
  set(state, kWidth, view.extent.width - 1);
  set(state, kHeight, view.extent.height - 1);
  set(state, kDepth, depth - 1);
  set(state, kViewExtent, depth - 1);
  set(state, kSamples, std::countr_zero(view.samples));
  set(state, kFirstLayer, view.base_layer);
  set(state, kFirstLevel, view.base_level);
  set(state, kLastLevel, view.levels - 1);
  return state;
}

std::variant<ImageView, BufferView> decode_surface(const SurfaceState& state) {
  const unsigned type = get(state, kSurfaceType);
  if (type == kNullType) return ImageView{};
  if (type < kBufferType) return decode_image(state);
  if (type != kBufferType) unsupported("surface type {}", type);
  auto view = start_view<BufferView>(state);
  view.stride = view.format ? get(state, kPitch) + 1 : 0;
  view.bytes = buffer_elements(state) * (get(state, kPitch) + 1);
  if (!view.format) view.bytes &= ~uint64_t{3};
  // Bounds count elements, which may overlap: ANV samples uniform buffers with a stride of 1.
  if (view.stride < view.format.bytes) view.bytes += view.format.bytes - view.stride;
  return view;
}

std::array<uint32_t, 4> surface_size(const SurfaceState& state, uint32_t level) {
  const unsigned type = get(state, kSurfaceType);
  if (type == kBufferType) return {static_cast<uint32_t>(buffer_elements(state)), 0, 0, 0};
  if (type > kBufferType) return {};
  const uint32_t levels = get(state, kLastLevel) + 1;
  if (level >= levels) return {0, 0, 0, levels};
  const Extent whole{get(state, kWidth) + 1, get(state, kHeight) + 1, get(state, kDepth) + 1};
  const Extent extent = whole.at_level(get(state, kFirstLevel) + level);
  switch (static_cast<Dimension>(type)) {
    case Dimension::k1D: return {extent.width, whole.depth, 0, levels};
    case Dimension::k3D: return {extent.width, extent.height, extent.depth, levels};
    default: return {extent.width, extent.height, whole.depth, levels};
  }
}

uint32_t surface_samples(const SurfaceState& state) { return 1 << get(state, kSamples); }

SamplerState encode_sampler(const Sampler& sampler) {
  const auto filter = [&](Filter neutral) {
    if (neutral == Filter::kNearest) return 0u;
    return sampler.max_anisotropy > 1 ? kAnisotropicFilter : 1;
  };
  SamplerState state{};
  set(state, kLodBias, fixed_lod(sampler.lod_bias, -16, 15.996f) & low_bits(kLodBias.count));
  set(state, kMinFilter, filter(sampler.min_filter));
  set(state, kMagFilter, filter(sampler.mag_filter));
  set(state, kMipFilter, sampler.mip_filter == Filter::kLinear ? 3 : 1);
  set(state, kLodPreClamp, 2);
  set(state, kSeamlessCubes, 1);
  set(state, kShadowFunction, kShadowEncodings[static_cast<int>(sampler.compare)]);
  set(state, kMinLod, fixed_lod(sampler.min_lod, 0, kMaxLevels - 1));
  set(state, kMaxLod, fixed_lod(sampler.max_lod, 0, kMaxLevels - 1));
  set(state, kBorderColor, static_cast<unsigned>(sampler.border));
  for (unsigned i = 0; i < 3; ++i) {
    set(state, kAddressModes[i], kAddressModeEncodings[static_cast<int>(sampler.address_modes[i])]);
  }
  set(state, kUnnormalized, sampler.unnormalized);
  set(state, kAnisotropy, std::clamp<unsigned>(sampler.max_anisotropy, 2, 16) / 2 - 1);
  set(state, kReductionEnable, sampler.reduction != Reduction::kAverage);
  set(state, kReduction, kReductionEncodings[static_cast<int>(sampler.reduction)]);
  return state;
}

Sampler decode_sampler(const SamplerState& state) {
  const auto filter = [&](Field field) {
    return get(state, field) == 0 ? Filter::kNearest : Filter::kLinear;
  };
  Sampler sampler{.mag_filter = filter(kMagFilter), .min_filter = filter(kMinFilter)};
  sampler.mip_filter = get(state, kMipFilter) == 3 ? Filter::kLinear : Filter::kNearest;
  for (unsigned i = 0; i < 3; ++i) {
    sampler.address_modes[i] = find_encoding<AddressMode>(
        kAddressModeEncodings, get(state, kAddressModes[i]), "texture coordinate mode");
  }
  if (get(state, kReductionEnable) != 0) {
    sampler.reduction =
        find_encoding<Reduction>(kReductionEncodings, get(state, kReduction), "reduction type");
  }
  // The message decides whether to compare.
  sampler.compare =
      find_encoding<CompareOp>(kShadowEncodings, get(state, kShadowFunction), "shadow function");
  sampler.compare_enabled = sampler.compare != CompareOp::kNever;
  sampler.unnormalized = get(state, kUnnormalized) != 0;
  if (get(state, kMinFilter) == kAnisotropicFilter) {
    sampler.max_anisotropy = 2 * (get(state, kAnisotropy) + 1);
  }
  sampler.lod_bias = sign_extend(get(state, kLodBias), kLodBias.count) / kLodScale;
  sampler.min_lod = get(state, kMinLod) / kLodScale;
  sampler.max_lod = get(state, kMaxLod) / kLodScale;
  // With no mip filter only the first level is read, but magnification is still told apart.
  if (get(state, kMipFilter) == 0) {
    sampler.min_lod = 0;
    sampler.max_lod = std::min(sampler.max_lod, 0.25f);
  }
  return sampler;
}

uint32_t border_color_offset(const SamplerState& state) {
  return get(state, kBorderColor) << kBorderColor.first;
}

Border decode_border(const std::array<uint32_t, 4>& color) {
  const uint32_t alpha = color[3];
  const bool is_grey = color[0] == color[1] && color[0] == color[2];
  const bool is_opaque = alpha == 1 || alpha == float_bits(1);
  if (is_grey && color[0] == 0 && alpha == 0) return Border::kTransparentBlack;
  if (is_grey && color[0] == 0 && is_opaque) return Border::kOpaqueBlack;
  if (is_grey && color[0] == alpha && is_opaque) return Border::kOpaqueWhite;
  unsupported("a custom border colour");
}

}  // namespace lockstep::isa::gen
