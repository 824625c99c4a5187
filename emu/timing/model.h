// What the timing model knows of a program. Each target fills this in from its decoded code. All
// times are in the chip's cycles.
#pragma once

#include "emu/timing/timing.h"

namespace lockstep::emu::timing {

struct Chip;

// Results are awaited by counter: (ss) and (sy), or vmcnt, lgkmcnt and expcnt.
inline constexpr unsigned kCounters = 3;
inline constexpr uint8_t kNoWait = 0xff;

// Vector registers of 32 bits a lane or, on Gen, GRFs. A target may number its flags and
// accumulators from `kFirstSpecialRegister`.
struct Registers {
  uint16_t first = 0;
  uint16_t count = 0;
};
inline constexpr unsigned kFirstSpecialRegister = 256;
inline constexpr unsigned kRegisters = 288;

struct Instruction {
  uint32_t offset = 0;
  Unit unit = Unit::kAlu;
  uint16_t issue = 1;  // Until the wave may issue its next, with `idle` and `bank_conflict`.
  float busy = 1;      // For which the unit takes no other instruction, with the best of addresses.
  uint16_t latency = 0;  // From the start until the result, if the nearest cache has every line.
  // Mesa's latency, if it has another: the static estimate takes that, since it allows for misses.
  uint16_t guessed_latency = 0;
  uint16_t idle = 0;  // Cycles spent on nops.
  uint16_t bank_conflict = 0;
  uint8_t lanes = 0;  // That it works on, if not the whole wave.

  // The counters that it adds to until its result is there, as bits. They are counted off in order.
  uint8_t counters = 0;
  // It first waits until no more than this many are outstanding on each counter.
  std::array<uint8_t, kCounters> waits{kNoWait, kNoWait, kNoWait};
  std::array<Registers, 5> reads{};
  std::array<Registers, 3> writes{};

  // For statistics.
  uint8_t nops = 0;  // Idle issue slots or wait states, folded ones too.
  bool is_move = false;
  bool is_barrier = false;
  bool in_preamble = false;        // It runs once for a launch, not for each wave.
  bool falls_through = true;       // False for the end, and a jump that every wave takes.
  std::optional<uint32_t> target;  // The index of the instruction that it may branch to.

  bool waits_for_anything() const { return waits != Instruction{}.waits; }
  bool is_send() const { return unit >= Unit::kShared; }
};

struct Description {
  const Chip* chip = nullptr;
  // Indexed as for the hazard rules. Padding after the program's end is left out.
  std::vector<Instruction> instructions;
  // Occupancy, from registers and shared memory. It is 1 for raw code, which has no launch state.
  uint32_t waves_per_core = 1;
};

}  // namespace lockstep::emu::timing
