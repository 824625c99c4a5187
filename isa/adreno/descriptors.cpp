#include "isa/adreno/descriptors.h"

#include "isa/adreno/formats.h"
#include "isa/common/descriptor.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::isa::adreno {
namespace {

using Field = DescriptorField;

// A6XX_UBO
constexpr Field kUniformSize{1, 17, 15};

// A6XX_TEX_CONST
constexpr Field kTileMode{0, 0, 2}, kSrgb{0, 2, 1}, kLevelsLessOne{0, 16, 4};
constexpr Field kLog2Samples{0, 20, 2}, kFormatCode{0, 22, 8}, kSwap{0, 30, 2};
constexpr Field kWidth{1, 0, 15}, kHeight{1, 15, 15}, kElements{1, 0, 30};
constexpr Field kPitchAlign{2, 0, 4}, kPitch{2, 7, 22}, kType{2, 29, 3};
constexpr Field kStructSize{2, 4, 12}, kStartTexel{2, 16, 6};
constexpr Field kArrayPitch{3, 0, 23}, kMinSlice{3, 23, 4}, kCompressed{3, 28, 1};
constexpr Field kTilesAll{3, 27, 1};
constexpr Field kDepth{5, 17, 13};
constexpr unsigned kBaseWord = 4;
constexpr Field swizzle_field(unsigned channel) {
  return {0, static_cast<uint8_t>(4 + 3 * channel), 3};
}

constexpr std::array kDimensions{Dimension::k1D, Dimension::k2D, Dimension::kCube, Dimension::k3D};
constexpr uint32_t kBufferType = 4;
constexpr uint32_t kPage = 4096;
constexpr uint32_t kNarrowestTiledLevel = 16;
constexpr unsigned kLog2MinPitch = 6;

void set_address(std::span<uint32_t> words, uint64_t address) {
  words[0] = static_cast<uint32_t>(address);
  words[1] = insert_bits(words[1], 0, 17, address >> 32);
}

GpuAddress get_address(std::span<const uint32_t> words) {
  return GpuAddress{words[0] | extract_bits(words[1], 0, 17) << 32};
}

void set_format(TextureDescriptor& words, const isa::Format& format, const Swizzles& swizzles) {
  const std::optional<FormatCode> code = encode_format(format);
  if (!code) unsupported("the Adreno 660 has no such texel format");
  kFormatCode.set(words, code->code);
  kSwap.set(words, code->swap);
  kSrgb.set(words, code->srgb);
  for (unsigned c = 0; c < 4; ++c) swizzle_field(c).set(words, swizzles[c]);
}

isa::Format get_format(const TextureDescriptor& words) {
  return decode_format({kFormatCode.get(words), kSwap.get(words), kSrgb.get(words) != 0});
}

Swizzles get_swizzles(const TextureDescriptor& words) {
  Swizzles swizzles;
  for (unsigned c = 0; c < 4; ++c) {
    swizzles[c] = static_cast<Swizzle>(swizzle_field(c).get(words));
    if (swizzles[c] > Swizzle::kOne) invalid("a texture descriptor has an unknown swizzle");
  }
  return swizzles;
}

// Rows are aligned to 64 texels, or to 64 times the power of two that divides one.
unsigned log2_pitch_alignment(uint32_t texel_bytes) {
  return kLog2MinPitch + std::countr_zero(std::max(texel_bytes, 1U));
}

// What a descriptor says of where levels are. The chip works out the rest.
struct Pitches {
  uint32_t row = 0;
  unsigned log2_alignment = 0;
  uint64_t slice = 0;
  uint64_t min_slice = 0;  // 3D slices shrink by four from level to level, down to this.
  isa::Format format;
  uint32_t tile_rows = 1;   // The rows of a level are padded to so many,
  uint32_t tiled_from = 0;  // if it is at least this wide.

