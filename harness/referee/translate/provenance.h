// Follows what the addresses and branches of a shader depend on. A fault that depends on none of
// the inputs is certain: it is the shader's own, even where Lockstep invented those inputs.
#pragma once

#include "harness/spirv/module.h"

namespace lockstep::harness::referee {

struct Certainty {
  bool of_index = false;  // Also of a barrier.
  bool of_race = false;   // Within a workgroup.
};

class Provenance {
 public:
  explicit Provenance(const spirv::Module& module);

  // Takes the instructions in the order that they are translated.
  Certainty follow(const spirv::Instruction& in);
  // A parameter from its argument, or a call's result from what was last returned.
  void pass(uint32_t to, uint32_t from);
  void take_result(uint32_t call) { ids_[call].sources |= returned_; }

 private:
  enum Source : uint8_t {
    kLane = 1 << 0,   // Differs within a workgroup.
    kGrid = 1 << 1,   // Depends on the size of the dispatch or the draw.
    kInput = 1 << 2,  // Comes from a buffer, an image or an attribute.
    kData = 1 << 3,   // From a place in one that differs between invocations.
  };

  struct Id {
    uint8_t sources = 0;
    uint32_t variable = 0;  // That a pointer leads into.
    uint8_t contents = 0;   // Of a variable.
  };

  std::unordered_map<uint32_t, Id> ids_;
  uint8_t returned_ = 0;
  uint8_t control_ = 0;  // Of every branch so far.
};

}  // namespace lockstep::harness::referee
