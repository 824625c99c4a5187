#pragma once

#include "emu/raster/attachments.h"
#include "emu/raster/quad.h"

namespace lockstep::emu::raster {

// The depth bounds, stencil and depth tests, and their writes.
class DepthStencilTest {
 public:
  DepthStencilTest(const Draw& draw, const Attachments& attachments);

  // Returns the samples that pass. A shader's own depths and stencil references may be given.
  Coverage run(const Quad& quad, const uint32_t* depths = nullptr,
               const uint32_t* references = nullptr) const {
    return depth_.empty() && stencil_.empty() ? quad.coverage : test(quad, depths, references);
  }

  // The same in place, for the quads of a row from `first` on that have a bit in `which`. Returns
  // those with a sample left.
  uint64_t run(const Quad& first, Coverage* row, uint64_t which) const {
    return depth_.empty() && stencil_.empty() ? which : test_row(first, row, which);
  }

  Float4 clamp(const Quad& quad, Float4 z) const { return range_of(quad).clamp(z); }

 private:
  struct Range {
    float least = 0;
    float most = 1;

    Float4 clamp(Float4 z) const {
      z = z > least ? z : least;
      return z < most ? z : most;
    }
  };

  Range range_of(const Quad& quad) const { return ranges_[quad.facet->triangle->viewport]; }
  Coverage test(const Quad& quad, const uint32_t* depths, const uint32_t* references) const;
  bool has_float_pairs(int32_t last_x, int32_t y) const;
  uint64_t test_row(const Quad& first, Coverage* row, uint64_t which) const;
  uint64_t test_float_pairs(const Quad& first, Coverage* row, uint64_t which) const;
  template <class Stored>
  unsigned test_depth(const Quad& quad, unsigned sample, unsigned pixels, Float4 z,
                      const uint32_t* references) const;
  unsigned test_stencil(const Quad& quad, unsigned sample, unsigned pixels, unsigned depth_passes,
                        const uint32_t* references) const;

  const DepthStencil& state_;
  const texture::Surface& depth_;
  const texture::Surface& stencil_;
  unsigned samples_;
  bool only_float_depth_;
  std::array<Range, kMaxViewports> ranges_{};
};

}  // namespace lockstep::emu::raster
