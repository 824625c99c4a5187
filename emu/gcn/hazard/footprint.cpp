#include "emu/gcn/hazard/footprint.h"

#include "isa/gcn/text.h"
#include "support/bits.h"

namespace lockstep::emu::gcn {

void Ranges::add(Operand first, unsigned count) {
  if (count == 0 || first == Operand::kNull || !(is_sgpr(first) || is_vgpr(first))) return;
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

std::vector<ImageType> types_with_longer_address(const Instruction& instruction) {
  std::vector<ImageType> types;
  if (info(instruction).encoding != Encoding::kMimg || instruction.model->has_image_dim)
    return types;
  for (const ImageType type :
       {ImageType::k3D, ImageType::kCube, ImageType::k2DMsaa, ImageType::k2DMsaaArray}) {
    if (image_address_dwords(instruction, type) > image_address_dwords(instruction))
      types.push_back(type);
  }
  return types;
}

Footprint::Footprint(const Instruction& instruction, ImageType type) {
  if (instruction.form != Form::kDual) {
    add(instruction, type);
    return;
  }
  for (const Instruction& part : split_dual(instruction)) add(part, type);
}

void Footprint::add(const Instruction& instruction, ImageType type) {
  const OpcodeInfo& row = info(instruction);
  const Model& model = *instruction.model;
  for (unsigned slot = 0; slot < instruction.src.size(); ++slot) {
    if (row.encoding != Encoding::kMimg || slot != kAddress) {
      reads.add(instruction.src[slot], src_dwords(instruction, slot));
      continue;
    }
    const unsigned count = image_address_dwords(instruction, type);
    const unsigned singles = instruction.has(kScattered) ? std::min(count - 1, 4U) : 0;
    for (unsigned dword = 0; dword <= singles; ++dword)
      reads.add(image_address(instruction, dword), dword < singles ? 1 : count - singles);
  }
  if (row.has(kReadsVcc)) reads.add(Operand::kVcc, model.mask_dwords());
  if (row.has(kReadsM0) || instruction.has(kGds | kLds)) reads.add(Operand::kM0, 1);
  if (row.encoding == Encoding::kScratch && !model.sets_up_scratch)
    reads.add(Operand::kFlatScratch, 2);
  // A load that keeps half of its destination does so when it returns, and reads nothing now.
  if (row.has(kTied) && !row.has(kLoad)) {
    reads.add(instruction.dst, dst_dwords(instruction));
    keeps_destination = row.encoding >= Encoding::kVop3;
  }

  writes.add(instruction.dst, dst_dwords(instruction));
  writes.add(instruction.sdst, sdst_dwords(instruction));
  if (row.has(kWritesExec)) writes.add(Operand::kExec, model.mask_dwords());
  if (instruction.opcode == Opcode::v_swap_b32 || instruction.opcode == Opcode::v_swap_b16)
    writes.add(instruction.src[0], 1);
}

Finding make_finding(std::string_view rule, const Node& node, const Node* cause,
                     std::optional<Operand> reg, std::string message, std::string remedy) {
  Finding finding;
  finding.rule = rule;
  finding.offset = node.offset;
  if (cause != nullptr) finding.cause_offset = cause->offset;
  if (reg) finding.reg = to_text(*reg, 1, *node.instruction.model);
  finding.message = std::move(message);
  finding.remedy = std::move(remedy);
  return finding;
}

}  // namespace lockstep::emu::gcn
