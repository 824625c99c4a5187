#include "harness/driver/sync/checker.h"

#include "harness/driver/api/device.h"
#include "harness/driver/pipelines/pipeline.h"

namespace lockstep::harness::driver::sync {
namespace {

constexpr char kRule[] = "sync.missing-barrier";

// An atomic is both.
bool reads(const Use& use) { return use.kind != Use::Kind::kWrite; }
bool writes(const Use& use) { return use.kind != Use::Kind::kRead; }

// Of the access that comes second, only the read needs to see anything.
Scope as_target(const Use& use) {
  if (use.kind != Use::Kind::kAtomic) return use.scope;
  return {use.scope.stages, VK_ACCESS_2_SHADER_STORAGE_READ_BIT | use.scope.accesses};
}

std::string text_of(Scope scope, bool with_access) {
  return stage_names(scope.stages) + (with_access ? " with " + access_names(scope.accesses) : "");
}

}  // namespace

bool Checker::is_on() const { return device_.checks_barriers; }

void Checker::add(const std::vector<Dependency>& dependencies) {
  if (!is_on() || dependencies.empty()) return;
  retire();
  history_.add(dependencies);
}

void Checker::add_subpass(uint32_t index, const std::vector<Dependency>& waits) {
  if (!is_on()) return;
  retire();
  history_.add_subpass(index, waits);
}

Signal Checker::signal(Stages stages) const {
  Signal signal{history_.queue, stages, awaited_[history_.queue]};
  signal.clock[signal.queue] = history_.now();
  return signal;
}

void Checker::wait_for(const Signal& semaphore, Stages stages) {
  Clock& awaited = awaited_[history_.queue];
  std::ranges::transform(awaited, semaphore.clock, awaited.begin(), std::ranges::max);
  add({{.source = {semaphore.stages},
        .target = {stages, kEverything.accesses},
        .is_semaphore = true,
        .signalled = semaphore.position(),
        .queue = semaphore.queue}});
}

// Callers hold the scheduler's lock, so there is one writer at a time.
void Checker::note_completed(const Signal& signal) {
  for (unsigned queue = 0; queue < kMaxQueues; ++queue)
    completed_[queue] = std::max(completed_[queue].load(), signal.clock[queue]);
}

// Accesses that are done stay where they are, and are passed over, until they are worth a sweep.
void Checker::retire() {
  Position first_needed = kNow;
  for (unsigned queue = 0; queue < kMaxQueues; ++queue) {
    const Position done = std::max(retired_[queue], completed_[queue].load());
    retired_[queue] = std::max(done, history_.overflow());
    if (last_commands_[queue] > retired_[queue])
      first_needed = std::min(first_needed, retired_[queue]);
    if (std::min(retired_[queue], last_commands_[queue]) <= done ||
        std::exchange(has_overflowed_, true))
      continue;
    device_.report({.kind = protocol::EventKind::kFault,
                    .rule = kRule,
                    .message =
                        "sync.missing-barrier: the host has not waited for over 65,536 "
                        "barriers, so accesses before the last half of those are unchecked"});
  }
  history_.forget_until(first_needed);
  if (first_needed != kNow && segments_.size() <= 2 * swept_size_) return;
  const auto is_gone = [&](const SharedAccess& each) { return !each || is_retired(*each); };
  std::erase_if(segments_, [&](const auto& each) {
    return is_gone(each.second.write) && std::ranges::all_of(each.second.reads, is_gone);
  });
  swept_size_ = segments_.size();
}

void Checker::add_command(std::string_view kind, const Pipeline* pipeline,
                          std::vector<Touch> touches) {
  retire();
  const Position now = last_commands_[history_.queue] = history_.advance();
  const uint64_t ordinal = ++ordinals_[kind];
  // A command's writes replace its reads.
  std::ranges::stable_partition(touches, [](const Touch& touch) { return !writes(touch.use); });
  std::vector<SharedAccess> accesses;
  for (Touch& touch : touches) {
    accesses.push_back(std::make_shared<Access>(
        Access{now, history_.queue, touch.use, touch.use.is_attachment ? subpass_ : 0, kind,
               ordinal, pipeline, pipeline != nullptr ? pipeline->debug_name : ""}));
    normalize(touch.ranges);
    for (const Range range : touch.ranges) check(*accesses.back(), range);
  }
  for (size_t i = 0; i < touches.size(); ++i) {
    for (const Range range : touches[i].ranges) remember(accesses[i], range);
  }
}

void Checker::check(const Access& access, Range range) {
  auto each = segments_.upper_bound(range.first);
  if (each != segments_.begin() && std::prev(each)->second.end > range.first) --each;
  for (; each != segments_.end() && each->first < range.end; ++each) {
    const Segment& segment = each->second;
    const Range shared{std::max(range.first, each->first), std::min(range.end, segment.end)};
    // A write that follows reads of the last write is ordered after it by way of them.
    if (segment.write && (reads(access.use) || segment.reads.empty()))
      check_pair(*segment.write, access, shared);
    if (!writes(access.use)) continue;
    for (const SharedAccess& read : segment.reads) check_pair(*read, access, shared);
  }
}

void Checker::check_pair(const Access& earlier, const Access& later, Range range) {
  if (is_retired(earlier) || (earlier.subpass != 0 && earlier.subpass == later.subpass) ||
      (earlier.use.kind == Use::Kind::kAtomic && later.use.kind == Use::Kind::kAtomic))
    return;
  const auto pair = std::tuple(earlier.kind, earlier.pipeline, later.kind, later.pipeline);
  if (reported_.contains(pair)) return;
  const Need need = !writes(earlier.use) ? Need::kExecution
                    : reads(later.use)   ? Need::kVisibility
                                         : Need::kAvailability;
  const Need lacking = history_.lacking(need, {earlier.position, earlier.queue, earlier.use.scope},
                                        as_target(later.use), range);
  if (lacking == Need::kNothing) return;
  reported_.insert(pair);
  report(earlier, later, range, lacking);
}

// Returns the first segment from `address` on.
Checker::Segments::iterator Checker::split_at(uint64_t address) {
  const auto next = segments_.lower_bound(address);
  if (next == segments_.begin() || std::prev(next)->second.end <= address) return next;
  Segment& low = std::prev(next)->second;
  const auto high = segments_.emplace_hint(next, address, low);
  low.end = address;
  return high;
}

void Checker::remember(const SharedAccess& access, Range range) {
  const auto end = split_at(range.end);
  auto each = split_at(range.first);
  if (writes(access->use)) {
    segments_.emplace_hint(segments_.erase(each, end), range.first, Segment{range.end, access});
    return;
  }
  for (uint64_t at = range.first; at < range.end; at = (each++)->second.end) {
    if (each == end || each->first > at)
      each = segments_.emplace_hint(each, at, Segment{each == end ? range.end : each->first});
    std::erase_if(each->second.reads, [&](const SharedAccess& read) {
      return read->queue == access->queue && read->use.scope.stages == access->use.scope.stages;
    });
    each->second.reads.push_back(access);
  }
}

std::string Checker::Access::name() const {
  return fmt::format("{} {}{}", kind, ordinal,
                     pipeline_name.empty() ? "" : " (" + pipeline_name + ")");
}

void Checker::report(const Access& earlier, const Access& later, Range range, Need lacking) {
  const char* cause = lacking == Need::kExecution ? "no dependency orders the two"
                      : lacking == Need::kAvailability
                          ? "the barriers that order the two do not make that write available"
                          : "the barriers between them do not make that write visible to this read";
  const uint64_t base = device_.addresses.memory().range(isa::GpuAddress{range.first}).first;
  const bool needs_memory = writes(earlier.use);
  const std::string remedy =
      earlier.queue != later.queue
          ? "they are on different queues, so make the second wait for a semaphore"
          : fmt::format("put a barrier between them, from {} to {}",
                        text_of(earlier.use.scope, needs_memory),
                        text_of(as_target(later.use), needs_memory));
  const std::string message = fmt::format(
      "{}: {} {} what {} {}, and {} (bytes {} to {} of the memory at {:#x})\n  remedy: {}", kRule,
      later.name(), writes(later.use) ? "overwrites" : "reads", earlier.name(),
      needs_memory ? "wrote" : "read", cause, range.first - base, range.end - base - 1, base,
      remedy);
  device_.report({.kind = protocol::EventKind::kFault,
                  .is_error = std::ranges::count(device_.run_options.allowed_rules, kRule) == 0,
                  .rule = kRule,
                  .message = message.c_str()});
}

}  // namespace lockstep::harness::driver::sync
