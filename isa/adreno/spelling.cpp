#include "isa/adreno/spelling.h"

#include <cmath>
#include <limits>

#include "isa/adreno/text.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::isa::adreno {
namespace {

using Kind = Operand::Kind;

constexpr std::string_view kComponents[] = {"x", "y", "z", "w"};
constexpr std::string_view kFloatNames[] = {
    "(0.0)",  "(0.5)",       "(1.0)",     "(2.0)",        "(e)",        "(pi)",
    "(1/pi)", "(1/log2(e))", "(log2(e))", "(1/log2(10))", "(log2(10))", "(4.0)"};
static_assert(std::size(kFloatNames) == kFloatTable.size());

constexpr int32_t kMinInt = std::numeric_limits<int32_t>::min();
constexpr int32_t kMaxInt = std::numeric_limits<int32_t>::max();
constexpr uint32_t kMaxUint = std::numeric_limits<uint32_t>::max();

uint32_t round_to(Type type, double value) {
  if (type == Type::kF16) return float_to_half(value);
  constexpr double kOverflow = 0x1.ffffffp127;
  if (std::abs(value) >= kOverflow) value = std::copysign(HUGE_VAL, value);
  return float_bits(static_cast<float>(value));
}

// Mesa prints six decimals. Where those would change the value, print as many as it takes.
std::string float_text(uint32_t bits, Type type) {
  const double value = type == Type::kF16 ? half_to_float(bits) : bits_float(bits);
  if (std::isnan(value)) return fmt::format("{:#x}", bits);
  std::string text = fmt::format("{:f}", value);
  if (round_to(type, Scanner(text).real().value_or(0)) == bits) return text;
  return fmt::format("{:.9g}", value);
}

}  // namespace

std::string register_name(int number, bool half) {
  const std::string_view size = half ? "h" : "";
  const std::string_view component = kComponents[number % 4];
  if (number / 4 == kA0 / 4) return fmt::format("{}a0.{}", size, component);
  if (number / 4 == kP0 / 4) return fmt::format("{}p0.{}", size, component);
  return fmt::format("{}r{}.{}", size, number / 4, component);
}

void Spelling::literal(std::string_view text) {
  if (!parsing()) {
    text_ += text;
    return;
  }
  for (Scanner words(text); !words.at_end();) {
    const std::string_view word = words.rest().substr(0, words.rest().find(' '));
    scanner_->expect(word);
    words.accept(word);
  }
}

bool Spelling::option(bool present, std::string_view text) {
  if (!parsing()) {
    if (present) text_ += text;
    return present;
  }
  const Scanner before = *scanner_;
  for (Scanner words(text); !words.at_end();) {
    const std::string_view word = words.rest().substr(0, words.rest().find(' '));
    words.accept(word);
    if (scanner_->accept(word)) continue;
    *scanner_ = before;
    return false;
  }
  return true;
}

unsigned Spelling::pass_choice(unsigned index, Names names, std::string_view what) {
  if (!parsing()) {
    text_ += names[index];
    return index;
  }
  std::optional<unsigned> longest;
  for (unsigned n = 0; n < names.size(); ++n) {
    if (!scanner_->rest().starts_with(names[n])) continue;
    if (!longest || names[n].size() > names[*longest].size()) longest = n;
  }
  if (!longest) scanner_->fail(what);
  scanner_->accept(names[*longest]);
  return *longest;
}

int64_t Spelling::pass_number(int64_t value, int64_t min, int64_t max) {
  if (parsing()) return scanner_->expect_integer(min, max);
  text_ += std::to_string(value);
  return value;
}

void Spelling::displacement(int32_t& value) {
  const bool negative = parsing() ? scanner_->rest().starts_with('-') : value < 0;
  if (option(value > 0, "+") || negative) number(value, kMinInt, kMaxInt);
}

void Spelling::branch_target(int32_t& offset) {
  literal("#");
  if (!parsing() && !target_label_.empty()) return literal(target_label_);
  if (!parsing() || Scanner(*scanner_).integer()) return number(offset, kMinInt, kMaxInt);
  const std::string_view label = scanner_->label();
  if (label.empty()) scanner_->fail("a label or a distance");
  const int64_t here = statement_->offset;
  offset = static_cast<int32_t>((statement_->offset_of(label).value_or(here) - here) /
                                kInstructionBytes);
}

