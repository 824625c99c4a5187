// Operations across lanes: ballots, shuffles, scans and derivatives.
#include "compiler/gen/selector.h"
#include "compiler/ir/evaluate.h"

namespace lockstep::compiler::gen {
namespace {

constexpr uint32_t kFirstEightLanes = 0x76543210;
constexpr Region kFirstOfQuad{4, 4, 0};
constexpr Region kFirstOfPair{2, 2, 0};

struct Combiner {
  Opcode opcode;
  Type type;
  Condition condition = Condition::kNone;
};

Combiner combiner(Op op) {
  // clang-format off
  switch (op) {
    case Op::kIAdd: return {Opcode::kAdd, Type::kD};
    case Op::kFAdd: return {Opcode::kAdd, Type::kF};
    case Op::kIMul: return {Opcode::kMul, Type::kD};
    case Op::kFMul: return {Opcode::kMul, Type::kF};
    case Op::kIMin: return {Opcode::kSel, Type::kD, Condition::kLess};
    case Op::kUMin: return {Opcode::kSel, Type::kUD, Condition::kLess};
    case Op::kFMin: return {Opcode::kSel, Type::kF, Condition::kLess};
    case Op::kIMax: return {Opcode::kSel, Type::kD, Condition::kGreaterEqual};
    case Op::kUMax: return {Opcode::kSel, Type::kUD, Condition::kGreaterEqual};
    case Op::kFMax: return {Opcode::kSel, Type::kF, Condition::kGreaterEqual};
    case Op::kAnd:  return {Opcode::kAnd, Type::kUD};
    case Op::kOr:   return {Opcode::kOr, Type::kUD};
    default:        return {Opcode::kXor, Type::kUD};
  }
  // clang-format on
}

}  // namespace

Operand Selector::lane_index() {
  const Operand lanes = temp(32, all_channels());
  const Fields eight = Fields::unmasked(8);
  const Operand words =
      compute(Opcode::kMov, eight, Type::kUW, {constant(Type::kUV, kFirstEightLanes)});
  for (unsigned first = 0; first < simd_; first += 8) {
    const Operand part = first == 0 ? lanes : lanes.update();
    emit(b, Opcode::kAdd, eight,
         strided(part.with(first == 0 ? Operand::kEarlyClobber : 0), Type::kUD, 1, 4 * first),
         {typed(words, Type::kUW), constant(Type::kUW, first)});
  }
  return lanes;
}

// A comparison leaves the bits of inactive channels alone, so the flag is cleared first.
Operand Selector::ballot(std::optional<Value> condition) {
  const bool everywhere = !condition || shader.constant(*condition) == 1;
  const Operand value = everywhere ? element(thread_header(), Type::kUD, 0) : ud(held(*condition));
  const uint8_t flag = take_flag();
  const Operand bits = flag_bits(flag, simd_);
  emit(b, Opcode::kMov, kOneChannel, bits, {constant(view_of(bits).type, 0)});
  emit(b, Opcode::kCmp,
       all_channels().testing(everywhere ? Condition::kEqual : Condition::kNotEqual, flag),
       null(Type::kUD), {value, everywhere ? value : ud(0U)});
  const Operand mask = compute(Opcode::kMov, kOneChannel, Type::kUD, {bits});
  if (!uses_running_flag_) return mask;
  const Operand running =
      compute(Opcode::kAnd, kOneChannel, Type::kUD, {flag_bits(kRunningFlag, simd_), ud(mask)});
  if (condition) return running;
  // For finding the first lane. Where only terminated pixels are active, one of them must serve, so
  // all the active lanes follow the running ones.
  const Operand above = compute(Opcode::kShl, kOneChannel, Type::kUD, {ud(mask), ud(simd_)});
  return compute(Opcode::kOr, kOneChannel, Type::kUD, {ud(running), ud(above)});
}

Operand Selector::first_lane() {
  return compute(Opcode::kFbl, kOneChannel, Type::kUD, {ud(ballot(std::nullopt))});
}

Operand Selector::read_lane(const Operand& data, const Operand& lane) {
  if (is_scalar(data)) return data;
  if (lane.is_constant())
    return compute(Opcode::kMov, kOneChannel, Type::kUD,
                   {ud(data.slice(lane.bits % simd_ * 4, 4))});
  const Operand inside = compute(Opcode::kAnd, kOneChannel, Type::kUD, {ud(lane), ud(simd_ - 1)});
  const Operand byte = compute(Opcode::kShl, kOneChannel, Type::kUD, {ud(inside), ud(2)});
  return compute(kIndirectMov, kOneChannel, Type::kUD, {ud(data), typed(byte, Type::kUW)});
}

// Inactive channels need addresses within the data too.
Operand Selector::shuffle(Value at) {
  const Operand data = held(shader.operand(at, 0));
  const Operand lane = held(shader.operand(at, 1));
  if (is_scalar(data) || is_scalar(lane)) return read_lane(data, lane);
  const Fields every = Fields::unmasked(simd_);
  const Operand inside = compute(Opcode::kAnd, every, Type::kUD, {ud(lane), ud(simd_ - 1)});
  const Operand bytes = compute(Opcode::kShl, every, Type::kUD, {ud(inside), ud(2)});
  return compute(kIndirectMov, all_channels(), Type::kUD, {ud(data), strided(bytes, Type::kUW, 2)});
}

Operand Selector::quad_swizzle(Value at) {
  const Operand data = held(shader.operand(at, 0));
  if (is_scalar(data)) return data;
  const uint64_t pattern = shader[at].immediate;
  const auto source_byte = [&](unsigned lane) { return 4 * ((pattern >> 2 * lane) & 3); };
  if (pattern == (pattern & 3) * 0b01'01'01'01) {
    return compute(Opcode::kMov, all_channels(), Type::kUD,
                   {in_region(data, Type::kUD, kFirstOfQuad, source_byte(0))});
  }
  // One move for each pair of lanes, if the quad's two pairs move alike; otherwise for each lane.
  const bool in_pairs = pattern >> 4 == ((pattern & 0xf) | 0b10'10) && (pattern & 0b10'10) == 0;
  const unsigned stride = in_pairs ? 2 : 4;
  const Operand result = temp(32, all_channels());
  for (unsigned lane = 0; lane < stride; ++lane) {
    emit(b, Opcode::kMov, Fields::unmasked(simd_ / stride),
         strided(lane == 0 ? result.early_clobber() : result.update(), Type::kUD, stride, 4 * lane),
         {strided(data, Type::kUD, stride, source_byte(lane))});
  }
  return result;
}

Operand Selector::derivative(Value at) {
  const Operand data = held(shader.operand(at, 0));
  if (is_scalar(data)) return literal(0, 4);
  const Region region = shader.op(at) == Op::kDdxFine ? kFirstOfPair : kFirstOfQuad;
  const unsigned neighbour = shader.op(at) == Op::kDdy ? 2 : 1;
  return compute(Opcode::kAdd, all_channels(), Type::kF,
                 {in_region(data, Type::kF, region, 4 * neighbour),
                  negated(in_region(data, Type::kF, region))});
}

// An inclusive scan of each cluster, which doubles the span that is done with each step.
void Selector::scan_in_place(const Operand& values, Op op, unsigned cluster) {
  const Combiner how = combiner(op);
  const auto combine = [&](unsigned channels, const Operand& into, const Operand& earlier) {
    emit(b, how.opcode, Fields::unmasked(channels).testing(how.condition), into.update(),
         {into, earlier});
  };
  const auto every = [&](unsigned stride, unsigned lane) {
    return strided(values, how.type, stride, 4 * lane);
  };
  combine(simd_ / 2, every(2, 1), every(2, 0));
  if (cluster == 2) return;
  combine(simd_ / 4, every(4, 2), every(4, 1));
  combine(simd_ / 4, every(4, 3), every(4, 1));
  for (unsigned done = 4; done < cluster; done *= 2) {
    for (unsigned first = done; first < simd_; first += 2 * done) {
      combine(done, every(1, first), element(values, how.type, 4 * (first - 1)));
    }
  }
}

Operand Selector::scan(Value at) {
  const auto reduction = shader[at].as<ir::Reduction>();
  const unsigned cluster =
      reduction.cluster == 0 ? simd_ : std::min<unsigned>(reduction.cluster, simd_);
  const Operand data = source_or_immediate(shader.operand(at, 0), Type::kUD);
  const Operand identity = ud(static_cast<uint32_t>(ir::identity_of(reduction.op, 32)));
  const Operand values = compute(Opcode::kMov, Fields::unmasked(simd_), Type::kUD, {identity});
  emit(b, Opcode::kMov, all_channels().where(running_pixels()), ud(values.update()), {data});
  scan_in_place(values, reduction.op, cluster);

  if (shader.op(at) == Op::kInclusiveScan) return values;
  if (shader.op(at) == Op::kExclusiveScan) {
    return b.collect(value_class(32, simd_),
                     std::array{raw(identity), values.slice(0, values.bytes - 4)});
  }
  if (cluster == simd_) return read_lane(values, Operand::constant(simd_ - 1));
  const auto width = static_cast<uint8_t>(cluster);
  return compute(Opcode::kMov, all_channels(), Type::kUD,
                 {in_region(values, Type::kUD, {width, width, 0}, 4 * (cluster - 1))});
}

void Selector::select_cross_lane(Value at) {
  const Value x = shader.operand(at, 0);
  switch (shader.op(at)) {
    case Op::kBallot:
      bind(at, ballot(x));
      if (uses_[at.index + 1] != 0) bind(ir::result(at, 1), literal(0, 4));
      return;
    case Op::kReadFirst: {
      const Operand data = held(x);
      if (is_scalar(data)) return bind(at, data);
      return bind(at, read_lane(data, first_lane()));
    }
    case Op::kReadLane: {
      Operand lane = raw(source_or_immediate(shader.operand(at, 1), Type::kUD));
      if (!is_scalar(lane)) {
        // It is promised to be the same in all active lanes.
        lane = read_lane(lane, first_lane());
      }
      return bind(at, read_lane(held(x), lane));
    }
    case Op::kShuffle: return bind(at, shuffle(at));
    case Op::kQuadSwizzle: return bind(at, quad_swizzle(at));
    case Op::kDdx:
    case Op::kDdy:
    case Op::kDdxFine: return bind(at, derivative(at));
    case Op::kReduce:
    case Op::kInclusiveScan:
    case Op::kExclusiveScan: return bind(at, scan(at));
    default: internal_error("Gen has no instruction for {}", ir::info(shader.op(at)).name);
  }
}

}  // namespace lockstep::compiler::gen
