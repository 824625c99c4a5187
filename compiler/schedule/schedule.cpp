// The next instruction is chosen from a window on those that remain, in their old order. The first
// of them can always go. A later one may go in its place only if what it defines fits beside the
// pressure of every instruction that it passes. So the old order stays a way to finish, and no
// early choice can force a spill.
#include "compiler/schedule/schedule.h"

#include "compiler/mir/print.h"
#include "compiler/schedule/dependencies.h"
#include "compiler/schedule/pressure.h"

namespace lockstep::compiler::schedule {
namespace {

using namespace mir;

constexpr size_t kWindow = 64;
// A path with this much waiting on it holds a memory access.
constexpr uint32_t kLongWait = 24;
// A wave may idle this long to issue another access, whose latency one sleep then covers too.
constexpr uint32_t kIdleBeforeSleep = 7;
// A block with fewer instructions has only one possible order.
constexpr size_t kMinBlockSize = 3;

using Node = Dependencies::Node;

bool is_access(const Node& node) {
  return node.timing.queue != Timing::kNoQueue && node.timing.latency >= kLongWait &&
         node.height >= kLongWait;
}

// Time as one wave sees it.
class Clock {
 public:
  uint32_t idle_cycles(const Node& node) const {
    return node.is_free ? 0 : node.earliest - std::min(node.earliest, cycle_);
  }

  uint32_t sleep(const Node& node) const {
    uint32_t until = now();
    for (unsigned n = 0; n < queues_.size() && !node.is_free; ++n) {
      if (node.awaited[n] > queues_[n].returned) until = std::max(until, queues_[n].done_at);
    }
    return until - now();
  }

  void issue(Dependencies& graph, uint32_t index) {
    const Node& node = graph.nodes[index];
    if (node.is_free) return graph.issue(index, node.earliest, 0);
    cycle_ += idle_cycles(node);
    slept_ += sleep(node);
    for (unsigned n = 0; n < queues_.size(); ++n) {
      if (node.awaited[n] > queues_[n].returned) queues_[n].returned = queues_[n].sent;
    }
    uint32_t sequence = 0;
    if (node.timing.queue != Timing::kNoQueue) {
      Queue& queue = queues_[node.timing.queue];
      sequence = ++queue.sent;
      queue.done_at = std::max(queue.done_at, now() + node.timing.latency);
    }
    graph.issue(index, cycle_, sequence);
    cycle_ += node.timing.issue;
  }

 private:
  struct Queue {
    uint32_t sent = 0;
    uint32_t returned = 0;
    uint32_t done_at = 0;
  };

  uint32_t now() const { return cycle_ + slept_; }

  uint32_t cycle_ = 0;
  uint32_t slept_ = 0;
  std::array<Queue, Timing::kQueues> queues_;
};

class Scheduler {
 public:
  Scheduler(Program& program, const Target& target, PressureModel* pressure)
      : program_(program), graph_(program, target, pressure == nullptr), pressure_(pressure) {}

  bool run() {
    for (BlockId block(0); block.index < program_.blocks.size(); ++block.index) {
      std::span<Instruction> rest = program_[block].instructions;
      if (rest.size() < kMinBlockSize) continue;
      if (pressure_ != nullptr) pressure_->begin_block(block);
      while (!rest.empty()) {
        const size_t stop = std::ranges::find_if(rest, ends_run) - rest.begin();
        const size_t size = std::min(stop + 1, rest.size());
        schedule_run(rest.first(size));
        rest = rest.subspan(size);
      }
    }
    return changed_;
  }

 private:
  static bool ends_run(const Instruction& instruction) {
    return instruction.has(Instruction::kBarrier | Instruction::kTerminator) ||
           instruction.opcode == kInput;
  }

  // A barrier stays last, but is in the graph so that what it waits for starts early.
  void schedule_run(std::span<Instruction> run) {
    graph_.build(run);
    if (pressure_ != nullptr) pressure_->begin_run(run);
    const uint32_t movable = run.size() - (ends_run(run.back()) ? 1 : 0);
    ordered_.clear();
    clock_ = {};
    for (uint32_t next = 0; ordered_.size() < movable;) {
      for (; window_.size() < kWindow && next < movable; ++next) {
        window_.push_back(next);
        if (is_access(graph_.nodes[next])) ++accesses_left_;
      }
      const size_t place = choose();
      const uint32_t node = window_[place];
      if (pressure_ != nullptr) pressure_->issue(node, std::span(window_).first(place));
      clock_.issue(graph_, node);
      if (is_access(graph_.nodes[node])) --accesses_left_;
      ordered_.push_back(run[node]);
      window_.erase(window_.begin() + place);
      changed_ |= place != 0;
    }
    std::ranges::copy(ordered_, run.begin());
  }

  // Lower is better: the fewest idle cycles, then the least sleep, then the most waiting still to
  // come. But a long sleep is put off while another access could yet overlap it.
  uint64_t rank(const Node& node) const {
    const uint32_t sleep = clock_.sleep(node);
    uint64_t idle = clock_.idle_cycles(node);
    if (sleep >= kLongWait && accesses_left_ != 0) idle += kIdleBeforeSleep;
    return idle << 44 | uint64_t{sleep} << 32 | ~node.height;
  }

  size_t choose() const {
    size_t best = 0;
    uint64_t best_rank = rank(graph_.nodes[window_[0]]);
    size_t measured = 0;
    Pressure passed;
    for (size_t place = 1; place < window_.size(); ++place) {
      const Node& node = graph_.nodes[window_[place]];
      if (node.waiting_for != 0 || rank(node) >= best_rank) continue;
      if (pressure_ != nullptr) {
        for (; measured < place; ++measured) passed.raise_to(pressure_->peak_at(window_[measured]));
        if (!pressure_->allows(window_[place], passed)) continue;
      }
      best = place;
      best_rank = rank(node);
    }
    return best;
  }

  Program& program_;
  Dependencies graph_;
  PressureModel* pressure_;
  std::vector<uint32_t> window_;
  std::vector<Instruction> ordered_;
  Clock clock_;
  uint32_t accesses_left_ = 0;  // In the window.
  bool changed_ = false;
};

}  // namespace

bool before_allocation(Program& program, const Target& target, const Liveness& liveness) {
  PressureModel pressure(program, target, liveness);
  return Scheduler(program, target, &pressure).run();
}

void after_allocation(Program& program, const Target& target, const Options& options) {
  if (options.debug.no_sched) return;
  Scheduler(program, target, nullptr).run();
  if (options.debug.print) print_pass(options, "reschedule", to_text(program, target));
}

}  // namespace lockstep::compiler::schedule
