#include "compiler/opt/rewriter.h"

#include <algorithm>
#include <utility>

namespace lockstep::compiler::opt {

using namespace ir;

// How many phis back to look for an equal one.
constexpr size_t kEqualPhiReach = 4;

Rewriter::Rewriter(Shader& shader)
    : old(shader),
      next{.info = shader.info},
      b(next, shader.size() + shader.size() / 4),
      target_(shader),
      map_(shader.size()),
      partners_(match_markers(shader)) {
  for (uint32_t at = 0; at < old.size(); ++at) {
    if (old.instructions[at].op != Op::kBreak) continue;
    break_numbers_.resize(old.size());
    // The endloop's entry counts its breaks.
    break_numbers_[at] = break_numbers_[partners_[at].index]++;
  }
}

void Rewriter::run() {
  visit_shader();
  target_ = std::move(next);
}

void Rewriter::visit_range(uint32_t first, uint32_t end) {
  for (Value at(first); at.index < end && reachable; ++at.index) {
    const Instruction& instruction = old[at];
    b.line = instruction.line;
    b.precise = instruction.precise();
    switch (instruction.op) {
      case Op::kConst:
      case Op::kUndef:
      case Op::kResult:
      case Op::kPhi: break;
      case Op::kIf:
        visit_if(at);
        at = partner(partner(at));
        break;
      case Op::kLoop:
        visit_loop(at);
        at = partner(at);
        break;
      case Op::kBreak: visit_break(at); break;
      default:
        operands_.clear();
        for (const Value operand : old.operands(instruction)) operands_.push_back(mapped(operand));
        visit(at, operands_);
    }
  }
}

Value Rewriter::copy(Value at, Values operands) {
  const Instruction& instruction = old[at];
  const Value value = b.emit(instruction.op, instruction.bits, operands, instruction.immediate,
                             instruction.results, instruction.flags & kNonUniform);
  replace_results(at, value);
  return value;
}

void Rewriter::replace_results(Value at, Value with) {
  for (unsigned n = 0; n < old[at].results; ++n) map_[at.index + n] = result(with, n);
}

Value Rewriter::mapped(Value old_value) {
  Value& value = map_[old_value.index];
  if (!value) {
    const Instruction& source = old[old_value];
    value =
        source.op == Op::kConst ? b.constant(source.bits, source.immediate) : b.undef(source.bits);
  }
  return value;
}

bool Rewriter::is_empty(uint32_t first, uint32_t end) const {
  while (first < end && is_ubiquitous(old.instructions[first].op)) ++first;
  return first == end;
}

Value Rewriter::final_break(uint32_t first, uint32_t end) const {
  while (end > first && is_ubiquitous(old.instructions[end - 1].op)) --end;
  const Value last(end - 1);
  const bool leaves =
      end > first && old.op(last) == Op::kBreak && old.constant(old.operand(last, 0)) == 1;
  return leaves ? last : Value();
}

std::vector<Value> Rewriter::edge_values(Value marker, unsigned n) {
  std::vector<Value> values(count_phis(old, marker));
  for (unsigned p = 0; p < values.size(); ++p) {
    values[p] = mapped(old.operand(result(marker, p + 1), n));
  }
  return values;
}

std::vector<Value> Rewriter::exit_values(Value old_break) {
  return edge_values(partner(old_break), break_numbers_[old_break.index]);
}

void Rewriter::replace_phis(Value marker, Values with) {
  for (unsigned p = 0; p < with.size(); ++p) replace(result(marker, p + 1), with[p]);
}

void Rewriter::inline_branch(const Branch& branch, Value end) {
  visit_range(branch.first, branch.end);
  if (reachable) replace_phis(end, edge_values(end, branch.edge));
}

void Rewriter::copy_leaving_branch(const Branch& branch, Value condition) {
  const Value exit = final_break(branch.first, branch.end);
  if (is_empty(branch.first, exit.index)) return emit_break(exit, condition);
  b.begin_if(condition);
  visit_range(branch.first, branch.end);
  b.end_if();
  reachable = true;
}

std::vector<Value> Rewriter::copy_branch(const Branch& branch, Value end, bool& continues) {
  visit_range(branch.first, branch.end);
  if (std::exchange(reachable, true)) {
    continues = true;
    return edge_values(end, branch.edge);
  }
  std::vector<Value> values(count_phis(old, end));
  for (unsigned p = 0; p < values.size(); ++p) values[p] = b.undef(old.bits(result(end, p + 1)));
  return values;
}

void Rewriter::visit_if(Value at) {
  const Value middle = partner(at);
  const Value end = partner(middle);
  Branch first{at.index + 1, middle.index, 0};
  Branch second{middle.index + 1, end.index, 1};
  Value condition = mapped(old.operand(at, 0));
  if (const auto known = next.constant(condition)) {
    return inline_branch(*known != 0 ? first : second, end);
  }
  // A branch that leaves the loop comes first, and otherwise one that has any work.
  const bool swap = !final_break(first.first, first.end) &&
                    (final_break(second.first, second.end) ||
                     (is_empty(first.first, first.end) && !is_empty(second.first, second.end)));
  if (swap) {
    std::swap(first, second);
    condition = negate(condition);
  }
  if (final_break(first.first, first.end)) {
    copy_leaving_branch(first, condition);
    return inline_branch(second, end);
  }
  bool continues = false;
  b.begin_if(condition);
  const std::vector<Value> from_first = copy_branch(first, end, continues);
  b.begin_else();
  const std::vector<Value> from_second = copy_branch(second, end, continues);
  replace_phis(end, end_if(condition, from_first, from_second));
  reachable = continues;
}

std::vector<Value> Rewriter::end_if(Value condition, Values from_then, Values from_else) {
  b.end_if();
  std::vector<Value> merged(from_then.size());
  for (size_t p = 0; p < merged.size(); ++p) {
    const Value x = from_then[p];
    const Value y = from_else[p];
    const bool has_undef = next.op(x) == Op::kUndef || next.op(y) == Op::kUndef;
    const bool is_logic = next.bits(x) == 1;
    const bool needs_no_phi = x == y || ((has_undef || is_logic) && b.visible(x) && b.visible(y));
    if (needs_no_phi) continue;
    // Equal phis are mostly neighbours: the components of one vector.
    for (size_t other = p - std::min(p, kEqualPhiReach); other < p; ++other) {
      if (from_then[other] == x && from_else[other] == y) merged[p] = merged[other];
    }
    if (!merged[p]) merged[p] = b.phi(x, y);
  }
  for (size_t p = 0; p < merged.size(); ++p) {
    if (!merged[p]) merged[p] = b.select(condition, from_then[p], from_else[p]);
  }
  return merged;
}

void Rewriter::visit_break(Value at) { emit_break(at, mapped(old.operand(at, 0))); }

void Rewriter::emit_break(Value old_break, Value condition) {
  if (next.constant(condition) == 0) return;
  for (const Value value : exit_values(old_break)) loops_.back().exits.push_back(value);
  ++loops_.back().breaks;
  b.break_if(condition);
  reachable = !next.is_constant(condition);
}

void Rewriter::emit_undefined_break(Value old_loop, Value condition) {
  const Value end = partner(old_loop);
  for (unsigned p = 1, count = count_phis(old, end); p <= count; ++p) {
    loops_.back().exits.push_back(b.undef(old.bits(result(end, p))));
  }
  ++loops_.back().breaks;
  b.break_if(condition);
}

void Rewriter::visit_loop(Value at) {
  const Value end = partner(at);
  const std::vector<Value> entry = edge_values(at, 0);
  std::vector<Value> heads = entry;
  b.begin_loop(old[at].flags & (kUnroll | kDontUnroll));
  for (unsigned p = 0; p < entry.size(); ++p) {
    const Value phi = result(at, p + 1);
    const Value back = old.operand(phi, 1);
    if (back != phi && back != old.operand(phi, 0)) heads[p] = b.phi(entry[p], entry[p]);
  }
  replace_phis(at, heads);
  loops_.emplace_back();
  const std::vector<Value> back = visit_body(at);
  for (unsigned p = 0; p < back.size(); ++p) {
    if (heads[p] != entry[p]) b.set_back_edge(heads[p], back[p]);
  }
  b.end_loop();
  make_exit_phis(end, loops_.back());
  loops_.pop_back();
  reachable = true;
}

std::vector<Value> Rewriter::visit_body(Value loop) {
  visit_range(loop.index + 1, partner(loop).index);
  return reachable ? edge_values(loop, 1) : std::vector<Value>();
}

void Rewriter::make_exit_phis(Value end, const OpenLoop& loop) {
  const unsigned count = count_phis(old, end);
  std::vector<Value> operands(loop.breaks);
  for (unsigned p = 0; p < count; ++p) {
    const Value phi = result(end, p + 1);
    if (loop.breaks == 0) {
      replace(phi, b.undef(old.bits(phi)));
      continue;
    }
    for (unsigned n = 0; n < loop.breaks; ++n) operands[n] = loop.exits[n * count + p];
    const bool is_trivial =
        b.visible(operands[0]) && std::ranges::count(operands, operands[0]) == loop.breaks;
    replace(phi, is_trivial ? operands[0] : b.phi(old.bits(phi), operands));
  }
}

}  // namespace lockstep::compiler::opt
