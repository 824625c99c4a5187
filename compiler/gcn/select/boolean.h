// Compares, logic and selects. Each boolean has a lane mask; a uniform one that comes straight from
// a scalar compare is also tested by doing that compare again, which mostly leaves its mask unused.
#pragma once

#include "compiler/gcn/emitter.h"
#include "compiler/gcn/select/values.h"

namespace lockstep::compiler::gcn {

class Booleans : public mir::SelectorPart {
 public:
  Booleans(Values& v, Emitter& e) : SelectorPart(v), v_(v), e_(e) {}

  Operand select_compare(Value at, bool negated = false);
  Operand select_logic(Value at);
  Operand select_select(Value at);
  ScalarCondition scalar_condition(Value value);

 private:
  std::optional<ScalarCondition> scalar_compare(Value value);

  Values& v_;
  Emitter& e_;
};

}  // namespace lockstep::compiler::gcn
