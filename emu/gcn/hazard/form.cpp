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

// One scalar value reaches a vector instruction: an SGPR, a pair, or the literal.
void check_constant_bus(const Instruction& instruction, const Reporter& report) {
  const OpcodeInfo& row = info(instruction);
  const bool writes_lane = instruction.opcode == Opcode::v_writelane_b32;
  const bool short_mask = row.src[2] == Type::kMask && instruction.form != Form::kVop3;
  const bool implies_vcc = short_mask || row.has(kReadsVcc);
  std::optional<Operand> carried = implies_vcc ? std::optional(Operand::kVcc) : std::nullopt;
  for (unsigned slot = 0; slot < row.src.size(); ++slot) {
    const Operand source = instruction.src[slot];
    const bool free =
        is_vgpr(source) || is_inline_constant(source) || source == Operand::kLdsDirect;
    if (!is_operand(row.src[slot]) || free || (writes_lane && source == Operand::kM0)) continue;
    if (!carried || carried == source) {
      carried = source;
      continue;
    }
    const auto reg = is_sgpr(source) ? std::optional(source) : std::nullopt;
    const std::string what = reg ? "is a second scalar source" : "there is a second scalar source";
    if (writes_lane) {
      report("gcn.writelane-m0", reg, what, "put the value or the lane in m0");
    } else if (implies_vcc) {
      report("gcn.implicit-vcc", reg, what + ", beside the implied vcc", "copy it to a VGPR first");
    } else {
      report("gcn.constant-bus", reg, what, "copy one of them to a VGPR first");
    }
  }
}

void check_scalar_memory(const Instruction& instruction, const Reporter& report) {
  const auto check = [&](Operand reg, bool allows_m0, bool allows_vcc) {
    const bool vcc = Range{Operand::kVcc, 2}.contains(reg) && !allows_vcc;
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
  if (is_valu(row.encoding)) check_constant_bus(instruction, report);
  if (row.encoding == Encoding::kSmem) check_scalar_memory(instruction, report);
  if (row.encoding == Encoding::kScratch && instruction.imm < 0 &&
      instruction.src[kBase] != Operand::kOff) {
    report("gcn.scratch-offset", instruction.src[kBase],
           "has a negative offset, which the chip adds wrongly",
           "add the offset to the register first");
  }
  if (instruction.op_sel != 0 && row.encoding != Encoding::kVop3p && !row.has(kHasOpSel)) {
    report("gcn.subdword", std::nullopt, "this opcode ignores op_sel, and uses the low halves",
           "use its SDWA form, or shift the half into place");
  }
  if (row.encoding == Encoding::kMimg &&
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
  if (row.has(kGather) && instruction.has(kD16) && vgpr_index(instruction.dst) + 4 > state.vgprs) {
    report("gcn.d16-gather", instruction.dst,
           "is range-checked as four dwords, so the chip skips the gather",
           "keep the result two registers below the top of the allocation");
  }
}

}  // namespace lockstep::emu::gcn
