// A wave's registers and enabled lanes, as the translation of each instruction sees them.
#pragma once

#include "emu/adreno/descriptors.h"
#include "emu/lanes/ir/builder.h"

namespace lockstep::emu::adreno {

using lanes::Compare;
using lanes::kSignBit;
using lanes::Mask;
using lanes::Op;
using lanes::Value;

// What a register holds. A half is in the low 16 bits, under bits that mean nothing.
struct Contents {
  Value bits;
  Mask truth;  // If set, `bits` is exactly 1 in these lanes and 0 in the rest.
};

// How an opcode reads its sources.
enum class Number : uint8_t { kBits, kUnsigned, kSigned, kFloat };

constexpr Number number_of(Type type) {
  return is_float(type) ? Number::kFloat : is_signed(type) ? Number::kSigned : Number::kUnsigned;
}

class Wave {
 public:
  Wave(lanes::Builder& builder, const Program& program, isa::Stage stage,
       const ShaderControl& control);

  lanes::Builder& b;
  const Model& model;
  std::span<const Instruction> aliases;     // Of the texture instruction in hand.
  std::vector<Instruction> color_aliases;   // Each alias.rt.
  const FragmentState* fragment = nullptr;  // Set by that stage's prologue.

  isa::Stage stage() const { return stage_; }
  // Whether workgroups may talk through memory, as a fence on global memory suggests.
  bool coherent() const { return coherent_; }

  Mask enabled() const { return enabled_; }
  // The enabled lanes that may change memory that others see, which helpers may not.
  Mask storing();
  // Call it at the start of each block, and when predication changes.
  void enable(Mask lanes);

  // Element n of an operand, whatever its kind, without modifiers. `as` says how a constant
  // narrows.
  Contents read(const Operand& operand, unsigned n = 0, Number as = Number::kBits);
  // The same, widened to 32 bits.
  Value read_wide(const Operand& operand, unsigned n, Number as);
  Mask predicate(const Operand& operand);
  Value a0() const { return addresses_[0]; }
  Value a1();
  // A varying that is not interpolated.
  Value flat(unsigned word);

  void write(const Operand& operand, unsigned n, Contents contents) {
    write(operand, n, contents, enabled_);
  }
  void write(const Operand& operand, unsigned n, Contents contents, Mask under);
  // Narrows a 32-bit value if the operand is half.
  void write_wide(const Operand& operand, unsigned n, Value value, Number as);

  Contents boolean(Mask truth) { return {b.select(truth, b.constant(1), b.constant(0)), truth}; }
  Mask nonzero(Contents contents, bool half);
  Value widen(Contents half, Number as);
  Value to_half(Value value, Round round);

  // The descriptor of a category 6 instruction. `table` serves if it is not bindless.
  DescriptorName descriptor(const Instruction& in, Table table);
  // One that the instruction takes to be the same in all lanes, unless `nonuniform`.
  Value descriptor_index(const Instruction& in, unsigned n);
  Value table(bool bindless, unsigned base, Table otherwise);

 private:
  Value row(int32_t full_register) const;
  Contents read_register(int32_t number, bool half);
  Contents read_relative(int32_t offset, bool half);
  void write_relative(int32_t offset, bool half, Value value, Mask under);
  Contents load(const Use& use);
  void store(const Use& use, Value value, Mask under);
  void write_vector(const Use& use, Contents contents, Mask under);

  isa::Stage stage_;
  bool coherent_;
  bool predicated_;
  lanes::Registers vectors_;
  lanes::Registers shared_;
  lanes::Registers addresses_;
  std::array<Mask, 4> predicates_;
  Mask enabled_;
  Mask enabled_register_;

  // What vector registers hold in the enabled lanes, as far as this block has seen. A half need
  // not then be taken out of its register again, nor a Boolean compared.
  struct Known {
    Use use;
    Contents contents;
  };
  std::vector<Known> known_;
};

// Each translates one instruction of its categories.
void translate_move(Wave& wave, const Instruction& in);
void translate_alu(Wave& wave, const Instruction& in);
void translate_texture(Wave& wave, const Instruction& in);
void translate_memory(Wave& wave, const Instruction& in);

// The untyped load that ldib and isam.v share. Component n goes to dst + n.
void load_elements(Wave& wave, const Instruction& in, DescriptorName buffer, unsigned components);

// What the rasterizer interpolates for a word at these barycentrics.
Value interpolate(lanes::Builder& b, unsigned word, Value i, Value j);

}  // namespace lockstep::emu::adreno
