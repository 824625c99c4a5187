#include "compiler/adreno/lower.h"

#include <algorithm>

#include "compiler/adreno/constant_file.h"
#include "compiler/opt/lower/expander.h"
#include "compiler/opt/lower/lower_subgroup.h"
#include "compiler/opt/rewriter.h"
#include "isa/adreno/descriptors.h"

namespace lockstep::compiler::adreno {
namespace {

using ir::Op;
using ir::Value;

const BindingLayout& layout_of(const ir::Shader& shader, Value descriptor,
                               const PipelineLayout& layout) {
  const auto binding = shader[descriptor].as<ir::Binding>();
  return layout.at(binding.set, binding.binding);
}

bool needs_lowering(const ir::Shader& shader, Value at, const PipelineLayout& layout) {
  switch (shader.op(at)) {
    case Op::kLoadUniform:
      return layout_of(shader, shader.operand(at, 0), layout).kind ==
             DescriptorKind::kInlineUniformBlock;
    case Op::kReduce:
    case Op::kInclusiveScan:
    case Op::kExclusiveScan: {
      const auto reduction = shader[at].as<ir::Reduction>();
      return reduction.cluster != 0 || reduction.op == Op::kIMul;
    }
    default: return false;
  }
}

class Lowering : public opt::Rewriter {
 public:
  Lowering(ir::Shader& shader, const StageContext& context)
      : Rewriter(shader),
        layout_(context.layout),
        without_scans_(capabilities(context.target, shader.info, context.state)) {
    without_scans_.lacks = {Op::kReduce, Op::kInclusiveScan, Op::kExclusiveScan};
  }

 private:
  void visit(Value at, ir::Values operands) override {
    if (!needs_lowering(old, at, layout_)) {
      copy(at, operands);
    } else if (old.op(at) == Op::kLoadUniform) {
      const Value block = old.operand(at, 0);
      const Value offset = b.alu_imm(Op::kIAdd, operands[1], layout_of(old, block, layout_).offset);
      const Value address = in_base(old[block].as<ir::Binding>().set, offset);
      replace_results(
          at, b.emit(Op::kLoadGlobal, old.bits(at), {address}, old[at].immediate, old[at].results));
    } else {
      opt::Expander expander(b, without_scans_);
      replace(at, opt::lower_subgroup(expander, old[at], operands));
    }
  }

  Value in_base(unsigned base, Value offset) {
    const Value low = b.emit(Op::kTargetPure, 32, {}, kBaseAddresses + 2 * base);
    const Value high = b.emit(Op::kTargetPure, 32, {}, kBaseAddresses + 2 * base + 1);
    // No set crosses a multiple of 4 GiB.
    return b.alu(Op::kPack, b.alu(Op::kIAdd, low, offset), high);
  }

  const PipelineLayout& layout_;
  opt::Capabilities without_scans_;
};

}  // namespace

opt::Capabilities capabilities(isa::Target, const ir::ShaderInfo& /*info*/,
                               const PipelineState& /*state*/) {
  return {
      .lacks = {Op::kIMulHigh, Op::kUMulHigh, Op::kIDiv, Op::kUDiv, Op::kURem, Op::kUExtract,
                Op::kIExtract, Op::kInsert, Op::kFDiv, Op::kFFract, Op::kFPow, Op::kLdexp,
                Op::kFrexpMant, Op::kFrexpExp, Op::kFSin, Op::kFCos, Op::kShuffle,
                Op::kBarycentricAtOffset},
      .native16 = {Op::kIAdd, Op::kISub,   Op::kIMul,  Op::kINeg,   Op::kIAbs,       Op::kIMin,
                   Op::kIMax, Op::kUMin,   Op::kUMax,  Op::kAnd,    Op::kOr,         Op::kXor,
                   Op::kNot,  Op::kSelect, Op::kShl,   Op::kUShr,   Op::kIShr,       Op::kFAdd,
                   Op::kFMul, Op::kFFma,   Op::kFNeg,  Op::kFAbs,   Op::kFSat,       Op::kFSign,
                   Op::kFMin, Op::kFMax,   Op::kFCeil, Op::kFFloor, Op::kFRoundEven, Op::kFTrunc,
                   Op::kFRcp, Op::kFRsq,   Op::kFSqrt, Op::kFExp2,  Op::kFLog2,      Op::kIEq,
                   Op::kINe,  Op::kILt,    Op::kIGe,   Op::kULt,    Op::kUGe,        Op::kFEq,
                   Op::kFNe,  Op::kFLt,    Op::kFGe},
      .has_subgroup_id = false,
      .has_divergent_descriptors = true,
      .has_umul24 = true,
  };
}

// The chip knows which pixels were killed, and bounds what they read. It trusts their descriptors.
bool needs_guard(const AccessAfterDiscard& access) {
  return access.computed_descriptor || (access.in_branch && !access.divergent_address);
}

void lower(ir::Shader& shader, const StageContext& context) {
  for (Value at(0); at.index < shader.size(); ++at.index) {
    if (needs_lowering(shader, at, context.layout)) return Lowering(shader, context).run();
  }
}

}  // namespace lockstep::compiler::adreno
