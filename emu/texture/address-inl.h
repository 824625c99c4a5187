// From a texel's integer coordinates to its bits. Fetching and filtering both come through here.
#if defined(LOCKSTEP_TEXTURE_ADDRESS) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_TEXTURE_ADDRESS
#undef LOCKSTEP_TEXTURE_ADDRESS
#else
#define LOCKSTEP_TEXTURE_ADDRESS
#endif

#include "emu/texture/blocks/block_cache.h"
#include "emu/texture/texture.h"
#include "emu/texture/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::texture::HWY_NAMESPACE {

struct Located {
  Ints offsets;  // Of the texel or its block. Zero where out of bounds.
  IntMask inside;
};

inline HWY_NOINLINE Ints tiled_offsets(const Surface::Level& level, Ints column, Ints row,
                                       Ints slice, Ints sample) {
  uint32_t places[4][std::max(kWidth, 4u)] = {};
  store_all(column, places[0], 0);
  store_all(row, places[1], 0);
  store_all(slice, places[2], 0);
  store_all(sample, places[3], 0);
  for (unsigned lane = 0; lane < kWidth; lane += 4) {
    const auto four = [&](unsigned i) {
      return records::read<isa::TiledLevel::Four>(
          reinterpret_cast<const uint8_t*>(&places[i][lane]));
    };
    const auto offsets = level.tiles.offsets_of(four(0), four(1), four(2), four(3));
    std::memcpy(&places[0][lane], &offsets, sizeof offsets);
  }
  return load_ints(places[0], 0);
}

// The row and the column count blocks.
HWY_INLINE Ints offsets_of(const Surface& surface, const Surface::Level& level, Ints column,
                           Ints row, Ints slice) {
  if (HWY_UNLIKELY(surface.tiled)) return tiled_offsets(level, column, row, slice, ints(0));
  const auto offsets = as_words(ints(level.offset)) + as_words(times(column, surface.texel_pitch)) +
                       as_words(times(row, level.row_pitch)) +
                       as_words(times(slice, level.slice_pitch));
  return hn::BitCast(IntTag(), offsets);
}

HWY_INLINE Located locate_texels(const Surface& surface, const Surface::Level& level, Ints x,
                                 Ints y, Ints slice) {
  const IntMask inside =
      hn::And(hn::And(below(x, level.extent.width), below(y, level.extent.height)),
              below(slice, level.extent.depth * surface.layers));
  if (surface.blocks != nullptr) {
    // Floats divide exactly enough: a coordinate inside the image has 14 bits.
    x = truncate(to_floats(x) / floats(surface.block_width));
    y = truncate(to_floats(y) / floats(surface.block_height));
  }
  return {hn::IfThenElseZero(inside, offsets_of(surface, level, x, y, slice)), inside};
}

HWY_INLINE Located locate_samples(const Surface& surface, const Surface::Level& level, Ints x,
                                  Ints y, Ints slice, Ints sample) {
  Located at = locate_texels(surface, level, x, y, slice);
  at.inside = hn::And(at.inside, below(sample, surface.samples));
  if (surface.samples > 1) {
    at.offsets = surface.tiled ? tiled_offsets(level, x, y, slice, sample)
                               : at.offsets + times(hn::IfThenElseZero(at.inside, sample),
                                                    surface.format.bytes);
  }
  return {hn::IfThenElseZero(at.inside, at.offsets), at.inside};
}

inline HWY_NOINLINE Quad read_compressed(const Surface& surface, Ints offsets, Ints x, Ints y) {
  uint32_t places[3][kWidth];
  uint32_t words[2][kWidth];
  store_all(offsets, places[0], 0);
  store_all(x, places[1], 0);
  store_all(y, places[2], 0);
  for (unsigned lane = 0; lane < kWidth; ++lane) {
    const uint64_t texel =
        surface.blocks->read(surface.base + places[0][lane], places[1][lane] % surface.block_width,
                             places[2][lane] % surface.block_height);
    words[0][lane] = static_cast<uint32_t>(texel);
    words[1][lane] = static_cast<uint32_t>(texel >> 32);
  }
  return {{load_ints(words[0], 0), load_ints(words[1], 0), ints(0), ints(0)}};
}

// The words of texels of `surface.format`. Those of a lane that is out of bounds are arbitrary.
HWY_INLINE Quad read_located(const Surface& surface, const Located& at, Ints x, Ints y) {
  if (surface.blocks != nullptr) return read_compressed(surface, at.offsets, x, y);
  return read_texels(surface.base, at.offsets, surface.format.bytes);
}

}  // namespace lockstep::emu::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
