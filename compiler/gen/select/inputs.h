// What a thread starts with: system values, vertex attributes and interpolation.
#pragma once

#include "compiler/gen/select/values.h"

namespace lockstep::compiler::gen {

class Inputs : public mir::SelectorPart {
 public:
  explicit Inputs(Values& v) : SelectorPart(v), v_(v) {}

  void begin_fragment();
  Operand system_value(ir::System value);
  Operand launch_word(Value at);
  Operand vertex_input(ir::Slot slot);
  Operand plane(unsigned attribute, unsigned component);
  Operand plane(ir::Slot slot);
  // A thread's pixels share a primitive, so what is flat is scalar.
  static Operand flat_value(const Operand& plane) { return plane.slice(plane.bytes - 4, 4); }
  Operand barycentric_weight(Value value);
  Operand interpolate(Value at);
  void lay_out_payload();

 private:
  Operand thread_vector(ThreadVector vector);
  Operand vertex_element(const isa::gen::VertexElement& element, unsigned component);
  Operand fragment_input(Operand& input, unsigned bytes);
  Operand fragment_system_value(ir::System value);
  Operand pixel_center(unsigned axis);
  Operand barycentrics(ir::Barycentric kind);
  Operand evaluate_plane(const Operand& plane, ir::Barycentric kind);
  Operand evaluate_plane(const Operand& plane, const Operand& i, const Operand& j);
  Operand weight(ir::Barycentric kind, unsigned index);
  void lay_out_fragment_payload();

  Values& v_;
  // A fragment thread's optional inputs.
  std::array<Operand, isa::gen::kBarycentricCount> barycentrics_;
  Operand source_depth_;
  Operand source_w_;
  Operand coverage_;
};

}  // namespace lockstep::compiler::gen
