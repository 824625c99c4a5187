#include <algorithm>
#include <utility>

#include "compiler/gen/lower.h"
#include "compiler/opt/passes.h"
#include "compiler/opt/rewriter.h"

namespace lockstep::compiler::gen {
namespace {

using ir::Op;
using ir::Value;

// Terminated lanes run on as helpers, and could keep a loop going for ever. These are the loops
// that they may hold up: a uniform one ends as it would without them.
std::vector<bool> find_loops_to_leave(const ir::Shader& shader) {
  std::vector<bool> leave(shader.size());
  std::vector<Value> loops;
  bool terminated = false;
  for (Value at(0); at.index < shader.size(); ++at.index) {
    const Op op = shader.op(at);
    if (op == Op::kLoop) loops.push_back(at);
    if (op == Op::kTerminate && !loops.empty()) leave[loops.back().index] = true;
    terminated |= op == Op::kTerminate;
    if (op != Op::kEndLoop) continue;
    const Value loop = loops.back();
    loops.pop_back();
    if (terminated && shader[loop].divergent()) leave[loop.index] = true;
    if (leave[loop.index] && !loops.empty()) leave[loops.back().index] = true;
  }
  return leave;
}

class LoopLeaving : public opt::Rewriter {
 public:
  LoopLeaving(ir::Shader& shader, std::vector<bool> leave)
      : Rewriter(shader), leave_(std::move(leave)) {}

 private:
  std::vector<Value> visit_body(Value loop) override {
    std::vector<Value> back = Rewriter::visit_body(loop);
    if (leave_[loop.index] && reachable)
      emit_undefined_break(loop, b.emit(Op::kTargetEffect, 1, {}, kIsTerminated));
    return back;
  }

  const std::vector<bool> leave_;
};

}  // namespace

void lower_helpers(ir::Shader& shader) {
  if (!ir::contains(shader, Op::kTerminate)) return;
  opt::analyze_divergence(shader);
  std::vector<bool> leave = find_loops_to_leave(shader);
  if (std::ranges::count(leave, true) != 0) LoopLeaving(shader, std::move(leave)).run();
}

}  // namespace lockstep::compiler::gen
