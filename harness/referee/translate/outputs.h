// What a vertex or a fragment hands to the fixed-function hardware when it ends.
#pragma once

#include "emu/launch/shader.h"
#include "harness/referee/translate/ports.h"
#include "harness/referee/translate/variables.h"

namespace lockstep::harness::referee {

class Outputs {
 public:
  // `read` has the varyings that the fragment shader uses.
  Outputs(Emitter& e, const spirv::Module& module, const emu::Interface& interface,
          const Varyings& read)
      : e_(e), module_(module), interface_(interface), read_(read) {}

  void write(const spirv::Variable& declared, const Variable& variable, const Scalars& values);
  void finish();

 private:
  void give(unsigned word, const Scalar& value, bool is_signed = false);
  void write_built_in(const Port& port, const Scalar& value);
  bool is_stored(unsigned word) const;
  void write_color(const Port& port, Scalar value, bool is_signed);
  void write_position();

  Emitter& e_;
  const spirv::Module& module_;
  const emu::Interface& interface_;
  const Varyings& read_;
  Scalars position_;
  std::bitset<4 * emu::lanes::output::kMaxColorTargets> colors_;
};

}  // namespace lockstep::harness::referee
