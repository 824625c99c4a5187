#include "compiler/common/discards.h"

#include <algorithm>
#include <utility>

#include "compiler/common/queries.h"
#include "compiler/opt/passes.h"
#include "compiler/opt/rewriter.h"

namespace lockstep::compiler {
namespace {

using ir::Op;
using ir::Value;

constexpr uint32_t kNever = ~uint32_t{0};

bool is_computed_descriptor(const ir::Shader& shader, Value value) {
  return shader.op(value) == Op::kDescriptor && !shader.is_constant(shader.operand(value, 0));
}

bool has_computed_address(const ir::Shader& shader, Value at) {
  switch (shader.op(at)) {
    case Op::kLoadPush:
    case Op::kLoadPrivate:
    case Op::kStorePrivate: return !shader.is_constant(shader.operand(at, 0));
    case Op::kLoadUniform: return !shader.is_constant(shader.operand(at, 1));
    // The size of these is known only at run time, so even a constant address may be outside.
    case Op::kLoadBuffer:
    case Op::kLoadGlobal:
    case Op::kFetch:
    case Op::kImageLoad: return true;
    default: return false;
  }
}

// Places in a shader, as indices of instructions.
struct Landmarks {
  // The first instructions that demoted and terminated pixels may reach. For a discard in a loop,
  // that is the start of the loop.
  uint32_t demoted = kNever;
  uint32_t terminated = kNever;
  // Outside all control flow, just after the last derivative.
  uint32_t helpers_end = 0;

  uint32_t discarded() const { return std::min(demoted, terminated); }
};

Landmarks find_landmarks(const ir::Shader& shader) {
  Landmarks marks;
  unsigned depth = 0;
  unsigned loop_depth = 0;
  uint32_t outermost_loop = 0;
  bool has_derivative = false;
  for (uint32_t at = 0; at < shader.size(); ++at) {
    const Op op = shader.instructions[at].op;
    if (depth == 0 && op != Op::kPhi && op != Op::kResult) has_derivative = false;
    if (op == Op::kIf || op == Op::kLoop) ++depth;
    if (op == Op::kEndIf || op == Op::kEndLoop) --depth;
    if (op == Op::kLoop && loop_depth++ == 0) outermost_loop = at;
    if (op == Op::kEndLoop) --loop_depth;
    if (is_discard(op)) {
      uint32_t& first = op == Op::kDemote ? marks.demoted : marks.terminated;
      first = std::min(first, loop_depth != 0 ? outermost_loop : at);
    }
    has_derivative |= ir::needs_helpers(shader.instructions[at]);
    if (has_derivative) marks.helpers_end = at + 1;
  }
  return marks;
}

// By value: whether helpers must compute it. That is whatever other lanes read, and to be safe
// whatever steers a branch. One load from private memory needs every store to it.
std::vector<bool> find_needed_by_helpers(const ir::Shader& shader, uint32_t helpers_end) {
  std::vector<bool> needed(shader.size());
  std::vector<Value> work;
  const auto need = [&](Value value) {
    value = shader.producer(value);
    if (!needed[value.index]) work.push_back(value);
    needed[value.index] = true;
  };
  std::vector<Value> private_stores;
  for (Value at(0); at.index < helpers_end; ++at.index) {
    const Op op = shader.op(at);
    if (ir::needs_helpers(shader[at]) || ir::has(op, ir::kCrossLane | ir::kControl)) need(at);
    if (op == Op::kStorePrivate) private_stores.push_back(at);
  }
  while (!work.empty()) {
    const Value value = work.back();
    work.pop_back();
    for (const Value operand : shader.operands(value)) need(operand);
    if (shader.op(value) != Op::kLoadPrivate) continue;
    for (const Value store : std::exchange(private_stores, {})) need(store);
  }
  return needed;
}

AccessAfterDiscard describe_operands(const ir::Shader& shader, Value at) {
  AccessAfterDiscard access{.op = shader.op(at)};
  for (const Value operand : shader.operands(at)) {
    if (is_computed_descriptor(shader, operand)) {
      access.computed_descriptor = true;
      access.divergent_descriptor |= shader[shader.operand(operand, 0)].divergent();
    } else {
      access.divergent_address |= shader[operand].divergent() && has_computed_address(shader, at);
    }
  }
  return access;
}

// Which pixels skip an access.
enum class Guard : uint8_t { kNobody, kDiscarded, kTerminated, kTerminatedQuads };

struct Plan {
  Landmarks marks;
  std::vector<Guard> guards;    // By instruction.
  std::vector<bool> in_branch;  // Likewise.
  bool retires_demoted = false;
  bool postpones_terminates = false;

