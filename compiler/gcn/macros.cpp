#include "compiler/gcn/macros.h"

#include <algorithm>

namespace lockstep::compiler::gcn {
namespace {

using enum Opcode;
using hw::Dpp;

constexpr Fields kToExec{.writes_exec = true};

// Lanes without a source, or outside `rows`, are not written.
Emitted& add_dpp(Appender& out, Opcode opcode, const Operand& to,
                 std::initializer_list<Operand> uses, uint16_t control, uint8_t rows = 0xf) {
  Emitted& emitted = out.add(opcode, {to}, uses, {.dpp = true});
  emitted.instruction.dpp = {.control = control, .row_mask = rows};
  return emitted;
}

// Inactive lanes take part, holding the identity.
class Reduction {
 public:
  Reduction(Appender& out, const mir::Instruction& macro)
      : out_(out),
        macro_(macro),
        opcode_(macro.fields<Fields>().inner),
        sum_(macro.def(2)),
        other_(macro.def(3)),
        identity_(macro.use(1)) {}

  void run() {
    const Operand& result = macro_.def(0);
    const Operand& saved = macro_.def(1);
    const int32_t cluster = macro_.fields<Fields>().imm;
    out_.add(s_or_saveexec_b64, {saved}, {kAllLanes});
    out_.add(v_mov_b32, {sum_}, {identity_});
    out_.add(v_cndmask_b32, {sum_}, {sum_, macro_.use(0), saved});
    if (macro_.opcode == kExclusiveScan) shift_up();
    if (macro_.opcode == kReduce && cluster < int32_t{hw::kWaveSize}) {
      reduce_clusters(cluster);
    } else {
      scan();
    }
    out_.add(s_mov_b64, {}, {saved}, kToExec);
    if (is_vector(result)) {
      out_.add(v_mov_b32, {result}, {sum_});
    } else {
      out_.add(v_readlane_b32, {result}, {sum_, Operand::constant(hw::kWaveSize - 1)});
    }
  }

 private:
  // Combines each lane's sum with that of the lane which `control` gives it.
  void combine(uint16_t control, uint8_t rows = 0xf) {
    if (out_.frame.model.info(opcode_).encoding == hw::Encoding::kVop2) {
      add_dpp(out_, opcode_, sum_, {sum_, sum_}, control, rows);
      return;
    }
    out_.add(v_mov_b32, {other_}, {identity_});
    add_dpp(out_, v_mov_b32, other_, {sum_}, control, rows);
    out_.add(opcode_, {sum_}, {other_, sum_});
  }

  // Where DPP stays within a row, a row's first lane is filled through an SGPR.
  void shift_up() {
    const bool spans_rows = out_.frame.model.has_wave_dpp;
    out_.add(v_mov_b32, {other_}, {identity_});
    add_dpp(out_, v_mov_b32, other_, {sum_}, spans_rows ? Dpp::kWaveShr : Dpp::kRowShr + 1);
    for (unsigned lane = 16; !spans_rows && lane < hw::kWaveSize; lane += 16) {
      const Operand last = out_.spare();
      out_.add(v_readlane_b32, {last}, {sum_, Operand::constant(lane - 1)});
      out_.add(v_writelane_b32, {other_}, {last, Operand::constant(lane)});
    }
    std::swap(sum_, other_);
  }

  void scan() {
    for (const uint16_t distance : {1, 2, 4, 8}) combine(Dpp::kRowShr + distance);
    if (out_.frame.model.has_wave_dpp) {
      combine(Dpp::kRowBcast15, 0b1010);
      return combine(Dpp::kRowBcast31, 0b1100);
    }
    // The odd rows take in the last lane of the row before, and then the upper half that of the
    // lower.
    const Operand exec = Operand::physical(kSgprs, code(hw::Operand::kExec) * 4, 8);
    const Operand last_lane = Operand::constant(~0U);
    out_.add(v_permlanex16_b32, {other_}, {sum_, last_lane, last_lane});
    for (const unsigned byte : {0, 4})
      out_.add(s_mov_b32, {exec.slice(byte, 4)}, {Operand::constant(0xffff0000)});
    out_.add(opcode_, {sum_}, {other_, sum_});
    const Operand lower = out_.spare();
    out_.add(v_readlane_b32, {lower}, {sum_, Operand::constant(31)});
    out_.add(s_bfm_b64, {}, {Operand::constant(32), Operand::constant(32)}, kToExec);
    out_.add(opcode_, {sum_}, {lower, sum_});
  }

  void reduce_clusters(int cluster) {
    constexpr uint16_t kPartners[] = {Dpp::quad_perm(1, 0, 3, 2), Dpp::quad_perm(2, 3, 0, 1),
                                      Dpp::kRowHalfMirror, Dpp::kRowMirror};
    constexpr int32_t kSwizzleOtherRow = 16 << 10 | 0x1f;  // XOR 16, AND 31.
    for (int step = 0; step < 4 && 2 << step <= cluster; ++step) combine(kPartners[step]);
    if (cluster < 32) return;
    out_.add(ds_swizzle_b32, {other_}, {sum_}, {.imm = kSwizzleOtherRow});
    out_.add(opcode_, {sum_}, {other_, sum_});
  }

