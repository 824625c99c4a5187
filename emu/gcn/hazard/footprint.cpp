#include "emu/gcn/hazard/footprint.h"

#include "emu/gcn/image_operands.h"
#include "isa/gcn/text.h"
#include "support/bits.h"

namespace lockstep::emu::gcn {

void Ranges::add(Operand first, unsigned count) {
  if (count == 0 || !(is_sgpr(first) || is_vgpr(first))) return;
  ranges_.at(size_++) = {first, static_cast<uint16_t>(count)};
}

std::optional<Operand> Ranges::overlap(Range other) const {
  for (const Range& range : *this) {
    if (range.first < other.end() && other.first < range.end()) {
      return std::max(range.first, other.first);
    }
  }
  return std::nullopt;
}

unsigned image_address_dwords(const Instruction& instruction) {
  if (instruction.opcode == Opcode::image_get_resinfo) return 1;
  const ImageOperands has(info(instruction));
  const unsigned per_dword = instruction.has(kA16) ? 2 : 1;
  const bool layer = instruction.has(kDa) && instruction.opcode != Opcode::image_get_lod;
  const unsigned coordinates = 2 + layer + has.lod + has.clamp;
  return has.offsets + has.bias + has.reference + (has.gradients ? 4 / per_dword : 0) +
         divide_up(coordinates, per_dword);
}

Footprint::Footprint(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  for (unsigned slot = 0; slot < instruction.src.size(); ++slot) {
    const bool address = row.encoding == Encoding::kMimg && slot == kAddress;
    reads.add(instruction.src[slot],
              address ? image_address_dwords(instruction) : src_dwords(instruction, slot));
  }
  // A load that keeps half of its destination does so when it returns, and reads nothing now.
  if (row.has(kTied) && !row.has(kLoad)) reads.add(instruction.dst, dst_dwords(instruction));
  if (row.has(kReadsVcc)) reads.add(Operand::kVcc, 2);
  if (row.has(kReadsM0) || instruction.has(kGds | kLds)) reads.add(Operand::kM0, 1);
  if (row.encoding == Encoding::kScratch) reads.add(Operand::kFlatScratch, 2);

  writes.add(instruction.dst, dst_dwords(instruction));
  if (row.has(kMaskOut)) writes.add(instruction.sdst, 2);
  if (row.has(kWritesExec)) writes.add(Operand::kExec, 2);
  if (instruction.opcode == Opcode::v_swap_b32) writes.add(instruction.src[0], 1);
}

Finding make_finding(std::string_view rule, const Node& node, const Node* cause,
                     std::optional<Operand> reg, std::string message, std::string remedy) {
  Finding finding;
  finding.rule = rule;
  finding.offset = node.offset;
  if (cause != nullptr) finding.cause_offset = cause->offset;
  if (reg) finding.reg = to_text(*reg);
  finding.message = std::move(message);
  finding.remedy = std::move(remedy);
  return finding;
}

}  // namespace lockstep::emu::gcn
