#include "harness/fuzz/expressions.h"

#include "harness/fuzz/arithmetic.h"
#include "harness/fuzz/operators.h"

namespace lockstep::harness::fuzz {
namespace {

using namespace operators;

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
  if (kind == 1 && !uniform && setting_.is_compute()) return cell();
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
    const Expression small = Arithmetic(random_, setting_, *this).bounded(1, uniform);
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
    default: break;
  }
  Arithmetic arithmetic(random_, setting_, *this);
  return type.is_integer() ? arithmetic.integer(type, depth, uniform)
                           : arithmetic.real(type, depth, uniform);
}

Expression Expressions::storable(Type type, unsigned depth, bool uniform) {
  Expression value = make(type, depth, uniform);
  const int64_t limit = type.variable_limit();
  if (type.kind != Kind::kFloat || value.size <= limit) return value;
  return use(kClamp, type, {std::move(value), literal(type, -limit), literal(type, limit)});
}

}  // namespace lockstep::harness::fuzz
