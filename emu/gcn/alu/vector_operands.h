// The way into and out of the vector ALU: DPP, SDWA, op_sel, neg and abs on sources; output
// modifiers, clamping and placement on results. Between the two, halves are 32-bit floats and
// 16-bit integers are extended to 32 bits, so that one formula serves every width.
#pragma once

#include "emu/gcn/wave.h"

namespace lockstep::emu::gcn {

// Which result of packed math is being computed. Other instructions have only the first.
enum class Half : uint8_t { kLow, kHigh };

class VectorOperands {
 public:
  // Sets the builder's float mode for the instruction.
  VectorOperands(Wave& wave, const Instruction& instruction);

  // The source with its modifiers, still in its own format.
  Value bits(unsigned slot, Half half = Half::kLow);
  Value source(unsigned slot, Half half = Half::kLow);
  Pair source_pair(unsigned slot);
  // The destination's present value, as a source of its type.
  Value accumulator(Half half);

  // Applies the output modifiers and narrows to the destination's type.
  Value narrow(Value result);
  // Puts a narrowed result in its place.
  void write(Value bits);
  void write(Pair result);
  // A compare's or a carry's, and for v_cmpx EXEC too.
  void write_mask(Mask result);

  // For arithmetic that the float mode does not reach.
  Value flush_if_asked(Value single);
  Value to_half(Value single);
  bool is_signed() const { return is_signed_; }

 private:
  Type type(unsigned slot) const;
  Value across_lanes(Value value);
  Value with_sign_modifiers(Value value, unsigned slot, uint32_t sign, Half half);
  Value flush(Value word, uint32_t exponent_mask, uint32_t sign);
  Pair flush_if_asked(Pair value);
  Value from_half(Value half);
  Value modify_float(Value result, bool keeps_denormals);
  Value place_sdwa(Value bits);

  Wave& w;
  lanes::Builder& b;
  const Instruction& in_;
  const OpcodeInfo& row_;
  bool is_signed_;
  Mask written_;  // The lanes that get a result.
};

}  // namespace lockstep::emu::gcn
