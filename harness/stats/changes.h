// What changed between two sets of figures, and whether a gate lets it through.
#pragma once

#include "harness/stats/figures.h"

namespace lockstep::harness::stats {

struct Change {
  Key key;
  std::string figure;
  uint64_t before = 0;
  uint64_t after = 0;

  bool hurts() const;
  // How far it moved, either way.
  double size() const;
  // "+2.50%", or "from 0".
  std::string percent() const;
};

// One figure on one target, over the shaders that both sides have.
struct Summary {
  Change total;
  Change affected;
  std::vector<Change> helped;  // The largest share first.
  std::vector<Change> hurt;
};

// How far a figure of one shader may get worse.
class Thresholds {
 public:
  // Cycles and nops may not grow at all, and the rest is free.
  Thresholds();
  // "cycles=1%", "nops=4" or "registers=0". Throws an error for any other form.
  void set(const std::string& text);
  bool gates(const std::string& figure) const { return limits_.contains(figure); }
  bool refuses(const Change& change) const;

 private:
  struct Limit {
    double amount = 0;
    bool is_percent = false;
  };
  std::map<std::string, Limit> limits_;
};

struct Changes {
  std::vector<Summary> summaries;
  std::vector<Key> lost;
  std::vector<Key> gained;
  std::vector<Change> regressions;  // Past a threshold.
  size_t shared = 0;

  bool passes() const { return lost.empty() && regressions.empty(); }
  std::string verdict() const;
};

// Throws an error if a shader no longer has a figure that is gated.
Changes compare(const Table& before, const Table& after, const Thresholds& thresholds);

}  // namespace lockstep::harness::stats
