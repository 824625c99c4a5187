#include "isa/gcn/descriptors.h"

#include <algorithm>

#include "isa/gcn/formats.h"
#include "isa/gcn/swizzle.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::isa::gcn {
namespace {

using Field = DescriptorField;

// Names and places are those of Mesa's src/amd/registers/gfx9.json.
constexpr Field kAddressLow{0, 0, 32};
constexpr Field dst_sel(unsigned channel) { return {3, static_cast<uint8_t>(3 * channel), 3}; }

constexpr Field kBufferAddressHigh{1, 0, 16};
constexpr Field kBufferDataFormat{3, 15, 4};

constexpr Field kImageAddressHigh{1, 0, 8};
constexpr Field kImageMinLod{1, 8, 12};
constexpr Field kImageDataFormat{1, 20, 6};
constexpr Field kSwizzleMode{3, 20, 5};
constexpr Field kPitchMinusOne{4, 13, 16};  // With several levels, their total height instead.
constexpr Field kBorderSwizzle{4, 29, 3};
constexpr Field kMaxMip{5, 28, 4};
constexpr Field kCompressionEnable{6, 21, 1};

constexpr unsigned kImageAlignment = 256;
constexpr unsigned kAddressBits = 48;
constexpr unsigned kSelX = 4;

FormatCode require(const Format& format, bool supported) {
  if (!supported) unsupported("gfx900 has no such format of {} bytes", format.bytes);
  return encode_format(format).value_or(FormatCode{});
}

void set_swizzles(std::span<uint32_t> words, const Swizzles& swizzles, const Format& format,
                  const FormatCode& chip) {
  for (unsigned c = 0; c < swizzles.size(); ++c) {
    const auto source = static_cast<unsigned>(swizzles[c]);
    const bool one = swizzles[c] == Swizzle::kOne || swizzles[c] == Swizzle::kAlpha;
    dst_sel(c).set(words, source < format.channel_count() ? kSelX + chip.place[source] : one);
  }
}

Swizzles get_swizzles(std::span<const uint32_t> words) {
  Swizzles swizzles{};
  for (unsigned c = 0; c < swizzles.size(); ++c) {
    const unsigned sel = dst_sel(c).get(words);
    swizzles[c] = sel >= kSelX ? static_cast<Swizzle>(sel - kSelX)
                  : sel == 1   ? Swizzle::kOne
                               : Swizzle::kZero;
  }
  return swizzles;
}

// By BC_SWIZZLE: which channel of a border colour stands for each channel in memory.
constexpr std::array<std::array<uint8_t, 4>, 6> kBorderOrders{
    {{0, 1, 2, 3}, {0, 3, 1, 2}, {3, 2, 1, 0}, {3, 0, 1, 2}, {2, 1, 0, 3}, {1, 0, 3, 2}}};

void set_border_order(std::span<uint32_t> words, const Format& format, const FormatCode& chip) {
  const auto fits = [&](const std::array<uint8_t, 4>& order) {
    for (unsigned c = 0; c < format.channel_count(); ++c) {
      if (order[chip.place[c]] != c) return false;
    }
    return true;
  };
  const auto* order = std::ranges::find_if(kBorderOrders, fits);
  if (order != kBorderOrders.end()) kBorderSwizzle.set(words, order - kBorderOrders.begin());
}

// Gives the view's channels the order of a border colour's, so that the sampler need not know.
void order_like_borders(std::span<const uint32_t> words, ImageView& view) {
  if (kBorderSwizzle.get(words) >= kBorderOrders.size())
    invalid("an image's BC_SWIZZLE is reserved");
  const std::array<uint8_t, 4>& order = kBorderOrders[kBorderSwizzle.get(words)];
  const unsigned count = view.format.channel_count();
  if (count < 3 || *std::max_element(order.begin(), order.begin() + count) >= count) return;
  const auto stored = view.format.channels;
  for (unsigned c = 0; c < count; ++c) view.format.channels[order[c]] = stored[c];
  for (Swizzle& swizzle : view.swizzles) {
    if (static_cast<unsigned>(swizzle) < count)
      swizzle = Swizzle{order[static_cast<unsigned>(swizzle)]};
  }
}

uint32_t padded_width(const ImageShape& shape) {
  const unsigned bytes = std::max<unsigned>(shape.format.bytes, 1);
  return align_up(shape.extent.in_blocks(shape.format).width,
                  kImageAlignment >> std::countr_zero(bytes));
}

ImageLayout layout_with_pitch(const ImageShape& shape, uint32_t pitch) {
  ImageLayout layout{.alignment = kImageAlignment};
  const uint32_t row_pitch = pitch * shape.samples * shape.format.bytes;
  uint64_t slice_pitch = 0;
  // Padding rounds heights up, though the levels' own heights round down.
  uint32_t height = shape.extent.in_blocks(shape.format).height;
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
    view.samples = 1u << std::min(kLastLevel.get(words), 4u);
    return;
  }
  view.image_levels = kMaxMip.get(words) + 1;
  view.base_level = kBaseLevel.get(words);
  const uint32_t last = std::min(kLastLevel.get(words), view.image_levels - 1);
  if (view.image_levels > kMaxLevels || view.base_level > last) {
    invalid("an image descriptor's levels are out of order");
  }
  view.levels = last - view.base_level + 1;
}

}  // namespace

