#include "harness/fuzz/control_flow.h"

#include <fmt/core.h>

#include <utility>

namespace lockstep::harness::fuzz {
namespace {

constexpr unsigned kMaxDepth = 4;
constexpr unsigned kMaxLoops = 3;

Lanes where(const Expression& condition, const Machine& machine) {
  const Component truth = condition.evaluate(machine)[0];
  Lanes lanes;
  for (unsigned lane = 0; lane < kInvocations; ++lane) lanes[lane] = truth[lane] != 0;
  return lanes & machine.active;
}

// Returns the lanes that reach its end.
Lanes run(const Statement& statement, Machine& machine, const Lanes& lanes) {
  machine.active = lanes;
  if (lanes.any() && statement.execute) statement.execute(machine);
  return machine.active;
}

Statement conditional(const Expression& condition, const Statement& yes, const Statement& no) {
  std::string text = fmt::format("if ({}) {{\n{}}}\n", condition.text, yes.text);
  if (no.execute) text += fmt::format("else {{\n{}}}\n", no.text);
  return {text, [=](Machine& machine) {
            const Lanes taken = where(condition, machine);
            const Lanes others = machine.active & ~taken;
            const Lanes after = run(yes, machine, taken);
            machine.active = run(no, machine, others) | after;
          }};
}

// Makes the statements that hold others: branches, loops, switches and the ways out of them.
class ControlFlow {
 public:
  ControlFlow(Random& random, const Setting& setting, unsigned expression_depth)
      : random_(random),
        setting_(setting),
        statements_(random, setting, scope_, expression_depth) {}

  Statement body();

 private:
  // What is allowed where a statement stands.
  struct Place {
    unsigned depth = 0;
    unsigned loops = 0;
    bool converged = true;  // The whole workgroup is here.
    bool can_break = false;
    bool can_continue = false;
    bool can_return = true;  // No barrier in a loop around here would miss the invocation.
  };

  Statement block(const Place& place, unsigned count);
  Statement statement(const Place& place);
  Statement exit(const Place& place);
  Statement guarded_exit(Place place);
  Statement branch(Place place);
  Statement loop(Place place, bool stirs = false);
  Statement multiway(Place place);

