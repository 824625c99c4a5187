// Finds commands that touch the same bytes with no dependency between them: sync.missing-barrier.
#pragma once

#include <atomic>
#include <set>

#include "harness/driver/api/api.h"
#include "harness/driver/sync/history.h"

namespace lockstep::harness::driver::sync {

// One way in which a command touches memory.
struct Use {
  enum class Kind : uint8_t { kRead, kWrite, kAtomic };

  Kind kind = Kind::kRead;
  Scope scope;
  bool is_attachment = false;  // Those of one subpass are in rasterization order.
};

struct Touch {
  Use use;
  Ranges ranges;
};

// For each queue, a position up to which its work is over.
using Clock = std::array<Position, kMaxQueues>;

// The signal of a semaphore, a fence or an event.
struct Signal {
  Position position() const { return clock[queue]; }

  unsigned queue = 0;
  Stages stages = 0;
  Clock clock{};
};

// Only the thread that runs commands may use it, but for `note_completed`.
class Checker {
 public:
  explicit Checker(Device& device) : device_(device) {}

  bool is_on() const;
  void switch_to(unsigned queue) { history_.queue = queue; }
  Signal signal(Stages stages = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT) const;
  void wait_for(const Signal& semaphore, Stages stages);

  void add(const std::vector<Dependency>& dependencies);
  // Attachments are in rasterization order from here to the next such call.
  void begin_rendering() { ++subpass_; }
  // As History::add_subpass.
  void add_subpass(uint32_t index, const std::vector<Dependency>& waits);
  // `kind` is a noun, such as "dispatch". `pipeline` may be null.
  void add_command(std::string_view kind, const Pipeline* pipeline, std::vector<Touch> touches);

  // The host has seen this signal, so what it submits next comes after.
  void note_completed(const Signal& signal);

 private:
  struct Access {
    Position position = 0;
    unsigned queue = 0;
    Use use;
    uint64_t subpass = 0;
    std::string_view kind;
    uint64_t ordinal = 0;                // Among the commands of its kind.
    const Pipeline* pipeline = nullptr;  // May be gone.
    std::string pipeline_name;

    std::string name() const;
  };
  using SharedAccess = std::shared_ptr<const Access>;

  // Bytes that have all been touched alike.
  struct Segment {
    uint64_t end = 0;
    SharedAccess write;
    std::vector<SharedAccess> reads;  // The last of each queue and stage, since the write.
  };
  using Segments = std::map<uint64_t, Segment>;  // By first address.

  bool is_retired(const Access& access) const { return access.position <= retired_[access.queue]; }
  void retire();
  Segments::iterator split_at(uint64_t address);
  void check(const Access& access, Range range);
  void check_pair(const Access& earlier, const Access& later, Range range);
  void remember(const SharedAccess& access, Range range);
  void report(const Access& earlier, const Access& later, Range range, Need lacking);

  Device& device_;
  History history_;
  Segments segments_;
  size_t swept_size_ = 0;
  std::array<Clock, kMaxQueues> awaited_{};  // What each queue has waited for.
  std::array<std::atomic<Position>, kMaxQueues> completed_{};
  Clock retired_{};
  Clock last_commands_{};
  bool has_overflowed_ = false;
  uint64_t subpass_ = 0;
  std::map<std::string_view, uint64_t> ordinals_;
  // A loop would repeat a report with other numbers, so each pair of pipelines has one.
  std::set<std::tuple<std::string_view, const Pipeline*, std::string_view, const Pipeline*>>
      reported_;
};

}  // namespace lockstep::harness::driver::sync
