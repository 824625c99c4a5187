// Generated programs for testing allocators, and what they should compute. Every operation hashes
// its operands' bytes, so any value that goes astray changes the result.
#pragma once

#include "compiler/ir/ir.h"
#include "compiler/mir/mir.h"

namespace lockstep::compiler::toy {

inline constexpr unsigned kLanes = 4;

// Each kind of file that the three chips have.
enum Files : mir::File {
  kFlag,       // One register.
  kScalar,     // Whole-wave values and lane masks.
  kLaneSlots,  // Memory, carved out of kVector.
  kVector,     // Divided by lane, with narrow values.
  kScratch,    // Memory, divided by lane.
  kWide,       // Not divided: a value holds its lanes side by side, in elements of align / kLanes.
  kWideScratch,  // Memory.
  kFileCount,
};

enum Action : uint16_t {
  kHash,
  kCount,    // Adds one.
  kZero,     // Can be rematerialized.
  kIsDone,   // Whether a counter has passed a hash of the other operand.
  kPatch,    // Copies the first operand, then updates its start with a hash of the second.
  kCollect,  // The operands, end to end.
  kSplit,
  kOutput,
  kActionCount,
};

enum class Constraint : uint8_t { kNone, kTied, kPreferTied, kEarlyClobber, kFixedUse, kFixedDef };

// The immediate of each IR operation and phi is an index among these.
struct Recipe {
  Action action = kHash;
  mir::ValueClass type;  // Of each result.
  Constraint constraint = Constraint::kNone;
  uint32_t salt = 0;
};

struct Source {
  ir::Shader shader;
  std::vector<Recipe> recipes;

  const Recipe& recipe(ir::Value value) const {
    return recipes[shader[shader.producer(value)].immediate];
  }
};

using Bytes = std::vector<uint8_t>;
using Outputs = std::array<uint32_t, kLanes>;

// `pressure` is roughly how many values are kept live.
Source generate(uint32_t seed, unsigned size, unsigned pressure);

// What one lane sees of a value of this class.
unsigned lane_bytes(const mir::ValueClass& type);
Bytes compute(const Recipe& recipe, unsigned size, unsigned lane, const std::vector<Bytes>& inputs);
void add_output(uint32_t& output, const std::vector<Bytes>& inputs);

// Runs each lane alone, without registers.
Outputs evaluate(const Source& source);

}  // namespace lockstep::compiler::toy