  uint32_t row_at(unsigned level) const {
    return level == 0 ? row : align_up(std::max(row >> level, 1U), 1U << log2_alignment);
  }
};

// Each layer of a 2D image holds all its levels. A 3D image has one level after another.
ImageLayout place_levels(const Pitches& pitches, Extent extent, unsigned levels, bool three_d) {
  ImageLayout layout{.alignment = kPage};
  for (unsigned n = 0; n < levels; ++n) {
    LevelLayout& level = layout.levels[n];
    level = {layout.bytes, pitches.slice, pitches.row_at(n)};
    if (three_d && n > 0) level.slice_pitch = std::max(pitches.slice >> 2 * n, pitches.min_slice);
    const Extent size = extent.at_level(n).in_blocks(pitches.format);
    const uint32_t tile_rows =
        extent.at_level(n).width >= pitches.tiled_from ? pitches.tile_rows : 1;
    layout.bytes += three_d ? level.slice_pitch * size.depth
                            : uint64_t{level.row_pitch} * align_up(size.height, tile_rows);
  }
  return layout;
}

// The size at which a 3D image's slices must stop shrinking, to hold their rows in whole pages.
uint64_t smallest_slice(const Pitches& pitches, const ImageShape& shape) {
  for (unsigned n = 1; n < shape.levels; ++n) {
    const uint64_t slice = pitches.slice >> 2 * n;
    const uint64_t needed =
        uint64_t{pitches.row_at(n)} * shape.extent.at_level(n).in_blocks(shape.format).height;
    if (slice < needed || slice % kPage != 0) return align_up(std::max(slice, needed), kPage);
  }
  return kPage;
}

}  // namespace

bool supports(const isa::Format& format) { return encode_format(format).has_value(); }

ImageLayout image_layout(const ImageShape& shape) {
  const uint32_t texel_bytes = shape.format.bytes * shape.samples;
  Pitches pitches{.log2_alignment = log2_pitch_alignment(texel_bytes), .format = shape.format};
  const Extent blocks = shape.extent.in_blocks(shape.format);
  pitches.row = align_up(blocks.width * texel_bytes, 1U << pitches.log2_alignment);
  if (shape.dimension != Dimension::k3D) {
    pitches.slice = align_up(place_levels(pitches, shape.extent, shape.levels, false).bytes, kPage);
    ImageLayout layout = place_levels(pitches, shape.extent, shape.levels, false);
    layout.bytes = pitches.slice * shape.layers;
    return layout;
  }
  // The smallest slice has only four bits, and a larger first slice makes it smaller.
  pitches.slice = align_up(uint64_t{pitches.row} * blocks.height, kPage);
  while ((pitches.min_slice = smallest_slice(pitches, shape)) > low_bits(kMinSlice.count) * kPage) {
    pitches.slice = std::bit_ceil(pitches.slice + 1);
  }
  return place_levels(pitches, shape.extent, shape.levels, true);
}

UniformDescriptor encode_uniform_buffer(const BufferView& view) {
  UniformDescriptor words{};
  set_address(words, raw(view.address));
  kUniformSize.set(words, divide_up(std::min<uint64_t>(view.bytes, kMaxUniformBufferBytes), 16));
  return words;
}

BufferView decode_uniform_buffer(const UniformDescriptor& words) {
  return {.address = get_address(words), .bytes = kUniformSize.get(words) * 16};
}

TextureDescriptor encode_texel_buffer(const BufferView& view) {
  TextureDescriptor words{};
  if (!view.format) return words;
  const uint32_t skipped = raw(view.address) % kTexelBufferAlignment;
  if (skipped % view.format.bytes != 0) unsupported("a buffer view starts inside a texel");
  set_format(words, view.format, view.swizzles);
  kElements.set(words, std::min<uint64_t>(view.bytes / view.format.bytes, kMaxBufferElements));
  kStructSize.set(words, 1);
  kStartTexel.set(words, skipped / view.format.bytes);
  kType.set(words, kBufferType);
  set_address(std::span(words).subspan(kBaseWord), raw(view.address) - skipped);
  return words;
}

TextureDescriptor encode_storage_buffer(const BufferView& view) {
  return encode_texel_buffer({.address = view.address,
                              .bytes = align_up(view.bytes, 2),
                              .format = array_format(Numeric::kUint, 16, 1)});
}

bool is_buffer(const TextureDescriptor& words) { return kType.get(words) == kBufferType; }

