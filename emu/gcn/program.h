// The instructions that can be reached from one place in some code. Whatever else the bytes hold,
// such as constant data, is never decoded.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "isa/gcn/codec.h"

namespace lockstep::emu::gcn {

// The emulator speaks the chip's own terms throughout.
using namespace isa::gcn;

struct Node : Decoded {
  // The index that a branch or a call leads to. The size of the program means the end of the code.
  std::optional<uint32_t> target;
  bool strays = false;  // A branch with no `target`: it leads to no instruction of the program.
  bool falls_through = true;  // A call does, once it returns.
  bool is_target = false;
};

// In order of offset.
using Program = std::vector<Node>;

// Throws an error with an offset if something reachable is not an instruction.
Program decode_reachable(isa::CodeView code, uint32_t entry = 0, const Model& model = kVega);
// The same for raw code, whose size of wave has to be guessed.
Program decode_raw(isa::CodeView code, uint32_t entry, isa::Target target);

// A store of a vertex's parameters. No other store of plain words has an index in such a shader.
inline bool may_store_attributes(const Instruction& instruction) {
  return instruction.model->has_ngg && instruction.has(kIdxen) &&
         instruction.opcode >= Opcode::buffer_store_dword &&
         instruction.opcode <= Opcode::buffer_store_dwordx4;
}

constexpr bool is_position(int export_target) {
  return export_target >= kExportPos0 && export_target < kExportPrimitive;
}

constexpr bool is_call(Opcode opcode) {
  return opcode == Opcode::s_swappc_b64 || opcode == Opcode::s_call_b64;
}

// The offset that an address register pair holds after `nodes`, if those end by setting it from the
// program counter.
std::optional<int64_t> pc_relative_offset(std::span<const Node> nodes, Operand pair);

}  // namespace lockstep::emu::gcn
