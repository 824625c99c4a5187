// Unrolls loops whole. The count comes from running the loop's constant arithmetic until an exit is
// taken. Any other exit becomes an if, with the rest of the turns in its else.
#include <algorithm>
#include <utility>

#include "compiler/ir/evaluate.h"
#include "compiler/opt/cost.h"
#include "compiler/opt/passes.h"
#include "compiler/opt/rewriter.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;

struct Limits {
  unsigned turns;
  unsigned cost;
};

constexpr Limits kPlainLimits{32, 600};
constexpr Limits kOtherExitLimits{8, 200};
// For a hint, or to make the indices of a private array constant.
constexpr Limits kEagerLimits{128, 4000};
constexpr unsigned kMaxExpressionDepth = 5;
constexpr unsigned kMaxExits = 64;
// Unrolling takes no shader past so many instructions, however many loops it has.
constexpr uint64_t kMaxUnrolledSize = 1U << 17;

// A break at the top of a loop's body, or an if there that ends with one and has no other.
struct Exit {
  Value start;
  Value leave;
  uint32_t end = 0;
};

struct Loop {
  std::vector<Exit> exits;
  unsigned cost = 0;
  bool indexes_array = false;
};

class Analysis {
 public:
  explicit Analysis(const Shader& shader) : shader_(shader), partners_(match_markers(shader)) {}

  std::optional<Loop> describe(Value head) const {
    Loop loop;
    const Value end = partners_[head.index];
    Value outermost_if;
    unsigned depth = 0;
    for (Value at = result(head, 1); at != end; ++at.index) {
      const Op op = shader_.op(at);
      loop.cost += cost_of(shader_, at);
      if (op == Op::kLoadPrivate || op == Op::kStorePrivate) {
        loop.indexes_array |= !shader_.is_constant(shader_.operand(at, 0));
      }
      if ((op == Op::kIf || op == Op::kLoop) && depth++ == 0) outermost_if = at;
      if (op == Op::kEndIf || op == Op::kEndLoop) --depth;
      if (op != Op::kBreak || partners_[at.index] != end) continue;
      if (loop.exits.size() == kMaxExits) return std::nullopt;
      if (depth == 0) {
        loop.exits.push_back({at, at, at.index + 1});
      } else if (ends_then_alone(outermost_if, at)) {
        loop.exits.push_back({outermost_if, at, at.index + 3});
      } else {
        return std::nullopt;
      }
    }
    return loop;
  }

  // How many copies of the body unrolling adds; nothing if that is not worth it.
  std::optional<unsigned> count_copies(Value head, const Loop& loop) {
    const bool eager = loop.indexes_array || (shader_[head].flags & kUnroll) != 0;
    const Limits limits = eager                   ? kEagerLimits
                          : loop.exits.size() > 1 ? kOtherExitLimits
                                                  : kPlainLimits;
    const bool refused = (shader_[head].flags & kDontUnroll) != 0;
    return count_back_edges(head, loop,
                            refused ? 0 : std::min(limits.turns, limits.cost / (loop.cost + 1)));
  }

 private:
  bool ends_then_alone(Value marker, Value leave) const {
    return shader_.constant(shader_.operand(leave, 0)) == 1 &&
           partners_[marker.index] == result(leave, 1) &&
           shader_.op(result(leave, 2)) == Op::kEndIf && count_phis(shader_, result(leave, 2)) == 0;
  }

  // The most times that the back edge is taken, if that is known to be within `limit`.
  std::optional<unsigned> count_back_edges(Value head, const Loop& loop, unsigned limit) {
    head_ = head;
    phis_.assign(count_phis(shader_, head), std::nullopt);
    std::vector<std::optional<uint64_t>> next(phis_.size());
    for (unsigned turn = 0; turn <= limit; ++turn) {
      for (unsigned p = 0; p < next.size(); ++p) {
        const Value operand = shader_.operand(result(head, p + 1), turn == 0 ? 0 : 1);
        next[p] = turn == 0  ? shader_.constant(operand)
                  : phis_[p] ? value_of(operand, 0)
                             : phis_[p];
      }
      phis_.swap(next);
      for (const Exit& exit : loop.exits) {
        if (value_of(shader_.operand(exit.start, 0), 0) == 1) return turn;
      }
    }
    return std::nullopt;
  }

