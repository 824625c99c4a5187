// Where IR values live, and the dispatch on an instruction's kind.
#include "compiler/gen/selector.h"

#include "support/bits.h"

namespace lockstep::compiler::gen {
namespace {

// A true boolean is all ones.
uint64_t register_bits(const ir::Instruction& constant) {
  return constant.bits == 1 && constant.immediate != 0 ? low_bits(32) : constant.immediate;
}

}  // namespace

Selector::Selector(const ir::Shader& shader, const StageContext& context, const Target& target,
                   unsigned simd, unsigned constant_registers, mir::Program& code, Program& result)
    : mir::Selector(shader, code, target),
      context_(context),
      simd_(simd),
      result_(result),
      payload_(code, result, constant_registers),
      uses_(ir::count_uses(shader)),
      logic_depth_(shader.size()),
      producers_(shader.size()) {
  find_masked_constructs();
}

Operand Selector::compute(Opcode opcode, const Fields& fields, Type type,
                          std::initializer_list<Operand> sources) {
  const Operand dst = temp(8 * size_of(type), fields);
  emit(b, opcode, fields, typed(dst, type), sources);
  return dst;
}

void Selector::bind_in_scope(Value value, const Operand& operand) {
  bind(value, operand);
  scoped_.push_back(value);
}

Operand Selector::literal(uint64_t bits, unsigned bytes) {
  if (const std::optional<Operand> pushed = payload_.try_literal(bits, bytes)) return *pushed;
  const Operand low = Operand::constant(static_cast<uint32_t>(bits));
  if (bytes == 4) return b.copy(value_class(32, 1), low);
  return b.collect(value_class(64, 1), std::array{low, Operand::constant(bits >> 32)});
}

// The registers that hold a value. It is scalar if it is uniform, and may be even if it is not.
Operand Selector::held(Value value) {
  if (bound(value).kind != Operand::kNone) return bound(value);
  const ir::Instruction& instruction = shader[value];
  Operand operand;
  if (ir::is_ubiquitous(instruction.op)) {
    operand = literal(register_bits(instruction), instruction.bits == 64 ? 8 : 4);
  } else if (instruction.op == Op::kSystem) {
    operand = system_value(instruction.as<ir::System>());
  } else if (shader.op(shader.producer(value)) == Op::kBarycentric) {
    operand = barycentric_weight(value);
  } else {
    operand = arithmetic(value);
  }
  bind_in_scope(value, operand);
  return operand;
}

// A register operand, with the negation and absolute value that it can take on the way.
Operand Selector::source(Value whole, Type type) {
  const auto [value, negate, absolute] =
      is_float(type) ? strip_modifiers(shader, whole) : ModifiedValue{whole};
  const Operand operand = strided(held(value), type, size_of(type) == 1 ? 4 : 1);
  View view = view_of(operand);
  view.negate = negate;
  view.abs = absolute;
  return viewed(operand, view);
}

Operand Selector::source_or_immediate(Value value, Type type) {
  const unsigned bytes = size_of(type);
  if (!ir::is_ubiquitous(shader.op(value)) || bytes == 1 || bytes == 8) return source(value, type);
  return constant(type, register_bits(shader[value]));
}

// The operand with an element for each channel.
Operand Selector::spread(const Operand& operand, unsigned bits, const Fields& channels) {
  if (channels.is_scalar() || !is_scalar(operand)) return operand;
  const Type type = unsigned_type(bits == 8 ? 32 : bits);
  return compute(Opcode::kMov, channels, type, {typed(operand, type)});
}

// For a message or a phi. It may be a constant if `channels` is scalar.
Operand Selector::lanes(Value value, const Fields& channels) {
  const unsigned bits = shader.bits(value);
  if (shader.op(value) == Op::kUndef)
    return Operand::undefined(value_class(bits, channels.exec_size).bytes);
  const Op op = shader.op(value);
  if (op == Op::kConst && bits < 64) {
    return spread(Operand::constant(register_bits(shader[value])), bits, channels);
  }
  if (is_modifier(op) && bound(value).kind == Operand::kNone) {
    return compute(Opcode::kMov, channels, float_type(bits), {source(value, float_type(bits))});
  }
  return spread(held(value), bits, channels);
}

// Messages give a dword for each channel.
void Selector::bind_results(Value at, const Results& results, const Fields& channels) {
  for (unsigned n = 0; n < shader[at].results && n < results.size(); ++n) {
    const Value value = ir::result(at, n);
    if (uses_[value.index] == 0) continue;
    Operand result = results[n];
    if (channels.no_mask) {
      result = result.slice(0, 4);
    } else if (shader.bits(at) == 16) {
      result = compute(Opcode::kMov, channels, Type::kUW, {strided(result, Type::kUW, 2)});
    }
    bind(value, result);
  }
}

void Selector::select(Value at) {
  const ir::Instruction& instruction = shader[at];
  if (ir::has(instruction.op, ir::kArithmetic)) {
    if (bound(at).kind != Operand::kNone || is_deferred(at)) return;
    if (!context_.options.debug.no_opt && (select_vector(at) || select_blend(at))) return;
    bind(at, arithmetic(at));
    return note_producer(at);
  }
  if (ir::has(instruction.op, ir::kCrossLane | ir::kQuad)) return select_cross_lane(at);
  switch (instruction.op) {
    case Op::kDescriptor:
    case Op::kSystem:
    case Op::kBarycentric: return;
    case Op::kLoadPush:
    case Op::kLoadUniform: return load_constants(at);
    case Op::kBufferSize: return bind(at, buffer_size(at));
    case Op::kBufferAddress: return bind(at, buffer_address(at));
    case Op::kBarrier: return barrier(at);
    case Op::kSample:
    case Op::kGather:
    case Op::kQueryLod: return sample(at);
    case Op::kFetch: return fetch(at);
    case Op::kImageSize:
    case Op::kImageLevels:
    case Op::kImageSamples: return query(at);
    case Op::kImageLoad:
    case Op::kImageStore:
    case Op::kImageAtomic: return access_image(at);
    case Op::kLoadInput: {
      const auto slot = instruction.as<ir::Slot>();
      const bool is_vertex = shader.info.stage == isa::Stage::kVertex;
      return bind(at, is_vertex ? vertex_input(slot) : flat_value(plane(slot)));
    }
    case Op::kInterpolate: bind(at, interpolate(at)); return note_producer(at);
    case Op::kStoreOutput:
      outputs_[instruction.as<ir::Slot>().index()] = shader.operand(at, 0);
      return;
    case Op::kDemote:
    case Op::kTerminate: return discard(at);
    case Op::kIsHelper:
    case Op::kTargetEffect: {
      const Flag absent{instruction.op == Op::kIsHelper ? kLiveFlag : kRunningFlag, true};
      return bind(at, compute(Opcode::kSel, all_channels().where(absent), Type::kUD,
                              {ud(literal(low_bits(32), 4)), ud(0U)}));
    }
    default:
      if (ir::info(instruction.op).immediate == ir::ImmediateKind::kMemory)
        return access_memory(at);
      internal_error("Gen has no instruction for {}", ir::info(instruction.op).name);
  }
}

}  // namespace lockstep::compiler::gen
