#include "compiler/adreno/preamble.h"

#include <algorithm>

#include "compiler/adreno/constant_file.h"
#include "compiler/common/queries.h"
#include "compiler/common/system_values.h"

namespace lockstep::compiler::adreno {
namespace {

using ir::Op;
using Role = PreamblePlan::Role;

// A preamble has to earn its own three instructions, its stores and its wait.
constexpr unsigned kMinSavedWork = 2;
constexpr unsigned kLoopWeight = 8;  // Also that of a load.
constexpr unsigned kMaxArithmeticResults = ConstantFile::kMaxPreambleWords * 3 / 4;

// A load whose address is computed may be out of bounds unless the shader would always run it.
Role role_of_load(const ir::Shader& shader, ir::Value at, const std::vector<Role>& roles,
                  bool is_certain) {
  const ir::Values operands = shader.operands(at);
  const auto is_invariant = [&](ir::Value operand) {
    return shader.is_constant(operand) || roles[operand.index] != PreamblePlan::kBody;
  };
  if (shader.bits(at) != 32 || !std::ranges::all_of(operands, is_invariant))
    return PreamblePlan::kBody;
  const bool is_uniform = shader.op(at) == Op::kLoadPush || shader.op(at) == Op::kLoadUniform;
  const bool is_known_buffer =
      operands.size() == 1 || shader.is_constant(shader.operand(operands[0], 0));
  if (is_uniform && is_known_buffer && shader.is_constant(operands.back()))
    return PreamblePlan::kAnywhere;
  const bool never_changes = is_uniform || shader[at].as<ir::Memory>().access == ir::kReadOnly;
  return is_certain && never_changes ? PreamblePlan::kHoisted : PreamblePlan::kBody;
}

Role role_of(const ir::Shader& shader, ir::Value at, const std::vector<Role>& roles,
             bool is_certain) {
  const ir::Instruction& instruction = shader[at];
  const ir::Values operands = shader.operands(at);
  const auto is_constant = [&](ir::Value operand) { return shader.is_constant(operand); };
  switch (instruction.op) {
    case Op::kConst: return PreamblePlan::kAnywhere;
    case Op::kResult: return roles[shader.producer(at).index];
    case Op::kDescriptor:
      return roles[operands[0].index] != PreamblePlan::kBody || is_constant(operands[0])
                 ? PreamblePlan::kAnywhere
                 : PreamblePlan::kBody;
    case Op::kSystem:
      return parameter_for(instruction.as<ir::System>()) ? PreamblePlan::kAnywhere
                                                         : PreamblePlan::kBody;
    case Op::kLoadPush:
    case Op::kLoadUniform:
    case Op::kLoadBuffer: return role_of_load(shader, at, roles, is_certain);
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
  unsigned depth = 0;
  unsigned loop_depth = 0;
  bool may_have_left = false;
  for (ir::Value at(0); at.index < shader.size(); ++at.index) {
    const Op op = shader.op(at);
    if (op == Op::kLoop || op == Op::kIf) ++depth;
    if (op == Op::kEndLoop || op == Op::kEndIf) --depth;
    if (op == Op::kLoop) ++loop_depth;
    if (op == Op::kEndLoop) --loop_depth;
    may_have_left |= is_discard(op);
    plan.roles[at.index] = role_of(shader, at, plan.roles, depth == 0 && !may_have_left);
    if (plan.is_hoisted(at))
      saved_work += loop_depth != 0 || !ir::has(op, ir::kArithmetic) ? kLoopWeight : 1;
  }
  if (saved_work < kMinSavedWork) return {};

  std::vector<uint8_t> read_by_body(shader.size());
  for (ir::Value at(0); at.index < shader.size(); ++at.index) {
    if (plan.roles[at.index] != PreamblePlan::kBody) continue;
    for (const ir::Value operand : shader.operands(at)) read_by_body[operand.index] = 1;
  }
  for (ir::Value at(shader.size()); at.index-- > 0;) {
    if (read_by_body[at.index] == 0 || plan.roles[at.index] == PreamblePlan::kBody) continue;
    const bool is_load = !ir::has(shader.op(at), ir::kArithmetic);
    if (plan.is_hoisted(at) &&
        (is_load || (!is_modifier(shader.op(at)) && plan.results.size() < kMaxArithmeticResults))) {
      plan.results.push_back(at);
      continue;
    }
    plan.roles[at.index] = PreamblePlan::kAnywhere;
    for (const ir::Value operand : shader.operands(at)) read_by_body[operand.index] = 1;
  }
  if (plan.results.empty() || plan.results.size() > ConstantFile::kMaxPreambleWords) return {};
  std::ranges::reverse(plan.results);
  return plan;
}

}  // namespace lockstep::compiler::adreno
