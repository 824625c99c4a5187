// What a vertex or a fragment hands to the next stage, or to the fixed-function hardware.
#pragma once

#include "emu/launch/shader.h"
#include "harness/referee/interface/links.h"
#include "harness/referee/translate/variables.h"

namespace lockstep::harness::referee {

class Outputs {
 public:
  Outputs(Emitter& e, const spirv::Module& module, const emu::Interface& interface,
          const Links& links)
      : e_(e), module_(module), interface_(interface), links_(links) {}

  // From now on, words go to a geometry shader's vertex at this byte, and `linkage` lists them.
  void emit_to(Value place, emu::Linkage& linkage) {
    place_ = place;
    linkage_ = &linkage;
  }
  void write_all(Variables& variables);

 private:
  void write(const spirv::Variable& declared, const Variable& variable, const Scalars& values);
  void finish();
  void put(unsigned word, Value value);
  void give(unsigned word, const Scalar& value, bool is_signed = false);
  void write_built_in(const Port& port, const Scalar& value);
  bool is_stored(unsigned word) const;
  void write_color(const Port& port, Scalar value, bool is_signed);
  void write_position();

  Emitter& e_;
  const spirv::Module& module_;
  const emu::Interface& interface_;
  const Links& links_;
  Value place_;
  emu::Linkage* linkage_ = nullptr;
  Scalars position_;
  std::bitset<4 * emu::lanes::output::kMaxColorTargets> colors_;
};

}  // namespace lockstep::harness::referee
