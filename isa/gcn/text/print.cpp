#include <bit>

#include "isa/gcn/places.h"
#include "isa/gcn/text.h"
#include "isa/gcn/text/syntax.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::isa::gcn {
namespace {

using namespace syntax;

constexpr Names<9> kFloatConstants{"0.5",  "-0.5", "1.0",  "-1.0",      "2.0",
                                   "-2.0", "4.0",  "-4.0", "0.15915494"};

std::string inline_constant_text(Operand operand, Type type) {
  if (operand < Operand::kHalf) {
    return std::to_string(static_cast<int64_t>(constant_bits(operand, Type::kB64, 0)));
  }
  if (type == Type::kB16) return fmt::format("{:#x}", constant_bits(operand, Type::kF16, 0));
  if (operand == Operand::kInverseTwoPi && dwords(type) == 2) return "0.15915494309189532";
  return std::string(kFloatConstants[code(operand) - code(Operand::kHalf)]);
}

// LLVM shows a literal as the inline constant of the same value, if there is one.
std::string literal_text(uint32_t literal, Type type) {
  if (type == Type::kK16 || type == Type::kK32) return fmt::format("{:#x}", literal);
  const Type matched = type == Type::kB16 ? Type::kB32 : type;
  const uint64_t bits = constant_bits(Operand::kLiteral, matched, literal);
  if (const std::optional<Operand> same = inline_constant(bits, matched)) {
    return inline_constant_text(*same, matched);
  }
  return fmt::format("{:#x}", is_16bit(type) ? literal & 0xffff : literal);
}

std::string wait_text(int32_t imm, const Model& model) {
  const Wait wait = Wait::unpack(imm, model);
  const bool all = wait == Wait();
  std::string text;
  if (all || wait.vm != Wait::kMaxVm) text += fmt::format(" vmcnt({})", wait.vm);
  if (all || wait.exp != Wait::kMaxExp) text += fmt::format(" expcnt({})", wait.exp);
  if (all || wait.lgkm != Wait::kMaxLgkm)
    text += fmt::format(" lgkmcnt({})", std::min(wait.lgkm, model.max_lgkmcnt));
  return text.substr(1);
}

std::string dependencies_text(unsigned imm) {
  if ((imm & ~kDependencyBits) != 0) return fmt::format("{:#x}", imm);
  std::string text;
  for (const NamedField& named : kDependencyFields) {
    if (imm == kDependencyBits || named.field.of(imm) != low_bits(named.field.count))
      text += fmt::format(" {}({})", named.name, named.field.of(imm));
  }
  return text.substr(1);
}

std::string delay_text(unsigned imm) {
  std::string text;
  for (const auto& [name, field, values] : kDelayFields) {
    if (field.of(imm) >= values.size()) return fmt::format("{:#x}", imm);
    if (field.of(imm) != 0) text += fmt::format(" | {}({})", name, values[field.of(imm)]);
  }
  return text.empty() ? "0" : text.substr(3);
}

std::string plain_message_text(unsigned imm) {
  for (const auto& [id, name] : kPlainMessages) {
    if (id == imm) return fmt::format("sendmsg({})", name);
  }
  return imm > 255 ? std::to_string(imm) : fmt::format("sendmsg({}, 0, 0)", imm);
}

std::string message_text(unsigned imm) {
  if ((imm & ~0x37fu) != 0) return std::to_string(imm);
  const unsigned id = imm & 0xf;
  const unsigned operation = imm >> 4 & 7;
  const unsigned stream = imm >> 8;
  const bool gs = id == kMessageGs || id == kMessageGsDone;
  if (gs && operation != 0 && !kGsOperations[operation].empty()) {
    return fmt::format("sendmsg({}, {}, {})", kMessages[id], kGsOperations[operation], stream);
  }
  if (stream == 0) {
    if (id == kMessageGsDone && operation == 0) return "sendmsg(MSG_GS_DONE, GS_OP_NOP)";
    if (id == kMessageSystem && !kSystemOperations[operation].empty()) {
      return fmt::format("sendmsg({}, {})", kMessages[id], kSystemOperations[operation]);
    }
    if (!gs && id != kMessageSystem && operation == 0 && !kMessages[id].empty()) {
      return fmt::format("sendmsg({})", kMessages[id]);
    }
  }
  return fmt::format("sendmsg({}, {}, {})", id, operation, stream);
}

std::string hwreg_text(int32_t imm, std::span<const std::string_view> names) {
  const HwReg reg = HwReg::unpack(imm);
  const bool named = reg.id < names.size() && !names[reg.id].empty();
  const std::string name = named ? fmt::format("HW_REG_{}", names[reg.id]) : std::to_string(reg.id);
  if (reg.first == 0 && reg.count == 32) return fmt::format("hwreg({})", name);
  return fmt::format("hwreg({}, {}, {})", name, reg.first, reg.count);
}

std::string gpr_idx_text(unsigned imm) {
  if (imm > low_bits(kGprIdxModes.size())) return fmt::format("{:#x}", imm);
  std::string modes;
  for_each_bit(
      imm, [&](unsigned bit) { modes.append(modes.empty() ? "" : ",").append(kGprIdxModes[bit]); });
  return fmt::format("gpr_idx({})", modes);
}

std::string quad_text(unsigned bits) {
  return fmt::format("{},{},{},{}", bits & 3, bits >> 2 & 3, bits >> 4 & 3, bits >> 6 & 3);
}

std::string swizzle_text(unsigned imm) {
  if (imm >> 8 == 0x80) return fmt::format("swizzle(QUAD_PERM,{})", quad_text(imm));
  if (imm >> 15 != 0) return std::to_string(imm);
  const unsigned keep = imm & 31;
  const unsigned set = imm >> 5 & 31;
  const unsigned flip = imm >> 10 & 31;
  if (keep == 31 && set == 0 && std::has_single_bit(flip))
    return fmt::format("swizzle(SWAP,{})", flip);
  if (keep == 31 && set == 0 && flip != 0 && std::has_single_bit(flip + 1)) {
    return fmt::format("swizzle(REVERSE,{})", flip + 1);
  }
  const unsigned group = 32 - keep;
  if (group > 1 && std::has_single_bit(group) && set < group && flip == 0) {
    return fmt::format("swizzle(BROADCAST,{},{})", group, set);
  }
  std::string pattern;
  for (unsigned bit = 5; bit-- > 0;) {
    const unsigned from_zero = (set ^ flip) >> bit & 1;
    const unsigned from_one = ((keep | set) ^ flip) >> bit & 1;
    pattern += "0pi1"[from_zero * 2 + from_one];
  }
  return fmt::format("swizzle(BITMASK_PERM,\"{}\")", pattern);
}

std::string export_target_text(int target) {
  if (target >= kExportParam0) return fmt::format("param{}", target - kExportParam0);
  if (target >= kExportDualSource0)
    return fmt::format("dual_src_blend{}", target - kExportDualSource0);
  if (target == kExportPrimitive) return "prim";
  if (target >= kExportPos0) return fmt::format("pos{}", target - kExportPos0);
  if (target < kExportMrtZ) return fmt::format("mrt{}", target);
  return target == kExportMrtZ ? "mrtz" : "null";
}

std::string hex_with_sign(int32_t value) { return fmt::format("{:#x}", value); }

class Printer {
 public:
  Printer(const Instruction& instruction, std::string_view label)
      : in_(instruction), row_(info(instruction)), model_(*instruction.model), label_(label) {
    complete(in_);
  }

