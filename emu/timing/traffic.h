// What one thread's work asks of the caches that outlast it.
#pragma once

#include "emu/timing/cache.h"

namespace lockstep::emu::timing {

// A chunk has at most so many rows, each another wave's.
inline constexpr uint32_t kChunkRows = 8;

struct Traffic {
  // The next `count` requests, whose `access` is the row in their chunk; or else a mark between
  // them.
  struct Event {
    enum Kind : uint8_t {
      kNearReads,   // Through a cache of the core, where an earlier piece may have left the lines.
      kNearMisses,  // The same, but the piece has filled that cache with other lines.
      kPastNear,
      kStartPiece,  // `count` is the core that the requests from here on come from.
      kEndSite,     // The piece is done with `site`. `count` is how many groups of waves it had.
    };

    uint32_t lines_per_request() const { return sampled_rows != 0 ? kSetsPerSample : 1; }

    Kind kind;
    uint8_t first_row;  // Of its group.
    // If not 0, the requests are a sample, and all have row 0. These rows then wait for them, and
    // the event stands for `weight / kSetsPerSample` like it, since many have no line in the
    // sample.
    uint8_t sampled_rows;
    uint16_t weight;
    uint32_t site;
    uint32_t count;
  };

  // Returns room for so many more requests.
  Request* reserve(size_t more) {
    if (requests.size() < count + more) requests.resize(2 * (count + more));
    return requests.data() + count;
  }
  size_t size() const { return events.size() + count; }

  std::vector<Event> events;
  std::vector<Request> requests;
  size_t count = 0;  // Of those in use.
};

}  // namespace lockstep::emu::timing