  Random& random_;
  const Setting& setting_;
  Scope scope_;
  Statements statements_;
  Expressions expressions_{random_, setting_, scope_.variables};
  int budget_ = 0;  // Statements still to make.
  unsigned nesting_percent_ = 0;
  bool has_left_ = false;  // Some invocations may have returned or been discarded.
};

Statement ControlFlow::exit(const Place& place) {
  const bool ends = !place.can_break || (place.can_return && random_.percent(10));
  const bool continues = !ends && place.can_continue && random_.percent(30);
  has_left_ |= ends;
  Expression condition = expressions_.condition(1, random_.percent(setting_.uniform_percent));
  if (ends) {
    // Most invocations should live, or little is checked.
    const Expression rare = masked(expressions_.make(kUint, 1, false), 8);
    condition = apply(
        kBool, fmt::format("({} && ({} == 5u))", condition.text, rare.text), {condition, rare},
        [](Type, int64_t a, int64_t b, int64_t) -> int64_t { return a != 0 && b == 5; });
  }
  const Statement last = block(
      {.depth = place.depth + 1, .loops = place.loops, .converged = false, .can_return = false},
      random_.below(2));
  using Way = std::pair<const char*, Lanes Machine::*>;
  const Way way = continues                ? Way{"continue", &Machine::continued}
                  : !ends                  ? Way{"break", &Machine::broken}
                  : setting_.is_fragment() ? Way{"discard", &Machine::discarded}
                                           : Way{setting_.is_compute() ? "results[id] = sum; return"
                                                                       : "result = sum; return",
                                                 &Machine::returned};
  return {fmt::format("if ({}) {{\n{}  {};\n}}\n", condition.text, last.text, way.first),
          [=](Machine& machine) {
            const Lanes leaving = where(condition, machine);
            const Lanes staying = machine.active & ~leaving;
            const Lanes left = run(last, machine, leaving);
            machine.*way.second |= left;
            machine.active = staying;
          }};
}

// Small enough for a compiler to merge the two conditions.
Statement ControlFlow::guarded_exit(Place place) {
  ++place.depth;
  const Expression condition = expressions_.condition(0, random_.percent(setting_.uniform_percent));
  return conditional(condition, sequence({exit(place)}, "  "), {});
}

Statement ControlFlow::branch(Place place) {
  ++place.depth;
  place.converged = false;
  const Expression condition = expressions_.condition(2, random_.percent(setting_.uniform_percent));
  const Statement yes = block(place, random_.between(1, 4));
  const Statement no = random_.percent(50) ? block(place, random_.between(1, 4)) : Statement{};
  return conditional(condition, yes, no);
}

Statement ControlFlow::loop(Place place, bool stirs) {
  // A loop that the whole workgroup goes round together may have barriers.
  const bool together = place.converged && random_.percent(25);
  place = {place.depth + 1, place.loops + 1, together,
           !together,       !together,       place.can_return && !together};
  const Expression last = together ? expressions_.constant_index(4) : expressions_.index(4, false);
  const size_t slot = scope_.add_slot();
  scope_.variables.push_back({kUint, fmt::format("i{}", slot), slot, 0, true, true});
  Statement body = block(place, random_.between(2, 6));
  if (stirs) body = sequence({statements_.stir(), body}, "");
  const Expression counter = value_of(scope_.variables.back());
  scope_.variables.pop_back();
  const Expression again =
      apply(kBool, "", {counter, last},
            [](Type, int64_t a, int64_t b, int64_t) -> int64_t { return a <= b; });
  return {fmt::format("for (uint {0} = 0u; {0} <= {1}; {0}++) {{\n{2}}}\n", counter.text, last.text,
                      body.text),
          [=](Machine& machine) {
            const Lanes outer_broken = std::exchange(machine.broken, {});
            const Lanes outer_continued = machine.continued;
            machine.storage[slot].resize(1);
            for (int64_t round = 0; machine.active.any(); ++round) {
              machine.storage[slot][0].fill(round);
              const Lanes going = where(again, machine);
              machine.broken |= machine.active & ~going;
              machine.continued = {};
              const Lanes finished = run(body, machine, going);
              machine.active = finished | machine.continued;
            }
            machine.active = std::exchange(machine.broken, outer_broken);
            machine.continued = outer_continued;
          }};
}

Statement ControlFlow::multiway(Place place) {
  place = {place.depth + 1, place.loops, false, true, place.can_continue, place.can_return};
  const Expression selector =
      masked(expressions_.make(kUint, 1, random_.percent(setting_.uniform_percent)), 4);
  struct Case {
    unsigned label;
    Statement body;
    bool breaks;
  };
  const unsigned count = random_.between(2, 4);
  const unsigned first_label = random_.below(4);
  const unsigned fallback = random_.below(count + 1);
  std::vector<Case> cases;
  std::string text = fmt::format("switch ({}) {{\n", selector.text);
  for (unsigned i = 0; i < count; ++i) {
    const Case& added = cases.emplace_back(
        Case{(first_label + i) % 4, block(place, random_.between(1, 2)), random_.percent(70)});
    text += fmt::format("{}: {{\n{}{}}}\n",
                        i == fallback ? "default" : fmt::format("case {}u", added.label),
                        added.body.text, added.breaks ? "  break;\n" : "");
  }
  return {text + "}\n", [=](Machine& machine) {
            const Component which = selector.evaluate(machine)[0];
            std::vector<Lanes> entering(count + 1);
            for (unsigned lane = 0; lane < kInvocations; ++lane) {
              const unsigned position = (which[lane] + 4 - first_label) % 4;
              entering[position < count ? position : fallback][lane] = machine.active[lane];
            }
            const Lanes outer_broken = std::exchange(machine.broken, entering[count]);
            Lanes falling;
            for (unsigned i = 0; i < count; ++i) {
              falling = run(cases[i].body, machine, falling | entering[i]);
              if (cases[i].breaks) machine.broken |= std::exchange(falling, {});
            }
            machine.active = falling | std::exchange(machine.broken, outer_broken);
          }};
}

Statement ControlFlow::statement(const Place& place) {
  --budget_;
  if (budget_ <= 0 || place.depth >= kMaxDepth || !random_.percent(nesting_percent_))
    return statements_.any(place.converged && !has_left_, place.loops != 0);
  const unsigned kind = random_.below(10);
  if (kind <= 2 && (place.can_break || (place.can_return && kind == 0)))
    return random_.percent(30) ? guarded_exit(place) : exit(place);
  if (kind <= 5 && place.loops < kMaxLoops) return loop(place);
  return kind == 6 ? multiway(place) : branch(place);
}

Statement ControlFlow::block(const Place& place, unsigned count) {
  const size_t outer = scope_.variables.size();
  std::vector<Statement> statements;
  while (statements.size() < count) statements.push_back(statement(place));
  for (size_t i = outer; i < scope_.variables.size(); ++i)
    statements.push_back(Statements::fold(scope_.variables[i]));
  scope_.variables.resize(outer);
  return sequence(std::move(statements), "  ");
}

Statement ControlFlow::body() {
  nesting_percent_ = random_.pick(std::array{5u, 25u, 40u});
  budget_ = random_.between(6, 30);
  std::vector<Statement> statements;
  unsigned count = random_.between(3, random_.percent(25) ? 30 : 10);
  if (setting_.is_crowded) count = random_.between(40, 200);
  for (; count != 0; --count) {
    statements.push_back(!scope_.variables.empty() && random_.percent(6)
                             ? statements_.array_declaration()
                             : statements_.declaration());
  }
  if (setting_.is_crowded) statements.push_back(loop({}, true));
  while (budget_ > 0) statements.push_back(statement({}));
  for (const Variable& variable : scope_.variables)
    statements.push_back(Statements::fold(variable));

  const Statement all = sequence(std::move(statements), "  ");
  return {all.text, [execute = all.execute, slots = scope_.slots](Machine& machine) {
            machine.storage.resize(slots);
            execute(machine);
          }};
}

}  // namespace

Statement make_body(Random& random, const Setting& setting) {
  const unsigned depth = random.between(1, 3);
  return ControlFlow(random, setting, setting.is_crowded ? 1 : depth).body();
}

}  // namespace lockstep::harness::fuzz
