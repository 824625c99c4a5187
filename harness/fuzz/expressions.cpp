#include "harness/fuzz/expressions.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/bits.h"

namespace lockstep::harness::fuzz {
namespace {

using Kind = Type::Kind;
using I = int64_t;
using U = uint64_t;

struct Operator {
  const char* form;
  Function function;
};

// Sums and products wrap as unsigned numbers, which is exact for the floats too.
constexpr Operator kAdd{"({} + {})", [](Type, I a, I b, I) -> I { return static_cast<U>(a) + b; }};
constexpr Operator kSub{"({} - {})", [](Type, I a, I b, I) -> I { return static_cast<U>(a) - b; }};
constexpr Operator kMul{"({} * {})", [](Type, I a, I b, I) -> I { return static_cast<U>(a) * b; }};
constexpr Operator kAnd{"({} & {})", [](Type, I a, I b, I) { return a & b; }};
constexpr Operator kOr{"({} | {})", [](Type, I a, I b, I) { return a | b; }};
constexpr Operator kXor{"({} ^ {})", [](Type, I a, I b, I) { return a ^ b; }};
constexpr Operator kMin{"min({}, {})", [](Type t, I a, I b, I) { return t.less(a, b) ? a : b; }};
constexpr Operator kMax{"max({}, {})", [](Type t, I a, I b, I) { return t.less(a, b) ? b : a; }};
constexpr Operator kShl{"({} << {})",
                        [](Type, I a, I b, I) -> I { return static_cast<U>(a) << b; }};
constexpr Operator kShr{"({} >> {})", [](Type t, I a, I b, I) -> I {
                          return t.kind == Kind::kInt ? a >> b
                                                      : static_cast<I>(static_cast<U>(a) >> b);
                        }};
constexpr Operator kDiv{"({} / {})", [](Type t, I a, I b, I) -> I {
                          return t.kind == Kind::kInt ? a / b
                                                      : static_cast<I>(static_cast<U>(a) / b);
                        }};
constexpr Operator kRem{"({} % {})", [](Type, I a, I b, I) -> I { return static_cast<U>(a) % b; }};
constexpr Operator kNot{"(~{})", [](Type, I a, I, I) { return ~a; }};
constexpr Operator kNegate{"(-{})", [](Type, I a, I, I) -> I { return 0 - static_cast<U>(a); }};
constexpr Operator kAbs{"abs({})",
                        [](Type, I a, I, I) -> I { return a < 0 ? 0 - static_cast<U>(a) : a; }};
constexpr Operator kSign{"sign({})", [](Type, I a, I, I) { return std::clamp<I>(a, -1, 1); }};
constexpr Operator kFma{"fma({}, {}, {})", [](Type, I a, I b, I c) { return a * b + c; }};
constexpr Operator kClamp{"clamp({}, {}, {})",
                          [](Type, I a, I b, I c) { return std::clamp(a, b, c); }};

// The scalar form, then the vector one.
constexpr std::array<std::pair<const char*, Operator>, 6> kComparisons{{
    {"({} < {})", {"lessThan({}, {})", [](Type t, I a, I b, I) -> I { return t.less(a, b); }}},
    {"({} > {})", {"greaterThan({}, {})", [](Type t, I a, I b, I) -> I { return t.less(b, a); }}},
    {"({} <= {})",
     {"lessThanEqual({}, {})", [](Type t, I a, I b, I) -> I { return !t.less(b, a); }}},
    {"({} >= {})",
     {"greaterThanEqual({}, {})", [](Type t, I a, I b, I) -> I { return !t.less(a, b); }}},
    {"({} == {})", {"equal({}, {})", [](Type, I a, I b, I) -> I { return a == b; }}},
    {"({} != {})", {"notEqual({}, {})", [](Type, I a, I b, I) -> I { return a != b; }}},
}};

Expression use(const Operator& op, Type type, std::vector<Expression> operands) {
  const auto text = [&](size_t i) -> const std::string& {
    return operands[std::min(i, operands.size() - 1)].text;
  };
  std::string whole = fmt::format(fmt::runtime(op.form), text(0), text(1), text(2));
  return apply(type, std::move(whole), std::move(operands), op.function);
}

Expression row_of(const Table& table, std::string text, Expression index) {
  return {kUvec4, std::move(text),
          [&table, index = std::move(index.evaluate)](const Machine& machine) {
            const Component rows = index(machine)[0];
            Value result(4);
            for (unsigned lane = 0; lane < kInvocations; ++lane) {
              for (unsigned c = 0; c < 4; ++c) result[c][lane] = table[rows[lane]][c];
            }
            return result;
          }};
}

}  // namespace

Type Expressions::any_type() {
  const Type scalar = random_.pick(setting_.types);
  return scalar.with_count(random_.percent(40) ? 1 : random_.between(1, setting_.widest));
}

Expression Expressions::resize(Expression from, unsigned count) {
  if (from.type.count == count && (count == 1 || random_.percent(60))) return from;
  if (from.type.count == 1) {
    const Type wider = from.type.with_count(count);
    return convert(wider, std::move(from));
  }
  std::vector<unsigned> components(count);
  for (unsigned& c : components) c = random_.below(from.type.count);
  return swizzle(std::move(from), components);
}

// A float goes through a 32-bit integer, which holds it, and an integer is first made small.
Expression Expressions::cast(Type type, Expression from) {
  if (from.type == type && type.count == 1) return from;
  from = resize(std::move(from), type.count);
  if (from.type.kind == Kind::kFloat && type.kind == Kind::kFloat &&
      from.size <= type.exact_limit()) {
    return convert(type, std::move(from));
  }
  if (from.type.kind == Kind::kFloat) from = convert({Kind::kInt, 32, type.count}, std::move(from));
  if (type.kind != Kind::kFloat) return convert(type, std::move(from));
  if (from.type.kind != Kind::kBool) from = masked(std::move(from), 16);
  Expression result = convert(type, std::move(from));
  result.size = 15;
  return result;
}

Expression Expressions::constant(Type type) {
  if (type.kind == Kind::kFloat) return literal(type, static_cast<I>(random_.below(17)) - 8);
  const U power = U{1} << random_.below(type.bits);
  return literal(
      type, random_.pick(std::array<U, 6>{random_.below(4), random_.below(70), power, power - 1,
                                          0 - U{random_.below(20)}, random_.bits()}));
}

Expression Expressions::index(unsigned limit, bool uniform) {
  if (random_.percent(20)) return literal(kUint, random_.below(limit));
  const unsigned depth = random_.below(2);
  const bool is_uniform = uniform || random_.percent(setting_.uniform_percent);
  return masked(make(kUint, depth, is_uniform), limit);
}

Expression Expressions::constant_index(unsigned limit) {
  const unsigned row = random_.below(kTableSize);
  return masked(
      resize(row_of(setting_.constants, fmt::format("constants[{}]", row), literal(kUint, row)), 1),
      limit);
}

Expression Expressions::element(std::string text, size_t slot, Type type, Expression index) {
  return {type, std::move(text),
          [slot, index = std::move(index.evaluate)](const Machine& machine) {
            Value result = index(machine);
            for (unsigned lane = 0; lane < kInvocations; ++lane) {
              result[0][lane] = machine.storage[slot][result[0][lane]][lane];
            }
            return result;
          },
          type.variable_limit()};
}

Expression Expressions::sample(bool uniform) {
  const Expression x = index(kTextureSize, uniform);
  const Expression y = index(kTextureSize, uniform);
  const char* const form = random_.percent(50)
                               ? "texelFetch(texels, ivec2({}, {}), 0)"
                               : "textureLod(texels, (vec2({}, {}) + 0.5) * 0.25, 0.0)";
  return row_of(setting_.texels, fmt::format(fmt::runtime(form), x.text, y.text),
                apply(kUint, "", {x, y}, [](Type, I a, I b, I) { return a + kTextureSize * b; }));
}

// Often constant, so that a compiler can tell which accesses meet.
Expression Expressions::cell_index() {
  return random_.percent(60) ? literal(kUint, random_.below(kCellCount)) : index(kCellCount, false);
}

Expression Expressions::cell() {
  const Expression at = cell_index();
  return element(fmt::format("cells[id * {}u + {}]", kCellCount, at.text), kCells, kUint, at);
}

Expression Expressions::load(unsigned depth, bool uniform) {
  const unsigned kind = random_.below(4);
  if (kind == 0 && depth != 0) return sample(uniform);
  if (kind == 1 && !uniform && !setting_.is_fragment) return cell();
  const Expression row =
      depth != 0 ? index(kTableSize, uniform) : literal(kUint, random_.below(kTableSize));
  return kind == 2 ? row_of(setting_.constants, fmt::format("constants[{}]", row.text), row)
                   : row_of(setting_.data, fmt::format("data[{}]", row.text), row);
}

Expression Expressions::leaf(Type type, bool uniform) {
  if (!uniform && random_.percent(setting_.cell_percent / 3)) return cast(type, cell());
  // The best of a few draws: one of the right type if possible, but often one to convert.
  const Variable* chosen = nullptr;
  for (int tries = 0; tries < 4 && !scope_.empty(); ++tries) {
    const Variable& variable = scope_[random_.below(scope_.size())];
    if (uniform && !variable.is_uniform) continue;
    chosen = &variable;
    if (variable.type.with_count(1) == type.with_count(1)) break;
  }
  if (chosen == nullptr || random_.percent(8)) {
    if (random_.percent(50)) return cast(type, load(0, uniform));
    return cast(type, uniform ? stored(kUint, "group", kWorkgroup) : stored(kUint, "id", kId));
  }
  if (chosen->elements == 0) return cast(type, stored(chosen->type, chosen->name, chosen->slot));
  const Expression at = random_.percent(50) ? masked(stored(kUint, "id", kId), chosen->elements)
                                            : literal(kUint, random_.below(chosen->elements));
  const Expression place = random_.percent(50) ? index(chosen->elements, false) : at;
  return cast(type, element(fmt::format("{}[{}]", chosen->name, place.text), chosen->slot,
                            chosen->type, place));
}

Expression Expressions::bit_function(Type type, Expression a) {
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

Expression Expressions::bit_field(Type type, Expression a, unsigned depth, bool uniform) {
  constexpr Type kInt{Kind::kInt};
  const bool is_known = random_.percent(60);
  const unsigned start = random_.percent(50) ? random_.below(32) : 8 * random_.below(4);
  const unsigned length =
      std::min(32 - start, random_.pick(std::array{8u, 16u, random_.between(0, 32)}));
  const Expression first = is_known ? literal(kInt, start) : masked(make(kInt, 0, uniform), 16);
  const Expression count = is_known ? literal(kInt, length) : masked(make(kInt, 0, uniform), 16);
  if (random_.percent(30)) {
    const Expression b = make(type, depth - 1, uniform);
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
Expression Expressions::repacked(Type type, unsigned depth, bool uniform) {
  if (type.count == 1) {
    const Expression halves = make({type.kind, type.bits / 2, 2}, depth - 1, uniform);
    return apply(type, fmt::format("pack{}({})", type.bits, halves.text),
                 {swizzle(halves, {0}), swizzle(halves, {1})},
                 [](Type half, I low, I high, I) -> I {
                   return (low & low_bits(half.bits)) | static_cast<U>(high) << half.bits;
                 });
  }
  const Expression whole = make({type.kind, type.bits * type.count}, depth - 1, uniform);
  std::vector<Expression> parts;
  for (unsigned c = 0; c < type.count; ++c)
    parts.push_back(use(kShr, type.with_count(1), {whole, literal(kUint, c * type.bits)}));
  Expression result = construct(type, std::move(parts));
  result.text = fmt::format("unpack{}({})", type.bits, whole.text);
  return result;
}

// Each form gives its operand back, whatever the subgroup's size and whichever lanes are active.
Expression Expressions::through_subgroup(Type type) {
  Expression result = leaf(type, false);
  const char* const form = random_.pick(
      std::array{"(subgroupInclusiveAdd({0}) - subgroupExclusiveAdd({0}))",
                 "(subgroupInclusiveXor({0}) ^ subgroupExclusiveXor({0}))",
                 "min(subgroupMax({0}), {0})", "max(subgroupInclusiveMin({0}), {0})",
                 "(subgroupOr({0}) & {0})", "subgroupShuffle({0}, gl_SubgroupInvocationID)"});
  result.text = fmt::format(fmt::runtime(form), result.text);
  return result;
}

// Arithmetic on numbers whose range a compiler can work out, and may then rely on.
Expression Expressions::bounded(unsigned depth, bool uniform) {
  if (depth == 0) {
    if (random_.percent(25)) return literal(kUint, random_.below(9));
    const Expression whole = leaf(kUint, uniform);
    return random_.percent(50) ? masked(whole, 2u << random_.below(3))
                               : use(kMin, kUint, {whole, literal(kUint, random_.between(1, 8))});
  }
  const Operator op = random_.pick(std::array{kAdd, kAdd, kMul, kOr, kOr, kXor, kXor, kAnd, kMax});
  const Expression a = bounded(depth - 1, uniform);
  return use(op, kUint, {a, bounded(0, uniform)});
}

// A quarter of a whole number is exact too.
Expression Expressions::rounded(Expression a) {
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

Expression Expressions::integer(Type type, unsigned depth, bool uniform) {
  const unsigned kind = random_.below(24);
  const unsigned all_bits = type.bits * type.count;
  const bool has_parts = type.count == 1 ? type.bits >= 32 : all_bits == 32 || all_bits == 64;
  if (kind == 7 && has_parts && type.bits >= 16 && setting_.types.size() > 3)
    return repacked(type, depth, uniform);
  if (kind >= 21 && setting_.uses_subgroups && type.bits == 32 && !uniform)
    return through_subgroup(type);
  if (kind == 10) return cast(type, masked(bounded(depth, uniform), 8));
  Expression a = make(type, depth - 1, uniform);
  if (kind == 8 && type.bits == 32) return bit_field(type, std::move(a), depth, uniform);
  // A known range lets a compiler choose narrower operations.
  if (kind == 9 && type.bits >= 32) return masked(std::move(a), 1u << random_.between(7, 26));
  if (kind == 0) return use(random_.percent(50) ? kNot : kNegate, type, {std::move(a)});
  if (kind == 1 && type.kind == Kind::kInt)
    return use(random_.percent(50) ? kAbs : kSign, type, {std::move(a)});
  if (kind == 2 && type.bits == 32) return bit_function(type, std::move(a));

  const bool is_constant = random_.percent(30);
  const bool is_uniform = uniform || random_.percent(setting_.uniform_percent);
  Expression b = is_constant ? constant(type) : make(type, depth - 1, is_uniform);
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

Expression Expressions::real(Type type, unsigned depth, bool uniform) {
  Expression a = make(type, depth - 1, uniform);
  const unsigned kind = random_.below(11);
  if (kind == 10) return rounded(std::move(a));
  if (kind <= 1)
    return use(random_.pick(std::array{kNegate, kNegate, kAbs, kSign}), type, {std::move(a)});
  if (kind == 2) return use(kClamp, type, {std::move(a), literal(type, 0), literal(type, 1)});
  Expression b = random_.percent(25) ? constant(type) : make(type, depth - 1, uniform);
  const auto sized = [&](const Operator& op, int64_t size, std::vector<Expression> operands) {
    if (size > type.exact_limit()) return use(random_.percent(50) ? kMin : kMax, type, {a, b});
    Expression result = use(op, type, std::move(operands));
    result.size = std::max(result.size, size);
    return result;
  };
  if (kind <= 5) return sized(random_.percent(50) ? kAdd : kSub, a.size + b.size, {a, b});
  if (kind <= 8) return sized(kMul, a.size * b.size, {a, b});
  const Expression c = make(type, depth - 1, uniform);
  return sized(kFma, a.size * b.size + c.size, {a, b, c});
}

Expression Expressions::comparison(Type operands, unsigned depth, bool uniform) {
  Expression a = make(operands, depth, uniform);
  Expression b = random_.percent(30) ? constant(operands) : make(operands, depth, uniform);
  // Two random integers are seldom equal, and mostly far apart.
  if (operands.is_integer() && random_.percent(60)) {
    a = masked(std::move(a), 4);
    b = random_.percent(50) ? literal(operands, random_.below(4)) : masked(std::move(b), 4);
  }
  auto [scalar_form, op] = random_.pick(kComparisons);
  if (operands.count == 1) op.form = scalar_form;
  return use(op, kBool.with_count(operands.count), {std::move(a), std::move(b)});
}

Expression Expressions::condition(unsigned depth, bool uniform) {
  const unsigned kind = random_.below(10);
  if (kind == 0 && depth != 0)
    return use({"(!{})", kNot.function}, kBool, {condition(depth - 1, uniform)});
  if (kind <= 2 && depth != 0) {
    const Operator op = random_.pick(std::array<Operator, 3>{{{"({} && {})", kAnd.function},
                                                              {"({} || {})", kOr.function},
                                                              {"({} != {})", kXor.function}}});
    return use(op, kBool,
               {condition(depth - 1, uniform),
                condition(depth - 1, uniform || random_.percent(setting_.uniform_percent))});
  }
  if (kind == 4) {
    const Expression small = bounded(1, uniform);
    const auto [form, op] = random_.pick(kComparisons);
    return use({form, op.function}, kBool, {small, literal(kUint, random_.between(2, 12))});
  }
  if (kind == 3 && depth != 0 && setting_.widest > 1) {
    const Expression both = comparison(any_type().with_count(2), 0, uniform);
    const bool needs_all = random_.percent(50);
    return apply(kBool, fmt::format("{}({})", needs_all ? "all" : "any", both.text),
                 {swizzle(both, {0}), swizzle(both, {1})}, (needs_all ? kAnd : kOr).function);
  }
  for (int tries = 0; tries < 3 && !scope_.empty(); ++tries) {
    const Variable& variable = scope_[random_.below(scope_.size())];
    if (variable.type == kBool && (variable.is_uniform || !uniform))
      return stored(kBool, variable.name, variable.slot);
  }
  const Type operands = any_type().with_count(1);
  return comparison(operands, random_.below(depth + 1), uniform);
}

Expression Expressions::choice(Type type, unsigned depth, bool uniform) {
  const bool by_component = type.count > 1 && random_.percent(50);
  Expression which = by_component ? comparison(any_type().with_count(type.count), 0, uniform)
                                  : condition(1, uniform);
  const Operator op{by_component ? "mix({2}, {1}, {0})" : "({} ? {} : {})",
                    [](Type, I c, I yes, I no) { return c != 0 ? yes : no; }};
  return use(op, type,
             {std::move(which), make(type, depth - 1, uniform), make(type, depth - 1, uniform)});
}

Expression Expressions::make(Type type, unsigned depth, bool uniform) {
  if (type == kBool) return condition(depth, uniform);
  if (depth == 0 || random_.percent(15)) return leaf(type, uniform);
  if (random_.percent(setting_.memory_percent)) return cast(type, load(depth, uniform));
  switch (random_.below(14)) {
    case 0: return choice(type, depth, uniform);
    case 1: return cast(type, make(any_type(), depth - 1, uniform));
    case 3: return cast(type, condition(1, uniform));
    case 2:
      if (type.count > 1) {
        const unsigned first = random_.between(1, type.count - 1);
        return construct(type, {make(type.with_count(first), depth - 1, uniform),
                                make(type.with_count(type.count - first), depth - 1, uniform)});
      }
      [[fallthrough]];
    default: return type.is_integer() ? integer(type, depth, uniform) : real(type, depth, uniform);
  }
}

Expression Expressions::storable(Type type, unsigned depth, bool uniform) {
  Expression value = make(type, depth, uniform);
  const int64_t limit = type.variable_limit();
  if (type.kind != Kind::kFloat || value.size <= limit) return value;
  return use(kClamp, type, {std::move(value), literal(type, -limit), literal(type, limit)});
}

}  // namespace lockstep::harness::fuzz
