#include "isa/gcn/instruction.h"

#include <algorithm>
#include <bit>

#include "support/bits.h"
#include "support/error.h"

namespace lockstep::isa::gcn {
namespace {

using enum Operand;

unsigned image_data_dwords(const Instruction& instruction) {
  unsigned count = std::max(std::popcount(instruction.select), 1);
  if (info(instruction).has(kGather)) count = 4;
  if (instruction.opcode == Opcode::image_atomic_cmpswap) count = std::max(count, 2u);
  return (instruction.has(kD16) ? divide_up(count, 2) : count) + instruction.has(kTfe);
}

bool is_buffer(Encoding encoding) {
  return encoding == Encoding::kMubuf || encoding == Encoding::kMtbuf;
}

unsigned export_dwords(const Instruction& instruction, unsigned slot) {
  if (!instruction.has(kCompr)) return instruction.select >> slot & 1;
  return slot < 2 && (instruction.select >> (2 * slot) & 3) != 0;
}

bool exists(Operand operand) {
  return operand <= kMinusSixteen || (operand >= kSharedBase && operand <= kInverseTwoPi) ||
         (operand >= kVccz && operand < kOff);
}

// Whether all the registers lie in one file or one named pair.
bool fits(Operand first, unsigned size) {
  if (size == 1) return true;
  if (is_vgpr(first)) return vgpr_index(first) + size <= kVgprCount;
  if (!is_sgpr(first)) return size == 2 && first != kLdsDirect;
  if (first < kFlatScratch) return code(first) + size <= kSgprCount;
  if (first >= kTtmp0 && first < kM0) return first + size <= kM0;
  return size == 2 && first != kM0 && (code(first) % 2 == 0 || first == kNull);
}

void validate_operand(Operand operand, unsigned size) {
  if (size == 0) return;
  if (operand == kOff) invalid("an operand is missing");
  if (!exists(operand)) invalid("operand code {} is reserved", code(operand));
  if (!fits(operand, size)) invalid("an operand of {} registers cannot start there", size);
}

void validate_form(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  if (instruction.form == Form::kNative) return;
  if (row.encoding < Encoding::kVop2 || row.encoding > Encoding::kVintrp || row.has(kShort)) {
    invalid("it has one encoding only");
  }
  if (instruction.form == Form::kVop3) return;
  const bool wide = dwords(row.dst) > 1 || dwords(row.src[0]) > 1;
  if (wide || row.encoding == Encoding::kVintrp) invalid("it has no SDWA or DPP form");
  if (instruction.form == Form::kSdwa) {
    const Sdwa& sdwa = instruction.sdwa;
    if (row.has(kTied)) invalid("it has no SDWA form");
    if (std::max({sdwa.dst, sdwa.src[0], sdwa.src[1]}) > Sel::kDword ||
        sdwa.unused > Unused::kPreserve) {
      invalid("an SDWA selector is reserved");
    }
    return;
  }
  const unsigned control = instruction.dpp.control;
  const bool known = control < Dpp::kRowShl      ? true
                     : control < Dpp::kWaveShl   ? control % 16 != 0
                     : control < Dpp::kRowMirror ? control % 4 == 0
                                                 : control <= Dpp::kRowBcast31;
  if (!known) invalid("DPP control {:#x} is reserved", control);
}

void validate_modifiers(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  unsigned sources = 0;
  unsigned floats = 0;
  for (unsigned slot = 0; slot < row.src.size(); ++slot) {
    sources |= unsigned{is_operand(row.src[slot])} << slot;
    floats |= unsigned{is_float(row.src[slot])} << slot;
  }
  const bool packed = row.encoding == Encoding::kVop3p;
  const bool sdwa = instruction.form == Form::kSdwa;
  if (((instruction.neg | instruction.abs) & ~(packed ? sources : floats)) != 0) {
    invalid("only a float source takes neg or abs");
  }
  if (instruction.has(kClamp) && !row.has(kHasClamp) && !sdwa) invalid("it takes no clamp");
  if (instruction.omod != Omod::kNone && !row.has(kHasOmod)) invalid("it takes no output modifier");
  if ((instruction.op_sel & ~(packed ? sources : sources | 8)) != 0) {
    invalid("op_sel selects from a source that it lacks");
  }
}

void validate_valu(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  validate_form(instruction);
  validate_modifiers(instruction);
  if (row.has(kScalarDst) && !is_sgpr(instruction.dst)) invalid("its result is an SGPR");
  if (row.has(kMaskOut) && !is_sgpr(instruction.sdst)) invalid("a lane mask is an SGPR pair");
  if (row.src[2] == Type::kMask && is_vgpr(instruction.src[2])) {
    invalid("a lane mask is an SGPR pair");
  }
  const bool reads_lanes =
      row.has(kScalarDst) || row.src[1] == Type::kAttr || instruction.opcode == Opcode::v_swap_b32;
  if (reads_lanes && is_operand(row.src[0]) && !is_vgpr(instruction.src[0])) {
    invalid("its first source is a VGPR");
  }
  const bool writes_lane = instruction.opcode == Opcode::v_writelane_b32;
  if (((writes_lane || row.has(kScalarDst)) && is_vgpr(instruction.src[1])) ||
      (writes_lane && is_vgpr(instruction.src[0]))) {
    invalid("a source that must be scalar is a VGPR");
  }
}

bool is_export_target(int target) {
  return target <= kExportNull || (target >= kExportPos0 && target < kExportPos0 + 4) ||
         target >= kExportParam0;
}

}  // namespace

bool needs_vop3(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  const auto other_than_vcc = [](Operand mask) { return mask != kVcc && mask != kOff; };
  const bool modified = instruction.neg != 0 || instruction.abs != 0 || instruction.has(kClamp) ||
                        instruction.omod != Omod::kNone;
  if (row.has(kShort)) return false;
  return modified || other_than_vcc(instruction.sdst) ||
         (row.src[2] == Type::kMask && other_than_vcc(instruction.src[2])) ||
         (is_operand(row.src[1]) && !is_vgpr(instruction.src[1]));
}

unsigned dst_dwords(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  if (row.dst == Type::kNone || instruction.has(kLds)) return 0;
  if (row.has(kAtomic) && row.encoding != Encoding::kDs && !instruction.has(kGlc)) return 0;
  if (row.encoding != Encoding::kMimg) return dwords(row.dst) + instruction.has(kTfe);
  const bool swaps = instruction.opcode == Opcode::image_atomic_cmpswap;
  return image_data_dwords(instruction) / (swaps ? 2 : 1);
}

unsigned src_dwords(const Instruction& instruction, unsigned slot) {
  const OpcodeInfo& row = info(instruction);
  const unsigned size = slot < row.src.size() ? dwords(row.src[slot]) : 0;
  if (is_buffer(row.encoding)) {
    if (slot == kAddress) return size * (instruction.has(kIdxen) + instruction.has(kOffen));
    return slot == kExtra ? row.src[kBase] != Type::kNone : size;
  }
  const bool scalar_base = instruction.src[kBase] != kOff;
  switch (row.encoding) {
    case Encoding::kSmem: return slot == kExtra ? instruction.src[kExtra] != kOff : size;
    case Encoding::kMimg:
      if (slot == kData && size != 0) return image_data_dwords(instruction);
      return slot == kExtra && row.has(kSampler) ? 4 : size;
    case Encoding::kGlobal:
    case Encoding::kScratch:
      if (slot == kAddress) return size - scalar_base;
      return slot == kBase && !scalar_base ? 0 : size;
    case Encoding::kExp: return export_dwords(instruction, slot);
    default: return size;
  }
}

void complete(Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  if (row.has(kMaskOut) && instruction.sdst == kOff) instruction.sdst = kVcc;
  if (row.src[2] == Type::kMask && instruction.src[2] == kOff) instruction.src[2] = kVcc;
  if (row.has(kHasLiteral))
    instruction.src[row.src[2] == Type::kK16 || row.src[2] == Type::kK32 ? 2 : 1] = kLiteral;
  if (row.has(kAtomic) && row.encoding != Encoding::kDs && !is_flat_family(row.encoding)) {
    instruction.dst = instruction.has(kGlc) ? instruction.src[kData] : kOff;
  }
}

void validate(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  validate_operand(instruction.dst, dst_dwords(instruction));
  validate_operand(instruction.sdst, row.has(kMaskOut) ? 2 : 0);
  for (unsigned slot = 0; slot < instruction.src.size(); ++slot) {
    validate_operand(instruction.src[slot], src_dwords(instruction, slot));
  }
  if (is_valu(row.encoding)) validate_valu(instruction);
  if (instruction.has(kLds) && !row.has(kLoad) &&
      instruction.opcode != Opcode::buffer_store_lds_dword) {
    invalid("only a load can write to LDS");
  }
  if (instruction.has(kTfe) && row.encoding == Encoding::kMubuf && !row.has(kLoad)) {
    invalid("only a load takes tfe");
  }
  if (row.src[0] == Type::kParam && instruction.select > kParamP0) invalid("no such parameter");
  if (row.encoding == Encoding::kExp && !is_export_target(instruction.imm)) {
    invalid("export target {} is reserved", instruction.imm);
  }
}

}  // namespace lockstep::isa::gcn
