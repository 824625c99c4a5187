#include "compiler/gen/lower.h"

#include "compiler/gen/program.h"

namespace lockstep::compiler::gen {
namespace {

using ir::Op;

unsigned api_subgroup_size(const ir::ShaderInfo& info, const PipelineState& state) {
  const bool required = info.stage == isa::Stage::kCompute && state.required_subgroup_size != 0;
  return required ? state.required_subgroup_size : kSubgroupSize;
}

}  // namespace

opt::Capabilities capabilities(isa::Target target, const ir::ShaderInfo& info,
                               const PipelineState& state) {
  using enum Op;
  opt::Capabilities able{
      .lacks = {kUExtract, kIExtract, kInsert, kFDiv, kFSign, kLdexp, kFrexpMant, kFrexpExp,
                kF2FTowardZero, kElect, kVoteAny, kVoteAll, kDdyFine, kBarycentricAtOffset},
      .native16 = {kIAdd,  kISub,   kIMul,  kINeg,   kIAbs,       kIMin,   kIMax, kUMin, kUMax,
                   kAnd,   kOr,     kXor,   kNot,    kSelect,     kIEq,    kINe,  kILt,  kIGe,
                   kULt,   kUGe,    kFAdd,  kFMul,   kFFma,       kFNeg,   kFAbs, kFSat, kFMin,
                   kFMax,  kFFloor, kFCeil, kFTrunc, kFRoundEven, kFFract, kFRcp, kFRsq, kFSqrt,
                   kFExp2, kFLog2,  kFEq,   kFNe,    kFLt,        kFGe,    kPack, kHigh},
      .native64 = {kIAdd, kISub, kINeg,   kIAbs, kIMin, kIMax, kUMin, kUMax, kAnd,  kOr,
                   kXor,  kNot,  kSelect, kShl,  kUShr, kIShr, kIEq,  kINe,  kILt,  kIGe,
                   kULt,  kUGe,  kFAdd,   kFMul, kFFma, kFNeg, kFAbs, kFSat, kFMin, kFMax,
                   kFEq,  kFNe,  kFLt,    kFGe,  kZext, kSext, kF2I,  kF2U,  kI2F,  kU2F},
      .subgroup_size = api_subgroup_size(info, state),
      .max_uniform_bytes = 64,
      .max_private_bytes = 4,
  };
  const isa::gen::Model& model = isa::gen::model(target);
  if (!model.has(isa::gen::Type::kQ)) able.native64 = {};
  if (!model.has_power) able.lacks.insert(kFPow);
  return able;
}

// Selection clamps the indices of private arrays, and predicates terminated pixels off a load from
// memory at an address for each lane. A thread without a live pixel has ended.
bool needs_guard(const AccessAfterDiscard& access) {
  if (access.op == Op::kLoadPrivate || access.op == Op::kStorePrivate) return false;
  if (access.divergent_descriptor) return true;
  if (!access.divergent_address) return access.in_branch;
  const bool reads_image = access.op == Op::kFetch || access.op == Op::kImageLoad;
  return reads_image || access.after_demote || (access.in_branch && access.computed_descriptor);
}

void lower(ir::Shader& shader, const StageContext& context) {
  lower_resources(shader, context);
  if (shader.info.stage != isa::Stage::kFragment) return;
  lower_alpha_to_coverage(shader, context.state);
  lower_helpers(shader);
}

}  // namespace lockstep::compiler::gen
