#include "harness/fuzz/statements.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace lockstep::harness::fuzz {
namespace {

using Kind = Type::Kind;

void assign(Component& to, const Component& from, const Lanes& lanes) {
  for (unsigned lane = 0; lane < kInvocations; ++lane)
    to[lane] = lanes[lane] ? from[lane] : to[lane];
}

// Writes the components of a value to those of a slot.
Statement write(std::string text, size_t slot, const std::vector<unsigned>& components,
                Expression value) {
  return {std::move(text), [=, value = std::move(value.evaluate)](Machine& machine) {
            const Value result = value(machine);
            machine.storage[slot].resize(
                std::max<size_t>(machine.storage[slot].size(), std::ranges::max(components) + 1));
            for (size_t c = 0; c < result.size(); ++c)
              assign(machine.storage[slot][components[c]], result[c], machine.active);
          }};
}

std::vector<unsigned> first_components(unsigned count) {
  std::vector<unsigned> components(count);
  std::iota(components.begin(), components.end(), 0);
  return components;
}

Statement write_whole(const std::string& start, const Variable& variable, const Expression& value) {
  return write(fmt::format("{} = {};\n", start, value.text), variable.slot,
               first_components(value.type.count), value);
}

Statement write_element(std::string text, size_t slot, const Expression& index,
                        const Expression& value, bool adds) {
  return {std::move(text), [=, index = index.evaluate, value = value.evaluate](Machine& machine) {
            const Component at = index(machine)[0];
            const Component words = value(machine)[0];
            for (unsigned lane = 0; lane < kInvocations; ++lane) {
              int64_t& word = machine.storage[slot][at[lane]][lane];
              if (machine.active[lane]) word = adds ? kUint.wrap(word + words[lane]) : words[lane];
            }
          }};
}

// Each lane takes the value that `from` has in lane `source(lane, which)`.
Expression across_lanes(const Expression& from, const Expression& which,
                        std::function<unsigned(unsigned, int64_t)> source) {
  Expression result = from;
  result.evaluate = [from = from.evaluate, which = which.evaluate,
                     source = std::move(source)](const Machine& machine) {
    const Component words = from(machine)[0];
    Value picked = which(machine);
    for (unsigned lane = 0; lane < kInvocations; ++lane)
      picked[0][lane] = words[source(lane, picked[0][lane])];
    return picked;
  };
  return result;
}

}  // namespace

Statement sequence(std::vector<Statement> statements, std::string_view margin) {
  std::string text;
  for (const Statement& statement : statements) {
    for (size_t start = 0; start < statement.text.size();) {
      const size_t end = statement.text.find('\n', start) + 1;
      text.append(margin).append(statement.text, start, end - start);
      start = end;
    }
  }
  return {text, [statements = std::move(statements)](Machine& machine) {
            for (const Statement& statement : statements) {
              if (machine.active.any() && statement.execute) statement.execute(machine);
            }
          }};
}

const Variable* Statements::assignable() {
  for (;;) {
    const Variable& variable = scope_.variables[random_.below(scope_.variables.size())];
    if (!variable.is_counter) return &variable;
  }
}

Statement Statements::declaration() {
  const size_t slot = scope_.add_slot();
  const Type type = random_.percent(8) ? kBool : expressions_.any_type();
  const Variable variable{type, fmt::format("v{}", slot), slot, 0,
                          random_.percent(setting_.uniform_percent)};
  const Expression value =
      expressions_.storable(type, random_.between(1, expression_depth_), variable.is_uniform);
  scope_.variables.push_back(variable);
  return write_whole(type.name() + " " + variable.name, variable, value);
}

Statement Statements::array_declaration() {
  const size_t slot = scope_.add_slot();
  const Variable array{expressions_.any_type().with_count(1), fmt::format("a{}", slot), slot,
                       2u << random_.below(4)};
  std::vector<Expression> parts;
  while (parts.size() < array.elements)
    parts.push_back(expressions_.storable(array.type, 0, false));
  Expression value = construct(array.type, std::move(parts));
  value.text.insert(array.type.name().size(), "[]");
  value.type.count = array.elements;
  scope_.variables.push_back(array);
  return write_whole(fmt::format("{} {}[{}]", array.type.name(), array.name, array.elements), array,
                     value);
}

