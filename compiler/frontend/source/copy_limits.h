#pragma once

#include <cstdint>

class TIntermNode;

namespace lockstep::compiler::frontend {

inline constexpr uint64_t kMaxCopiedElements = 16384;

// glslang spells out each element when it compares arrays or moves them in or out of a block, in
// time that grows as the square of their number. Null unless the tree has too many; otherwise the
// operand that passes the limit.
const TIntermNode* find_excessive_copy(TIntermNode& root);

}  // namespace lockstep::compiler::frontend
