#include "isa/common/tiling.h"

#include <bit>

#include "isa/common/standard_tiles.h"
#include "support/bits.h"

namespace lockstep::isa {
namespace {

// Where a byte lies in its tile. Bits of x and y beyond the tile's size are left out.
template <class Word>
Word offset_in_tile(Tiling tiling, Word x, Word y) {
  switch (tiling) {
    case Tiling::kLinear: return Word{};
    case Tiling::kX: return (y & 7) << 9 | (x & 511);
    case Tiling::kY: return (x & 0x70) << 5 | (y & 31) << 4 | (x & 15);
    case Tiling::kW: break;
  }
  // Columns of blocks of 8 by 8, each in Z order.
  const auto spread = [](Word bits) { return (bits & 1) | (bits & 2) << 1 | (bits & 4) << 2; };
  return (x & 0x38) << 6 | (y & 0x38) << 3 | spread(y) << 1 | spread(x);
}

// The bits of an interleaved sample's number go to x and y in turn.
unsigned sample_bits_in_x(uint32_t samples) { return (std::countr_zero(samples) + 1) / 2; }
unsigned sample_bits_in_y(uint32_t samples) { return std::countr_zero(samples) / 2; }

// Puts bits 0 and 2 of `sample` above the lowest bit of a coordinate.
template <class Word>
Word interleave(Word coordinate, Word sample, unsigned bits) {
  return (coordinate & ~1u) << bits | (sample & 4) | (sample & 1) << 1 | (coordinate & 1);
}

// Thick tiles lie in rows as thin ones do, so the slices in one of them take the rows of one slice.
uint64_t standard_offset(const StandardTile& tile, uint32_t x, uint64_t y, uint32_t slice_rows,
                         uint32_t row_pitch) {
  const Extent size = tile.size();
  const uint32_t z = tile.is_thick && slice_rows != 0 ? y / slice_rows : 0;
  y -= uint64_t{z - z / size.depth} * slice_rows;
  return (y / size.height * (row_pitch / size.width) + x / size.width) * tile.bytes() +
         tile.offset_of(x, y, z);
}

}  // namespace

TileSize tile_size(Tiling tiling) {
  if (const auto tile = StandardTile::of(tiling)) return {tile->size().width, tile->size().height};
  constexpr std::array<TileSize, 4> kSizes{{{1, 1}, {512, 8}, {128, 32}, {64, 64}}};
  return kSizes[static_cast<unsigned>(tiling)];
}

Extent interleaved_extent(Extent extent, uint32_t samples) {
  if (samples == 1) return extent;
  return {align_up(extent.width, 2u) << sample_bits_in_x(samples),
          align_up(extent.height, 2u) << sample_bits_in_y(samples), extent.depth};
}

TiledLevel::TiledLevel(const ImageView& view, unsigned level)
    : row_pitch_(view.layout.levels[level].row_pitch),
      tile_(tile_size(view.layout.tiling)),
      tiling_(view.layout.tiling),
      sample_order_(view.layout.sample_order),
      samples_(view.samples),
      block_bytes_(view.format.bytes) {
  const LevelLayout& layout = view.layout.levels[level];
  const uint32_t first_slice =
      view.base_layer * (sample_order_ == SampleOrder::kSlices ? samples_ : 1);
  slice_rows_ = layout.slice_pitch / row_pitch_;
  left_ = layout.offset % row_pitch_;
  top_ = layout.offset / row_pitch_ + first_slice * slice_rows_;
}

template <class Word>
std::pair<Word, Word> TiledLevel::place_of(Word column, Word row, Word slice, Word sample) const {
  switch (sample_order_) {
    case SampleOrder::kSideBySide: column = column * uint32_t{samples_} + sample; break;
    case SampleOrder::kSlices: slice = slice * uint32_t{samples_} + sample; break;
    case SampleOrder::kInterleaved:
      column = interleave(column, sample, sample_bits_in_x(samples_));
      row = interleave(row, sample >> 1, sample_bits_in_y(samples_));
      break;
  }
  return {left_ + column * uint32_t{block_bytes_}, top_ + slice * slice_rows_ + row};
}

template <class Word>
Word TiledLevel::offset_at(Word x, Word y) const {
  return (y - (y & (tile_.rows - 1))) * row_pitch_ +
         ((x - (x & (tile_.row_bytes - 1))) << std::countr_zero(tile_.rows)) +
         offset_in_tile(tiling_, x, y);
}

uint64_t TiledLevel::offset_of(uint32_t column, uint32_t row, uint32_t slice,
                               uint32_t sample) const {
  const auto [x, y] = place_of<uint64_t>(column, row, slice, sample);
  const auto tile = StandardTile::of(tiling_);
  return tile ? standard_offset(*tile, x, y, slice_rows_, row_pitch_) : offset_at(x, y);
}

TiledLevel::Four TiledLevel::offsets_of(Four column, Four row, Four slice, Four sample) const {
  if (!StandardTile::of(tiling_)) {
    const auto [x, y] = place_of(column, row, slice, sample);
    return offset_at(x, y);
  }
  for (int i = 0; i < 4; ++i) column[i] = offset_of(column[i], row[i], slice[i], sample[i]);
  return column;
}

uint64_t TiledLevel::end_of(const Extent& blocks) const {
  const uint64_t last =
      offset_of(blocks.width - 1, blocks.height - 1, blocks.depth - 1, samples_ - 1);
  const auto tile = StandardTile::of(tiling_);
  return align_up(last + block_bytes_, tile ? tile->bytes() : kTileBytes);
}

}  // namespace lockstep::isa
