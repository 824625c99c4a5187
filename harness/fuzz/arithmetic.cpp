#include "harness/fuzz/arithmetic.h"

#include "harness/fuzz/operators.h"
#include "support/bits.h"

namespace lockstep::harness::fuzz {

using namespace operators;

Expression Arithmetic::bit_function(Type type, Expression a) {
  static constexpr std::array<Operator, 3> kCounts{{
      {"bitCount({})",
       [](Type, I x, I, I) -> I { return std::popcount(static_cast<uint32_t>(x)); }},
      {"findLSB({})",
       [](Type, I x, I, I) -> I { return x == 0 ? -1 : std::countr_zero(static_cast<U>(x)); }},
      {"findMSB({})",
       [](Type, I x, I, I) -> I {
         return static_cast<I>(std::bit_width(static_cast<U>(x < 0 ? ~x : x))) - 1;
       }},
  }};
  constexpr Operator kReverse{"bitfieldReverse({})", [](Type, I x, I, I) {
                                I reversed = 0;
                                for (int bit = 0; bit < 32; ++bit)
                                  reversed |= (x >> bit & 1) << (31 - bit);
                                return reversed;
                              }};
  if (random_.percent(20)) return use(kReverse, type, {std::move(a)});
  return convert(type, use(random_.pick(kCounts), {Kind::kInt, 32, type.count}, {std::move(a)}));
}

Expression Arithmetic::bit_field(Type type, Expression a, unsigned depth, bool uniform) {
  constexpr Type kInt{Kind::kInt};
  const bool is_known = random_.percent(60);
  const unsigned start = random_.percent(50) ? random_.below(32) : 8 * random_.below(4);
  const unsigned length =
      std::min(32 - start, random_.pick(std::array{8u, 16u, random_.between(0, 32)}));
  const Expression first =
      is_known ? literal(kInt, start) : masked(operands_.make(kInt, 0, uniform), 16);
  const Expression count =
      is_known ? literal(kInt, length) : masked(operands_.make(kInt, 0, uniform), 16);
  if (random_.percent(30)) {
    const Expression b = operands_.make(type, depth - 1, uniform);
    const Expression field = apply(kUint, "", {first, count}, [](Type, I from, I bits, I) -> I {
      return low_bits(bits) << from;
    });
    return apply(
        type, fmt::format("bitfieldInsert({}, {}, {}, {})", a.text, b.text, first.text, count.text),
        {a, use(kShl, type, {b, first}), field},
        [](Type, I base, I insert, I mask) { return (base & ~mask) | (insert & mask); });
  }
  constexpr Operator kExtract{"bitfieldExtract({}, {}, {})", [](Type t, I x, I from, I bits) {
                                if (bits == 0) return I{0};
                                return Type{t.kind, static_cast<unsigned>(bits)}.wrap(x >> from);
                              }};
  return use(kExtract, type, {std::move(a), first, count});
}

// The parts of a wider integer, or one made of narrower ones.
Expression Arithmetic::repacked(Type type, unsigned depth, bool uniform) {
  if (type.count == 1) {
    const Expression halves = operands_.make({type.kind, type.bits / 2, 2}, depth - 1, uniform);
    return apply(type, fmt::format("pack{}({})", type.bits, halves.text),
                 {swizzle(halves, {0}), swizzle(halves, {1})},
                 [](Type half, I low, I high, I) -> I {
                   return (low & low_bits(half.bits)) | static_cast<U>(high) << half.bits;
                 });
  }
  const Expression whole = operands_.make({type.kind, type.bits * type.count}, depth - 1, uniform);
  std::vector<Expression> parts;
  for (unsigned c = 0; c < type.count; ++c)
    parts.push_back(use(kShr, type.with_count(1), {whole, literal(kUint, c * type.bits)}));
  Expression result = construct(type, std::move(parts));
  result.text = fmt::format("unpack{}({})", type.bits, whole.text);
  return result;
}

// Each form gives its operand back, whatever the subgroup's size and whichever lanes are active.
Expression Arithmetic::through_subgroup(Type type) {
  Expression result = operands_.leaf(type, false);
  const char* const form =
      random_.pick(std::array{"(subgroupInclusiveAdd({0}) - subgroupExclusiveAdd({0}))",
                              "(subgroupInclusiveXor({0}) ^ subgroupExclusiveXor({0}))",
                              "min(subgroupMax({0}), {0})", "max(subgroupInclusiveMin({0}), {0})",
                              "(subgroupOr({0}) & {0})", "subgroupShuffle({0}, lane)"});
  result.text = fmt::format(fmt::runtime(form), result.text);
  return result;
}

// Arithmetic on numbers whose range a compiler can work out, and may then rely on.
Expression Arithmetic::bounded(unsigned depth, bool uniform) {
  if (depth == 0) {
    if (random_.percent(25)) return literal(kUint, random_.below(9));
    const Expression whole = operands_.leaf(kUint, uniform);
    return random_.percent(50) ? masked(whole, 2u << random_.below(3))
                               : use(kMin, kUint, {whole, literal(kUint, random_.between(1, 8))});
  }
  const Operator op = random_.pick(std::array{kAdd, kAdd, kMul, kOr, kOr, kXor, kXor, kAnd, kMax});
  const Expression a = bounded(depth - 1, uniform);
  return use(op, kUint, {a, bounded(0, uniform)});
}

// A quarter of a whole number is exact too.
Expression Arithmetic::rounded(Expression a) {
  static constexpr std::array<Operator, 5> kRoundings{{
      {"floor({} * {})", [](Type, I x, I, I) { return x >> 2; }},
      {"ceil({} * {})", [](Type, I x, I, I) { return (x + 3) >> 2; }},
      {"trunc({} * {})", [](Type, I x, I, I) { return x / 4; }},
      {"roundEven({} * {})", [](Type, I x, I, I) { return (x + 1 + (x >> 2 & 1)) >> 2; }},
      {"ceil(fract({} * {}))", [](Type, I x, I, I) -> I { return (x & 3) != 0; }},
  }};
  const Type type = a.type;
  Expression quarter = literal(type, 1);
  quarter.text = type.name() + "(0.25)";
  return use(random_.pick(kRoundings), type, {std::move(a), std::move(quarter)});
}

Expression Arithmetic::integer(Type type, unsigned depth, bool uniform) {
  const unsigned kind = random_.below(24);
  const unsigned all_bits = type.bits * type.count;
  const bool has_parts = type.count == 1 ? type.bits >= 32 : all_bits == 32 || all_bits == 64;
  if (kind == 7 && has_parts && type.bits >= 16 && setting_.types.size() > 3)
    return repacked(type, depth, uniform);
  if (kind >= 21 && setting_.uses_subgroups && type.bits == 32 && !uniform)
    return through_subgroup(type);
  if (kind == 10) return operands_.cast(type, masked(bounded(depth, uniform), 8));
  Expression a = operands_.make(type, depth - 1, uniform);
  if (kind == 8 && type.bits == 32) return bit_field(type, std::move(a), depth, uniform);
  // A known range lets a compiler choose narrower operations.
  if (kind == 9 && type.bits >= 32) return masked(std::move(a), 1u << random_.between(7, 26));
  if (kind == 0) return use(random_.percent(50) ? kNot : kNegate, type, {std::move(a)});
  if (kind == 1 && type.kind == Kind::kInt)
    return use(random_.percent(50) ? kAbs : kSign, type, {std::move(a)});
  if (kind == 2 && type.bits == 32) return bit_function(type, std::move(a));

  const bool is_constant = random_.percent(30);
  const bool is_uniform = uniform || random_.percent(setting_.uniform_percent);
  Expression b =
      is_constant ? operands_.constant(type) : operands_.make(type, depth - 1, is_uniform);
  if (kind <= 5) {
    b = is_constant ? literal(type, random_.below(type.bits)) : masked(std::move(b), type.bits);
    return use(random_.percent(50) ? kShl : kShr, type, {std::move(a), std::move(b)});
  }
  if (kind == 6 && (type.bits < 64 || random_.percent(20))) {
    if (type.kind == Kind::kInt || random_.percent(50))
      b = masked(std::move(b), type.bits == 8 ? 64 : 1024);
    b = is_constant ? literal(type, random_.between(1, 100))
                    : use(kOr, type, {std::move(b), literal(type, 1)});
    return use(type.kind == Kind::kUint && random_.percent(50) ? kRem : kDiv, type,
               {std::move(a), std::move(b)});
  }
  constexpr std::array kCommon{kAdd, kAdd, kAdd, kSub, kSub, kMul, kMul,
                               kXor, kXor, kAnd, kOr,  kMin, kMax};
  return use(random_.pick(kCommon), type, {std::move(a), std::move(b)});
}

Expression Arithmetic::real(Type type, unsigned depth, bool uniform) {
  Expression a = operands_.make(type, depth - 1, uniform);
  const unsigned kind = random_.below(11);
  if (kind == 10) return rounded(std::move(a));
  if (kind <= 1)
    return use(random_.pick(std::array{kNegate, kNegate, kAbs, kSign}), type, {std::move(a)});
  if (kind == 2) return use(kClamp, type, {std::move(a), literal(type, 0), literal(type, 1)});
  Expression b =
      random_.percent(25) ? operands_.constant(type) : operands_.make(type, depth - 1, uniform);
  const auto sized = [&](const Operator& op, int64_t size, std::vector<Expression> operands) {
    if (size > type.exact_limit()) return use(random_.percent(50) ? kMin : kMax, type, {a, b});
    Expression result = use(op, type, std::move(operands));
    result.size = std::max(result.size, size);
    return result;
  };
  if (kind <= 5) return sized(random_.percent(50) ? kAdd : kSub, a.size + b.size, {a, b});
  if (kind <= 8) return sized(kMul, a.size * b.size, {a, b});
  const Expression c = operands_.make(type, depth - 1, uniform);
  return sized(kFma, a.size * b.size + c.size, {a, b, c});
}

}  // namespace lockstep::harness::fuzz