Statement Statements::assignment(const Variable& variable) {
  const unsigned depth = random_.below(expression_depth_ + 1);
  if (variable.elements != 0) {
    const Expression index = expressions_.index(variable.elements, false);
    const Expression value = expressions_.storable(variable.type, depth, false);
    return write_element(fmt::format("{}[{}] = {};\n", variable.name, index.text, value.text),
                         variable.slot, index, value, false);
  }
  if (variable.type.count == 1 || random_.percent(60)) {
    return write_whole(variable.name, variable,
                       expressions_.storable(variable.type, depth, variable.is_uniform));
  }
  std::vector<unsigned> components = first_components(variable.type.count);
  for (size_t i = 1; i < components.size(); ++i)
    std::swap(components[i], components[random_.below(i + 1)]);
  const bool rotates = random_.percent(40);
  if (!rotates) components.resize(random_.between(1, variable.type.count));
  const Expression value = rotates
                               ? value_of(variable)
                               : expressions_.storable(variable.type.with_count(components.size()),
                                                       depth, variable.is_uniform);
  return write(fmt::format("{} = {};\n", swizzle(value_of(variable), components).text, value.text),
               variable.slot, components, value);
}

// In a loop, this makes phis that must be copied in a cycle.
Statement Statements::exchange(const Variable& variable) {
  const Variable* other = nullptr;
  for (const Variable& candidate : scope_.variables) {
    const bool fits = candidate.type == variable.type && candidate.elements == 0 &&
                      !candidate.is_counter && candidate.is_uniform == variable.is_uniform &&
                      &candidate != &variable;
    if (fits && (other == nullptr || random_.percent(40))) other = &candidate;
  }
  if (other == nullptr) return assignment(variable);
  return {fmt::format("{{ {0} t = {1}; {1} = {2}; {2} = t; }}\n", variable.type.name(),
                      variable.name, other->name),
          [a = variable.slot, b = other->slot](Machine& machine) {
            const Value old = machine.storage[a];
            for (size_t c = 0; c < old.size(); ++c) {
              assign(machine.storage[a][c], machine.storage[b][c], machine.active);
              assign(machine.storage[b][c], old[c], machine.active);
            }
          }};
}

Statement Statements::fold(const Variable& variable) {
  Expression value = value_of(variable);
  if (variable.elements != 0) {
    const Expression all = stored(variable.type.with_count(variable.elements), "", variable.slot);
    value = {variable.type, fmt::format("{}[(id & {}u)]", variable.name, variable.elements - 1),
             [all](const Machine& machine) {
               Value elements = all.evaluate(machine);
               for (unsigned lane = 0; lane < kInvocations; ++lane)
                 elements[0][lane] = elements[lane % elements.size()][lane];
               elements.resize(1);
               return elements;
             }};
  }
  const unsigned count = value.type.count;
  if (value.type.kind == Kind::kFloat) value = convert({Kind::kInt, 32, count}, value);
  if (value.type.bits == 64) {
    value = apply(value.type, fmt::format("({0} + ({0} >> 32))", value.text), {value},
                  [](Type, int64_t a, int64_t, int64_t) -> int64_t {
                    return static_cast<uint64_t>(a) + (a >> 32);
                  });
  }
  value = convert(kUint.with_count(count), value);
  const Expression part = swizzle(stored(kUvec4, "sum", kSum), first_components(count));
  const Expression next = apply(part.type, "", {part, value},
                                [](Type, int64_t a, int64_t b, int64_t) { return a * 33 + b; });
  return write(fmt::format("{0} = {0} * 33u + {1};\n", part.text, value.text), kSum,
               first_components(count), next);
}

Statement Statements::buffer_write() {
  if (random_.percent(25)) {
    // Neighbouring stores, which a compiler may join.
    std::vector<Statement> stores;
    for (unsigned cell = random_.below(kCellCount - 1); cell < kCellCount; ++cell) {
      const Expression word = expressions_.make(kUint, 0, false);
      stores.push_back(
          write(fmt::format("cells[id * {}u + {}u] = {};\n", kCellCount, cell, word.text), kCells,
                {cell}, word));
    }
    return sequence(std::move(stores), "");
  }
  const Expression index = expressions_.cell_index();
  const Expression value = expressions_.make(kUint, 1, false);
  if (random_.percent(25)) {
    return write_element(fmt::format("atomicAdd(totals[{}], {});\n", index.text, value.text),
                         kTotals, index, value, true);
  }
  const bool adds = random_.percent(40);
  return write_element(fmt::format("cells[id * {}u + {}] {} {};\n", kCellCount, index.text,
                                   adds ? "+=" : "=", value.text),
                       kCells, index, value, adds);
}

