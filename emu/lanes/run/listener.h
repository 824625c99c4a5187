// The one place that sees every access to memory: timing, watchpoints and a launch's owner listen.
#pragma once

#include "emu/lanes/run/program.h"
#include "emu/texture/texture.h"

namespace lockstep::emu::lanes {

class Reporter;

// What some lanes of one chunk reached with one step. Bytes out of bounds are left out. The
// pointers last only as long as the call.
struct AccessEvent {
  enum class Kind : uint8_t { kRead, kWrite, kAtomic };
  enum class Route : uint8_t {
    kBuffer,
    kTexelBuffer,
    kImage,
    kVertexFetch,  // By fixed-function hardware, as is the next.
    kColorTarget,
    // These are not device memory: their addresses count from the start of the group's own.
    kShared,
    kScratch,
  };

  bool is_device_memory() const { return route < Route::kShared; }
  Invocation invocation(unsigned lane) const;
  // Calls `visit` for each run of bytes: one for each lane or, if it filters, each of its texels.
  void for_each_range(
      const std::function<void(unsigned lane, uint64_t address, uint32_t bytes)>& visit) const;

  Kind kind = Kind::kRead;
  Route route = Route::kBuffer;
  bool speculative = false;  // As in Access.
  uint32_t instruction = kNoInstruction;
  Origin origin;
  unsigned chunk = 0;
  uint64_t lanes = 0;
  uint64_t repeated = 0;  // Those that have already read another level, for a filter between two.

  // Each lane reaches `bytes` from `address + offsets[lane]`. In scratch memory they need not be
  // together: its words are `word_stride` apart.
  uint64_t address = 0;
  const uint32_t* offsets = nullptr;
  uint32_t bytes = 0;
  uint32_t word_stride = 4;
  // For kImage, in place of `offsets`. `address` is that of the surface's base.
  const texture::Surface* surface = nullptr;
  const texture::Taps* taps = nullptr;

  // The reporter fills these in.
  const Reporter* reporter = nullptr;
  uint64_t order = 0;  // The place in the launch of the work in hand: a batch, segment or tile.
};

// What a group of waves ran from its start to its end.
struct GroupCounts {
  struct Block {
    uint64_t visits = 0;
    uint64_t waves = 0;  // Summed over the visits.
  };

  uint64_t order = 0;
  unsigned waves = 0;
  std::vector<Block> blocks;
};

// A listener sees one thread's accesses for one stage, so it needs no lock. The engine drops a
// load whose result nothing uses, and no listener sees that.
class AccessListener {
 public:
  virtual ~AccessListener() = default;

  virtual void on_access(const AccessEvent& event) = 0;
  virtual void on_group_end(const GroupCounts& /*counts*/) {}
};

}  // namespace lockstep::emu::lanes
