// The planes of facets, at a place for each lane of a group.
#pragma once

#include "emu/raster/fragment/fragments.h"

namespace lockstep::emu::raster {

struct LanePlaces {
  void move_to_centres();

  // These write floats, and skip a row that is null.
  void find_coordinates(uint32_t* screen_x, uint32_t* screen_y) const;
  void evaluate(Plane Facet::* plane, uint32_t* values, uint32_t* reciprocals = nullptr) const;
  void find_perspective_weights(uint32_t* i, uint32_t* j) const;

  const Fragments& fragments;
  const uint32_t* facet_of_lane;
  // Floats, in pixels from the origin of the lane's facet.
  LaneWords x{};
  LaneWords y{};
};

}  // namespace lockstep::emu::raster
