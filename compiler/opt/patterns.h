// The rule table, parsed into trees and indexed by the operation at each root.
#pragma once

#include "compiler/opt/rules.h"

namespace lockstep::compiler::opt {

struct Pattern {
  enum class Kind : uint8_t { kOperation, kVariable, kConstantVariable, kInteger, kReal };

  Kind kind = Kind::kOperation;
  ir::Op op = ir::Op::kUndef;
  uint8_t bits = 0;  // 0 is any.
  uint8_t variable = 0;
  bool used_once = false;
  double number = 0;
  std::vector<Pattern> operands;

  bool is_number() const { return kind == Kind::kInteger || kind == Kind::kReal; }
  uint64_t number_bits(unsigned width) const;
};

struct ParsedRule {
  Pattern pattern;
  Pattern replacement;
  const Rule* rule = nullptr;
};

std::span<const ParsedRule> rules_for(ir::Op root);

}  // namespace lockstep::compiler::opt
