// What an instruction costs, for the compiler's scheduler and the timing model alike.
#pragma once

#include "isa/gcn/model.h"

namespace lockstep::isa::gcn {

struct Cost {
  unsigned issue;    // Cycles for which one wave's instruction holds its unit.
  unsigned latency;  // From its start until its result is there.
};

Cost cost_of(Opcode opcode, const Model& model);

}  // namespace lockstep::isa::gcn
