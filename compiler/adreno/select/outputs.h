// What a wave leaves behind.
#pragma once

#include "compiler/adreno/interface.h"
#include "compiler/adreno/select/alu.h"
#include "compiler/adreno/select/emitter.h"

namespace lockstep::compiler::adreno {

class Outputs : public mir::SelectorPart {
 public:
  Outputs(Emitter& e, Alu& alu, Interface& interface)
      : SelectorPart(e), e_(e), alu_(alu), interface_(interface), varyings_(e.context.stage) {}

  void end_program(std::span<const Operand> chained);
  void store_output(Value at);

 private:
  Emitter& e_;
  Alu& alu_;
  Interface& interface_;
  const VaryingWords varyings_;
  std::vector<std::array<Operand, 4>> output_parts_;  // By port.
};

}  // namespace lockstep::compiler::adreno
