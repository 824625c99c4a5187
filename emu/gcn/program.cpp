#include "emu/gcn/program.h"

#include <algorithm>
#include <set>
#include <span>

#include "support/error.h"

namespace lockstep::emu::gcn {
namespace {

bool ends_flow(Opcode opcode) {
  switch (opcode) {
    case Opcode::s_endpgm:
    case Opcode::s_endpgm_saved:
    case Opcode::s_endpgm_ordered_ps_done:
    case Opcode::s_branch:
    case Opcode::s_setpc_b64: return true;
    default: return false;
  }
}

// A jump too far for s_branch is s_getpc_b64, an addition of a literal, and s_setpc_b64, with at
// most a few instructions between them for the carry and for saving SCC.
std::optional<int64_t> long_jump_target(std::span<const Node> run) {
  constexpr size_t kLongest = 6;
  const Operand address = run.back().instruction.src[0];
  for (size_t index = run.size() - std::min(run.size(), kLongest); index + 2 < run.size();
       ++index) {
    const Instruction& get = run[index].instruction;
    const Instruction& add = run[index + 1].instruction;
    const bool adds = add.opcode == Opcode::s_add_u32 || add.opcode == Opcode::s_addc_u32;
    if (get.opcode == Opcode::s_getpc_b64 && get.dst == address && adds && add.dst == address &&
        add.src[0] == address && add.src[1] == Operand::kLiteral) {
      return int64_t{run[index + 1].offset} + static_cast<int32_t>(add.literal);
    }
  }
  return std::nullopt;
}

std::optional<int64_t> target_offset(std::span<const Node> run) {
  const Node& node = run.back();
  if (node.instruction.opcode == Opcode::s_setpc_b64) return long_jump_target(run);
  if (info(node.instruction).src[0] != Type::kLabel) return std::nullopt;
  return branch_target(node.instruction, node.offset);
}

// Targets go from offsets to indices.
void link(Program& program, size_t code_size) {
  std::ranges::sort(program, {}, &Node::offset);
  for (size_t index = 0; index < program.size(); ++index) {
    Node& node = program[index];
    if (index + 1 < program.size() && node.offset + node.size > program[index + 1].offset) {
      invalid("offset {:#x}: a branch leads into the middle of this instruction", node.offset);
    }
    if (!node.target) continue;
    const auto found = std::ranges::lower_bound(program, *node.target, {}, &Node::offset);
    node.strays = *node.target != (found == program.end() ? code_size : found->offset);
    node.target = node.strays ? std::nullopt : std::optional<uint32_t>(found - program.begin());
    if (node.target && found != program.end()) found->is_target = true;
  }
}

}  // namespace

Program decode_reachable(isa::CodeView code) {
  Program program;
  std::vector<bool> taken;  // For each dword.
  std::set<uint32_t> pending{0};
  while (!pending.empty()) {
    uint32_t offset = pending.extract(pending.begin()).value();
    const size_t run_start = program.size();
    while (offset < code.size()) {
      taken.resize(std::max<size_t>(taken.size(), offset / 4 + 2));
      if (taken[offset / 4]) break;
      Node& node = program.emplace_back(Node{decode(code, offset)});
      taken[offset / 4] = taken[(offset + node.size) / 4 - 1] = true;
      if (const auto target = target_offset(std::span(program).subspan(run_start))) {
        node.strays = *target < 0 || *target > std::ssize(code) || *target % 4 != 0;
        if (!node.strays) node.target = *pending.insert(*target).first;
      }
      node.falls_through = !ends_flow(node.instruction.opcode);
      if (!node.falls_through) break;
      offset += node.size;
    }
  }
  link(program, code.size());
  return program;
}

}  // namespace lockstep::emu::gcn
