#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace lockstep::emu::timing {

// An address in lines. Only the low 30 bits tell lines apart.
using Line = uint32_t;

// A launch that needs many lines counts them all, but finds their hit rates from one set in so many
// of each cache. The same lines fall into those sets in every cache.
inline constexpr uint32_t kSetsPerSample = 16;
inline constexpr uint32_t kLineHash = 0x9e3779b1;

// Each run of kSetsPerSample lines has one in every such set, whatever the stride that reaches
// them.
constexpr uint32_t set_in_run(Line line) {
  return (line + (line / kSetsPerSample * kLineHash >> 28)) % kSetsPerSample;
}

struct Request {
  static constexpr uint32_t kWrites = 1u << 31;

  Line line;
  uint32_t access;  // Says who waits for the line. A write has kWrites in it.
};

// The tags of a cache with eight ways, of which the one used longest ago goes.
//
// Hits and misses are hard to predict, so requests come in bulk and nothing branches on the
// outcome.
class Cache {
 public:
  struct alignas(32) Set {
    std::array<uint32_t, 8> tags;  // The latest way is first.
  };

  explicit Cache(uint32_t lines);

  // Serves the requests in order, copies those that go on to the next level to `rest`, and
  // returns their number. `rest` has room for all, and may be the same memory. A write goes on when
  // its line becomes dirty, which counts the write-back that must follow, however late.
  size_t serve(std::span<const Request> requests, Request* rest);
  // The same for a cache that is never written. A sample of the lines gets its share of a small
  // one.
  size_t serve_reads(std::span<const Request> requests, Request* rest, bool is_sample = false);

  size_t lines() const { return set_count_ * Set().tags.size(); }
  void clear();

 private:
  std::span<Set> sets();

  uint32_t set_count_;
  std::vector<Set> sets_;  // Empty until the cache is used.
  bool is_clear_ = true;
};

}  // namespace lockstep::emu::timing
