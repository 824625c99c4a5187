#include "emu/timing/tiling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/timing/tiling.cpp"
#include <hwy/foreach_target.h>

#include "emu/lanes/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::lanes::HWY_NAMESPACE {

void find_lines(const AccessEvent& event, unsigned run_lanes, timing::TexelLines& found) {
  using timing::Line;
  constexpr unsigned kPadding = timing::TexelLines::Corner::kPadding;
  const texture::Taps taps = *event.taps;
  const isa::Extent extent = event.surface->levels[taps.level].extent;
  const int texel_bits =
      6 - std::min<int>(std::bit_width(event.bytes * event.surface->samples - 1), 6);
  // An image of one row is not tiled.
  const int page_bits = extent.height == 1 ? 3 : 6;
  const int y_bits = extent.height == 1 ? 0 : texel_bits / 2;
  const int x_bits = texel_bits - y_bits;
  const int row_bits = 6 + static_cast<int>(std::bit_width((extent.width - 1) >> x_bits >> 3));
  const int slice_bits =
      row_bits + static_cast<int>(std::bit_width((extent.height - 1) >> y_bits >> 3));

  const unsigned corners = 1u << taps.filtered_axes;
  for (unsigned corner = 0; corner < corners; ++corner) {
    Line* const lines = &found.corners[corner].lines[kPadding];
    // The corners that have one of this one's axes at the first texel.
    const Line* const earlier = &found.corners[corner & (corner - 1)].lines[kPadding];
    const Line* const other = &found.corners[corner - std::bit_floor(corner)].lines[kPadding];
    uint64_t same = 0;
    for (unsigned lane = 0; lane < kChunkLanes; lane += kWidth) {
      const auto load = [lane](const uint32_t* words) HWY_ATTR {
        return words != nullptr ? hn::LoadU(kU, words + lane) : splat(0);
      };
      const U x = hn::ShiftRightSame(load(taps.x[corner & 1]), x_bits);
      const U y = hn::ShiftRightSame(load(taps.y[corner >> 1 & 1]), y_bits);
      const U page = hn::ShiftLeftSame(hn::ShiftRight<3>(x), page_bits) +
                     hn::ShiftLeftSame(hn::ShiftRight<3>(y), row_bits) +
                     hn::ShiftLeftSame(load(taps.slice[corner >> 2]), slice_bits);
      const U line = page + hn::ShiftLeft<3>(y & splat(7)) + (x & splat(7));
      hn::Store(line, kU, lines + lane);
      if (corner != 0) same |= bits_of(hn::Or(line == load(earlier), line == load(other))) << lane;
    }
    std::fill_n(lines - 4, 4, 0);
    found.corners[corner].fresh = event.lanes & ~same;
  }
  // The pixels beside and above a lane's, and its like in the quad before.
  const uint64_t run_starts = kWholeChunk / low_bits(run_lanes);
  for (const unsigned back : {1, 2, 4}) {
    const uint64_t follows = event.lanes << back & ~(run_starts * low_bits(back));
    for (timing::TexelLines::Corner& corner : std::span(found.corners).first(corners)) {
      uint64_t same = 0;
      for (unsigned lane = 0; lane < kChunkLanes; lane += kWidth) {
        const Line* const own = &corner.lines[kPadding + lane];
        same |= bits_of(hn::Load(kU, own) == hn::LoadU(kU, own - back)) << lane;
      }
      corner.fresh &= ~(same & follows);
    }
  }
}

}  // namespace lockstep::emu::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::lanes {

HWY_EXPORT(find_lines);

}  // namespace lockstep::emu::lanes

void lockstep::emu::timing::find_texel_lines(const lanes::AccessEvent& event, unsigned run_lanes,
                                             TexelLines& found) {
  using namespace lanes;
  HWY_DYNAMIC_DISPATCH(find_lines)(event, run_lanes, found);
}
#endif
