#pragma once

#include <map>

#include "emu/hazard/rules.h"

namespace lockstep::emu::hazard {

// Applies the rules to running waves. What the rules say depends only on which instructions a wave
// has run with which lanes, and most waves of a launch share that history, so each history is
// judged once.
class Tracker {
 public:
  struct Wave {
    uint32_t history = 0;
    std::unique_ptr<State> state;  // Made when the wave first does something new.
  };

  Tracker(const Rules& rules, bool remembers) : rules_(rules), capacity_(remembers ? 1 << 18 : 1) {}

  // The wave runs `count` instructions from `first`.
  void run(Wave& wave, uint32_t first, uint32_t count, const Lanes& lanes, Findings& findings);

 private:
  // A history is an earlier one and then some instructions. The first is empty.
  struct History {
    uint32_t earlier = 0;
    uint32_t first = 0;
    uint32_t count = 0;
    Lanes lanes{};

    auto operator<=>(const History&) const = default;
  };

  static constexpr uint32_t kForgotten = ~uint32_t{0};

  uint32_t find(const History& history) const;
  uint32_t remember(const History& history);
  std::unique_ptr<State> replay(uint32_t history) const;

  const Rules& rules_;
  size_t capacity_;
  std::vector<History> histories_{1};
  std::map<History, uint32_t> forks_;  // Those that do not follow their earlier one in the list.
};

}  // namespace lockstep::emu::hazard
