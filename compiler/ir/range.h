#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::compiler::ir {

// A number that an integer of up to 32 bits, read as unsigned, never exceeds. It looks only a few
// instructions back.
uint32_t upper_bound(const Shader& shader, Value value);

// If `compare` is `counter >= limit` or its like, for a constant from 1 to 2^30: that limit.
std::optional<uint32_t> counter_limit(const Shader& shader, Value compare, Value counter);

// A power of two that an integer is a multiple of.
uint64_t known_alignment(const Shader& shader, Value value);

}  // namespace lockstep::compiler::ir
