#include "emu/gcn/hazard/footprint.h"

#include "emu/gcn/memory/image_operands.h"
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

unsigned image_address_dwords(const Instruction& instruction, ImageType type) {
  if (instruction.opcode == Opcode::image_get_resinfo) return 1;
  const OpcodeInfo& row = info(instruction);
  const ImageOperands has(row);
  const unsigned per_dword = instruction.has(kA16) ? 2 : 1;
  const unsigned axes = type == ImageType::k3D ? 3 : 2;
  // A level of detail depends on a cube's face, and not on a layer.
  const bool layer = instruction.has(kDa) && type != ImageType::k3D &&
                     (instruction.opcode != Opcode::image_get_lod || type == ImageType::kCube);
  const bool sample = type >= ImageType::k2DMsaa && !row.has(kSampler) && !has.lod;
  const unsigned coordinates = axes + layer + sample + has.lod + has.clamp;
  const unsigned gradients = has.gradients ? 2 * divide_up(axes, per_dword) : 0;
  return has.offsets + has.bias + has.reference + gradients + divide_up(coordinates, per_dword);
}

std::vector<ImageType> types_with_longer_address(const Instruction& instruction) {
  std::vector<ImageType> types;
  if (info(instruction).encoding != Encoding::kMimg) return types;
  for (const ImageType type :
       {ImageType::k3D, ImageType::kCube, ImageType::k2DMsaa, ImageType::k2DMsaaArray}) {
    if (image_address_dwords(instruction, type) > image_address_dwords(instruction))
      types.push_back(type);
  }
  return types;
}

Footprint::Footprint(const Instruction& instruction, ImageType type) {
  const OpcodeInfo& row = info(instruction);
  for (unsigned slot = 0; slot < instruction.src.size(); ++slot) {
    const bool address = row.encoding == Encoding::kMimg && slot == kAddress;
    reads.add(instruction.src[slot],
              address ? image_address_dwords(instruction, type) : src_dwords(instruction, slot));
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
