// What passes between the stages before the rasterizer.
#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::compiler::opt {

inline constexpr unsigned kSlotCount = ir::kLocationCount * 4;

// An evaluation shader need not know its domain, so it loads the third coordinate from its patch,
// and the lowering works that out.
inline constexpr ir::Slot kThirdCoordinate{ir::kInnerLevels, 2, true};

// The words that pass from one stage to the next, packed: those of each vertex, and a patch's own.
class Link {
 public:
  void add(ir::Slot slot) { words_[slot.per_patch][slot.index()] = counts_[slot.per_patch]++; }

  // Nothing if the slot is not both written and read.
  std::optional<uint8_t> word(ir::Slot slot) const { return words_[slot.per_patch][slot.index()]; }
  uint32_t vertex_words() const { return counts_[0]; }
  uint32_t patch_words() const { return counts_[1]; }

 private:
  std::array<std::array<std::optional<uint8_t>, kSlotCount>, 2> words_{};
  std::array<uint8_t, 2> counts_{};
};

// Drops the outputs that nothing reads, but for levels. Neither shader should have dead code.
Link link_stages(ir::Shader& producer, const ir::Shader& consumer);

// The level that a slot is, if it is one.
constexpr std::optional<unsigned> level_in(ir::Slot slot) {
  const unsigned level = slot.index() - 4 * ir::kOuterLevels;
  return slot.per_patch && level < isa::kLevels ? std::optional(level) : std::nullopt;
}

// Linking edits in place, so a store that is dropped becomes an undef.
inline void drop(ir::Instruction& store) {
  store = {.op = ir::Op::kUndef, .bits = 32, .results = 1};
}

}  // namespace lockstep::compiler::opt
