#include "emu/raster/coverage.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/raster/coverage.cpp"
#include <hwy/foreach_target.h>

#include "emu/lanes/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::raster::HWY_NAMESPACE {

using namespace lanes::HWY_NAMESPACE;

// A lane is a quad. Steps are whole pixels, so the fraction of a function cannot change its sign.
HWY_FLATTEN void cover_row(const Outline& outline, QuadRow& row) {
  constexpr int64_t kFar = 1 << 30;
  const Box box = outline.box;
  const int64_t y = row.y % kTileSize * kSubpixels;
  const U allowed = splat(outline.allowed_in_row(row.y % kTileSize));
  uint64_t columns = 0;
  for (unsigned first = box.left / 2 & ~(kWidth - 1); 2 * static_cast<int>(first) < box.right;
       first += kWidth) {
    const U x = hn::ShiftLeft<1>(hn::Iota(kU, 0)) + splat(2 * first);
    U outside = splat(0);
    for (unsigned sample = 0; sample < outline.samples; ++sample) {
      const SamplePosition position = sample_position(outline.samples, sample);
      U signs[4] = {splat(0), splat(0), splat(0), splat(0)};
      HWY_UNROLL(3)
      for (const Edge& edge : outline.edges) {
        const int64_t start =
            edge.at(position.x * kSubpixels / 16, y + position.y * kSubpixels / 16) >>
            kSubpixelBits;
        const U right = splat(edge.along_x);
        const U upper = splat(HWY_MIN(HWY_MAX(start, -kFar), kFar)) + x * right;
        const U lower = upper + splat(edge.along_y);
        signs[0] = signs[0] | upper;
        signs[1] = signs[1] | (upper + right);
        signs[2] = signs[2] | lower;
        signs[3] = signs[3] | (lower + right);
      }
      const U pixels = hn::ShiftRight<31>(signs[0]) | (hn::ShiftRight<30>(signs[1]) & splat(2)) |
                       (hn::ShiftRight<29>(signs[2]) & splat(4)) |
                       (hn::ShiftRight<28>(signs[3]) & splat(8));
      outside = outside | hn::ShiftLeftSame(pixels, 4 * sample);
    }
    const auto in_box = [&](uint32_t step, Coverage pixels) HWY_ATTR {
      return hn::IfThenElseZero(x + splat(step - box.left) < splat(box.right - box.left),
                                splat(pixels * kEverySample));
    };
    const U coverage = hn::AndNot(outside, (in_box(0, 0b0101) | in_box(1, 0b1010)) & allowed);
    hn::Store(coverage, kU, &row.coverage[first]);
    columns |= lanes::HWY_NAMESPACE::bits_of(coverage != splat(0)) << first;
  }
  row.columns = columns;
}

CoverRow choose_cover() { return cover_row; }

}  // namespace lockstep::emu::raster::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::raster {

HWY_EXPORT(choose_cover);

CoverRow vector_cover() { return HWY_DYNAMIC_DISPATCH(choose_cover)(); }

void cover_plainly(const Outline& outline, QuadRow& row) {
  const int32_t top = row.y % kTileSize;
  row.coverage.fill(0);
  row.columns = 0;
  for (int32_t x = outline.box.left; x < outline.box.right; ++x) {
    for (unsigned i = 0; i < 2 * outline.samples; ++i) {
      const SamplePosition position = sample_position(outline.samples, i / 2);
      const auto owns = [&](const Edge& edge) {
        return edge.at((16 * x + position.x) * kSubpixels / 16,
                       (16 * (top + i % 2) + position.y) * kSubpixels / 16) >= 0;
      };
      const Coverage bit = 1u << (2 * i + x % 2) & outline.allowed_in_row(top);
      if (bit == 0 || !std::ranges::all_of(outline.edges, owns)) continue;
      row.coverage[x / 2] |= bit;
      row.columns |= uint64_t{1} << x / 2;
    }
  }
}

}  // namespace lockstep::emu::raster
#endif
