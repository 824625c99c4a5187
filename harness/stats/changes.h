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
  // "+2.50%", or "from 0". A small change gets the digits that it needs.
  std::string percent() const;
};

// One figure on one target, over the shaders that both sides have.
struct Summary {
  Change total;
  Change affected;
  std::vector<Change> helped;  // The largest share first.
  std::vector<Change> hurt;
};

// How far a figure may get worse: that of one shader, and its total on one target.
class Thresholds {
 public:
  // No shader's cycles or nops may grow at all, and the rest is free.
  Thresholds();
  // "cycles=1%", "nops=4" or "registers=0". Throws an error for any other form.
  void set(const std::string& text);
  void set_total(const std::string& text);
  // For two files whose cycles cannot be compared: instructions take over the limits on those.
  Thresholds without_cycles() const;
  bool gates(const std::string& figure) const {
    return limits_.contains(figure) || total_limits_.contains(figure);
  }
  bool refuses(const Change& change) const { return exceeds(change, limits_); }
  bool refuses_total(const Change& change) const { return exceeds(change, total_limits_); }

 private:
  struct Limit {
    double amount = 0;
    bool is_percent = false;
  };
  using Limits = std::map<std::string, Limit>;

  static void parse(std::string_view option, const std::string& text, Limits& limits);
  static bool exceeds(const Change& change, const Limits& limits);

  Limits limits_;
  Limits total_limits_;
};

struct Changes {
  std::vector<Summary> summaries;
  std::vector<Key> lost;
  std::vector<Key> gained;
  std::vector<Change> regressions;  // Past a threshold.
  std::vector<Change> total_regressions;
  size_t shared = 0;
  std::optional<std::pair<uint64_t, uint64_t>> models;  // If they differ.

  bool passes() const { return lost.empty() && regressions.empty() && total_regressions.empty(); }
  std::string verdict() const;
  // Empty, or a sentence that says what could not be compared.
  std::string caveat() const;
  // Totals first.
  std::vector<Change> all_regressions() const;
};

// Throws an error if a shader no longer has a figure that is gated.
Changes compare(const Table& before, const Table& after, const Thresholds& thresholds);

}  // namespace lockstep::harness::stats
