// The rules that one instruction keeps or breaks by itself.
#pragma once

#include "emu/gcn/hazard/footprint.h"
#include "emu/gcn/hazard/rules.h"

namespace lockstep::emu::gcn {

void check_operands(const Node& node, const Footprint& footprint, hazard::Findings& findings);

// Whether the registers and scratch that it uses are the wave's own.
void check_allocation(const Node& node, const Footprint& footprint, const ProgramState& state,
                      hazard::Findings& findings);

}  // namespace lockstep::emu::gcn
