#include "harness/runner/excuse.h"

#include <algorithm>
#include <cmath>

namespace lockstep::harness::runner {
namespace {

// A few trials do not reach the ends of the range that rounding allows.
constexpr double kSpreadMargin = 2;

}  // namespace

Excuse excuse_for(const ResourcePlan& plan, const ValueTolerance& tolerance,
                  const script::Field& field, uint64_t offset, uint64_t ours, uint64_t theirs) {
  const auto load = [&](const script::Bytes& bytes) { return field.load(&bytes[offset]); };
  const auto disagree = [&](const std::vector<script::Bytes>& trials) {
    return std::ranges::any_of(trials, [&](const script::Bytes& trial) {
      return !tolerance.accepts(field, load(trial), load(trials[0]));
    });
  };
  if (plan.trials.skips_barriers) return Excuse::kBarrier;
  if (plan.trials.races) return Excuse::kRace;
  if (disagree(plan.trials.undefined)) return Excuse::kUndefined;
  if (std::isnan(field.number(theirs))) return Excuse::kNan;
  if ((plan.variance & kDepthBias) != 0) return Excuse::kDepthBiasUnit;
  if ((plan.variance & kHelpers) != 0) return Excuse::kHelperPixels;

  const std::vector<script::Bytes>& trials = plan.trials.rounding;
  // A rule says how much rounding its author allows.
  if (trials.empty() || plan.tolerance) return Excuse::kNone;
  std::vector<double> numbers;
  for (const script::Bytes& trial : trials) numbers.push_back(field.number(load(trial)));
  const double distance = std::abs(field.number(ours) - field.number(theirs));
  const auto is_finite = [](double number) { return std::isfinite(number); };
  if (!is_finite(distance) || !std::ranges::all_of(numbers, is_finite))
    return disagree(trials) ? Excuse::kRounding : Excuse::kNone;
  const auto [least, most] = std::ranges::minmax(numbers);
  return most > least && distance <= kSpreadMargin * (most - least) ? Excuse::kRounding
                                                                    : Excuse::kNone;
}

const char* in_words(Excuse excuse) {
  switch (excuse) {
    case Excuse::kRounding: return "magnifies errors of rounding that Vulkan allows";
    case Excuse::kLineCoverage: return "depends on how lines and points are rasterized";
    case Excuse::kChaos: return "changes at random with errors of rounding that Vulkan allows";
    case Excuse::kDepthBiasUnit: return "depends on the unit of depth bias";
    case Excuse::kHelperPixels: return "depends on which pixels are helpers";
    case Excuse::kNan: return "is NaN on the reference, which Vulkan leaves open";
    case Excuse::kUndefined: return "depends on an unwritten variable or an undefined operation";
    case Excuse::kRace: return "depends on the order in which invocations run";
    case Excuse::kBarrier: return "depends on a barrier that only part of a workgroup reaches";
    case Excuse::kNone: break;
  }
  return "";
}

}  // namespace lockstep::harness::runner