  // As one operation of a dual instruction, which does not show VCC.
  std::string print_half() {
    text_ = fmt::format("v_dual_{} {}", row_.mnemonic.substr(2), operand(kDst));
    for (uint8_t slot = 0; slot < 3 && is_operand(row_.src[slot]) && row_.src[slot] != Type::kMask;
         ++slot)
      text_ += ", " + operand(slot);
    return text_;
  }

  std::string print() {
    text_ = row_.mnemonic;
    // LLVM gives a short compare with DPP no suffix, on the chips where it knows of them.
    const bool is_bare =
        in_.form == Form::kDpp && row_.encoding == Encoding::kVopc && !model_.has_wave_dpp;
    if ((has_forms(row_) || in_.is_dpp()) && !is_bare)
      text_ += kFormSuffixes[static_cast<unsigned>(in_.form)];
    if (row_.encoding == Encoding::kExp) add(export_target_text(in_.imm));
    const char* separator = "";
    for (const uint8_t place : operand_order(in_)) {
      text_ += separator;
      add(operand(place));
      separator = ",";
    }
    if (is_valu(row_.encoding)) {
      add_valu_modifiers();
    } else if (!is_salu(row_.encoding)) {
      add_memory_modifiers();
    }
    return text_;
  }

 private:
  void add(std::string_view word) {
    if (!word.empty()) text_.append(" ").append(word);
  }

