#pragma once

#include <string>

#include "compiler/mir/target.h"

namespace lockstep::compiler::mir {

// A value reads `%7:vgpr.4@12`: its number, file, size and, once it has one, its register's byte.
std::string to_text(const Instruction& instruction, const Target& target);
std::string to_text(const Program& program, const Target& target);

}  // namespace lockstep::compiler::mir
