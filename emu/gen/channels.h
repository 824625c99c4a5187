// Which of an instruction's channels run: the execution mask, the flags and predicates.
#pragma once

#include <functional>

#include "emu/gen/registers.h"

namespace lockstep::emu::gen {

// Up to eight of an instruction's channels. If there are fewer, values and masks repeat them across
// the row.
struct Chunk {
  const Instruction& in;
  unsigned index = 0;

  static unsigned count_in(const Instruction& in) { return divide_up(in.exec_size, kRowDwords); }
  unsigned size() const { return std::min<unsigned>(in.exec_size, kRowDwords); }
  unsigned channel(unsigned lane) const { return index * kRowDwords + lane % size(); }
  unsigned plane() const { return in.first_channel / kRowDwords + index; }
};

class Channels {
 public:
  explicit Channels(lanes::Builder& builder);

  Mask enabled(const Chunk& chunk);
  Mask predicate(const Chunk& chunk);
  Mask executing(const Chunk& chunk) { return b_.both(enabled(chunk), predicate(chunk)); }
  void write_flag(const Chunk& chunk, Mask value, Mask under);
  // Bit n is channel n.
  Value channel_bits(const std::function<Mask(unsigned plane)>& mask);
  // Each lane takes the bit of the lane that `from` names.
  Mask move_mask(Mask mask, const std::function<unsigned(unsigned)>& from);

  // A flag register or ce as an operand. Bits above the operand's type may be set.
  Value read_register(const Chunk& chunk, const Operand& source);
  void write_flag_register(const Chunk& chunk, const Operand& dst, Value value, Mask under);

 private:
  Mask flag_byte(const Instruction& in, unsigned plane) const;
  Mask own_lanes(const Chunk& chunk);
  Mask repeat_across_row(const Chunk& chunk, Mask mask);

  lanes::Builder& b_;
  std::array<Mask, 8> flag_bytes_;
};

}  // namespace lockstep::emu::gen