  bool changes_anything() const {
    return retires_demoted || std::ranges::count(guards, Guard::kNobody) != std::ssize(guards);
  }
};

std::vector<bool> find_divergent_flow(const ir::Shader& shader) {
  std::vector<bool> inside(shader.size());
  unsigned depth = 0;
  for (Value at(0); at.index < shader.size(); ++at.index) {
    const Op op = shader.op(at);
    if (shader[at].divergent() && (op == Op::kIf || op == Op::kLoop)) ++depth;
    if (shader[at].divergent() && (op == Op::kEndIf || op == Op::kEndLoop)) --depth;
    inside[at.index] = depth != 0;
  }
  return inside;
}

bool can_postpone_terminates(const ir::Shader& shader, const Landmarks& marks) {
  if (marks.terminated >= marks.helpers_end) return false;
  const auto first =
      std::find_if(shader.instructions.begin() + marks.terminated, shader.instructions.end(),
                   [](const ir::Instruction& each) { return is_unsafe_after_terminate(each.op); });
  return first != shader.instructions.end() &&
         first >= shader.instructions.begin() + marks.helpers_end;
}

Plan make_plan(const ir::Shader& shader, const DiscardPolicy& policy) {
  Plan plan{find_landmarks(shader), std::vector<Guard>(shader.size()), find_divergent_flow(shader)};
  const Landmarks& marks = plan.marks;
  const std::vector<bool> needed = find_needed_by_helpers(shader, marks.helpers_end);
  plan.postpones_terminates = policy.postpones_terminates && can_postpone_terminates(shader, marks);
  plan.retires_demoted = plan.postpones_terminates;
  for (Value at(marks.discarded()); at.index < shader.size(); ++at.index) {
    if (!may_be_out_of_bounds(shader, at) || (needed[at.index] && at.index < marks.terminated))
      continue;
    AccessAfterDiscard access = describe_operands(shader, at);
    access.in_branch = plan.in_branch[at.index];
    access.before_derivative = at.index < marks.helpers_end;
    access.after_demote =
        access.before_derivative && at.index >= marks.demoted && !needed[at.index];
    plan.retires_demoted |= !access.before_derivative && at.index >= marks.demoted;
    if (!policy.needs_guard(access)) continue;
    // In a divergent branch the rest of the quad may be inactive, and so cannot be consulted.
    const bool asks_quad = !access.in_branch || ir::needs_helpers(shader[at]);
    const Guard for_helpers = asks_quad ? Guard::kTerminatedQuads : Guard::kTerminated;
    plan.guards[at.index] = needed[at.index] ? for_helpers : Guard::kDiscarded;
  }
  return plan;
}

class Guarding : public opt::Rewriter {
 public:
  Guarding(ir::Shader& shader, const Plan& plan)
      : Rewriter(shader), plan_(plan), discarded_(b.variable(1)), terminated_(b.variable(1)) {}

 private:
  void visit_shader() override {
    const Landmarks& marks = plan_.marks;
    b.store(discarded_, b.boolean(false));
    b.store(terminated_, b.boolean(false));
    visit_range(0, marks.helpers_end);
    if (plan_.retires_demoted &&
        (plan_.postpones_terminates || marks.demoted < marks.helpers_end)) {
      b.emit(Op::kTerminate, 0, {b.load(discarded_)});
    }
    visit_range(marks.helpers_end, old.size());
  }

  void visit(Value at, ir::Values operands) override {
    if (is_discard(old.op(at))) return discard(at, operands[0]);
    // A computed descriptor is made again at each use, since a target may load it where it stands.
    if (is_computed_descriptor(old, at)) return;
    switch (plan_.guards[at.index]) {
      case Guard::kNobody: return void(copy_with_descriptors(at, operands));
      case Guard::kDiscarded: return copy_unless(b.load(discarded_), at, operands);
      case Guard::kTerminated: return copy_unless(b.load(terminated_), at, operands);
      case Guard::kTerminatedQuads: return copy_for_running_quads(at, operands);
    }
  }

  void discard(Value at, Value condition) {
    const auto note = [&](ir::Variable flag) {
      b.store(flag, b.alu(Op::kOr, b.load(flag), condition));
    };
    Op op = old.op(at);
    note(discarded_);
    if (op == Op::kTerminate) note(terminated_);
    if (at.index >= plan_.marks.helpers_end) {
      if (plan_.retires_demoted) op = Op::kTerminate;
    } else if (plan_.postpones_terminates) {
      op = Op::kDemote;
    }
    b.emit(op, 0, {condition});
  }

