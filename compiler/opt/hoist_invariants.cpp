// Copies what does not change in a loop to just before it. Value numbering then finds that copy
// when the body is built.
#include <algorithm>

#include "compiler/opt/cost.h"
#include "compiler/opt/passes.h"
#include "compiler/opt/rewriter.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;

// Each one holds a register for the length of the loop.
constexpr unsigned kMaxHoistedValues = 24;

class Hoister : public Rewriter {
 public:
  explicit Hoister(Shader& shader) : Rewriter(shader), hoisted_from_(shader.size()) {}

 private:
  void visit_loop(Value head) override {
    unsigned count = 0;
    const Value end = partner(head);
    bool is_sure_to_run = true;
    for (Value at = result(head, 1); at != end && count < kMaxHoistedValues; ++at.index) {
      is_sure_to_run &= !has(old.op(at), kControl | kEffect);
      // What a branch or an inner loop holds may seldom run.
      if (old.op(at) == Op::kIf) at = partner(partner(at));
      if (old.op(at) == Op::kLoop) at = partner(at);
      const Instruction& producer = old[old.producer(at)];
      const bool is_safe = can_speculate(old, at) || (is_sure_to_run && is_pure(producer));
      if (!is_safe || !is_invariant(at, head)) continue;
      visit_range(at.index, at.index + 1);
      hoisted_from_[at.index] = head;
      count += cost_of(old, at) != 0 ? old[at].results : 0;
    }
    Rewriter::visit_loop(head);
  }

  // A compare stays beside its user, since chips have few registers for booleans.
  bool is_invariant(Value at, Value head) const {
    if (old.bits(at) == 1) return false;
    return std::ranges::all_of(old.operands(old.producer(at)), [&](Value operand) {
      return operand < head || is_ubiquitous(old.op(operand)) ||
             hoisted_from_[operand.index] == head;
    });
  }

  std::vector<Value> hoisted_from_;
};

}  // namespace

bool hoist_invariants(Shader& shader) {
  if (!contains(shader, Op::kLoop)) return false;
  Hoister(shader).run();
  return true;
}

}  // namespace lockstep::compiler::opt
