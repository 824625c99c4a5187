// What the driver must do to launch compiled Adreno code.
//
// Descriptor set n is bindless base n, and the dynamic buffers are the last base. Everything else
// arrives in the constant file, which the command processor fills before each launch.
#pragma once

#include <variant>
#include <vector>

#include "compiler/common/supplied.h"
#include "isa/adreno/launch.h"

namespace lockstep::compiler::adreno {

constexpr unsigned dynamic_base(const isa::adreno::Model& model) {
  return model.bindless_bases - 1;
}

struct Program {
  std::variant<isa::adreno::ComputeState, isa::adreno::VertexState, isa::adreno::FragmentState>
      state;
  std::vector<SuppliedWord> constants;
};

}  // namespace lockstep::compiler::adreno
