#include "emu/raster/fragment/depth_rows.h"

#include "emu/lanes/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/raster/fragment/depth_rows.cpp"
#include <hwy/foreach_target.h>

#include "emu/lanes/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::raster::HWY_NAMESPACE {

using namespace lanes::HWY_NAMESPACE;

namespace {

template <class V>
HWY_INLINE M passing(isa::CompareOp op, V reference, V stored) {
  const M less = hn::RebindMask(kU, reference < stored);
  const M equal = hn::RebindMask(kU, reference == stored);
  switch (op) {
    case isa::CompareOp::kNever: return hn::FirstN(kU, 0);
    case isa::CompareOp::kLess: return less;
    case isa::CompareOp::kEqual: return equal;
    case isa::CompareOp::kLessOrEqual: return hn::Or(less, equal);
    case isa::CompareOp::kGreater: return hn::Not(hn::Or(less, equal));
    case isa::CompareOp::kNotEqual: return hn::Not(equal);
    case isa::CompareOp::kGreaterOrEqual: return hn::Not(less);
    default: return hn::FirstN(kU, kWidth);
  }
}

// Only the low byte counts.
HWY_INLINE U apply(StencilOp op, U stored, uint32_t reference) {
  switch (op) {
    case StencilOp::kKeep: return stored;
    case StencilOp::kZero: return splat(0);
    case StencilOp::kReplace: return splat(reference);
    case StencilOp::kIncrementAndClamp: return hn::Min(stored + splat(1), splat(255));
    case StencilOp::kDecrementAndClamp: return hn::Max(stored, splat(1)) - splat(1);
    case StencilOp::kInvert: return hn::Not(stored);
    case StencilOp::kIncrementAndWrap: return stored + splat(1);
    case StencilOp::kDecrementAndWrap: break;
  }
  return stored - splat(1);
}

// A vector of the texels of one surface. All are written back, changed or not: one thread has the
// tile.
class Texels {
 public:
  HWY_INLINE Texels(const texture::Surface& surface, const QuadRow& row, int32_t x, int32_t y)
      : place_(surface.base +
               surface.offset_of(surface.levels[0], x, y, row.facet->triangle->layer)),
        bytes_(surface.format.bytes) {}

  HWY_INLINE U load() const {
    if (bytes_ == 4) return read<uint32_t>();
    return bytes_ == 2 ? hn::PromoteTo(kU, read<uint16_t>()) : hn::PromoteTo(kU, read<uint8_t>());
  }

  HWY_INLINE void store(U words) const {
    if (bytes_ == 4) return write(words);
    if (bytes_ == 2) return write(hn::TruncateTo(hn::Rebind<uint16_t, hn::DFromV<U>>(), words));
    write(hn::TruncateTo(hn::Rebind<uint8_t, hn::DFromV<U>>(), words));
  }

 private:
  template <class T>
  HWY_INLINE hn::Vec<hn::Rebind<T, hn::DFromV<U>>> read() const {
    return hn::LoadU(hn::Rebind<T, hn::DFromV<U>>(), reinterpret_cast<const T*>(place_));
  }
  template <class V>
  HWY_INLINE void write(V vector) const {
    hn::StoreU(vector, hn::DFromV<V>(), reinterpret_cast<hn::TFromV<V>*>(place_));
  }

