// Chooses the arithmetic that is the same for a whole draw or dispatch. The preamble does it once,
// and leaves what the rest of the shader reads in the constant file.
#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::compiler::adreno {

struct PreamblePlan {
  enum Role : uint8_t {
    kBody,      // Differs between lanes or waves.
    kAnywhere,  // Is the same everywhere, and costs nothing where it is read.
    kHoisted,   // Only the preamble computes it.
  };

  std::vector<Role> roles;         // By value; empty if there is no preamble.
  std::vector<ir::Value> results;  // In order. Result n is stored to component n.

  bool is_hoisted(ir::Value value) const {
    return !roles.empty() && roles[value.index] == kHoisted;
  }
};

PreamblePlan plan_preamble(const ir::Shader& shader);

}  // namespace lockstep::compiler::adreno
