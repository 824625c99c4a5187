#include "harness/runner/tolerance.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "support/bits.h"

namespace lockstep::harness::runner {
namespace {

namespace frontend = compiler::frontend;

struct Allowance {
  uint32_t causes;  // It applies where all of them do.
  double relative;
  double absolute;
};

constexpr Allowance kAllowances[] = {
    {frontend::kRounding, 0x1p-14, 0},
    {kBlending, 0x1p-14, 0},
    {frontend::kApproximation, 0x1p-12, 0x1p-19},
    {frontend::kInterpolation, 0x1p-12, 0x1p-12},
    {uint32_t{frontend::kInterpolation} | kEdges, 0x1p-9, 0x1p-9},
    {frontend::kTrigonometry, 0x1p-10, 0x1p-10},
    {frontend::kRelaxedPrecision, 0x1p-7, 0x1p-9},
    {frontend::kFiltering, 0x1p-7, 0x1p-7},
    {frontend::kDerivatives, 0x1p-7, 0x1p-7},
};

// The share of the relative tolerance that applies to the typical magnitude.
constexpr double kCancellationShare = 1.0 / 8;
constexpr unsigned kSmallFloatExponentBits = 5;
constexpr double kSmallestNormalHalf = 0x1p-14;

// The relative size of the last digit, for floats that a store may round either way.
double last_digit(const script::Field& field) {
  if (field.bits > 16) return 0;
  return std::ldexp(1,
                    -static_cast<int>(field.bits - kSmallFloatExponentBits - (field.bits == 16)));
}

}  // namespace

ValueTolerance::ValueTolerance(const ResourcePlan& plan, double typical)
    : users_(plan.tolerance), is_blended_((plan.variance & kBlending) != 0) {
  for (const Allowance& allowance : kAllowances) {
    if ((plan.variance & allowance.causes) != allowance.causes) continue;
    relative_ = std::max(relative_, allowance.relative);
    absolute_ = std::max(absolute_, allowance.absolute);
  }
  absolute_ = std::max(absolute_, relative_ * kCancellationShare * typical);
}

bool ValueTolerance::accepts_floats(const script::Field& field, double ours, double theirs) const {
  if (std::isnan(ours) || std::isnan(theirs)) return std::isnan(ours) == std::isnan(theirs);
  if (std::isinf(ours) || std::isinf(theirs)) return ours == theirs;
  const double larger = std::max(std::abs(ours), std::abs(theirs));
  // A device may flush a denormal to zero.
  const double smallest_normal = field.bits == 64   ? DBL_MIN
                                 : field.bits == 32 ? FLT_MIN
                                                    : kSmallestNormalHalf;
  if (larger < smallest_normal && (ours == 0 || theirs == 0 || is_inexact())) return true;
  return std::abs(ours - theirs) <= std::max(absolute_, (relative_ + last_digit(field)) * larger);
}

// Vulkan lets a conversion to fixed point choose either neighbour.
double ValueTolerance::steps_allowed(const script::Field& field) const {
  const auto steps = static_cast<double>(low_bits(field.bits - field.is_signed()));
  return 1 + is_blended_ + std::floor(std::max(absolute_, relative_) * steps + 0.5);
}

bool ValueTolerance::accepts(const script::Field& field, uint64_t ours, uint64_t theirs) const {
  if (ours == theirs) return true;
  if (users_)
    return (users_->value != 0 || field.is_float()) &&
           users_->accepts(field.scaled(ours), field.scaled(theirs));
  if (field.is_float()) return accepts_floats(field, field.number(ours), field.number(theirs));
  return field.is_normalized() &&
         std::abs(field.number(ours) - field.number(theirs)) <= steps_allowed(field);
}

std::string ValueTolerance::in_words(const script::Field& field) const {
  if (users_) return fmt::format("{}{}, by a rule", users_->value, users_->is_percent ? "%" : "");
  if (field.is_normalized())
    return fmt::format("{} in {}", steps_allowed(field), low_bits(field.bits - field.is_signed()));
  if (!field.is_float() || relative_ + last_digit(field) == 0) return "none";
  return fmt::format("{:.2g} relative or {:.2g} absolute", relative_ + last_digit(field),
                     absolute_);
}

double typical_magnitude(std::vector<float> values) {
  std::erase_if(values, [](float value) { return !std::isnormal(value); });
  if (values.empty()) return 0;
  const auto middle = values.begin() + (values.size() - 1) / 2;
  std::ranges::nth_element(values, middle, {}, [](float value) { return std::abs(value); });
  return std::abs(*middle);
}

}  // namespace lockstep::harness::runner
