// Edits in place: an fadd becomes an ffma, and the fmul is left for remove_dead_code.
#include "compiler/opt/passes.h"

namespace lockstep::compiler::opt {

using namespace ir;

void fuse_multiply_adds(Shader& shader, const Capabilities& capabilities) {
  // A product is fused only if it then goes away: every use must be an addition.
  struct Uses {
    uint32_t count = 0;
    bool other = false;
  };
  std::vector<Uses> uses(shader.size());
  for (const Instruction& instruction : shader.instructions) {
    const bool adds = instruction.op == Op::kFAdd && !instruction.precise();
    for (const Value operand : shader.operands(instruction)) {
      ++uses[operand.index].count;
      uses[operand.index].other |= !adds;
    }
  }
  const auto is_fusible = [&](Value value) {
    return shader.op(value) == Op::kFMul && !shader[value].precise() && !uses[value.index].other;
  };
  for (Instruction& sum : shader.instructions) {
    if (sum.op != Op::kFAdd || !capabilities.is_native(Op::kFFma, sum.bits, sum.bits)) continue;
    Value product = shader.operands(sum)[1];
    Value addend = shader.operands(sum)[0];
    if (is_fusible(addend) &&
        (!is_fusible(product) || uses[addend.index].count < uses[product.index].count)) {
      std::swap(product, addend);
    }
    if (!is_fusible(product) || product == addend) continue;
    // No chip takes two constants at once, so this pays only for a product with one use.
    const bool has_two_constants =
        shader.is_constant(addend) && shader.is_constant(shader.operand(product, 1));
    if (has_two_constants && uses[product.index].count > 1) continue;
    sum.op = Op::kFFma;
    sum.first_operand = static_cast<uint32_t>(shader.operand_pool.size());
    sum.operand_count = 3;
    shader.operand_pool.insert(shader.operand_pool.end(),
                               {shader.operand(product, 0), shader.operand(product, 1), addend});
  }
}

}  // namespace lockstep::compiler::opt
