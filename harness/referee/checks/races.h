// Finds accesses that happens-before does not order. For each word it keeps the last write and up
// to two later accesses that are not ordered with each other, so it finds a race in whichever order
// the two sides ran.
#pragma once

#include <array>
#include <functional>
#include <string>

#include "harness/referee/checks/ordering.h"
#include "harness/referee/checks/pages.h"

namespace lockstep::harness::referee {

enum class Storage : uint8_t { kShared, kBuffer, kImage };
inline constexpr size_t kStorageCount = 3;

enum class Use : uint8_t { kRead, kWrite, kAtomicRead, kAtomicWrite };

// An instruction that reaches memory.
struct Site {
  Storage storage = Storage::kShared;
  Use use = Use::kRead;
  bool is_coherent = false;
  uint32_t line = 0;
  std::string name;
  bool is_certain = false;
  uint32_t place = 0;  // The next is that of a race which only warns, and then of a certain one.
};

struct Access {
  uint32_t invocation = 0;
  uint32_t time = 0;
  uint16_t site = 0;           // Zero if there is none.
  uint16_t value : 15 = 0;     // A hash of what was written.
  uint16_t is_agreed : 1 = 0;  // Others wrote the same, in a race.
};

struct Race {
  Access earlier;
  Access later;
  bool is_benign = false;        // All the writes store the same value.
  bool lacks_coherence = false;  // They are ordered, but one side may stay in a cache.
};

class RaceFinder {
 public:
  struct Cell {
    Access first;
    uint32_t more = 0;  // An index into `overflow_`.
  };

  // A cell stands for 2^shift bytes of device memory, or of shared memory.
  RaceFinder(Numbering numbering, const std::vector<Site>& sites, unsigned shift)
      : numbering_(numbering),
        sites_(sites),
        orderings_{Ordering(numbering), Ordering(numbering), Ordering(numbering)},
        cells_(shift) {}

  Ordering& ordering(Storage storage) { return orderings_[static_cast<size_t>(storage)]; }
  Cell& cell_at(const uint8_t* byte) { return cells_.at(reinterpret_cast<uintptr_t>(byte)); }

  // Most accesses are to memory that no other invocation has touched, and end here.
  void note(Cell& cell, Use use, Access access) {
    const bool is_own =
        overflow_[cell.more][0].site == 0 && cell.first.invocation == access.invocation;
    if (cell.first.site == 0 || (is_own && use == Use::kWrite && !cell.first.is_agreed)) {
      cell.first = access;
    } else if (!is_own || use != Use::kRead || cell.first.time != access.time) {
      note_shared_use(cell, use, access);
    }
  }
  // The same for shared memory, where nothing from before `since` can race any more.
  void note(Cell& cell, Use use, Access access, uint32_t since) {
    if (cell.first.time < since) {
      const std::array<Access, 2>& more = overflow_[cell.more];
      if (more[0].time < since && more[1].time < since) return replace(cell, access);
    }
    note(cell, use, access);
  }

  // An access to this byte that conflicts with `use`, whoever made it. Null if there is none.
  const Access* find_conflict(const uint8_t* byte, Use use) const;

  // Those found since the caller last cleared it.
  std::vector<Race> races;

 private:
  void replace(Cell& cell, Access access) {
    cell.first = access;
    if (cell.more != 0) overflow_[cell.more] = {};
  }
  void note_shared_use(Cell& cell, Use use, Access access);

  Numbering numbering_;
  const std::vector<Site>& sites_;
  std::array<Ordering, kStorageCount> orderings_;
  Pages<Cell> cells_;
  std::vector<std::array<Access, 2>> overflow_{1};
};

}  // namespace lockstep::harness::referee
