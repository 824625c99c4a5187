// What one value was over the referee's runs, and what that allows it.
#pragma once

#include "harness/script/data_type.h"

namespace lockstep::harness::judge {

// Whether two values differ only as the last conversion to their format may.
bool are_neighbours(const script::Field& field, uint64_t one, uint64_t other);
// Whether they differ by over 1% of their size, or by over two steps of an 8-bit channel.
bool are_far_apart(const script::Field& field, uint64_t one, uint64_t other);

class Spread {
 public:
  Spread() = default;
  Spread(const script::Field& field, uint64_t exact);

  void add(const script::Field& field, uint64_t value);
  // A few runs do not find the very ends, so the range counts as somewhat wider than it is.
  bool admits(const script::Field& field, uint64_t value) const;
  // The same for two values that may both lie elsewhere.
  bool spans(const script::Field& field, uint64_t one, uint64_t other) const;
  bool is_wide(const script::Field& field) const;

 private:
  double margin(const script::Field& field) const;

  uint64_t lowest_ = 0;
  uint64_t highest_ = 0;
  uint64_t last_ = 0;
  uint8_t variety_ = 1;  // Roughly how many different values there were.
  bool has_nan_ = false;
  bool has_number_ = false;
};

}  // namespace lockstep::harness::judge
