#include "compiler/gcn/lower.h"

#include "compiler/gcn/alu_table.h"

namespace lockstep::compiler::gcn {
namespace {

using ir::Op;

opt::Capabilities make_capabilities() {
  opt::Capabilities capabilities{
      .lacks = {Op::kIDiv, Op::kUDiv, Op::kURem, Op::kIAbs, Op::kInsert, Op::kFDiv, Op::kFSign,
                Op::kFPow, Op::kFSin, Op::kFCos, Op::kElect, Op::kBarycentricAtOffset},
      .native16 = {Op::kINeg, Op::kFNeg, Op::kFAbs, Op::kFSat, Op::kPack, Op::kHigh},
      .native64 = {Op::kIAdd, Op::kISub, Op::kFNeg, Op::kFAbs, Op::kFSat},
      .has_umul24 = true,
      .has_int64_atomics = true,
      .max_uniform_bytes = 64};
  for (unsigned index = 0; index < ir::kOpCount; ++index) {
    const auto op = static_cast<Op>(index);
    // A conversion's row is by its operand, and says nothing of 64-bit results.
    if (op == Op::kF2I || op == Op::kF2U) continue;
    if (alu_row(op).vector16 != kNoOpcode) capabilities.native16.insert(op);
    if (alu_row(op).vector64 != kNoOpcode) capabilities.native64.insert(op);
  }
  return capabilities;
}

}  // namespace

opt::Capabilities capabilities(isa::Target, const ir::ShaderInfo& /*info*/,
                               const PipelineState& /*state*/) {
  static const opt::Capabilities kCapabilities = make_capabilities();
  return kCapabilities;
}

// After the last derivative, discarded pixels have left EXEC. A wave without a live one has ended.
bool needs_guard(const AccessAfterDiscard& access) {
  return access.before_derivative &&
         (access.in_branch || access.divergent_descriptor || access.divergent_address);
}

void lower(ir::Shader& shader, const StageContext& context) {
  lower_resources(shader, context);
  if (shader.info.stage == isa::Stage::kFragment) lower_helpers(shader);
}

}  // namespace lockstep::compiler::gcn
