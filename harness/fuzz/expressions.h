#pragma once

#include "harness/fuzz/values.h"
#include "isa/common/target.h"

namespace lockstep::harness::fuzz {

inline constexpr unsigned kTableSize = 16;
inline constexpr unsigned kTextureSize = 4;
inline constexpr unsigned kFrameWidth = 16;

// The first slots of a Machine's storage.
enum Slot : size_t { kId, kWorkgroup, kSum, kCells, kTotals, kFixedSlots };
// Each invocation has this many words of a buffer to itself, and all add to as many totals.
inline constexpr unsigned kCellCount = 4;

using Table = std::array<std::array<uint32_t, 4>, kTableSize>;

// What a program is made for, and reads. Programs differ in style too: one that uses everything a
// little finds less than many that each use a few things a lot.
struct Setting {
  bool is_compute() const { return stage == isa::Stage::kCompute; }
  bool is_fragment() const { return stage == isa::Stage::kFragment; }

  isa::Stage stage = isa::Stage::kCompute;
  unsigned workgroup_size = kInvocations;
  std::vector<Type> types;  // Scalars.
  unsigned widest = 4;
  unsigned uniform_percent = 0;
  unsigned memory_percent = 0;
  unsigned cell_percent = 0;
  bool uses_subgroups = false;
  bool uses_addresses = false;  // Storage buffers are reached by their device addresses.
  bool uses_varying = false;    // A fragment shader starts and ends by reading one.
  bool is_crowded = false;      // More values are live than any chip has registers for.
  Table data{};
  Table constants{};
  Table texels{};
};

struct Variable {
  Type type;
  std::string name;
  size_t slot = 0;
  unsigned elements = 0;    // Of an array of scalars.
  bool is_uniform = false;  // It is given only uniform values, though perhaps in divergent code.
  bool is_counter = false;
};

inline Expression value_of(const Variable& variable) {
  return stored(variable.type, variable.name, variable.slot);
}

// Makes expressions that are defined for all inputs.
class Expressions {
 public:
  Expressions(Random& random, const Setting& setting, const std::vector<Variable>& scope)
      : random_(random), setting_(setting), scope_(scope) {}

  Type any_type();
  Expression make(Type type, unsigned depth, bool uniform);
  // The same, but small enough for a variable if it is a float.
  Expression storable(Type type, unsigned depth, bool uniform);
  Expression condition(unsigned depth, bool uniform);
  Expression index(unsigned limit, bool uniform);
  // From the uniform block alone, so the same in every invocation whatever ran before.
  Expression constant_index(unsigned limit);
  Expression cast(Type type, Expression from);
  Expression cell_index();
  Expression cell();
  Expression leaf(Type type, bool uniform);
  Expression constant(Type type);

 private:
  Expression load(unsigned depth, bool uniform);
  Expression sample(bool uniform);
  Expression element(std::string text, size_t slot, Type type, Expression index);
  Expression resize(Expression from, unsigned count);
  Expression comparison(Type operands, unsigned depth, bool uniform);
  Expression choice(Type type, unsigned depth, bool uniform);

  Random& random_;
  const Setting& setting_;
  const std::vector<Variable>& scope_;
};

}  // namespace lockstep::harness::fuzz