  // A short form shows its halves on the registers. LLVM 19 does so only if one is high.
  bool names_halves() const {
    return encoding(in_) <= Encoding::kVopc && (in_.op_sel != 0 || in_.opcode == Opcode::v_mov_b16);
  }

  std::string half_suffix(Operand operand, Type type, unsigned bit) const {
    if (!names_halves() || !is_vgpr(operand) || !is_16bit(type)) return "";
    return (in_.op_sel >> bit & 1) != 0 ? ".h" : ".l";
  }

  std::string scattered_address() const {
    const unsigned count = image_address_dwords(in_);
    std::string list;
    for (unsigned dword = 0; dword < std::min(count, 5U); ++dword)
      list += ", " + to_text(image_address(in_, dword), dword < 4 ? 1 : count - 4);
    return "[" + list.substr(2) + "]";
  }

  std::string operand(uint8_t place) const {
    if (place == kDst)
      return to_text(in_.dst, dst_dwords(in_), model_) + half_suffix(in_.dst, row_.dst, 3);
    if (place == kSdst) return to_text(in_.sdst, sdst_dwords(in_), model_);
    if (place == kAddress && in_.has(kScattered)) return scattered_address();
    if (row_.encoding == Encoding::kExp) {
      const bool enabled = (in_.select >> place & 1) != 0;
      return enabled ? to_text(in_.src[in_.has(kCompr) ? place / 2 : place]) : "off";
    }
    if (row_.encoding == Encoding::kSmem && place == kExtra && in_.src[place] == Operand::kOff) {
      return in_.imm == 0 && !layout::places(model_).has_offset_modes ? "null"
                                                                      : hex_with_sign(in_.imm);
    }
    const Type type = place < row_.src.size() ? row_.src[place] : Type::kB32;
    return is_operand(type) ? source(place, type) : immediate(type);
  }

  std::string source(unsigned slot, Type type) const {
    const Operand operand = in_.src[slot];
    const unsigned size = src_dwords(in_, slot);
    if (size == 0) return "off";
    std::string text = operand == Operand::kLiteral ? literal_text(in_.literal, type)
                       : is_inline_constant(operand)
                           ? inline_constant_text(operand, type)
                           : to_text(operand, size, model_) + half_suffix(operand, type, slot);
    if (row_.encoding == Encoding::kVop3p && !is_mixed(row_)) return text;
    const bool abs = (in_.abs >> slot & 1) != 0;
    if (abs) text = "|" + text + "|";
    if ((in_.neg >> slot & 1) != 0) {
      text = is_constant(operand) && !abs ? "neg(" + text + ")" : "-" + text;
    }
    return (in_.sdwa.sext >> slot & 1) != 0 ? "sext(" + text + ")" : text;
  }

