// A fragment shader runs in whole-quad mode up to its last derivative, and after that with only its
// live lanes. The change is made outside all control flow, where no saved mask needs mending.
//
// Once helpers are no longer needed, a demote may as well terminate. Before that, a terminate is
// made a demote where nothing could tell, which keeps later derivatives meaningful. A terminate
// inside control flow breaks out to the top level, and takes effect there.
#include <algorithm>
#include <utility>

#include "compiler/common/queries.h"
#include "compiler/gcn/lower.h"
#include "compiler/opt/cost.h"
#include "compiler/opt/passes.h"
#include "compiler/opt/rewriter.h"

namespace lockstep::compiler::gcn {
namespace {

using namespace ir;

// An instruction outside all control flow, or a whole construct with its phis.
struct Item {
  uint32_t first = 0;
  uint32_t end = 0;
  bool needs_helpers = false;
  bool excludes_helpers = false;
  bool is_unsafe_after_terminate = false;
  bool terminates = false;
  bool demotes = false;
};

std::vector<Item> find_items(const Shader& shader) {
  std::vector<Item> items;
  unsigned depth = 0;
  bool discarded = false;
  for (uint32_t at = 0; at < shader.size(); ++at) {
    const Op op = shader.instructions[at].op;
    if (depth == 0 && op != Op::kPhi && op != Op::kResult) items.push_back({.first = at});
    if (op == Op::kIf || op == Op::kLoop) ++depth;
    if (op == Op::kEndIf || op == Op::kEndLoop) --depth;
    Item& item = items.back();
    item.end = at + 1;
    item.needs_helpers |= needs_helpers(shader.instructions[at]);
    item.excludes_helpers |= opt::writes_device_memory(op) || is_discard(op) ||
                             spans_subgroup(op) || op == Op::kIsHelper;
    // Discarded pixels are among the helpers.
    item.excludes_helpers |=
        discarded && (is_unsafe_after_terminate(op) || may_be_out_of_bounds(shader, Value(at)));
    discarded |= is_discard(op);
    item.is_unsafe_after_terminate |= is_unsafe_after_terminate(op);
    item.terminates |= op == Op::kTerminate;
    item.demotes |= op == Op::kDemote;
  }
  return items;
}

class HelperLowering : public opt::Rewriter {
 public:
  HelperLowering(Shader& shader, std::vector<Item> items)
      : Rewriter(shader), items_(std::move(items)) {}

 private:
  // The first item that runs without helpers.
  size_t find_end_of_helpers() const {
    size_t end = items_.size();
    while (end > 0 && !items_[end - 1].needs_helpers) --end;
    while (end > 0 && end < items_.size() && !items_[end].excludes_helpers) ++end;
    return end;
  }

  void visit_shader() override {
    const size_t end = find_end_of_helpers();
    const TargetOp marker = std::ranges::any_of(items_, &Item::excludes_helpers)
                                ? TargetOp::kEndHelpers
                                : TargetOp::kKeepHelpers;
    size_t first_safe = end;
    while (first_safe > 0 && !items_[first_safe - 1].is_unsafe_after_terminate) --first_safe;
    for (size_t n = 0; n < items_.size(); ++n) {
      const Item& item = items_[n];
      has_helpers_ = n < end;
      may_demote_ = has_helpers_ && n >= first_safe;
      const bool leaves =
          has_helpers_ ? item.terminates && !may_demote_ : item.terminates || item.demotes;
      if (leaves && has(old.instructions[item.first].op, kControl)) {
        visit_terminating_construct(item);
      } else {
        visit_range(item.first, item.end);
      }
      if (n + 1 == end) b.emit(Op::kTargetEffect, 0, {}, to_immediate(marker));
    }
  }

  void visit_terminating_construct(const Item& item) {
    const Value marker(item.first);
    terminated_ = b.variable(1);
    b.store(terminated_, b.boolean(false));
    if (old.op(marker) == Op::kLoop) {
      Rewriter::visit_loop(loops_.emplace_back(marker));
      loops_.pop_back();
    } else {
      visit_if_in_a_loop(marker);
    }
    b.emit(Op::kTerminate, 0, {b.load(std::exchange(terminated_, Variable()))});
  }

  // The loop runs once, and gives terminated lanes something to leave.
  void visit_if_in_a_loop(Value marker) {
    const Value end = partner(partner(marker));
    wrapper_breaks_ = 0;
    b.begin_loop(kDontUnroll);
    visit_if(marker);
    b.break_if(b.boolean(true));
    std::vector<std::vector<Value>> exits;
    for (unsigned p = 1; p <= count_phis(old, end); ++p) {
      exits.emplace_back(wrapper_breaks_, b.undef(old.bits(result(end, p))));
      exits.back().push_back(mapped(result(end, p)));
    }
    b.end_loop();
    for (unsigned p = 0; p < exits.size(); ++p) {
      replace(result(end, p + 1), b.phi(b.bits(exits[p].back()), exits[p]));
    }
  }

  void visit_loop(Value at) override {
    const unsigned terminates_before = terminates_;
    loops_.push_back(at);
    Rewriter::visit_loop(at);
    loops_.pop_back();
    if (terminates_ != terminates_before) leave(b.load(terminated_));
  }

  void leave(Value condition) {
    if (!loops_.empty()) return emit_undefined_break(loops_.back(), condition);
    b.break_if(condition);
    ++wrapper_breaks_;
  }

  void visit(Value at, ir::Values operands) override {
    const Op op = old.op(at);
    if (is_discard(op)) return discard(op, operands[0]);
    if (op == Op::kIsHelper && !has_helpers_) return replace(at, b.boolean(false));
    if (opt::writes_device_memory(op) && has_helpers_) return copy_for_live_lanes(at, operands);
    copy(at, operands);
  }

  void discard(Op op, Value condition) {
    if (has_helpers_ && (op == Op::kDemote || may_demote_)) {
      b.emit(Op::kDemote, 0, {condition});
    } else if (!terminated_) {
      b.emit(Op::kTerminate, 0, {condition});
    } else {
      b.store(terminated_, condition);
      leave(condition);
      ++terminates_;
    }
  }

  void copy_for_live_lanes(Value at, ir::Values operands) {
    const unsigned bits = old.bits(at);
    const Value nothing = bits != 0 ? b.undef(bits) : Value();
    b.begin_if(b.alu(Op::kNot, b.emit(Op::kIsHelper, 1, {})));
    const Value value = copy(at, operands);
    b.end_if();
    if (nothing) replace(at, b.phi(value, nothing));
  }

  const std::vector<Item> items_;
  bool has_helpers_ = false;
  bool may_demote_ = false;
  Variable terminated_;  // Only inside a construct that terminates.
  std::vector<Value> loops_;
  unsigned wrapper_breaks_ = 0;
  unsigned terminates_ = 0;
};

}  // namespace

void lower_helpers(Shader& shader) {
  std::vector<Item> items = find_items(shader);
  const auto is_affected = [](const Item& item) {
    return item.needs_helpers || item.excludes_helpers;
  };
  if (std::ranges::none_of(items, is_affected)) return;
  HelperLowering(shader, std::move(items)).run();
  if (!shader.info.variable_bits.empty()) opt::build_ssa(shader);
}

}  // namespace lockstep::compiler::gcn
