#include <algorithm>

#include "emu/texture/blocks/block_cache.h"
#include "emu/texture/texture.h"
#include "support/bits.h"

namespace lockstep::emu::texture {
namespace {

constexpr uint32_t kMaxExtent = 1 << 14;
constexpr uint32_t kMaxSamples = 16;
constexpr uint64_t kMaxBytes = isa::kMaxImageBytes - 1;

// A descriptor may hold anything.
bool is_plausible(const isa::ImageView& view) {
  const auto in_range = [](uint32_t value, uint32_t most) { return value >= 1 && value <= most; };
  const bool whole_cubes = view.layers >= 6 && view.extent.width == view.extent.height;
  return view.format && in_range(view.extent.width, kMaxExtent) &&
         in_range(view.extent.height, kMaxExtent) && in_range(view.extent.depth, kMaxExtent) &&
         in_range(view.layers, kMaxExtent) && view.base_layer < kMaxExtent &&
         in_range(view.samples, kMaxSamples) && view.base_level < isa::kMaxLevels &&
         in_range(view.levels, isa::kMaxLevels - view.base_level) &&
         (view.dimension != isa::Dimension::kCube || whole_cubes);
}

// A texel never straddles two columns of a tile, and no row of tiles is cut short.
bool fits_tiles(const isa::ImageView& view, const isa::LevelLayout& level) {
  return std::has_single_bit(view.format.bytes) && std::has_single_bit(view.samples) &&
         level.row_pitch != 0 && level.offset % view.format.bytes == 0 &&
         level.row_pitch % isa::tile_size(view.layout.tiling).row_bytes == 0;
}

}  // namespace

Surface::Surface(const isa::ImageView& view, std::span<uint8_t> memory) {
  if (!is_plausible(view)) return;
  const bool is_3d = view.dimension == isa::Dimension::k3D;
  base = memory.data();
  format = isa::decoded_format(view.format);
  block_width = view.format.block_width;
  block_height = view.format.block_height;
  if (view.format.is_compressed()) blocks = std::make_shared<BlockCache>(view.format);
  swizzles = view.swizzles;
  dimension = view.dimension;
  texel_pitch = view.format.bytes * view.samples;
  samples = view.samples;
  layers = is_3d ? 1 : view.layers;
  tiled = view.layout.tiling != isa::Tiling::kLinear;
  for (unsigned index = 0; index < view.levels; ++index) {
    const isa::LevelLayout& layout = view.layout.levels[view.base_level + index];
    if (layout.offset > kMaxBytes || layout.slice_pitch > kMaxBytes) return;
    isa::Extent extent = view.extent.at_level(view.base_level + index);
    if (!is_3d) extent.depth = 1;
    const uint64_t offset = layout.offset + (is_3d ? 0 : view.base_layer * layout.slice_pitch);
    if (tiled && !fits_tiles(view, layout)) return;
    const isa::LevelLayout rows{offset, layout.slice_pitch, layout.row_pitch};
    const auto tiles = tiled ? isa::TiledLevel(view, view.base_level + index) : isa::TiledLevel();
    const isa::Extent all{extent.width, extent.height, extent.depth * layers};
    const uint64_t end =
        tiled ? tiles.end_of(all.in_blocks(view.format)) : rows.end_of(view.format, samples, all);
    if (end > std::min<uint64_t>(memory.size(), kMaxBytes)) return;
    bytes = std::max(bytes, static_cast<uint32_t>(end));
    levels[index] = {extent, static_cast<uint32_t>(offset), layout.row_pitch,
                     static_cast<uint32_t>(layout.slice_pitch), tiles};
  }
  step_right = offset_of(levels[0], 1, 0, 0) - offset_of(levels[0], 0, 0, 0);
  step_down = offset_of(levels[0], 0, 1, 0) - offset_of(levels[0], 0, 0, 0);
  level_count = view.levels;
}

Surface::Surface(const isa::BufferView& view, std::span<uint8_t> memory)
    : base(memory.data()),
      bytes(std::min<uint64_t>({view.bytes, memory.size(), kMaxBytes})),
      format(view.format),
      swizzles(view.swizzles),
      dimension(isa::Dimension::k1D),
      texel_pitch(view.stride != 0 ? view.stride : view.format.bytes),
      layers(1) {
  if (!format || format.is_compressed() || bytes < format.bytes) return;
  levels[0].extent.width = (bytes - format.bytes) / texel_pitch + 1;
  level_count = 1;
}

}  // namespace lockstep::emu::texture
