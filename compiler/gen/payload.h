// What arrives in a thread's registers, and the tables that its messages index. Selection asks for
// each thing as it needs it, and the layout is settled at the end.
#pragma once

#include "compiler/gen/machine.h"
#include "compiler/gen/program.h"

namespace lockstep::compiler::gen {

class Payload {
 public:
  // At most `constant_registers` are pushed, but for what must be.
  Payload(mir::Program& code, Program& program, unsigned constant_registers)
      : code_(code), program_(program), limit_(constant_registers * kWordsPerGrf) {}

  // Consecutive words of the pushed constants, aligned to their size, if there is room.
  std::optional<Operand> try_push(std::initializer_list<SuppliedWord> words);
  std::optional<Operand> try_literal(uint64_t bits, unsigned bytes);
  // The same, whether or not there is room.
  Operand push(std::initializer_list<SuppliedWord> words);

  // Where a stage's own inputs go: before the constants, by register, or after them, counted from
  // their end.
  enum class Part : uint8_t { kFixed, kAfterConstants };
  Operand input(Part part, unsigned grf, mir::ValueClass type);
  // One whose register is known only later.
  Operand add_input(mir::ValueClass type) { return code_.add_value(type); }
  void place(const Operand& input, Part part, unsigned grf) {
    inputs_.push_back({input, part, grf});
  }

  // The index in the binding table or the sampler table, if there is room.
  std::optional<uint8_t> surface(const Surface& surface);
  std::optional<uint8_t> sampler(const Resource& resource);

  // Pads the constants to whole registers, and returns their number.
  unsigned close_constants();
  // Opens the program with the instruction that defines all inputs.
  void define_inputs(unsigned first_constant_grf);

 private:
  static constexpr unsigned kWordsPerGrf = kGrfBytes / 4;

  struct Input {
    Operand value;
    Part part;
    unsigned grf;
  };

  std::optional<Operand> find(std::span<const SuppliedWord> words);
  Operand append(std::span<const SuppliedWord> words);
  Operand words_at(size_t index, size_t count);

  mir::Program& code_;
  Program& program_;
  size_t limit_;
  std::vector<Operand> constant_registers_;
  std::vector<uint32_t> gaps_;  // Left by alignment, for single words to fill.
  std::vector<Input> inputs_;
};

}  // namespace lockstep::compiler::gen
