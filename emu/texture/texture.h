// The texture unit: sampling, fetching and storing by Vulkan's rules. See texels.h for how lanes
// are passed. Nothing here throws, or touches memory outside the surface.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "emu/texture/texels.h"
#include "isa/common/tiling.h"

namespace lockstep::emu::texture {

class BlockCache;

// A view joined to its memory. Making one costs about as much as a call, so keep it.
struct Surface {
  struct Level {
    isa::Extent extent;
    uint32_t offset = 0;  // Of the view's first layer.
    uint32_t row_pitch = 0;
    uint32_t slice_pitch = 0;
    isa::TiledLevel tiles;  // In a tiled surface, this stands for the three above.
  };

  // Empty: reads give zero, and writes are dropped.
  Surface() = default;
  // `memory` runs from the view's address to the end of its allocation. An image that does not fit
  // in it gives an empty surface; a buffer is cut short.
  Surface(const isa::ImageView& view, std::span<uint8_t> memory);
  Surface(const isa::BufferView& view, std::span<uint8_t> memory);

  bool empty() const { return level_count == 0; }

  // Of one sample of a texel that is not compressed. address-inl.h has the same for lanes.
  uint32_t offset_of(const Level& level, uint32_t x, uint32_t y, uint32_t slice,
                     uint32_t sample = 0) const {
    if (tiled) [[unlikely]]
      return level.tiles.offset_of(x, y, slice, sample);
    return level.offset + slice * level.slice_pitch + y * level.row_pitch + x * texel_pitch +
           sample * format.bytes;
  }

  uint8_t* base = nullptr;
  uint32_t bytes = 0;
  isa::Format format;  // Once decoded, if the image is compressed.
  isa::Swizzles swizzles = isa::kIdentitySwizzles;
  isa::Dimension dimension = isa::Dimension::k2D;
  uint32_t texel_pitch = 0;  // From block to block, if the image is compressed.
  // In the first level, from a texel with even coordinates to the one beside it and the one below.
  uint32_t step_right = 0;
  uint32_t step_down = 0;
  bool tiled = false;
  uint8_t block_width = 1;
  uint8_t block_height = 1;
  std::shared_ptr<BlockCache>
      blocks;  // Only if it is compressed. One thread at a time may read it.
  uint32_t samples = 1;
  uint32_t layers = 0;
  uint32_t level_count = 0;
  std::array<Level, isa::kMaxLevels> levels{};  // From the view's base level.
};

// A call that takes these works on 64 lanes for each, and its arrays are that much longer. Its
// outputs are not among its inputs.
using Masks = std::span<const uint64_t>;
inline constexpr unsigned kMaxMasks = 4;

enum class LodMode : uint8_t {
  kImplicit,   // From the coordinates of each quad: four lanes in a row, in Z order.
  kExplicit,   // From `lod`, or zero if that is null.
  kGradients,  // From `ddx` and `ddy`.
};

// The texels that some lanes reach in one level: along each axis the first, and the second that a
// linear filter also reads. Null reads as zero. A texel off the edge counts as the one on it.
struct Taps {
  uint64_t lanes = 0;
  unsigned level = 0;
  unsigned filtered_axes = 0;  // Past these, there is no second texel.
  std::array<const uint32_t*, 2> x{};
  std::array<const uint32_t*, 2> y{};
  std::array<const uint32_t*, 2> slice{};
  const uint32_t* sample = nullptr;
};

// Operands are floats unless noted, and null reads as zero. With kImplicit, coordinates are read in
// all four lanes of any quad that has a lane in the mask.
struct SampleRequest {
  LodMode lod_mode = LodMode::kImplicit;

  // As many as the surface has dimensions. For a cube, a direction; or, with `cube_faces`, s and t
  // in [1, 2] and then face + 8 * layer, with gradients of s and t.
  std::array<const uint32_t*, 3> coordinates{};
  bool cube_faces = false;
  const uint32_t* layer = nullptr;  // Rounded to even and clamped. Counts whole cubes.

  const uint32_t* lod = nullptr;  // With kImplicit, the bias.
  const uint32_t* min_lod = nullptr;
  std::array<const uint32_t*, 3> ddx{};
  std::array<const uint32_t*, 3> ddy{};

  const uint32_t* reference = nullptr;  // Asks for a depth comparison, whose result is red.

  std::array<const uint32_t*, 3> offsets{};  // Signed integers, in texels.

  // If given, it is called for each of the masks and each level read.
  std::function<void(unsigned mask, const Taps&)> on_taps;
};

void sample(const Surface& surface, const isa::Sampler& sampler, const SampleRequest& request,
            Masks masks, const ChannelsOut& out);
inline void sample(const Surface& surface, const isa::Sampler& sampler,
                   const SampleRequest& request, uint64_t mask, const ChannelsOut& out) {
  sample(surface, sampler, request, Masks(&mask, 1), out);
}

// One channel, after swizzling, of the four texels that a linear filter would read at the base
// level, in Vulkan's order: i0 j1, i1 j1, i1 j0, i0 j0.
void gather(const Surface& surface, const isa::Sampler& sampler, const SampleRequest& request,
            unsigned channel, Masks masks, const ChannelsOut& out);

// Red is the level that `sample` would read, and green the level of detail before clamping.
void query_lod(const Surface& surface, const isa::Sampler& sampler, const SampleRequest& request,
               Masks masks, const ChannelsOut& out);

// Signed integers; null reads as zero. `slice` is z, the array layer, or 6 * layer + face.
struct TexelRequest {
  TexelRequest from_lane(unsigned first) const {
    return {lanes_from(x, first), lanes_from(y, first), lanes_from(slice, first),
            lanes_from(level, first), lanes_from(sample, first)};
  }

  const uint32_t* x = nullptr;
  const uint32_t* y = nullptr;
  const uint32_t* slice = nullptr;
  const uint32_t* level = nullptr;
  const uint32_t* sample = nullptr;
};

// These give the lanes of the masks that were in bounds.
// Texel fetch and storage load. Out of bounds, every channel that the format has reads as zero.
void load(const Surface& surface, const TexelRequest& request, Masks masks, const ChannelsOut& out,
          uint64_t* inside);
inline uint64_t load(const Surface& surface, const TexelRequest& request, uint64_t mask,
                     const ChannelsOut& out) {
  uint64_t inside = 0;
  load(surface, request, Masks(&mask, 1), out, &inside);
  return inside;
}
// Undoes the swizzles, as a chip does that describes BGRA by them.
uint64_t store(const Surface& surface, const TexelRequest& request, uint64_t mask,
               const ChannelsIn& in);
// For atomics: each texel's distance in bytes from `surface.base`.
uint64_t locate(const Surface& surface, const TexelRequest& request, uint64_t mask,
                uint32_t* offsets);

// Integers: the width, the height, the depth or the number of layers (a cube has six), and the
// number of levels. Sizes are zero for a level that the view lacks.
void query_size(const Surface& surface, const uint32_t* level, uint64_t mask,
                const ChannelsOut& out);

}  // namespace lockstep::emu::texture
