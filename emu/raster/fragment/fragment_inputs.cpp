#include "emu/raster/fragment/fragment_inputs.h"

#include <algorithm>
#include <utility>

namespace lockstep::emu::raster {
namespace {

using lanes::Input;

Int4 sample_masks(Coverage coverage, unsigned samples) {
  Int4 masks{};
  for (unsigned sample = 0; sample < samples; ++sample) {
    const Int4 covered = static_cast<int32_t>(coverage >> 4 * sample) & Int4{1, 2, 4, 8};
    masks |= (covered != 0) & (1 << sample);
  }
  return masks;
}

}  // namespace

FragmentInputs::FragmentInputs(const lanes::Program& program, lanes::Group& group,
                               const Fragments& fragments, const uint32_t* facet_of_lane,
                               unsigned samples, bool per_sample, bool shows_pixel)
    : fragments_(fragments),
      samples_(samples),
      per_sample_(per_sample),
      shows_pixel_(shows_pixel),
      places_{fragments, facet_of_lane} {
  for (const lanes::Port& port : program.inputs) rows_[port.id] = group.rows(port);
}

bool FragmentInputs::reads_any(Input first, Input last) const {
  for (Input input = first; input <= last; input = input + 1) {
    if (rows(input) != nullptr) return true;
  }
  return false;
}

bool FragmentInputs::needs_perspective() const {
  return reads_any(Input::kFragW, Input::kFragRcpW) ||
         reads_any(Input::kPerspectiveI, Input::kPerspectiveSampleJ);
}

bool FragmentInputs::needs_linear() const {
  return reads_any(Input::kPointS, Input::kPointT) ||
         reads_any(Input::kLinearI, Input::kLinearSampleJ);
}

inline Places FragmentInputs::places(const Quad& quad, Where where) const {
  if (per_sample_ && where != Where::kCentre)
    return quad.places(sample_position(samples_, quad.sample));
  Places centres = quad.places(kPixelCentre);
  if (where != Where::kCentroid || samples_ == 1) return centres;
  // The centre of a pixel that is partly covered may be outside the primitive; a covered sample is
  // not.
  const Int4 masks = sample_masks(quad.coverage, samples_);
  for (unsigned pixel = 0; pixel < 4; ++pixel) {
    const auto mask = static_cast<unsigned>(masks[pixel]);
    if (mask == 0 || mask == low_bits(samples_)) continue;
    const Places inside = quad.places(sample_position(samples_, std::countr_zero(mask)));
    centres.x[pixel] = inside.x[pixel];
    centres.y[pixel] = inside.y[pixel];
  }
  return centres;
}

const LanePlaces& FragmentInputs::lane_places(Where where) {
  if (samples_ == 1 || (where == Where::kSample && !per_sample_)) where = Where::kCentre;
  if (std::exchange(places_are_, where) == where) return places_;
  if (where == Where::kCentre) {
    places_.move_to_centres();
    return places_;
  }
  for (unsigned slot = 0; slot < fragments_.count; ++slot) {
    const Places found = places(fragments_.at(slot), where);
    std::memcpy(&places_.x[fragments_.positions[slot]], &found.x, sizeof found.x);
    std::memcpy(&places_.y[fragments_.positions[slot]], &found.y, sizeof found.y);
  }
  return places_;
}

void FragmentInputs::fill_weights(Input first, Where where, bool perspective) {
  if (!reads_any(first, first + 1)) return;
  const LanePlaces& at = lane_places(where);
  if (perspective) return at.find_perspective_weights(rows(first), rows(first + 1));
  at.evaluate(&Facet::linear_i, rows(first));
  at.evaluate(&Facet::linear_j, rows(first + 1));
}

void FragmentInputs::fill_position() {
  const size_t words = fragments_.shape.planes * lanes::kGroupLanes;
  if (uint32_t* const x = rows(Input::kPixelX)) std::copy_n(fragments_.x.data(), words, x);
  if (uint32_t* const y = rows(Input::kPixelY)) std::copy_n(fragments_.y.data(), words, y);
  if (!reads_any(Input::kFragX, Input::kFragRcpW)) return;
  const LanePlaces& at = lane_places(Where::kSample);
  at.find_coordinates(rows(Input::kFragX), rows(Input::kFragY));
  at.evaluate(&Facet::z, rows(Input::kFragZ));
  at.evaluate(&Facet::rcp_w, rows(Input::kFragRcpW), rows(Input::kFragW));
}

template <class Make>
void FragmentInputs::fill_by_slot(Input input, const Make& make) const {
  uint32_t* const to = rows(input);
  for (unsigned slot = 0; to != nullptr && slot < fragments_.count; ++slot) {
    const Int4 words = Int4{} + make(slot);
    std::memcpy(to + fragments_.positions[slot], &words, sizeof words);
  }
}

void FragmentInputs::fill() {
  places_are_.reset();
  fill_weights(Input::kPointS, Where::kCentre, false);
  for (const Where where : {Where::kCentre, Where::kCentroid, Where::kSample}) {
    const unsigned pair = 2 * static_cast<unsigned>(where);
    fill_weights(Input::kPerspectiveI + pair, where, true);
    fill_weights(Input::kLinearI + pair, where, false);
  }
  fill_position();

  const auto of_triangle = [&](Input input, auto member) {
    fill_by_slot(input, [&](unsigned slot) -> int32_t {
      return fragments_.at(slot).facet->triangle->*member;
    });
  };
  of_triangle(Input::kFrontFacing, &Triangle::front);
  of_triangle(Input::kPrimitiveIndex, &Triangle::primitive);
  of_triangle(Input::kViewport, &Triangle::viewport);
  of_triangle(Input::kLayer, &Triangle::layer);
  fill_by_slot(Input::kSampleIndex,
               [&](unsigned slot) -> int32_t { return fragments_.at(slot).sample; });
  const Fragments::BySlot& shown = shows_pixel_ ? fragments_.pixel_coverage : fragments_.coverage;
  fill_by_slot(Input::kSampleMask,
               [&](unsigned slot) { return sample_masks(shown[slot], samples_); });
}

}  // namespace lockstep::emu::raster
