// Values for a shader that has no script, chosen from the seed to meet its demands.
#pragma once

#include <random>

#include "harness/script/bare/demands.h"
#include "harness/script/data_type.h"

namespace lockstep::harness::script {

struct Range {
  double low = 0;
  double high = 0;

  double at(double fraction) const { return low + (high - low) * fraction; }
};

// What the shader's sizes and pitches must be, if they are to fit its invocations.
struct Grid {
  uint32_t extent = 1;  // Invocations along each axis that has more than one workgroup.
  uint32_t workgroup = 1;
  bool is_square = false;
  bool has_barrier = false;

  uint32_t invocations() const { return is_square ? extent * extent : extent; }
};

class Seeded {
 public:
  // Sets take turns at being positive or signed, and small or large.
  static constexpr uint32_t kKindsOfSet = 4;

  explicit Seeded(uint64_t seed) : random_(seed) {}

  Grid grid;
  uint32_t set = 0;

  double fraction();
  // Where a float may lie in this set. Only a part of a vector gets a sign or a size of its own.
  Range range_for(const Demand& demand, bool is_in_vector);
  // The bits of a field. `element` counts along the array that holds it.
  uint64_t value_for(const Field& field, const Demand& demand, bool is_in_vector,
                     uint64_t element = 0);
  // Near the identity, so that it has an inverse, and keeps a point of the unit cube in view.
  double matrix_entry(const Demand& demand, uint32_t row, uint32_t column);

 private:
  uint64_t below(uint64_t bound) { return random_() % bound; }
  bool is_signed(const Demand& demand) const;
  // Deals the choices in a shuffled order, so that a few sets see all of them.
  std::optional<double> deal(const Demand& demand, bool is_float);
  std::optional<uint32_t> size_for(const Demand& demand);
  uint64_t integer_for(const Field& field, const Demand& demand, uint64_t element);

  std::mt19937_64 random_;
  std::map<const Demand*, std::vector<std::optional<double>>> decks_;
};

}  // namespace lockstep::harness::script
