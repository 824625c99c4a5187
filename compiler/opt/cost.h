// What the passes that move or copy instructions ask of each.
#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::compiler::opt {

// Roughly how many machine instructions it becomes, on any target.
unsigned cost_of(const ir::Shader& shader, ir::Value value);

// Whether it may run for lanes that would not have reached it.
bool can_speculate(const ir::Shader& shader, ir::Value value);

// Of memory; images are apart.
constexpr bool is_load(ir::Op op) { return op >= ir::Op::kLoadPush && op <= ir::Op::kLoadPrivate; }
constexpr bool is_store(ir::Op op) {
  return op >= ir::Op::kStoreBuffer && op <= ir::Op::kStorePrivate;
}

constexpr bool writes_device_memory(ir::Op op) {
  using enum ir::Op;
  return op == kStoreBuffer || op == kStoreGlobal || op == kAtomicBuffer || op == kAtomicGlobal ||
         op == kImageStore || op == kImageAtomic;
}

}  // namespace lockstep::compiler::opt
