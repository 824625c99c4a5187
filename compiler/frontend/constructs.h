// The calls, loops and switches that the walk of control_flow.cpp is inside.
#pragma once

#include <algorithm>

#include "compiler/frontend/context.h"

namespace lockstep::compiler::frontend {

struct Call {
  std::optional<Instruction> instruction;  // None for the entry point.
  uint32_t depth = 0;
  ir::Variable returned;
  std::optional<uint32_t> result_variables;
};

struct Loop {
  SpirvId merge = 0;
  SpirvId continue_target = 0;
  ir::Variable continued;
  bool reaches_merge = false;
  bool returns = false;
};

struct Case {
  SpirvId label = 0;
  Value matches;  // None if the switch has `chosen`.
  bool done = false;
};

struct Switch {
  SpirvId merge = 0;
  std::vector<Case> cases;  // By label.
  Value chosen;             // In a switch of many cases: the label that each lane goes to.
  ir::Variable left;
  ir::Variable falls;
  Case* fell_to = nullptr;
  bool reaches_merge = false;

  Case* find(SpirvId label) {
    const auto found = std::ranges::lower_bound(cases, label, {}, &Case::label);
    return found != cases.end() && found->label == label ? &*found : nullptr;
  }
};

// The innermost construct of each kind that a jump may leave.
struct Scope {
  Call* call = nullptr;
  Loop* loop = nullptr;
  Switch* switch_ = nullptr;

  bool leaves_loop_body(SpirvId label) const {
    return loop != nullptr && (label == loop->merge || label == loop->continue_target);
  }
  bool is_jump(SpirvId label) const {
    return leaves_loop_body(label) ||
           (switch_ != nullptr && (label == switch_->merge || switch_->find(label) != nullptr));
  }
};

// switch.cpp
// Fills in the cases of an OpSwitch, and what tells whether a lane goes to each.
void read_cases(Context& c, Instruction in, Switch& construct);
Value matches(ir::Builder& b, const Switch& construct, const Case& target);
// The labels, with repeats, in an order that puts each case before the one that it falls to.
std::vector<SpirvId> order_cases(Context& c, Instruction in, const Scope& scope);

}  // namespace lockstep::compiler::frontend
