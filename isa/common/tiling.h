// From a texel to its address in a tiled image.
#pragma once

#include <utility>

#include "isa/common/surface.h"

namespace lockstep::isa {

struct TileSize {
  uint32_t row_bytes;
  uint32_t rows;
};

inline constexpr uint32_t kTileBytes = 4096;

// A linear image counts as having tiles of one byte.
TileSize tile_size(Tiling tiling);

// What a level of so many texels takes up once its samples are interleaved.
Extent interleaved_extent(Extent extent, uint32_t samples);

// One level of a tiled image. Columns and rows count blocks.
class TiledLevel {
 public:
  TiledLevel() = default;
  // Slices count from the view's first layer. Its row pitch is a whole number of tiles.
  TiledLevel(const ImageView& view, unsigned level);

  uint64_t offset_of(uint32_t column, uint32_t row, uint32_t slice, uint32_t sample) const;
  // The same for four blocks at once, in an image of under 4 GiB.
  using Four = uint32_t __attribute__((vector_size(16)));
  Four offsets_of(Four column, Four row, Four slice, Four sample) const;
  // Just past the last tile that holds one of so many blocks and slices.
  uint64_t end_of(const Extent& blocks) const;

 private:
  // In bytes across and rows down, as if the image were linear.
  template <class Word>
  std::pair<Word, Word> place_of(Word column, Word row, Word slice, Word sample) const;
  template <class Word>
  Word offset_at(Word x, Word y) const;

  uint32_t left_ = 0;  // In bytes.
  uint32_t top_ = 0;
  uint32_t slice_rows_ = 0;
  uint32_t row_pitch_ = 0;
  TileSize tile_{1, 1};
  Tiling tiling_ = Tiling::kLinear;
  SampleOrder sample_order_ = SampleOrder::kSideBySide;
  uint8_t samples_ = 1;
  uint8_t block_bytes_ = 0;
};

}  // namespace lockstep::isa
