#include "emu/gcn/hazard/calls.h"

#include <algorithm>

namespace lockstep::emu::gcn {
namespace {

using hazard::Reading;

// Where LLVM's calling convention keeps the return address.
constexpr Operand kReturnAddress = sgpr(30);

bool jumps_by_register(const Node& node) {
  const Instruction& instruction = node.instruction;
  return info(instruction).unit == Unit::kBranch && info(instruction).encoding != Encoding::kSopp &&
         !node.target && !node.strays;
}

bool returns_by(const Node& node, Operand address) {
  return node.instruction.opcode == Opcode::s_setpc_b64 && jumps_by_register(node) &&
         node.instruction.src[0] == address;
}

// The jumps to `address` in the function at `entry`, but not in those that it calls.
std::vector<uint32_t> find_returns(const Program& program, uint32_t entry, Operand address) {
  std::vector<uint32_t> returns;
  std::set<uint32_t> seen;
  for (std::vector<uint32_t> pending{entry}; !pending.empty();) {
    const uint32_t index = pending.back();
    pending.pop_back();
    if (index >= program.size() || !seen.insert(index).second) continue;
    const Node& node = program[index];
    if (returns_by(node, address)) returns.push_back(index);
    if (node.falls_through) pending.push_back(index + 1);
    if (node.target && !is_call(node.instruction.opcode)) pending.push_back(*node.target);
  }
  return returns;
}

// Such code is a function whose callers are elsewhere, and its returns leave nothing here unread.
bool only_returns(const Program& program) {
  return std::ranges::none_of(program, [](const Node& node) {
    const Instruction& in = node.instruction;
    const bool computes_address = in.dst == kReturnAddress && is_salu(info(in).encoding) &&
                                  !is_call(in.opcode) && in.opcode != Opcode::s_mov_b64;
    return in.opcode == Opcode::s_endpgm || computes_address;
  });
}

}  // namespace

Calls::Calls(const Program& program) {
  for (uint32_t index = 0; index < program.size(); ++index) {
    const Node& node = program[index];
    if (jumps_by_register(node)) unfollowed_.insert(index);
    if (!is_call(node.instruction.opcode) || !node.target) continue;
    returns_[index] = find_returns(program, *node.target, node.instruction.dst);
    for (const uint32_t end : returns_[index]) callers_[end].push_back(index);
  }
  const bool is_function = !unfollowed_.empty() && only_returns(program);
  std::erase_if(unfollowed_, [&](uint32_t index) {
    return callers_.contains(index) || (is_function && returns_by(program[index], kReturnAddress));
  });
}

bool Calls::comes_back(uint32_t index, Reading reading) const {
  const auto found = returns_.find(index);
  if (found == returns_.end() || found->second.empty()) return false;
  return reading == Reading::kPossible || std::ranges::all_of(found->second, [&](uint32_t end) {
           return callers_.at(end).size() == 1;
         });
}

void Calls::add_return_places(uint32_t index, Reading reading, std::vector<uint32_t>& out) const {
  const auto found = callers_.find(index);
  if (found == callers_.end()) return;
  for (const uint32_t call : found->second) {
    if (comes_back(call, reading)) out.push_back(call + 1);
  }
}

}  // namespace lockstep::emu::gcn
