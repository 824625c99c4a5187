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

bool exists(Operand operand, const Model& model) {
  // They went with the wait states that some of them needed.
  if (!model.needs_wait_states && (operand == kVccz || operand == kExecz || operand == kLdsDirect ||
                                   operand == kPopsExitingWaveId))
    return false;
  return operand <= kMinusSixteen || (operand >= kSharedBase && operand <= kInverseTwoPi) ||
         (operand >= kVccz && operand < kOff);
}

// Whether all the registers lie in one file or one named pair.
bool fits(Operand first, unsigned size, const Model& model) {
  if (size == 1) return true;
  if (is_vgpr(first)) return vgpr_index(first) + size <= kVgprCount;
  if (!is_sgpr(first)) return size == 2 && first != kLdsDirect;
  if (code(first) < model.sgprs) return code(first) + size <= model.sgpr_file();
  if (first >= kTtmp0 && first < kM0) return first + size <= kM0;
  return size == 2 && first != kM0 && (code(first) % 2 == 0 || first == kNull);
}

void validate_operand(Operand operand, unsigned size, const Model& model) {
  if (size == 0) return;
  if (operand == kOff) invalid("an operand is missing");
  if (!exists(operand, model)) invalid("operand code {} is reserved", code(operand));
  if (!fits(operand, size, model)) invalid("an operand of {} registers cannot start there", size);
}

bool is_dpp_control(unsigned control, const Model& model) {
  if (control < Dpp::kWaveShl) return control < Dpp::kRowShl || control % 16 != 0;
  if (control == Dpp::kRowMirror || control == Dpp::kRowHalfMirror) return true;
  if (model.has_wave_dpp)
    return control < Dpp::kRowMirror ? control % 4 == 0 : control <= Dpp::kRowBcast31;
  return control == Dpp::kEight || (control >= Dpp::kRowShare && control < Dpp::kRowXmask + 16);
}

void validate_form(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  const Model& model = *instruction.model;
  if (instruction.form == Form::kNative) return;
  const bool is_long_dpp = instruction.form == Form::kVop3Dpp;
  if (row.encoding > (is_long_dpp ? Encoding::kVop3p : Encoding::kVintrp) || row.has(kShort))
    invalid("it has one encoding only");
  if (instruction.form == Form::kVop3) return;
  const bool wide = dwords(row.dst) > 1 || dwords(row.src[0]) > 1 || dwords(row.src[1]) > 1;
  const bool crosses_lanes = row.has(kScalarDst) || permutes_rows(instruction.opcode) ||
                             instruction.opcode == Opcode::v_writelane_b32;
  if (wide || crosses_lanes || row.encoding == Encoding::kVintrp)
    invalid("it has no SDWA or DPP form");
  if (is_long_dpp ? model.has_wave_dpp : instruction.form == Form::kSdwa && !model.has_sdwa)
    invalid("{} has no such form", model.name);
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
  if (!is_dpp_control(control, model)) invalid("DPP control {:#x} is reserved", control);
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
  if (permutes_rows(instruction.opcode) &&
      (is_vgpr(instruction.src[1]) || is_vgpr(instruction.src[2])))
    invalid("the lanes that it reads are given by scalars");
  if (row.encoding == Encoding::kVinterp &&
      !std::all_of(&instruction.src[0], &instruction.src[3], is_vgpr))
    invalid("its sources are VGPRs");
  if (row.has(kMaskOut) && !is_sgpr(instruction.sdst)) invalid("a lane mask is an SGPR pair");
  if (row.src[2] == Type::kMask && is_vgpr(instruction.src[2])) {
    invalid("a lane mask is an SGPR pair");
  }
  const bool reads_lanes =
      row.has(kScalarDst) || row.src[1] == Type::kAttr ||
      instruction.opcode == Opcode::v_swap_b32 || instruction.opcode == Opcode::v_swap_b16 ||
      instruction.opcode == Opcode::v_permlane64_b32 || permutes_rows(instruction.opcode);
  if (reads_lanes && is_operand(row.src[0]) && !is_vgpr(instruction.src[0])) {
    invalid("its first source is a VGPR");
  }
  const bool writes_lane = instruction.opcode == Opcode::v_writelane_b32;
  if (((writes_lane || row.has(kScalarDst)) && is_vgpr(instruction.src[1])) ||
      (writes_lane && is_vgpr(instruction.src[0]))) {
    invalid("a source that must be scalar is a VGPR");
  }
}

