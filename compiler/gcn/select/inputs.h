// What a wave starts with: user SGPRs, system values, vertex attributes and varyings.
#pragma once

#include "compiler/gcn/emitter.h"
#include "compiler/gcn/select/memory.h"
#include "compiler/gcn/select/values.h"

namespace lockstep::compiler::gcn {

// What selection settles about the launch: all but what depends on allocation.
struct Interface {
  Program launch;
  unsigned first_user_sgpr = 0;
  unsigned system_sgprs = 0;  // Behind the user SGPRs.
  // With helpers the prologue widens EXEC, which must come before anything is spilled. It first
  // leaves the live lanes in this pair, if they are needed.
  bool has_helpers = false;
  std::optional<unsigned> live_mask_sgpr;
  uint32_t private_bytes = 0;
};

class Inputs : public mir::SelectorPart {
 public:
  Inputs(Values& v, Emitter& e, Memory& memory, Interface& interface)
      : SelectorPart(v), v_(v), e_(e), memory_(memory), interface_(interface) {}

  void begin_program();
  hw::PsInput barycentric_input(ir::Barycentric barycentric) const;
  Operand select_input(Value at);
  Operand select_system(ir::System value);
  void select_barycentric(Value at);
  Operand select_launch_word(Value at) const;
  void fetch_attributes();

  Operand live;         // The lanes that are no helpers, while there are any.
  Operand ring_offset;  // With NGG, the wave's place in the attribute ring.

 private:
  void survey_interface();
  Operand add_input(mir::ValueClass type, unsigned first_register);
  void add_compute_inputs(unsigned first_sgpr);
  void add_vertex_inputs(unsigned first_sgpr);
  void add_fragment_inputs(unsigned first_sgpr);
  bool reads(ir::System value) const { return (systems_ >> static_cast<unsigned>(value) & 1) != 0; }
  unsigned attribute_of(unsigned location) const;
  void fetch_attribute(unsigned location);
  // Without weights, it is the provoking vertex's value.
  Operand interpolate(unsigned channel, const Operand& i = {}, const Operand& j = {});
  Operand select_local_id(unsigned axis);
  Operand select_fragment_system(ir::System value);

  Values& v_;
  Emitter& e_;
  Memory& memory_;
  Interface& interface_;
  std::vector<Operand> arrivals_;
  uint64_t systems_ = 0;
  // The workgroup's id and size word, or by LaunchScalar.
  std::array<Operand, 10> system_sgprs_;
  uint16_t launch_scalars_ = 0;
  uint16_t launch_vectors_ = 0;
  unsigned vertex_vgpr_ = 0;
  unsigned instance_vgpr_ = 0;
  std::array<Operand, 2 * static_cast<unsigned>(hw::PsInput::kCount)> system_vgprs_;
  uint16_t fragment_inputs_ = 0;
  std::array<uint8_t, kMaxVertexAttributes> attribute_masks_{};
  std::array<std::array<Operand, 4>, kMaxVertexAttributes> attributes_;
};

}  // namespace lockstep::compiler::gcn