bool supports(const Format& format) { return encode_format(format).has_value(); }

bool supports_in_buffer(const Format& format) {
  const std::optional<FormatCode> chip = encode_format(format);
  return chip && chip->data <= kLastBufferDataFormat && chip->number <= kNumFormatFloat;
}

ImageLayout image_layout(const ImageShape& shape) {
  return layout_with_pitch(shape, padded_width(shape));
}

void lay_out(ImageView& view, unsigned swizzle_mode, uint32_t pitch_minus_one) {
  if (swizzle_mode != 0) return lay_out_swizzled(view, swizzle_mode);
  const ImageShape shape{view.dimension,    view.format,       view.extent,
                         view.image_levels, view.image_layers, view.samples};
  // The pitch of texels of three words counts words.
  const uint32_t stated = (pitch_minus_one + 1) / (view.format.bytes == 12 ? 3 : 1);
  const uint32_t pitch = view.image_levels > 1 ? padded_width(shape) : stated;
  if (pitch < view.extent.in_blocks(view.format).width)
    invalid("an image's pitch is less than its width");
  view.layout = layout_with_pitch(shape, pitch);
}

BufferDescriptor encode_buffer(const BufferView& view) {
  // A descriptor with no data format counts as unbound, so plain buffers name one too.
  const Format format = view.format ? view.format : array_format(Numeric::kFloat, 32, 1);
  const FormatCode chip = require(format, supports_in_buffer(format));
  const uint32_t stride = view.stride != 0 ? view.stride : view.format.bytes;
  uint64_t records = view.bytes;
  if (stride != 0) {
    // The last element need not be padded to the stride.
    const uint64_t element = std::max<uint64_t>(view.format.bytes, 1);
    records = view.bytes < element ? 0 : (view.bytes - element) / stride + 1;
  }
  BufferDescriptor words{};
  kAddressLow.set(words, extract_bits(raw(view.address), 0, 32));
  kBufferAddressHigh.set(words, extract_bits(raw(view.address), 32, kAddressBits - 32));
  kStride.set(words, stride);
  kNumRecords.set(words, std::min(records, low_bits(kNumRecords.count)));
  kBufferNumFormat.set(words, chip.number);
  kBufferDataFormat.set(words, chip.data);
  if (view.format) {
    set_swizzles(words, view.swizzles, format, chip);
  } else {
    for (unsigned c = 0; c < 4; ++c) dst_sel(c).set(words, kSelX + c);
  }
  return words;
}

