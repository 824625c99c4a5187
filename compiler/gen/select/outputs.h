// How each stage's thread hands over its results and ends.
#pragma once

#include "compiler/gen/select/flags.h"
#include "compiler/gen/select/message.h"
#include "compiler/gen/select/values.h"

namespace lockstep::compiler::gen {

class Outputs : public mir::SelectorPart {
 public:
  Outputs(Values& v, Flags& flags, Messages& messages)
      : SelectorPart(v), v_(v), flags_(flags), messages_(messages) {}

  void end_program();
  void access_urb(Value at);
  void reserve_render_targets();
  void store(ir::Slot slot, Value value) { outputs_[slot.index()] = value; }

 private:
  void end_compute();
  void end_vertex();
  void end_own_outputs();
  void end_fragment();
  Operand output(unsigned location, unsigned component);
  bool has_output(unsigned location) const;
  unsigned render_target_count() const;
  Operand render_target_header(unsigned target, bool has_alpha);
  void write_render_target(unsigned target, bool last, Operand& header);
  static void finish(mir::Instruction& send);
  Operand at_top(const Operand& payload, unsigned end_grf);

  Values& v_;
  Flags& flags_;
  Messages& messages_;
  std::array<Value, ir::kLocationCount * 4> outputs_{};
};

}  // namespace lockstep::compiler::gen
