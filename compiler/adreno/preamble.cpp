#include "compiler/adreno/preamble.h"

#include <algorithm>

#include "compiler/adreno/constant_file.h"

namespace lockstep::compiler::adreno {
namespace {

using ir::Op;
using Role = PreamblePlan::Role;

// A preamble has to earn its own three instructions, its stores and its wait.
constexpr unsigned kMinSavedWork = 12;
constexpr unsigned kLoopWeight = 8;

Role role_of(const ir::Shader& shader, ir::Value at, const std::vector<Role>& roles) {
  const ir::Instruction& instruction = shader[at];
  const ir::Values operands = shader.operands(at);
  const auto is_constant = [&](ir::Value operand) { return shader.is_constant(operand); };
  switch (instruction.op) {
    case Op::kConst: return PreamblePlan::kAnywhere;
    case Op::kResult: return roles[shader.producer(at).index];
    case Op::kDescriptor:
    case Op::kLoadPush: return is_constant(operands[0]) ? PreamblePlan::kAnywhere : Role();
    case Op::kLoadUniform: return is_constant(operands[1]) ? roles[operands[0].index] : Role();
    case Op::kBitCount: return PreamblePlan::kBody;  // The preamble has no half registers.
    default: break;
  }
  const auto is_word = [&](ir::Value value) {
    return shader.bits(value) == 32 || shader.bits(value) == 1;
  };
  const auto is_invariant = [&](ir::Value operand) {
    return (is_constant(operand) || roles[operand.index] != PreamblePlan::kBody) &&
           is_word(operand);
  };
  const bool hoists = ir::has(instruction.op, ir::kArithmetic) && is_word(at) &&
                      std::ranges::all_of(operands, is_invariant);
  return hoists ? PreamblePlan::kHoisted : PreamblePlan::kBody;
}

}  // namespace

PreamblePlan plan_preamble(const ir::Shader& shader) {
  PreamblePlan plan;
  plan.roles.resize(shader.size());
  unsigned saved_work = 0;
  unsigned loop_depth = 0;
  for (ir::Value at(0); at.index < shader.size(); ++at.index) {
    if (shader.op(at) == Op::kLoop) ++loop_depth;
    if (shader.op(at) == Op::kEndLoop) --loop_depth;
    plan.roles[at.index] = role_of(shader, at, plan.roles);
    if (plan.is_hoisted(at)) saved_work += loop_depth != 0 ? kLoopWeight : 1;
  }
  if (saved_work < kMinSavedWork) return {};

  std::vector<uint8_t> read_by_body(shader.size());
  for (ir::Value at(0); at.index < shader.size(); ++at.index) {
    if (plan.roles[at.index] != PreamblePlan::kBody) continue;
    for (const ir::Value operand : shader.operands(at)) read_by_body[operand.index] = 1;
  }
  for (ir::Value at(shader.size()); at.index-- > 0;) {
    if (read_by_body[at.index] == 0 || !plan.is_hoisted(at)) continue;
    const bool is_modifier = shader.op(at) == Op::kFNeg || shader.op(at) == Op::kFAbs;
    if (!is_modifier && plan.results.size() < ConstantFile::kMaxPreambleWords) {
      plan.results.push_back(at);
      continue;
    }
    plan.roles[at.index] = PreamblePlan::kAnywhere;
    for (const ir::Value operand : shader.operands(at)) read_by_body[operand.index] = 1;
  }
  if (plan.results.empty()) return {};
  std::ranges::reverse(plan.results);
  return plan;
}

}  // namespace lockstep::compiler::adreno