BufferView decode_buffer(std::span<const uint32_t, 4> words) {
  if (kSwizzleEnable.get(words) != 0 || kAddTid.get(words) != 0) {
    unsupported("swizzled buffers (SWIZZLE_ENABLE, ADD_TID_ENABLE) are not emulated");
  }
  const uint32_t stride = kStride.get(words);
  return {
      .address = GpuAddress{words[0] | uint64_t{kBufferAddressHigh.get(words)} << 32},
      .bytes = uint64_t{kNumRecords.get(words)} * std::max(stride, 1u),
      .stride = stride,
      .format = decode_format(kBufferDataFormat.get(words), kBufferNumFormat.get(words)),
      .swizzles = get_swizzles(words),
  };
}

ImageDescriptor encode_image(const ImageView& view) {
  ImageDescriptor words{};
  if (!view.format) return words;
  const FormatCode chip = require(view.format, supports(view.format));
  const uint64_t address = raw(view.address) & low_bits(kAddressBits);
  if (address % kImageAlignment != 0) invalid("an image is not aligned to 256 bytes");
  const LevelLayout& first = view.layout.levels[0];
  const unsigned log2_samples = std::countr_zero(view.samples);
  kAddressLow.set(words, extract_bits(address, 8, 32));
  kImageAddressHigh.set(words, address >> 40);
  kImageDataFormat.set(words, chip.data);
  kImageNumFormat.set(words, chip.number);
  kWidthMinusOne.set(words, view.extent.width - 1);
  kHeightMinusOne.set(words, view.extent.height - 1);
  set_swizzles(words, view.swizzles, view.format, chip);
  set_border_order(words, view.format, chip);
  kBaseLevel.set(words, view.base_level);
  kLastLevel.set(words, view.samples > 1 ? log2_samples : view.base_level + view.levels - 1);
  kImageType.set(words, static_cast<unsigned>(image_type(view)));
  kLastSlice.set(
      words,
      (view.dimension == Dimension::k3D ? view.extent.depth : view.base_layer + view.layers) - 1);
  kPitchMinusOne.set(
      words, (view.image_levels > 1 ? first.slice_pitch / first.row_pitch
                                    : first.row_pitch / (view.format.bytes * view.samples)) -
                 1);
  kBaseArray.set(words, view.base_layer);
  kMaxMip.set(words, view.samples > 1 ? log2_samples : view.image_levels - 1);
  return words;
}

ImageView decode_image(std::span<const uint32_t, 8> words) {
  ImageView view;
  const auto type = static_cast<ImageType>(kImageType.get(words));
  if (type < ImageType::k1D) return view;
  if (kCompressionEnable.get(words) != 0) unsupported("an image's COMPRESSION_EN is not emulated");
  if (kImageMinLod.get(words) != 0) unsupported("an image's MIN_LOD is not emulated");
  view.address = GpuAddress{(words[0] | uint64_t{kImageAddressHigh.get(words)} << 32) << 8};
  view.format = decode_format(kImageDataFormat.get(words), kImageNumFormat.get(words));
  view.swizzles = get_swizzles(words);
  order_like_borders(words, view);
  view.dimension = dimension(type);
  view.arrayed = type >= ImageType::k1DArray && type != ImageType::k2DMsaa;
  view.extent = {kWidthMinusOne.get(words) + 1, kHeightMinusOne.get(words) + 1, 1};
  if (type == ImageType::k3D) {
    view.extent.depth = kLastSlice.get(words) + 1;
  } else {
    view.base_layer = kBaseArray.get(words);
    view.image_layers = std::max(kLastSlice.get(words), view.base_layer) + 1;
    view.layers = view.image_layers - view.base_layer;
  }
  decode_levels(words, type, view);
  lay_out(view, kSwizzleMode.get(words), kPitchMinusOne.get(words));
  return view;
}

uint8_t encode_typed_format(const Format& format) {
  const FormatCode chip = require(format, supports_in_buffer(format));
  return chip.data | chip.number << kBufferDataFormat.count;
}

Format decode_typed_format(uint8_t field) {
  return decode_format(field & low_bits(kBufferDataFormat.count), field >> kBufferDataFormat.count);
}

}  // namespace lockstep::isa::gcn
