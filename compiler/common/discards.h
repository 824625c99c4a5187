// On every chip a discarded pixel may run on, as a helper for the derivatives of its quad. But the
// discard may be all that kept one of its indices in range, so its accesses need guards.
#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::compiler {

// Whether an instruction reaches a descriptor, memory or a texel that may not be there.
bool may_be_out_of_bounds(const ir::Shader& shader, ir::Value at);

// Whether a terminated pixel that ran on through it could hang, fault, or be seen by its subgroup.
bool is_unsafe_after_terminate(ir::Op op);

// An access that may be out of bounds, and that discarded pixels may reach.
struct AccessAfterDiscard {
  ir::Op op = ir::Op::kUndef;
  bool computed_descriptor = false;
  bool divergent_descriptor = false;
  bool divergent_address = false;
  bool in_branch = false;  // A divergent one, which discarded pixels may be alone in taking.
  bool before_derivative = false;
  bool after_demote = false;  // Demoted pixels must skip it too, and not only terminated ones.
};

// Says which of those accesses a target does not mask by itself.
struct DiscardPolicy {
  bool (*needs_guard)(const AccessAfterDiscard& access) = nullptr;
  // The target removes a terminated pixel at once if any later instruction is unsafe for it. If
  // all of those come after the last derivative, the pixel is better demoted until then.
  bool postpones_terminates = false;
};

// Puts those accesses in an `if` that discarded pixels do not enter. Where a derivative needs the
// result, a pixel still enters if it is only demoted, or if another of its quad runs. After the
// last derivative, demoted pixels are terminated. Returns whether the shader changed.
bool guard_discards(ir::Shader& shader, const DiscardPolicy& policy);

}  // namespace lockstep::compiler
