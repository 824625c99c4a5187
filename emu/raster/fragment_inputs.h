#pragma once

#include "emu/lanes/run/group.h"
#include "emu/raster/quad.h"

namespace lockstep::emu::raster {

// A quad that waits to be shaded, and the position of its first lane in the group.
struct Fragment : Quad {
  uint32_t position;
  Coverage shown_coverage;  // What the shader is told.
};

// Fills the rows of the inputs that a fragment shader reads.
class FragmentInputs {
 public:
  FragmentInputs(const lanes::Program& program, lanes::Group& group, unsigned samples,
                 bool per_sample);

  bool needs_perspective() const;
  bool needs_linear() const;
  void fill(std::span<const Fragment> fragments) const;

 private:
  enum class Where : uint8_t { kCentre, kCentroid, kSample };

  uint32_t* rows(lanes::Input input) const { return rows_[static_cast<size_t>(input)]; }
  bool reads_any(lanes::Input first, lanes::Input last) const;
  Places places(const Quad& quad, Where where) const;
  void fill_weights(std::span<const Fragment> fragments, lanes::Input first, Where where,
                    bool perspective) const;
  template <class Make>
  void fill_one(std::span<const Fragment> fragments, lanes::Input input, const Make& make) const;

  std::array<uint32_t*, static_cast<size_t>(lanes::Input::kCount)> rows_{};
  unsigned samples_;
  bool per_sample_;
};

}  // namespace lockstep::emu::raster
