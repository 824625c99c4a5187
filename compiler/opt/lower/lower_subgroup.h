#pragma once

#include "compiler/opt/lower/expander.h"

namespace lockstep::compiler::opt {

// Builds a cross-lane operation or a derivative from those that the target has. Not for a ballot.
ir::Value lower_subgroup(Expander& expander, const ir::Instruction& instruction,
                         ir::Values operands);

}  // namespace lockstep::compiler::opt
