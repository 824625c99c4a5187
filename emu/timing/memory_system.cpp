#include "emu/timing/memory_system.h"

namespace lockstep::emu::timing {
namespace {

constexpr uint32_t kTranslatedLines = 8 * kPageLines;
constexpr size_t kMostWaitingRequests = size_t{1} << 22;

}  // namespace

MemorySystem::MemorySystem(const Description& code)
    : code_(code),
      chip_(*code.chip),
      near_(size_t{chip_.cores} * kNearCaches),
      cache_(chip_.cache.bytes / kLineBytes),
      system_cache_(chip_.system_cache.bytes / kLineBytes),
      translations_(chip_.translations),
      sites_(site_count(code)) {}

void MemorySystem::submit(uint64_t task, std::vector<Request>& requests, bool is_last) {
  std::unique_lock lock(mutex_);
  if (task != next_task_ && is_last && waiting_requests_ < kMostWaitingRequests) {
    waiting_requests_ += requests.size() + 1;
    waiting_[task] = std::exchange(requests, {});
    return;
  }
  advanced_.wait(lock, [&] { return task == next_task_; });
  // Until `next_task_` moves on, no other thread touches the caches.
  for (;;) {
    lock.unlock();
    serve(requests);
    requests.clear();
    if (!is_last) return;
    lock.lock();
    auto next = waiting_.extract(++next_task_);
    if (next.empty()) break;
    requests = std::move(next.mapped());
    waiting_requests_ -= requests.size() + 1;
  }
  advanced_.notify_all();
}

// Returns the latency beyond that of the first shared cache.
[[gnu::always_inline]] inline uint32_t MemorySystem::reach_shared_levels(const Request& request) {
  const Line line = request.word;
  const bool writes = request.kind == Request::kWrite;
  if (!goes_on(cache_.touch(line, writes), writes)) return 0;
  if (chip_.translations != 0 && misses(translations_.touch(line / kTranslatedLines, false)))
    ++translation_misses_;
  if (chip_.system_cache.bytes != 0 && !goes_on(system_cache_.touch(line, writes), writes)) {
    ++system_cache_lines_;
    return chip_.system_cache.latency;
  }
  ++memory_lines_;
  return chip_.system_cache.latency + chip_.memory.latency;
}

[[gnu::always_inline]] inline uint32_t MemorySystem::read(const Request& request) {
  if (request.kind == Request::kNearRead && core_has(request)) return 0;
  const uint32_t passed_near = request.kind != Request::kRead ? 1 : 0;
  near_misses_ += passed_near;
  return passed_near * chip_.cache.latency + reach_shared_levels(request);
}

bool MemorySystem::core_has(const Request& request) {
  const unsigned which = *near_cache_of(chip_, unit_of(code_, request.site));
  std::optional<Cache>& near = near_[core_ * kNearCaches + which];
  if (!near) near.emplace(near_cache_bytes(chip_)[which] / kLineBytes);
  return !misses(near->touch(request.word, false));
}

void MemorySystem::serve(const std::vector<Request>& requests) {
  for (const Request& request : requests) {
    Site& site = sites_[request.site];
    slowest_ = request.starts_access ? 0 : slowest_;
    switch (request.kind) {
      case Request::kNearRead:
      case Request::kNearMiss:
      case Request::kRead: {
        const uint32_t latency = std::max(read(request), slowest_);
        if (latency == slowest_) break;
        if (site.piece_delays.size() <= request.row) site.piece_delays.resize(request.row + 1);
        site.piece_delays[request.row] += latency - std::exchange(slowest_, latency);
        break;
      }
      case Request::kWrite: reach_shared_levels(request); break;
      case Request::kStartPiece: core_ = request.word; break;
      case Request::kEndSite:
        for (uint64_t& delay : site.piece_delays) {
          const float mean = static_cast<float>(delay) / static_cast<float>(request.word);
          site.longest_wave_delay = std::max(site.longest_wave_delay, mean);
          site.delay += std::exchange(delay, 0);
        }
        break;
    }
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