bool is_export_target(int target, const Model& model) {
  if (target <= kExportMrtZ || (target >= kExportPos0 && target < kExportPos0 + 4)) return true;
  if (!model.has_ngg) return target == kExportNull || target >= kExportParam0;
  return target == kExportPos0 + 4 ||
         (target >= kExportPrimitive && target <= kExportDualSource0 + 1);
}

void validate_scattered_address(const Instruction& instruction) {
  const unsigned count = image_address_dwords(instruction);
  if (count < 2) invalid("an address of one register is not scattered");
  validate_operand(image_address(instruction, std::min(count - 1, 4U)), std::max(count, 5U) - 4,
                   *instruction.model);
}

}  // namespace

std::array<Instruction, 2> split_dual(const Instruction& instruction) {
  const auto part = [&](Opcode opcode, Operand dst, const std::array<Operand, 4>& src) {
    Instruction one{.opcode = opcode, .dst = dst, .src = src, .model = instruction.model};
    complete(one);
    if (std::ranges::count(one.src, kLiteral) != 0) one.literal = instruction.literal;
    return one;
  };
  const SecondOperation& second = instruction.second;
  return {part(instruction.opcode, instruction.dst, instruction.src),
          part(second.opcode, second.dst, second.src)};
}

Instruction join_dual(const Instruction& first, const Instruction& second) {
  Instruction both = first;
  both.form = Form::kDual;
  both.literal |= second.literal;
  both.second = {second.opcode, second.dst, second.src};
  return both;
}

Wait wait_of(const Instruction& instruction) {
  // With an SGPR, the count is not known.
  const auto count = [&](unsigned most) {
    return instruction.src[0] == kNull ? instruction.imm & most : most;
  };
  switch (instruction.opcode) {
    case Opcode::s_waitcnt: return Wait::unpack(instruction.imm, *instruction.model);
    case Opcode::s_waitcnt_vmcnt: return {.vm = count(Wait::kMaxVm)};
    case Opcode::s_waitcnt_expcnt: return {.exp = count(Wait::kMaxExp)};
    case Opcode::s_waitcnt_lgkmcnt: return {.lgkm = count(Wait::kMaxLgkm)};
    case Opcode::s_waitcnt_vscnt: return {.vs = count(Wait::kMaxVs)};
    case Opcode::s_wait_idle: return {0, 0, 0, 0};
    default:
      return info(instruction).encoding == Encoding::kVinterp ? Wait{.exp = instruction.wait}
                                                              : Wait();
  }
}

bool needs_vop3(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  const auto other_than_vcc = [](Operand mask) { return mask != kVcc && mask != kOff; };
  const bool modified = instruction.neg != 0 || instruction.abs != 0 || instruction.has(kClamp) ||
                        instruction.omod != Omod::kNone;
  if (row.has(kShort)) return false;
  if (row.has(kHasOpSel) && instruction.model->has_half_registers) {
    // The short forms give a VGPR's top bit to the choice of its half.
    const auto is_out_of_reach = [&](Operand operand, Type type, unsigned bit) {
      if (!is_16bit(type)) return false;
      return is_vgpr(operand) ? vgpr_index(operand) >= kVgprCount / 2
                              : (instruction.op_sel >> bit & 1) != 0;
    };
    if (is_out_of_reach(instruction.dst, row.dst, 3) ||
        is_out_of_reach(instruction.src[0], row.src[0], 0) ||
        is_out_of_reach(instruction.src[1], row.src[1], 1))
      return true;
  }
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
  const Model& model = *instruction.model;
  if (slot == 2 && row.src[2] == Type::kMask) return model.mask_dwords();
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
      if (slot == kAddress && model.has_image_dim)
        return instruction.has(kScattered) ? 1 : image_address_dwords(instruction);
      return slot == kExtra && row.has(kSampler) ? 4 : size;
    case Encoding::kGlobal:
    case Encoding::kScratch:
      // Where the chip gives scratch its base, an address may have both parts or neither.
      if (slot == kAddress && row.encoding == Encoding::kScratch && model.sets_up_scratch)
        return instruction.src[kAddress] != kOff;
      if (slot == kAddress) return size - scalar_base;
      return slot == kBase && !scalar_base ? 0 : size;
    case Encoding::kExp: return export_dwords(instruction, slot);
    default: return size;
  }
}