  std::optional<uint64_t> value_of(Value value, unsigned depth) const {
    const Instruction& instruction = shader_[value];
    if (value > head_ && value.index <= head_.index + phis_.size()) {
      return phis_[value.index - head_.index - 1];
    }
    if (!has(instruction.op, kArithmetic) || depth == kMaxExpressionDepth)
      return shader_.constant(value);
    std::array<uint64_t, 4> operands{};
    for (unsigned n = 0; n < instruction.operand_count; ++n) {
      const auto operand = value_of(shader_.operand(value, n), depth + 1);
      if (!operand) return std::nullopt;
      operands[n] = *operand;
    }
    return evaluate(instruction.op, instruction.bits, shader_.bits(shader_.operand(value, 0)),
                    operands, shader_.info.float_controls);
  }

  const Shader& shader_;
  const std::vector<Value> partners_;
  Value head_;
  std::vector<std::optional<uint64_t>> phis_;
};

using Plan = std::vector<std::pair<Value, Loop>>;  // In program order.

// A loop waits for a later call if one inside it is unrolled, since that changes its cost.
Plan choose_loops(const Shader& shader) {
  Analysis analysis(shader);
  Plan plan;
  std::vector<Value> open;
  uint64_t room = kMaxUnrolledSize - std::min<uint64_t>(kMaxUnrolledSize, shader.size());
  for (Value at(0); at.index < shader.size(); ++at.index) {
    if (shader.op(at) == Op::kLoop) open.push_back(at);
    if (shader.op(at) != Op::kEndLoop) continue;
    const Value head = open.back();
    open.pop_back();
    if (!plan.empty() && plan.back().first > head) continue;
    auto loop = analysis.describe(head);
    const std::optional<unsigned> copies = loop ? analysis.count_copies(head, *loop) : std::nullopt;
    if (!copies) continue;
    const uint64_t growth = uint64_t{*copies} * (at.index - head.index);
    if (growth > room) continue;
    room -= growth;
    plan.emplace_back(head, std::move(*loop));
  }
  return plan;
}

class Unroller : public Rewriter {
 public:
  Unroller(Shader& shader, Plan plan) : Rewriter(shader), plan_(std::move(plan)) {}

 private:
  struct OpenExit {
    Value condition;
    std::vector<Value> values;
  };

  void visit_loop(Value at) override {
    const auto chosen = std::ranges::lower_bound(plan_, at, {}, &Plan::value_type::first);
    if (chosen == plan_.end() || chosen->first != at) return Rewriter::visit_loop(at);
    std::vector<OpenExit> open;
    std::vector<Value> values = copy_turns(at, chosen->second, open);
    for (; !open.empty(); open.pop_back()) {
      values = end_if(open.back().condition, open.back().values, values);
    }
    replace_phis(partner(at), values);
  }

  // Returns the values of the exit that is sure to be taken.
  std::vector<Value> copy_turns(Value head, const Loop& loop, std::vector<OpenExit>& open) {
    for (unsigned edge = 0;; edge = 1) {
      replace_phis(head, edge_values(head, edge));
      uint32_t position = head.index + 1;
      for (const Exit& exit : loop.exits) {
        visit_range(std::exchange(position, exit.end), exit.start.index);
        const Value condition = mapped(old.operand(exit.start, 0));
        const auto known = next.constant(condition);
        if (known == 0) continue;
        if (!known) b.begin_if(condition);
        visit_range(exit.start.index + 1, exit.leave.index);
        if (known) return exit_values(exit.leave);
        open.push_back({condition, exit_values(exit.leave)});
        b.begin_else();
      }
      visit_range(position, partner(head).index);
    }
  }

  const Plan plan_;
};

}  // namespace

bool unroll_loops(Shader& shader) {
  if (!contains(shader, Op::kLoop)) return false;
  Plan plan = choose_loops(shader);
  if (plan.empty()) return false;
  Unroller(shader, std::move(plan)).run();
  return true;
}

}  // namespace lockstep::compiler::opt
