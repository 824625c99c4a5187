// Intel's hazard rules. docs/hazards-gen.md lists them.
#pragma once

#include <memory>
#include <string>

#include "emu/gen/program.h"
#include "emu/hazard/rules.h"

namespace lockstep::emu::gen {

// Without `launch`, the rules that need it are left out.
std::unique_ptr<const hazard::Rules> make_rules(std::shared_ptr<const Program> program,
                                                std::optional<StageState> launch = {});

// Adds findings about one instruction.
struct Reporter {
  const Program& program;
  uint32_t index;
  hazard::Findings& findings;

  void operator()(const char* rule, const std::string& reg, const char* message, const char* remedy,
                  std::optional<uint32_t> cause = {}) const;
  void operator()(const char* rule, const Operand& operand, const char* message, const char* remedy,
                  std::optional<uint32_t> cause = {}) const;
};

void check_operands(const Reporter& report);
void check_structure(const Program& program, hazard::Findings& findings);

}  // namespace lockstep::emu::gen
