// The next instruction is chosen from a window on those that remain, in their old order. The first
// of them can always go. A later one may go in its place only if what it defines fits beside the
// pressure of every instruction that it passes. So the old order stays a way to finish, and no
// early choice can force a spill.
#include "compiler/schedule/schedule.h"

#include "compiler/schedule/dependencies.h"
#include "compiler/schedule/pressure.h"

namespace lockstep::compiler::schedule {
namespace {

using namespace mir;

constexpr size_t kWindow = 64;

class Scheduler {
 public:
  Scheduler(Program& program, const Target& target, PressureModel* pressure)
      : program_(program), graph_(program, target, pressure == nullptr), pressure_(pressure) {}

  bool run() {
    for (BlockId block(0); block.index < program_.blocks.size(); ++block.index) {
      std::span<Instruction> rest = program_[block].instructions;
      if (rest.size() < 3) continue;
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
    cycle_ = 0;
    for (uint32_t next = 0; ordered_.size() < movable;) {
      while (window_.size() < kWindow && next < movable) window_.push_back(next++);
      const size_t place = choose();
      const uint32_t node = window_[place];
      if (pressure_ != nullptr) pressure_->issue(node, std::span(window_).first(place));
      cycle_ = std::max(cycle_, graph_.nodes[node].earliest);
      graph_.issue(node, cycle_);
      cycle_ += graph_.nodes[node].timing.issue;
      ordered_.push_back(run[node]);
      window_.erase(window_.begin() + place);
      changed_ |= place != 0;
    }
    std::ranges::copy(ordered_, run.begin());
  }

  // The least wait, then the most waiting still to come, then the old order.
  bool is_better(const Dependencies::Node& a, const Dependencies::Node& b) const {
    const uint32_t start_a = std::max(a.earliest, cycle_);
    const uint32_t start_b = std::max(b.earliest, cycle_);
    return start_a != start_b ? start_a < start_b : a.height > b.height;
  }

  size_t choose() const {
    size_t best = 0;
    size_t measured = 0;
    Load passed;
    for (size_t place = 1; place < window_.size(); ++place) {
      const Dependencies::Node& node = graph_.nodes[window_[place]];
      if (node.waiting_for != 0 || !is_better(node, graph_.nodes[window_[best]])) continue;
      if (pressure_ != nullptr) {
        for (; measured < place; ++measured) passed.raise_to(pressure_->peak_at(window_[measured]));
        if (!pressure_->allows(window_[place], passed)) continue;
      }
      best = place;
    }
    return best;
  }

  Program& program_;
  Dependencies graph_;
  PressureModel* pressure_;
  std::vector<uint32_t> window_;
  std::vector<Instruction> ordered_;
  uint32_t cycle_ = 0;
  bool changed_ = false;
};

}  // namespace

bool before_allocation(Program& program, const Target& target, const Liveness& liveness) {
  PressureModel pressure(program, target, liveness);
  return Scheduler(program, target, &pressure).run();
}

void after_allocation(Program& program, const Target& target) {
  Scheduler(program, target, nullptr).run();
}

}  // namespace lockstep::compiler::schedule
