#include "emu/raster/fragment_inputs.h"

#include <algorithm>

namespace lockstep::emu::raster {
namespace {

using lanes::Input;

template <class Vector>
void put(uint32_t* rows, const Fragment& fragment, Vector words) {
  if (rows != nullptr) std::memcpy(rows + fragment.position, &words, sizeof words);
}

Int4 sample_masks(Coverage coverage, unsigned samples) {
  Int4 masks{};
  for (unsigned sample = 0; sample < samples; ++sample) {
    const Int4 covered = static_cast<int32_t>(coverage >> 4 * sample) & Int4{1, 2, 4, 8};
    masks |= (covered != 0) & (1 << sample);
  }
  return masks;
}

}  // namespace

FragmentInputs::FragmentInputs(const lanes::Program& program, lanes::Group& group, unsigned samples,
                               bool per_sample)
    : samples_(samples), per_sample_(per_sample) {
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

[[gnu::flatten]] void FragmentInputs::fill_weights(std::span<const Fragment> fragments, Input first,
                                                   Where where, bool perspective) const {
  uint32_t* const i_rows = rows(first);
  uint32_t* const j_rows = rows(first + 1);
  if (i_rows == nullptr && j_rows == nullptr) return;
  const auto weigh = [=](const Fragment& fragment, const Facet& facet, const Places& at) {
    if (perspective) {
      const Float4 w = 1 / facet.rcp_w.at(at);
      put(i_rows, fragment, facet.i_over_w.at(at) * w);
      put(j_rows, fragment, facet.j_over_w.at(at) * w);
    } else {
      put(i_rows, fragment, facet.linear_i.at(at));
      put(j_rows, fragment, facet.linear_j.at(at));
    }
  };
  // Where facets are large, a copy of each stays in the host's registers.
  constexpr size_t kFewFacets = 8;
  if (where == Where::kCentre &&
      static_cast<size_t>(fragments.back().facet - fragments.front().facet) < kFewFacets) {
    for (auto fragment = fragments.begin(); fragment != fragments.end();) {
      const Facet* const original = fragment->facet;
      const Facet facet = *original;
      for (; fragment != fragments.end() && fragment->facet == original; ++fragment)
        weigh(*fragment, facet, Quad{fragment->x, fragment->y, 0, 0, &facet}.places(kPixelCentre));
    }
    return;
  }
  for (const Fragment& fragment : fragments)
    weigh(fragment, *fragment.facet, places(fragment, where));
}

template <class Make>
void FragmentInputs::fill_one(std::span<const Fragment> fragments, Input input,
                              const Make& make) const {
  uint32_t* const to = rows(input);
  if (to == nullptr) return;
  for (const Fragment& fragment : fragments) put(to, fragment, make(fragment));
}

void FragmentInputs::fill(std::span<const Fragment> fragments) const {
  for (const Where where : {Where::kCentre, Where::kCentroid, Where::kSample}) {
    const unsigned pair = 2 * static_cast<unsigned>(where);
    fill_weights(fragments, Input::kPerspectiveI + pair, where, true);
    fill_weights(fragments, Input::kLinearI + pair, where, false);
  }
  fill_weights(fragments, Input::kPointS, Where::kCentre, false);

  const auto give = [&](Input input, const auto& make) { fill_one(fragments, input, make); };
  const auto same = [](uint32_t word) { return Int4{} + static_cast<int32_t>(word); };
  const auto at = [&](const Quad& quad) { return places(quad, Where::kSample); };
  give(Input::kPixelX, [](const Quad& quad) { return quad.x + kQuadX; });
  give(Input::kPixelY, [](const Quad& quad) { return quad.y + kQuadY; });
  give(Input::kFragX,
       [&](const Quad& quad) { return at(quad).x + static_cast<float>(quad.facet->x); });
  give(Input::kFragY,
       [&](const Quad& quad) { return at(quad).y + static_cast<float>(quad.facet->y); });
  give(Input::kFragZ, [&](const Quad& quad) { return quad.facet->z.at(at(quad)); });
  give(Input::kFragW, [&](const Quad& quad) { return 1 / quad.facet->rcp_w.at(at(quad)); });
  give(Input::kFragRcpW, [&](const Quad& quad) { return quad.facet->rcp_w.at(at(quad)); });
  give(Input::kFrontFacing,
       [&](const Quad& quad) { return same(quad.facet->triangle->front ? 1 : 0); });
  give(Input::kSampleIndex, [&](const Quad& quad) { return same(quad.sample); });
  give(Input::kSampleMask,
       [&](const Fragment& fragment) { return sample_masks(fragment.shown_coverage, samples_); });
  give(Input::kPrimitiveIndex,
       [&](const Quad& quad) { return same(quad.facet->triangle->primitive); });
  give(Input::kViewport, [&](const Quad& quad) { return same(quad.facet->triangle->viewport); });
  give(Input::kLayer, [&](const Quad& quad) { return same(quad.facet->triangle->layer); });
}

}  // namespace lockstep::emu::raster