  std::string immediate(Type type) const {
    const int32_t imm = row_.encoding == Encoding::kSmem ? in_.select : in_.imm;
    switch (type) {
      case Type::kCount: return imm <= 64 ? std::to_string(imm) : hex_with_sign(imm);
      case Type::kCode: return imm == 0 ? "" : std::to_string(imm);
      case Type::kLabel: return label_.empty() ? std::to_string(imm & 0xffff) : std::string(label_);
      case Type::kWait: return wait_text(imm, model_);
      case Type::kDependencies: return dependencies_text(imm);
      case Type::kDelay: return delay_text(imm);
      case Type::kMessage:
        return model_.generation == kGfx9 ? message_text(imm) : plain_message_text(imm);
      case Type::kHwReg: return hwreg_text(imm, kHwRegs[model_.generation]);
      case Type::kGprIdx: return gpr_idx_text(imm);
      case Type::kAttr: return fmt::format("attr{}.{}", imm >> 2, kChannels[imm & 3]);
      case Type::kParam: return std::string(kParams.at(in_.select));
      default: return hex_with_sign(imm);
    }
  }

  // One bit for each source, and with `with_dst` bit 3 after them.
  void add_bits(std::string_view name, unsigned bits, unsigned usual, bool with_dst = false) {
    if (bits == usual) return;
    std::string list;
    for (unsigned slot = 0; slot < row_.src.size() && row_.src[slot] != Type::kNone; ++slot) {
      list += fmt::format(",{}", bits >> slot & 1);
    }
    if (with_dst) list += fmt::format(",{}", bits >> 3 & 1);
    add(fmt::format("{}:[{}]", name, list.substr(1)));
  }

  void add_valu_modifiers() {
    const bool packed = row_.encoding == Encoding::kVop3p;
    if (row_.encoding == Encoding::kVop3 && in_.select != 0) add("high");
    if (permutes_rows(in_.opcode)) {
      if (in_.op_sel != 0) add(fmt::format("op_sel:[{},{}]", in_.op_sel & 1, in_.op_sel >> 1 & 1));
    } else if (!names_halves() && row_.encoding != Encoding::kVinterp) {
      add_bits("op_sel", in_.op_sel, 0, !packed);
    }
    add_bits("op_sel_hi", in_.op_sel_hi, default_op_sel_hi(row_));
    if (packed && !is_mixed(row_)) {
      add_bits("neg_lo", in_.neg, 0);
      add_bits("neg_hi", in_.abs, 0);
    }
    if (in_.has(kClamp)) add("clamp");
    add(kOmods[static_cast<unsigned>(in_.omod)]);
    if (in_.form == Form::kSdwa) add_sdwa();
    if (in_.is_dpp()) add_dpp();
    if (row_.encoding != Encoding::kVinterp) return;
    add_bits("op_sel", in_.op_sel, 0, true);
    add(fmt::format("wait_exp:{}", in_.wait));
  }

  void add_sdwa() {
    const Sdwa& sdwa = in_.sdwa;
    if (row_.dst != Type::kNone) {
      add(fmt::format("dst_sel:{} dst_unused:{}", kSels.at(static_cast<unsigned>(sdwa.dst)),
                      kUnused.at(static_cast<unsigned>(sdwa.unused))));
    }
    for (unsigned slot = 0; slot < 2 && row_.src[slot] != Type::kNone; ++slot) {
      add(fmt::format("src{}_sel:{}", slot, kSels.at(static_cast<unsigned>(sdwa.src[slot]))));
    }
  }

  void add_dpp() {
    const Dpp& dpp = in_.dpp;
    if (dpp.control == Dpp::kEight) {
      std::string list;
      for (unsigned lane = 0; lane < 8; ++lane)
        list += fmt::format(",{}", dpp.lanes >> (3 * lane) & 7);
      add(fmt::format("dpp8:[{}]", list.substr(1)));
      return add(dpp.fetch_inactive ? "fi:1" : "");
    }
    if (dpp.control < Dpp::kRowShl) add(fmt::format("quad_perm:[{}]", quad_text(dpp.control)));
    for (const DppControl& known : kDppControls) {
      if (known.has_distance && dpp.control / 16 == known.control / 16) {
        add(fmt::format("{}{}", known.name, dpp.control % 16));
      } else if (dpp.control == known.control) {
        add(known.name);
      }
    }
    add(fmt::format("row_mask:{:#x} bank_mask:{:#x}", dpp.row_mask, dpp.bank_mask));
    if (dpp.bound_ctrl) add("bound_ctrl:1");
    if (dpp.fetch_inactive) add("fi:1");
  }

