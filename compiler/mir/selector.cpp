#include "compiler/mir/selector.h"

#include <algorithm>

#include "support/error.h"

namespace lockstep::compiler::mir {
namespace {

ir::Value nth_phi(ir::Value marker, unsigned n) { return ir::Value(marker.index + 1 + n); }

bool same_value(const Operand& a, const Operand& b) {
  return a.is_value() && b.is_value() && a.bits == b.bits && a.offset == b.offset;
}

}  // namespace

Selector::Selector(const ir::Shader& shader, Program& program, const Target& target)
    : shader(shader),
      program(program),
      b(program, nullptr),
      use_counts(ir::count_uses(shader)),
      target_(target),
      bindings_(shader.size()),
      partners_(ir::match_markers(shader)) {
  program.values.reserve(shader.size() * 2);
}

void Selector::run() {
  start_block();
  begin_program();
  for (uint32_t index = 0; index < shader.size(); ++index) {
    const ir::Value at(index);
    if (shader[at].line != 0) b.line = shader[at].line;
    switch (shader.op(at)) {
      case ir::Op::kConst:
      case ir::Op::kUndef:
      case ir::Op::kResult:
      case ir::Op::kPhi: break;
      case ir::Op::kIf: open_if(at); break;
      case ir::Op::kElse: open_else(at); break;
      case ir::Op::kEndIf: close_if(at); break;
      case ir::Op::kLoop: open_loop(at); break;
      case ir::Op::kBreak: leave_loop(at); break;
      case ir::Op::kEndLoop: close_loop(at); break;
      default: select(at);
    }
  }
  end_program();
}

BlockId Selector::start_block() {
  const BlockId block = program.add_block();
  program[block].loop = loop_;
  b.out = &program[block].instructions;
  return block;
}

void Selector::link(BlockId from, BlockId to) {
  program.add_edge(kLogical, from, to);
  program.add_edge(kPhysical, from, to);
}

void Selector::branch(BlockId from, BlockId to) {
  program.add_edge(kPhysical, from, to);
  program[from].target = to;
}

void Selector::land_skips(Construct& construct) {
  for (const BlockId from : construct.skips) branch(from, current_block());
  construct.skips.clear();
}

void Selector::skip_to_enclosing() { open_.back().skips.push_back(current_block()); }

void Selector::record_exit(Construct& construct, ir::Value marker) {
  const unsigned phis = ir::count_phis(shader, marker);
  for (unsigned n = 0; n < phis; ++n) {
    const ir::Value phi = nth_phi(marker, n);
    const ir::Value operand = shader.operand(phi, construct.exits.size());
    const ValueClass type = phi_class(phi);
    construct.inputs.push_back(shader.op(operand) == ir::Op::kUndef ? Operand::undefined(type.bytes)
                                                                    : phi_operand(operand, type));
  }
  construct.exits.push_back(current_block());
}

// Gives the block just started its logical edges and its phis.
void Selector::start_merge(const Construct& construct, ir::Value marker, bool reconverges) {
  const BlockId merge = current_block();
  for (const BlockId exit : construct.exits) program.add_edge(kLogical, exit, merge);
  if (reconverges) program[merge].fork = construct.opener;

  const unsigned phis = ir::count_phis(shader, marker);
  std::vector<Operand> inputs(construct.exits.size());
  for (unsigned n = 0; n < phis; ++n) {
    const ir::Value phi = nth_phi(marker, n);
    const ValueClass type = phi_class(phi);
    for (size_t edge = 0; edge < inputs.size(); ++edge) {
      inputs[edge] = construct.inputs[edge * phis + n];
    }
    const auto is_first = [&](const Operand& input) { return same_value(input, inputs[0]); };
    const bool follows_lanes = !reconverges || target_.files[type.file].divided_by_lane;
    if (follows_lanes && !inputs.empty() && std::all_of(inputs.begin(), inputs.end(), is_first) &&
        program[inputs[0].value()].type == type) {
      bind(phi, inputs[0]);
      continue;
    }
    bind(phi, b.temp(type));
    b.emit(kPhi, {&bound(phi), 1}, inputs);
  }
}

void Selector::open_if(ir::Value at) {
  const Flow flow{.marker = at, .condition = shader.operand(at, 0), .masked = is_masked(at)};
  begin_if(flow);
  const BlockId opener = current_block();
  open_.push_back({.flow = flow, .opener = opener});
  link(opener, start_block());
}

void Selector::open_else(ir::Value at) {
  Construct& construct = open_.back();
  record_exit(construct, partner(at));
  const BlockId then_end = current_block();
  if (construct.flow.masked) {
    const BlockId flip = start_block();
    branch(construct.opener, flip);
    land_skips(construct);
    program.add_edge(kPhysical, then_end, flip);
    begin_else(construct.flow);
    construct.skips.push_back(flip);
    program.add_edge(kPhysical, flip, start_block());
  } else {
    begin_else(construct.flow);
    construct.skips.push_back(then_end);
    branch(construct.opener, start_block());
  }
  program.add_edge(kLogical, construct.opener, current_block());
}

void Selector::close_if(ir::Value at) {
  record_exit(open_.back(), at);
  Construct construct = std::move(open_.back());
  open_.pop_back();

  const BlockId else_end = current_block();
  const BlockId join = start_block();
  land_skips(construct);
  program.add_edge(kPhysical, else_end, join);
  if (!construct.flow.masked && !construct.flow.may_lose_lanes) {
    start_merge(construct, at, false);
    end_if(construct.flow);
    return;
  }
  end_if(construct.flow);
  if (construct.flow.may_lose_lanes) {
    skip_to_enclosing();
    if (shader.op(open_.back().flow.marker) == ir::Op::kIf) open_.back().flow.may_lose_lanes = true;
  }
  program.add_edge(kPhysical, join, start_block());
  start_merge(construct, at, true);
}

void Selector::open_loop(ir::Value at) {
  Construct entry;
  record_exit(entry, at);
  const Flow flow{.marker = at, .masked = is_masked(at)};
  begin_loop(flow);
  const BlockId opener = current_block();
  open_.push_back({.flow = flow, .opener = opener});

  const BlockId header = start_block();
  link(opener, header);
  program[header].outer = loop_;
  program[header].loop = loop_ = header;
  for (unsigned n = 0; n < entry.inputs.size(); ++n) {
    const ir::Value phi = nth_phi(at, n);
    bind(phi, b.temp(phi_class(phi)));
    b.emit(kPhi, {bound(phi)}, {entry.inputs[n], Operand()});
  }
}

void Selector::leave_loop(ir::Value at) {
  Construct& loop = *std::find_if(open_.rbegin(), open_.rend(), [&](const Construct& construct) {
    return shader.op(construct.flow.marker) == ir::Op::kLoop;
  });
  record_exit(loop, partner(at));
  const Flow flow{.marker = at, .condition = shader.operand(at, 0), .masked = loop.flow.masked};
  const BlockId before = current_block();
  if (flow.masked) {
    program.add_edge(kPhysical, before, start_block());
    skip_to_enclosing();
    if (&open_.back() != &loop) open_.back().flow.may_lose_lanes = true;
  } else {
    loop.skips.push_back(before);
  }
  emit_break(flow);
  const BlockId branching = current_block();
  const BlockId after = start_block();
  program.add_edge(kLogical, before, after);
  program.add_edge(kPhysical, branching, after);
}

void Selector::close_loop(ir::Value at) {
  Construct construct = std::move(open_.back());
  open_.pop_back();
  const BlockId header = loop_;
  Construct back_edge{.exits = {construct.opener}};
  record_exit(back_edge, construct.flow.marker);
  for (size_t n = 0; n < back_edge.inputs.size(); ++n) {
    program[header].instructions[n].use(1) = back_edge.inputs[n];
  }
  end_loop(construct.flow);
  const BlockId latch = current_block();
  program.add_edge(kLogical, latch, header);
  branch(latch, header);
  program[header].latch = latch;
  loop_ = program[header].outer;

  const BlockId done = start_block();
  land_skips(construct);
  if (construct.flow.masked) {
    after_loop(construct.flow);
    program.add_edge(kPhysical, done, start_block());
    start_merge(construct, at, true);
  } else {
    start_merge(construct, at, false);
    after_loop(construct.flow);
  }
}

}  // namespace lockstep::compiler::mir
