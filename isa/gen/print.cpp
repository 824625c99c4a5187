#include <algorithm>

#include "isa/common/disassembler.h"
#include "isa/gen/immediates.h"
#include "isa/gen/message.h"
#include "isa/gen/syntax.h"
#include "isa/gen/text.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::isa::gen {
namespace {

std::string place_text(const Operand& operand) {
  if (operand.indirect ||
      (operand.file == File::kArf && !kArfs[operand.reg >> 4].has_subregisters)) {
    return register_name(operand);
  }
  return fmt::format("{}.{}", register_name(operand), operand.byte / size_of(operand.type));
}

std::string type_text(Type type) { return fmt::format(":{}", info(type).name); }

std::string macro_text(const Operand& operand, uint8_t accumulator) {
  return register_name(operand) +
         (accumulator == kNoMacroAccumulator ? ".nomme" : fmt::format(".mme{}", accumulator));
}

std::string flag_text(uint8_t flag) { return fmt::format("f{}.{}", flag / 2, flag % 2); }

std::string swizzle_text(uint8_t swizzle) {
  std::string text;
  for (unsigned c = 0; c < 4; ++c) text += kComponents[extract_bits(swizzle, 2 * c, 2)];
  return text;
}

// IGA shows a plain Align16 instruction as Align1, and drops its swizzles.
bool iga_drops_swizzles(const Instruction& in) {
  const auto is_plain = [](const Operand& source) {
    return !source.is_immediate() && source.region.vertical == 4;
  };
  return in.access == AccessMode::kAlign16 && in.dst.write_mask == kFullWriteMask &&
         in.predicate <= Predicate::kNormal &&
         std::all_of(in.src.begin(), in.src.begin() + in.source_count(), is_plain);
}

Instruction as_iga_shows(Instruction in) {
  if (!iga_drops_swizzles(in)) return masked_to_scalar(in);
  in.access = AccessMode::kUsual;
  for (Operand& source : in.src) {
    source.region = {1, 1, 0};
    source.swizzle = kIdentitySwizzle;
  }
  return in;
}

class Printer {
 public:
  // Without a listing, every branch target is named after its offset.
  Printer(const Instruction& instruction, uint32_t offset, const Listing* listing,
          const Model& model)
      : in_(instruction), offset_(offset), listing_(listing), model_(model) {}

  std::string run() {
    column(prefix(), 8);
    column(mnemonic(), 24);
    add_operands();
    column(options(), 0);
    text_.erase(text_.find_last_not_of(' ') + 1);
    return std::move(text_);
  }

 private:
  void column(const std::string& text, size_t width) {
    text_ += text;
    text_.append(text.size() < width ? width - text.size() : 1, ' ');
  }

  bool is_gen12() const { return model_.encoding == kGen12Encoding; }

  std::string prefix() const {
    if (in_.predicate == Predicate::kNone) return in_.no_mask ? "(W)" : "";
    const auto& names = in_.is_align16() ? kAlign16PredicateNames : kAlign1PredicateNames;
    const std::string_view name = names[static_cast<int>(in_.predicate)];
    return fmt::format("({}{}{}{}{})", in_.no_mask ? "W&" : "", in_.invert_predicate ? "~" : "",
                       flag_text(in_.flag), name.empty() ? "" : ".", name);
  }

  std::string mnemonic() const {
    std::string text(info(in_.opcode).name);
    const Form form = in_.form();
    if (form == Form::kMath) text.append(".").append(kMathNames[static_cast<int>(in_.function)]);
    if (form == Form::kSync) return text.append(".").append(kSyncNames[static_cast<int>(in_.sync)]);
    if (in_.is_send() && is_gen12()) {
      text = info(in_.opcode == Opcode::kSendc || in_.opcode == Opcode::kSendsc ? Opcode::kSendc
                                                                                : Opcode::kSend)
                 .name;
      text.append(".").append(kSfidNames[static_cast<int>(in_.send.sfid)]);
    }
    if (in_.branch_control) text += ".b";
    if (form == Form::kBare || form == Form::kJump || form == Form::kWait) return text;
    text += fmt::format(" ({}|M{})", in_.exec_size, in_.first_channel);
    if (in_.function >= MathFunction::kInvMacro) return text + " (eo)" + flag_text(in_.flag);
    if (in_.condition == Condition::kNone) return text;
    return fmt::format("{} ({}){}", text, kConditionNames[static_cast<int>(in_.condition)],
                       flag_text(in_.flag));
  }

