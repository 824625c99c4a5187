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

  Float4 clamp(Float4 z) const {
    z = z > min_depth_ ? z : min_depth_;
    return z < max_depth_ ? z : max_depth_;
  }

 private:
  Coverage test(const Quad& quad, const uint32_t* depths, const uint32_t* references) const;
  Coverage test_float_pairs(const Quad& quad) const;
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
  float min_depth_;
  float max_depth_;
};

}  // namespace lockstep::emu::raster
