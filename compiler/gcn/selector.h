// Instruction selection. Uniform integers are computed by the scalar unit and all else by the
// vector unit. An instruction may take in those that feed it; they are selected all the same, and
// dropped afterwards if nothing reads them.
#pragma once

#include "compiler/backend.h"
#include "compiler/common/queries.h"
#include "compiler/gcn/emitter.h"
#include "compiler/gcn/user_data.h"
#include "compiler/ir/image.h"
#include "compiler/mir/selector.h"

namespace lockstep::compiler::gcn {

class Selector final : public mir::Selector {
 public:
  Selector(const ir::Shader& shader, const StageContext& context, mir::Program& program,
           const mir::Target& target);

  // All but what depends on allocation.
  Program launch;
  unsigned system_sgprs = 0;
  // With helpers the prologue widens EXEC, which must come before anything is spilled. It first
  // leaves the live lanes in this pair, if they are needed.
  bool has_helpers = false;
  std::optional<unsigned> live_mask_sgpr;
  uint32_t private_bytes = 0;

 private:
  using Value = ir::Value;

  // selector.cpp
  void select(Value at) override;
  mir::ValueClass phi_class(Value phi) override;
  Operand phi_operand(Value operand, mir::ValueClass type) override;
  void predict_vector_values();
  void find_next_uses();
  void find_scope_ends();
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

  // select_alu.cpp
  Operand select_alu(Value at);
  Source source(Value whole, hw::Type type);
  Operand select_vector(Value at, Fields fields);
  Operand select_scaled(Value at, Fields fields);
  Operand select_saturate(Value at);
  Operand select_sign_bit(Value at);
  Operand select_find_msb(Value at);
  Operand join(const Operand& low, const Operand& high);
  Operand select_add64(Value at);
  Operand select_extract(Value at);
  Operand select_width_change(Value at);
  Operand select_target_op(Value at);

  // select_fused.cpp; these give nothing if their pattern is not there.
  Operand select_fused(Value at, Fields fields);
  Operand select_disjoint_bits(Value x, Value y);
  Operand select_boolean_function(Value at);
  Operand select_wide_multiply(Value at);
  Operand select_three_source(Value at, Fields fields);

  // select_boolean.cpp
  Operand select_compare(Value at, bool negated = false);
  Operand select_logic(Value at);
  Operand select_select(Value at);
  std::optional<ScalarCondition> scalar_compare(Value value);
  ScalarCondition scalar_condition(Value value);

  // select_control.cpp
  void begin_if(const mir::Flow& flow) override;
  void begin_else(const mir::Flow& flow) override;
  void end_if(const mir::Flow& flow) override;
  void begin_loop(const mir::Flow& flow) override;
  void emit_break(const mir::Flow& flow) override;
  void end_loop(const mir::Flow& flow) override;
  void after_loop(const mir::Flow& flow) override;
  void find_breaks();
  void preset_phis(Value marker);
  void branch(Opcode opcode);
  void branch_on(Value condition, bool when);
  void write_exec(Opcode opcode, const Operand& a, const Operand& second = {}, bool exits = false);
  Operand save_exec(Opcode opcode, const Operand& source);
  void select_discard(Value at);

  // select_memory.cpp
  struct Address {
    std::array<Operand, 4> slots;
    Fields fields;
  };
  Operand user_item(UserWord::Kind kind, Table table, uint32_t offset) const;
  Operand table_address(Table table);
  Operand load_descriptor(Table table, uint32_t offset, uint32_t bytes, const Operand& index = {});
  void select_descriptor(Value at);
  bool select_user_push_constants(Value at);
  void select_scalar_load(Value at, Operand base);  // No base for a load by address.
  void select_memory(Value at);
  Address buffer_address(Value at);
  Address flat_address(Value at);
  Address shared_address(Value at, uint32_t reach);
  void select_shared_words(Value at);
  void emit_access(Value at, Opcode opcode, Address address, uint8_t memory);
  void emit_atomic(Value at, Opcode opcode, Address address, ir::Values data);
  void select_shared_atomic(Value at);
  void select_barrier(Value at);
  static Opcode atomic_opcode(Opcode swap, ir::AtomicOp op);

  // select_image.cpp
  void select_image(Value at);
  Operand image_coordinates(const ir::ImageAccess& access);
  void emit_texel_load(Value at, Opcode opcode, const Address& address);

  // select_subgroup.cpp
  void select_subgroup(Value at);
  Operand select_lane_move(Value at);
  Operand select_reduction(Value at);
  Operand select_derivative(Value at);
  Operand permute_quads(const Operand& data, uint16_t pattern);

  // select_inputs.cpp
  void begin_program() override;
  void survey_interface();
  Operand add_input(mir::ValueClass type, unsigned first_register);
  void add_compute_inputs(unsigned first_sgpr);
  void add_vertex_inputs();
  void add_fragment_inputs(unsigned first_sgpr);
  bool reads(ir::System value) const { return (systems_ >> static_cast<unsigned>(value) & 1) != 0; }
  hw::PsInput barycentric_input(ir::Barycentric barycentric) const;
  unsigned attribute_of(unsigned location) const;
  void fetch_attribute(unsigned location);
  Operand interpolate(unsigned channel, const Operand& i, const Operand& j);
  Operand select_input(Value at);
  Operand select_system(ir::System value);
  Operand select_fragment_system(ir::System value);

  // select_outputs.cpp
  using Vector = std::array<Operand, 4>;
  struct Export {
    int target = 0;
    Vector data;
    uint16_t flags = 0;
  };
  void end_program() override;
  Vector output(unsigned location, unsigned required = 0);
  std::vector<Export> vertex_exports();
  std::vector<Export> fragment_exports();

  struct Construct {
    Operand mask;  // The lanes to restore, or to add, at the next flip, join or exit.
    std::vector<std::pair<Value, Operand>> presets;
  };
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
    uint32_t next_use = ~0U;   // After the instruction at hand.
    bool in_vgpr = false;      // Expected; phis are placed by it.
    bool holds_break = false;  // Of an if: it has a break of a loop around it.
    bool is_in_if = false;     // Of a break: there is one between it and its loop.
  };

  const StageContext& context_;
  Emitter e_;
  std::vector<uint32_t> uses_;
  std::vector<Facts> facts_;
  std::vector<uint32_t> next_uses_;   // By place in the operand pool.
  std::vector<uint32_t> scope_ends_;  // By instruction; empty without control flow.
  Value current_;
  Split last_split_;
  std::vector<Collected> collected_;
  std::vector<Construct> constructs_;
  std::vector<std::pair<Value, Operand>> presets_;  // For the phis that come next.
  const std::vector<uint32_t> array_offsets_;
  Operand live_;  // The lanes that are no helpers, while there are any.

  std::vector<UserItem> user_items_;
  std::vector<Operand> inputs_;  // The user items first.
  uint64_t systems_ = 0;
  std::array<Operand, 4> system_sgprs_;  // The workgroup's id and size word.
  std::array<Operand, 2 * static_cast<unsigned>(hw::PsInput::kCount)> system_vgprs_;
  uint16_t fragment_inputs_ = 0;
  std::array<uint8_t, kMaxVertexAttributes> attribute_masks_{};
  std::array<Vector, kMaxVertexAttributes> attributes_;
  std::array<std::array<Value, 4>, ir::kLocationCount> outputs_;
};

bool factors_fit_24_bits(const ir::Shader& shader, ir::Value product);

}  // namespace lockstep::compiler::gcn
