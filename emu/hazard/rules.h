// A target's hazard rules over one decoded program. The static walk and the running emulator both
// drive this interface, so each rule is stated once.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "emu/core/observer.h"

namespace lockstep::emu::hazard {

// One bit for each lane of a wave.
using Lanes = std::array<uint64_t, 2>;
inline constexpr Lanes kEveryLane{~uint64_t{0}, ~uint64_t{0}};

// Code does not always show which lanes take a path, so the static walk may read it twice.
enum class Reading : uint8_t {
  kPossible,  // Report whatever some choice of lanes could break. No finding proves the code clean.
  kCertain,   // Report only what is broken whenever its path is taken. A finding is a violation.
  kActual,    // The emulator is running, and gives the lanes.
};

using Findings = std::vector<Finding>;

// What is in flight at one point of the program, or in one wave.
class State {
 public:
  virtual ~State() = default;

  // Judges the instruction at `index`, then moves past it. The static walk passes kEveryLane.
  // It sets `rule`, `offset`, `cause_offset`, `reg`, `message`, `remedy`, `advisory` and, in the
  // static walk, `condition`. The caller drops repeats.
  virtual void step(uint32_t index, const Lanes& enabled, Findings& findings) = 0;

  // Takes in the worse of each fact from another path to the same place. True if that changed it.
  virtual bool merge(const State& other) = 0;

  // The static walk calls this on a copy as it follows an edge, for state that only some edges
  // carry.
  virtual void follow(uint32_t /*from*/, uint32_t /*to*/) {}

  virtual std::unique_ptr<State> clone() const = 0;
};

class Rules {
 public:
  virtual ~Rules() = default;

  // The number of instructions.
  virtual uint32_t size() const = 0;
  virtual uint32_t entry() const { return 0; }

  // Appends every instruction that a wave may run right after the one at `index`.
  virtual void successors(uint32_t index, Reading reading, std::vector<uint32_t>& out) const = 0;

  // Null if no rule depends on what ran before.
  virtual std::unique_ptr<State> start(Reading reading) const = 0;

  // The rules that need no walk: encodings, the shape of the program, and launch state if the
  // target was given it.
  virtual void check_form(Findings& findings) const = 0;
};

struct Verdict {
  enum class Kind : uint8_t { kClean, kUndecided, kViolation };

  // Sorts the findings, drops repeats, and sets `kind` by them.
  void conclude();

  Kind kind = Kind::kClean;
  Findings findings;   // Certain ones, advisories among them, in order of offset.
  Findings undecided;  // Those that only a run can settle, by tracking its lanes.
  // Those with a condition, in its order. A run tests for them without tracking anything.
  Findings conditional;
};

enum class Reach : uint8_t {
  kFromEntry,
  kEverything,  // An instruction that no path is seen to reach may start one.
};

// Applies the rules on every path.
Verdict check(const Rules& rules, Reach reach = Reach::kFromEntry);

// For the reading kPossible, at a jump whose destination the rules do not know.
Finding unfollowed_jump(uint32_t offset);

}  // namespace lockstep::emu::hazard
