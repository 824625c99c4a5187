// What must be known of a function before its first instruction is translated.
#pragma once

#include <unordered_set>

#include "harness/spirv/module.h"

namespace lockstep::harness::referee {

struct Outline {
  // With `is_reversed`, the arms of each branch run in the opposite order.
  Outline(const spirv::Module& module, const spirv::Function& function, bool is_reversed);

  // The blocks that can be reached. A construct's merge block follows all of the construct, so the
  // engine, which runs the earliest block with lanes waiting, reconverges there.
  std::vector<const spirv::Block*> order;
  std::unordered_map<uint32_t, size_t> positions;  // In `order`, by label.
  // The ids that are read after a branch, a call or a barrier, and so need registers.
  std::unordered_set<uint32_t> lasting;
  std::unordered_set<uint32_t> read;
};

// The labels that a block's last instruction names. `wide` is whether a switch's literals have 64
// bits.
std::vector<uint32_t> successors(const spirv::Instruction& last, bool wide);

}  // namespace lockstep::harness::referee
