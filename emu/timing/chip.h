// What the timing model knows of a chip. Each target's timing.cpp has the numbers and their
// sources.
#pragma once

#include <array>
#include <cstdint>

namespace lockstep::emu::timing {

inline constexpr unsigned kLineBytes = 64;
inline constexpr unsigned kPageLines = 64;

// A cache that all cores share, or memory itself.
struct Level {
  uint32_t bytes = 0;  // A power of two.
  // For what this level supplies, measured at the cores. Those behind the first share one bus.
  float bytes_per_cycle = kLineBytes;
  uint32_t latency = 0;  // On top of that of the level before.
};

// By the size of a texel: 1, 2, 4, 8 and 16 bytes.
using BySize = std::array<float, 5>;

struct Chip {
  uint32_t megahertz = 1000;
  uint32_t cores = 1;           // SPs, CUs or subslices. A workgroup runs on one.
  uint32_t simds_per_core = 1;  // A wave stays on one SIMD, or EU.
  // Whether an instruction waits by itself for the registers that it names.
  bool scoreboard = false;
  uint32_t barrier_cycles = 0;
  uint32_t instruction_cache_bytes = 32768;

  struct Shared {
    uint32_t banks = 32;  // Each is a word wide, and gives one word in a cycle.
    uint32_t lanes_per_pass = 32;
  } shared;

  // The caches of one core, by the unit that reads through them; 0 for none. Writes go past them.
  struct Near {
    uint32_t memory_bytes = 0;
    uint32_t constant_bytes = 0;
    uint32_t texture_bytes = 0;
    // If not 0, the memory unit takes four lanes at a time from this many banks of one word. It is
    // faster only where they read the same word, or neighbouring ones.
    uint32_t memory_banks = 0;
    // Or it takes as many lanes at a time as could fill a line, and a cycle for each that they
    // touch.
    bool memory_takes_lines = false;
  } near;
  Level cache;
  Level system_cache;  // It has no bytes if the chip has none.
  Level memory;
  // If not 0, the bus stops for `translation_cycles` at an address that is not among the last so
  // many translations. Each is a line of the page table, and covers eight pages.
  uint32_t translations = 0;
  uint32_t translation_cycles = 0;
  float atomic_cycles = 1;  // From one update of a word to the next.

  // A core's texture unit takes four lanes at a time.
  struct Texture {
    float quad_cycles = 1;  // At its full rate. The rest are multiples of this.
    BySize fetch{1, 1, 1, 1, 1};
    BySize filter{1, 1, 1, 2, 4};  // Within one level and slice.
    float buffer = 1;
    BySize scatter{};  // More, for a quad whose texels are not neighbours.
  } texture;

  struct Raster {
    // Draws overlap, so a draw pays this share of the time that it takes to drain.
    uint32_t draws_in_flight = 1;
    float attributes_per_cycle = 1;
    float primitives_per_cycle = 1;
    float pixels_per_cycle = 1;
    float rejected_pixels_per_cycle = 1;  // By the coarse depth test.
    uint32_t samples_per_pass = 2;        // Of a pixel, in the time that one would take.
    // The most bytes of a pixel that are written at the full rate, and that are blended at it.
    uint32_t write_bytes = 4;
    uint32_t blend_bytes = 4;
    float compression = 1;  // Of attachments, on their way to memory.
  } raster;
};

}  // namespace lockstep::emu::timing
