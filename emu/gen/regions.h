// Operands of any type, region and addressing mode, to and from values with a channel in each lane.
#pragma once

#include "emu/gen/channels.h"

namespace lockstep::emu::gen {

class Regions {
 public:
  Regions(lanes::Builder& builder, RegisterFile& registers, Channels& channels)
      : b_(builder), registers_(registers), channels_(channels) {}

  // Integers come extended to 32 bits; `high` is there only for 64-bit types.
  Pair read(const Chunk& chunk, const Operand& source);
  // `same_in_all_lanes` saves moving the value about.
  void write(const Chunk& chunk, const Operand& dst, Pair value, Mask under,
             bool same_in_all_lanes = false);

 private:
  using Addresses = std::array<unsigned, kRowDwords>;  // A byte for each lane.

  Value gather(const Addresses& addresses);
  Value extract(Value dword, Value shift, Type type);
  Pair read_at(const Addresses& addresses, Type type);
  Pair read_immediate(const Chunk& chunk, const Operand& source);
  Value indirect_address(const Chunk& chunk, const Operand& operand, bool is_source);
  Pair read_indirect(const Chunk& chunk, const Operand& source);
  Value read_strided(const Chunk& chunk, unsigned start);
  void write_words(const Chunk& chunk, unsigned start, unsigned step, unsigned bytes, Value value,
                   Mask under, bool same_in_all_lanes);
  void scatter(const Chunk& chunk, unsigned start, unsigned step, unsigned bytes, Value value,
               Mask under, bool same_in_all_lanes);
  void write_indirect(const Chunk& chunk, const Operand& dst, Pair value, Mask under);

  lanes::Builder& b_;
  RegisterFile& registers_;
  Channels& channels_;
};

}  // namespace lockstep::emu::gen
