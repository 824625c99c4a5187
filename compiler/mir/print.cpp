#include "compiler/mir/print.h"

#include <fmt/core.h>

namespace lockstep::compiler::mir {
namespace {

constexpr std::array kPseudoNames{"phi", "input", "undef", "copy", "collect", "split"};

std::string constraints_text(const Operand& operand) {
  std::string text;
  if (operand.has(Operand::kFixed)) text += "(fixed)";
  if (operand.has(Operand::kTied)) text += fmt::format("(tied {})", operand.tied_use);
  if (operand.has(Operand::kEarlyClobber)) text += "(early)";
  if (operand.has(Operand::kUpdate)) text += "(update)";
  if (operand.has(Operand::kLast)) text += "(last)";
  if (operand.modifiers != 0) text += fmt::format("{{{:#x}}}", operand.modifiers);
  return text;
}

std::string operand_text(const Operand& operand, const Target& target) {
  if (operand.kind == Operand::kNone) return "_";
  std::string text;
  if (operand.is_constant()) text = fmt::format("{:#x}", operand.bits);
  if (operand.kind == Operand::kSpecial) text = fmt::format("${:#x}", operand.bits);
  if (operand.is_value()) {
    text = fmt::format("%{}", operand.bits);
    if (operand.offset != 0) text += fmt::format("+{}", operand.offset);
    text += ':';
  }
  if (operand.in_registers()) {
    text += fmt::format("{}.{}", target.files[operand.file].name, operand.bytes);
    if (operand.reg != kNoRegister) text += fmt::format("@{}", operand.reg);
  }
  return text + constraints_text(operand);
}

std::string list_text(Operands operands, const Target& target) {
  std::string text;
  for (const Operand& operand : operands) {
    if (!text.empty()) text += ", ";
    text += operand_text(operand, target);
  }
  return text;
}

std::string edges_text(std::string_view title, std::span<const BlockId> blocks) {
  std::string text;
  for (const BlockId block : blocks) {
    if (block) text += fmt::format(" b{}", block.index);
  }
  return text.empty() ? text : fmt::format("  {}{}", title, text);
}

}  // namespace

std::string to_text(const Instruction& instruction, const Target& target) {
  std::string text = list_text(instruction.defs(), target);
  if (!text.empty()) text += " = ";
  text += instruction.is_pseudo() ? kPseudoNames[instruction.opcode - kFirstPseudo]
                                  : target.opcode_name(instruction);
  if (instruction.use_count != 0) text += ' ' + list_text(instruction.uses(), target);
  return text;
}

std::string to_text(const Program& program, const Target& target) {
  std::string text;
  for (size_t index = 0; index < program.blocks.size(); ++index) {
    const Block& block = program.blocks[index];
    text += fmt::format("b{}:{}{}\n", index, edges_text("logical to", block.successors[kLogical]),
                        edges_text("physical to", block.successors[kPhysical]));
    for (const Instruction& instruction : block.instructions) {
      text += "  " + to_text(instruction, target);
      if (instruction.has(Instruction::kTerminator) && block.target) {
        text += fmt::format(" -> b{}", block.target.index);
      }
      if (instruction.line != 0) text += fmt::format("  ; line {}", instruction.line);
      text += '\n';
    }
  }
  return text;
}

}  // namespace lockstep::compiler::mir
