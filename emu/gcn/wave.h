// A wave's registers, in the terms of the lane engine.
//
// An SGPR pair may hold a number or a lane mask, and code does not say which. So a pair that could
// be a mask is kept both ways, and every write updates both. The builder then drops whichever form
// nothing reads: a compare that feeds a branch never becomes two words. SCC is kept the same way.
// In wave32, all that is said here of a pair holds for one SGPR.
#pragma once

#include <array>
#include <span>

#include "emu/gcn/program.h"
#include "emu/lanes/ir/builder.h"
#include "isa/gcn/launch.h"

namespace lockstep::emu::gcn {

using lanes::Compare;
using lanes::kSignBit;
using lanes::Mask;
using lanes::MaskOp;
using lanes::Op;
using lanes::Pair;
using lanes::Value;

// The uniform words of a launch: the code's address, then the user SGPRs.
inline constexpr unsigned kCodeAddressUniform = 0;
inline constexpr unsigned kBorderTableUniform = 2;
inline constexpr unsigned kUserDataUniform = 4;

// Both forms of an SGPR pair. One SGPR has no high word, and only what is as wide as the wave has a
// mask.
struct ScalarPair {
  Pair words;
  Mask mask;
};

class Wave {
 public:
  Wave(lanes::Builder& builder, const Program& program, const ProgramState& state);

  Value constant(uint32_t bits) { return b.constant(bits); }
  Value op(Op op, Value a, uint32_t bits) { return b.op(op, a, constant(bits)); }
  Value field(Value word, unsigned first, unsigned count, bool is_signed = false);

  Value read(Operand operand);
  std::vector<Value> read(Operand first, unsigned count);
  // One dword of a source, without its modifiers.
  Value source(const Instruction& instruction, unsigned slot, unsigned dword = 0);
  Pair source_pair(const Instruction& instruction, unsigned slot);
  Mask source_mask(const Instruction& instruction, unsigned slot);
  Mask read_mask(Operand pair);
  Mask exec() { return read_mask(Operand::kExec); }

  // A VGPR is written in the lanes of EXEC, unless `under` is given.
  void write(Operand reg, Value value, Mask under = {});
  // The values may be among the registers that are written.
  void write(Operand first, std::span<const Value> values);
  void write(Operand first, Pair value) { write(first, std::array{value.low, value.high}); }
  void write_pair(Operand pair, const ScalarPair& value);
  void write_mask(Operand pair, Mask mask) { write_pair(pair, from_mask(mask)); }
  ScalarPair from_mask(Mask mask) {
    return {{b.ballot(mask, 0), model.mask_dwords() > 1 ? b.ballot(mask, 1) : Value()}, mask};
  }
  bool is_kept_as_mask(Operand pair) const { return static_cast<bool>(mask_form(pair)); }
  Value count_lanes(Mask mask);

  // The mask is the same in every lane.
  void set_scc(Mask condition);
  Mask scc();

  // The MODE register, where the instruction in hand runs. Throws if paths disagree on it.
  FloatMode float_mode() const;
  void set_float_mode(std::optional<FloatMode> mode) { float_mode_ = mode; }
  const ProgramState& state() const { return state_; }

  lanes::Builder& b;
  const Model& model;
  bool has_swizzled_ring = false;  // Set for a geometry shader.

 private:
  static constexpr unsigned kScalarCount = code(Operand::kZero);

  void keep_as_mask(Operand pair);
  void find_masks(const Instruction& instruction);
  Mask from_words(Pair words);
  Mask mask_form(Operand pair) const;
  void refresh_mask_form(Operand reg);

  const ProgramState& state_;
  lanes::Registers vgprs_;
  lanes::Registers sgprs_;
  std::array<Mask, kScalarCount> masks_{};
  Mask scc_mask_;
  Value scc_word_;
  std::optional<FloatMode> float_mode_;
};

// The number of the lowest or, counted from the top, the highest set bit; -1 if there is none.
Value find_low_bit(Wave& w, Value word);
Value find_high_bit(Wave& w, Value word);
// The highest bit that differs from the sign.
Value find_high_bit_signed(Wave& w, Value word);

// Each of these throws for an instruction that is not emulated.
void translate_scalar(Wave& w, const Node& node);
void translate_vector(Wave& w, const Instruction& instruction);
void translate_memory(Wave& w, const Instruction& instruction);
void translate_image(Wave& w, const Instruction& instruction);
[[noreturn]] void not_emulated();

}  // namespace lockstep::emu::gcn
