// Descriptors, loads, stores, atomics and barriers.
#pragma once

#include "compiler/gcn/emitter.h"
#include "compiler/gcn/select/values.h"
#include "compiler/gcn/user_data.h"

namespace lockstep::compiler::gcn {

struct Address {
  std::array<Operand, 4> slots;
  Fields fields;
};

// Waits for the counters that are zero, `vs` among them. insert_waits drops what is not
// outstanding.
void emit_fence(mir::Builder& b, hw::Wait wait, const hw::Model& model, uint8_t ordered);

class Memory : public mir::SelectorPart {
 public:
  Memory(Values& v, Emitter& e)
      : SelectorPart(v),
        v_(v),
        e_(e),
        array_offsets_(lay_out_arrays(shader.info, kMaxScratchBytes)) {
    user_items = plan_user_data(shader, v.context);
  }

  Operand user_item(SuppliedWord::Kind kind, Table table, uint32_t offset) const;
  Operand load_descriptor(Table table, uint32_t offset, uint32_t bytes, const Operand& index = {});
  void select_descriptor(Value at);
  void select_memory(Value at);
  void emit_atomic(Value at, Opcode opcode, Address address, ir::Values data);
  void select_barrier(Value at);
  static Opcode atomic_opcode(Opcode swap, ir::AtomicOp op);
  uint32_t private_bytes() const { return array_offsets_.back(); }

  std::vector<UserItem> user_items;
  std::vector<Operand> user_operands;  // Where each item arrives.

 private:
  Operand table_address(Table table);
  bool select_user_push_constants(Value at);
  void select_scalar_load(Value at, Operand base);  // No base for a load by address.
  Address buffer_address(Value at);
  Address flat_address(Value at);
  Address shared_address(Value at, uint32_t reach);
  void select_shared_words(Value at);
  void emit_access(Value at, Opcode opcode, Address address, uint8_t memory);
  void select_shared_atomic(Value at);

  Values& v_;
  Emitter& e_;
  const std::vector<uint32_t> array_offsets_;
};

}  // namespace lockstep::compiler::gcn
