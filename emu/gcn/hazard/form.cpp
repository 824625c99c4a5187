#include "emu/gcn/hazard/form.h"

#include <algorithm>

#include "support/error.h"

namespace lockstep::emu::gcn {
namespace {

class Reporter {
 public:
  Reporter(const Node& node, hazard::Findings& findings) : node_(node), findings_(findings) {}

  Finding& operator()(std::string_view rule, std::optional<Operand> reg, std::string message,
                      std::string remedy) const {
    return findings_.emplace_back(
        make_finding(rule, node_, nullptr, reg, std::move(message), std::move(remedy)));
  }

 private:
  const Node& node_;
  hazard::Findings& findings_;
};

void check_alignment(const Ranges& ranges, const Reporter& report) {
  for (const Range& range : ranges) {
    const unsigned alignment = std::min<unsigned>(range.count, 4);
    if (!is_sgpr(range.first) || range.first == Operand::kNull ||
        code(range.first) % alignment == 0)
      continue;
    report("gcn.sgpr-align", range.first, fmt::format("starts a group of {} SGPRs", range.count),
           fmt::format("start it at a multiple of {}", alignment));
  }
}

// So many scalar values reach a vector instruction: each an SGPR, a pair, or the literal. `carried`
// has those of the other half of a dual instruction.
void check_constant_bus(const Instruction& instruction, std::vector<Operand>& carried,
                        const Reporter& report) {
  const OpcodeInfo& row = info(instruction);
  const bool writes_lane = instruction.opcode == Opcode::v_writelane_b32;
  const bool short_mask = row.src[2] == Type::kMask && encoding(instruction) != Encoding::kVop3;
  const bool implies_vcc = short_mask || row.has(kReadsVcc);
  const bool shifts_pair =
      instruction.opcode >= Opcode::v_lshlrev_b64 && instruction.opcode <= Opcode::v_ashrrev_i64;
  const unsigned room = shifts_pair ? 1 : instruction.model->scalar_sources;
  const auto is_carried = [&](Operand source) { return std::ranges::count(carried, source) != 0; };
  if (row.has(kReadsVcc) || (short_mask && carried.empty())) carried.push_back(Operand::kVcc);
  for (unsigned slot = 0; slot < row.src.size(); ++slot) {
    const Operand source = instruction.src[slot];
    const bool free = is_vgpr(source) || is_inline_constant(source) ||
                      source == Operand::kLdsDirect || source == Operand::kNull ||
                      is_carried(source);
    if (!is_operand(row.src[slot]) || free || (writes_lane && source == Operand::kM0)) continue;
    if (carried.size() < room) {
      carried.push_back(source);
      continue;
    }
    const auto reg = is_sgpr(source) ? std::optional(source) : std::nullopt;
    const std::string what = fmt::format("{} a {} scalar source", reg ? "is" : "there is",
                                         room == 1 ? "second" : "third");
    if (writes_lane) {
      report("gcn.writelane-m0", reg, what, "put the value or the lane in m0");
    } else if (implies_vcc) {
      report("gcn.implicit-vcc", reg, what + ", beside the implied vcc", "copy it to a VGPR first");
    } else {
      report("gcn.constant-bus", reg, what, "copy one of them to a VGPR first");
    }
  }
}

// Each of the three places for a source reads the VGPRs through banks of its own.
void check_dual(const Instruction& instruction, const Reporter& report) {
  if (instruction.model->wave_size != 32)
    report("gcn.dual-issue", std::nullopt, "wave64 has no dual instructions",
           "issue the two apart");
  constexpr std::array kBanks{4U, 4U, 2U};
  const std::array parts = split_dual(instruction);
  for (unsigned slot = 0; slot < kBanks.size(); ++slot) {
    const auto source = [&](const Instruction& part) {
      return slot == 2 && info(part).has(kTied) ? part.dst : part.src[slot];
    };
    const Operand x = source(parts[0]);
    const Operand y = source(parts[1]);
    if (is_vgpr(x) && is_vgpr(y) && vgpr_index(x) % kBanks[slot] == vgpr_index(y) % kBanks[slot])
      report("gcn.dual-issue", y,
             "is in the same bank as the other operation's source in that place",
             "exchange the sources of one, or issue the two apart");
  }
  std::vector<Operand> carried;
  for (const Instruction& part : parts) check_constant_bus(part, carried, report);
}

void check_scalar_memory(const Instruction& instruction, const Reporter& report) {
  const auto check = [&](Operand reg, bool allows_m0, bool allows_vcc) {
    // Where every wave has all its SGPRs, VCC is one of them.
    const bool vcc = Range{Operand::kVcc, 2}.contains(reg) && !allows_vcc &&
                     instruction.model->sgprs_per_simd != 0;
    if (!vcc && !Range{Operand::kExec, 2}.contains(reg) && (reg != Operand::kM0 || allows_m0))
      return;
    // Mesa keeps VCC out of these places, but LLVM does not.
    report("gcn.smem-operand", reg, "cannot be this operand of a scalar memory instruction",
           "use a plain SGPR")
        .advisory = vcc;
  };
  check(instruction.dst, false, false);
  check(instruction.src[kData], false, true);
  check(instruction.src[kBase], false, false);
  check(instruction.src[kExtra], true, false);
}

}  // namespace

void check_operands(const Node& node, const Footprint& footprint, hazard::Findings& findings) {
  const Instruction& instruction = node.instruction;
  const OpcodeInfo& row = info(instruction);
  const Reporter report(node, findings);
  check_alignment(footprint.reads, report);
  check_alignment(footprint.writes, report);
  if (instruction.form == Form::kDual) {
    check_dual(instruction, report);
  } else if (is_valu(row.encoding)) {
    std::vector<Operand> carried;
    check_constant_bus(instruction, carried, report);
  }
  if (row.encoding == Encoding::kSmem) check_scalar_memory(instruction, report);
  if (row.encoding == Encoding::kScratch && instruction.imm < 0 &&
      !instruction.model->sets_up_scratch && instruction.src[kBase] != Operand::kOff) {
    report("gcn.scratch-offset", instruction.src[kBase],
           "has a negative offset, which the chip adds wrongly",
           "add the offset to the register first");
  }
  if (instruction.op_sel != 0 && row.encoding != Encoding::kVop3p && !row.has(kHasOpSel) &&
      !permutes_rows(instruction.opcode)) {
    report("gcn.subdword", std::nullopt, "this opcode ignores op_sel, and uses the low halves",
           "use its SDWA form, or shift the half into place");
  }
  if (row.encoding == Encoding::kMimg && !instruction.model->has_image_dim &&
      vgpr_index(instruction.src[kAddress]) + image_address_dwords(instruction) > kVgprCount) {
    report("gcn.tied", instruction.src[kAddress], "starts an image address that runs past v255",
           "put the whole address in consecutive VGPRs");
  }
}

void check_allocation(const Node& node, const Footprint& footprint, const ProgramState& state,
                      hazard::Findings& findings) {
  const Instruction& instruction = node.instruction;
  const OpcodeInfo& row = info(instruction);
  const Reporter report(node, findings);
  for (const Ranges* ranges : {&footprint.reads, &footprint.writes}) {
    for (const Range& range : *ranges) {
      const bool vector = is_vgpr(range.first);
      const Operand limit = vector ? vgpr(state.vgprs) : sgpr(state.sgprs);
      if (range.end() <= limit || (!vector && range.first >= Operand::kFlatScratch)) continue;
      report("gcn.allocation", std::max(range.first, limit),
             fmt::format("lies beyond the wave's {} {}", vector ? state.vgprs : state.sgprs,
                         vector ? "VGPRs" : "SGPRs"),
             "raise the count in PGM_RSRC1");
    }
  }
  if (row.encoding == Encoding::kScratch && (!state.scratch_en || state.scratch_wave_bytes == 0)) {
    report("gcn.allocation", std::nullopt, "the wave has no scratch",
           "set SCRATCH_EN and WAVESIZE");
  }
  if (instruction.model->has_d16_gather_erratum && row.has(kGather) && instruction.has(kD16) &&
      vgpr_index(instruction.dst) + 4 > state.vgprs) {
    report("gcn.d16-gather", instruction.dst,
           "is range-checked as four dwords, so the chip skips the gather",
           "keep the result two registers below the top of the allocation");
  }
}

}  // namespace lockstep::emu::gcn
