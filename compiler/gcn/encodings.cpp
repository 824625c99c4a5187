#include "compiler/gcn/encodings.h"

#include <algorithm>

#include "support/error.h"

namespace lockstep::compiler::gcn {
namespace {

using enum Opcode;
using hw::Encoding;

bool is_half(const Operand& operand) { return operand.in_registers() && operand.bytes == 2; }
bool is_high_half(const Operand& operand) { return is_half(operand) && operand.reg % 4 != 0; }

Opcode for_high_half(Opcode opcode) {
  if (opcode == ds_write_b8) return ds_write_b8_d16_hi;
  if (opcode == ds_write_b16) return ds_write_b16_d16_hi;
  return opcode + 1;
}

// Without SDWA, bitwise operations have opcodes for halves, and a half is widened as a bit field.
// True if that leaves no half to choose.
bool use_opcode_for_halves(hw::Instruction& instruction, mir::Operands defs, mir::Operands uses,
                           const Fields& fields) {
  if (instruction.opcode == v_mov_b32 && !is_half(defs[0])) {
    instruction.opcode = fields.sign_extends ? v_bfe_i32 : v_bfe_u32;
    instruction.src[1] = hw::small_integer(is_high_half(uses[0]) ? 16 : 0);
    instruction.src[2] = hw::small_integer(fields.byte_source ? 8 : 16);
    return true;
  }
  for (const auto& [word, half] : {std::pair(v_mov_b32, v_mov_b16),
                                   {v_not_b32, v_not_b16},
                                   {v_and_b32, v_and_b16},
                                   {v_or_b32, v_or_b16},
                                   {v_xor_b32, v_xor_b16}}) {
    if (instruction.opcode == word && is_half(defs[0])) instruction.opcode = half;
  }
  LOCKSTEP_ASSERT(hw::info(instruction).has(hw::kHasOpSel));
  return false;
}

void select_halves(hw::Instruction& instruction, mir::Operands defs, mir::Operands uses,
                   const Fields& fields) {
  const bool has_sdwa = instruction.model->has_sdwa;
  if (!has_sdwa && use_opcode_for_halves(instruction, defs, uses, fields)) return;
  const hw::OpcodeInfo& row = hw::info(instruction);
  if (row.encoding == Encoding::kVop3 || !has_sdwa) {
    for (unsigned n = 0; n < uses.size(); ++n) instruction.op_sel |= is_high_half(uses[n]) << n;
    instruction.op_sel |= is_high_half(defs[0]) << 3;
    return;
  }
  // A plain 16-bit instruction would clear the other half of its destination.
  bool needs_sdwa = is_half(defs[0]);
  hw::Sdwa sdwa;
  if (needs_sdwa) {
    sdwa.dst = is_high_half(defs[0]) ? hw::Sel::kWord1 : hw::Sel::kWord0;
    sdwa.unused = hw::Unused::kPreserve;
  }
  for (unsigned n = 0; n < uses.size() && n < sdwa.src.size(); ++n) {
    if (!is_half(uses[n])) continue;
    const bool high = is_high_half(uses[n]);
    needs_sdwa |= high || !hw::is_16bit(row.src[n]);
    sdwa.src[n] = fields.byte_source ? (high ? hw::Sel::kByte2 : hw::Sel::kByte0)
                                     : (high ? hw::Sel::kWord1 : hw::Sel::kWord0);
  }
  if (!needs_sdwa) return;
  sdwa.sext = fields.sign_extends;
  instruction.sdwa = sdwa;
  instruction.form = hw::Form::kSdwa;
}

// `select` has op_sel and then op_sel_hi, as if every 16-bit source were in a low half.
void select_packed_halves(hw::Instruction& instruction, mir::Operands uses) {
  unsigned high = 0;
  for (unsigned n = 0; n < uses.size(); ++n) high |= is_high_half(uses[n]) << n;
  instruction.op_sel = (instruction.select & 7) | high;
  instruction.op_sel_hi = instruction.select >> 4 | high;
  instruction.select = 0;
}

void shorten_multiply_add(hw::Instruction& instruction) {
  const MultiplyAdds forms = multiply_adds(*instruction.model);
  auto& src = instruction.src;
  const bool accumulates = instruction.dst == src[2];
  const auto literals = std::ranges::count(src, hw::Operand::kLiteral);
  if (instruction.opcode != forms.plain || (!accumulates && literals != 1) ||
      instruction.neg != 0 || instruction.abs != 0 || instruction.flags != 0 ||
      instruction.omod != hw::Omod::kNone)
    return;
  if (!accumulates && hw::is_vgpr(src[2])) {
    if (src[0] == hw::Operand::kLiteral) std::swap(src[0], src[1]);
    instruction.opcode = forms.by_literal;
    return;
  }
  if (!hw::is_vgpr(src[1])) std::swap(src[0], src[1]);
  if (!hw::is_vgpr(src[1])) return;
  if (src[2] == hw::Operand::kLiteral) instruction.opcode = forms.plus_literal;
  if (!accumulates) return;
  instruction.opcode = forms.accumulating;
  src[2] = hw::Operand::kOff;
}

// SOPK holds a 16-bit constant in the instruction's own word.
void use_short_constant(hw::Instruction& instruction) {
  const auto constant = static_cast<int32_t>(instruction.literal);
  auto& src = instruction.src;
  const bool is_last = src[instruction.opcode == s_mov_b32 ? 0 : 1] == hw::Operand::kLiteral;
  if (!is_last || constant < INT16_MIN || constant > INT16_MAX) return;
  const Opcode opcode = instruction.opcode;
  if (opcode == s_mov_b32) {
    instruction = {.opcode = s_movk_i32, .dst = instruction.dst, .model = instruction.model};
  } else if (opcode == s_mul_i32 && instruction.dst == src[0]) {
    instruction = {.opcode = s_mulk_i32, .dst = instruction.dst, .model = instruction.model};
  } else if (opcode == s_add_i32 && instruction.dst == src[0]) {
    instruction = {.opcode = s_addk_i32, .dst = instruction.dst, .model = instruction.model};
  } else if (opcode >= s_cmp_eq_i32 && opcode <= s_cmp_le_u32 && hw::is_sgpr(src[0]) &&
             (constant >= 0 || opcode < s_cmp_eq_u32)) {
    instruction.opcode =
        s_cmpk_eq_i32 + (static_cast<int>(opcode) - static_cast<int>(s_cmp_eq_i32));
    src[1] = hw::Operand::kOff;
    instruction.literal = 0;
  } else {
    return;
  }
  instruction.imm = constant & 0xffff;
}

}  // namespace

hw::Operand register_of(const Operand& operand, const Frame& frame) {
  const unsigned index = operand.reg / 4;
  if (operand.file == kSgprs) return hw::sgpr(index);
  return hw::vgpr(operand.file == kLinearVgprs ? frame.first_linear_vgpr + index : index);
}

void set_source(hw::Instruction& instruction, unsigned slot, const Operand& operand,
                const Frame& frame) {
  hw::Operand& source = instruction.src[slot];
  if (operand.in_registers()) {
    source = register_of(operand, frame);
  } else if (operand.kind == Operand::kSpecial) {
    source = static_cast<hw::Operand>(operand.bits);
  } else if (operand.is_constant()) {
    const bool is_fixed_literal = hw::info(instruction).has(hw::kHasLiteral);
    const auto known = hw::inline_constant(operand.bits, hw::Type::kB32);
    source = known && !is_fixed_literal ? *known : hw::Operand::kLiteral;
    if (source == hw::Operand::kLiteral) instruction.literal = operand.bits;
  }
}

hw::Instruction make_instruction(Opcode opcode, mir::Operands defs, mir::Operands uses,
                                 const Fields& fields, const Frame& frame) {
  const hw::OpcodeInfo& row = frame.model.info(opcode);
  hw::Instruction instruction{.opcode = opcode,
                              .imm = fields.dpp ? 0 : fields.imm,
                              .flags = fields.flags,
                              .select = fields.select,
                              .neg = fields.neg,
                              .abs = fields.abs,
                              .omod = fields.omod,
                              .model = &frame.model};
  if (row.encoding == Encoding::kMimg && frame.model.has_image_dim) instruction.dim = fields.dim;
  if (fields.writes_exec) instruction.dst = hw::Operand::kExec;
  if (!defs.empty() && row.dst != hw::Type::kNone) instruction.dst = register_of(defs[0], frame);
  if (row.has(hw::kMaskOut)) instruction.sdst = register_of(defs.back(), frame);
  if (opcode == v_interp_p2_f32) uses = uses.first(1);
  for (unsigned slot = 0; slot < uses.size(); ++slot)
    set_source(instruction, slot, uses[slot], frame);

  const bool has_halves = std::ranges::any_of(defs, is_half) || std::ranges::any_of(uses, is_half);
  if (hw::is_salu(row.encoding)) {
    use_short_constant(instruction);
  } else if (!hw::is_valu(row.encoding)) {
    if (has_halves && is_high_half(defs.empty() ? uses[hw::kData] : defs[0])) {
      instruction.opcode = for_high_half(opcode);
    }
  } else if (row.encoding == Encoding::kVop3p) {
    select_packed_halves(instruction, uses);
  } else if (fields.dpp) {
    instruction.form = hw::Form::kDpp;
    instruction.dpp = {.control = static_cast<uint16_t>(fields.imm), .bound_ctrl = true};
  } else {
    if (has_halves) select_halves(instruction, defs, uses, fields);
    if (hw::info(instruction).encoding <= Encoding::kVopc &&
        instruction.form == hw::Form::kNative && hw::needs_vop3(instruction)) {
      instruction.form = hw::Form::kVop3;
    }
    shorten_multiply_add(instruction);
  }
  return instruction;
}

}  // namespace lockstep::compiler::gcn
