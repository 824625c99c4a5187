// What descriptors mean, whatever the chip. Each target encodes these to its own words and decodes
// them back. Decoding may give an equivalent view instead of an equal one: a chip whose descriptor
// points at the first visible level has no `base_level`.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "isa/common/format.h"
#include "isa/common/target.h"

namespace lockstep::isa {

enum class Swizzle : uint8_t { kRed, kGreen, kBlue, kAlpha, kZero, kOne };
using Swizzles = std::array<Swizzle, 4>;
inline constexpr Swizzles kIdentitySwizzles{Swizzle::kRed, Swizzle::kGreen, Swizzle::kBlue,
                                            Swizzle::kAlpha};

struct BufferView {
  GpuAddress address{};
  uint64_t bytes = 0;
  uint32_t stride = 0;  // Between elements. Zero for a buffer addressed in bytes.
  Format format;        // Only for texel and vertex buffers.
  Swizzles swizzles = kIdentitySwizzles;

  constexpr bool operator==(const BufferView&) const = default;
};

// A cube's layers count faces, six to a cube.
enum class Dimension : uint8_t { k1D, k2D, k3D, kCube };

struct Extent {
  uint32_t width = 1;
  uint32_t height = 1;
  uint32_t depth = 1;

  constexpr bool operator==(const Extent&) const = default;
  constexpr Extent at_level(unsigned level) const {
    return {std::max(width >> level, 1u), std::max(height >> level, 1u),
            std::max(depth >> level, 1u)};
  }
  constexpr Extent in_blocks(const Format& format) const {
    return {(width + format.block_width - 1) / format.block_width,
            (height + format.block_height - 1) / format.block_height, depth};
  }
};

inline constexpr unsigned kMaxLevels = 15;
inline constexpr uint64_t kMaxImageBytes = uint64_t{1} << 31;

// All that a chip needs to know to lay an image out.
struct ImageShape {
  Dimension dimension = Dimension::k2D;  // Never kCube: cubes are views of 2D layers.
  Format format;
  Extent extent;
  uint32_t levels = 1;
  uint32_t layers = 1;
  uint32_t samples = 1;
};

// Intel's tiles of 4 KiB. tiling.h has their addresses.
enum class Tiling : uint8_t { kLinear, kX, kY, kW };

// A linear image always has a texel's samples side by side.
enum class SampleOrder : uint8_t {
  kSideBySide,
  kSlices,       // A layer has a slice for each sample.
  kInterleaved,  // Two by two texels of one sample lie beside those of the next.
};

// Rows of blocks. For a tiled image, this describes the picture that is then cut into tiles.
struct LevelLayout {
  uint64_t offset = 0;
  uint64_t slice_pitch = 0;
  uint32_t row_pitch = 0;

  // Of the block that holds a texel. `slice` is the array layer or, in a 3D image, z.
  constexpr uint64_t offset_of(const Format& format, uint32_t samples, uint32_t x, uint32_t y,
                               uint32_t slice) const {
    return offset + slice * slice_pitch + uint64_t{y / format.block_height} * row_pitch +
           uint64_t{x / format.block_width} * samples * format.bytes;
  }
  // Just past the last block of so many texels and slices.
  constexpr uint64_t end_of(const Format& format, uint32_t samples, const Extent& extent) const {
    return offset_of(format, samples, extent.width - 1, extent.height - 1, extent.depth - 1) +
           samples * format.bytes;
  }

  constexpr bool operator==(const LevelLayout&) const = default;
};

struct ImageLayout {
  std::array<LevelLayout, kMaxLevels> levels{};
  uint64_t bytes = 0;
  uint32_t alignment = 1;
  Tiling tiling = Tiling::kLinear;
  SampleOrder sample_order = SampleOrder::kSideBySide;

  constexpr bool operator==(const ImageLayout&) const = default;
};

struct ImageView {
  // The whole image.
  GpuAddress address{};
  Extent extent;  // Of level 0.
  uint32_t image_levels = 1;
  uint32_t image_layers = 1;
  uint32_t samples = 1;
  ImageLayout layout;

  // The part of it that a shader sees, and how.
  Dimension dimension = Dimension::k2D;
  bool arrayed = false;
  uint32_t base_level = 0;
  uint32_t levels = 1;
  uint32_t base_layer = 0;
  uint32_t layers = 1;
  Format format;  // None in a null descriptor, which reads as zero.
  Swizzles swizzles = kIdentitySwizzles;

  constexpr bool operator==(const ImageView&) const = default;
};

// These enumerators are in Vulkan's order.
enum class Filter : uint8_t { kNearest, kLinear };
enum class AddressMode : uint8_t {
  kRepeat,
  kMirroredRepeat,
  kClampToEdge,
  kClampToBorder,
  kMirrorClampToEdge,
};
enum class CompareOp : uint8_t {  // Bits 0, 1 and 2 accept less, equal and greater.
  kNever,
  kLess,
  kEqual,
  kLessOrEqual,
  kGreater,
  kNotEqual,
  kGreaterOrEqual,
  kAlways,
};
enum class Reduction : uint8_t { kAverage, kMin, kMax };

enum class Border : uint8_t { kTransparentBlack, kOpaqueBlack, kOpaqueWhite, kCustom };
// Whether a border's "one" is 1.0 or 1. A chip that keeps borders in a table does not convert them.
enum class BorderType : uint8_t { kAsFormat, kFloat, kInteger };
// Floats or integers, as the image has. The channels are those of its format, before any swizzle.
using BorderColor = std::array<uint32_t, 4>;
// A table of border colours starts with Vulkan's own, each as floats and then as integers.
inline constexpr uint32_t kStandardBorders = 6;

struct Sampler {
  Filter mag_filter = Filter::kNearest;
  Filter min_filter = Filter::kNearest;
  Filter mip_filter = Filter::kNearest;
  std::array<AddressMode, 3> address_modes{};
  Border border = Border::kTransparentBlack;
  BorderType border_type = BorderType::kAsFormat;
  Reduction reduction = Reduction::kAverage;
  CompareOp compare = CompareOp::kNever;  // Passes if `reference compare texel`.
  bool compare_enabled = false;
  bool unnormalized = false;
  uint8_t max_anisotropy = 1;
  float lod_bias = 0;
  float min_lod = 0;
  float max_lod = 0;
  bool seamless_cubes = true;
  // A descriptor holds only a custom colour's place in the table, so decoding leaves the colour
  // zero.
  uint32_t border_index = 0;
  BorderColor border_color{};

  // What differs between chips, and is left out of account when a sampler is encoded.
  // Each filter takes its position to 1/256 of a texel, by rounding or else by truncating.
  bool nearest_rounds = false;
  bool linear_rounds = true;
  bool divides_cube_directions = true;  // By the major axis. Otherwise the shader must.

  constexpr bool operator==(const Sampler&) const = default;
  constexpr uint32_t border_entry() const {
    if (border == Border::kCustom) return border_index;
    return 2 * static_cast<uint32_t>(border) + (border_type == BorderType::kInteger ? 1 : 0);
  }
  constexpr bool reaches_border() const {
    return std::ranges::count(address_modes, AddressMode::kClampToBorder) != 0;
  }
};

}  // namespace lockstep::isa
