// A patch's outputs, which its control shader's invocations share and the evaluation shader reads.
#pragma once

#include "harness/referee/interface/links.h"
#include "harness/referee/translate/variables.h"

namespace lockstep::harness::referee {

class Patch {
 public:
  Patch(Emitter& e, isa::Stage stage, const Tessellation& tessellation);

  // `position` counts scalars. The result has the type of `shape`.
  Scalar load(Value position, const Scalar& shape);

  // The rest is for a control shader.
  void share(uint32_t id, const Variable& variable) {
    starts_[&variable] = tessellation_.layout.starts.at(id);
  }
  bool holds(const Variable* variable) const { return starts_.contains(variable); }
  Scalars load(const Item& pointer, Scalars shapes);
  void store(const Item& pointer, const Scalars& values);
  void pass_barrier();
  // The tessellator uses the levels.
  void finish();

 private:
  emu::lanes::Access access_of(Value position);
  Value position_of(const Item& pointer, uint32_t scalar);
  // Of what this invocation writes before its next barrier.
  Value stamp();
  void report_race(Mask lanes, const Item& pointer, const char* verb);

  Emitter& e_;
  bool is_control_;
  const Tessellation& tessellation_;
  emu::lanes::Registers barriers_;  // How many have been passed.
  std::map<const Variable*, uint32_t> starts_;
};

}  // namespace lockstep::harness::referee
