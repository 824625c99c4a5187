// A thread's registers as lane operations: regions, flags and channel masks.
//
// A GRF is one row of eight dwords, so an instruction is translated eight channels at a time, and
// its usual packed 32-bit operands are whole rows that cost nothing to reach.
#pragma once

#include <bitset>
#include <functional>

#include "emu/gen/program.h"
#include "emu/lanes/ir/builder.h"

namespace lockstep::emu::gen {

using lanes::Mask;
using lanes::Op;
using lanes::Pair;
using lanes::Value;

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

class RegisterFile {
 public:
  RegisterFile(lanes::Builder& builder, const Program& program);

  // The payload. A dword that is absent from `dwords` is zero; each is the same in all lanes.
  void initialize(unsigned row, Value value);
  void initialize(unsigned row, const std::array<Value, kRowDwords>& dwords);
  void initialize_from_uniforms(unsigned row, unsigned first_uniform);

  // Whole rows, for messages. Rows past the last GRF are errors.
  Value grf(unsigned number) const;
  void write_grf(unsigned number, Value value, Mask under);
  Value dword(unsigned row, unsigned index);

  // Integers come extended to 32 bits; `high` is there only for 64-bit types.
  Pair read(const Chunk& chunk, const Operand& source);
  // `same_in_all_lanes` saves moving the value about.
  void write(const Chunk& chunk, const Operand& dst, Pair value, Mask under,
             bool same_in_all_lanes = false);

  // The accumulator's bits above 31.
  Value accumulator_high(unsigned chunk) const { return accumulator_high_[chunk]; }

  Mask enabled(const Chunk& chunk);
  Mask predicate(const Chunk& chunk);
  Mask executing(const Chunk& chunk) { return b_.both(enabled(chunk), predicate(chunk)); }
  void write_flag(const Chunk& chunk, Mask value, Mask under);
  // Bit n is channel n.
  Value channel_bits(const std::function<Mask(unsigned plane)>& mask);

  // Each branch and label must be announced, in order, for the sake of the broadcast copies.
  void pass_branch();
  void pass_label(bool branches_pending);
  void enter_loop(uint32_t first, uint32_t last);
  // And any other end of a block.
  void leave_block() { strided_.clear(); }

 private:
  using Addresses = std::array<unsigned, kRowDwords>;  // A byte for each lane.
  using Dwords = std::bitset<kRowCount * kRowDwords>;

  // Every other dword of two GRFs: one word of each of eight 64-bit channels.
  struct Strided {
    unsigned start = 0;  // In bytes.
    Value value;
    Mask under;
  };

  Value row(unsigned index) const;
  Value read_strided(const Chunk& chunk, unsigned start);
  void write_words(const Chunk& chunk, unsigned start, unsigned step, unsigned bytes, Value value,
                   Mask under, bool same_in_all_lanes);
  void forget_strided(unsigned row, unsigned lanes);
  Value gather(const Addresses& addresses);
  Value extract(Value dword, Value shift, Type type);
  Pair read_at(const Addresses& addresses, Type type);
  Pair read_immediate(const Chunk& chunk, const Operand& source);
  Pair read_indirect(const Chunk& chunk, const Operand& source);
  Value read_special(const Chunk& chunk, const Operand& source);
  Value indirect_address(const Chunk& chunk, const Operand& operand, bool is_source);
  void scatter(const Chunk& chunk, unsigned start, unsigned step, unsigned bytes, Value value,
               Mask under, bool same_in_all_lanes);
  void write_indirect(const Chunk& chunk, const Operand& dst, Pair value, Mask under);
  void write_flag_register(const Chunk& chunk, const Operand& dst, Value value, Mask under);
  void write_row(unsigned index, Value value, Mask under, unsigned lanes, bool unmasked,
                 bool same_in_all_lanes);
  Mask flag_byte(const Instruction& in, unsigned plane) const;
  Mask own_lanes(const Chunk& chunk);
  Mask repeat_across_row(const Chunk& chunk, Mask mask);
  Mask move_mask(Mask mask, const std::function<unsigned(unsigned)>& from);
  void find_scalar_sources();

  lanes::Builder& b_;
  const Program& program_;
  lanes::Registers grfs_;
  lanes::Registers others_;
  lanes::Registers accumulator_high_;
  std::array<Mask, 8> flag_bytes_;

  // A scalar source would need a broadcast at each use. So NoMask writes, which is how compilers
  // make scalars, also keep a broadcast copy of each dword that some instruction reads that way.
  lanes::Registers copies_;
  Dwords read_as_scalar_;
  Dwords copy_is_current_;
  Dwords current_at_branches_;  // A write that a branch may skip cannot be counted on after it.
  std::array<std::optional<unsigned>, kRowCount> uniform_in_row_;  // Until the row is written.

  // What this block has written so. The next instruction takes it as it is, and the shuffles into
  // and out of the registers are dropped unless something else reads those.
  std::vector<Strided> strided_;
};

}  // namespace lockstep::emu::gen