  void add_typed_format() {
    if (in_.select == kDefaultTypedFormat) return;
    if (model_.has_unified_formats) {
      const std::string name = unified_format_name(in_.select);
      return add(name.empty() ? fmt::format("format:{}", in_.select)
                              : fmt::format("format:[{}]", name));
    }
    const unsigned data = in_.select & 0xf;
    const unsigned number = in_.select >> 4;
    std::string list;
    if (data != kDefaultTypedFormat) list += fmt::format(",BUF_DATA_FORMAT_{}", kDataFormats[data]);
    if (number != 0) list += fmt::format(",BUF_NUM_FORMAT_{}", kNumFormats.at(number));
    add(fmt::format("format:[{}]", list.substr(1)));
  }

  void add_offset() {
    if (in_.imm == 0 || row_.encoding == Encoding::kExp) return;
    if (row_.encoding == Encoding::kSmem) {
      if (in_.src[kExtra] != Operand::kOff) add("offset:" + hex_with_sign(in_.imm));
    } else if (row_.has(kTwoOffsets)) {
      if ((in_.imm & 0xff) != 0) add(fmt::format("offset0:{}", in_.imm & 0xff));
      if (in_.imm >> 8 != 0) add(fmt::format("offset1:{}", in_.imm >> 8));
    } else {
      const bool swizzle = in_.opcode == Opcode::ds_swizzle_b32;
      add("offset:" + (swizzle ? swizzle_text(in_.imm) : std::to_string(in_.imm)));
    }
  }

  void add_memory_modifiers() {
    if (row_.encoding == Encoding::kLdsdir) return add(fmt::format("wait_vdst:{}", in_.wait));
    if (row_.encoding == Encoding::kMtbuf) add_typed_format();
    if (row_.encoding == Encoding::kMimg && in_.select != 0) {
      add(fmt::format("dmask:{:#x}", in_.select));
    }
    if (row_.encoding == Encoding::kMimg && model_.has_image_dim)
      add(fmt::format("dim:SQ_RSRC_IMG_{}", kDims[static_cast<unsigned>(in_.dim) % kDims.size()]));
    // LLVM puts this instruction's `lds` ahead of the cache bits.
    const bool lds_first = in_.opcode == Opcode::buffer_store_lds_dword;
    for (const auto& [flag, name] : kFlags) {
      if (in_.has(flag) && !(lds_first && flag == kLds)) add(name);
      if (flag != kOffen) continue;
      add_offset();
      if (lds_first && in_.has(kLds)) add("lds");
    }
  }

  Instruction in_;
  const OpcodeInfo& row_;
  const Model& model_;
  std::string_view label_;
  std::string text_;
};

}  // namespace

std::string to_text(Operand first, unsigned dwords, const Model& model) {
  for (const RegisterFile& file : register_files(model)) {
    const unsigned index = code(first) - code(file.first);
    if (index >= file.count) continue;
    if (dwords == 1) return fmt::format("{}{}", file.prefix, index);
    return fmt::format("{}[{}:{}]", file.prefix, index, index + dwords - 1);
  }
  for (const NamedOperand& named : kNamedOperands) {
    if (first == named.operand) {
      return fmt::format("{}{}", named.name, named.pair && dwords == 1 ? "_lo" : "");
    }
    if (named.pair && first == named.operand + 1) return fmt::format("{}_hi", named.name);
  }
  return is_inline_constant(first) ? inline_constant_text(first, Type::kB32) : "off";
}

std::string to_text(const Instruction& instruction, std::string_view label) {
  if (instruction.form != Form::kDual) return Printer(instruction, label).print();
  const auto [first, second] = split_dual(instruction);
  return Printer(first, {}).print_half() + " :: " + Printer(second, {}).print_half();
}

}  // namespace lockstep::isa::gcn
