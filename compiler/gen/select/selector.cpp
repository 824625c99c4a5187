#include "compiler/gen/select/selector.h"

#include "compiler/gen/select/subjects.h"
#include "compiler/gen/stage_io.h"
#include "support/bits.h"

namespace lockstep::compiler::gen {

using isa::gen::ComputeState;

// A uniform `if` with a divergent break inside needs an endif, to pass on when no lane is left.
void Selector::find_masked_constructs() {
  masked_.resize(shader.size());
  std::vector<Value> open;
  for (Value at(0); at.index < shader.size(); ++at.index) {
    const Op op = shader.op(at);
    if (op == Op::kIf || op == Op::kLoop) {
      masked_[at.index] = shader[at].divergent();
      open.push_back(at);
    } else if (op == Op::kEndIf || op == Op::kEndLoop) {
      open.pop_back();
    } else if (op == Op::kBreak && shader[partner(at)].divergent()) {
      for (size_t n = open.size() - 1; shader.op(open[n]) == Op::kIf; --n)
        masked_[open[n].index] = true;
    }
  }
}

mir::ValueClass Selector::phi_class(Value phi) {
  return value_class(shader.bits(phi), v_.channels_of(phi).exec_size);
}

Operand Selector::phi_operand(Value operand, mir::ValueClass type) {
  const unsigned bits = shader.bits(operand);
  const std::optional<uint64_t> constant = shader.constant(operand);
  if (constant && (bits < 64 || *constant == 0)) {
    const uint32_t word = bits == 1 ? 0 - *constant : bits == 16 ? *constant * 0x10001 : *constant;
    return Operand::constant(word, type.bytes);
  }
  return v_.lanes(operand, type.layout == mir::Layout::kUniform ? kOneChannel : v_.all_channels());
}

void Selector::open_scope() {
  v_.open_scope();
  flags_.forget();
}

void Selector::close_scope() {
  v_.close_scope();
  flags_.forget();
}

void Selector::branch(Opcode opcode, const Fields& fields) {
  emit(b, opcode, fields).flags |= mir::Instruction::kTerminator | mir::Instruction::kBarrier;
}

void Selector::begin_if(const mir::Flow& flow) {
  if (flow.masked) {
    branch(Opcode::kIf, v_.all_channels().where(flags_.flag_of(flow.condition, v_.all_channels())));
  } else {
    branch(Opcode::kJmpi, kOneChannel.where(!flags_.flag_of(flow.condition, kOneChannel)));
  }
  open_scope();
}

void Selector::begin_else(const mir::Flow& flow) {
  branch(flow.masked ? Opcode::kElse : Opcode::kJmpi,
         flow.masked ? v_.all_channels() : kOneChannel);
  close_scope();
  open_scope();
}

void Selector::end_if(const mir::Flow& flow) {
  close_scope();
  if (flow.may_lose_lanes) return branch(Opcode::kEndif, v_.all_channels());
  if (flow.masked) emit(b, Opcode::kEndif, v_.all_channels()).flags |= mir::Instruction::kBarrier;
}

void Selector::begin_loop(const mir::Flow& /*flow*/) { open_scope(); }

void Selector::emit_break(const mir::Flow& flow) {
  Fields fields = flow.masked ? v_.all_channels() : kOneChannel;
  if (shader.constant(flow.condition) != 1)
    fields = fields.where(flags_.flag_of(flow.condition, fields));
  branch(flow.masked ? Opcode::kBreak : Opcode::kJmpi, fields);
}

void Selector::end_loop(const mir::Flow& flow) {
  branch(flow.masked ? Opcode::kWhile : Opcode::kJmpi,
         flow.masked ? v_.all_channels() : kOneChannel);
  close_scope();
}

void Selector::after_loop(const mir::Flow& /*flow*/) {}

void Selector::begin_program() {
  switch (shader.info.stage) {
    case isa::Stage::kCompute: v_.result.state = ComputeState{}; break;
    case isa::Stage::kFragment:
      inputs_.begin_fragment();
      outputs_.reserve_render_targets();
      flags_.track_pixels();
      break;
    default: v_.result.state = start_vertex_state(shader.info, v_.context); break;
  }
  alu_.set_float_controls();
  if (ir::contains(shader, Op::kLoadPrivate) || ir::contains(shader, Op::kStorePrivate)) {
    memory_.begin_private_memory();
  }
}

Selector::Selector(const ir::Shader& shader, const StageContext& context, const Target& target,
                   unsigned simd, unsigned constant_registers, mir::Program& code, Program& result)
    : mir::Selector(shader, code, target),
      payload_(code, result, constant_registers),
      v_(*this, context, simd, payload_, result),
      flags_(v_),
      alu_(v_, flags_),
      messages_(v_),
      memory_(v_, flags_, messages_),
      images_(v_, flags_, messages_),
      inputs_(v_),
      outputs_(v_, flags_, messages_) {
  v_.compute_deferred = [this](Value value) { return compute_deferred(value); };
  find_masked_constructs();
}

void Selector::select(Value at) {
  const ir::Instruction& instruction = shader[at];
  if (ir::has(instruction.op, ir::kArithmetic)) {
    if (bound(at).kind != Operand::kNone || flags_.is_deferred(at)) return;
    if (!v_.context.options.debug.no_opt &&
        (select_vector(v_, alu_, at) || select_blend(v_, alu_, at)))
      return;
    bind(at, alu_.arithmetic(at));
    return alu_.note_producer(at);
  }
  if (ir::has(instruction.op, ir::kCrossLane | ir::kQuad)) return select_cross_lane(v_, flags_, at);
  switch (instruction.op) {
    case Op::kDescriptor:
    case Op::kSystem:
    case Op::kBarycentric: return;
    case Op::kLoadPush:
    case Op::kLoadUniform: return memory_.load_constants(at);
    case Op::kBufferSize: return bind(at, images_.buffer_size(at));
    case Op::kBarrier: return memory_.barrier(at);
    case Op::kSample:
    case Op::kGather:
    case Op::kQueryLod: return images_.sample(at);
    case Op::kFetch: return images_.fetch(at);
    case Op::kImageSize:
    case Op::kImageLevels:
    case Op::kImageSamples: return images_.query(at);
    case Op::kImageLoad:
    case Op::kImageStore:
    case Op::kImageAtomic:
      if (shader.op(at) == Op::kImageAtomic && shader[at].results != 1)
        unsupported("64-bit image atomics");
      return images_.access_image(at);
    case Op::kLoadInput: {
      const auto slot = instruction.as<ir::Slot>();
      const bool is_vertex = shader.info.stage == isa::Stage::kVertex;
      return bind(at,
                  is_vertex ? inputs_.vertex_input(slot) : inputs_.flat_value(inputs_.plane(slot)));
    }
    case Op::kInterpolate: bind(at, inputs_.interpolate(at)); return alu_.note_producer(at);
    case Op::kStoreOutput: return outputs_.store(instruction.as<ir::Slot>(), shader.operand(at, 0));
    case Op::kDemote:
    case Op::kTerminate: return flags_.discard(at);
    case Op::kClock: return read_clock(at);
    case Op::kLaunchVector:
    case Op::kLaunchScalar: return bind(at, inputs_.launch_word(at));
    case Op::kIsHelper:
    case Op::kTargetEffect: {
      if (instruction.immediate != kIsTerminated) return outputs_.access_urb(at);
      const Flag absent{instruction.op == Op::kIsHelper ? kLiveFlag : kRunningFlag, true};
      return bind(at, v_.compute(Opcode::kSel, v_.all_channels().where(absent), Type::kUD,
                                 {ud(v_.literal(low_bits(32), 4)), ud(0U)}));
    }
    default:
      if (ir::info(instruction.op).immediate == ir::ImmediateKind::kMemory)
        return memory_.access_memory(at);
      internal_error("Gen has no instruction for {}", ir::info(instruction.op).name);
  }
}

// One instruction reads both words, lest the low one carry between them. Nothing may move across
// it.
void Selector::read_clock(Value at) {
  const Operand timestamp = typed(arf(isa::gen::Arf::kTimestamp), Type::kUD);
  const Fields words = Fields::unmasked(4);
  const Operand time = v_.temp(32, words);
  emit(b, Opcode::kMov, words, ud(time), {timestamp}).flags |= mir::Instruction::kBarrier;
  bind(at, time.slice(0, 4));
  bind(ir::result(at, 1), time.slice(4, 4));
}

void Selector::end_program() {
  outputs_.end_program();
  inputs_.lay_out_payload();
}

Operand Selector::compute_deferred(Value value) {
  if (shader.op(value) == Op::kSystem) return inputs_.system_value(shader[value].as<ir::System>());
  if (shader.op(shader.producer(value)) == Op::kBarycentric)
    return inputs_.barycentric_weight(value);
  return alu_.arithmetic(value);
}

}  // namespace lockstep::compiler::gen
