// How a target says what its instructions do. Builder adds control flow to the layers in values.h,
// operations.h and accesses.h.
//
// The engine runs a group of waves side by side. A register is a row with `Shape::row_lanes` words
// for each wave, and an operation works on whole rows. Nothing here can affect a wave that is
// elsewhere in the program.
//
//   b.instruction(index, offset);
//   b.write(vgprs[0], b.op(Op::kFAdd, vgprs[1], sgprs[4]), exec);
//
// Results are immutable and last to the end of their block. A register is read when the operation
// that names it runs, so compute all results before writing any. Write plainly: `finish` shares
// equal results, folds constants and identities, drops results and writes that nothing reads, and
// computes a result straight into the register that receives it.
//
// Control flow is by lane. Each lane waits at some block, and the earliest block with lanes waiting
// runs next, with those lanes `active`. Adreno's parked lanes and Gen's channel IPs are exactly
// that. Where all lanes of a wave go together, as on GCN, branch on a mask from `any`.
#pragma once

#include "emu/lanes/ir/accesses.h"

namespace lockstep::emu::lanes {

struct Program;

class Builder : public AccessBuilder {
 public:
  // `conditional` is that of the hazard rules' verdict, and outlives the builder.
  Builder(Shape shape, Watch watch, std::span<const Finding> conditional);

  // Blocks are ordered as they are bound, and one falls into the next.
  Label label();
  void bind(Label label);
  // Promises that every branch takes whole waves, which lets `finish` drop more.
  void keep_waves_whole();
  // Active lanes in `taken` go to `target`. There is one mask for each plane.
  void branch(std::span<const Mask> taken, Label target);
  void branch(Mask taken, Label target) { branch({&taken, 1}, target); }
  void jump(Label target);
  // The active lanes are done, and the wave is when all its lanes are.
  void end();
  // The wave waits for the others of its workgroup.
  void barrier();
  // If a lane under the mask gets here, the launch stops with this fault.
  void fault(std::string rule, std::string message, Mask under);
  // One wave runs from `entry` to an `end`, once for each launch and before any other. It has no
  // inputs.
  void set_preamble(Label entry);

  // Starts the next machine instruction: `index` is its place for the hazard rules. Call it after
  // `bind`, for every instruction. What is built before the first is the launch's prologue.
  void instruction(uint32_t index, uint32_t offset);
  // Reports the conditional findings that ask for the word which a lane under the mask has here.
  void test_conditions(Value word, Mask under);
  // Of the instruction in hand. Absent in the prologue.
  std::optional<uint32_t> offset() const;
  // The mask register that hazard rules and traces take as the enabled lanes, in place of `active`.
  void set_enabled_lanes(Mask reg);

  std::shared_ptr<const Program> finish();
};

}  // namespace lockstep::emu::lanes
