// The words of Adreno assembly. Each call prints a piece of an instruction, or parses it, so that
// syntax.cpp describes every format once.
#pragma once

#include <span>
#include <string>

#include "isa/adreno/instruction.h"
#include "isa/common/assembler.h"
#include "isa/common/scanner.h"

namespace lockstep::isa::adreno {

class Spelling {
 public:
  using Names = std::span<const std::string_view>;

  explicit Spelling(std::string_view target_label) : target_label_(target_label) {}
  Spelling(Scanner& scanner, Statement& statement, const Model& model)
      : scanner_(&scanner), statement_(&statement), model_(&model) {}

  bool parsing() const { return scanner_ != nullptr; }
  Scanner& scanner() { return *scanner_; }
  const Model& model() const { return *model_; }  // Parsing only.
  std::string take_text() { return std::move(text_); }

  void literal(std::string_view text);

  // Prints `text` if `present`, or says whether it comes next.
  bool option(bool present, std::string_view text);
  void flag(bool& value, std::string_view text) { value = option(value, text); }

  // One of `names`, in which an empty one stands for no text at all.
  template <class T>
  void choice(T& value, Names names, std::string_view what) {
    value = static_cast<T>(pass_choice(static_cast<unsigned>(value), names, what));
  }

  int64_t pass_number(int64_t value, int64_t min, int64_t max);

  template <class T>
  void number(T& value, int64_t min, int64_t max) {
    value = static_cast<T>(pass_number(value, min, max));
  }

  // "+4", "-4", or nothing for 0.
  void displacement(int32_t& value);

  void branch_target(int32_t& offset);

  // Registers, constants and the immediates of categories 2 to 6, without modifiers.
  void operand(Operand& operand);

  // As `operand`, where Mesa leaves out the `h` of a half register or immediate.
  void unsized_operand(Operand& operand);

  // Parsing only: whether an immediate comes next.
  bool at_immediate();
  void move_immediate(Operand& operand, Type type);

 private:
  unsigned pass_choice(unsigned index, Names names, std::string_view what);
  void print_operand(const Operand& operand);
  void parse_operand(Operand& operand);
  void parse_numbered(Operand& operand, Operand::Kind direct, Operand::Kind relative, int count);
  int32_t parse_component();

  std::string text_;
  std::string_view target_label_;
  Scanner* scanner_ = nullptr;
  Statement* statement_ = nullptr;
  const Model* model_ = nullptr;
};

// Passes a whole instruction through `text`.
void syntax(Spelling& text, Instruction& in);

// The parts of `syntax`.
void syntax_type(Spelling& text, Instruction& in);
void syntax_texture(Spelling& text, Instruction& in);
void syntax_memory(Spelling& text, Instruction& in);

}  // namespace lockstep::isa::adreno
