// Puts the mutants of one test before the gate's own verdict.
#pragma once

#include "harness/gate/verdict.h"
#include "harness/mutants/mutator.h"

namespace lockstep::harness::mutants {

enum class Effect : uint8_t {
  kWrongValue,  // A Fail, from an expectation or the comparison.
  kFault,       // A Fail, from a hazard or a fault.
  kNoEffect,    // Every result has the bits that it had.
  kSmall,       // No value moved by over 1%, or by over two steps of a normalized channel.
  kAgrees,      // One did, but only to within that of the reference's.
  kNamed,       // One did, but the report names it as open, or is a Warn.
  kEscaped,     // One did, and it is a Pass that says nothing of it.
};
inline constexpr size_t kEffects = 7;

struct Outcome {
  Effect effect = Effect::kNoEffect;
  std::string moved;  // For the last two: the first such value.
};

// The reference's results and the referee's runs serve all the mutants.
class Trial {
 public:
  Trial(const script::Test& test, runner::Devices& devices, runner::Device& reference,
        runner::Execution expected);

  // The target's own code. Empty unless the test passes or warns with it.
  std::vector<runner::Executable> begin(isa::Target target);
  Outcome run(const runner::Executable& original, const Mutant& mutant);

 private:
  gate::Verdict verdict_with(std::vector<runner::CodeOverride> overrides);
  Outcome weigh_moves(const gate::Verdict& verdict);

  const script::Test& test_;
  runner::Devices& devices_;
  judge::Judge judge_;
  isa::Target target_ = isa::Target::kGcn;
  std::array<gate::Attempt, 2> attempts_;  // The reference's, and the latest of the target.
  std::vector<script::Bytes> right_;       // What the target's own code gave.
};

}  // namespace lockstep::harness::mutants
