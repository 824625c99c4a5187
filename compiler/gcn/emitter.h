// Builds ALU instructions from operands of any kind, moving those that the encodings cannot take:
// a vector instruction reads only so many SGPRs and literals, and on some chips a literal only in
// its shortest form.
#pragma once

#include "compiler/gcn/machine.h"

namespace lockstep::compiler::gcn {

struct Source {
  Source() = default;
  Source(const Operand& operand) : operand(operand) {}

  Operand operand;
  bool neg = false;
  bool abs = false;
  uint32_t next_use = ~0U;  // Where the value is wanted again.
};

// What sets SCC, and whether the condition is then SCC or its inverse.
struct ScalarCondition {
  Opcode compare = Opcode::s_cmp_lg_u64;
  Operand a;
  Operand b;
  bool inverted = false;
};

class Emitter {
 public:
  Emitter(mir::Builder& b, const hw::Model& model) : model(model), b_(b) {}

  // `bytes` is the result's size; a compare ignores it. A carry's mask goes to `carry`.
  Operand vector(Opcode opcode, unsigned bytes, std::initializer_list<Source> sources,
                 Fields fields = {}, Operand* carry = nullptr);
  Operand scalar(Opcode opcode, Operand a, Operand b = {});
  Operand mask(Opcode opcode, const Operand& a, const Operand& b = {});
  Operand scalar_select(const ScalarCondition& condition, mir::ValueClass type, Operand if_true,
                        Operand if_false);
  // A mask that VCC should hold if it is free.
  Operand new_condition();
  Operand lane_index();
  // A VGPR that one macro instruction may write in every lane.
  Operand linear_temp() { return b_.temp({kLinearVgprs, mir::Layout::kUniform}).early_clobber(); }

  Operand to_vgpr(const Operand& operand);
  // Of a value that is the same in all active lanes.
  Operand to_sgpr(const Operand& operand);
  Operand to_scalar(const Operand& operand) {
    return is_vector(operand) ? to_sgpr(operand) : operand;
  }

  const hw::Model& model;

 private:
  struct Pending {
    Opcode opcode;
    std::array<Source, 3> sources;
    unsigned count = 0;
    bool is_narrow = false;
    Fields fields;
  };
  struct Copy {
    Operand from;
    Operand to;
    size_t block = 0;
  };

  void use_literal_multiply_add(Pending& pending);
  void share_constant_bus(Pending& pending);
  Operand find_copy(const Operand& from, mir::File file) const;
  Operand remember(const Operand& from, const Operand& to);

  mir::Builder& b_;
  // The last few copies, for reuse in their block. Keeping more would lengthen live ranges.
  std::array<Copy, 16> copies_;
  size_t next_copy_ = 0;
};

}  // namespace lockstep::compiler::gcn