  void add_operands() {
    if (in_.is_send()) return add_message();
    if (in_.form() == Form::kSync) return column(tokens(), 14);
    if (in_.is_alu()) column(destination(), 14);
    if (in_.form() == Form::kCall) column(place_text(in_.dst), 14);
    for (unsigned i = 0; i < in_.source_count(); ++i) {
      const bool typed = in_.is_alu() || in_.form() == Form::kWait;
      column(typed ? source(i) : place_text(in_.src[i]), 18);
    }
    if (in_.has_jip()) column(target(in_.jip), 14);
    if (in_.has_uip()) column(target(in_.uip), 14);
  }

  std::string tokens() const {
    if (!in_.src[0].is_immediate()) return "null";
    std::string text;
    for_each_bit(in_.src[0].bits,
                 [&](unsigned n) { text += fmt::format("{}${}", text.empty() ? "" : ",", n); });
    return "(" + text + ")";
  }

  std::string destination() const {
    const Operand& dst = in_.dst;
    std::string text = in_.saturate ? "(sat)" : "";
    if (in_.is_macro()) return text + macro_text(dst, dst.write_mask) + type_text(dst.type);
    text += fmt::format("{}<{}>", place_text(dst), dst.region.horizontal);
    if (dst.write_mask != kFullWriteMask) {
      text += '.';
      for_each_bit(dst.write_mask, [&](unsigned c) { text += kComponents[c]; });
    }
    return text + type_text(dst.type);
  }

  std::string region(unsigned index) const {
    const Region region = in_.src[index].region;
    if (in_.form() == Form::kTernary && !model_.has_align16) {
      if (index == 2) return fmt::format("<{}>", region.horizontal);
      return fmt::format("<{};{}>", region.vertical, region.horizontal);
    }
    if (in_.form() == Form::kTernary) {
      if (index == 2) return region.is_scalar() ? "<0>" : "<1>";
      return region.is_scalar() ? "<0;0>" : "<2;1>";
    }
    if (in_.is_align16()) return fmt::format("<{}>", region.vertical);
    if (region.vertical == Region::kPerRow) {
      return fmt::format("<{},{}>", region.width, region.horizontal);
    }
    return fmt::format("<{};{},{}>", region.vertical, region.width, region.horizontal);
  }

  std::string source(unsigned index) const {
    const Operand& source = in_.src[index];
    if (source.is_immediate()) return immediate_text(source) + type_text(source.type);
    std::string text = !source.negate ? "" : is_logic(in_.opcode) ? "~" : "-";
    if (source.abs) text += "(abs)";
    if (in_.is_macro()) return text + macro_text(source, source.swizzle) + type_text(source.type);
    text += place_text(source) + region(index);
    if (source.swizzle != kIdentitySwizzle) text += "." + swizzle_text(source.swizzle);
    return text + type_text(source.type);
  }

  void add_message() {
    const Send& send = in_.send;
    uint32_t extended =
        uint32_t{send.extended} << 16 | send.extended_low << 11 | send.second_length << 6;
    if (is_gen12()) {
      for (const Operand& operand : {in_.dst, in_.src[0], in_.src[1]})
        column(register_name(operand), 8);
    } else {
      column(register_name(in_.dst) + type_text(in_.dst.type), 14);
      for (unsigned i = 0; i < in_.source_count(); ++i) {
        const Type type = in_.src[i].type;
        column(register_name(in_.src[i]) + (type == Type::kUD ? "" : type_text(type)), 6);
      }
      extended |= send.end_of_thread << 5 | static_cast<int>(send.sfid);
    }
    column(send.extended_in_a0 ? fmt::format("a0.{}", send.extended_dword) : hex(extended), 6);
    column(send.descriptor_in_a0 ? "a0.0" : fmt::format("0x{:08X}", send.descriptor), 0);
  }

