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
    case Opcode::s_code_end:
    case Opcode::s_branch:
    case Opcode::s_setpc_b64: return true;
    default: return false;
  }
}

bool writes(const Instruction& instruction, Operand reg) {
  return (reg >= instruction.dst && reg < instruction.dst + dst_dwords(instruction)) ||
         (reg >= instruction.sdst && reg < instruction.sdst + sdst_dwords(instruction));
}

std::optional<int64_t> target_offset(std::span<const Node> run) {
  const Node& node = run.back();
  const Instruction& instruction = node.instruction;
  if (instruction.opcode == Opcode::s_setpc_b64 || instruction.opcode == Opcode::s_swappc_b64)
    return pc_relative_offset(run.first(run.size() - 1), instruction.src[0]);
  if (std::ranges::count(info(instruction).src, Type::kLabel) == 0) return std::nullopt;
  return branch_target(instruction, node.offset);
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

// A call, or a jump too far for s_branch, adds a constant to what s_getpc_b64 gives. Code is far
// smaller than 4 GiB, so the low half decides.
std::optional<int64_t> pc_relative_offset(std::span<const Node> nodes, Operand pair) {
  int64_t added = 0;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    const Instruction& in = node->instruction;
    if (!writes(in, pair)) continue;
    if (in.dst != pair) break;
    if (in.opcode == Opcode::s_getpc_b64) return node->offset + node->size + added;
    const bool subtracts = in.opcode == Opcode::s_sub_u32;
    if (subtracts || in.opcode == Opcode::s_add_u32 || in.opcode == Opcode::s_addc_u32) {
      const unsigned constant = !subtracts && is_constant(in.src[0]) ? 0 : 1;
      // A literal of zero waits for the linker.
      if (!is_constant(in.src[constant]) ||
          (in.src[constant] == Operand::kLiteral && in.literal == 0))
        break;
      const int64_t term =
          static_cast<int32_t>(constant_bits(in.src[constant], Type::kB32, in.literal));
      added += subtracts ? -term : term;
      pair = in.src[1 - constant];
    } else if (in.opcode == Opcode::s_mov_b64 || in.opcode == Opcode::s_mov_b32) {
      pair = in.src[0];
    } else {
      break;
    }
  }
  return std::nullopt;
}

Program decode_reachable(isa::CodeView code, uint32_t entry, const Model& model) {
  Program program;
  std::vector<bool> taken;  // For each dword.
  std::set<uint32_t> pending{entry};
  while (!pending.empty()) {
    uint32_t offset = pending.extract(pending.begin()).value();
    const size_t run_start = program.size();
    while (offset < code.size()) {
      taken.resize(std::max<size_t>(taken.size(), offset / 4 + 3));
      if (taken[offset / 4]) break;
      Node& node = program.emplace_back(Node{decode(code, offset, model)});
      std::fill_n(taken.begin() + offset / 4, node.size / 4, true);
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

Program decode_raw(isa::CodeView code, uint32_t entry, isa::Target target) {
  Program program = decode_reachable(code, entry, model(target, true));
  WaveSizeGuess guess;
  for (const Node& node : program) guess.add(node.instruction);
  for (Node& node : program) node.instruction.model = &model(target, guess.is_wave32());
  return program;
}

}  // namespace lockstep::emu::gcn