  uint8_t* place_;
  unsigned bytes_;
};

HWY_INLINE M test_stencil(const DepthRows& rows, const QuadRow& row, int32_t x, int32_t y,
                          M covered, M depth_passes) {
  const StencilFace face = row.facet->triangle->front ? rows.state.front : rows.state.back;
  const Texels texels(rows.stencil, row, x, y);
  const int shift = rows.stencil.format.channels[0].shift;
  const U words = texels.load();
  const U stored = hn::ShiftRightSame(words, shift) & splat(0xff);
  const M passes = passing(face.compare, splat(face.reference & face.compare_mask & 0xff),
                           stored & splat(face.compare_mask));
  if (face.write_mask != 0) {
    const U next =
        hn::IfThenElse(passes,
                       hn::IfThenElse(depth_passes, apply(face.pass, stored, face.reference),
                                      apply(face.depth_fail, stored, face.reference)),
                       apply(face.fail, stored, face.reference));
    const U changed = hn::IfThenElseZero(covered, (stored ^ next) & splat(face.write_mask & 0xff));
    texels.store(words ^ hn::ShiftLeftSame(changed, shift));
  }
  return hn::And(hn::And(covered, passes), depth_passes);
}

// Returns the lanes that pass.
HWY_INLINE M test_samples(const DepthRows& rows, const QuadRow& row, int32_t x, int32_t y, F z,
                          M covered) {
  if (rows.depth.empty()) return test_stencil(rows, row, x, y, covered, hn::FirstN(kU, kWidth));
  const Texels texels(rows.depth, row, x, y);
  const bool is_float = rows.depth.format.numeric == isa::Numeric::kFloat;
  const uint32_t field = is_float ? ~0u : rows.depth.format.bytes == 2 ? 0xffff : 0xffffff;
  const U depth = is_float ? as_u(z) : as_u(hn::NearestInt(z * splat_f(field)));
  const M passes =
      is_float ? passing(rows.state.compare, z, as_f(texels.load()))
               : passing(rows.state.compare, as_s(depth), as_s(texels.load() & splat(field)));
  const M survivors = rows.stencil.empty() ? hn::And(covered, passes)
                                           : test_stencil(rows, row, x, y, covered, passes);
  if (rows.state.write) {
    // Stencil may have changed the byte above 24 bits of depth.
    const U words = texels.load();
    texels.store(words ^ hn::IfThenElseZero(survivors, (words ^ depth) & splat(field)));
  }
  return survivors;
}

HWY_FLATTEN void test_row(const DepthRows& rows, DepthRange range, uint64_t columns, QuadRow& row) {
  const unsigned quad_lanes = 2 * rows.samples;
  const unsigned quads = kWidth >> __builtin_ctz(quad_lanes);
  const Facet& facet = *row.facet;
  const U lane = hn::Iota(kU, 0);
  const U pixels = hn::Load(kU, rows.pixels.data());
  const auto place = [&](U pixel, const DepthRows::Lanes& within) HWY_ATTR {
    return hn::ConvertTo(kF, as_s(pixel)) + as_f(hn::Load(kU, within.data()));
  };
  while (columns != 0) {
    const unsigned first = __builtin_ctzll(columns) & ~(quads - 1);
    const uint64_t own = columns & low_bits(quads) << first;
    columns &= ~own;
    // The coverage is moved as whole vectors, so that no load has to wait for a narrower store.
    const unsigned start = first & ~(kWidth - 1);
    const M is_own = mask_of(own >> start);
    const U all = hn::Load(kU, &row.coverage[start]);
    const U coverage = hn::TableLookupLanes(
        hn::IfThenElseZero(is_own, all),
        hn::IndicesFromVec(kU, hn::ShiftRight<1>(pixels) + splat(first - start)));

    const int32_t x = row.x + 2 * first;
    const F across = splat_f(facet.z.along_x) * place(pixels + splat(x - facet.x), rows.sample_x);
    U left = splat(0);
    for (int32_t y = row.y; y < HWY_MIN(row.y + 2, rows.height); ++y) {
      const F down = splat_f(facet.z.along_y) * place(splat(y - facet.y), rows.sample_y);
      F z = splat_f(facet.z.base) + (across + down);
      z = hn::IfThenElse(z > splat_f(range.least), z, splat_f(range.least));
      z = hn::IfThenElse(z < splat_f(range.most), z, splat_f(range.most));
      const U bits = hn::ShiftLeftSame(hn::Load(kU, rows.bits.data()), 2 * (y & 1));
      left = left | hn::IfThenElseZero(
                        test_samples(rows, row, x, y, z, (coverage & bits) != splat(0)), bits);
    }
    for (unsigned step = 1; step < quad_lanes; step *= 2)
      left = left | hn::TableLookupLanes(left, hn::IndicesFromVec(kU, lane ^ splat(step)));
    const U sources = ((lane - splat(first - start)) * splat(quad_lanes)) & splat(kWidth - 1);
    left = hn::TableLookupLanes(left, hn::IndicesFromVec(kU, sources));
    hn::Store(hn::IfThenElse(is_own, left, all), kU, &row.coverage[start]);
    row.columns &= ~(own & lanes::HWY_NAMESPACE::bits_of(left == splat(0)) << start);
  }
}

}  // namespace

DepthRows::Test choose_row_test() { return test_row; }

}  // namespace lockstep::emu::raster::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::raster {

HWY_EXPORT(choose_row_test);

DepthRows::DepthRows(const Draw& draw, const Attachments& attachments)
    : state(draw.depth_stencil),
      depth(attachments.depth),
      stencil(attachments.stencil),
      samples(draw.rasterization.samples) {
  const unsigned width = lanes::host_vector_lanes();
  if (state.bounds || width < 2 * samples) return;
  isa::Extent extent{kMaxFramebufferSize, kMaxFramebufferSize};
  for (const texture::Surface* surface : {&depth, &stencil}) {
    if (surface->empty()) continue;
    const unsigned bytes = surface->format.bytes;
    const bool is_known = surface == &stencil ? bytes == 1 || bytes == 4
                          : bytes == 2        ? surface->format.numeric != isa::Numeric::kFloat
                                              : bytes == 4;
    if (surface->tiled || !is_known) return;
    extent.width = std::min(extent.width, surface->levels[0].extent.width);
    extent.height = std::min(extent.height, surface->levels[0].extent.height);
  }
  test = HWY_DYNAMIC_DISPATCH(choose_row_test)();
  reach = static_cast<int32_t>(extent.width & ~(width / samples - 1));
  height = static_cast<int32_t>(extent.height);
  for (unsigned lane = 0; lane < width; ++lane) {
    const SamplePosition position = sample_position(samples, lane % samples);
    pixels[lane] = lane / samples;
    sample_x[lane] = float_bits(position.x / 16.f);
    sample_y[lane] = float_bits(position.y / 16.f);
    bits[lane] = 1u << (4 * (lane % samples) + pixels[lane] % 2);
  }
}

}  // namespace lockstep::emu::raster
#endif
