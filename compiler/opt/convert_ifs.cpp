// Both sides of a small if run for all lanes. Its phis become selects, and a break or discard in it
// takes the if's condition into its own.
#include <utility>

#include "compiler/opt/cost.h"
#include "compiler/opt/passes.h"
#include "compiler/opt/rewriter.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;

constexpr unsigned kMaxCost = 12;
// A wave runs only one side of a uniform branch, and the branch costs the vector units next to
// nothing. So it stays if that saves more than this.
constexpr unsigned kMaxUniformWaste = 4;
constexpr unsigned kMaxLength = 96;  // Bounds the search, since some instructions are free.

bool takes_condition(Op op) {
  return op == Op::kBreak || op == Op::kDemote || op == Op::kTerminate;
}

bool is_convertible(const Shader& shader, Value marker) {
  unsigned cost = 0;
  unsigned depth = 0;
  for (Value at = marker; at.index < marker.index + kMaxLength && cost <= kMaxCost; ++at.index) {
    const Op op = shader.op(at);
    if (op == Op::kIf) {
      ++depth;
    } else if (op == Op::kEndIf) {
      if (--depth == 0) return true;
    } else if (op == Op::kPhi) {
      ++cost;
    } else if (can_speculate(shader, at) || takes_condition(op)) {
      cost += cost_of(shader, at);
    } else if (op != Op::kElse) {
      return false;
    }
  }
  return false;
}

// The vector work that converting a uniform if adds: its selects, and one side of the two. An if
// that gives only a condition is part of a test, and is taken to go the long way.
unsigned waste(const Shader& analyzed, Value marker, Value end) {
  unsigned selects = 0;
  for (unsigned n = count_phis(analyzed, end); n != 0; --n) {
    const Instruction& phi = analyzed[result(end, n)];
    selects += phi.divergent() && phi.bits != 1 ? 1 : 0;
  }
  if (selects == 0) return 0;
  unsigned sides = 0;
  for (Value at = marker; at.index < end.index; ++at.index) {
    if (!analyzed[at].divergent() || has(analyzed.op(at), kControl)) continue;
    sides += analyzed.op(at) == Op::kPhi ? 1 : cost_of(analyzed, at);
  }
  return selects + (sides + 1) / 2;
}

// By instruction. Empty if there is no if to convert.
std::vector<bool> choose_ifs(const Shader& shader) {
  std::vector<bool> chosen;
  std::optional<Shader> analyzed;
  std::vector<Value> partners;
  for (Value at(0); at.index < shader.size(); ++at.index) {
    if (shader.op(at) != Op::kIf || !is_convertible(shader, at)) continue;
    if (!analyzed) {
      analyze_divergence(analyzed.emplace(shader));
      partners = match_markers(shader);
    }
    const Value end = partners[partners[at.index].index];
    if (!(*analyzed)[at].divergent() && waste(*analyzed, at, end) > kMaxUniformWaste) continue;
    chosen.resize(shader.size());
    chosen[at.index] = true;
  }
  return chosen;
}

class IfConversion : public Rewriter {
 public:
  IfConversion(Shader& shader, std::vector<bool> chosen)
      : Rewriter(shader), chosen_(std::move(chosen)) {}

 private:
  void visit_if(Value at) override {
    const Value condition = mapped(old.operand(at, 0));
    if (!predicate_ && (next.is_constant(condition) || !chosen_[at.index])) {
      return Rewriter::visit_if(at);
    }
    const Value middle = partner(at);
    const Value end = partner(middle);
    const Value outer = predicate_;
    predicate_ = guard(condition);
    visit_range(at.index + 1, middle.index);
    predicate_ = outer;
    predicate_ = guard(b.alu(Op::kNot, condition));
    visit_range(middle.index + 1, end.index);
    predicate_ = outer;
    if (!reachable) return;
    std::vector<Value> merged = edge_values(end, 0);
    const std::vector<Value> from_else = edge_values(end, 1);
    for (size_t p = 0; p < merged.size(); ++p)
      merged[p] = b.select(condition, merged[p], from_else[p]);
    replace_phis(end, merged);
  }

  void visit_break(Value at) override { emit_break(at, guard(mapped(old.operand(at, 0)))); }

  void visit(Value at, Values operands) override {
    if (takes_condition(old.op(at))) {
      copy(at, std::array{guard(operands[0])});
    } else {
      copy(at, operands);
    }
  }

  Value guard(Value condition) {
    return predicate_ ? b.alu(Op::kAnd, predicate_, condition) : condition;
  }

  const std::vector<bool> chosen_;
  Value predicate_;  // Inside a converted if: the lanes that would have been here.
};

}  // namespace

bool convert_ifs(Shader& shader) {
  std::vector<bool> chosen = choose_ifs(shader);
  if (chosen.empty()) return false;
  IfConversion(shader, std::move(chosen)).run();
  return true;
}

}  // namespace lockstep::compiler::opt
