// The dependencies that the queues have met, and whether they order two accesses.
//
// Nothing is done when a barrier runs but to note it. When two commands turn out to touch the same
// bytes, the barriers between them are replayed, by the specification's rules for chains of
// execution dependencies, availability and visibility.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <optional>

#include "harness/driver/sync/ranges.h"
#include "harness/driver/sync/scopes.h"

namespace lockstep::harness::driver::sync {

// Counts commands and barriers, in the order in which they run.
using Position = uint64_t;
inline constexpr Position kNow = ~Position{0};

inline constexpr unsigned kMaxQueues = 5;

struct Dependency {
  Scope source;
  Scope target;
  std::shared_ptr<const Ranges> ranges;  // Normalized. Null stands for all memory.
  // A semaphore makes every write available that it is ordered after, whatever its stage.
  bool is_semaphore = false;
  // For an event or a semaphore, where it was signalled. The first scope ends there.
  Position signalled = kNow;
  std::optional<unsigned> queue;  // That of the first scope, if it may be another.
  // For a subpass dependency, the subpass that it waits for. The first scope is that alone.
  std::optional<uint32_t> subpass;
};

// What two accesses of the same bytes need between them.
enum class Need : uint8_t {
  kNothing,
  kExecution,     // A write after a read.
  kAvailability,  // A write after a write.
  kVisibility,    // A read after a write.
};

// When, where and how memory was touched. A scope lists what the access may be, and a dependency
// has to name one of those.
struct Earlier {
  Position position = 0;
  unsigned queue = 0;
  Scope scope;
};

class History {
 public:
  Position now() const { return now_; }
  Position advance() { return ++now_; }

  // They take effect together, so none of them chains with another.
  void add(const std::vector<Dependency>& dependencies);
  // Begins subpass `index` of a render pass, or leaves the pass if that is VK_SUBPASS_EXTERNAL.
  void add_subpass(uint32_t index, const std::vector<Dependency>& waits);
  void forget_until(Position position);
  // Where the older half of the barriers ends, once there are too many to keep. Otherwise zero.
  Position overflow() const;

  // The first thing that is lacking between an earlier access and one that comes now.
  Need lacking(Need need, const Earlier& earlier, Scope later, Range range) const;

  unsigned queue = 0;  // The one that is running.

 private:
  struct Step {
    Dependency dependency;  // With expanded scopes.
    Stages waits_for = 0;
    Stages holds_back = 0;
    Position scope_start = 0;  // An access before this is covered only through a chain.
  };
  struct Entry {
    Position position = 0;
    unsigned queue = 0;
    bool is_in_pass = false;  // Then it holds only to the end of its subpass.
    // A subpass waits for no other unless it says so. Its chains start as they were at this place.
    Position restarts_from = kNow;
    std::vector<Step> steps;
  };

  std::deque<Entry> entries_;
  Position now_ = 0;
  std::vector<Position> subpass_starts_;  // Empty outside a render pass.
};

}  // namespace lockstep::harness::driver::sync
