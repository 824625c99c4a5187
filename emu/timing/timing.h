// What the timing model says of one stage of one dispatch or draw.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace lockstep::emu::timing {

// Stats files carry this. Raise it whenever the same run of the same code would get other cycles.
inline constexpr unsigned kModelVersion = 2;

enum class Unit : uint8_t {
  // Each SIMD has these.
  kAlu,
  kScalar,
  kMath,  // Transcendentals, where they have a unit of their own.
  kBranch,
  // Each core has these.
  kShared,
  kMemory,
  kConstant,
  kTexture,
  kExport,
  // The chip has one of each of these.
  kCache,   // The first that all cores share.
  kBus,     // All that lies behind that.
  kAtomic,  // The word that atomics update most often.
  kFetch,   // Of vertex attributes, where the shader does not do it.
  kSetup,
  kRaster,  // With the depth and stencil tests.
  kColor,
};
inline constexpr std::array<std::string_view, 16> kUnitNames{
    "alu",    "scalar", "math", "branch", "shared", "memory", "constant", "texture",
    "export", "cache",  "bus",  "atomic", "fetch",  "setup",  "raster",   "color"};
inline constexpr size_t kUnits = kUnitNames.size();

enum class Stall : uint8_t {
  kNop,
  kWait,        // For a counter.
  kScoreboard,  // For a register.
  kUnit,        // For a unit that other work holds, or for the instruction cache.
  kBank,        // Register and shared-memory bank conflicts.
  kBarrier,
};
inline constexpr std::array<std::string_view, 6> kStallNames{"nop",  "wait", "scoreboard",
                                                             "unit", "bank", "barrier"};

// Cycles in which a wave could not issue, summed over waves.
using Stalls = std::array<uint64_t, kStallNames.size()>;

// A stretch of a wave's life. All the turns of a loop are laid together.
struct Span {
  uint32_t slot = 0;  // 0 for the mean wave, and 1 for the longest.
  uint64_t begin = 0;
  uint64_t end = 0;
  std::optional<Stall> stall;  // Absent for the whole wave.
  uint32_t offset = 0;         // Of the instruction that stalled.
};

struct Timing {
  uint64_t cycles = 0;
  uint64_t nanoseconds = 0;
  // How many of those cycles the busiest unit of each kind was busy for.
  std::array<uint64_t, kUnits> busy{};
  // Absent where latency is the limit.
  std::optional<Unit> limit;
  Stalls stalls{};
  std::vector<Stalls> stalls_by_instruction;
  std::vector<Span> timeline;
};

}  // namespace lockstep::emu::timing
