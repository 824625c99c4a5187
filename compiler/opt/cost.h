// What the passes that move or copy instructions weigh.
#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::compiler::opt {

// Roughly how many machine instructions it becomes, on any target.
unsigned cost_of(const ir::Shader& shader, ir::Value value);

// Whether it may run for lanes that would not have reached it.
bool can_speculate(const ir::Shader& shader, ir::Value value);

constexpr bool writes_device_memory(ir::Op op) {
  using enum ir::Op;
  return op == kStoreBuffer || op == kStoreGlobal || op == kAtomicBuffer || op == kAtomicGlobal ||
         op == kImageStore || op == kImageAtomic;
}

}  // namespace lockstep::compiler::opt
