// Whether two devices left the same results, as far as Vulkan promises that they will.
#pragma once

#include "harness/runner/execute.h"
#include "harness/runner/plan.h"

namespace lockstep::harness::runner {

struct Difference {
  std::string place;  // Such as "byte 16, result[4]" or "pixel 3,7".
  std::string ours;
  std::string theirs;
};

struct ResourceComparison {
  enum class Kind : uint8_t { kAgrees, kDiffers, kNotComparable };

  script::ResourceId resource;
  Kind kind = Kind::kAgrees;
  std::string reason;  // Why it is not comparable, or why values are excused.

  // Values of a buffer, or texels of an image, beyond the tolerance: those that nothing accounts
  // for, and the rest. Only the former are listed below.
  uint64_t differing = 0;
  uint64_t excused = 0;
  uint64_t total = 0;
  std::string tolerance;  // In words.
  uint64_t first_offset = 0;
  std::vector<Difference> differences;  // The first few.
  std::vector<bool> differing_texels;   // Of an image's first level and plane.
};

// One entry for each resource that the test writes, and for any other that differs. Both
// executions must have captured their contents.
std::vector<ResourceComparison> compare(const script::Test& test, const ComparisonPlan& plan,
                                        const Execution& ours, const Execution& theirs);

bool any_differs(const std::vector<ResourceComparison>& comparisons);

// The resource, how many differ, and the first places with both values or else their excuse.
std::string describe(const ResourceComparison& comparison, const script::Test& test,
                     const ComparisonPlan& plan, std::string_view our_name,
                     std::string_view their_name);

}  // namespace lockstep::harness::runner
