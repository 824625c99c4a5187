// What earlier instructions have yet to read or write, on a chip that leaves this to software, and
// the rules against touching it too soon.
#pragma once

#include "emu/gen/hazard/rules.h"

namespace lockstep::emu::gen {

class Scoreboard {
 public:
  // Waits as the instruction says, judges it, and notes what it starts.
  void step(const Reporter& report);
  // Passes one in-order instruction.
  void advance();
  // For an edge that no channel takes. What ran under the channel mask is pending only in channels
  // that went another way.
  void forget_masked();
  bool merge(const Scoreboard& other);

 private:
  using Rows = std::pair<unsigned, unsigned>;  // The first, and how many.

  struct Access {
    Rows rows;
    bool writes = false;
  };

  struct Entry {
    Access access;
    uint32_t cause = 0;
    uint8_t distance = 0;  // For an in-order instruction: how many of those back it lies.
    uint8_t token = 0;     // For any other.
    bool is_masked = false;
  };

  static std::vector<Access> accesses_of(const Program& program, uint32_t index);
  static void judge(const Reporter& report, const Entry& entry, const Access& access);
  void wait(const Instruction& in);
  bool add(const Entry& entry);

  std::vector<Entry> entries_;
};

}  // namespace lockstep::emu::gen
