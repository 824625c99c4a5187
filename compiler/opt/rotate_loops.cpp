// A loop that starts with a test which its first turn is known to pass has that test moved to its
// end, where the test and the back edge make one branch.
#include "compiler/opt/cost.h"
#include "compiler/opt/passes.h"
#include "compiler/opt/rewriter.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;

constexpr unsigned kMaxTestCost = 4;

class Rotator : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Value find_test(Value head) const {
    unsigned cost = 0;
    Value at = result(head, count_phis(old, head) + 1);
    for (; can_speculate(old, at) && cost <= kMaxTestCost; ++at.index) cost += cost_of(old, at);
    return old.op(at) == Op::kBreak && cost <= kMaxTestCost ? at : Value();
  }

  // The test's condition if the loop's phis have these values.
  Value condition_with(Value head, Value test, Values phis) {
    replace_phis(head, phis);
    visit_range(head.index + 1, test.index);
    return mapped(old.operand(test, 0));
  }

  void visit_loop(Value head) override {
    const Value test = find_test(head);
    const bool passes =
        test && next.constant(condition_with(head, test, edge_values(head, 0))) == 0;
    test_ = passes ? test : Value();
    Rewriter::visit_loop(head);
  }

  std::vector<Value> visit_body(Value head) override {
    const Value test = test_;
    if (!test) return Rewriter::visit_body(head);
    visit_range(head.index + 1, test.index);
    visit_range(test.index + 1, partner(head).index);
    if (!reachable) return {};
    std::vector<Value> back = edge_values(head, 1);
    emit_break(test, condition_with(head, test, back));
    return back;
  }

  Value test_;  // Of the loop whose body comes next.
};

}  // namespace

bool rotate_loops(Shader& shader) {
  if (!contains(shader, Op::kLoop)) return false;
  Rotator(shader).run();
  return true;
}

}  // namespace lockstep::compiler::opt