unsigned image_address_dwords(const Instruction& instruction, ImageType type) {
  if (instruction.opcode == Opcode::image_get_resinfo) return 1;
  const OpcodeInfo& row = info(instruction);
  const ImageOperands has(row);
  const bool has_dim = instruction.model->has_image_dim;
  if (has_dim) type = instruction.dim;
  const unsigned per_dword = instruction.has(kA16) ? 2 : 1;
  const unsigned axes = std::max(axes_of(type), has_dim ? 1U : 2U);
  // A level of detail depends on a cube's face, and not on a layer.
  const bool layer =
      has_dim ? has_layer(type)
              : instruction.has(kDa) && type != ImageType::k3D &&
                    (instruction.opcode != Opcode::image_get_lod || type == ImageType::kCube);
  const bool sample = type >= ImageType::k2DMsaa && (has_dim || (!row.has(kSampler) && !has.lod));
  const unsigned coordinates = axes + layer + sample + has.lod + has.clamp;
  const unsigned gradients_per_dword = has_dim ? 1 + has.half_gradients : per_dword;
  const unsigned gradients = has.gradients ? 2 * divide_up(axes, gradients_per_dword) : 0;
  return has.offsets + has.bias + has.reference + gradients + divide_up(coordinates, per_dword);
}

Operand image_address(const Instruction& instruction, unsigned dword) {
  if (dword == 0 || !instruction.has(kScattered)) return instruction.src[kAddress] + dword;
  const unsigned listed = std::min<unsigned>(dword, instruction.addresses.size());
  return instruction.addresses[listed - 1] + (dword - listed);
}

void complete(Instruction& instruction) {
  if (instruction.form == Form::kDual) {
    const auto [first, second] = split_dual(instruction);
    instruction = join_dual(first, second);
    return;
  }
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
  const Model& model = *instruction.model;
  if (instruction.form == Form::kDual) {
    for (const Instruction& part : split_dual(instruction)) validate(part);
    return;
  }
  validate_operand(instruction.dst, dst_dwords(instruction), model);
  validate_operand(instruction.sdst, sdst_dwords(instruction), model);
  for (unsigned slot = 0; slot < instruction.src.size(); ++slot) {
    validate_operand(instruction.src[slot], src_dwords(instruction, slot), model);
  }
  if (instruction.has(kScattered)) validate_scattered_address(instruction);
  if (is_valu(row.encoding)) validate_valu(instruction);
  if (instruction.has(kLds) && !row.has(kLoad) &&
      instruction.opcode != Opcode::buffer_store_lds_dword) {
    invalid("only a load can write to LDS");
  }
  if (instruction.has(kTfe) && row.encoding == Encoding::kMubuf && !row.has(kLoad)) {
    invalid("only a load takes tfe");
  }
  if (row.src[0] == Type::kParam && instruction.select > kParamP0) invalid("no such parameter");
  if (row.encoding == Encoding::kExp && !is_export_target(instruction.imm, model)) {
    invalid("export target {} is reserved", instruction.imm);
  }
}

}  // namespace lockstep::isa::gcn