void Spelling::operand(Operand& operand) {
  if (parsing()) return parse_operand(operand);
  print_operand(operand);
}

void Spelling::unsized_operand(Operand& operand) {
  Operand unsized = operand;
  unsized.half = false;
  this->operand(parsing() ? operand : unsized);
}

void Spelling::print_operand(const Operand& operand) {
  const int32_t value = operand.value;
  if (operand.half) text_ += 'h';
  switch (operand.kind) {
    case Kind::kNone:
    case Kind::kRegister: return literal(register_name(value, false));
    case Kind::kConstant: return literal(fmt::format("c{}.{}", value / 4, kComponents[value % 4]));
    case Kind::kImmediate:
      return literal(operand.half ? fmt::format("({})", value) : std::to_string(value));
    case Kind::kFloatTable: return literal(kFloatNames[value]);
    case Kind::kRelativeRegister:
    case Kind::kRelativeConstant:
      literal(operand.kind == Kind::kRelativeRegister ? "r<a0.x" : "c<a0.x");
      return literal(value == 0 ? ">" : fmt::format(" + {}>", value));
  }
}

int32_t Spelling::parse_component() {
  scanner_->expect(".");
  return static_cast<int32_t>(pass_choice(0, kComponents, "x, y, z or w"));
}

void Spelling::parse_numbered(Operand& operand, Kind direct, Kind relative, int count) {
  if (scanner_->accept("<")) {
    scanner_->expect("a0.x");
    operand.kind = relative;
    displacement(operand.value);
    return scanner_->expect(">");
  }
  operand.kind = direct;
  operand.value = 4 * scanner_->expect_integer(0, count - 1);
  operand.value += parse_component();
}

void Spelling::parse_operand(Operand& operand) {
  Scanner& in = *scanner_;
  operand.half = in.accept("h");
  operand.kind = Kind::kRegister;
  if (in.accept("r")) return parse_numbered(operand, Kind::kRegister, Kind::kRelativeRegister, 64);
  if (in.accept("c")) return parse_numbered(operand, Kind::kConstant, Kind::kRelativeConstant, 512);
  if (in.accept("a1.x")) {
    operand.value = kA1;
  } else if (in.accept("a0")) {
    operand.value = kA0 + parse_component();
  } else if (in.accept("p0")) {
    operand.value = kP0 + parse_component();
  } else {
    operand.kind = Kind::kFloatTable;
    for (operand.value = 0; operand.value < std::ssize(kFloatNames); ++operand.value) {
      if (in.accept(kFloatNames[operand.value])) return;
    }
    operand.kind = Kind::kImmediate;
    if (operand.half) in.expect("(");
    if (!Scanner(in).integer()) in.fail("a register, a constant, an integer or a listed float");
    number(operand.value, kMinInt, kMaxInt);
    if (operand.half) in.expect(")");
  }
}

bool Spelling::at_immediate() {
  Scanner probe = *scanner_;
  probe.accept("h");
  return probe.accept("(") || probe.integer();
}

void Spelling::move_immediate(Operand& operand, Type type) {
  const auto bits = static_cast<uint32_t>(operand.value);
  if (!parsing()) {
    if (type == Type::kF16) return literal(fmt::format("h({})", float_text(bits & 0xffff, type)));
    if (type == Type::kF32) return literal(fmt::format("({})", float_text(bits, type)));
    if (type == Type::kU32 && bits > 0x1000) return literal(fmt::format("{:#x}", bits));
    if (!is_signed(type)) return literal(std::to_string(bits));
    return literal(std::to_string(sign_extend(bits, is_half(type) ? 16 : 32)));
  }
  Scanner& in = *scanner_;
  operand.kind = Kind::kImmediate;
  in.accept("h");
  const bool bracketed = in.accept("(");
  if (is_float(type) && !in.rest().starts_with("0x")) {
    const std::optional<double> value = in.real();
    if (!value) in.fail("a number");
    operand.value = static_cast<int32_t>(round_to(type, *value));
  } else if (type == Type::kF16 || type == Type::kS16) {
    operand.value = static_cast<uint16_t>(in.expect_integer(-0x8000, 0xffff));
  } else {
    number(operand.value, kMinInt, kMaxUint);
  }
  if (bracketed) in.expect(")");
}

}  // namespace lockstep::isa::adreno
