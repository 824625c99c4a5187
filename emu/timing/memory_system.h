// The caches that outlast one piece of work, for the length of one stage of one launch.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "emu/timing/site.h"
#include "emu/timing/traffic.h"

namespace lockstep::emu::timing {

// Threads finish their tasks in any order, but the requests are served in the order of the tasks,
// so that no count depends on the threads.
class MemorySystem {
 public:
  struct Site {
    uint64_t delay = 0;  // Cycles of latency beyond the nearest cache's, over all accesses.
    float longest_wave_delay = 0;
    std::vector<uint64_t> piece_delays;  // By row.
  };

  explicit MemorySystem(const Description& code);

  // Takes the requests. Tasks are numbered from 0, and each ends with one call that `is_last`. To
  // bound memory, a thread that is far ahead waits for the earlier tasks.
  void submit(uint64_t task, Traffic& traffic, bool is_last);

  const std::vector<Site>& sites() const { return sites_; }
  uint64_t near_misses() const { return near_misses_; }
  double bus_cycles() const;

 private:
  using Events = std::span<const Traffic::Event>;

  void serve(const Traffic& traffic);
  size_t pass_near_caches(Events events, const Request* requests);
  void pass_shared_levels(Events events, size_t count);
  void translate(Events events, std::span<const Request> requests);
  double translation_misses() const;
  void add_delays(Events events);

  const Description& code_;
  const Chip& chip_;
  std::vector<Cache> near_;  // By core and unit.
  Cache cache_;
  Cache system_cache_;
  Cache translations_;

  std::vector<Site> sites_;
  uint32_t core_ = 0;
  std::vector<Request> pending_;  // Those that no level so far has served.
  std::vector<Request> pages_;
  std::vector<uint8_t>
      depths_;  // By event and row: how many shared levels its furthest line reached.
  uint64_t near_misses_ = 0;
  uint64_t system_cache_lines_ = 0;
  uint64_t memory_lines_ = 0;
  uint64_t translation_misses_ = 0;
  uint64_t translated_ = 0;
  uint64_t unseen_translations_ =
      0;  // In sixteenths: the misses that a sample would hide, were its pages random.

  std::mutex mutex_;
  std::condition_variable advanced_;
  uint64_t next_task_ = 0;
  std::map<uint64_t, Traffic> waiting_;
  size_t waiting_requests_ = 0;
};

}  // namespace lockstep::emu::timing
