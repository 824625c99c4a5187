// Where IR values live, and when each is wanted next.
#pragma once

#include "compiler/backend.h"
#include "compiler/common/queries.h"
#include "compiler/gcn/emitter.h"
#include "compiler/ir/image.h"
#include "compiler/mir/selector.h"

namespace lockstep::compiler::gcn {

using ir::Value;

class Values : public mir::SelectorPart {
 public:
  Values(mir::Selector& selector, Emitter& e, const StageContext& context);

  Operand get(Value value);
  Operand get(Value at, unsigned n) { return get(shader.operand(at, n)); }
  Operand in_vgpr(Value value) { return e_.to_vgpr(get(value)); }
  Operand collect_vgprs(ir::Values values);
  Operand half(Value whole, unsigned n);
  void bind_results(Value at, const Operand& vector);
  bool is_scalar(Value value) const;
  bool runs_on_scalar_unit(Value at) const;
  // Whether `value` is the only use's to take in, and of this operation.
  bool can_absorb(Value value, ir::Op op) const;
  Source source(Value whole, hw::Type type);
  Operand join(const Operand& low, const Operand& high);
  // Call it before each instruction is selected.
  void advance(Value at);
  bool expects_vgpr(Value phi) const { return facts_[phi.index].in_vgpr; }

  const StageContext& context;

 private:
  struct Split {
    Value whole;
    mir::BlockId block;
    std::array<Operand, 2> halves;
  };
  struct Collected {
    std::array<Value, 4> parts;
    Operand vector;
    uint32_t end = 0;  // Of the scope that it was made in.
  };
  struct Facts {
    uint32_t next_use = ~0U;  // After the instruction at hand.
    bool in_vgpr = false;     // Expected; phis are placed by it.
  };

  void predict_vector_values();
  void find_next_uses();
  void find_scope_ends();

  Emitter& e_;
  std::vector<Facts> facts_;
  std::vector<uint32_t> next_uses_;   // By place in the operand pool.
  std::vector<uint32_t> scope_ends_;  // By instruction; empty without control flow.
  Value current_;
  Split last_split_;
  std::vector<Collected> collected_;
};

}  // namespace lockstep::compiler::gcn
