#include "harness/judge/spread.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace lockstep::harness::judge {
namespace {

using script::Field;

constexpr uint8_t kManyValues = 4;

long double largest_float(const Field& field) {
  return field.bits == 64 ? DBL_MAX : field.bits == 32 ? FLT_MAX : field.bits == 16 ? 65504 : 64512;
}

// Exact for 64-bit integers too. Rounding toward zero makes the largest float of an overflow.
long double number(const Field& field, uint64_t raw) {
  if (field.is_float())
    return std::clamp<long double>(field.number(raw), -largest_float(field), largest_float(field));
  if (field.bits < 64) return field.number(raw);
  return field.is_signed() ? static_cast<long double>(static_cast<int64_t>(raw)) : raw;
}

bool is_nan(const Field& field, uint64_t raw) {
  return field.is_float() && std::isnan(field.number(raw));
}

// What the last conversion may lose. A device may flush a denormal.
long double step(const Field& field, long double size) {
  if (field.is_normalized()) return 1;
  if (!field.is_float()) return field.numeric == isa::Numeric::kSharedExponent ? 1 : 0;
  if (field.bits > 16) return field.bits == 64 ? DBL_MIN : FLT_MIN;
  return size < 0x1p-14
             ? 0x1p-14
             : std::ldexp(1.0L, std::ilogb(size) - (field.bits == 16 ? 10 : field.bits - 5));
}

}  // namespace

bool are_neighbours(const Field& field, uint64_t one, uint64_t other) {
  if (is_nan(field, one) || is_nan(field, other)) return is_nan(field, one) && is_nan(field, other);
  const long double x = number(field, one);
  const long double y = number(field, other);
  // Among denormals, only zero is another's neighbour.
  if (field.is_float() && field.bits > 16)
    return x == y || (x * y == 0 && std::abs(x - y) < step(field, 0));
  return std::abs(x - y) <= step(field, std::max(std::abs(x), std::abs(y)));
}

bool are_far_apart(const Field& field, uint64_t one, uint64_t other) {
  if (is_nan(field, one) || is_nan(field, other)) return is_nan(field, one) != is_nan(field, other);
  const long double x = number(field, one);
  const long double y = number(field, other);
  if (field.is_normalized()) return std::abs(x - y) > 2 << std::max(field.bits - 8, 0);
  return std::abs(x - y) > std::min(std::abs(x), std::abs(y)) / 100 &&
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
  if (number(field, value) < number(field, lowest_)) lowest_ = value;
  if (number(field, value) > number(field, highest_)) highest_ = value;
}

bool Spread::is_wide(const Field& field) const {
  return has_nan_ || are_far_apart(field, lowest_, highest_);
}

// A value that takes a few alternatives has shown its ends. One that is chaotic has not.
long double Spread::margin(const Field& field) const {
  const long double low = number(field, lowest_);
  const long double high = number(field, highest_);
  const long double share = variety_ < kManyValues ? 0.25 : is_wide(field) ? 2 : 0.5;
  return (high - low) * share + step(field, std::max(std::abs(low), std::abs(high)));
}

bool Spread::admits(const Field& field, uint64_t value) const {
  if (!has_number_) return is_nan(field, value);
  const long double low = number(field, lowest_) - margin(field);
  const long double high = number(field, highest_) + margin(field);
  if (is_nan(field, value))
    return has_nan_ || (low < -largest_float(field) && high > largest_float(field));
  return number(field, value) >= low && number(field, value) <= high;
}

bool Spread::spans(const Field& field, uint64_t one, uint64_t other) const {
  return has_number_ && std::abs(number(field, one) - number(field, other)) <=
                            number(field, highest_) - number(field, lowest_) + margin(field);
}

}  // namespace lockstep::harness::judge
