// A thread's registers as rows of lane operations.
//
// A GRF is one row of eight dwords, so an instruction is translated eight channels at a time, and
// its usual packed 32-bit operands are whole rows that cost nothing to reach.
#pragma once

#include <bitset>

#include "emu/gen/program.h"
#include "emu/lanes/ir/builder.h"

namespace lockstep::emu::gen {

using lanes::Mask;
using lanes::Op;
using lanes::Pair;
using lanes::Value;

inline constexpr unsigned kQwordBytes = 8;

class RegisterFile {
 public:
  // Every other dword of two GRFs: one word of each of eight 64-bit channels.
  struct Strided {
    unsigned start = 0;  // In bytes.
    Value value;
    Mask under;
  };

  RegisterFile(lanes::Builder& builder, const Program& program);

  // The payload. A dword that is absent from `dwords` is zero; each is the same in all lanes.
  void initialize(unsigned row, Value value);
  void initialize(unsigned row, const std::array<Value, kRowDwords>& dwords);
  void initialize_from_uniforms(unsigned row, unsigned first_uniform);

  // Whole rows, for messages. Rows past the last GRF are errors.
  Value grf(unsigned number) const;
  void write_grf(unsigned number, Value value, Mask under);

  // Architecture registers are rows too, after the GRFs.
  Value row(unsigned index) const;
  Value dword(unsigned row, unsigned index);
  // `lanes` are those that `under` can hold, and with `unmasked` it holds them all.
  void write_row(unsigned index, Value value, Mask under, unsigned lanes, bool unmasked,
                 bool same_in_all_lanes);
  // Each lane has its own byte address. A write changes only `bits`, if they are given.
  Value read_indirect(Value address);
  void write_indirect(Value address, Value value, Mask under, Value bits);

  // The accumulator's bits above 31.
  Value accumulator_high(unsigned chunk) const { return accumulator_high_[chunk]; }

  // What this block has written so. The next instruction takes it as it is, and the shuffles into
  // and out of the registers are dropped unless something else reads those.
  void remember(const Strided& written) { strided_.push_back(written); }
  const Strided* find_strided(unsigned start) const;

  // Each branch and label must be announced, in order, for the sake of the broadcast copies.
  void pass_branch();
  void pass_label(bool branches_pending);
  void enter_loop(uint32_t first, uint32_t last);
  // And any other end of a block.
  void leave_block() { strided_.clear(); }

 private:
  using Dwords = std::bitset<kRowCount * kRowDwords>;

  void forget_strided(unsigned row, unsigned lanes);
  void find_scalar_sources();

  lanes::Builder& b_;
  const Program& program_;
  lanes::Registers grfs_;
  lanes::Registers others_;
  lanes::Registers accumulator_high_;

  // A scalar source would need a broadcast at each use. So NoMask writes, which is how compilers
  // make scalars, also keep a broadcast copy of each dword that some instruction reads that way.
  lanes::Registers copies_;
  Dwords read_as_scalar_;
  Dwords copy_is_current_;
  Dwords current_at_branches_;  // A write that a branch may skip cannot be counted on after it.
  std::array<std::optional<unsigned>, kRowCount> uniform_in_row_;  // Until the row is written.
  std::vector<Strided> strided_;
};

}  // namespace lockstep::emu::gen
