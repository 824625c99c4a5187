// The chip spells a 32-bit multiplication with three instructions, and a rotation with two or
// three. The engine has each as one operation.
#pragma once

#include <unordered_map>

#include "emu/lanes/ir/builder.h"

namespace lockstep::emu::adreno {

class Idioms {
 public:
  explicit Idioms(lanes::Builder& builder) : b_(builder) {}

  // As Builder::op. The sources must be results or constants, which no write can change.
  lanes::Value op(lanes::Op op, lanes::Value a, lanes::Value b = {}, lanes::Value c = {});

 private:
  struct Made {
    lanes::Op op;
    lanes::Value a, b, c;
  };

  const Made* made_by(lanes::Op op, lanes::Value value) const;
  lanes::Value product(lanes::Value a, lanes::Value b, lanes::Value partial);
  lanes::Value rotation(lanes::Value value, lanes::Value left_count, lanes::Value shifted_right);

  lanes::Builder& b_;
  std::unordered_map<uint32_t, Made> made_;  // By value.
};

}  // namespace lockstep::emu::adreno
