// Immediates as IGA writes them, without their type.
#pragma once

#include <string>

#include "isa/common/scanner.h"
#include "isa/gen/instruction.h"

namespace lockstep::isa::gen {

std::string hex(uint64_t value);
std::string immediate_text(const Operand& operand);
uint64_t immediate_bits(Scanner& scanner, Type type);

}  // namespace lockstep::isa::gen
