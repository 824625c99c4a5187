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

constexpr Field kImageAddressHigh{1, 0, 8};

constexpr Field kSwizzleMode{3, 20, 5};
// Without a field for it, a linear 2D image may have its pitch in place of its last layer.
constexpr Field kPitchForLayer{4, 0, 14};
constexpr Field kSwizzledBytes{1, 30, 2};  // On gfx11: their log2, less one.
constexpr Field kSlicesAsLayers{5, 0, 4};  // On gfx11, ARRAY_PITCH. Without it, 3D has no base.
constexpr Field kCompressionEnable{6, 21, 1};

constexpr unsigned kImageAlignment = 256;
constexpr unsigned kAddressBits = 48;
constexpr unsigned kSelX = 4;

enum RangeCheck : uint8_t { kIndexAndOffset, kIndex, kNotEmpty, kBytes };

// clang-format off
constexpr std::array<DescriptorLayout, kGenerationCount> kLayouts{{
    {.buffer_format = {3, 12, 3}, .buffer_data_format = {3, 15, 4},
     .image_format = {1, 26, 4}, .image_data_format = {1, 20, 6},
     .width = {2, 0, 14}, .pitch = {4, 13, 16}, .base_array = {5, 0, 13}, .max_mip = {5, 28, 4},
     .border_swizzle = {4, 29, 3}, .min_lod = {1, 8, 12},
     .compat_mode = {0, 31, 1}, .border_color = {3, 0, 12}},
    {.buffer_format = {3, 12, 6}, .image_format = {1, 20, 8}, .range_check = {3, 28, 2},
     .width_low = {1, 30, 2}, .width = {2, 0, 12}, .base_array = {4, 16, 13}, .max_mip = {1, 16, 4},
     .border_swizzle = {3, 25, 3}, .min_lod = {5, 27, 5}, .min_lod_high = {6, 0, 7},
     .border_color = {3, 18, 12}},
}};
// clang-format on

FormatCode require(const Format& format, bool supported, const Model& model) {
  if (!supported) unsupported("{} has no such format of {} bytes", model.name, format.bytes);
  return encode_format(format).value_or(FormatCode{});
}

void set_format(std::span<uint32_t> words, Field format, Field data, const FormatCode& chip,
                const Model& model) {
  if (model.has_unified_formats) return format.set(words, unify_format(chip).value_or(0));
  format.set(words, chip.number);
  data.set(words, chip.data);
}

