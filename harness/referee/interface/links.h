// How a stage meets the ones before and after it in a draw.
#pragma once

#include <map>

#include "emu/launch/linkage.h"
#include "harness/referee/interface/ports.h"

namespace lockstep::harness::referee {

// Where a control shader's outputs lie in its patch's entry, counted in scalars.
struct PatchLayout {
  // Each scalar has two words of value, and one that says who wrote it.
  static constexpr uint32_t kScalarBytes = 12;

  struct Place {
    uint32_t first = 0;
    uint32_t stride = 0;  // From one vertex to the next.
  };

  PatchLayout() = default;
  explicit PatchLayout(const spirv::Module& control);

  std::optional<Place> find(const Port& port, bool is_per_vertex) const;

  std::map<uint32_t, uint32_t> starts;  // By variable.
  std::map<std::pair<bool, uint32_t>, Place> places;
  uint32_t scalars = isa::kLevels;
};

struct Tessellation {
  Tessellation() = default;
  Tessellation(const spirv::Module& control, const spirv::Module& evaluation);

  isa::Tessellator tessellator;
  uint32_t vertices = 0;  // Of a patch that the control shader makes.
  PatchLayout layout;
};

struct Links {
  Varyings written;  // By the stage before.
  Varyings read;     // By the stage after.
  bool follows_vertex = false;
  bool feeds_rasterizer = false;
  Tessellation tessellation;
};

inline constexpr uint32_t kInputVertexBytes = 4 * emu::lanes::output::kMaxVaryings;
inline constexpr uint32_t kEmittedVertexBytes = 4 * emu::lanes::output::kCount;

// The operand of a mode, if the module has it.
std::optional<uint32_t> mode_value(const spirv::Module& module, spv::ExecutionMode mode);
// Null for a stage that does not work on whole primitives. The words that a geometry shader emits
// are added as it is translated.
std::shared_ptr<emu::Linkage> linkage_of(const spirv::Module& module, isa::Stage stage,
                                         const Links& links);

}  // namespace lockstep::harness::referee
