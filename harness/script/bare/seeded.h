// Inputs for a shader that has no script.
#pragma once

#include <random>

#include "compiler/frontend/reflect.h"
#include "harness/script/test.h"

namespace lockstep::harness::script {

// Integers are small, since shaders loop and index by them. Floats lie in (0, 1], where roots and
// logarithms are defined.
constexpr uint64_t kLargestUniformInteger = 8;
constexpr uint64_t kLargestStoredInteger = 63;

class Seeded {
 public:
  explicit Seeded(uint64_t seed) : random_(seed) {}

  double fraction();
  uint64_t value_for(const Field& field, uint64_t largest_integer);
  Bytes fill_block(const compiler::frontend::BlockLayout& layout, uint64_t largest_integer);
  void fill_texels(Resource& resource);
  // Gentle waves that tile, so that a small error in a coordinate stays small in what is sampled.
  void fill_with_waves(Resource& resource);

 private:
  std::mt19937_64 random_;
};

}  // namespace lockstep::harness::script
