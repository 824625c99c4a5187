#include "isa/gen/immediates.h"

#include <charconv>
#include <cmath>

#include "support/bits.h"
#include "support/error.h"

namespace lockstep::isa::gen {
namespace {

unsigned mantissa_width(Type type) { return type == Type::kDF ? 52 : type == Type::kF ? 23 : 10; }

// IGA tries six significant digits, then seven, and falls back on the bits.
std::string float_text(uint64_t bits, Type type) {
  const unsigned mantissa_bits = mantissa_width(type);
  const double value = type == Type::kDF  ? std::bit_cast<double>(bits)
                       : type == Type::kF ? bits_float(bits)
                                          : half_to_float(bits);
  const char* const sign = (bits >> (size_of(type) * 8 - 1)) != 0 ? "-" : "";
  if (std::isinf(value)) return fmt::format("{}inf", sign);
  if (std::isnan(value)) {
    return fmt::format("{}{}nan({})", sign, extract_bits(bits, mantissa_bits - 1, 1) ? 'q' : 's',
                       hex(bits & low_bits(mantissa_bits - 1)));
  }
  for (const std::string& text : {fmt::format("{:g}", value), fmt::format("{:e}", value)}) {
    double parsed = 0;
    std::from_chars(text.data(), text.data() + text.size(), parsed);
    if ((type == Type::kDF ? parsed : static_cast<float>(parsed)) != value) continue;
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }
  return hex(bits);
}

uint64_t special_float(Scanner& scanner, Type type) {
  const unsigned width = size_of(type) * 8;
  const unsigned mantissa_bits = mantissa_width(type);
  const uint64_t quiet = uint64_t{1} << (mantissa_bits - 1);
  const uint64_t infinity = (low_bits(width - 1) & ~low_bits(mantissa_bits)) |
                            uint64_t{scanner.accept("-")} << (width - 1);
  if (scanner.accept("inf")) return infinity;
  const bool is_quiet = scanner.accept("qnan(");
  if (!is_quiet) scanner.expect("snan(");
  const uint64_t payload = scanner.expect_integer(is_quiet ? 0 : 1, quiet - 1);
  scanner.expect(")");
  return infinity | (is_quiet ? quiet : 0) | payload;
}

}  // namespace

std::string hex(uint64_t value) { return fmt::format("0x{:X}", value); }

std::string immediate_text(const Operand& operand) {
  const Type type = operand.type;
  if (is_vector(type) || !is_signed(type)) return hex(operand.bits);
  if (is_float(type)) return float_text(operand.bits, type);
  return std::to_string(sign_extend(operand.bits, size_of(type) * 8));
}

uint64_t immediate_bits(Scanner& scanner, Type type) {
  const unsigned width = is_vector(type) ? 32 : size_of(type) * 8;
  if (!is_float(type) || is_vector(type) || scanner.rest().starts_with("0x")) {
    if (width == 64) return scanner.expect_integer(INT64_MIN, INT64_MAX);
    return scanner.expect_integer(-(int64_t{1} << (width - 1)), low_bits(width)) & low_bits(width);
  }
  if (scanner.rest().find('n') != std::string_view::npos) return special_float(scanner, type);
  const std::optional<double> value = scanner.real();
  if (!value) scanner.fail("a number");
  if (type == Type::kDF) return std::bit_cast<uint64_t>(*value);
  return type == Type::kF ? float_bits(static_cast<float>(*value)) : float_to_half(*value);
}

}  // namespace lockstep::isa::gen
