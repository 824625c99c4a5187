#include "emu/timing/memory_system.h"

#include <bit>
#include <cstring>
#include <utility>

#include "support/bits.h"

namespace lockstep::emu::timing {
namespace {

using Event = Traffic::Event;

constexpr uint32_t kTranslatedLines = 8 * kPageLines;
// Each level serves about so many before the next does, so that they stay in the host's cache.
constexpr size_t kRequestsAtOnce = 1024;
constexpr size_t kMostWaitingRequests = size_t{1} << 22;

}  // namespace

MemorySystem::MemorySystem(const Description& code)
    : code_(code),
      chip_(*code.chip),
      cache_(chip_.cache.bytes / kLineBytes),
      system_cache_(chip_.system_cache.bytes / kLineBytes),
      translations_(chip_.translations),
      sites_(site_count(code)) {
  for (uint32_t core = 0; core < chip_.cores; ++core) {
    for (const uint32_t bytes : near_cache_bytes(chip_)) near_.emplace_back(bytes / kLineBytes);
  }
}

void MemorySystem::submit(uint64_t task, Traffic& traffic, bool is_last) {
  std::unique_lock lock(mutex_);
  if (task != next_task_ && is_last && waiting_requests_ < kMostWaitingRequests) {
    waiting_requests_ += traffic.size() + 1;
    waiting_[task] = std::exchange(traffic, {});
    return;
  }
  advanced_.wait(lock, [&] { return task == next_task_; });
  // Until `next_task_` moves on, no other thread touches the caches.
  for (;;) {
    lock.unlock();
    serve(traffic);
    traffic.events.clear();
    traffic.count = 0;
    if (!is_last) return;
    lock.lock();
    auto next = waiting_.extract(++next_task_);
    if (next.empty()) break;
    traffic = std::move(next.mapped());
    waiting_requests_ -= traffic.size() + 1;
  }
  advanced_.notify_all();
}

void MemorySystem::serve(const Traffic& traffic) {
  const Request* requests = traffic.requests.data();
  for (Events left = traffic.events; !left.empty();) {
    size_t events = 0;
    size_t count = 0;
    for (; events < left.size() && count < kRequestsAtOnce; ++events)
      count += left[events].kind < Event::kStartPiece ? left[events].count : 0;
    if (pending_.size() < count) pending_.resize(count);
    depths_.assign(events * kChunkRows, 0);
    pass_shared_levels(pass_near_caches(left.first(events), requests));
    add_delays(left.first(events));
    requests += count;
    left = left.subspan(events);
  }
}

// Leaves the rest pending, each with its place in `depths_`, and returns their number.
size_t MemorySystem::pass_near_caches(Events events, const Request* requests) {
  Request* next = pending_.data();
  for (uint32_t index = 0; index < events.size(); ++index) {
    const Event& event = events[index];
    if (event.kind == Event::kStartPiece) core_ = event.count;
    if (event.kind >= Event::kStartPiece) continue;
    std::span rest(std::exchange(requests, requests + event.count), event.count);
    if (event.kind == Event::kNearReads) {
      Cache& near = near_[core_ * kNearCaches + *near_cache_of(chip_, unit_of(code_, event.site))];
      rest = {next, near.serve_reads(rest, next)};
    }
    if (event.kind != Event::kPastNear) near_misses_ += rest.size();
    for (const Request request : rest) {
      depths_[index * kChunkRows + request.access % kChunkRows] = 1;
      *next++ = {request.line, request.access + index * kChunkRows};
    }
  }
  return next - pending_.data();
}

void MemorySystem::pass_shared_levels(size_t count) {
  std::span rest(pending_.data(), count);
  const auto pass = [&](Cache& cache, uint8_t next_depth) {
    rest = rest.first(cache.serve(rest, rest.data()));
    uint8_t* const depths = depths_.data();
    for (const Request request : rest) {
      if (request.access < Request::kWrites) depths[request.access] = next_depth;
    }
  };
  const bool has_system_cache = chip_.system_cache.bytes != 0;
  pass(cache_, has_system_cache ? 2 : 3);
  if (chip_.translations != 0) {
    if (untranslated_.size() < rest.size()) untranslated_.resize(rest.size());
    translation_misses_ +=
        translations_.serve_reads(rest, untranslated_.data(), std::countr_zero(kTranslatedLines));
  }
  if (has_system_cache) {
    system_cache_lines_ += rest.size();
    pass(system_cache_, 3);
    system_cache_lines_ -= rest.size();
  }
  memory_lines_ += rest.size();
}

// An access takes as long as the slowest of its lines.
void MemorySystem::add_delays(Events events) {
  for (const uint8_t* depths = depths_.data(); const Event& event : events) {
    uint64_t rows = 0;
    std::memcpy(&rows, depths, kChunkRows);
    depths += kChunkRows;
    Site& site = sites_[event.site];
    if (event.kind == Event::kEndSite) {
      for (uint64_t& delay : site.piece_delays) {
        const float mean = static_cast<float>(delay) / static_cast<float>(event.count);
        site.longest_wave_delay = std::max(site.longest_wave_delay, mean);
        site.delay += std::exchange(delay, 0);
      }
    }
    const uint32_t first = event.kind == Event::kPastNear ? 0 : chip_.cache.latency;
    const uint32_t second = first + chip_.system_cache.latency;
    const std::array latencies{0u, first, second, second + chip_.memory.latency};
    const size_t count = divide_up<size_t>(std::bit_width(rows), 8);
    if (site.piece_delays.size() < event.first_row + count)
      site.piece_delays.resize(event.first_row + count);
    for (size_t row = 0; row < count; ++row)
      site.piece_delays[event.first_row + row] += latencies[rows >> 8 * row & 3];
  }
}

double MemorySystem::bus_cycles() const {
  const auto time = [](uint64_t lines, const Level& level) {
    return static_cast<double>(lines * kLineBytes) / level.bytes_per_cycle;
  };
  return time(system_cache_lines_, chip_.system_cache) + time(memory_lines_, chip_.memory) +
         static_cast<double>(translation_misses_ * chip_.translation_cycles);
}

}  // namespace lockstep::emu::timing
