// On every chip a discarded pixel may run on, as a helper for the derivatives of its quad. But the
// discard may be all that kept one of its indices in range, so its accesses need guards.
#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::compiler {

// Whether an instruction reaches a descriptor, memory or a texel that may not be there.
bool may_stray(const ir::Shader& shader, ir::Value at);

// Whether a terminated pixel that ran on through it could hang, fault, or be seen by its subgroup.
bool minds_terminated(ir::Op op);

// An instruction that may stray, and that discarded pixels may reach.
struct StrayAccess {
  ir::Op op = ir::Op::kUndef;
  bool computed_descriptor = false;
  bool divergent_descriptor = false;
  bool divergent_address = false;
  bool in_branch = false;  // A divergent one, which discarded pixels may be alone in taking.
  bool before_derivative = false;
  bool after_demote = false;  // Not only terminated pixels must miss it.
};

// What a target does not see to by itself.
struct DiscardPolicy {
  bool (*needs_guard)(const StrayAccess& access) = nullptr;
  // The target takes a terminated pixel away at once if anything later minds it. If all of that
  // comes after the last derivative, the pixel is better demoted until then.
  bool postpones_terminates = false;
};

// Puts those accesses in an `if` that discarded pixels do not enter. Where a derivative needs the
// result, a pixel still enters if it is only demoted, or if another of its quad runs. After the
// last derivative, demoted pixels are terminated. Returns whether the shader changed.
bool guard_discards(ir::Shader& shader, const DiscardPolicy& policy);

}  // namespace lockstep::compiler
