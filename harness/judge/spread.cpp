#include "harness/judge/spread.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace lockstep::harness::judge {
namespace {

using script::Field;

constexpr uint8_t kManyValues = 4;

double largest_float(const Field& field) {
  return field.bits == 64 ? DBL_MAX : field.bits == 32 ? FLT_MAX : field.bits == 16 ? 65504 : 64512;
}

// Rounding toward zero makes the largest float of an overflow.
double number(const Field& field, uint64_t raw) {
  if (!field.is_float()) return field.number(raw);
  return std::clamp(field.number(raw), -largest_float(field), largest_float(field));
}

// How far `one` lies above `other`. Two integers of 64 bits may differ and still be one double.
double excess(const Field& field, uint64_t one, uint64_t other) {
  if (field.bits < 64 || field.is_float()) return number(field, one) - number(field, other);
  const bool is_above =
      field.is_signed() ? static_cast<int64_t>(one) > static_cast<int64_t>(other) : one > other;
  return is_above ? static_cast<double>(one - other) : -static_cast<double>(other - one);
}

double distance(const Field& field, uint64_t one, uint64_t other) {
  return std::abs(excess(field, one, other));
}

bool is_nan(const Field& field, uint64_t raw) {
  return field.is_float() && std::isnan(field.number(raw));
}

// What the last conversion of either value may lose. A device may flush a denormal.
double step(const Field& field, uint64_t one, uint64_t other) {
  if (field.is_normalized()) return 1;
  if (!field.is_float()) return field.numeric == isa::Numeric::kSharedExponent ? 1 : 0;
  if (field.bits > 16) return field.bits == 64 ? DBL_MIN : FLT_MIN;
  const double size = std::max(std::abs(number(field, one)), std::abs(number(field, other)));
  return size < 0x1p-14
             ? 0x1p-14
             : std::ldexp(1.0, std::ilogb(size) - (field.bits == 16 ? 10 : field.bits - 5));
}

}  // namespace

bool are_neighbours(const Field& field, uint64_t one, uint64_t other) {
  if (is_nan(field, one) || is_nan(field, other)) return is_nan(field, one) && is_nan(field, other);
  const double gap = distance(field, one, other);
  if (!field.is_float() || field.bits <= 16) return gap <= step(field, one, other);
  // Among denormals, only zero is another's neighbour.
  const bool has_zero = number(field, one) == 0 || number(field, other) == 0;
  return gap == 0 || (has_zero && gap < step(field, one, other));
}

bool are_far_apart(const Field& field, uint64_t one, uint64_t other) {
  if (is_nan(field, one) || is_nan(field, other)) return is_nan(field, one) != is_nan(field, other);
  const double gap = distance(field, one, other);
  if (field.is_normalized()) return gap > 2 << std::max(field.bits - 8, 0);
  return gap > std::min(std::abs(number(field, one)), std::abs(number(field, other))) / 100 &&
         !are_neighbours(field, one, other);
}

Spread::Spread(const Field& field, uint64_t exact) : last_(exact) { add(field, exact); }

void Spread::add(const Field& field, uint64_t value) {
  if (is_nan(field, value)) {
    has_nan_ = true;
    return;
  }
  if (!has_number_) lowest_ = highest_ = value;
  has_number_ = true;
  if (value != lowest_ && value != highest_ && value != last_ && variety_ < kManyValues) {
    ++variety_;
    last_ = value;
  }
  if (excess(field, value, lowest_) < 0) lowest_ = value;
  if (excess(field, value, highest_) > 0) highest_ = value;
}

bool Spread::is_wide(const Field& field) const {
  return has_nan_ || are_far_apart(field, lowest_, highest_);
}

// A value that takes a few alternatives has shown its ends. One that is chaotic has not.
double Spread::margin(const Field& field) const {
  const double share = variety_ < kManyValues ? 0.25 : is_wide(field) ? 2 : 0.5;
  return share * distance(field, highest_, lowest_) + step(field, lowest_, highest_);
}

bool Spread::admits(const Field& field, uint64_t value) const {
  if (!has_number_) return is_nan(field, value);
  const double reach = margin(field);
  if (is_nan(field, value)) {
    return has_nan_ || (number(field, lowest_) - reach < -largest_float(field) &&
                        number(field, highest_) + reach > largest_float(field));
  }
  return excess(field, lowest_, value) <= reach && excess(field, value, highest_) <= reach;
}

bool Spread::spans(const Field& field, uint64_t one, uint64_t other) const {
  return has_number_ &&
         distance(field, one, other) <= distance(field, highest_, lowest_) + margin(field);
}

}  // namespace lockstep::harness::judge
