#include "compiler/ir/evaluate.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::ir {
namespace {

using Operands = std::array<uint64_t, 4>;

uint64_t reverse_bits(uint64_t value) {
  uint64_t reversed = 0;
  for_each_bit(value, [&](unsigned bit) { reversed |= uint64_t{1} << (31 - bit); });
  return reversed;
}

uint64_t divide_signed(Op op, int64_t a, int64_t b) {
  if (b == 0) return 0;
  if (b == -1) return op == Op::kIDiv ? 0 - static_cast<uint64_t>(a) : 0;
  if (op == Op::kIDiv) return a / b;
  const int64_t remainder = a % b;
  const bool wraps = op == Op::kIMod && remainder != 0 && (remainder < 0) != (b < 0);
  return wraps ? remainder + b : remainder;
}

uint64_t extract_field(Op op, uint64_t value, uint64_t offset, uint64_t size) {
  const unsigned count = std::min<uint64_t>(size, 32);
  if (count == 0) return 0;
  const uint64_t field = extract_bits(value, offset % 32, count);
  return op == Op::kIExtract ? sign_extend(field, count) : field;
}

template <class Integer>
uint64_t integer_to_float(Integer value, unsigned bits) {
  // Through a double, 64-bit integers would be rounded twice.
  if (bits == 32) return float_bits(static_cast<float>(value));
  return from_real(static_cast<double>(value), bits);
}

// clang-format off
uint64_t evaluate_integer(Op op, unsigned bits, unsigned width, const Operands& operands) {
  const auto [a, b, c, d] = operands;
  const int64_t signed_a = sign_extend(a, width);
  const int64_t signed_b = sign_extend(b, width);
  switch (op) {
    case Op::kIAdd: return a + b;
    case Op::kISub: return a - b;
    case Op::kIMul: return a * b;
    case Op::kUMul24: return (a & low_bits(24)) * (b & low_bits(24));
    case Op::kIMulHigh: return static_cast<__int128_t>(signed_a) * signed_b >> width;
    case Op::kUMulHigh: return static_cast<__uint128_t>(a) * b >> width;
    case Op::kUDiv: return b == 0 ? 0 : a / b;
    case Op::kURem: return b == 0 ? 0 : a % b;
    case Op::kIDiv:
    case Op::kIRem:
    case Op::kIMod: return divide_signed(op, signed_a, signed_b);
    case Op::kINeg: return 0 - a;
    case Op::kIAbs: return signed_a < 0 ? 0 - a : a;
    case Op::kIMin: return std::min(signed_a, signed_b);
    case Op::kIMax: return std::max(signed_a, signed_b);
    case Op::kUMin: return std::min(a, b);
    case Op::kUMax: return std::max(a, b);
    case Op::kAnd: return a & b;
    case Op::kOr: return a | b;
    case Op::kXor: return a ^ b;
    case Op::kNot: return ~a;
    case Op::kSelect: return a != 0 ? b : c;
    case Op::kShl: return a << b % width;
    case Op::kUShr: return a >> b % width;
    case Op::kIShr: return signed_a >> b % width;
    case Op::kUExtract:
    case Op::kIExtract: return extract_field(op, a, b, c);
    case Op::kInsert: return insert_bits(a, c % 32, std::min<uint64_t>(d, 32), b);
    case Op::kBitReverse: return reverse_bits(a);
    case Op::kBitCount: return std::popcount(a);
    case Op::kFindLsb: return a == 0 ? -1 : std::countr_zero(a);
    case Op::kFindMsb: return 63 - std::countl_zero(a);
    case Op::kIEq: return a == b;
    case Op::kINe: return a != b;
    case Op::kILt: return signed_a < signed_b;
    case Op::kIGe: return signed_a >= signed_b;
    case Op::kULt: return a < b;
    case Op::kUGe: return a >= b;
    case Op::kZext:
    case Op::kTrunc: return a;
    case Op::kSext: return signed_a;
    case Op::kHigh: return a >> bits;
    case Op::kPack: return a | b << width;
    case Op::kI2F: return integer_to_float(signed_a, bits);
    case Op::kU2F: return integer_to_float(a, bits);
    default: internal_error("cannot evaluate {}", info(op).name);
  }
}

double evaluate_real(Op op, double a, double b, double c) {
  constexpr double kTurn = 2 * std::numbers::pi;
  int exponent = 0;
  switch (op) {
    case Op::kFAdd: return a + b;
    case Op::kFMul: return a * b;
    case Op::kFFma: return std::fma(a, b, c);
    case Op::kFDiv: return a / b;
    case Op::kFSat: return a > 0 ? std::min(a, 1.0) : 0.0;
    case Op::kFSign: return a > 0 ? 1 : a < 0 ? -1 : 0;
    case Op::kFMin: return std::isnan(a) || b < a || (a == b && std::signbit(b)) ? b : a;
    case Op::kFMax: return std::isnan(a) || b > a || (a == b && std::signbit(a)) ? b : a;
    case Op::kFFloor: return std::floor(a);
    case Op::kFCeil: return std::ceil(a);
    case Op::kFTrunc: return std::trunc(a);
    case Op::kFRoundEven: return std::nearbyint(a);
    case Op::kFFract: return a - std::floor(a);
    case Op::kFRcp: return 1 / a;
    case Op::kFRsq: return 1 / std::sqrt(a);
    case Op::kFSqrt: return std::sqrt(a);
    case Op::kFExp2: return std::exp2(a);
    case Op::kFLog2: return std::log2(a);
    case Op::kFPow: return std::pow(a, b);
    case Op::kFSin: return std::sin(a);
    case Op::kFCos: return std::cos(a);
    case Op::kFSinTurns: return std::sin(a * kTurn);
    case Op::kFCosTurns: return std::cos(a * kTurn);
    case Op::kFrexpMant: return std::frexp(a, &exponent);
    case Op::kF2F: return a;
    default: internal_error("cannot evaluate {}", info(op).name);
  }
}
// clang-format on

uint64_t saturate_to_integer(double value, unsigned bits, bool is_signed) {
  if (std::isnan(value)) return 0;
  const unsigned magnitude_bits = is_signed ? bits - 1 : bits;
  const double limit = std::ldexp(1, static_cast<int>(magnitude_bits));
  if (value >= limit) return low_bits(magnitude_bits);
  if (value >= 0) return static_cast<uint64_t>(value);
  return is_signed ? static_cast<int64_t>(std::max(value, -limit)) : 0;
}

uint64_t flush(uint64_t value, unsigned width, const FloatControls& controls) {
  if ((controls.flush_denormals & width) == 0) return value;
  const unsigned mantissa_bits = width == 16 ? 10 : width == 32 ? 23 : 52;
  const uint64_t magnitude = value & low_bits(width - 1);
  return magnitude >> mantissa_bits == 0 ? value - magnitude : value;
}

uint64_t evaluate_float(Op op, unsigned bits, unsigned width, const Operands& operands,
                        const FloatControls& controls) {
  const auto real = [&](unsigned n) { return to_real(flush(operands[n], width, controls), width); };
  const auto rounded = [&](double value) { return flush(from_real(value, bits), bits, controls); };
  const uint64_t sign = uint64_t{1} << (width - 1);
  const double a = real(0);
  switch (op) {
    case Op::kFNeg: return operands[0] ^ sign;
    case Op::kFAbs: return operands[0] & ~sign;
    case Op::kFEq: return a == real(1);
    case Op::kFNe: return a != real(1);
    case Op::kFLt: return a < real(1);
    case Op::kFGe: return a >= real(1);
    case Op::kF2I:
    case Op::kF2U: return saturate_to_integer(a, bits, op == Op::kF2I);
    case Op::kF2FTowardZero: return flush(float_to_half(a, Rounding::kTowardZero), bits, controls);
    case Op::kLdexp: return rounded(std::ldexp(a, static_cast<int32_t>(operands[1])));
    case Op::kFrexpExp: return a == 0 || !std::isfinite(a) ? 0 : std::ilogb(a) + 1;
    default: return rounded(evaluate_real(op, a, real(1), real(2)));
  }
}

}  // namespace

