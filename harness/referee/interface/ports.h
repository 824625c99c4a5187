// The places of a stage's inputs and outputs, a scalar at a time.
#pragma once

#include <bitset>

#include "emu/lanes/ir/vocabulary.h"
#include "harness/spirv/module.h"
#include "isa/common/target.h"

namespace lockstep::harness::referee {

struct Port {
  std::optional<spv::BuiltIn> built_in;
  // Four for each location. For a built-in, the index of the scalar within it.
  uint32_t word = 0;
  bool is_flat = false;
  bool is_linear = false;
  bool is_centroid = false;
  bool is_per_sample = false;
  bool is_relaxed = false;
  bool is_second_source = false;
};

std::vector<Port> ports_of(const spirv::Module& module, const spirv::Variable& variable);

// The distances reach the fragment shader as varyings, after those that have locations.
inline constexpr uint32_t kLocatedWords = 128;
inline constexpr uint32_t kMaxDistances = 8;
using Varyings = std::bitset<emu::lanes::output::kMaxVaryings>;

// Absent for a built-in that is no varying.
std::optional<uint32_t> varying_of(const Port& port);
// Between the stages before the rasterizer, the position and the point size are varyings too.
std::optional<uint32_t> handed_word(const Port& port);
// One element of a variable that has one for each vertex. Absent for any other.
std::optional<spirv::Variable> vertex_of(const spirv::Module& module, isa::Stage stage,
                                         const spirv::Variable& variable);
// The words of the variables of this class that the entry point uses.
Varyings varyings_of(const spirv::Module& module, isa::Stage stage, spv::StorageClass storage);
// How many scalars a built-in has that the entry point writes.
uint32_t count_written(const spirv::Module& module, spv::BuiltIn built_in);

}  // namespace lockstep::harness::referee
