// Judges the results of one test, each value by what Vulkan allows it. See docs/judge.md.
#pragma once

#include "harness/judge/runs.h"

namespace lockstep::harness::judge {

inline constexpr char kRefereeName[] = "the referee";

struct Results {
  const runner::Execution& execution;  // With its contents captured.
  // An emulator has the referee's own fixed-function hardware, so only its shaders have freedoms.
  bool is_emulated = false;
};

struct Difference {
  std::string place;  // Such as "byte 16, result[4]" or "pixel 3,7".
  std::string ours;
  std::string theirs;
  std::string referees;
};

// Counts are of a buffer's values, or of an image's texels.
struct ResourceComparison {
  script::ResourceId resource;
  std::string exemption;  // If not empty, why nothing was compared.
  bool is_image = false;
  bool is_mostly_unchecked = false;  // Wrong code could have passed for most of what was written.

  // These are zero if the two are the same bit for bit.
  uint64_t total = 0;
  uint64_t allowed = 0;    // They differ, within what Vulkan allows them.
  uint64_t unchecked = 0;  // They differ by much, and Vulkan allows even that.
  uint64_t differing = 0;  // Nothing accounts for them.
  // Among the last: those in which the referee is on our side, and on theirs.
  uint64_t ours_confirmed = 0;
  uint64_t theirs_confirmed = 0;

  std::vector<std::string> causes;  // What left values unchecked, each with its line.
  std::string basis;                // What the differing ones were held to.
  uint64_t first_offset = 0;
  std::vector<Difference> differences;      // The first few that differ.
  std::vector<bool> differing_texels;       // Of an image's first level and plane.
  std::vector<uint64_t> unchecked_offsets;  // Of their values or texels, in rising order.
};

using Comparisons = std::vector<ResourceComparison>;

class Judge {
 public:
  Judge(const script::Test& test, runner::Devices& devices, const Options& options = {})
      : test_(test), runs_(test, devices, options) {}

  // The undefined behaviour of the test's shaders as errors, and as warnings the open values that
  // reach a result.
  const std::vector<runner::Finding>& findings();

  // One entry for each resource that the test has written.
  Comparisons compare(const Results& ours, const Results& theirs);

  // What the referee itself made of the test. Null if it could not run it.
  const runner::Execution* own_results() {
    return runs_.is_possible() ? &runs_.exact().execution : nullptr;
  }
  bool shares_fixed_function() const { return runs_.uses_fixed_function(); }
  // The line of a loop that runs for longer than lavapipe will, if there is one.
  std::optional<std::string> long_loop();

 private:
  const script::Test& test_;
  Runs runs_;
  std::optional<std::vector<runner::Finding>> findings_;
};

bool any_differs(const Comparisons& comparisons);

// The resource, how many values differ, and the first places or else what allows them.
std::string describe(const ResourceComparison& comparison, const script::Test& test,
                     std::string_view our_name, std::string_view their_name);

}  // namespace lockstep::harness::judge
