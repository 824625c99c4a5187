#include "compiler/gcn/select/selector.h"

#include <utility>

#include "compiler/gcn/lower.h"
#include "compiler/gcn/select/subjects.h"

namespace lockstep::compiler::gcn {

using enum Opcode;
using ir::Op;

void Selector::find_breaks() {
  std::vector<Value> open;
  for (Value at(0); at.index < shader.size(); ++at.index) {
    const Op op = shader.op(at);
    if (op == Op::kIf || op == Op::kLoop) open.push_back(at);
    if (op == Op::kEndIf || op == Op::kEndLoop) open.pop_back();
    if (op != Op::kBreak) continue;
    facts_[at.index].is_in_if = shader.op(open.back()) == Op::kIf;
    for (auto outer = open.rbegin();
         shader.op(*outer) == Op::kIf && !facts_[outer->index].holds_break; ++outer) {
      facts_[outer->index].holds_break = true;
    }
  }
}

void Selector::branch(Opcode opcode) {
  emit(b, opcode, {}, {}).flags = mir::Instruction::kTerminator;
}

void Selector::branch_on(Value condition, bool when) {
  if (shader.constant(condition) == when) return branch(s_branch);
  const ScalarCondition test = booleans_.scalar_condition(condition);
  emit(b, when != test.inverted ? s_cbranch_scc1 : s_cbranch_scc0, {}, {test.a, test.b})
      .set_fields(Fields{.inner = test.compare})
      .flags = mir::Instruction::kTerminator;
}

void Selector::write_exec(Opcode opcode, const Operand& a, const Operand& second, bool exits) {
  const std::array uses{a, second};
  b.emit(static_cast<uint16_t>(opcode), {}, {uses.data(), is_present(second) ? 2U : 1U})
      .set_fields(Fields{.writes_exec = true, .exits_if_zero = exits})
      .flags = mir::Instruction::kBarrier;
}

Operand Selector::save_exec(Opcode opcode, const Operand& source) {
  const Operand saved = b.temp(sgprs(8));
  emit(b, opcode, {saved}, {source}).flags = mir::Instruction::kBarrier;
  return saved;
}

// If only its phis' copies would fill the else, they are made for all lanes before the if.
void Selector::preset_phis(Value marker) {
  const Value middle = partner(marker);
  const Value end = partner(middle);
  for (Value at = ir::result(middle, 1); at != end; ++at.index) {
    if (!ir::is_ubiquitous(shader.op(at))) return;
  }
  for (unsigned p = ir::count_phis(shader, end); p > 0; --p) {
    const Value operand = shader.operand(ir::result(end, p), 1);
    if (shader.bits(operand) != 32 || !v_.is_scalar(operand) || shader.op(operand) == Op::kUndef)
      continue;
    constructs_.back().presets.emplace_back(operand, b.copy(vgprs(4), v_.get(operand)));
  }
}

void Selector::begin_if(const mir::Flow& flow) {
  if (!flow.masked) return branch_on(flow.condition, false);
  constructs_.emplace_back();
  preset_phis(flow.marker);
  const bool negated = shader.op(flow.condition) == Op::kNot;
  const Operand condition = negated ? v_.get(flow.condition, 0) : v_.get(flow.condition);
  Operand mask = save_exec(negated ? s_andn1_saveexec_b64 : s_and_saveexec_b64, condition);
  if (facts_[flow.marker.index].holds_break) mask = e_.scalar(s_xor_b64, mask, kExec);
  constructs_.back().mask = mask;
  branch(s_cbranch_execz);
}

void Selector::begin_else(const mir::Flow& flow) {
  if (!flow.masked) return branch(s_branch);
  Construct& construct = constructs_.back();
  presets_ = std::move(construct.presets);
  if (facts_[flow.marker.index].holds_break) {
    construct.mask = save_exec(s_andn2_saveexec_b64, construct.mask);
  } else {
    write_exec(s_andn2_b64, construct.mask, kExec);
  }
  branch(s_cbranch_execz);
}

void Selector::end_if(const mir::Flow& flow) {
  if (flow.masked) {
    const Operand mask = constructs_.back().mask;
    constructs_.pop_back();
    if (facts_[flow.marker.index].holds_break) {
      write_exec(s_or_b64, kExec, mask);
    } else {
      write_exec(s_mov_b64, mask);
    }
  }
  if (flow.may_lose_lanes) branch(s_cbranch_execz);
}

void Selector::begin_loop(const mir::Flow& flow) {
  if (flow.masked) constructs_.push_back({e_.scalar(s_mov_b64, kExec)});
}

void Selector::emit_break(const mir::Flow& flow) {
  // If all lanes leave and nothing has to be rejoined, EXEC is restored straight away.
  const bool takes_all = !shader[flow.condition].divergent() && !facts_[flow.marker.index].is_in_if;
  if (!flow.masked || takes_all) return branch_on(flow.condition, true);
  if (shader.constant(flow.condition) == 1) {
    write_exec(s_mov_b64, kNoLanes);
    return branch(s_branch);
  }
  const bool negated = shader.op(flow.condition) == Op::kNot;
  write_exec(negated ? s_and_b64 : s_andn2_b64, kExec,
             negated ? v_.get(flow.condition, 0) : v_.get(flow.condition));
  branch(s_cbranch_execz);
}

void Selector::end_loop(const mir::Flow& /*flow*/) { branch(s_branch); }

void Selector::after_loop(const mir::Flow& flow) {
  if (!flow.masked) return;
  write_exec(s_mov_b64, constructs_.back().mask);
  constructs_.pop_back();
}

// A wave without live lanes ends at once, so that no code runs with an empty EXEC unawares.
void Selector::select_discard(Value at) {
  const bool terminates = shader.op(at) == Op::kTerminate;
  const Operand condition = v_.get(at, 0);
  if (is_present(inputs_.live)) {
    const Operand leaving = constructs_.empty() ? condition : e_.mask(s_and_b64, condition, kExec);
    emit(b, s_andn2_b64, {inputs_.live.update()}, {inputs_.live, leaving})
        .set_fields(Fields{.exits_if_zero = true})
        .flags = mir::Instruction::kBarrier;
  }
  if (terminates) write_exec(s_andn2_b64, kExec, condition, !is_present(inputs_.live));
}

// Nothing may move across it, since what lies between two readings is being timed.
void Selector::select_clock(Value at) {
  constexpr hw::HwReg kCycles{hw::HwReg::kShaderCycles, 0, hw::HwReg::kShaderCyclesBits};
  const bool is_short = e_.model.has_cycle_register;
  const Operand time = b.temp(sgprs(is_short ? 4 : 8));
  emit(b, is_short ? s_getreg_b32 : s_memtime, {time}, {})
      .set_fields(Fields{.imm = is_short ? kCycles.pack() : 0})
      .flags = mir::Instruction::kBarrier;
  std::array words{time, Operand::constant(0)};
  if (!is_short) b.split(time, sgprs(4), words);
  bind(at, words[0]);
  bind(ir::result(at, 1), words[1]);
}

Selector::Selector(const ir::Shader& shader, const StageContext& context, mir::Program& program,
                   const mir::Target& target)
    : mir::Selector(shader, program, target),
      e_(b, hw::model(context.target)),
      v_(*this, e_, context),
      booleans_(v_, e_),
      memory_(v_, e_),
      inputs_(v_, e_, memory_, interface),
      outputs_(v_, e_, interface.launch),
      facts_(shader.size()) {
  interface.launch.user_words = to_words(memory_.user_items);
  interface.private_bytes = memory_.private_bytes();
  find_breaks();
}

void Selector::select(Value at) {
  const ir::Instruction& instruction = shader[at];
  const Op op = instruction.op;
  v_.advance(at);
  if (ir::has(op, ir::kArithmetic)) return bind(at, select_alu(v_, e_, booleans_, at));
  if (info(op).immediate == ir::ImmediateKind::kMemory) return memory_.select_memory(at);
  if (info(op).immediate == ir::ImmediateKind::kImage) return select_image(v_, memory_, at);
  if (ir::has(op, ir::kCrossLane | ir::kQuad)) return select_subgroup(v_, e_, at);
  switch (op) {
    case Op::kDescriptor: return memory_.select_descriptor(at);
    case Op::kBarrier: return memory_.select_barrier(at);
    case Op::kSystem: return bind(at, inputs_.select_system(instruction.as<ir::System>()));
    case Op::kLoadInput:
    case Op::kInterpolate: return bind(at, inputs_.select_input(at));
    case Op::kBarycentric: return inputs_.select_barycentric(at);
    case Op::kStoreOutput: return outputs_.store(instruction.as<ir::Slot>(), shader.operand(at, 0));
    case Op::kDemote:
    case Op::kTerminate: return select_discard(at);
    case Op::kIsHelper: return bind(at, e_.mask(Opcode::s_not_b64, inputs_.live));
    case Op::kClock: return select_clock(at);
    case Op::kLaunchVector:
    case Op::kLaunchScalar: return bind(at, inputs_.select_launch_word(at));
    case Op::kEmitVertex:
    case Op::kEndPrimitive: return outputs_.select_emission(at);
    case Op::kTargetEffect:
      if (instruction.as<TargetOp>() == TargetOp::kFetchAttributes)
        return inputs_.fetch_attributes();
      if (is_present(inputs_.live)) write_exec(Opcode::s_mov_b64, std::exchange(inputs_.live, {}));
      return;
    case Op::kTargetPure: return bind(at, select_target_op(v_, e_, booleans_, at));
    default: internal_error("gcn cannot select {}", info(op).name);
  }
}

mir::ValueClass Selector::phi_class(Value phi) {
  const unsigned bits = shader.bits(phi);
  // A uniform one is copied whole: merging by lane would leave a false one with bits set.
  if (bits == 1) return shader[phi].divergent() ? kLaneMask : sgprs(8);
  return v_.expects_vgpr(phi) ? vgprs(bits / 8) : sgprs(bits / 8);
}

Operand Selector::phi_operand(Value operand, mir::ValueClass type) {
  if (!presets_.empty() && presets_.back().first == operand && type.file == kVgprs) {
    const Operand preset = presets_.back().second;
    presets_.pop_back();
    return preset;
  }
  const Operand source = v_.get(operand);
  if (type.file == kSgprs) return e_.to_scalar(source);
  return type.bytes == 2 ? e_.to_vgpr(source) : source;
}

}  // namespace lockstep::compiler::gcn
