// What a launch overwrote. Only those very bytes are put back, since the program may be writing
// their neighbours.
#pragma once

#include "harness/referee/checks/pages.h"
#include "support/bits.h"

namespace lockstep::harness::referee {

class Journal {
 public:
  void save(const uint8_t* first, uint32_t bytes) {
    for (const uint8_t* end = first + bytes; first != end;) {
      const auto address = reinterpret_cast<uintptr_t>(first);
      Line& line = lines_.at(address);
      const unsigned start = address % kLineBytes;
      const unsigned count = std::min<size_t>(end - first, kLineBytes - start);
      const uint64_t fresh = low_bits(count) << start & ~line.saved;
      for_each_bit(fresh, [&](unsigned byte) { line.bytes[byte] = first[byte - start]; });
      line.saved |= fresh;
      first += count;
    }
  }

  void restore() const {
    lines_.for_each([](uintptr_t address, const Line& line) {
      auto* const bytes = reinterpret_cast<uint8_t*>(address);
      for_each_bit(line.saved, [&](unsigned byte) { bytes[byte] = line.bytes[byte]; });
    });
  }

 private:
  static constexpr unsigned kLineBytes = 64;

  struct Line {
    uint64_t saved = 0;
    uint8_t bytes[kLineBytes];
  };

  Pages<Line> lines_{6};
};

}  // namespace lockstep::harness::referee
