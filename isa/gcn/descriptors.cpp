#include "isa/gcn/descriptors.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "support/bits.h"
#include "support/error.h"

namespace lockstep::isa::gcn {
namespace {

using Field = DescriptorField;

// Names and places are those of Mesa's src/amd/registers/gfx9.json.
constexpr Field kAddressLow{0, 0, 32};
constexpr Field dst_sel(unsigned channel) { return {3, static_cast<uint8_t>(3 * channel), 3}; }

constexpr Field kBufferAddressHigh{1, 0, 16};
constexpr Field kSwizzleEnable{1, 31, 1};
constexpr Field kBufferDataFormat{3, 15, 4};
constexpr Field kAddTid{3, 23, 1};

constexpr Field kImageAddressHigh{1, 0, 8};
constexpr Field kImageMinLod{1, 8, 12};
constexpr Field kImageDataFormat{1, 20, 6};
constexpr Field kSwizzleMode{3, 20, 5};
constexpr Field kPitchMinusOne{4, 13, 16};  // With several levels, their total height instead.
constexpr Field kMaxMip{5, 28, 4};
constexpr Field kCompressionEnable{6, 21, 1};

constexpr Field clamp_mode(unsigned axis) { return {0, static_cast<uint8_t>(3 * axis), 3}; }
constexpr Field kMaxAnisoRatio{0, 9, 3};
constexpr Field kDepthCompareFunc{0, 12, 3};
constexpr Field kForceUnnormalized{0, 15, 1};
constexpr Field kFilterMode{0, 29, 2};
constexpr Field kCompatMode{0, 31, 1};
constexpr Field kMinLod{1, 0, 12};
constexpr Field kMaxLod{1, 12, 12};
constexpr Field kLodBias{2, 0, 14};
constexpr Field kMagFilter{2, 20, 2};
constexpr Field kMinFilter{2, 22, 2};
constexpr Field kMipFilter{2, 26, 2};
constexpr Field kBorderColorType{3, 30, 2};

constexpr unsigned kImageAlignment = 256;
constexpr unsigned kAddressBits = 48;
constexpr float kLodScale = 256;
constexpr unsigned kSelX = 4;
constexpr unsigned kAnisotropicFilter = 2;
constexpr unsigned kMipFilterNone = 0, kMipFilterPoint = 1, kMipFilterLinear = 2;
// By AddressMode.
constexpr std::array<uint8_t, 5> kClampModes{0, 1, 2, 6, 3};

// The chip's names list widths from the highest bits; these start from the lowest.
struct DataFormat {
  uint8_t code;
  std::array<uint8_t, 4> widths;
  uint8_t bytes;
};
constexpr uint8_t kLastBufferDataFormat = 14, kDataFormat32 = 4, kDataFormat5999 = 34;
constexpr std::array<DataFormat, 20> kDataFormats{{
    {1, {8}, 1},
    {2, {16}, 2},
    {3, {8, 8}, 2},
    {kDataFormat32, {32}, 4},
    {5, {16, 16}, 4},
    {6, {11, 11, 10}, 4},
    {7, {10, 11, 11}, 4},
    {8, {2, 10, 10, 10}, 4},
    {9, {10, 10, 10, 2}, 4},
    {10, {8, 8, 8, 8}, 4},
    {11, {32, 32}, 8},
    {12, {16, 16, 16, 16}, 8},
    {13, {32, 32, 32}, 12},
    {14, {32, 32, 32, 32}, 16},
    {16, {5, 6, 5}, 2},
    {17, {5, 5, 5, 1}, 2},
    {18, {1, 5, 5, 5}, 2},
    {19, {4, 4, 4, 4}, 2},
    {20, {24}, 4},
    {kDataFormat5999, {9, 9, 9}, 4},
}};
// By Numeric.
constexpr uint8_t kNumFormatFloat = 7;
constexpr std::array<uint8_t, 9> kNumFormats{0, 1, 2, 3, 4, 5, kNumFormatFloat, 9, kNumFormatFloat};

uint32_t get(std::span<const uint32_t> words, Field field) {
  return extract_bits(words[field.word], field.first, field.count);
}

void set(std::span<uint32_t> words, Field field, uint64_t value) {
  if (value > low_bits(field.count)) {
    unsupported("{} does not fit a {}-bit field of a gfx900 descriptor", value, field.count);
  }
  words[field.word] = insert_bits(words[field.word], field.first, field.count, value);
}

struct ChipFormat {
  uint8_t data = 0;
  uint8_t number = 0;
  std::array<uint8_t, 4> place{};  // Of each channel, counted from the lowest bits.
};

std::optional<ChipFormat> to_chip(const Format& format) {
  ChipFormat chip{.number = kNumFormats[static_cast<unsigned>(format.numeric)]};
  std::array<uint8_t, 4> widths{};
  const unsigned count = format.channel_count();
  for (unsigned c = 0; c < count; ++c) {
    for (unsigned other = 0; other < count; ++other) {
      chip.place[c] += format.channels[other].shift < format.channels[c].shift;
    }
    widths[chip.place[c]] = format.channels[c].bits;
  }
  for (const DataFormat& row : kDataFormats) {
    if (row.widths != widths || row.bytes != format.bytes) continue;
    chip.data = row.code;
    return chip;
  }
  return std::nullopt;
}

ChipFormat require(const Format& format, bool supported) {
  if (!supported) unsupported("gfx900 has no such format of {} bytes", format.bytes);
  return to_chip(format).value_or(ChipFormat{});
}

Format from_chip(unsigned data, unsigned number) {
  if (data == 0) return {};
  const auto* row = std::ranges::find(kDataFormats, data, &DataFormat::code);
  const auto* numeric = std::ranges::find(kNumFormats, number);
  if (row == kDataFormats.end() || numeric == kNumFormats.end()) {
    unsupported("data format {} with number format {} is not emulated", data, number);
  }
  if (data == kDataFormat5999) return kRgb9E5;
  Format format = packed_format(static_cast<Numeric>(numeric - kNumFormats.begin()), row->widths);
  format.bytes = row->bytes;
  return format;
}

void set_swizzles(std::span<uint32_t> words, const Swizzles& swizzles, const Format& format,
                  const ChipFormat& chip) {
  for (unsigned c = 0; c < swizzles.size(); ++c) {
    const auto source = static_cast<unsigned>(swizzles[c]);
    const bool one = swizzles[c] == Swizzle::kOne || swizzles[c] == Swizzle::kAlpha;
    set(words, dst_sel(c), source < format.channel_count() ? kSelX + chip.place[source] : one);
  }
}

Swizzles get_swizzles(std::span<const uint32_t> words) {
  Swizzles swizzles{};
  for (unsigned c = 0; c < swizzles.size(); ++c) {
    const unsigned sel = get(words, dst_sel(c));
    swizzles[c] = sel >= kSelX ? static_cast<Swizzle>(sel - kSelX)
                  : sel == 1   ? Swizzle::kOne
                               : Swizzle::kZero;
  }
  return swizzles;
}

uint32_t padded_width(const ImageShape& shape) {
  const unsigned bytes = std::max<unsigned>(shape.format.bytes, 1);
  return align_up(shape.extent.width, kImageAlignment >> std::countr_zero(bytes));
}

ImageLayout layout_with_pitch(const ImageShape& shape, uint32_t pitch) {
  ImageLayout layout{.alignment = kImageAlignment};
  const uint32_t row_pitch = pitch * shape.samples * shape.format.bytes;
  uint64_t slice_pitch = 0;
  // Padding rounds heights up, though the levels' own heights round down.
  uint32_t height = shape.extent.height;
  for (unsigned level = 0; level < shape.levels; ++level, height = divide_up(height, 2u)) {
    layout.levels.at(level) = {.offset = slice_pitch, .row_pitch = row_pitch};
    slice_pitch += uint64_t{row_pitch} * height;
  }
  for (unsigned level = 0; level < shape.levels; ++level) {
    layout.levels[level].slice_pitch = slice_pitch;
  }
  layout.bytes = slice_pitch * shape.layers * shape.extent.depth;
  return layout;
}

ImageType image_type(const ImageView& view) {
  if (view.dimension == Dimension::k3D) return ImageType::k3D;
  if (view.dimension == Dimension::kCube) return ImageType::kCube;
  if (view.samples > 1) return view.arrayed ? ImageType::k2DMsaaArray : ImageType::k2DMsaa;
  return view.arrayed ? ImageType::k2DArray : ImageType::k2D;
}

Dimension dimension(ImageType type) {
  switch (type) {
    case ImageType::k1D:
    case ImageType::k1DArray: return Dimension::k1D;
    case ImageType::k3D: return Dimension::k3D;
    case ImageType::kCube: return Dimension::kCube;
    default: return Dimension::k2D;
  }
}

void decode_levels(std::span<const uint32_t> words, ImageType type, ImageView& view) {
  if (type >= ImageType::k2DMsaa) {
    view.samples = 1u << std::min(get(words, kLastLevel), 4u);
    return;
  }
  view.image_levels = get(words, kMaxMip) + 1;
  view.base_level = get(words, kBaseLevel);
  const uint32_t last = std::min(get(words, kLastLevel), view.image_levels - 1);
  if (view.image_levels > kMaxLevels || view.base_level > last) {
    invalid("an image descriptor's levels are out of order");
  }
  view.levels = last - view.base_level + 1;
}

uint32_t to_fixed(float value, float low, float high, Field field) {
  const float clamped = std::isnan(value) ? 0 : std::clamp(value, low, high);
  return static_cast<uint32_t>(std::lround(clamped * kLodScale)) & low_bits(field.count);
}

}  // namespace

bool supports(const Format& format) { return to_chip(format).has_value(); }

bool supports_in_buffer(const Format& format) {
  const std::optional<ChipFormat> chip = to_chip(format);
  return chip && chip->data <= kLastBufferDataFormat && chip->number <= kNumFormatFloat;
}

ImageLayout image_layout(const ImageShape& shape) {
  return layout_with_pitch(shape, padded_width(shape));
}

BufferDescriptor encode_buffer(const BufferView& view) {
  // A descriptor with no data format counts as unbound, so plain buffers name one too.
  const Format format = view.format ? view.format : array_format(Numeric::kFloat, 32, 1);
  const ChipFormat chip = require(format, supports_in_buffer(format));
  const uint32_t stride = view.stride != 0 ? view.stride : view.format.bytes;
  uint64_t records = view.bytes;
  if (stride != 0) {
    // The last element need not be padded to the stride.
    const uint64_t element = std::max<uint64_t>(view.format.bytes, 1);
    records = view.bytes < element ? 0 : (view.bytes - element) / stride + 1;
  }
  BufferDescriptor words{};
  set(words, kAddressLow, extract_bits(raw(view.address), 0, 32));
  set(words, kBufferAddressHigh, extract_bits(raw(view.address), 32, kAddressBits - 32));
  set(words, kStride, stride);
  set(words, kNumRecords, std::min(records, low_bits(kNumRecords.count)));
  set(words, kBufferNumFormat, chip.number);
  set(words, kBufferDataFormat, chip.data);
  if (view.format) {
    set_swizzles(words, view.swizzles, format, chip);
  } else {
    for (unsigned c = 0; c < 4; ++c) set(words, dst_sel(c), kSelX + c);
  }
  return words;
}

BufferView decode_buffer(std::span<const uint32_t, 4> words) {
  if (get(words, kSwizzleEnable) != 0 || get(words, kAddTid) != 0) {
    unsupported("swizzled buffers (SWIZZLE_ENABLE, ADD_TID_ENABLE) are not emulated");
  }
  const uint32_t stride = get(words, kStride);
  return {
      .address = GpuAddress{words[0] | uint64_t{get(words, kBufferAddressHigh)} << 32},
      .bytes = uint64_t{get(words, kNumRecords)} * std::max(stride, 1u),
      .stride = stride,
      .format = from_chip(get(words, kBufferDataFormat), get(words, kBufferNumFormat)),
      .swizzles = get_swizzles(words),
  };
}

ImageDescriptor encode_image(const ImageView& view) {
  ImageDescriptor words{};
  if (!view.format) return words;
  const ChipFormat chip = require(view.format, supports(view.format));
  const uint64_t address = raw(view.address) & low_bits(kAddressBits);
  if (address % kImageAlignment != 0) invalid("an image is not aligned to 256 bytes");
  const LevelLayout& first = view.layout.levels[0];
  const unsigned log2_samples = std::countr_zero(view.samples);
  set(words, kAddressLow, extract_bits(address, 8, 32));
  set(words, kImageAddressHigh, address >> 40);
  set(words, kImageDataFormat, chip.data);
  set(words, kImageNumFormat, chip.number);
  set(words, kWidthMinusOne, view.extent.width - 1);
  set(words, kHeightMinusOne, view.extent.height - 1);
  set_swizzles(words, view.swizzles, view.format, chip);
  set(words, kBaseLevel, view.base_level);
  set(words, kLastLevel, view.samples > 1 ? log2_samples : view.base_level + view.levels - 1);
  set(words, kImageType, static_cast<unsigned>(image_type(view)));
  set(words, kLastSlice,
      (view.dimension == Dimension::k3D ? view.extent.depth : view.base_layer + view.layers) - 1);
  set(words, kPitchMinusOne,
      (view.image_levels > 1 ? first.slice_pitch / first.row_pitch
                             : first.row_pitch / (view.format.bytes * view.samples)) -
          1);
  set(words, kBaseArray, view.base_layer);
  set(words, kMaxMip, view.samples > 1 ? log2_samples : view.image_levels - 1);
  return words;
}

ImageView decode_image(std::span<const uint32_t, 8> words) {
  ImageView view;
  const auto type = static_cast<ImageType>(get(words, kImageType));
  if (type < ImageType::k1D) return view;
  if (get(words, kSwizzleMode) != 0 || get(words, kCompressionEnable) != 0) {
    unsupported("tiled and compressed images are not emulated (SW_MODE {})",
                get(words, kSwizzleMode));
  }
  if (get(words, kImageMinLod) != 0) unsupported("an image's MIN_LOD is not emulated");
  view.address = GpuAddress{(words[0] | uint64_t{get(words, kImageAddressHigh)} << 32) << 8};
  view.format = from_chip(get(words, kImageDataFormat), get(words, kImageNumFormat));
  view.swizzles = get_swizzles(words);
  view.dimension = dimension(type);
  view.arrayed = type >= ImageType::k1DArray && type != ImageType::k2DMsaa;
  view.extent = {get(words, kWidthMinusOne) + 1, get(words, kHeightMinusOne) + 1, 1};
  if (type == ImageType::k3D) {
    view.extent.depth = get(words, kLastSlice) + 1;
  } else {
    view.base_layer = get(words, kBaseArray);
    view.image_layers = std::max(get(words, kLastSlice), view.base_layer) + 1;
    view.layers = view.image_layers - view.base_layer;
  }
  decode_levels(words, type, view);
  const ImageShape shape{view.dimension,    view.format,       view.extent,
                         view.image_levels, view.image_layers, view.samples};
  const uint32_t pitch =
      view.image_levels > 1 ? padded_width(shape) : get(words, kPitchMinusOne) + 1;
  if (pitch < view.extent.width) invalid("an image descriptor's pitch is less than its width");
  view.layout = layout_with_pitch(shape, pitch);
  return view;
}

SamplerDescriptor encode_sampler(const Sampler& sampler) {
  SamplerDescriptor words{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    set(words, clamp_mode(axis), kClampModes[static_cast<unsigned>(sampler.address_modes[axis])]);
  }
  const unsigned ratio = std::bit_width(std::clamp<unsigned>(sampler.max_anisotropy, 1, 16)) - 1;
  const unsigned anisotropic = ratio != 0 ? kAnisotropicFilter : 0;
  set(words, kMaxAnisoRatio, ratio);
  set(words, kDepthCompareFunc,
      sampler.compare_enabled ? static_cast<unsigned>(sampler.compare) : 0);
  set(words, kForceUnnormalized, sampler.unnormalized);
  set(words, kFilterMode, static_cast<unsigned>(sampler.reduction));
  set(words, kCompatMode, 1);
  set(words, kMinLod, to_fixed(sampler.min_lod, 0, 15, kMinLod));
  set(words, kMaxLod, to_fixed(sampler.max_lod, 0, 15, kMaxLod));
  set(words, kLodBias, to_fixed(sampler.lod_bias, -16, 16, kLodBias));
  set(words, kMagFilter, static_cast<unsigned>(sampler.mag_filter) | anisotropic);
  set(words, kMinFilter, static_cast<unsigned>(sampler.min_filter) | anisotropic);
  set(words, kMipFilter,
      sampler.mip_filter == Filter::kLinear ? kMipFilterLinear : kMipFilterPoint);
  set(words, kBorderColorType, static_cast<unsigned>(sampler.border));
  return words;
}

Sampler decode_sampler(std::span<const uint32_t, 4> words) {
  Sampler sampler;
  for (unsigned axis = 0; axis < 3; ++axis) {
    const auto* mode = std::ranges::find(kClampModes, get(words, clamp_mode(axis)));
    if (mode == kClampModes.end()) {
      unsupported("clamp mode {} is not emulated", get(words, clamp_mode(axis)));
    }
    sampler.address_modes[axis] = static_cast<AddressMode>(mode - kClampModes.begin());
  }
  if (get(words, kBorderColorType) > static_cast<unsigned>(Border::kOpaqueWhite)) {
    unsupported("custom border colours are not emulated");
  }
  if (get(words, kFilterMode) > static_cast<unsigned>(Reduction::kMax)) {
    invalid("a sampler's FILTER_MODE is reserved");
  }
  sampler.mag_filter = static_cast<Filter>(get(words, kMagFilter) & 1);
  sampler.min_filter = static_cast<Filter>(get(words, kMinFilter) & 1);
  sampler.mip_filter =
      get(words, kMipFilter) == kMipFilterLinear ? Filter::kLinear : Filter::kNearest;
  sampler.border = static_cast<Border>(get(words, kBorderColorType));
  sampler.reduction = static_cast<Reduction>(get(words, kFilterMode));
  // The instruction, not the descriptor, says whether to compare.
  sampler.compare = static_cast<CompareOp>(get(words, kDepthCompareFunc));
  sampler.compare_enabled = sampler.compare != CompareOp::kNever;
  sampler.unnormalized = get(words, kForceUnnormalized) != 0;
  sampler.max_anisotropy = 1u << std::min(get(words, kMaxAnisoRatio), 4u);
  sampler.lod_bias =
      static_cast<float>(sign_extend(get(words, kLodBias), kLodBias.count)) / kLodScale;
  sampler.min_lod = static_cast<float>(get(words, kMinLod)) / kLodScale;
  sampler.max_lod = static_cast<float>(get(words, kMaxLod)) / kLodScale;
  // Without a mip filter the base level is read, but minification still picks its own filter.
  if (get(words, kMipFilter) == kMipFilterNone) sampler.max_lod = std::min(sampler.max_lod, 0.25f);
  return sampler;
}

uint8_t encode_typed_format(const Format& format) {
  const ChipFormat chip = require(format, supports_in_buffer(format));
  return chip.data | chip.number << kBufferDataFormat.count;
}

Format decode_typed_format(uint8_t field) {
  return from_chip(field & low_bits(kBufferDataFormat.count), field >> kBufferDataFormat.count);
}

}  // namespace lockstep::isa::gcn
