#include "emu/raster/fragment/interpolation.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/raster/fragment/interpolation.cpp"
#include <hwy/foreach_target.h>

#include "emu/lanes/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::raster::HWY_NAMESPACE {

using namespace lanes::HWY_NAMESPACE;

namespace {

// The facets of a vector's lanes are near each other in the list, so one permutation finds a
// number of each.
class Picks {
 public:
  HWY_INLINE Picks(const LanePlaces& places, unsigned position)
      : first_(places.facet_of_lane[position]),
        steps_(hn::Load(kU, places.facet_of_lane + position) - splat(first_)) {}

  HWY_INLINE U operator()(const Fragments::BySlot& by_facet) const {
    return hn::TableLookupLanes(hn::LoadU(kU, &by_facet[first_]), hn::IndicesFromVec(kU, steps_));
  }

 private:
  uint32_t first_;
  U steps_;
};

// One plane of every facet.
class Planes {
 public:
  HWY_INLINE Planes(const Fragments& fragments, Plane Facet::* member) {
    for (size_t index = 0; const Facet& facet : fragments.facets) {
      const Plane& plane = facet.*member;
      base_[index] = float_bits(plane.base);
      along_x_[index] = float_bits(plane.along_x);
      along_y_[index++] = float_bits(plane.along_y);
    }
  }

  // As `Plane::at`.
  HWY_INLINE F at(const LanePlaces& places, const Picks& pick, unsigned position) const {
    const auto row = [&](const LaneWords& words)
                         HWY_ATTR { return as_f(hn::Load(kU, &words[position])); };
    return as_f(pick(base_)) +
           (as_f(pick(along_x_)) * row(places.x) + as_f(pick(along_y_)) * row(places.y));
  }

 private:
  Fragments::BySlot base_;
  Fragments::BySlot along_x_;
  Fragments::BySlot along_y_;
};

struct Origins {
  HWY_INLINE explicit Origins(const Fragments& fragments) {
    for (size_t index = 0; const Facet& facet : fragments.facets) {
      x[index] = facet.x;
      y[index++] = facet.y;
    }
  }

  Fragments::BySlot x;
  Fragments::BySlot y;
};

template <class Visit>
HWY_INLINE void for_each_position(const LanePlaces& places, const Visit& visit) {
  const unsigned end = places.fragments.lanes_before(places.fragments.count);
  for (unsigned plane = 0; plane < places.fragments.shape.planes; ++plane) {
    for (unsigned lane = 0; lane < end; lane += kWidth) {
      const unsigned position = plane * lanes::kGroupLanes + lane;
      visit(position, Picks(places, position));
    }
  }
}

HWY_INLINE void put(uint32_t* row, unsigned position, F value) {
  if (row != nullptr) hn::Store(as_u(value), kU, row + position);
}

HWY_INLINE F to_float(U value) { return hn::ConvertTo(kF, as_s(value)); }

}  // namespace

HWY_FLATTEN void centres(LanePlaces& places) {
  const Origins origins(places.fragments);
  for_each_position(places, [&](unsigned position, const Picks& pick) HWY_ATTR {
    const auto from = [&](const LaneWords& pixels, const Fragments::BySlot& origin) HWY_ATTR {
      return to_float(hn::Load(kU, &pixels[position]) - pick(origin)) + splat_f(0.5f);
    };
    put(places.x.data(), position, from(places.fragments.x, origins.x));
    put(places.y.data(), position, from(places.fragments.y, origins.y));
  });
}

HWY_FLATTEN void coordinates(const LanePlaces& places, uint32_t* x, uint32_t* y) {
  const Origins origins(places.fragments);
  for_each_position(places, [&](unsigned position, const Picks& pick) HWY_ATTR {
    put(x, position, as_f(hn::Load(kU, &places.x[position])) + to_float(pick(origins.x)));
    put(y, position, as_f(hn::Load(kU, &places.y[position])) + to_float(pick(origins.y)));
  });
}

HWY_FLATTEN void plane_values(const LanePlaces& places, Plane Facet::* plane, uint32_t* values,
                              uint32_t* reciprocals) {
  const Planes planes(places.fragments, plane);
  for_each_position(places, [&](unsigned position, const Picks& pick) HWY_ATTR {
    const F value = planes.at(places, pick, position);
    put(values, position, value);
    if (reciprocals != nullptr) put(reciprocals, position, splat_f(1) / value);
  });
}

HWY_FLATTEN void perspective_weights(const LanePlaces& places, uint32_t* i, uint32_t* j) {
  const Planes rcp_w(places.fragments, &Facet::rcp_w);
  const Planes i_over_w(places.fragments, &Facet::i_over_w);
  const Planes j_over_w(places.fragments, &Facet::j_over_w);
  for_each_position(places, [&](unsigned position, const Picks& pick) HWY_ATTR {
    const F w = splat_f(1) / rcp_w.at(places, pick, position);
    put(i, position, i_over_w.at(places, pick, position) * w);
    put(j, position, j_over_w.at(places, pick, position) * w);
  });
}

}  // namespace lockstep::emu::raster::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::raster {

HWY_EXPORT(centres);
HWY_EXPORT(coordinates);
HWY_EXPORT(plane_values);
HWY_EXPORT(perspective_weights);

void LanePlaces::move_to_centres() { HWY_DYNAMIC_DISPATCH(centres)(*this); }

void LanePlaces::find_coordinates(uint32_t* screen_x, uint32_t* screen_y) const {
  if (screen_x != nullptr || screen_y != nullptr)
    HWY_DYNAMIC_DISPATCH(coordinates)(*this, screen_x, screen_y);
}

void LanePlaces::evaluate(Plane Facet::* plane, uint32_t* values, uint32_t* reciprocals) const {
  if (values != nullptr || reciprocals != nullptr)
    HWY_DYNAMIC_DISPATCH(plane_values)(*this, plane, values, reciprocals);
}

void LanePlaces::find_perspective_weights(uint32_t* i, uint32_t* j) const {
  HWY_DYNAMIC_DISPATCH(perspective_weights)(*this, i, j);
}

}  // namespace lockstep::emu::raster
#endif
