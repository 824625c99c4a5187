// Wrong machine code: a shader's own, with one instruction changed.
#pragma once

#include <random>

#include "isa/isa.h"

namespace lockstep::harness::mutants {

enum class Kind : uint8_t {
  kArithmetic,  // Another operation, or an operand with the other sign.
  kOther,       // Another comparison, conversion, constant or varying.
};

struct Mutant {
  Kind kind = Kind::kArithmetic;
  uint32_t offset = 0;
  std::string before;
  std::string after;
  isa::Code code;
};

// Up to `count`, each of a different instruction. Every instruction that has a change of this kind
// is as likely as the next, whether or not it matters.
std::vector<Mutant> mutate(isa::Target target, isa::CodeView code, Kind kind, size_t count,
                           std::mt19937_64& random);

}  // namespace lockstep::harness::mutants
