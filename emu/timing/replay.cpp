// Waves issue in order, and each unit serves the wave that has been ready for longest.
#include "emu/timing/replay.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>

#include "support/bits.h"

namespace lockstep::emu::timing {
namespace {

constexpr size_t kMaxSpans = 20'000;
constexpr uint64_t kShortestSpan = 16;

// Four ways, of which the one used longest ago goes.
class Cache {
 public:
  explicit Cache(const Chip& chip) : sets_(chip.cache_bytes / chip.line_bytes / 4) {}

  bool hit(uint32_t line) {
    std::array<uint64_t, 4>& set = sets_[(line ^ line >> 7) % sets_.size()];
    const uint64_t tag = uint64_t{line} + 1;
    auto* const way = std::find(set.begin(), set.end() - 1, tag);
    const bool found = *way == tag;
    std::rotate(set.begin(), way, way + 1);
    set[0] = tag;
    return found;
  }

 private:
  std::vector<std::array<uint64_t, 4>> sets_;
};

class Counter {
 public:
  void add(uint64_t done) {
    const uint64_t in_order = std::max(done, time_of_at_most(0));
    done_[issued_++ % done_.size()] = in_order;
  }
  uint64_t time_of_at_most(unsigned outstanding) const {
    if (outstanding >= std::min<uint64_t>(issued_, done_.size())) return 0;
    return done_[(issued_ - 1 - outstanding) % done_.size()];
  }

 private:
  std::array<uint64_t, 64> done_{};
  uint64_t issued_ = 0;
};

struct Wave {
  const WaveRecord* record = nullptr;
  uint32_t run = 0;
  uint32_t within_run = 0;
  uint32_t access = 0;
  uint64_t started = 0;
  uint64_t clock = 0;  // When it finished issuing its last instruction.
  uint64_t last_done = 0;
  bool at_barrier = false;
  std::array<Counter, kCounters> counters;
  std::array<uint64_t, kRegisters> registers{};

  bool ended() const { return run == record->runs.size(); }
  uint32_t index() const { return record->runs[run].first + within_run; }
};

class Core {
 public:
  Core(const Description& description, std::span<const WaveRecord> records)
      : chip_(description.chip),
        instructions_(description.instructions),
        pending_(records),
        slots_(std::max<size_t>(description.waves_per_core, first_workgroup().size())),
        free_at_(chip_.simds_per_core),
        cache_(chip_) {
    result_.timing.stalls_by_instruction.resize(instructions_.size());
    result_.executions.resize(instructions_.size());
    result_.cycles.resize(instructions_.size());
  }

  Replay run() {
    admit(0);
    while (!ready_.empty()) {
      const auto [time, slot] = ready_.top();
      ready_.pop();
      issue(slot, time);
    }
    Timing& timing = result_.timing;
    for (size_t unit = 0; unit < kUnits; ++unit) {
      for (const Units& simd : busy_) timing.busy[unit] = std::max(timing.busy[unit], simd[unit]);
    }
    return std::move(result_);
  }

 private:
  using Units = std::array<uint64_t, kUnits>;

  std::span<const WaveRecord> first_workgroup() const {
    size_t size = 0;
    while (size < pending_.size() && pending_[size].workgroup == pending_[0].workgroup) ++size;
    return pending_.first(size);
  }

  void admit(uint64_t time) {
    while (!pending_.empty()) {
      const std::span<const WaveRecord> workgroup = first_workgroup();
      const size_t free = std::ranges::count(slots_, nullptr, &Wave::record);
      if (free < workgroup.size()) return;
      pending_ = pending_.subspan(workgroup.size());
      for (const WaveRecord& record : workgroup) {
        if (record.runs.empty()) continue;
        const auto slot = std::ranges::find(slots_, nullptr, &Wave::record);
        *slot = {.record = &record, .started = time, .clock = time};
        queue(slot - slots_.begin());
      }
    }
  }

  void charge(uint32_t slot, uint32_t index, Stall cause, uint64_t begin, uint64_t end) {
    if (end <= begin) return;
    result_.timing.stalls_by_instruction[index][static_cast<size_t>(cause)] += end - begin;
    if (end - begin < kShortestSpan || result_.timing.timeline.size() >= kMaxSpans) return;
    result_.timing.timeline.push_back({slot, begin, end, cause, instructions_[index].offset});
  }

