// A loop that starts with a test which its first turn is known to pass has that test moved to its
// end, where the test and the back edge make one branch. If it is short, reads memory and
// has a known length, each turn then does the work of several, so that their loads overlap.
#include "compiler/ir/range.h"
#include "compiler/opt/cost.h"
#include "compiler/opt/passes.h"
#include "compiler/opt/rewriter.h"
#include "support/bits.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;

constexpr unsigned kMaxTestCost = 4;
constexpr unsigned kMaxCopies = 4;
constexpr unsigned kMaxCopiedCost = 128;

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

  // For `i = first; i < limit; i += step` with constants; otherwise 1, which divides by nothing.
  uint64_t count_turns(Value head, Value test) const {
    for (Value counter = result(head, 1); old.op(counter) == Op::kPhi; ++counter.index) {
      const auto limit = counter_limit(old, old.operand(test, 0), counter);
      const auto first = old.constant(old.operand(counter, 0));
      const SplitOffset step = split_offset(old, old.operand(counter, 1));
      if (limit && first && *first < *limit && step.base == counter && step.constant > 0 &&
          step.constant < *limit) {
        return divide_up(*limit - *first, step.constant);
      }
    }
    return 1;
  }

  unsigned choose_copies(Value head, Value test) const {
    unsigned cost = 0;
    bool loads = false;
    for (Value at = result(test, 1); at != partner(head); ++at.index) {
      if (old.op(at) == Op::kLoop || old.op(at) == Op::kBreak || old.op(at) == Op::kBarrier)
        return 1;
      cost += cost_of(old, at);
      loads |= old.op(at) >= Op::kLoadUniform && old.op(at) <= Op::kLoadShared;
    }
    if (!loads || (old[head].flags & kDontUnroll) != 0) return 1;
    const uint64_t turns = count_turns(head, test);
    unsigned copies = kMaxCopies;
    while (copies > 1 && (turns % copies != 0 || cost * copies > kMaxCopiedCost)) copies /= 2;
    return copies;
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
    std::vector<Value> back;
    for (unsigned copies = choose_copies(head, test); copies > 0; --copies) {
      replace_phis(head, back);
      visit_range(head.index + 1, test.index);
      visit_range(test.index + 1, partner(head).index);
      if (!reachable) return {};
      back = edge_values(head, 1);
    }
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
