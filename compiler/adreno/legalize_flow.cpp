// Where a branch diverges, the wave runs the lower address and parks the other lanes. A jump over
// parked lanes parks the jumpers instead, and (jp) wakes whoever waits at an instruction.
#include <algorithm>
#include <set>

#include "compiler/adreno/assembly.h"

namespace lockstep::compiler::adreno {
namespace {

// Predication ends with ten idle cycles on this chip. Below this length that still beats parking.
constexpr size_t kMaxPredicatedSteps = 6;

bool is_conditional(Opcode opcode) {
  return opcode == Opcode::kBr || opcode == Opcode::kBraa || opcode == Opcode::kBrao;
}

bool is_lone_jump(const Run& run) { return run.steps.size() == 1 && !run.falls_through(); }

void invert(chip::Instruction& branch) {
  for (chip::Operand& predicate : branch.src) {
    if (chip::is_register(predicate)) predicate.negate = !predicate.negate;
  }
  if (branch.opcode != Opcode::kBr) {
    branch.opcode = branch.opcode == Opcode::kBraa ? Opcode::kBrao : Opcode::kBraa;
  }
}

class FlowSimplifier {
 public:
  explicit FlowSimplifier(Assembly& assembly)
      : runs_(assembly.runs),
        body_(assembly.body),
        next_(runs_.size() + 1),
        entries_(runs_.size()) {}

  void run() {
    thread_jumps();
    drop_unreachable();
    for (uint32_t index = body_; index < runs_.size(); ++index) {
      if (!runs_[index].branches() || !is_conditional(runs_[index].steps.back().opcode())) continue;
      invert_over_jump(index);
      predicate_if(index);
    }
  }

 private:
  // Backwards, so that every later run is final. A jump back is never followed: lanes that took
  // the short cut would start the next round before the others had joined them.
  void thread_jumps() {
    std::vector<uint32_t> destination(runs_.size());
    for (uint32_t index = runs_.size(); index-- > 0;) {
      Run& run = runs_[index];
      if (run.branches() && run.target > index && index >= body_) {
        run.target = destination[run.target];
        const Opcode opcode = run.steps.back().opcode();
        if (run.target == destination[index + 1] &&
            (opcode == Opcode::kJump || is_conditional(opcode))) {
          run.steps.pop_back();
        }
      }
      next_[index] = run.steps.empty() ? next_[index + 1] : index;
      if (run.steps.empty()) {
        destination[index] = destination[index + 1];
      } else {
        destination[index] =
            is_lone_jump(run) && run.target > index && !run.divergent ? run.target : index;
      }
    }
    for (Run& run : runs_) run.target = next_[run.target];
  }

  // Threading leaves jumps that nothing leads to.
  void drop_unreachable() {
    bool reached = true;
    for (uint32_t index = 0; index < runs_.size(); ++index) {
      Run& run = runs_[index];
      reached |= entries_[index] != 0;
      if (!reached && is_lone_jump(run) && run.target > index) {
        run.steps.clear();
        continue;
      }
      if (run.branches()) ++entries_[run.target];
      if (!run.steps.empty()) reached = run.falls_through();
    }
    for (uint32_t index = runs_.size(); index-- > 0;) {
      next_[index] = runs_[index].steps.empty() ? next_[index + 1] : index;
    }
  }

  // `br p, A; jump B; A:` is `br !p, B`.
  void invert_over_jump(uint32_t index) {
    Run& run = runs_[index];
    const uint32_t following = next_[index + 1];
    Run& jump = runs_[following];
    if (!is_lone_jump(jump) || entries_[following] != 0 || run.target != next_[following + 1])
      return;
    invert(run.steps.back().instruction);
    --entries_[run.target];
    run.target = jump.target;
    run.divergent |= jump.divergent;
    jump.steps.clear();
  }

  static bool can_predicate(std::span<const Step> steps) {
    return steps.size() <= kMaxPredicatedSteps && std::ranges::none_of(steps, [](const Step& step) {
             const chip::Category category = chip::category(step.opcode());
             return category == chip::Category::kFlow || category == chip::Category::kBarrier ||
                    step.writes[0].is_control() || step.writes[0].is_shared();
           });
  }

  // Both sides of a short if and else run under predt and predf, which take their lanes from p0.x.
  void predicate_if(uint32_t index) {
    Run& run = runs_[index];
    Step& branch = run.steps.back();
    const uint32_t then_index = next_[index + 1];
    Run& then_side = runs_[then_index];
    if (!run.divergent || branch.opcode() != Opcode::kBr ||
        branch.instruction.src[0].value != chip::kP0 || then_side.falls_through() ||
        entries_[then_index] != 0 || run.target != next_[then_index + 1] ||
        entries_[run.target] != 1) {
      return;
    }
    Run& else_side = runs_[run.target];
    if (!can_predicate(else_side.steps) || then_side.target != next_[run.target + 1] ||
        !can_predicate(std::span(then_side.steps).first(then_side.steps.size() - 1))) {
      return;
    }
    const bool then_is_true = branch.instruction.src[0].negate;
    branch.instruction = {.opcode = then_is_true ? Opcode::kPredt : Opcode::kPredf};
    then_side.steps.back() = branch;
    then_side.steps.back().instruction.opcode = then_is_true ? Opcode::kPredf : Opcode::kPredt;
    else_side.steps.push_back({.instruction = {.opcode = Opcode::kPrede}, .line = branch.line});
    --entries_[then_side.target];
  }

  std::vector<Run>& runs_;
  const uint32_t body_;
  std::vector<uint32_t> next_;     // By run: the first from there that has steps.
  std::vector<uint32_t> entries_;  // By run: the branches to it.
};

}  // namespace

void simplify_flow(Assembly& assembly) { FlowSimplifier(assembly).run(); }

unsigned mark_reconvergence(Assembly& assembly) {
  std::vector<Run>& runs = assembly.runs;
  // For each place, the first run during which lanes may be waiting there.
  std::vector<uint32_t> since(runs.size(), runs.size());
  std::set<uint32_t> waiting;
  for (uint32_t index = 0; index < runs.size(); ++index) {
    waiting.erase(index);
    const Run& run = runs[index];
    if (!run.branches()) continue;
    const bool passes_over = !waiting.empty() && *waiting.begin() < run.target;
    if (run.divergent || passes_over) {
      const uint32_t place = std::max(run.target, index + 1);
      runs[place].reconverges = true;
      since[place] = std::min(since[place], index);
      waiting.insert(place);
    }
    if (run.target > index) continue;
    for (const uint32_t place : waiting) since[place] = std::min(since[place], run.target);
  }

  std::vector<int> change(runs.size() + 1);
  for (uint32_t place = 0; place < runs.size(); ++place) {
    if (!runs[place].reconverges) continue;
    ++change[since[place]];
    --change[place];
  }
  int depth = 0;
  int deepest = 0;
  for (const int step : change) deepest = std::max(deepest, depth += step);
  return deepest;
}

}  // namespace lockstep::compiler::adreno
