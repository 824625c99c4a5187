#include "emu/timing/walk.h"

#include <algorithm>

#include "emu/timing/chip.h"
#include "support/bits.h"

namespace lockstep::emu::timing {
namespace {

// An innermost loop is walked this often, each time with that share of its loads, so that a result
// which one turn leaves for the next is waited for.
constexpr unsigned kTurns = 8;
constexpr size_t kMostOutstanding = 64;

// The results of some runs of one instruction.
struct Results {
  double start = 0;
  double runs = 0;
  double latency = 0;
  uint32_t loop = 0;  // The end of the innermost loop that they were made in, or 0.
};

class Walker {
 public:
  Walker(const Description& code, const Walk& walk) : code_(code), walk_(walk) {}

  double run() {
    const std::vector<uint32_t> ends = loop_ends(code_.instructions);
    for (uint32_t index = 0; index < ends.size();) {
      const uint32_t end = ends[index];
      const bool is_innermost =
          end != 0 && std::all_of(ends.begin() + index + 1, ends.begin() + end,
                                  [](uint32_t inner) { return inner == 0; });
      if (!is_innermost) {
        step(index++, 0);
        continue;
      }
      for (unsigned turn = 0; turn < kTurns; ++turn) {
        for (uint32_t inner = index; inner < end; ++inner) step(inner, end);
      }
      index = end;
    }
    return std::max(clock_, std::ranges::max(free_at_));
  }

 private:
  void note(uint32_t index, Stall cause, double cycles) const {
    if (cycles > 0 && walk_.on_stall) walk_.on_stall(index, cause, cycles);
  }

  void stall_until(uint32_t index, Stall cause, double time) {
    note(index, cause, time - clock_);
    clock_ = std::max(clock_, time);
  }

  void await_operands(uint32_t index, uint32_t loop) {
    const Instruction& instruction = code_.instructions[index];
    const double runs = walk_.loads[index].runs;
    const auto arrival = [&](const Results& results) {
      const double own = loop != 0 && results.loop == loop ? runs / kTurns : runs;
      return results.start + std::min(results.runs, own) * results.latency;
    };
    for (unsigned c = 0; c < kCounters; ++c) {
      std::vector<Results>& pending = counters_[c];
      if (pending.size() <= instruction.waits[c]) continue;
      const auto awaited = pending.end() - instruction.waits[c];
      for (auto results = pending.begin(); results != awaited; ++results)
        stall_until(index, Stall::kWait, arrival(*results));
      const auto is_there = [&](const Results& results) {
        return results.start + results.runs * results.latency <= clock_;
      };
      pending.erase(pending.begin(), std::find_if_not(pending.begin(), awaited, is_there));
    }
    if (!code_.chip->scoreboard) return;
    const auto await = [&](Registers range) {
      for (const Results& results : registers(range))
        stall_until(index, Stall::kScoreboard, arrival(results));
    };
    std::ranges::for_each(instruction.reads, await);
    std::ranges::for_each(instruction.writes, await);
  }

  void step(uint32_t index, uint32_t loop) {
    const Load& load = walk_.loads[index];
    if (load.runs == 0) return;
    const Instruction& instruction = code_.instructions[index];
    const double share = loop != 0 ? 1.0 / kTurns : 1;
    const double runs = load.runs * share;
    await_operands(index, loop);
    if (!walk_.holdups.empty())
      stall_until(index, Stall::kUnit, clock_ + walk_.holdups[index] * share);
    // One wave alone never finds the ALU taken: its issue cycles allow for that.
    if (instruction.busy != 0 && instruction.unit != Unit::kAlu) {
      double& free_at = free_at_[static_cast<size_t>(instruction.unit)];
      stall_until(index, Stall::kUnit, free_at);
      free_at = clock_ + runs * instruction.busy + load.extra_busy * share;
    }

    const bool guesses = walk_.guesses_latencies && instruction.guessed_latency != 0;
    const Results results{clock_, runs,
                          (guesses ? instruction.guessed_latency : instruction.latency) +
                              (load.extra_busy + load.delay) / load.runs,
                          loop};
    for_each_bit(instruction.counters, [&](unsigned c) {
      if (counters_[c].size() == kMostOutstanding) counters_[c].erase(counters_[c].begin());
      counters_[c].push_back(results);
    });
    if (code_.chip->scoreboard) {
      for (const Registers range : instruction.writes) std::ranges::fill(registers(range), results);
    }

    note(index, Stall::kNop, runs * instruction.idle);
    note(index, Stall::kBank, runs * instruction.bank_conflict);
    if (instruction.unit == Unit::kShared) note(index, Stall::kBank, load.extra_busy * share);
    clock_ += runs * instruction.issue;
    if (instruction.is_barrier)
      stall_until(index, Stall::kBarrier, clock_ + runs * code_.chip->barrier_cycles);
  }

  std::span<Results> registers(Registers range) {
    if (range.first + range.count > kRegisters) return {};
    return {registers_.data() + range.first, range.count};
  }

  const Description& code_;
  const Walk& walk_;
  double clock_ = 0;
  std::array<double, kUnits> free_at_{};
  std::array<std::vector<Results>, kCounters> counters_;
  std::array<Results, kRegisters> registers_{};
};

}  // namespace

std::vector<uint32_t> loop_ends(const std::vector<Instruction>& instructions) {
  std::vector<uint32_t> ends(instructions.size());
  for (uint32_t index = 0; index < instructions.size(); ++index) {
    const std::optional<uint32_t> target = instructions[index].target;
    if (target && *target <= index) ends[*target] = index + 1;
  }
  return ends;
}

double serial_cycles(const Description& code, const Walk& walk) { return Walker(code, walk).run(); }

}  // namespace lockstep::emu::timing
