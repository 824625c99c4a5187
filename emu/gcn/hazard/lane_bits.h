// What code alone shows about lanes. EXEC is data, but compilers derive it from other masks in a
// few plain ways. Following one lane's bit through those shows that an else-branch has none of the
// then-branch's lanes, and that both cannot be skipped.
#pragma once

#include "emu/gcn/program.h"

namespace lockstep::emu::gcn {

enum class Bit : uint8_t { kClear, kSet, kUnknown };

// What every lane of some set holds in each aligned SGPR pair.
class LaneBits {
 public:
  bool operator==(const LaneBits&) const = default;

  Bit get(Operand mask) const;
  Bit exec() const { return get(Operand::kExec); }
  void set(Operand mask, Bit bit);

  // Learns that the mask is zero, and so is whatever equals it.
  void assume_zero(Operand mask);

  void step(const Instruction& instruction);
  // Keeps only what `other` knows too. True if that changed anything.
  bool merge(const LaneBits& other);

 private:
  Bit result(const Instruction& instruction) const;

  uint64_t set_ = 0;
  uint64_t clear_ = 0;
  uint64_t same_as_exec_ = 0;
  // By pair: one more than the pair that it is a copy of, or zero. Nested ifs save the same mask.
  std::array<uint8_t, 64> original_{};
};

// The lanes that EXEC held at some instruction, and the others.
struct LaneSplit {
  LaneSplit();
  bool operator==(const LaneSplit&) const = default;

  void step(const Instruction& instruction);
  bool merge(const LaneSplit& other);
  // After stepping past `instruction`, which wrote EXEC: splits the lanes by its new value.
  void split_again(const Instruction& instruction);

  LaneBits inside;
  LaneBits outside;
};

// The mask that is known to be zero when the branch at `from` goes to `to`, if any.
std::optional<Operand> zero_mask_on_edge(const Program& program, uint32_t from, uint32_t to);

}  // namespace lockstep::emu::gcn
