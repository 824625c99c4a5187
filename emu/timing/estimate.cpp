#include "emu/timing/estimate.h"

#include <algorithm>
#include <bitset>
#include <cmath>

#include "emu/timing/walk.h"

namespace lockstep::emu::timing {
namespace {

constexpr std::array<double, 5> kLoopWeights{1, 10, 100, 1000, 10000};

}  // namespace

Estimate estimate(const Description& description) {
  const std::vector<Instruction>& instructions = description.instructions;
  Estimate figures{.instructions = static_cast<uint32_t>(instructions.size())};
  const std::vector<uint32_t> ends = loop_ends(instructions);
  std::vector<uint32_t> open;
  std::vector<Load> loads(instructions.size());
  for (uint32_t index = 0; index < instructions.size(); ++index) {
    const Instruction& instruction = instructions[index];
    figures.nops += instruction.nops;
    figures.moves += instruction.is_move ? 1 : 0;
    figures.syncs += instruction.waits_for_anything() ? 1 : 0;
    figures.sends += instruction.is_send() ? 1 : 0;
    while (!open.empty() && open.back() <= index) open.pop_back();
    if (ends[index] != 0) {
      open.push_back(ends[index]);
      ++figures.loops;
    }
    if (!instruction.in_preamble)
      loads[index].runs = kLoopWeights[std::min(open.size(), kLoopWeights.size() - 1)];
  }
  std::vector<double> stalls(instructions.size());
  const auto add_stall = [&](uint32_t index, Stall, double cycles) { stalls[index] += cycles; };
  figures.cycles = std::llround(serial_cycles(description, {loads, {}, true, add_stall}));
  for (size_t index = 0; index < stalls.size(); ++index) {
    if (stalls[index] != 0)
      figures.stalls[instructions[index].offset] = std::llround(stalls[index]);
  }
  return figures;
}

std::vector<uint16_t> live_registers(const Description& description) {
  using Set = std::bitset<kFirstSpecialRegister>;
  const std::vector<Instruction>& instructions = description.instructions;
  const auto assign = [](Set& set, std::span<const Registers> ranges, bool value) {
    for (const auto [first, count] : ranges) {
      for (size_t r = first; r < std::min<size_t>(first + count, set.size()); ++r) set[r] = value;
    }
  };
  std::vector<Set> before(instructions.size() + 1);
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t index = instructions.size(); index-- != 0;) {
      const Instruction& instruction = instructions[index];
      Set live = instruction.falls_through ? before[index + 1] : Set();
      if (instruction.target && *instruction.target < before.size())
        live |= before[*instruction.target];
      assign(live, instruction.writes, false);
      assign(live, instruction.reads, true);
      changed |= live != before[index];
      before[index] = live;
    }
  }
  std::vector<uint16_t> counts(instructions.size());
  for (size_t index = 0; index < counts.size(); ++index) counts[index] = before[index].count();
  return counts;
}

}  // namespace lockstep::emu::timing