  // Works out when the wave's next instruction has all that it waits for.
  void queue(uint32_t slot) {
    const Wave& wave = slots_[slot];
    const Instruction& instruction = instructions_[wave.index()];
    uint64_t counted = wave.clock;
    for (unsigned c = 0; c < kCounters; ++c) {
      counted = std::max(counted, wave.counters[c].time_of_at_most(instruction.waits[c]));
    }
    uint64_t ready = counted;
    const auto await = [&](Registers range) {
      const unsigned end = std::min<unsigned>(range.first + range.count, kRegisters);
      for (unsigned r = range.first; r < end; ++r) ready = std::max(ready, wave.registers[r]);
    };
    if (chip_.scoreboard) {
      std::ranges::for_each(instruction.reads, await);
      std::ranges::for_each(instruction.writes, await);
    }
    charge(slot, wave.index(), Stall::kWait, wave.clock, counted);
    charge(slot, wave.index(), Stall::kScoreboard, counted, ready);
    ready_.emplace(ready, slot);
  }

  struct Cost {
    uint64_t busy = 0;
    uint64_t latency = 0;
    uint64_t conflicts = 0;
  };

  Cost cost_of(Wave& wave, const Instruction& instruction, uint64_t start) {
    Cost cost{instruction.busy, instruction.latency};
    const auto& accesses = wave.record->accesses;
    if (!instruction.is_send()) return cost;
    const auto place = [](const WaveRecord::Access& access) {
      return std::pair(access.run, access.offset);
    };
    const std::pair here(wave.run, instruction.offset);
    while (wave.access < accesses.size() && place(accesses[wave.access]) < here) ++wave.access;
    if (wave.access == accesses.size() || place(accesses[wave.access]) != here) return cost;

    const WaveRecord::Access& access = accesses[wave.access];
    const uint32_t first_line = wave.access == 0 ? 0 : accesses[wave.access - 1].end_line;
    cost.conflicts = access.conflicts * chip_.cycles_per_bank_conflict;
    cost.busy = std::max<uint64_t>(cost.busy * access.filter_passes + cost.conflicts,
                                   (access.end_line - first_line) * chip_.cycles_per_line);
    uint64_t filled = 0;
    for (uint32_t line = first_line; line < access.end_line; ++line) {
      if (cache_.hit(wave.record->lines[line])) continue;
      filled = std::max(bus_free_at_, start) - start + chip_.miss_latency;
      bus_free_at_ = std::max(bus_free_at_, start) + chip_.cycles_per_miss;
    }
    cost.latency += std::max(cost.busy - instruction.busy, filled);
    return cost;
  }

  void issue(uint32_t slot, uint64_t ready) {
    Wave& wave = slots_[slot];
    const uint32_t index = wave.index();
    const Instruction& instruction = instructions_[index];
    const auto unit = static_cast<size_t>(instruction.unit);
    const uint32_t simd = instruction.is_send() ? 0 : slot % chip_.simds_per_core;
    const uint64_t start = instruction.busy != 0 ? std::max(ready, free_at_[simd][unit]) : ready;
    const Cost cost = cost_of(wave, instruction, start);
    free_at_[simd][unit] = std::max(free_at_[simd][unit], start + cost.busy);
    busy_[simd][unit] += cost.busy;

    const uint64_t done = start + cost.latency;
    for_each_bit(instruction.counters, [&](unsigned c) { wave.counters[c].add(done); });
    for (const Registers range : instruction.writes) {
      if (!chip_.scoreboard || range.first + range.count > kRegisters) continue;
      std::fill_n(&wave.registers[range.first], range.count, done);
    }
    wave.last_done = std::max(wave.last_done, start + cost.busy);

    charge(slot, index, Stall::kUnit, ready, start);
    Stalls& stalls = result_.timing.stalls_by_instruction[index];
    stalls[static_cast<size_t>(Stall::kNop)] += instruction.idle;
    stalls[static_cast<size_t>(Stall::kBank)] += instruction.bank_conflict + cost.conflicts;
    ++result_.executions[index];
    result_.cycles[index] += start + instruction.issue - wave.clock;
    wave.clock = start + instruction.issue;

    if (++wave.within_run == wave.record->runs[wave.run].count) {
      wave.within_run = 0;
      ++wave.run;
    }
    if (wave.ended()) return retire(slot);
    if (!instruction.is_barrier) return queue(slot);
    wave.at_barrier = true;
    barrier_index_ = index;
    try_barrier(wave.record->workgroup, wave.clock);
  }

