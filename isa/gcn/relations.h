// What a comparison tests. It is read from the mnemonic, so nothing rests on how a chip numbers
// them.
#pragma once

#include "isa/gcn/opcodes.h"

namespace lockstep::isa::gcn {

enum Outcome : uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

struct Relation {
  uint8_t accepts = 0;  // Outcomes.
  bool is_signed = false;
  Opcode inverse{};    // It accepts the other outcomes.
  Opcode exchanged{};  // It takes the sources the other way round.
};

// For v_cmp, v_cmpx, s_cmp and s_cmpk. Null for all else, and for the tests of a float's class.
const Relation* relation_of(Opcode opcode);

}  // namespace lockstep::isa::gcn