  Appender& out_;
  const mir::Instruction& macro_;
  const Opcode opcode_;
  Operand sum_;
  Operand other_;
  const Operand identity_;
};

void permute_other_half(Appender& out, const mir::Instruction& macro) {
  const Operand& exchanged = macro.def(2);
  out.add(s_or_saveexec_b64, {macro.def(1)}, {kAllLanes});
  out.add(v_permlane64_b32, {exchanged}, {macro.use(1)});
  out.add(ds_bpermute_b32, {exchanged}, {macro.use(0), exchanged});
  out.add(s_mov_b64, {}, {macro.def(1)}, kToExec);
  out.add(v_mov_b32, {macro.def(0)}, {exchanged});
}

// The load writes whole quads, whatever EXEC is, so it goes to a linear VGPR. Two interpolations in
// a row take one each, and run side by side.
void interpolate(Appender& out, const mir::Instruction& macro) {
  std::vector<Emitted>& code = out.assembly.blocks.back().instructions;
  const size_t start = code.size();
  const auto reg = [&](const Operand& operand) { return register_of(operand, out.frame); };
  const Operand& result = macro.def(0);
  const bool is_flat = macro.uses().empty();
  bool is_second = !is_flat && start >= 3 && code[start - 3].is(lds_param_load) &&
                   code[start - 1].is(v_interp_p20_f32);
  if (is_second) {
    const hw::Instruction& last = code.back().instruction;
    is_second =
        last.dst != reg(macro.use(0)) && last.dst != reg(result) && last.src[1] != reg(result);
  }
  const bool avoids_first = is_second && code[start - 3].instruction.dst == reg(macro.def(1));
  const Operand& loaded = macro.def(avoids_first ? 2 : 1);
  out.add(lds_param_load, {loaded}, {}, macro.fields<Fields>());
  if (is_flat) {
    add_dpp(out, v_mov_b32, result, {loaded}, Dpp::quad_perm(0, 0, 0, 0))
        .instruction.dpp.fetch_inactive = true;
    return;
  }
  out.add(v_interp_p10_f32, {result}, {loaded, macro.use(0), loaded});
  out.add(v_interp_p20_f32, {result}, {loaded, macro.use(1), result});
  if (!is_second) return;
  const auto first = code.end() - 6;
  std::rotate(first + 1, first + 3, first + 4);
  std::swap(first[3], first[4]);
}

// The first export has both colours of the even pixels, and the second those of the odd ones. A
// pixel's neighbour carries one for it, so all of its quad must run.
void export_dual_source(Appender& out, const mir::Instruction& macro) {
  const Operand& saved = macro.def(2);
  const Operand& even = macro.def(3);
  out.add(s_mov_b64, {saved}, {kExec});
  out.add(s_wqm_b64, {}, {kExec}, kToExec);
  for (const unsigned byte : {0, 4})
    out.add(s_mov_b32, {even.slice(byte, 4)}, {Operand::constant(0x55555555)});
  for (unsigned byte = 0; byte < 16; byte += 4) {
    const std::array colors{macro.use(0).slice(byte, 4), macro.use(1).slice(byte, 4)};
    const std::array sent{macro.def(0).slice(byte, 4), macro.def(1).slice(byte, 4)};
    add_dpp(out, v_mov_b32, sent[0], {colors[1]}, Dpp::quad_perm(0, 0, 2, 2));
    add_dpp(out, v_mov_b32, sent[1], {colors[0]}, Dpp::quad_perm(1, 1, 3, 3));
    out.add(v_cndmask_b32, {sent[0]}, {sent[0], colors[0], even});
    out.add(v_cndmask_b32, {sent[1]}, {colors[1], sent[1], even});
  }
  out.add(s_mov_b64, {}, {saved}, kToExec);
  for (const int n : {0, 1}) {
    const Operand& sent = macro.def(n);
    out.add(exp, {}, {sent.slice(0, 4), sent.slice(4, 4), sent.slice(8, 4), sent.slice(12, 4)},
            {.imm = hw::kExportDualSource0 + n,
             .flags = n == 0 ? uint16_t{0} : macro.fields<Fields>().flags,
             .select = 0xf});
  }
}

}  // namespace

void expand_across_lanes(Appender& out, const mir::Instruction& macro) {
  switch (macro.opcode) {
    case kPermuteOtherHalf: return permute_other_half(out, macro);
    case kInterpolate: return interpolate(out, macro);
    case kExportDualSource: return export_dual_source(out, macro);
    default: return Reduction(out, macro).run();
  }
}

}  // namespace lockstep::compiler::gcn
