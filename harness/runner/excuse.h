// What accounts for a value that lies beyond the tolerance.
#pragma once

#include "harness/runner/tolerance.h"

namespace lockstep::harness::runner {

// From the mildest on.
enum class Excuse : uint8_t {
  kRounding,
  kLineCoverage,
  kChaos,
  kDepthBiasUnit,
  kHelperPixels,
  kNan,
  kUndefined,
  kRace,
  kBarrier,
  kNone,
};

// For the field of the element or texel at `offset`.
Excuse excuse_for(const ResourcePlan& plan, const ValueTolerance& tolerance,
                  const script::Field& field, uint64_t offset, uint64_t ours, uint64_t theirs);

// What it says of a resource: "depends on ...".
const char* in_words(Excuse excuse);

}  // namespace lockstep::harness::runner
