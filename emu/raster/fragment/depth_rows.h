#pragma once

#include "emu/raster/attachments.h"
#include "emu/raster/quad.h"

namespace lockstep::emu::raster {

struct DepthRange {
  Float4 clamp(Float4 z) const {
    z = z > least ? z : least;
    return z < most ? z : most;
  }

  float least = 0;
  float most = 1;
};

// The fast path of the depth and stencil tests. In a linear attachment the samples of a row of
// pixels follow each other, and a host vector tests as many as it has lanes.
struct DepthRows {
  using Lanes = std::array<uint32_t, lanes::kScalarWords>;
  using Test = void (*)(const DepthRows& rows, DepthRange range, uint64_t columns, QuadRow& row);

  DepthRows(const Draw& draw, const Attachments& attachments);

  // The columns of the tile at `x` that `test` can take: those in whole vectors of both
  // attachments.
  uint64_t columns_in_reach(int32_t x) const { return low_bits(std::max(reach - x, 0) / 2); }

  const DepthStencil& state;
  const texture::Surface& depth;
  const texture::Surface& stencil;
  unsigned samples;
  Test test = nullptr;  // Null, with no reach, if the attachments or the host do not suit it.
  int32_t reach = 0;    // In pixels.
  int32_t height = 0;
  // For each lane: its pixel, its sample's place in that, and its bit in the upper row of a quad.
  alignas(64) Lanes pixels{};
  alignas(64) Lanes sample_x{};
  alignas(64) Lanes sample_y{};
  alignas(64) Lanes bits{};
};

}  // namespace lockstep::emu::raster
