// What a wave starts with: system values, attributes, varyings and prefetched samples.
#pragma once

#include <algorithm>

#include "compiler/adreno/interface.h"
#include "compiler/adreno/select/emitter.h"
#include "compiler/adreno/select/memory.h"

namespace lockstep::compiler::adreno {

class Inputs : public mir::SelectorPart {
 public:
  Inputs(Emitter& e, Memory& memory, Interface& interface)
      : SelectorPart(e),
        e_(e),
        memory_(memory),
        interface_(interface),
        varyings_(e.context.stage) {}

  void begin_program();
  Operand system_value(ir::System value);
  void select_input(Value at);
  void read_varyings_before(Value at);
  bool is_prefetched(Value at) const { return std::ranges::count(prefetched_, at) != 0; }

  std::vector<Operand> chained_values;  // Of `chained_ports`.
  Operand is_helper;                    // Has a size once the shader is known to ask.

 private:
  void find_inputs();
  void need(Port::Kind kind, unsigned index, unsigned component);
  bool has_input(Port::Kind kind) const;
  unsigned barycentric_port(Value at) const;
  void try_prefetch(Value at);
  Operand input(Port::Kind kind, unsigned index = 0, unsigned component = 0);
  Operand parameter(uint32_t index);
  Operand interpolate(unsigned word, const Operand& barycentric);
  Operand flat(unsigned word);
  bool is_given_varying(Value at) const;

  Emitter& e_;
  Memory& memory_;
  Interface& interface_;
  const VaryingWords varyings_;
  std::vector<std::array<Operand, 4>> input_parts_;  // By port.
  std::vector<Value> prefetched_;
  std::array<Operand, 3> workgroup_id_;  // In vector registers.
  Value first_kill_;                     // Or the outermost construct around it.
};

}  // namespace lockstep::compiler::adreno
