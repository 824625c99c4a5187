// Sets of bytes, by GPU address.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

namespace lockstep::harness::driver::sync {

struct Range {
  uint64_t first = 0;
  uint64_t end = 0;
};

using Ranges = std::vector<Range>;

// Joins `range` to the last one if they meet.
void append(Ranges& ranges, Range range);
// Sorts them, and joins those that meet.
void normalize(Ranges& ranges);

// A bit for each byte, for the many small and repeated accesses of a shader.
class Footprint {
 public:
  void add(Range range);
  void append_to(Ranges& ranges) const;

 private:
  static constexpr uint64_t kPageBytes = 16 << 10;
  static constexpr uint64_t kWordBits = 64;
  using Page = std::array<uint64_t, kPageBytes / kWordBits>;

  struct Recent {
    uint64_t number = 0;
    Page* page = nullptr;
  };

  Page& page(uint64_t number);

  std::map<uint64_t, Page> pages_;
  std::array<Recent, 64> recent_{};
};

}  // namespace lockstep::harness::driver::sync
