#pragma once

#include "emu/raster/fragment/interpolation.h"

namespace lockstep::emu::raster {

// Fills the rows of the inputs that a fragment shader reads.
class FragmentInputs {
 public:
  // `shows_pixel` is whether a shader that runs for one sample is told the coverage of them all.
  FragmentInputs(const lanes::Program& program, lanes::Group& group, const Fragments& fragments,
                 const uint32_t* facet_of_lane, unsigned samples, bool per_sample,
                 bool shows_pixel);

  bool needs_perspective() const;
  bool needs_linear() const;
  void fill();

 private:
  enum class Where : uint8_t { kCentre, kCentroid, kSample };

  uint32_t* rows(lanes::Input input) const { return rows_[static_cast<size_t>(input)]; }
  bool reads_any(lanes::Input first, lanes::Input last) const;
  Places places(const Quad& quad, Where where) const;
  const LanePlaces& lane_places(Where where);
  void fill_weights(lanes::Input first, Where where, bool perspective);
  void fill_position();
  template <class Make>
  void fill_by_slot(lanes::Input input, const Make& make) const;

  std::array<uint32_t*, static_cast<size_t>(lanes::Input::kCount)> rows_{};
  const Fragments& fragments_;
  unsigned samples_;
  bool per_sample_;
  bool shows_pixel_;
  LanePlaces places_;
  std::optional<Where> places_are_;  // Since the last `fill` began.
};

}  // namespace lockstep::emu::raster
