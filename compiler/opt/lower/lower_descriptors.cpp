#include <algorithm>

#include "compiler/opt/passes.h"
#include "compiler/opt/rewriter.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;

class DescriptorLowering : public Rewriter {
 public:
  DescriptorLowering(Shader& shader, const Capabilities& capabilities)
      : Rewriter(shader), needs_loops_(!capabilities.has_divergent_descriptors) {}

 private:
  bool is_divergent_descriptor(Value old_value) const {
    return old.op(old_value) == Op::kDescriptor && old[old_value].divergent();
  }

  void visit(Value at, Values operands) override {
    const Instruction& instruction = old[at];
    if (instruction.op == Op::kDescriptor && !instruction.divergent()) {
      // The index is promised to be uniform, though it may not be known to be.
      const bool known = !old[old.operand(at, 0)].divergent();
      const Value index = known ? operands[0] : b.emit(Op::kReadFirst, 32, operands);
      replace(at, b.descriptor(instruction.as<Binding>(), index));
    } else if (needs_loops_ && std::ranges::any_of(old.operands(at), [&](Value operand) {
                 return is_divergent_descriptor(operand);
               })) {
      loop_over_descriptors(at, {operands.begin(), operands.end()});
    } else {
      copy(at, operands);
    }
  }

  // Each turn serves the lanes that have the same descriptors as the first of those left.
  void loop_over_descriptors(Value at, std::vector<Value> operands) {
    const Instruction& access = old[at];
    b.begin_loop(kDontUnroll);
    Value matches = b.boolean(true);
    for (unsigned n = 0; n < operands.size(); ++n) {
      if (!is_divergent_descriptor(old.operand(at, n))) continue;
      const Value index = next.operand(operands[n], 0);
      const Value first = b.emit(Op::kReadFirst, 32, {index});
      matches = b.alu(Op::kAnd, matches, b.alu(Op::kIEq, index, first));
      operands[n] = b.descriptor(next[operands[n]].as<Binding>(), first);
    }
    b.begin_if(matches);
    const Value served = copy(at, operands);
    b.break_if(b.boolean(true));
    b.end_if();
    b.end_loop();
    for (unsigned n = 0; n < access.results; ++n) {
      replace(result(at, n), b.phi(access.bits, std::array{result(served, n)}));
    }
  }

  const bool needs_loops_;
};

}  // namespace

bool lower_descriptors(Shader& shader, const Capabilities& capabilities) {
  const bool any_indexed = std::ranges::any_of(shader.instructions, [&](const Instruction& each) {
    return each.op == Op::kDescriptor && !shader.is_constant(shader.operands(each)[0]);
  });
  if (!any_indexed) return false;
  analyze_divergence(shader);
  DescriptorLowering(shader, capabilities).run();
  return true;
}

}  // namespace lockstep::compiler::opt
