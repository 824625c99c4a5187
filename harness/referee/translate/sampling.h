// The freedoms that Vulkan gives a sampler: where exactly it reads, at which level of detail, and
// how finely it filters.
#pragma once

#include "harness/referee/translate/handles.h"

namespace lockstep::harness::referee {

// The float operands of a sample or a gather. What the instruction lacks is empty.
struct Sampling {
  Floats coordinates;
  std::optional<Float> layer;
  std::optional<Float> reference;
  std::optional<Float> bias;
  std::optional<Float> lod;
  std::optional<Float> min_lod;
  std::array<Floats, 2> gradients;
  bool is_implicit = false;
  bool is_cube = false;
};

class Sampler {
 public:
  Sampler(Emitter& e, Subgroups& quads, std::array<Value, kTraitCount> image, Value sampler_flags)
      : e_(e), quads_(quads), image_(image), flags_(sampler_flags) {}

  // Gives `access`, which has its descriptors, the operands that this run takes. Returns the mark
  // of the result.
  Value fill(Sampling sampling, emu::lanes::ImageAccess& access);
  // Adds the error of filtering and of the format's conversion.
  Float bound(Float texel) const;

 private:
  Mask has(Value flags, TraitFlag flag) const { return e_.is_set(e_.op(Op::kAnd, flags, flag)); }
  Real real(Value word) const { return {&e_, {word}}; }
  Real constant(float value) const { return real(e_.b.constant_float(value)); }
  // These two return the size of a texel of the level that is read, in those of the first level.
  Real vary_gradients(Sampling& sampling, std::span<const Real> size, Value key);
  Real vary_lod(Float& lod);
  void vary(Sampling& sampling, const emu::lanes::ImageAccess& access);

  Emitter& e_;
  Subgroups& quads_;
  std::array<Value, kTraitCount> image_;
  Value flags_;
};

}  // namespace lockstep::harness::referee
