// Which returns belong to which calls, so that the static walk can go through functions.
#pragma once

#include <map>
#include <set>

#include "emu/gcn/program.h"
#include "emu/hazard/rules.h"

namespace lockstep::emu::gcn {

// The walk keeps one state for each instruction, so a function with several callers hands each of
// them what any had in flight. That is possible but not certain: the certain reading goes into such
// a function, and steps over its calls instead of coming back from it.
class Calls {
 public:
  Calls() = default;
  explicit Calls(const Program& program);

  // Whether this is a call, and the walk reaches the next instruction from the function's returns.
  bool comes_back(uint32_t index, hazard::Reading reading) const;
  // Appends where the instruction returns to, if it is a return.
  void add_return_places(uint32_t index, hazard::Reading reading, std::vector<uint32_t>& out) const;
  // Whether it jumps to somewhere that is not known.
  bool is_unfollowed(uint32_t index) const { return unfollowed_.contains(index); }

 private:
  std::map<uint32_t, std::vector<uint32_t>> returns_;  // By call.
  std::map<uint32_t, std::vector<uint32_t>> callers_;  // By return.
  std::set<uint32_t> unfollowed_;
};

}  // namespace lockstep::emu::gcn
