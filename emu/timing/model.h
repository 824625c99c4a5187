// What the timing model knows of a chip and of a program. Each target fills these in from its
// decoded code; the replay and the static estimate are shared. All times are in the chip's cycles.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace lockstep::emu::timing {

enum class Unit : uint8_t {
  kAlu,
  kScalar,
  kMath,  // Transcendentals, where they have a unit of their own.
  kBranch,
  kShared,
  kMemory,
  kConstant,
  kTexture,
  kExport,
};
inline constexpr std::array<std::string_view, 9> kUnitNames{
    "alu", "scalar", "math", "branch", "shared", "memory", "constant", "texture", "export"};
inline constexpr size_t kUnits = kUnitNames.size();

// Results are awaited by counter: (ss) and (sy), or vmcnt, lgkmcnt and expcnt.
inline constexpr unsigned kCounters = 3;
inline constexpr uint8_t kNoWait = 0xff;

struct Chip {
  uint32_t megahertz = 1000;
  uint32_t cores = 1;  // SPs, CUs or subslices. A workgroup runs on one, and each has a cache.
  // A wave stays on one SIMD (or EU). Units from kShared on are the core's; each SIMD has the
  // others.
  uint32_t simds_per_core = 1;
  // Whether an instruction waits by itself for the registers that it names.
  bool scoreboard = false;
  uint32_t barrier_cycles = 0;

  uint32_t cache_bytes = 16384;
  uint32_t line_bytes = 64;
  uint32_t cycles_per_line = 1;  // The unit's time for each line that an access touches.
  uint32_t miss_latency = 0;     // On top of the instruction's own.
  uint32_t cycles_per_miss = 1;  // The core's share of the memory bus.

  uint32_t shared_banks = 32;  // Each is a word wide.
  uint32_t lanes_per_shared_pass = 32;
  uint32_t cycles_per_bank_conflict = 1;
};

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
  uint16_t issue = 1;    // Until the wave may issue its next, with `idle` and `bank_conflict`.
  uint16_t busy = 1;     // For which the unit takes no other instruction. A filter may multiply it.
  uint16_t latency = 0;  // From the start until the result, if every line is in the cache.
  uint16_t idle = 0;     // Cycles spent on nops.
  uint16_t bank_conflict = 0;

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
  Chip chip;
  // Indexed as for the hazard rules. Padding after the program's end is left out.
  std::vector<Instruction> instructions;
  // Occupancy, from registers and shared memory. It is 1 for raw code, which has no launch state.
  uint32_t waves_per_core = 1;
};

}  // namespace lockstep::emu::timing