double to_real(uint64_t bits, unsigned width) {
  if (width == 16) return half_to_float(static_cast<uint16_t>(bits));
  return width == 32 ? bits_float(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

uint64_t from_real(double value, unsigned width) {
  if (width == 16) return float_to_half(value);
  return width == 32 ? float_bits(static_cast<float>(value)) : std::bit_cast<uint64_t>(value);
}

std::optional<uint64_t> evaluate(Op op, unsigned bits, unsigned operand_bits,
                                 std::span<const uint64_t> operands,
                                 const FloatControls& controls) {
  Operands padded{};
  std::ranges::copy(operands, padded.begin());
  const bool is_float = has(op, kFloatOperands) || op == Op::kLdexp;
  const bool rounds = (is_float && op != Op::kF2FTowardZero) || op == Op::kI2F || op == Op::kU2F;
  if (rounds && (controls.round_toward_zero & bits) != 0) return std::nullopt;
  const uint64_t value = is_float ? evaluate_float(op, bits, operand_bits, padded, controls)
                                  : evaluate_integer(op, bits, operand_bits, padded);
  return value & low_bits(bits);
}

uint64_t identity_of(Op op, unsigned bits) {
  switch (op) {
    case Op::kIMul: return 1;
    case Op::kAnd:
    case Op::kUMin: return low_bits(bits);
    case Op::kIMin: return low_bits(bits - 1);
    case Op::kIMax: return uint64_t{1} << (bits - 1);
    case Op::kFMul: return from_real(1, bits);
    case Op::kFMin: return from_real(INFINITY, bits);
    case Op::kFMax: return from_real(-INFINITY, bits);
    default: return 0;
  }
}

}  // namespace lockstep::compiler::ir