BufferView decode_buffer(const TextureDescriptor& words) {
  if (words == TextureDescriptor{}) return {};
  if (!is_buffer(words)) invalid("the descriptor is of an image, not a buffer");
  const isa::Format format = get_format(words);
  if (format.is_compressed()) invalid("a buffer has a compressed format");
  return {get_address(std::span(words).subspan(kBaseWord)) + kStartTexel.get(words) * format.bytes,
          uint64_t{kElements.get(words)} * format.bytes, format.bytes, format, get_swizzles(words)};
}

TextureDescriptor encode_sampled_image(const ImageView& view) {
  TextureDescriptor words{};
  if (!view.format) return words;
  const bool three_d = view.dimension == Dimension::k3D;
  const LevelLayout& level = view.layout.levels[view.base_level];
  const Extent extent = view.extent.at_level(view.base_level);
  set_format(words, view.format, view.swizzles);
  kLevelsLessOne.set(words, view.levels - 1);
  kLog2Samples.set(words, std::countr_zero(view.samples));
  kWidth.set(words, extent.width);
  kHeight.set(words, extent.height);
  kPitchAlign.set(words, log2_pitch_alignment(view.format.bytes * view.samples) - kLog2MinPitch);
  kPitch.set(words, level.row_pitch);
  kType.set(words, std::ranges::find(kDimensions, view.dimension) - kDimensions.begin());
  kArrayPitch.set(words, level.slice_pitch / kPage);
  if (three_d && view.levels > 1) {
    const uint64_t pages = view.layout.levels[view.image_levels - 1].slice_pitch / kPage;
    kMinSlice.set(words, std::min(pages, low_bits(kMinSlice.count)));
  }
  const uint32_t faces = view.dimension == Dimension::kCube ? 6 : 1;
  kDepth.set(words, three_d ? extent.depth : view.layers / faces);
  set_address(std::span(words).subspan(kBaseWord),
              raw(view.address) + level.offset + view.base_layer * level.slice_pitch);
  return words;
}

TextureDescriptor encode_storage_image(const ImageView& view) {
  ImageView faces = view;
  faces.levels = 1;
  if (view.dimension == Dimension::kCube) faces.dimension = Dimension::k2D;
  return encode_sampled_image(faces);
}

ImageView decode_image(const TextureDescriptor& words) {
  ImageView view;
  if (words == TextureDescriptor{}) return view;
  if (kType.get(words) >= kDimensions.size()) invalid("the descriptor is not of an image");
  if (kCompressed.get(words) != 0)
    unsupported("compression, which TU_DEBUG=noubwc turns off, is not emulated");
  view.address = get_address(std::span(words).subspan(kBaseWord));
  view.dimension = kDimensions[kType.get(words)];
  view.format = get_format(words);
  view.swizzles = get_swizzles(words);
  view.samples = 1 << kLog2Samples.get(words);
  view.image_levels = view.levels = std::min(kLevelsLessOne.get(words) + 1, kMaxLevels);

  const bool three_d = view.dimension == Dimension::k3D;
  // Turnip leaves the depth at zero when it copies from a buffer.
  const uint32_t depth = std::max(kDepth.get(words), 1U);
  view.extent = {kWidth.get(words), kHeight.get(words), three_d ? depth : 1};
  view.image_layers = view.layers =
      three_d ? 1 : depth * (view.dimension == Dimension::kCube ? 6 : 1);
  view.arrayed = !three_d && depth > 1;
  Pitches pitches{kPitch.get(words), kPitchAlign.get(words) + kLog2MinPitch,
                  uint64_t{kArrayPitch.get(words)} * kPage, kMinSlice.get(words) * kPage,
                  view.format};
  // Tiled levels lie where the chip has them. Within one, rows still follow each other, which no
  // program can tell unless the host copies the image.
  if (kTileMode.get(words) != 0) {
    const bool is_narrow = view.format.bytes <= std::min(view.format.channel_count(), 2U);
    pitches.tile_rows = is_narrow ? 32 : 16;
    pitches.tiled_from = kTilesAll.get(words) != 0 ? 0 : kNarrowestTiledLevel;
  }
  view.layout = place_levels(pitches, view.extent, view.levels, three_d);
  if (view.layers > 1) view.layout.bytes += pitches.slice * (view.layers - 1);
  return view;
}

}  // namespace lockstep::isa::adreno
