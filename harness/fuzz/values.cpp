#include "harness/fuzz/values.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/bits.h"

namespace lockstep::harness::fuzz {

std::string Type::name() const {
  const auto index = static_cast<size_t>(kind);
  const char* const scalar = std::array{"uint", "int", "float", "bool"}[index];
  if (bits == 32 || kind == Kind::kBool) {
    return count == 1 ? scalar
                      : fmt::format("{}vec{}", std::array{"u", "i", "", "b"}[index], count);
  }
  return count == 1 ? fmt::format("{}{}_t", scalar, bits)
                    : fmt::format("{}{}vec{}", *scalar, bits, count);
}

int64_t Type::wrap(uint64_t value) const {
  if (kind == Kind::kInt) return sign_extend(value, bits);
  return static_cast<int64_t>(kind == Kind::kFloat ? value : value & low_bits(bits));
}

bool Type::less(int64_t a, int64_t b) const {
  return kind == Kind::kUint ? static_cast<uint64_t>(a) < static_cast<uint64_t>(b) : a < b;
}

Expression literal(Type type, int64_t value) {
  value = type.wrap(value);
  std::string text = type.kind == Type::Kind::kFloat ? fmt::format("{}.0", value)
                     : type.kind == Type::Kind::kUint
                         ? fmt::format("{}u", static_cast<uint64_t>(value))
                     : value < 0 ? fmt::format("{:#x}", value & low_bits(std::max(type.bits, 32u)))
                                 : fmt::format("{}", value);
  if (type.bits == 64) text += "l";
  if (type.bits < 32 || type.count > 1 || text[0] == '-')
    text = fmt::format("{}({})", type.name(), text);
  Component lanes;
  lanes.fill(value);
  return {type, text, [all = Value(type.count, lanes)](const Machine&) { return all; },
          type.kind == Type::Kind::kFloat ? std::abs(value) : 0};
}

Expression stored(Type type, std::string name, size_t slot) {
  return {type, std::move(name), [slot](const Machine& machine) { return machine.storage[slot]; },
          type.variable_limit()};
}

Expression apply(Type type, std::string text, std::vector<Expression> operands, Function function) {
  int64_t size = 0;
  for (const Expression& operand : operands) size = std::max(size, operand.size);
  const auto evaluate = [type, operands = std::move(operands), function](const Machine& machine) {
    std::array<Value, 3> values;
    for (size_t i = 0; i < operands.size(); ++i) values[i] = operands[i].evaluate(machine);
    Value result(type.count);
    for (unsigned c = 0; c < type.count; ++c) {
      const auto part = [&](size_t i) -> const Component& {
        const Value& value = values[std::min(i, operands.size() - 1)];
        return value[c % value.size()];
      };
      const auto [a, b, third] = std::tie(part(0), part(1), part(2));
      for (unsigned lane = 0; lane < kInvocations; ++lane) {
        result[c][lane] = type.wrap(function(operands[0].type, a[lane], b[lane], third[lane]));
      }
    }
    return result;
  };
  return {type, std::move(text), evaluate, size};
}

Expression convert(Type type, Expression from) {
  if (from.type == type) return from;
  std::string text = fmt::format("{}({})", type.name(), from.text);
  return apply(type, std::move(text), {std::move(from)},
               [](Type, int64_t a, int64_t, int64_t) { return a; });
}

Expression swizzle(Expression from, const std::vector<unsigned>& components) {
  Expression result{from.type.with_count(components.size()), from.text + ".", {}, from.size};
  for (const unsigned c : components) result.text += "xyzw"[c];
  result.evaluate = [evaluate = std::move(from.evaluate), components](const Machine& machine) {
    const Value whole = evaluate(machine);
    Value parts;
    for (const unsigned c : components) parts.push_back(whole[c]);
    return parts;
  };
  return result;
}

Expression construct(Type type, std::vector<Expression> parts) {
  Expression result{type, type.name() + "("};
  for (const Expression& part : parts) {
    result.text += part.text + (&part == &parts.back() ? ")" : ", ");
    result.size = std::max(result.size, part.size);
  }
  result.evaluate = [parts = std::move(parts)](const Machine& machine) {
    Value whole;
    for (const Expression& part : parts)
      std::ranges::copy(part.evaluate(machine), std::back_inserter(whole));
    return whole;
  };
  return result;
}

Expression masked(Expression from, unsigned limit) {
  const Type type = from.type;
  Expression mask = literal(type.with_count(1), limit - 1);
  std::string text = fmt::format("({} & {})", from.text, mask.text);
  return apply(type, std::move(text), {std::move(from), std::move(mask)},
               [](Type, int64_t a, int64_t b, int64_t) { return a & b; });
}

}  // namespace lockstep::harness::fuzz