// On a cell of the invocation's own, so the result does not depend on the order.
Statement Statements::atomic_exchange(const Variable& variable) {
  const unsigned cell = random_.below(kCellCount);
  const Expression given = expressions_.make(kUint, 1, false);
  const size_t old = scope_.add_slot();
  const std::string call =
      fmt::format("atomicExchange(cells[id * {}u + {}u], {})", kCellCount, cell, given.text);
  const Expression taken = expressions_.cast(variable.type, stored(kUint, call, old));
  return sequence({write("", old, {0}, swizzle(stored(kUvec4, "", kCells), {cell})),
                   write("", kCells, {cell}, given), write_whole(variable.name, variable, taken)},
                  "");
}

Statement Statements::through_shared_memory(const Variable& variable) {
  const unsigned size = setting_.workgroup_size;
  const Expression given = expressions_.make(kUint, 1, false);
  const Expression from = expressions_.index(size, false);
  Expression taken = across_lanes(
      given, from, [size](unsigned lane, int64_t which) { return lane / size * size + which; });
  taken.text = fmt::format("common_words[{}]", from.text);
  const Expression value = expressions_.cast(variable.type, taken);
  Statement result = write_whole(variable.name, variable, value);
  result.text = fmt::format(
      "{{ common_words[gl_LocalInvocationIndex] = {}; barrier(); {} = {}; barrier(); }}\n",
      given.text, variable.name, value.text);
  return result;
}

Statement Statements::derivative(const Variable& variable) {
  constexpr Type kFloat{Kind::kFloat};
  // In a variable of its own, so that no branch comes between the quad's lanes.
  const Expression source = expressions_.storable(kFloat, 1, false);
  const unsigned step = random_.percent(50) ? 1 : kFrameWidth;
  const auto side = [&](unsigned far) {
    return across_lanes(source, source,
                        [=](unsigned lane, int64_t) { return (lane & ~step) | far; });
  };
  Expression slope = apply(kFloat, step == 1 ? "dFdxFine(t)" : "dFdyFine(t)", {side(step), side(0)},
                           [](Type, int64_t a, int64_t b, int64_t) { return a - b; });
  const Expression value = expressions_.cast(variable.type, convert({Kind::kInt}, slope));
  Statement result = write_whole(variable.name, variable, value);
  result.text =
      fmt::format("{{ float t = {}; {} = {}; }}\n", source.text, variable.name, value.text);
  return result;
}

// Changes every variable, so that none can wait to be computed until it is needed.
Statement Statements::stir() {
  std::vector<Statement> statements;
  for (const Variable& variable : scope_.variables) {
    if (variable.is_counter) continue;
    const bool exchanges = variable.elements == 0 && random_.percent(50);
    statements.push_back(exchanges ? exchange(variable) : assignment(variable));
  }
  return sequence(std::move(statements), "  ");
}

Statement Statements::any(bool all_here, bool in_loop) {
  const Variable variable = *assignable();
  const bool takes_anything = variable.elements == 0 && variable.type != kBool;
  const unsigned kind = random_.below(20);
  if (random_.percent(setting_.cell_percent)) return buffer_write();
  if (kind <= 1) return declaration();
  if (kind <= 3) return fold(scope_.variables[random_.below(scope_.variables.size())]);
  if (kind <= 6 && variable.elements == 0)
    return exchange(*std::ranges::find(scope_.variables, variable.slot, &Variable::slot));
  if (kind == 10 && setting_.is_compute() && takes_anything &&
      random_.percent(setting_.memory_percent))
    return atomic_exchange(variable);
  if (kind == 9 && all_here && takes_anything) {
    if (setting_.is_compute()) return through_shared_memory(variable);
    if (setting_.is_fragment() && !in_loop) return derivative(variable);
  }
  return assignment(variable);
}

}  // namespace lockstep::harness::fuzz
