#include "emu/timing/meter.h"

#include <numeric>
#include <utility>

namespace lockstep::emu::timing {
namespace {

using lanes::AccessEvent;
using Event = Traffic::Event;

constexpr size_t kMostHeldRequests = 1 << 18;
// The nth piece follows so many lines, over n. No thread needs to know what the others have done.
constexpr uint64_t kExactLines = 1 << 12;
constexpr uint32_t kRecentLines = 256;
constexpr unsigned kUpdateHashBits = 12;
// The scratch memory of each group that can be on the chip at once has addresses of its own.
constexpr uint64_t kScratchAddress = uint64_t{1} << 46;
constexpr uint64_t kScratchPitch = uint64_t{1} << 22;

// A bit for each row of a chunk that has a lane.
uint8_t rows_of(uint64_t lanes, unsigned row_lanes) {
  if (row_lanes >= lanes::kChunkLanes) return 1;
  if (row_lanes == 8) {
    const uint64_t quads = quads_of(lanes);
    return ((quads | quads >> 4) & 0x0101'0101'0101'0101) * 0x0102'0408'1020'4080 >> 56;
  }
  uint8_t rows = 0;
  for (unsigned row = 0; row * row_lanes < lanes::kChunkLanes; ++row)
    rows |= (extract_bits(lanes, row * row_lanes, row_lanes) != 0 ? 1 : 0) << row;
  return rows;
}

}  // namespace

void Meter::Count::end_piece(float workgroups, float waves_per_chunk) {
  const uint64_t sum = std::accumulate(piece.begin(), piece.end(), uint64_t{0});
  total += sum;
  workgroup = std::max(workgroup, static_cast<float>(sum) / workgroups);
  wave = std::max(wave, static_cast<float>(std::ranges::max(piece)) / waves_per_chunk);
  piece = {};
}

void Meter::Count::merge(const Count& other) {
  total += other.total;
  workgroup = std::max(workgroup, other.workgroup);
  wave = std::max(wave, other.wave);
}

Meter::Meter(const Description& code, const lanes::Program& program, uint32_t waves_per_workgroup,
             MemorySystem& memory)
    : code_(code),
      program_(program),
      waves_per_workgroup_(waves_per_workgroup),
      memory_(memory),
      coalescer_(code, program.shape),
      recent_(kRecentLines),
      piece_runs_(program.blocks.size()),
      sites_(site_count(code)),
      blocks_(program.blocks.size()) {
  for (const uint32_t bytes : near_cache_bytes(*code.chip)) near_.emplace_back(bytes / kLineBytes);
  for (uint32_t site = 0; site < sites_.size(); ++site)
    near_of_site_.push_back(near_cache_of(*code.chip, unit_of(code, site)));
}

inline void Meter::enter_piece(uint64_t order) {
  if (order_ == order) return;
  end_piece();
  order_ = order;
  exact_lines_ = static_cast<int64_t>(kExactLines / (order + 1));
  traffic_.events.push_back(
      {.kind = Event::kStartPiece, .count = static_cast<uint32_t>(order % code_.chip->cores)});
}

void Meter::end_piece() {
  if (!std::exchange(order_, std::nullopt)) return;
  const uint32_t groups = std::max(std::exchange(piece_groups_, 0), 1u);
  const auto waves = static_cast<float>(std::max<uint64_t>(std::exchange(piece_waves_, 0), 1));
  const float workgroups =
      std::max(waves / static_cast<float>(std::max(waves_per_workgroup_, 1u)), 1.f);
  const float waves_per_chunk = std::min(static_cast<float>(groups * lanes::kChunkLanes) /
                                             static_cast<float>(program_.shape.row_lanes),
                                         waves);
  for (const uint32_t index : piece_sites_) {
    Site& site = sites_[index];
    site.ticks.end_piece(workgroups, waves_per_chunk);
    site.lines.end_piece(workgroups, waves_per_chunk);
    site.is_in_piece = false;
    traffic_.events.push_back({.kind = Event::kEndSite, .site = index, .count = groups});
  }
  for (uint32_t block = 0; block < blocks_.size(); ++block) {
    const uint64_t runs = std::exchange(piece_runs_[block], 0);
    blocks_[block].merge({.total = runs, .workgroup = static_cast<float>(runs) / workgroups});
  }
  if (piece_sites_.empty()) return;
  piece_sites_.clear();
  for (Cache& cache : near_) cache.clear();
  recent_.clear();
  piece_fills_ = {};
  coalescer_.end_piece();
}

void Meter::end_task() {
  end_piece();
  memory_.submit(task_, traffic_, true);
}

void Meter::on_group_end(const lanes::GroupCounts& counts) {
  enter_piece(counts.order);
  piece_waves_ += counts.waves;
  ++piece_groups_;
  for (size_t block = 0; block < blocks_.size(); ++block) {
    piece_runs_[block] += counts.blocks[block].waves;
    blocks_[block].merge({.wave = static_cast<float>(counts.blocks[block].visits)});
  }
  if (traffic_.size() >= kMostHeldRequests) memory_.submit(task_, traffic_, false);
}

void Meter::count_updates(const AccessEvent& event) {
  updates_.resize(1 << kUpdateHashBits);
  const auto count = [&](unsigned /*lane*/, uint64_t address, uint32_t /*bytes*/) {
    ++updates_[address * 0x9e37'79b9'7f4a'7c15 >> (64 - kUpdateHashBits)];
  };
  if (event.taps != nullptr) return event.for_each_range(count);
  for_each_bit(event.lanes,
               [&](unsigned lane) { count(lane, event.address + event.offsets[lane], 0); });
}

inline void Meter::send(Event event, size_t count) {
  if (count == 0) return;
  event.count = count;
  traffic_.events.push_back(event);
  traffic_.count += count;
}

void Meter::go_past_near_caches(AccessEvent::Kind kind, Event event, std::span<Request> lines) {
  if (kind != AccessEvent::Kind::kWrite)
    send(event, recent_.serve(lines, traffic_.reserve(lines.size())));
  if (kind == AccessEvent::Kind::kRead) return;
  for (Request& request : lines) request.access |= Request::kWrites;
  send(event, recent_.serve(lines, traffic_.reserve(lines.size())));
}

[[gnu::always_inline]] inline void Meter::charge(const AccessEvent& access, uint32_t site) {
  const std::optional<unsigned> near =
      access.kind == AccessEvent::Kind::kRead ? near_of_site_[site] : std::nullopt;
  const bool samples = exact_lines_ <= 0 && access.taps == nullptr;
  const auto [lines, count, sampled, extra_ticks] =
      coalescer_.of(access, site, near.has_value(), samples);
  sites_[site].ticks.piece[access.chunk] += extra_ticks;
  if (count == 0) return;
  exact_lines_ -= count;
  const unsigned row_lanes = program_.shape.row_lanes;
  const uint8_t rows = rows_of(access.lanes, row_lanes);
  if (!near) {
    cache_lines_ += count;
    sites_[site].lines.piece[access.chunk] += count - std::min(count_bits(rows), count);
  }
  if (lines.empty()) return;

  Event event{.kind = Event::kPastNear,
              .first_row = static_cast<uint8_t>(access.chunk * lanes::kChunkLanes >>
                                                std::countr_zero(row_lanes)),
              .site = site};
  if (samples) {
    event.sampled_rows = rows;
    event.weight = kSetsPerSample * kSetsPerSample * sampled / count;
    for (Request& request : lines) request.access = 0;
  }
  if (!near) return go_past_near_caches(access.kind, event, lines);
  Cache& cache = near_[*near];
  event.kind = piece_fills_[*near] < cache.lines() ? Event::kNearReads : Event::kNearMisses;
  const size_t misses = cache.serve_reads(lines, traffic_.reserve(lines.size()), samples);
  piece_fills_[*near] += misses * event.lines_per_request();
  send(event, misses);
}

void Meter::on_access(const AccessEvent& event) {
  if (event.route == AccessEvent::Route::kColorTarget) return;  // RasterWork has those.
  enter_piece(event.order);
  const uint32_t index = event.instruction < code_.instructions.size() ? event.instruction
                         : event.route == AccessEvent::Route::kImage   ? prefetch_site(code_)
                                                                       : fetch_site(code_);
  Site& site = sites_[index];
  if (!std::exchange(site.is_in_piece, true)) piece_sites_.push_back(index);
  if (event.route == AccessEvent::Route::kScratch) {
    const uint64_t groups = divide_up(
        code_.chip->cores * code_.waves_per_core * program_.shape.row_lanes, lanes::kGroupLanes);
    AccessEvent part = event;
    part.address += kScratchAddress + event.order % groups * kScratchPitch;
    if (event.word_stride != 4) part.bytes = std::min(event.bytes, 4u);
    for (uint32_t done = 0; done < event.bytes; done += part.bytes) {
      charge(part, index);
      part.address += event.word_stride;
    }
  } else {
    charge(event, index);
  }
  if (event.kind == AccessEvent::Kind::kAtomic && event.is_device_memory()) count_updates(event);
  if (traffic_.size() >= kMostHeldRequests) memory_.submit(task_, traffic_, false);
}

Work Meter::sum(const std::deque<Meter>& meters) {
  const Meter& first = meters.front();
  const Description& code = first.code_;
  const lanes::Shape shape = first.program_.shape;
  Work work{.waves_per_workgroup = first.waves_per_workgroup_,
            .cache_lines = first.memory_.near_misses(),
            .bus_cycles = first.memory_.bus_cycles()};
  std::vector<uint64_t> updates;
  std::vector<Count> blocks(first.blocks_.size());
  for (const Meter& meter : meters) {
    work.cache_lines += meter.cache_lines_;
    updates.resize(std::max(updates.size(), meter.updates_.size()));
    for (size_t i = 0; i < meter.updates_.size(); ++i) updates[i] += meter.updates_[i];
    for (size_t i = 0; i < blocks.size(); ++i) blocks[i].merge(meter.blocks_[i]);
  }
  if (!updates.empty()) work.most_updates_of_a_word = std::ranges::max(updates);

  std::vector<Count> runs(site_count(code));
  for (const lanes::Instruction& instruction : first.program_.instructions) {
    if (instruction.index < code.instructions.size())
      runs[instruction.index].merge(blocks[instruction.block]);
  }
  const auto slowest = static_cast<double>(
      code.chip->cache.latency + code.chip->system_cache.latency + code.chip->memory.latency);
  for (uint32_t index = 0; index < site_count(code); ++index) {
    Count ticks;
    Count lines;
    for (const Meter& meter : meters) {
      ticks.merge(meter.sites_[index].ticks);
      lines.merge(meter.sites_[index].lines);
    }
    // Each row of a wide instruction was timed by itself, but they wait side by side.
    const unsigned own = index < code.instructions.size() ? code.instructions[index].lanes : 0;
    const double rows = divide_up(own != 0 ? own : shape.wave_size(),
                                  std::min(shape.row_lanes, lanes::kChunkLanes));
    const MemorySystem::Site& missed = first.memory_.sites()[index];
    const auto load = [&](double times, double extra_ticks, double more_lines, double delay) {
      return Load{times, extra_ticks / kTicksPerCycle,
                  more_lines + std::min(delay / rows, times * slowest)};
    };
    const auto real = [](uint64_t count) { return static_cast<double>(count); };
    work.total.push_back(
        load(real(runs[index].total), real(ticks.total), real(lines.total), real(missed.delay)));
    work.heaviest_workgroup.push_back(load(runs[index].workgroup, ticks.workgroup, 0, 0));
    work.longest_wave.push_back(
        load(runs[index].wave, ticks.wave, lines.wave, missed.longest_wave_delay));
  }
  return work;
}

}  // namespace lockstep::emu::timing
