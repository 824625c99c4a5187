// Walks a function's blocks in structured order, inlining calls.
//
// The IR can leave only the innermost loop. Every other jump (return, continue, leaving a case)
// sets a flag, and what it skips is put under `if not flag`, or simply into the other arm of the
// `if` that jumped.
#include "compiler/frontend/blocks.h"
#include "compiler/frontend/constructs.h"

namespace lockstep::compiler::frontend {
namespace {

// Skipped code nests this deep at most, so that a long run of early exits stays flat.
constexpr unsigned kMaxOpenGuards = 3;

enum Exit : uint8_t { kReturn = 1, kContinue = 2, kLeaveCase = 4 };

// How lanes leave a piece of code, other than by a break or by terminating.
struct Flow {
  bool arrives = false;  // At the block that follows it.
  uint8_t exits = 0;     // The flags that lanes may have set.
};

// A run of blocks at one level of nesting, up to but without `stop`.
struct Sequence {
  SpirvId stop = 0;
  Scope scope;
  Flow flow;
  unsigned open_guards = 0;
};

class Inliner {
 public:
  explicit Inliner(Context& context) : c(context), b(context.b), blocks_(context) {}

  void call(SpirvId function, std::optional<Instruction> instruction);

 private:
  // What to make of a sequence's first block.
  enum class Start : uint8_t { kMayJump, kEntered, kLoopHeader };

  Flow sequence(SpirvId label, SpirvId stop, Scope scope, Start start = Start::kMayJump);
  std::optional<SpirvId> block(SpirvId label, Sequence& s, bool loop_is_open);
  std::optional<SpirvId> conditional(SpirvId label, const Ending& ending, Sequence& s);
  std::optional<SpirvId> resume(Flow inner, SpirvId merge, Sequence& s);
  void close_guards(Sequence& s);
  uint8_t jump(SpirvId label, const Scope& scope);
  uint8_t return_(Instruction in, const Scope& scope);
  Flow loop(SpirvId header, Instruction merge, const Scope& outer);
  Flow switch_(SpirvId label, Instruction in, SpirvId merge, Scope scope);
  uint8_t cases_from(Case* first, const Scope& scope);
  ir::Variable new_flag();

