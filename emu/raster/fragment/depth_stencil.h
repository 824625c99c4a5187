#pragma once

#include "emu/raster/fragment/depth_rows.h"

namespace lockstep::emu::raster {

// The depth bounds, stencil and depth tests, and their writes.
class DepthStencilTest {
 public:
  DepthStencilTest(const Draw& draw, const Attachments& attachments, bool plain);

  bool has_attachment() const { return !depth_.empty() || !stencil_.empty(); }

  // Returns the samples that pass. A shader's own depths and stencil references may be given.
  Coverage run(const Quad& quad, const uint32_t* depths = nullptr,
               const uint32_t* references = nullptr) const {
    return has_attachment() ? test(quad, depths, references) : quad.coverage;
  }

  // The same in place, for a row. Quads with no sample left are dropped from its columns.
  void run(QuadRow& row) const {
    if (has_attachment()) test_row(row);
  }

 private:
  DepthRange range_of(const Facet& facet) const { return ranges_[facet.triangle->viewport]; }
  Coverage test(const Quad& quad, const uint32_t* depths, const uint32_t* references) const;
  void test_row(QuadRow& row) const;
  template <class Stored>
  unsigned test_depth(const Quad& quad, unsigned sample, unsigned pixels, Float4 z,
                      const uint32_t* references) const;
  unsigned test_stencil(const Quad& quad, unsigned sample, unsigned pixels, unsigned depth_passes,
                        const uint32_t* references) const;

  const DepthStencil& state_;
  const texture::Surface& depth_;
  const texture::Surface& stencil_;
  unsigned samples_;
  DepthRows rows_;
  std::array<DepthRange, kMaxViewports> ranges_{};
};

}  // namespace lockstep::emu::raster
