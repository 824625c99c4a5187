// Where an instruction's fields lie in its word. One description serves both directions.
#pragma once

#include "isa/adreno/instruction.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::isa::adreno {

// Moves fields into a word, or out of one.
class Word {
 public:
  Word() = default;
  explicit Word(uint64_t bits) : bits_(bits), decoding_(true) {}

  uint64_t bits() const { return bits_; }
  uint64_t opcode_mask() const { return opcode_mask_; }

  // Bits that tell this opcode from the others.
  void opcode(unsigned first, unsigned count, uint32_t value) {
    opcode_mask_ |= low_bits(count) << first;
    bits_ |= uint64_t{value} << first;
  }

  // Writes `value` and returns it, or returns what the word holds.
  uint32_t pass(uint32_t value, unsigned first, unsigned count = 1) {
    if (decoding_) return extract_bits(bits_, first, count);
    if (value > low_bits(count)) does_not_fit(static_cast<int32_t>(value), first, count);
    bits_ |= uint64_t{value} << first;
    return value;
  }

  template <class T>
  void field(T& value, unsigned first, unsigned count = 1) {
    value = static_cast<T>(pass(static_cast<uint32_t>(value), first, count));
  }

  template <class T>
  void less_one(T& value, unsigned first, unsigned count) {
    value = static_cast<T>(pass(value - 1U, first, count) + 1);
  }

  void signed_field(int32_t& value, unsigned first, unsigned count) {
    const uint64_t bits = static_cast<uint32_t>(value) & low_bits(count);
    if (sign_extend(bits, count) != value) does_not_fit(value, first, count);
    value = static_cast<int32_t>(sign_extend(pass(bits, first, count), count));
  }

  void zero(unsigned first, unsigned count) {
    if (pass(0, first, count) != 0) invalid("bits {} to {} must be 0", first, first + count - 1);
  }

 private:
  [[noreturn]] static void does_not_fit(int32_t value, unsigned first, unsigned count) {
    invalid("{} does not fit the {}-bit field at bit {}", value, count, first);
  }

  uint64_t bits_ = 0;
  uint64_t opcode_mask_ = 0;
  bool decoding_ = false;
};

// Passes every field of `instruction.opcode`'s format through `word`.
void layout(Word& word, Instruction& instruction);

// The parts of `layout`.
void layout_register(Word& word, Operand& operand, unsigned first, bool half = false);
void layout_texture(Word& word, Instruction& instruction);
void layout_memory(Word& word, Instruction& instruction);

// Moves keep both 8-bit types in half registers.
constexpr bool is_half_in_move(Type type) { return is_half(type) || type == Type::kU8In32; }

}  // namespace lockstep::isa::adreno
