// The exports that end a vertex or fragment wave.
#pragma once

#include "compiler/gcn/emitter.h"
#include "compiler/gcn/program.h"
#include "compiler/gcn/select/values.h"

namespace lockstep::compiler::gcn {

class Outputs : public mir::SelectorPart {
 public:
  Outputs(Values& v, Emitter& e, Program& launch)
      : SelectorPart(v), v_(v), e_(e), launch_(launch) {}

  void end_program(const Operand& ring_offset);
  void select_emission(Value at);
  void store(ir::Slot slot, Value value) { outputs_[slot.location][slot.component] = value; }

 private:
  using Vector = std::array<Operand, 4>;
  struct Export {
    int target = 0;
    Vector data;
    uint16_t flags = 0;
  };

  void send_message(unsigned message);
  Vector output(unsigned location, unsigned required = 0);
  void store_parameters(std::span<const Export> parameters, const Operand& ring_offset);
  void export_dual_source(const Export& first, const Export& second);
  std::vector<Export> vertex_exports();
  std::vector<Export> fragment_exports();

  Values& v_;
  Emitter& e_;
  Program& launch_;
  std::array<std::array<Value, 4>, ir::kLocationCount> outputs_;
};

}  // namespace lockstep::compiler::gcn
