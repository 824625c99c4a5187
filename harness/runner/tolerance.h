// How far two devices' values may lie apart. docs/references.md derives the figures.
#pragma once

#include "harness/runner/plan.h"

namespace lockstep::harness::runner {

class ValueTolerance {
 public:
  // `typical` is the usual magnitude of the resource's floats. A sum that cancels keeps the error
  // of its terms, so the error of a value near zero is judged against that.
  ValueTolerance(const ResourcePlan& plan, double typical);

  bool accepts(const script::Field& field, uint64_t ours, uint64_t theirs) const;
  bool is_inexact() const { return relative_ != 0; }
  std::string in_words(const script::Field& field) const;

 private:
  bool accepts_floats(const script::Field& field, double ours, double theirs) const;
  double steps_allowed(const script::Field& field) const;

  std::optional<script::Tolerance> users_;
  double relative_ = 0;
  double absolute_ = 0;
  bool is_blended_ = false;
};

// The median magnitude of those that are finite and not zero.
double typical_magnitude(std::vector<float> values);

}  // namespace lockstep::harness::runner
