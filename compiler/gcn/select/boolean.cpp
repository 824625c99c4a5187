#include "compiler/gcn/select/boolean.h"

#include "compiler/gcn/alu_table.h"
#include "isa/gcn/relations.h"

namespace lockstep::compiler::gcn {

using enum Opcode;
using ir::Op;

std::optional<ScalarCondition> Booleans::scalar_compare(Value value) {
  const Op op = shader.op(value);
  if (op == Op::kNot) {
    auto inner = scalar_compare(shader.operand(value, 0));
    if (inner) inner->inverted = !inner->inverted;
    return inner;
  }
  if (!ir::has(op, ir::kCompares) || !v_.runs_on_scalar_unit(value)) return std::nullopt;
  const Opcode compare = alu_row(op).scalar(shader.bits(shader.operand(value, 0)));
  if (compare == kNoOpcode) return std::nullopt;
  const Operand a = v_.get(value, 0);
  const Operand second = v_.get(value, 1);
  return ScalarCondition{compare, second.is_constant() ? e_.to_sgpr(a) : a, second};
}

ScalarCondition Booleans::scalar_condition(Value value) {
  if (const auto compare = scalar_compare(value)) return *compare;
  if (shader.op(value) != Op::kNot) return {s_cmp_lg_u64, v_.get(value), kNoLanes};
  return {s_cmp_lg_u64, v_.get(value, 0), kNoLanes, true};
}

Operand Booleans::select_compare(Value at, bool negated) {
  if (const auto compare = scalar_compare(at); compare && !negated) {
    return e_.scalar_select(*compare, kLaneMask, kAllLanes, kNoLanes);
  }
  const ir::Values operands = shader.operands(at);
  Opcode opcode = alu_row(shader.op(at)).vector(shader.bits(operands[0]));
  const hw::OpcodeInfo& row = hw::info(opcode);
  if (negated) opcode = hw::relation_of(opcode)->inverse;
  return e_.vector(opcode, 0,
                   {v_.source(operands[0], row.src[0]), v_.source(operands[1], row.src[0])});
}

Operand Booleans::select_logic(Value at) {
  const Op op = shader.op(at);
  const bool uniform = !shader[at].divergent();
  Value x = shader.operand(at, 0);
  if (op == Op::kNot) {
    if (const auto compare = scalar_compare(at)) {
      return e_.scalar_select(*compare, kLaneMask, kAllLanes, kNoLanes);
    }
    if (ir::has(shader.op(x), ir::kCompares) && use_counts[x.index] == 1)
      return select_compare(x, true);
    return e_.mask(s_andn2_b64, kExec, v_.get(x));
  }
  Value y = shader.operand(at, 1);
  if (op == Op::kXor) {
    const Operand differs = e_.mask(s_xor_b64, v_.get(x), v_.get(y));
    return uniform ? e_.mask(s_and_b64, differs, kExec) : differs;
  }
  if (shader.op(x) == Op::kNot) std::swap(x, y);
  if (shader.op(y) == Op::kNot && !uniform) {
    return e_.mask(op == Op::kAnd ? s_andn2_b64 : s_orn2_b64, v_.get(x), v_.get(y, 0));
  }
  return e_.mask(op == Op::kAnd ? s_and_b64 : s_or_b64, v_.get(x), v_.get(y));
}

Operand Booleans::select_select(Value at) {
  const Value condition = shader.operand(at, 0);
  const bool is_boolean = shader.bits(at) == 1;
  if (is_boolean ? !shader[condition].divergent() : v_.runs_on_scalar_unit(at)) {
    return e_.scalar_select(scalar_condition(condition), is_boolean ? kLaneMask : sgprs(4),
                            v_.get(at, 1), v_.get(at, 2));
  }
  if (is_boolean) {
    const Operand chosen = e_.mask(s_and_b64, v_.get(at, 1), v_.get(condition));
    return e_.mask(s_or_b64, chosen, e_.mask(s_andn2_b64, v_.get(at, 2), v_.get(condition)));
  }
  const auto choice = [&](unsigned n) { return v_.source(shader.operand(at, n), hw::Type::kF32); };
  return e_.vector(v_cndmask_b32, 4, {choice(2), choice(1), v_.get(condition)});
}

}  // namespace lockstep::compiler::gcn
