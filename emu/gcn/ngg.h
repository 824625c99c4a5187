// A vertex shader on the NGG stage, in passthrough mode.
//
// The shared vertex stage assembles primitives and keeps parameters by itself. So each wave is a
// group of its own, with a stand-in primitive for each vertex, and its stores to the attribute ring
// go straight to the rasterizer. The rule gcn.ngg checks that the chip would have got the same.
#pragma once

#include "emu/gcn/stages.h"

namespace lockstep::emu::gcn {

class NggWave {
 public:
  NggWave(Wave& w, const VertexState& state);

  // Gives the wave its system SGPRs and its VGPRs.
  void load_inputs();
  // Each is false for an instruction that is not its business.
  bool store_attributes(const Instruction& instruction);
  bool take_export(const Instruction& instruction);
  void check_end();

 private:
  Value primitive();
  void require(Mask holds, const char* message);

  Wave& w;
  lanes::Builder& b;
  const VertexState& state_;
  Mask has_primitive_;  // The lanes that have exported theirs,
  Mask has_position_;   // and their last position.
};

}  // namespace lockstep::emu::gcn