  // `indices`, if given, has by operand the index of each computed descriptor.
  Value copy_with_descriptors(Value at, ir::Values operands, ir::Values indices = {}) {
    completed_.assign(operands.begin(), operands.end());
    for (unsigned n = 0; n < operands.size(); ++n) {
      const Value descriptor = old.operand(at, n);
      if (!is_computed_descriptor(old, descriptor)) continue;
      const Value index = indices.empty() ? mapped(old.operand(descriptor, 0)) : indices[n];
      completed_[n] = b.descriptor(old[descriptor].as<ir::Binding>(), index,
                                   (old[descriptor].flags & ir::kNonUniform) != 0);
    }
    return copy(at, completed_);
  }

  void copy_unless(Value stays_out, Value at, ir::Values operands, ir::Values indices = {}) {
    const unsigned bits = old.bits(at);
    const Value nothing = bits != 0 ? b.undef(bits) : Value();
    b.begin_if(b.alu(Op::kNot, stays_out));
    const Value first = copy_with_descriptors(at, operands, indices);
    b.end_if();
    for (unsigned n = 0; nothing && n < old[at].results; ++n) {
      replace(ir::result(at, n), b.phi(ir::result(first, n), nothing));
    }
  }

  // The most that `value` is in the quad's pixels that were not terminated; zero if none is. Zero
  // is also what gcn reads from a pixel that has left.
  Value most_of_running(Value terminated, Value value) {
    constexpr uint64_t kAcross = 0b10'11'00'01;
    constexpr uint64_t kDown = 0b01'00'11'10;
    value = b.select(terminated, b.u32(0), value);
    for (const uint64_t pattern : {kAcross, kDown}) {
      value = b.alu(Op::kUMax, value, b.emit(Op::kQuadSwizzle, 32, {value}, pattern));
    }
    return value;
  }

  // A terminated pixel uses the descriptors of one that runs.
  void copy_for_running_quads(Value at, ir::Values operands) {
    const Value terminated = b.load(terminated_);
    std::vector<Value> indices(operands.size());
    for (unsigned n = 0; n < operands.size(); ++n) {
      if (!is_computed_descriptor(old, old.operand(at, n))) continue;
      const Value index = old.operand(old.operand(at, n), 0);
      indices[n] = mapped(index);
      if (old[index].divergent() || plan_.in_branch[at.index]) {
        indices[n] = b.select(terminated, most_of_running(terminated, indices[n]), indices[n]);
      }
    }
    copy_unless(is_quad_terminated(at, terminated), at, operands, indices);
  }

  // Accesses with no branch between them share one test of the quad.
  Value is_quad_terminated(Value at, Value terminated) {
    const auto changes_it = [](const ir::Instruction& each) {
      return is_discard(each.op) || ir::has(each.op, ir::kControl);
    };
    const auto first = old.instructions.begin();
    if (!quad_terminated_ || std::any_of(first + asked_at_, first + at.index, changes_it)) {
      quad_terminated_ = b.alu_imm(Op::kIEq, most_of_running(terminated, b.u32(1)), 0);
    }
    asked_at_ = at.index;
    return quad_terminated_;
  }

  const Plan& plan_;
  const ir::Variable discarded_;
  const ir::Variable terminated_;
  std::vector<Value> completed_;
  Value quad_terminated_;
  uint32_t asked_at_ = 0;
};

}  // namespace

bool may_be_out_of_bounds(const ir::Shader& shader, Value at) {
  return has_computed_address(shader, at) ||
         std::ranges::any_of(shader.operands(at), [&](Value operand) {
           return is_computed_descriptor(shader, operand);
         });
}

bool is_unsafe_after_terminate(Op op) {
  return op == Op::kLoop || op == Op::kLoadGlobal || spans_subgroup(op);
}

bool guard_discards(ir::Shader& shader, const DiscardPolicy& policy) {
  if (shader.info.stage != isa::Stage::kFragment ||
      std::ranges::none_of(shader.instructions, is_discard, &ir::Instruction::op)) {
    return false;
  }
  opt::analyze_divergence(shader);
  const Plan plan = make_plan(shader, policy);
  if (!plan.changes_anything()) return false;
  Guarding(shader, plan).run();
  opt::build_ssa(shader);
  opt::remove_dead_code(shader);
  return true;
}

}  // namespace lockstep::compiler