Format to_format(unsigned format, unsigned data, const Model& model) {
  if (!model.has_unified_formats) return decode_format(data, format);
  const FormatCode chip = split_format(format);
  if (chip.data == 0 && format != 0) unsupported("the format {} is not emulated", format);
  return decode_format(chip.data, chip.number);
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

void set_border_order(Field field, std::span<uint32_t> words, const Format& format,
                      const FormatCode& chip) {
  const auto fits = [&](const std::array<uint8_t, 4>& order) {
    for (unsigned c = 0; c < format.channel_count(); ++c) {
      if (order[chip.place[c]] != c) return false;
    }
    return true;
  };
  const auto* order = std::ranges::find_if(kBorderOrders, fits);
  if (order != kBorderOrders.end()) field.set(words, order - kBorderOrders.begin());
}

// Gives the view's channels the order of a border colour's, so that the sampler need not know.
void order_like_borders(unsigned border_swizzle, ImageView& view) {
  if (border_swizzle >= kBorderOrders.size()) invalid("an image's BC_SWIZZLE is reserved");
  const std::array<uint8_t, 4>& order = kBorderOrders[border_swizzle];
  const unsigned count = view.format.channel_count();
  if (count < 3 || *std::max_element(order.begin(), order.begin() + count) >= count) return;
  const auto stored = view.format.channels;
  for (unsigned c = 0; c < count; ++c) view.format.channels[order[c]] = stored[c];
  for (Swizzle& swizzle : view.swizzles) {
    if (static_cast<unsigned>(swizzle) < count)
      swizzle = Swizzle{order[static_cast<unsigned>(swizzle)]};
  }
}

uint32_t padded_width(const Format& format, uint32_t blocks) {
  return align_up(blocks, kImageAlignment >> std::countr_zero(std::max<unsigned>(format.bytes, 1)));
}

uint32_t padded_width(const ImageShape& shape) {
  return padded_width(shape.format, shape.extent.in_blocks(shape.format).width);
}

ImageLayout layout_with_pitch(const ImageShape& shape, uint32_t pitch, const Model& model) {
  ImageLayout layout{.alignment = kImageAlignment};
  const bool shares_pitch = descriptor_layout(model).pitch.count != 0;
  const Extent blocks = shape.extent.in_blocks(shape.format);
  uint64_t slice_pitch = 0;
  for (unsigned n = 0; n < shape.levels; ++n) {
    const unsigned level = shares_pitch ? n : shape.levels - 1 - n;
    // Padding rounds sizes up, though the levels' own sizes round down.
    const uint32_t width = shares_pitch || level == 0
                               ? pitch
                               : padded_width(shape.format, divide_up(blocks.width, 1U << level));
    const uint32_t row_pitch = width * shape.samples * shape.format.bytes;
    layout.levels.at(level) = {.offset = slice_pitch, .row_pitch = row_pitch};
    slice_pitch += uint64_t{row_pitch} * divide_up(blocks.height, 1U << level);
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

void decode_levels(std::span<const uint32_t> words, ImageType type, Field max_mip,
                   ImageView& view) {
  if (type >= ImageType::k2DMsaa) {
    view.samples = 1u << std::min(kLastLevel.get(words), 4u);
    return;
  }
  view.image_levels = max_mip.get(words) + 1;
  view.base_level = kBaseLevel.get(words);
  const uint32_t last = std::min(kLastLevel.get(words), view.image_levels - 1);
  if (view.image_levels > kMaxLevels || view.base_level > last) {
    invalid("an image descriptor's levels are out of order");
  }
  view.levels = last - view.base_level + 1;
}

}  // namespace

const DescriptorLayout& descriptor_layout(const Model& model) { return kLayouts[model.generation]; }

bool supports(const Format& format, const Model& model) {
  const std::optional<FormatCode> chip = encode_format(format);
  return chip && (!model.has_unified_formats || unify_format(*chip));
}

bool supports_in_buffer(const Format& format, const Model& model) {
  const std::optional<FormatCode> chip = encode_format(format);
  return chip && chip->data <= kLastBufferDataFormat && chip->number <= kNumFormatFloat &&
         supports(format, model);
}

ImageLayout image_layout(const ImageShape& shape, const Model& model) {
  return layout_with_pitch(shape, padded_width(shape), model);
}

void lay_out(ImageView& view, unsigned swizzle_mode, std::optional<uint32_t> pitch_minus_one,
             const Model& model) {
  if (swizzle_mode != 0) return lay_out_swizzled(view, swizzle_mode, model);
  const ImageShape shape{view.dimension,    view.format,       view.extent,
                         view.image_levels, view.image_layers, view.samples};
  // The pitch of texels of three words counts words.
  const uint32_t pitch = view.image_levels > 1 || !pitch_minus_one
                             ? padded_width(shape)
                             : (*pitch_minus_one + 1) / (view.format.bytes == 12 ? 3 : 1);
  if (pitch < view.extent.in_blocks(view.format).width)
    invalid("an image's pitch is less than its width");
  view.layout = layout_with_pitch(shape, pitch, model);
}

void set_records(BufferDescriptor& words, uint32_t stride, uint32_t records, const Model& model) {
  kStride.set(words, stride);
  kNumRecords.set(words, records);
  const Field check = descriptor_layout(model).range_check;
  if (check.count != 0) check.set(words, stride == 0 ? kBytes : kIndex);
}

BufferDescriptor encode_attribute_ring(GpuAddress address, uint32_t stride) {
  BufferDescriptor words = encode_buffer(
      {.address = address, .bytes = uint64_t{stride} * 64, .stride = stride}, kNavi31);
  kSwizzledBytes.set(words, 3);
  kIndexStride.set(words, 2);
  return words;
}

BufferDescriptor encode_buffer(const BufferView& view, const Model& model) {
  const DescriptorLayout& own = descriptor_layout(model);
  // A descriptor with no data format counts as unbound, so plain buffers name one too.
  const Format format = view.format ? view.format : array_format(Numeric::kFloat, 32, 1);
  const FormatCode chip = require(format, supports_in_buffer(format, model), model);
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
  set_records(words, stride, std::min(records, low_bits(kNumRecords.count)), model);
  set_format(words, own.buffer_format, own.buffer_data_format, chip, model);
  if (view.format) {
    set_swizzles(words, view.swizzles, format, chip);
  } else {
    for (unsigned c = 0; c < 4; ++c) dst_sel(c).set(words, kSelX + c);
  }
  return words;
}

BufferView decode_buffer(std::span<const uint32_t, 4> words, const Model& model) {
  const DescriptorLayout& own = descriptor_layout(model);
  if (kSwizzleEnable.get(words) != 0 || kAddTid.get(words) != 0) {
    unsupported("swizzled buffers (SWIZZLE_ENABLE, ADD_TID_ENABLE) are not emulated");
  }
  const uint32_t stride = kStride.get(words);
  const uint64_t records = kNumRecords.get(words);
  const unsigned check = own.range_check.get(words);
  return {
      .address = GpuAddress{words[0] | uint64_t{kBufferAddressHigh.get(words)} << 32},
      .bytes = check == kBytes                      ? records
               : check == kNotEmpty && records != 0 ? UINT32_MAX
                                                    : records * std::max(stride, 1u),
      .stride = stride,
      .format = to_format(own.buffer_format.get(words), own.buffer_data_format.get(words), model),
      .swizzles = get_swizzles(words),
  };
}

ImageDescriptor encode_image(const ImageView& view, const Model& model) {
  const DescriptorLayout& own = descriptor_layout(model);
  ImageDescriptor words{};
  if (!view.format) return words;
  const FormatCode chip = require(view.format, supports(view.format, model), model);
  const uint64_t address = raw(view.address) & low_bits(kAddressBits);
  if (address % kImageAlignment != 0) invalid("an image is not aligned to 256 bytes");
  const LevelLayout& first = view.layout.levels[0];
  const unsigned log2_samples = std::countr_zero(view.samples);
  kAddressLow.set(words, extract_bits(address, 8, 32));
  kImageAddressHigh.set(words, address >> 40);
  set_format(words, own.image_format, own.image_data_format, chip, model);
  own.width_low.set(words, (view.extent.width - 1) & low_bits(own.width_low.count));
  own.width.set(words, (view.extent.width - 1) >> own.width_low.count);
  kHeightMinusOne.set(words, view.extent.height - 1);
  set_swizzles(words, view.swizzles, view.format, chip);
  set_border_order(own.border_swizzle, words, view.format, chip);
  kBaseLevel.set(words, view.base_level);
  kLastLevel.set(words, view.samples > 1 ? log2_samples : view.base_level + view.levels - 1);
  kImageType.set(words, static_cast<unsigned>(image_type(view)));
  kLastSlice.set(
      words,
      (view.dimension == Dimension::k3D ? view.extent.depth : view.base_layer + view.layers) - 1);
  if (own.pitch.count != 0) {
    own.pitch.set(words,
                  (view.image_levels > 1 ? first.slice_pitch / first.row_pitch
                                         : first.row_pitch / (view.format.bytes * view.samples)) -
                      1);
  }
  own.base_array.set(words, view.base_layer);
  own.max_mip.set(words, view.samples > 1 ? log2_samples : view.image_levels - 1);
  return words;
}

ImageView decode_image(std::span<const uint32_t, 8> words, const Model& model) {
  const DescriptorLayout& own = descriptor_layout(model);
  ImageView view;
  const auto type = static_cast<ImageType>(kImageType.get(words));
  if (type < ImageType::k1D) return view;
  if (kCompressionEnable.get(words) != 0) unsupported("an image's COMPRESSION_EN is not emulated");
  if (own.min_lod.get(words) != 0 || own.min_lod_high.get(words) != 0)
    unsupported("an image's MIN_LOD is not emulated");
  view.address = GpuAddress{(words[0] | uint64_t{kImageAddressHigh.get(words)} << 32) << 8};
  view.format = to_format(own.image_format.get(words), own.image_data_format.get(words), model);
  view.swizzles = get_swizzles(words);
  order_like_borders(own.border_swizzle.get(words), view);
  view.dimension = dimension(type);
  view.arrayed = type >= ImageType::k1DArray && type != ImageType::k2DMsaa;
  view.extent = {(own.width.get(words) << own.width_low.count | own.width_low.get(words)) + 1,
                 kHeightMinusOne.get(words) + 1, 1};
  std::optional<uint32_t> pitch;
  if (own.pitch.count != 0) pitch = own.pitch.get(words);
  if (type == ImageType::k3D) {
    if (!pitch && kSlicesAsLayers.get(words) != 0 && own.base_array.get(words) != 0)
      unsupported("a view of a 3D image's later slices is not emulated");
    view.extent.depth = kLastSlice.get(words) + 1;
  } else if (!pitch && type == ImageType::k2D && own.base_array.get(words) == 0 &&
             kPitchForLayer.get(words) >= view.extent.width) {
    pitch = kPitchForLayer.get(words);
  } else {
    view.base_layer = own.base_array.get(words);
    view.image_layers = std::max(kLastSlice.get(words), view.base_layer) + 1;
    view.layers = view.image_layers - view.base_layer;
  }
  decode_levels(words, type, own.max_mip, view);
  lay_out(view, kSwizzleMode.get(words), pitch, model);
  return view;
}

uint8_t encode_typed_format(const Format& format, const Model& model) {
  const FormatCode chip = require(format, supports_in_buffer(format, model), model);
  return model.has_unified_formats ? unify_format(chip).value_or(0) : chip.data | chip.number << 4;
}

Format decode_typed_format(uint8_t field, const Model& model) {
  return to_format(model.has_unified_formats ? field : field >> 4, field & 0xf, model);
}

}  // namespace lockstep::isa::gcn
