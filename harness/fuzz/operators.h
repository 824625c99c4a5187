// GLSL's operators and built-in functions, each as its text and its meaning for one component.
#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "harness/fuzz/values.h"

namespace lockstep::harness::fuzz::operators {

using Kind = Type::Kind;
using I = int64_t;
using U = uint64_t;

struct Operator {
  const char* form;
  Function function;
};

// Sums and products wrap as unsigned numbers, which is exact for the floats too.
inline constexpr Operator kAdd{"({} + {})",
                               [](Type, I a, I b, I) -> I { return static_cast<U>(a) + b; }};
inline constexpr Operator kSub{"({} - {})",
                               [](Type, I a, I b, I) -> I { return static_cast<U>(a) - b; }};
inline constexpr Operator kMul{"({} * {})",
                               [](Type, I a, I b, I) -> I { return static_cast<U>(a) * b; }};
inline constexpr Operator kAnd{"({} & {})", [](Type, I a, I b, I) { return a & b; }};
inline constexpr Operator kOr{"({} | {})", [](Type, I a, I b, I) { return a | b; }};
inline constexpr Operator kXor{"({} ^ {})", [](Type, I a, I b, I) { return a ^ b; }};
inline constexpr Operator kMin{"min({}, {})",
                               [](Type t, I a, I b, I) { return t.less(a, b) ? a : b; }};
inline constexpr Operator kMax{"max({}, {})",
                               [](Type t, I a, I b, I) { return t.less(a, b) ? b : a; }};
inline constexpr Operator kShl{"({} << {})",
                               [](Type, I a, I b, I) -> I { return static_cast<U>(a) << b; }};
inline constexpr Operator kShr{
    "({} >> {})", [](Type t, I a, I b, I) -> I {
      return t.kind == Kind::kInt ? a >> b : static_cast<I>(static_cast<U>(a) >> b);
    }};
inline constexpr Operator kDiv{
    "({} / {})", [](Type t, I a, I b, I) -> I {
      return t.kind == Kind::kInt ? a / b : static_cast<I>(static_cast<U>(a) / b);
    }};
inline constexpr Operator kRem{"({} % {})",
                               [](Type, I a, I b, I) -> I { return static_cast<U>(a) % b; }};
inline constexpr Operator kNot{"(~{})", [](Type, I a, I, I) { return ~a; }};
inline constexpr Operator kNegate{"(-{})",
                                  [](Type, I a, I, I) -> I { return 0 - static_cast<U>(a); }};
inline constexpr Operator kAbs{
    "abs({})", [](Type, I a, I, I) -> I { return a < 0 ? 0 - static_cast<U>(a) : a; }};
inline constexpr Operator kSign{"sign({})",
                                [](Type, I a, I, I) { return std::clamp<I>(a, -1, 1); }};
inline constexpr Operator kFma{"fma({}, {}, {})", [](Type, I a, I b, I c) { return a * b + c; }};
inline constexpr Operator kClamp{"clamp({}, {}, {})",
                                 [](Type, I a, I b, I c) { return std::clamp(a, b, c); }};

// The scalar form, then the vector one.
inline constexpr std::array<std::pair<const char*, Operator>, 6> kComparisons{{
    {"({} < {})", {"lessThan({}, {})", [](Type t, I a, I b, I) -> I { return t.less(a, b); }}},
    {"({} > {})", {"greaterThan({}, {})", [](Type t, I a, I b, I) -> I { return t.less(b, a); }}},
    {"({} <= {})",
     {"lessThanEqual({}, {})", [](Type t, I a, I b, I) -> I { return !t.less(b, a); }}},
    {"({} >= {})",
     {"greaterThanEqual({}, {})", [](Type t, I a, I b, I) -> I { return !t.less(a, b); }}},
    {"({} == {})", {"equal({}, {})", [](Type, I a, I b, I) -> I { return a == b; }}},
    {"({} != {})", {"notEqual({}, {})", [](Type, I a, I b, I) -> I { return a != b; }}},
}};

inline Expression use(const Operator& op, Type type, std::vector<Expression> operands) {
  const auto text = [&](size_t i) -> const std::string& {
    return operands[std::min(i, operands.size() - 1)].text;
  };
  std::string whole = fmt::format(fmt::runtime(op.form), text(0), text(1), text(2));
  return apply(type, std::move(whole), std::move(operands), op.function);
}

}  // namespace lockstep::harness::fuzz::operators
