// The instructions that can be reached from the start of some code. Whatever else the bytes hold,
// such as constant data, is never decoded.
#pragma once

#include <optional>
#include <vector>

#include "isa/gcn/codec.h"

namespace lockstep::emu::gcn {

// The emulator speaks the chip's own terms throughout.
using namespace isa::gcn;

struct Node : Decoded {
  // The index that a branch leads to. The size of the program means the end of the code.
  std::optional<uint32_t> target;
  bool strays = false;  // A branch with no `target`: it leads to no instruction of the program.
  bool falls_through = true;
  bool is_target = false;
};

// In order of offset.
using Program = std::vector<Node>;

// Throws an error with an offset if something reachable is not an instruction.
Program decode_reachable(isa::CodeView code);

}  // namespace lockstep::emu::gcn