  std::string target(int32_t distance) const {
    const int64_t target = in_.jump_origin(offset_) + distance;
    if (listing_ == nullptr) return fmt::format("L{}", target);
    const std::string_view label = label_at(*listing_, target);
    return label.empty() ? std::to_string(distance) : std::string(label);
  }

  std::string options() const {
    std::string text;
    const auto add = [&](bool present, std::string_view name) {
      if (present) text.append(text.empty() ? "{" : ",").append(name);
    };
    // In a send of Gen12, that bit keeps two fused EUs from sending as one.
    add(in_.write_accumulator, in_.is_send() ? "Serialize" : "AccWrEn");
    add(in_.access == AccessMode::kAlign1 && model_.has_align16, "Align1");
    add(in_.access == AccessMode::kAlign16, "Align16");
    add(in_.thread_control == ThreadControl::kAtomic, "Atomic");
    add(in_.breakpoint, "Breakpoint");
    add(in_.compacted, "Compacted");
    add(in_.send.end_of_thread, "EOT");
    add(in_.no_dependency_check, "NoDDChk");
    add(in_.no_dependency_clear, "NoDDClr");
    add(in_.thread_control == ThreadControl::kSwitch, "Switch");
    const auto [distance, use, token] = in_.dependency;
    if (distance != 0) add(true, fmt::format("@{}", distance));
    if (use != Dependency::Use::kNone)
      add(true, fmt::format("${}{}", token, kTokenSuffixes[static_cast<int>(use)]));
    return text.empty() ? text : text + "}";
  }

  const Instruction& in_;
  uint32_t offset_;
  const Listing* listing_;
  const Model& model_;
  std::string text_;
};

// Text counts subregisters in elements, and so loses the low bits of one that is misaligned.
Instruction aligned(Instruction instruction) {
  const auto align = [](Operand& operand) { operand.byte -= operand.byte % size_of(operand.type); };
  align(instruction.dst);
  for (Operand& source : instruction.src) align(source);
  return instruction;
}

std::string comment(const Instruction& instruction, Bits stored, const Model& model) {
  std::string lost;
  if (instruction.send.extended_in_a0 && model.encoding == kGen9Encoding) {
    lost += fmt::format(" sfid={}", static_cast<int>(instruction.send.sfid));
  }
  for (unsigned i = 0; iga_drops_swizzles(instruction) && i < instruction.source_count(); ++i) {
    lost += (i == 0 ? " align16=" : ",") + swizzle_text(instruction.src[i].swizzle);
  }
  if (const Bits difference = stored ^ encode(scalar_to_masked(aligned(instruction)), model);
      difference != Bits{}) {
    lost += fmt::format(" xor={},{}", hex(difference.low), hex(difference.high));
  }
  return (lost.empty() ? "" : "  //!" + lost) +
         (instruction.is_send() ? "  // " + describe(instruction.send) : "");
}

}  // namespace

std::string register_name(const Operand& operand) {
  if (operand.indirect) {
    if (operand.address_offset == 0) return fmt::format("r[a0.{}]", operand.address_word);
    return fmt::format("r[a0.{},{}]", operand.address_word, operand.address_offset);
  }
  if (operand.file == File::kGrf) return fmt::format("r{}", operand.reg);
  const ArfInfo& kind = kArfs[operand.reg >> 4];
  return kind.numbered ? fmt::format("{}{}", kind.name, operand.reg & 0xF) : std::string(kind.name);
}

std::string to_text(const Instruction& instruction, uint32_t offset, const Model& model) {
  std::string text = Printer(instruction, offset, nullptr, model).run();
  const auto both_spaces = [](char a, char b) { return a == ' ' && b == ' '; };
  text.erase(std::unique(text.begin(), text.end(), both_spaces), text.end());
  return text.substr(text.starts_with(' ') ? 1 : 0);
}

std::string print_line(const Located& at, Bits stored, const Listing& listing, const Model& model) {
  return Printer(as_iga_shows(at.instruction), at.offset, &listing, model).run() +
         comment(at.instruction, stored, model);
}

}  // namespace lockstep::isa::gen
