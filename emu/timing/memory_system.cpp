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

const Event& event_of(std::span<const Event> events, Request request) {
  return events[request.access % Request::kWrites / kChunkRows];
}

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
    pass_shared_levels(left.first(events), pass_near_caches(left.first(events), requests));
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
      rest = {next, near.serve_reads(rest, next, event.sampled_rows != 0)};
    }
    if (event.kind != Event::kPastNear) near_misses_ += rest.size() * event.lines_per_request();
    for (const Request request : rest) {
      depths_[index * kChunkRows + request.access % kChunkRows] = 1;
      *next++ = {request.line, request.access + index * kChunkRows};
    }
  }
  return next - pending_.data();
}

void MemorySystem::translate(Events events, std::span<const Request> requests) {
  pages_.assign(requests.begin(), requests.end());
  for (Request& page : pages_) page.line /= kTranslatedLines;
  pages_.resize(translations_.serve_reads(pages_, pages_.data()));
  translated_ += requests.size();
  translation_misses_ += pages_.size();
  for (const Request page : pages_) {
    const Event& event = event_of(events, page);
    if (event.sampled_rows == 0) continue;
    // The lines of a scattered access have a page each, and those of any other share one.
    const uint32_t weight = event.count > 1 && event.weight < 4 * kSetsPerSample
                                ? kSetsPerSample * kSetsPerSample
                                : event.weight;
    unseen_translations_ += std::max(weight, kSetsPerSample) - kSetsPerSample;
  }
}

void MemorySystem::pass_shared_levels(Events events, size_t count) {
  std::span rest(pending_.data(), count);
  // Returns how many lines miss.
  const auto pass = [&](Cache& cache, uint8_t next_depth) {
    rest = rest.first(cache.serve(rest, rest.data()));
    uint8_t* const depths = depths_.data();
    uint64_t lines = 0;
    for (const Request request : rest) {
      if (request.access < Request::kWrites) depths[request.access] = next_depth;
      lines += event_of(events, request).lines_per_request();
    }
    return lines;
  };
  const bool has_system_cache = chip_.system_cache.bytes != 0;
  const uint64_t missed = pass(cache_, has_system_cache ? 2 : 3);
  if (chip_.translations != 0) translate(events, rest);
  const uint64_t missed_again = has_system_cache ? pass(system_cache_, 3) : missed;
  system_cache_lines_ += missed - missed_again;
  memory_lines_ += missed_again;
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
    if (rows == 0) continue;
    const size_t count = event.sampled_rows != 0 ? std::bit_width(event.sampled_rows)
                                                 : divide_up<size_t>(std::bit_width(rows), 8);
    if (site.piece_delays.size() < event.first_row + count)
      site.piece_delays.resize(event.first_row + count);
    uint64_t* const delays = &site.piece_delays[event.first_row];
    if (event.sampled_rows != 0) {
      const uint32_t delay = latencies[rows & 3] * event.weight / kSetsPerSample;
      for_each_bit(event.sampled_rows, [&](unsigned row) { delays[row] += delay; });
    } else {
      for (size_t row = 0; row < count; ++row) delays[row] += latencies[rows >> 8 * row & 3];
    }
  }
}

// A walk through memory meets each page in the sample too, and then hits it often. Only where
// misses are common does each stand for others.
double MemorySystem::translation_misses() const {
  const auto seen = static_cast<double>(translation_misses_);
  const double randomness = std::min(4 * seen / static_cast<double>(translated_ + 1), 1.);
  return seen +
         randomness * randomness * static_cast<double>(unseen_translations_) / kSetsPerSample;
}

double MemorySystem::bus_cycles() const {
  const auto time = [](uint64_t lines, const Level& level) {
    return static_cast<double>(lines * kLineBytes) / level.bytes_per_cycle;
  };
  return time(system_cache_lines_, chip_.system_cache) + time(memory_lines_, chip_.memory) +
         translation_misses() * chip_.translation_cycles;
}

}  // namespace lockstep::emu::timing