  void try_barrier(uint64_t workgroup, uint64_t now) {
    const auto belongs = [&](const Wave& wave) {
      return wave.record != nullptr && wave.record->workgroup == workgroup;
    };
    for (const Wave& wave : slots_) {
      if (belongs(wave) && !wave.at_barrier) return;
      if (belongs(wave)) now = std::max(now, wave.clock);
    }
    for (uint32_t slot = 0; slot < slots_.size(); ++slot) {
      Wave& wave = slots_[slot];
      if (!belongs(wave)) continue;
      charge(slot, barrier_index_, Stall::kBarrier, wave.clock, now + chip_.barrier_cycles);
      wave.clock = now + chip_.barrier_cycles;
      wave.at_barrier = false;
      queue(slot);
    }
  }

  void retire(uint32_t slot) {
    Wave& wave = slots_[slot];
    const uint64_t end = std::max(wave.clock, wave.last_done);
    result_.timing.cycles = std::max(result_.timing.cycles, end);
    result_.timing.timeline.push_back({slot, wave.started, end});
    const uint64_t workgroup = std::exchange(wave.record, nullptr)->workgroup;
    const uint64_t now = wave.clock;
    try_barrier(workgroup, now);
    admit(now);
  }

  const Chip& chip_;
  const std::vector<Instruction>& instructions_;
  std::span<const WaveRecord> pending_;
  std::vector<Wave> slots_;
  using Entry = std::pair<uint64_t, uint32_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready_;
  // By SIMD. The core's own units count as the first's.
  std::vector<Units> free_at_;
  std::vector<Units> busy_{free_at_};
  Cache cache_;
  uint64_t bus_free_at_ = 0;
  uint32_t barrier_index_ = 0;
  Replay result_;
};

uint64_t scaled(uint64_t value, double factor) {
  return std::llround(static_cast<double>(value) * factor);
}

double issue_cycles(const Description& description, std::span<const uint64_t> executions) {
  double cycles = 0;
  for (size_t i = 0; i < executions.size(); ++i) {
    const Instruction& instruction = description.instructions[i];
    if (!instruction.in_preamble) cycles += static_cast<double>(executions[i]) * instruction.issue;
  }
  return cycles;
}

}  // namespace

Replay replay(const Description& description, std::span<const WaveRecord> waves) {
  return Core(description, waves).run();
}

Timing time_launch(const Description& description, std::span<const WaveRecord> sample,
                   const Totals& totals) {
  Replay sampled = replay(description, sample);
  Timing timing = std::move(sampled.timing);
  const double sampled_issue = issue_cycles(description, sampled.executions);
  if (sampled_issue == 0) return timing;

  // The first core has its share of all that was issued, and at least what it was seen to issue.
  const auto workgroups = static_cast<double>(totals.workgroups);
  const double share = std::ceil(workgroups / description.chip.cores) / workgroups;
  const double factor =
      std::max(issue_cycles(description, totals.executions) * share / sampled_issue, 1.0);
  timing.cycles = scaled(timing.cycles, factor);
  for (uint64_t& busy : timing.busy) busy = scaled(busy, factor);
  const auto* const busiest = std::ranges::max_element(timing.busy);
  if (2 * *busiest > timing.cycles) timing.limit = static_cast<Unit>(busiest - timing.busy.begin());

  for (size_t i = 0; i < totals.executions.size(); ++i) {
    const Instruction& instruction = description.instructions[i];
    Stalls& stalls = timing.stalls_by_instruction[i];
    const double times =
        static_cast<double>(totals.executions[i]) / std::max<uint64_t>(sampled.executions[i], 1);
    for (uint64_t& cycles : stalls) cycles = scaled(cycles, times);
    stalls[static_cast<size_t>(Stall::kNop)] = totals.executions[i] * instruction.idle;
    std::ranges::transform(timing.stalls, stalls, timing.stalls.begin(), std::plus());
    // No other wave runs until the preamble has.
    if (instruction.in_preamble) timing.cycles += totals.executions[i] * instruction.issue;
  }
  timing.nanoseconds = divide_up(timing.cycles * 1000, description.chip.megahertz);
  return timing;
}

}  // namespace lockstep::emu::timing
