#include "emu/timing/cycles.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "emu/timing/site.h"
#include "emu/timing/walk.h"
#include "support/bits.h"

namespace lockstep::emu::timing {
namespace {

using ByUnit = std::array<double, kUnits>;
using StallCycles = std::array<double, kStallNames.size()>;

constexpr double kShortestSpan = 16;
constexpr size_t kMostSpans = 20'000;

constexpr size_t at(Unit unit) { return static_cast<size_t>(unit); }
constexpr double real(uint64_t count) { return static_cast<double>(count); }

// The units' bound is the fourth root of the sum of the bounds' fourth powers, so two equal bounds
// cost 19% more than one, and a bound of half the size 1.5%. Every host rounds these operations
// alike.
constexpr double fourth(double x) { return x * x * (x * x); }

ByUnit busy_cycles(const Description& code, std::span<const Load> loads) {
  ByUnit busy{};
  for (uint32_t site = 0; site < loads.size(); ++site) {
    const double own = site < code.instructions.size() ? code.instructions[site].busy : 0;
    busy[at(unit_of(code, site))] += loads[site].runs * own + loads[site].extra_busy;
  }
  return busy;
}

// For each instruction, the lines of code that are fetched again because a loop around it, or the
// whole program, is larger than the instruction cache.
std::vector<double> code_misses(const Description& code, std::span<const Load> loads) {
  const std::vector<Instruction>& instructions = code.instructions;
  const uint32_t cache_bytes = code.chip->instruction_cache_bytes;
  if (instructions.back().offset <= cache_bytes) return {};
  std::vector<double> bytes(instructions.size());
  std::vector<double> bytes_before(instructions.size() + 1);
  for (size_t i = 0; i < instructions.size(); ++i) {
    if (loads[i].runs != 0 && i + 1 < instructions.size())
      bytes[i] = instructions[i + 1].offset - instructions[i].offset;
    bytes_before[i + 1] = bytes_before[i] + bytes[i];
  }
  std::vector<double> misses(instructions.size());
  const auto add_range = [&](size_t first, size_t end) {
    const double size = bytes_before[end] - bytes_before[first];
    for (size_t i = first; i < end && size > cache_bytes; ++i) {
      const double passes = std::min(loads[i].runs, loads[first].runs);
      misses[i] = std::max(misses[i], passes * (1 - cache_bytes / size) * bytes[i] / kLineBytes);
    }
  };
  add_range(0, instructions.size());
  const std::vector<uint32_t> ends = loop_ends(instructions);
  for (size_t head = 0; head < ends.size(); ++head) {
    if (ends[head] != 0) add_range(head, ends[head]);
  }
  return misses;
}

void add_raster(const Chip& chip, const RasterWork& work, ByUnit& busy) {
  const Chip::Raster& rates = chip.raster;
  // Compression is taken to shrink the memory of a multisampled image as much as it speeds it up.
  const double passes = std::max(real(work.samples) / rates.samples_per_pass, 1.0);
  const double passed = 4 * real(work.passed_quads) * passes / rates.pixels_per_cycle;
  busy[at(Unit::kSetup)] = real(work.primitives) / rates.primitives_per_cycle;
  const double rejected =
      4 * real(work.covered_quads - work.passed_quads) / rates.rejected_pixels_per_cycle;
  double color = 0;
  for (const auto& [bytes, is_color, reads, writes] : work.attachments) {
    const double rate_bytes = reads ? rates.blend_bytes : rates.write_bytes;
    if (is_color) color += passed * std::max(bytes / rate_bytes, 1.0);
    const double trips = (reads ? 1 : 0) + (writes ? 1 : 0);
    busy[at(Unit::kBus)] += 4 * real(work.distinct_quads) * passes * bytes * trips /
                            (chip.memory.bytes_per_cycle * rates.compression);
  }
  // The published rate of pixels is that of the rasterizer and the colour units together.
  busy[at(Unit::kColor)] = color;
  busy[at(Unit::kRaster)] = rejected + (color == 0 ? passed : 0);
}

class Bounds {
 public:
  Bounds(const Description& code, const Work& work)
      : code_(code),
        chip_(*code.chip),
        work_(work),
        is_draw_(work.waves_per_workgroup == 0),
        overlap_(is_draw_ ? chip_.raster.draws_in_flight : 1),
        slots_(real(chip_.cores) * std::max(code.waves_per_core, work.waves_per_workgroup)),
        total_busy_(busy_cycles(code, work.total)),
        stalls_(code.instructions.size()) {}

  Timing run() {
    const double serial = walk(work_.total, stalls_);
    std::vector<StallCycles> longest_stalls(stalls_.size());
    const double longest = walk(work_.longest_wave, longest_stalls);
    const double latency = std::max(serial / slots_, longest / overlap_);
    bound_core_units();
    bound_chip_units();
    // Waves hide latency more fully than units hide each other, so this takes eighth powers.
    const double units = std::accumulate(powers_.begin(), powers_.end(), 0.0);
    const double cycles =
        std::sqrt(std::sqrt(std::sqrt(units * units + fourth(latency) * fourth(latency))));

    Timing timing{.cycles = static_cast<uint64_t>(std::ceil(cycles - 1e-6))};
    timing.nanoseconds = divide_up(timing.cycles * 1000, chip_.megahertz);
    std::ranges::transform(busy_, timing.busy.begin(),
                           [](double time) { return std::llround(time); });
    const auto* const largest = std::ranges::max_element(powers_);
    if (*largest > fourth(latency)) timing.limit = static_cast<Unit>(largest - powers_.begin());
    // Where other work is in the way, every wave on the chip waits.
    share_out_queueing((cycles - latency) * std::min(real(work_.waves), slots_));
    for (const StallCycles& own : stalls_) {
      Stalls& rounded = timing.stalls_by_instruction.emplace_back();
      std::ranges::transform(own, rounded.begin(), [](double time) { return std::llround(time); });
      std::ranges::transform(timing.stalls, rounded, timing.stalls.begin(), std::plus());
    }
    if (work_.waves != 0) {
      lay_out(0, work_.total, stalls_, real(work_.waves), timing.timeline);
      lay_out(1, work_.longest_wave, longest_stalls, 1, timing.timeline);
    }
    return timing;
  }

