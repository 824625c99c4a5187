#include <algorithm>

#include "compiler/gen/lower.h"
#include "compiler/opt/passes.h"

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

}  // namespace

void lower_helpers(ir::Shader& shader) {
  if (!ir::contains(shader, Op::kTerminate)) return;
  opt::analyze_divergence(shader);
  const std::vector<bool> leave = find_loops_to_leave(shader);
  if (std::ranges::count(leave, true) == 0) return;
  const std::vector<Value> partners = ir::match_markers(shader);

  ir::Shader next{shader.info};
  std::vector<Value> moved(shader.size());
  const auto append = [&](ir::Instruction instruction, ir::Values operands) {
    instruction.first_operand = next.operand_pool.size();
    instruction.operand_count = operands.size();
    next.operand_pool.insert(next.operand_pool.end(), operands.begin(), operands.end());
    next.instructions.push_back(instruction);
    return Value(next.size() - 1);
  };
  // Until the last step, operands are old values, and new values get old numbers past the end.
  const auto add = [&](const ir::Instruction& instruction, ir::Values operands) {
    moved.push_back(append(instruction, operands));
    return Value(moved.size() - 1);
  };
  std::array<Value, 65> undefined;  // By width.
  for (const uint8_t bits : {1, 8, 16, 32, 64}) undefined[bits] = add({Op::kUndef, bits, 1}, {});

  bool extends_phis = false;
  for (Value at(0); at.index < shader.size(); ++at.index) {
    const Op op = shader.op(at);
    if (op != Op::kPhi) extends_phis = op == Op::kEndLoop && leave[partners[at.index].index];
    if (extends_phis && op == Op::kEndLoop) {
      const Value terminated =
          add({.op = Op::kTargetEffect, .bits = 1, .results = 1, .immediate = kIsTerminated}, {});
      add({Op::kBreak}, {&terminated, 1});
    }
    moved[at.index] = append(shader[at], shader.operands(at));
    if (extends_phis && op == Op::kPhi) {
      next.operand_pool.push_back(undefined[shader.bits(at)]);
      ++next.instructions.back().operand_count;
    }
  }
  for (Value& operand : next.operand_pool) operand = moved[operand.index];
  shader = std::move(next);
}

}  // namespace lockstep::compiler::gen
