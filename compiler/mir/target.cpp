#include "compiler/mir/target.h"

#include "support/error.h"

namespace lockstep::compiler::mir {

void Target::merge_lanes(Builder& /*b*/, const Operand& to, const Operand& /*from*/) {
  internal_error("lanes cannot be merged in the {} file", files[to.file].name);
}

}  // namespace lockstep::compiler::mir