 private:
  double walk(std::span<const Load> loads, std::vector<StallCycles>& stalls) const {
    std::vector<double> holdups = code_misses(code_, loads);
    for (double& lines : holdups) lines *= chip_.cache.latency;
    return serial_cycles(code_,
                         {loads, holdups, false, [&](uint32_t index, Stall cause, double cycles) {
                            stalls[index][static_cast<size_t>(cause)] += cycles;
                          }});
  }

  // A wave's own use of a unit is part of its latency already, so it is taken out of the unit's
  // bound.
  static double contended(double busy, double waves_per_unit) {
    return fourth(busy) * std::sqrt(1 - 1 / fourth(std::max(waves_per_unit * waves_per_unit, 1.0)));
  }

  void bound_core_units() {
    const ByUnit heaviest = busy_cycles(code_, work_.heaviest_workgroup);
    const double resident = std::min(real(work_.waves) * overlap_, slots_);
    for (size_t unit = 0; unit < at(Unit::kCache); ++unit) {
      const double per_core = unit < at(Unit::kShared) ? chip_.simds_per_core : 1;
      busy_[unit] = total_busy_[unit] / (per_core * chip_.cores);
      powers_[unit] = contended(busy_[unit], resident / (per_core * chip_.cores));
      if (is_draw_) continue;
      const double waves = work_.waves_per_workgroup;
      const double one = heaviest[unit] / std::min(per_core, waves);
      busy_[unit] = std::max(busy_[unit], one);
      powers_[unit] = std::max(powers_[unit], contended(one, waves / per_core));
    }
  }

  void bound_chip_units() {
    const std::vector<double> code_lines = code_misses(code_, work_.total);
    const double lines =
        std::accumulate(code_lines.begin(), code_lines.end(), real(work_.cache_lines));
    busy_[at(Unit::kCache)] = lines * kLineBytes / chip_.cache.bytes_per_cycle;
    busy_[at(Unit::kBus)] = work_.bus_cycles;
    busy_[at(Unit::kAtomic)] = real(work_.most_updates_of_a_word) * chip_.atomic_cycles;
    busy_[at(Unit::kFetch)] = total_busy_[at(Unit::kFetch)];
    add_raster(chip_, work_.raster, busy_);
    for (size_t unit = at(Unit::kCache); unit < kUnits; ++unit) powers_[unit] = fourth(busy_[unit]);
  }

  // Each unit has its share by its weight in the count. An instruction has a part of that by the
  // time that it holds the unit or, for the memory system, by its misses.
  void share_out_queueing(double cycles) {
    const double all = std::accumulate(powers_.begin(), powers_.end(), 0.0);
    if (all == 0) return;
    const double memory =
        powers_[at(Unit::kCache)] + powers_[at(Unit::kBus)] + powers_[at(Unit::kAtomic)];
    const auto memory_weight = [&](size_t index) {
      const bool reaches = code_.instructions[index].unit >= Unit::kMemory &&
                           code_.instructions[index].unit <= Unit::kTexture;
      return reaches ? work_.total[index].runs + work_.total[index].delay : 0;
    };
    double memory_weights = 0;
    for (size_t index = 0; index < stalls_.size(); ++index) memory_weights += memory_weight(index);
    for (size_t index = 0; index < stalls_.size(); ++index) {
      const Instruction& instruction = code_.instructions[index];
      const Load& load = work_.total[index];
      const double held = load.runs * instruction.busy + load.extra_busy;
      double weight = memory_weights != 0 ? memory * memory_weight(index) / memory_weights : 0;
      if (held != 0)
        weight += powers_[at(instruction.unit)] * held / total_busy_[at(instruction.unit)];
      stalls_[index][static_cast<size_t>(Stall::kUnit)] += cycles * weight / all;
    }
  }

  void lay_out(uint32_t slot, std::span<const Load> loads, std::span<const StallCycles> stalls,
               double waves, std::vector<Span>& spans) const {
    const auto whole = [](double time) { return static_cast<uint64_t>(std::llround(time)); };
    double clock = 0;
    for (size_t index = 0; index < stalls.size(); ++index) {
      const Instruction& instruction = code_.instructions[index];
      for (const Stall cause : {Stall::kWait, Stall::kScoreboard, Stall::kUnit, Stall::kBarrier}) {
        const double length = stalls[index][static_cast<size_t>(cause)] / waves;
        if (length >= kShortestSpan && spans.size() < kMostSpans)
          spans.push_back({slot, whole(clock), whole(clock + length), cause, instruction.offset});
        clock += length;
      }
      clock += loads[index].runs * instruction.issue / waves;
    }
    spans.push_back({slot, 0, whole(clock)});
  }

  const Description& code_;
  const Chip& chip_;
  const Work& work_;
  const bool is_draw_;
  const double overlap_;
  const double slots_;  // For waves, on the whole chip.
  const ByUnit total_busy_;
  ByUnit busy_{};
  ByUnit powers_{};
  std::vector<StallCycles> stalls_;
};

}  // namespace

Timing time_launch(const Description& code, const Work& work) { return Bounds(code, work).run(); }

}  // namespace lockstep::emu::timing