  Context& c;
  ir::Builder& b;
  Blocks blocks_;
  uint32_t depth_ = 0;
};

ir::Variable Inliner::new_flag() {
  const ir::Variable flag = b.variable(1);
  b.store(flag, b.boolean(false));
  return flag;
}

void Inliner::call(SpirvId function, std::optional<Instruction> instruction) {
  Instruction in = c.module.definition(function, Op::OpFunction).next();
  for (uint32_t argument = 4; in.op() != Op::OpLabel; in = in.next()) {
    if (in.op() == Op::OpFunctionEnd) invalid("function %{} has no body", function);
    if (in.op() != Op::OpFunctionParameter) continue;
    if (!instruction) invalid("the entry point has parameters");
    c.charge(1);
    c.define_as(in, (*instruction)[argument++]);
  }
  const uint32_t line = b.line;
  Call call{.instruction = instruction, .depth = depth_ + 1};
  sequence(in[1], 0, {&call});
  if (!instruction) return;

  b.line = line;
  const Type& result = c.type((*instruction)[1]);
  if (call.result_variables)
    c.define(*instruction, c.load_variables(*call.result_variables, result));
  if (!c.is_defined((*instruction)[2])) {
    // It never returns.
    c.define(*instruction, c.generate_for(result, [&](const Type& t) { return b.undef(t.bits); }));
  }
}

Flow Inliner::sequence(SpirvId label, SpirvId stop, Scope scope, Start start) {
  if (++depth_ > kMaxNesting) refuse("control flow and calls nested over {} deep", kMaxNesting);
  Sequence s{stop, scope};
  std::optional<SpirvId> next = label;
  if (start != Start::kMayJump) next = block(label, s, start == Start::kLoopHeader);
  for (uint32_t blocks = 0; next && *next != stop && !scope.is_jump(*next); ++blocks) {
    if (blocks == c.module.block_count())
      invalid("a cycle of blocks that is not a structured loop");
    next = block(*next, s, false);
  }
  if (next == stop) {
    s.flow.arrives = true;
  } else if (next) {
    s.flow.exits |= jump(*next, scope);
  }
  close_guards(s);
  --depth_;
  return s.flow;
}

// Translates a block, with the construct that it heads. Returns where lanes go next, if any do.
std::optional<SpirvId> Inliner::block(SpirvId label, Sequence& s, bool loop_is_open) {
  const Ending ending = ending_of(c, label);
  const Instruction last = ending.terminator;
  if (!s.scope.call->returned && (ending.merge || last.op() == Op::OpBranchConditional)) {
    s.scope.call->returned = new_flag();
  }
  if (ending.is_loop_header() && !loop_is_open) {
    return resume(loop(label, *ending.merge, s.scope), (*ending.merge)[1], s);
  }
  for (Instruction in = c.module.definition(label).next(); !is_terminator(in.op());
       in = in.next()) {
    in.op() == Op::OpFunctionCall ? call(in[3], in) : blocks_.translate(in);
  }
  b.precise = false;
  switch (last.op()) {
    case Op::OpBranch: blocks_.store_phis(label, last[1]); return last[1];
    case Op::OpBranchConditional: return conditional(label, ending, s);
    case Op::OpSwitch:
      if (!ending.merge) invalid("OpSwitch without OpSelectionMerge");
      return resume(switch_(label, last, (*ending.merge)[1], s.scope), (*ending.merge)[1], s);
    case Op::OpReturn:
    case Op::OpReturnValue: s.flow.exits |= return_(last, s.scope); return std::nullopt;
    case Op::OpUnreachable: return std::nullopt;
    default:
      if (c.info.stage != isa::Stage::kFragment) invalid("discard outside a fragment shader");
      b.emit(IrOp::kTerminate, 0, {b.boolean(true)}, 0, 0);
      return std::nullopt;
  }
}

std::optional<SpirvId> Inliner::conditional(SpirvId label, const Ending& ending, Sequence& s) {
  Value condition = c.condition(ending.terminator[1]);
  SpirvId then_label = ending.terminator[2];
  SpirvId else_label = ending.terminator[3];
  blocks_.store_phis(label, then_label);
  blocks_.store_phis(label, else_label);

  // Without a merge block, the other target carries on after a jump.
  const auto jumps = [&](SpirvId target) { return target != s.stop && s.scope.is_jump(target); };
  SpirvId merge = s.stop;
  if (ending.merge && !ending.is_loop_header()) {
    merge = (*ending.merge)[1];
  } else if (jumps(then_label) || then_label == else_label) {
    merge = else_label;
  } else if (jumps(else_label)) {
    merge = then_label;
  }

  const std::optional<uint64_t> known = b.shader().constant(condition);
  if (known || then_label == else_label) {
    return resume(sequence(known == 0 ? else_label : then_label, merge, s.scope), merge, s);
  }
  if (then_label == merge) {
    std::swap(then_label, else_label);
    condition = b.alu(IrOp::kNot, condition);
  }
  if (s.scope.loop != nullptr && then_label == s.scope.loop->merge && else_label == merge) {
    s.scope.loop->reaches_merge = true;
    b.break_if(condition);
    return merge;
  }

  b.begin_if(condition);
  const Flow then_flow = sequence(then_label, merge, s.scope);
  b.begin_else();
  const Flow else_flow = sequence(else_label, merge, s.scope);
  const bool only_else_carries_on =
      !then_flow.arrives && then_flow.exits != 0 && else_flow.arrives && else_flow.exits == 0;
  if (only_else_carries_on && s.open_guards < kMaxOpenGuards) {
    ++s.open_guards;
    s.flow.exits |= then_flow.exits;
    return merge;
  }
  b.end_if();
  return resume({then_flow.arrives || else_flow.arrives,
                 static_cast<uint8_t>(then_flow.exits | else_flow.exits)},
                merge, s);
}

// Carries on after a construct, without the lanes that jumped out of it.
std::optional<SpirvId> Inliner::resume(Flow inner, SpirvId merge, Sequence& s) {
  s.flow.exits |= inner.exits;
  if (!inner.arrives) return std::nullopt;
  if (inner.exits == 0 || merge == s.stop) return merge;
  close_guards(s);
  Value left = b.boolean(false);
  const auto add = [&](ir::Variable flag) { left = b.alu(IrOp::kOr, left, b.load(flag)); };
  if ((s.flow.exits & kReturn) != 0) add(s.scope.call->returned);
  if ((s.flow.exits & kContinue) != 0) add(s.scope.loop->continued);
  if ((s.flow.exits & kLeaveCase) != 0) add(s.scope.switch_->left);
  b.begin_if(b.alu(IrOp::kNot, left));
  s.open_guards = 1;
  return merge;
}

void Inliner::close_guards(Sequence& s) {
  for (; s.open_guards > 0; --s.open_guards) b.end_if();
}

uint8_t Inliner::jump(SpirvId label, const Scope& scope) {
  const Value yes = b.boolean(true);
  if (scope.loop != nullptr && label == scope.loop->merge) {
    scope.loop->reaches_merge = true;
    b.break_if(yes);
    return 0;
  }
  if (scope.leaves_loop_body(label)) {
    b.store(scope.loop->continued, yes);
    return kContinue;
  }
  Switch& construct = *scope.switch_;
  b.store(construct.left, yes);
  if (label == construct.merge) {
    construct.reaches_merge = true;
  } else {
    b.store(construct.falls, yes);
    construct.fell_to = construct.find(label);
  }
  return kLeaveCase;
}

uint8_t Inliner::return_(Instruction in, const Scope& scope) {
  Call& call = *scope.call;
  const bool is_last = depth_ == call.depth;
  if (in.op() == Op::OpReturnValue && call.instruction) {
    const Type& type = c.type((*call.instruction)[1]);
    if (is_last && !call.result_variables) {
      c.define_as(*call.instruction, in[1]);
    } else {
      if (!call.result_variables) call.result_variables = c.new_variables(type);
      c.store_variables(*call.result_variables, type, c.data(in[1]));
    }
  }
  if (is_last) return 0;
  b.store(call.returned, b.boolean(true));
  if (scope.loop == nullptr) return kReturn;
  scope.loop->returns = true;
  b.break_if(b.boolean(true));
  return 0;
}

Flow Inliner::loop(SpirvId header, Instruction merge, const Scope& outer) {
  const auto hinted = [&](spv::LoopControlMask hint) { return (merge[3] & uint32_t(hint)) != 0; };
  b.begin_loop((hinted(spv::LoopControlMask::Unroll) ? ir::kUnroll : 0) |
               (hinted(spv::LoopControlMask::DontUnroll) ? ir::kDontUnroll : 0));
  if (++c.loop_depth > kMaxLoopNesting)
    refuse("loops nested past the limit of {}, with those of callers", kMaxLoopNesting);
  Loop construct{.merge = merge[1], .continue_target = merge[2], .continued = new_flag()};
  const Scope scope{outer.call, &construct};
  const Flow body = sequence(header, merge[2], scope, Start::kLoopHeader);
  if (!body.arrives && body.exits == 0) {
    b.break_if(b.boolean(true));
  } else if (merge[2] != header) {
    construct.continue_target = header;
    b.store(construct.continued, b.boolean(false));
    sequence(merge[2], header, scope);
  }
  --c.loop_depth;
  b.end_loop();

  if (!construct.returns) return {construct.reaches_merge};
  if (outer.loop == nullptr) return {construct.reaches_merge, kReturn};
  outer.loop->returns = true;
  b.break_if(b.load(outer.call->returned));
  return {construct.reaches_merge};
}

// One `if` after another, a case each.
Flow Inliner::switch_(SpirvId label, Instruction in, SpirvId merge, Scope scope) {
  Switch construct{.merge = merge, .left = b.variable(1), .falls = new_flag()};
  read_cases(c, in, construct);
  for (const Case& target : construct.cases) blocks_.store_phis(label, target.label);
  scope.switch_ = &construct;
  uint8_t exits = 0;
  for (const SpirvId next : order_cases(c, in, scope))
    exits |= cases_from(construct.find(next), scope);
  return {construct.reaches_merge, static_cast<uint8_t>(exits & ~kLeaveCase)};
}

// Translates a case, unless that is done, and those that it falls through to.
uint8_t Inliner::cases_from(Case* first, const Scope& scope) {
  Switch& construct = *scope.switch_;
  uint8_t exits = 0;
  for (Case* next = first; next != nullptr; next = std::exchange(construct.fell_to, nullptr)) {
    if (next->done && next != first) invalid("a case falls through to an earlier one");
    if (std::exchange(next->done, true)) break;
    Value enters = matches(b, construct, *next);
    if (next != first) enters = b.alu(IrOp::kOr, enters, b.load(construct.falls));
    const std::optional<uint64_t> known = b.shader().constant(enters);
    if (known == 0) break;
    if (next->label == construct.merge) {
      construct.reaches_merge = true;
      break;
    }
    if (!known) b.begin_if(enters);
    b.store(construct.left, b.boolean(false));
    b.store(construct.falls, b.boolean(false));
    const Start start = scope.leaves_loop_body(next->label) ? Start::kMayJump : Start::kEntered;
    const Flow flow = sequence(next->label, construct.merge, scope, start);
    if (!known) b.end_if();
    construct.reaches_merge |= flow.arrives;
    exits |= flow.exits;
  }
  return exits;
}

}  // namespace

void inline_entry_function(Context& c) {
  try {
    Inliner(c).call(c.entry.function, std::nullopt);
  } catch (const Error& error) {
    if (c.b.line == 0) throw;
    throw Error(error.kind(), fmt::format("line {}: {}", c.b.line, error.what()));
  }
}

}  // namespace lockstep::compiler::frontend
