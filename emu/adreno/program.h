// Decoded code, with the registers that each instruction reads and writes.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "isa/adreno/launch.h"

namespace lockstep::emu::adreno {

// The emulator speaks the instruction set's own names throughout.
using namespace isa::adreno;

// One register that an instruction reads or writes.
struct Use {
  // Where it lies, counted in halves, so that aliases overlap.
  unsigned first() const { return !half ? 2 * number : number + (shared() ? kFirstShared : 0); }
  unsigned end() const { return first() + (half ? 1 : 2); }
  bool overlaps(const Use& other) const { return first() < other.end() && other.first() < end(); }

  bool vector() const { return number < kVectorRegisters; }
  bool shared() const { return !vector() && number < kFirstShared + kSharedRegisters; }

  uint8_t number = 0;
  bool half = false;  // Never for a0.x, a1.x and p0.
  uint8_t cycle = 0;  // After the instruction's first.
  // The n of r<a0.x + n>. `number` is then only a guess: the vector register nearest to n.
  std::optional<int16_t> relative;
};

inline constexpr unsigned kHalves = 512;

enum class Predication : uint8_t { kNone, kTrue, kFalse };

// How many consecutive registers a category 5 instruction's sources take.
struct TextureSources {
  unsigned axes = 0;  // Coordinates, before the reference, layer, projector or sample.
  unsigned first = 0;
  unsigned second = 0;
};

TextureSources texture_sources(const Instruction& instruction);

// ALU work for the whole wave at once, which has a unit of its own.
bool is_scalar_alu(const Instruction& instruction);

// mova1 as an early preamble has it, which (ss) waits for.
bool is_uniform_mova1(const Instruction& instruction);

bool is_texture_alias(const Instruction& instruction);
// What a texture instruction reads for one of its registers. Null if that has no alias.
const Operand* find_alias(std::span<const Instruction> aliases, int32_t number, bool half);

// The cycles over which it issues, without its nops.
unsigned issue_slots(const Instruction& instruction);

// Of categories 4 to 6: whether (ss) waits for the result, rather than (sy).
bool has_short_latency(Opcode opcode);

bool has_relative_register(const Instruction& instruction);
bool is_atomic(Opcode opcode);
constexpr bool ends_stage(Opcode opcode) {
  return opcode == Opcode::kEnd || opcode == Opcode::kChsh;
}
bool is_sample_with_gradients(Opcode opcode);

// Whether it takes a derivative, for its result or for a level of detail.
bool takes_derivative(const Instruction& instruction);
// Whether it reads all four pixels of a quad.
bool reads_whole_quad(Opcode opcode);

// Those with a result for r63.x only fetch a descriptor ahead of time, or carry (ei).
bool is_dummy(const Instruction& instruction);

class Program {
 public:
  Program(isa::CodeView code, const Model& chip);

  const Model& model;

  uint32_t size() const { return instructions_.size(); }
  const Instruction& operator[](uint32_t index) const { return instructions_[index]; }
  auto begin() const { return instructions_.begin(); }
  auto end() const { return instructions_.end(); }

  std::span<const Use> reads(uint32_t index) const;
  std::span<const Use> writes(uint32_t index) const;

  // The run of alias.tex that stands right before an instruction.
  std::span<const Instruction> aliases(uint32_t index) const;

  uint32_t target(uint32_t branch) const { return branch + instructions_[branch].offset; }
  bool is_target(uint32_t index) const { return facts_[index].is_target; }
  bool falls_through(uint32_t index) const;
  // Where a lane may go next.
  void successors(uint32_t index, std::vector<uint32_t>& out) const;

  // The mode in which an instruction runs.
  Predication predication(uint32_t index) const { return facts_[index].predication; }
  bool in_preamble(uint32_t index) const { return facts_[index].in_preamble; }
  // The bits of its word that no field accounts for, and that are not as Mesa leaves them.
  uint64_t unknown_bits(uint32_t index) const { return facts_[index].unknown_bits; }

  // Whether the instruction at `reader` may read a constant that the one at `writer` sets.
  bool reads_constants_of(uint32_t reader, uint32_t writer) const;

 private:
  std::optional<int32_t> known_a1(uint32_t index) const;

  struct Facts {
    uint64_t unknown_bits = 0;
    uint32_t first_read = 0;
    uint32_t first_write = 0;
    Predication predication = Predication::kNone;
    bool is_target = false;
    bool in_preamble = false;
  };

  std::vector<Instruction> instructions_;
  std::vector<Facts> facts_;  // With one more, for the end.
  std::vector<Use> uses_;
};

// Up to the first `end` that no branch leads past.
isa::CodeView cut_at_end(isa::CodeView code, const Model& model);

constexpr uint32_t offset_of(uint32_t index) { return index * kInstructionBytes; }

}  // namespace lockstep::emu::adreno
