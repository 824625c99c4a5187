#include "emu/raster/fragment/depth_stencil.h"

#include <algorithm>

namespace lockstep::emu::raster {
namespace {

inline unsigned passing(isa::CompareOp op, Float4 reference, Float4 stored) {
  const auto accepts = [op](unsigned bit) { return 0u - (static_cast<unsigned>(op) >> bit & 1); };
  const unsigned less = bits_of(reference < stored);
  const unsigned equal = bits_of(reference == stored);
  return ((less & accepts(0)) | (equal & accepts(1)) | (~(less | equal) & accepts(2))) & 15;
}

uint8_t apply(StencilOp op, uint8_t stored, uint8_t reference) {
  switch (op) {
    case StencilOp::kKeep: return stored;
    case StencilOp::kZero: return 0;
    case StencilOp::kReplace: return reference;
    case StencilOp::kIncrementAndClamp: return std::min(stored + 1, 255);
    case StencilOp::kDecrementAndClamp: return std::max(stored - 1, 0);
    case StencilOp::kInvert: return ~stored;
    case StencilOp::kIncrementAndWrap: return stored + 1;
    case StencilOp::kDecrementAndWrap: break;
  }
  return stored - 1;
}

}  // namespace

DepthStencilTest::DepthStencilTest(const Draw& draw, const Attachments& attachments, bool plain)
    : state_(draw.depth_stencil),
      depth_(attachments.depth),
      stencil_(attachments.stencil),
      samples_(draw.rasterization.samples),
      rows_(draw, attachments) {
  if (plain) rows_.reach = 0;
  const Rasterization& state = draw.rasterization;
  for (unsigned index = 0; index < state.windows(); ++index) {
    const Viewport viewport = state.depth_clamp ? state.window(index).viewport : Viewport();
    const auto [least, most] = std::minmax(viewport.min_depth, viewport.max_depth);
    ranges_.at(index) = {least, most};
  }
}

unsigned DepthStencilTest::test_stencil(const Quad& quad, unsigned sample, unsigned pixels,
                                        unsigned depth_passes, const uint32_t* references) const {
  const StencilFace& face = quad.facet->triangle->front ? state_.front : state_.back;
  const Int4 offsets = quad.offsets(stencil_, sample);
  unsigned survivors = 0;
  for_each_bit(pixels, [&](unsigned pixel) {
    uint8_t& stored = stencil_.base[offsets[pixel] + stencil_.format.channels[0].shift / 8];
    const uint8_t reference = references != nullptr ? references[pixel] : face.reference;
    const auto masked = [&](uint8_t value) {
      return to_float(Int4{} + (value & face.compare_mask));
    };
    const bool passes = passing(face.compare, masked(reference), masked(stored)) != 0;
    const bool survives = passes && (depth_passes >> pixel & 1) != 0;
    const StencilOp op = survives ? face.pass : passes ? face.depth_fail : face.fail;
    stored ^= (stored ^ apply(op, stored, reference)) & face.write_mask;
    survivors |= static_cast<unsigned>(survives) << pixel;
  });
  return survivors;
}

// Depths compare as floats, which hold every 24-bit integer.
template <class Stored>
inline unsigned DepthStencilTest::test_depth(const Quad& quad, unsigned sample, unsigned pixels,
                                             Float4 z, const uint32_t* references) const {
  constexpr bool kFloat = std::is_same_v<Stored, float>;
  constexpr int32_t kLargest = sizeof(Stored) == 2 ? 0xffff : 0xffffff;
  constexpr float kScale = kFloat ? 1 : kLargest;
  if (!kFloat) z = to_float(nearest(z * kScale));

  // A pixel that is left out goes to a dummy, since a branch on coverage cannot be predicted.
  Stored dummy = 0;
  const Int4 offsets = quad.offsets(depth_, sample);
  const auto place = [&](unsigned chosen, unsigned pixel) {
    const auto real = reinterpret_cast<uintptr_t>(depth_.base) + offsets[pixel];
    const uintptr_t keep = 0 - uintptr_t{chosen >> pixel & 1};
    return reinterpret_cast<void*>((real & keep) | (reinterpret_cast<uintptr_t>(&dummy) & ~keep));
  };
  const auto load = [&](unsigned pixel) -> float {
    Stored word;
    std::memcpy(&word, place(pixels, pixel), sizeof word);
    if constexpr (!kFloat) word &= kLargest;
    return word;
  };
  const Float4 stored{load(0), load(1), load(2), load(3)};

  if (const auto& bounds = state_.bounds) {
    pixels &= bits_of(stored >= (*bounds)[0] * kScale) & bits_of(stored <= (*bounds)[1] * kScale);
  }
  const unsigned passes = passing(state_.compare, z, stored);
  pixels =
      stencil_.empty() ? pixels & passes : test_stencil(quad, sample, pixels, passes, references);
  if (!state_.write) return pixels;
#pragma GCC unroll 4
  for (unsigned pixel = 0; pixel < 4; ++pixel) {
    const auto word = static_cast<Stored>(z[pixel]);
    // Stencil may have the byte above 24 bits of depth.
    std::memcpy(place(pixels, pixel), &word, kLargest == 0xffffff && !kFloat ? 3 : sizeof word);
  }
  return pixels;
}

void DepthStencilTest::test_row(QuadRow& row) const {
  const uint64_t quick = row.columns & rows_.columns_in_reach(row.x);
  for_each_bit(row.columns & ~quick, [&](unsigned column) {
    row.coverage[column] = test(row.at(column), nullptr, nullptr);
    row.columns ^= uint64_t{row.coverage[column] == 0} << column;
  });
  if (quick != 0) rows_.test(rows_, range_of(*row.facet), quick, row);
}

Coverage DepthStencilTest::test(const Quad& quad, const uint32_t* depths,
                                const uint32_t* references) const {
  Coverage survivors = 0;
  for (unsigned sample = 0; sample < samples_; ++sample) {
    unsigned pixels = quad.coverage >> 4 * sample & 15;
    if (pixels == 0) continue;
    Float4 z = quad.facet->z.at(quad.places(sample_position(samples_, sample)));
    if (depths != nullptr) std::memcpy(&z, depths, sizeof z);
    z = range_of(*quad.facet).clamp(z);
    if (depth_.empty()) {
      pixels = test_stencil(quad, sample, pixels, 15, references);
    } else if (depth_.format.numeric == isa::Numeric::kFloat) {
      pixels = test_depth<float>(quad, sample, pixels, z, references);
    } else if (depth_.format.bytes == 2) {
      pixels = test_depth<uint16_t>(quad, sample, pixels, z, references);
    } else {
      pixels = test_depth<int32_t>(quad, sample, pixels, z, references);
    }
    survivors |= pixels << 4 * sample;
  }
  return survivors;
}

}  // namespace lockstep::emu::raster
