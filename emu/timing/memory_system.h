// The caches that outlast one piece of work, for the length of one stage of one launch.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "emu/timing/cache.h"
#include "emu/timing/site.h"

namespace lockstep::emu::timing {

struct Request {
  enum Kind : uint8_t {
    kNearRead,  // Through a cache of the core, where an earlier piece may have left the line.
    kNearMiss,  // The same, but the piece has filled that set with other lines.
    kRead,
    kWrite,
    kStartPiece,  // `word` is the core that the requests from here on come from.
    kEndSite,     // The piece is done with `site`. `word` is how many groups of waves it had.
  };

  uint32_t word;  // Otherwise the line.
  uint32_t site : 23;
  Kind kind : 3;
  uint32_t row : 5;        // Of its group.
  bool starts_access : 1;  // An access takes as long as the slowest of its lines.
};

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
  void submit(uint64_t task, std::vector<Request>& requests, bool is_last);

  const std::vector<Site>& sites() const { return sites_; }
  uint64_t near_misses() const { return near_misses_; }
  double bus_cycles() const;

 private:
  void serve(const std::vector<Request>& requests);
  bool core_has(const Request& request);
  uint32_t read(const Request& request);
  uint32_t reach_shared_levels(const Request& request);

  const Description& code_;
  const Chip& chip_;
  std::vector<std::optional<Cache>> near_;  // By core and unit.
  Cache cache_;
  Cache system_cache_;
  Cache translations_;

  std::vector<Site> sites_;
  uint32_t core_ = 0;
  uint32_t slowest_ = 0;  // Of the lines so far of the access in hand.
  uint64_t near_misses_ = 0;
  uint64_t system_cache_lines_ = 0;
  uint64_t memory_lines_ = 0;
  uint64_t translation_misses_ = 0;

  std::mutex mutex_;
  std::condition_variable advanced_;
  uint64_t next_task_ = 0;
  std::map<uint64_t, std::vector<Request>> waiting_;
  size_t waiting_requests_ = 0;
};

}  // namespace lockstep::emu::timing
