// Operations across lanes: votes, shuffles, scans and derivatives.
#include "compiler/gcn/alu_table.h"
#include "compiler/gcn/select/subjects.h"
#include "compiler/ir/evaluate.h"

namespace lockstep::compiler::gcn {

using enum Opcode;
using ir::Op;

namespace {

class Subgroups : mir::SelectorPart {
 public:
  Subgroups(Values& v, Emitter& e) : SelectorPart(v), v_(v), e_(e) {}

  void select_subgroup(Value at) {
    const Op op = shader.op(at);
    const Operand data = v_.get(at, 0);
    switch (op) {
      case Op::kBallot: return v_.bind_results(at, e_.scalar(s_and_b64, data, kExec));
      case Op::kVoteAny:
      case Op::kVoteAll: {
        const bool all = op == Op::kVoteAll;
        const Operand lanes = e_.mask(all ? s_andn2_b64 : s_and_b64, kExec, data);
        return bind(at, e_.scalar_select({s_cmp_lg_u64, lanes, kNoLanes, all}, kLaneMask, kAllLanes,
                                         kNoLanes));
      }
      case Op::kReadFirst:
      case Op::kReadLane:
      case Op::kShuffle:
      case Op::kQuadSwizzle: return bind(at, is_vector(data) ? select_lane_move(at) : data);
      case Op::kReduce:
      case Op::kInclusiveScan:
      case Op::kExclusiveScan: return bind(at, select_reduction(at));
      default: return bind(at, select_derivative(at));
    }
  }

 private:
  Operand select_lane_move(Value at) {
    const Op op = shader.op(at);
    const Operand data = v_.get(at, 0);
    if (op == Op::kQuadSwizzle) return permute_quads(data, shader[at].immediate);
    if (op == Op::kShuffle && shader[shader.operand(at, 1)].divergent()) {
      const Operand byte = e_.vector(v_lshlrev_b32, 4, {Operand::constant(2), v_.get(at, 1)});
      const Operand moved = b.temp(vgprs(4));
      emit(b, ds_bpermute_b32, {moved}, {byte, data});
      if (!e_.model.permutes_half_waves) return moved;
      const Operand across = b.temp(vgprs(4));
      b.emit(kPermuteOtherHalf, {across, b.temp(sgprs(8)).early_clobber(), e_.linear_temp()},
             {byte, data});
      const Operand distance = e_.vector(v_xor_b32, 4, {v_.get(at, 1), e_.lane_index()});
      return e_.vector(
          v_cndmask_b32, 4,
          {across, moved, e_.vector(v_cmp_gt_u32, 0, {Operand::constant(32), distance})});
    }
    const Operand read = b.temp(sgprs(4));
    if (op == Op::kReadFirst) {
      emit(b, v_readfirstlane_b32, {read}, {data});
    } else {
      const Operand lane = e_.to_scalar(v_.get(at, 1));
      emit(b, v_readlane_b32, {read},
           {data, lane.is_constant() ? Operand::constant(lane.bits % hw::kWaveSize) : lane});
    }
    return read;
  }

  Operand permute_quads(const Operand& data, uint16_t pattern) {
    return e_.vector(v_mov_b32, 4, {data}, {.imm = pattern, .dpp = true});
  }

  Operand select_derivative(Value at) {
    using hw::Dpp;
    struct Lanes {
      uint16_t to;
      uint16_t from;
    };
    // For ddx, ddy, ddx_fine and ddy_fine.
    constexpr Lanes kLanes[] = {{Dpp::quad_perm(1, 1, 1, 1), Dpp::quad_perm(0, 0, 0, 0)},
                                {Dpp::quad_perm(2, 2, 2, 2), Dpp::quad_perm(0, 0, 0, 0)},
                                {Dpp::quad_perm(1, 1, 3, 3), Dpp::quad_perm(0, 0, 2, 2)},
                                {Dpp::quad_perm(2, 3, 2, 3), Dpp::quad_perm(0, 1, 0, 1)}};
    const Lanes lanes = kLanes[static_cast<int>(shader.op(at)) - static_cast<int>(Op::kDdx)];
    const Operand data = v_.in_vgpr(shader.operand(at, 0));
    return e_.vector(v_sub_f32, 4, {data, permute_quads(data, lanes.from)},
                     {.imm = lanes.to, .dpp = true});
  }

  // One macro instruction, since it turns every lane on for a while.
  Operand select_reduction(Value at) {
    const Op op = shader.op(at);
    const auto reduction = shader[at].as<ir::Reduction>();
    const bool whole = reduction.cluster == 0 || reduction.cluster >= hw::kWaveSize;
    const Operand data = v_.in_vgpr(shader.operand(at, 0));
    const Operand result = b.temp(op == Op::kReduce && whole ? sgprs(4) : vgprs(4));
    const Macro macro = op == Op::kReduce          ? kReduce
                        : op == Op::kInclusiveScan ? kInclusiveScan
                                                   : kExclusiveScan;
    b.emit(macro, {result, b.temp(sgprs(8)).early_clobber(), e_.linear_temp(), e_.linear_temp()},
           {data, Operand::constant(ir::identity_of(reduction.op, 32))})
        .set_fields(Fields{.imm = whole ? int32_t{hw::kWaveSize} : reduction.cluster,
                           .inner = alu_row(reduction.op).vector32});
    return result;
  }

  Values& v_;
  Emitter& e_;
};

}  // namespace

void select_subgroup(Values& v, Emitter& e, Value at) {
  return Subgroups(v, e).select_subgroup(at);
}

}  // namespace lockstep::compiler::gcn
