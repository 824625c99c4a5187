// Operations across lanes: ballots, shuffles, scans and derivatives.
#include "compiler/gen/select/subjects.h"
#include "compiler/ir/evaluate.h"

namespace lockstep::compiler::gen {
namespace {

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

class Subgroups : mir::SelectorPart {
 public:
  Subgroups(Values& v, Flags& flags) : SelectorPart(v), v_(v), flags_(flags) {}

  void select_cross_lane(Value at) {
    const Value x = shader.operand(at, 0);
    switch (shader.op(at)) {
      case Op::kBallot:
        bind(at, ballot(x));
        if (use_counts[at.index + 1] != 0) bind(ir::result(at, 1), v_.literal(0, 4));
        return;
      case Op::kReadFirst: {
        const Operand data = v_.held(x);
        if (is_scalar(data)) return bind(at, data);
        return bind(at, read_lane(data, first_lane()));
      }
      case Op::kReadLane: {
        Operand lane = raw(v_.source_or_immediate(shader.operand(at, 1), Type::kUD));
        if (!is_scalar(lane)) {
          // It is promised to be the same in all active lanes.
          lane = read_lane(lane, first_lane());
        }
        return bind(at, read_lane(v_.held(x), lane));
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

 private:
  // A comparison leaves the bits of inactive channels alone, so the flag is cleared first.
  Operand ballot(std::optional<Value> condition) {
    const bool everywhere = !condition || shader.constant(*condition) == 1;
    const Operand value =
        everywhere ? element(thread_header(), Type::kUD, 0) : ud(v_.held(*condition));
    const uint8_t flag = flags_.take_flag();
    const Operand bits = flag_bits(flag, v_.simd);
    emit(b, Opcode::kMov, kOneChannel, bits, {constant(view_of(bits).type, 0)});
    emit(b, Opcode::kCmp,
         v_.all_channels().testing(everywhere ? Condition::kEqual : Condition::kNotEqual, flag),
         null(Type::kUD), {value, everywhere ? value : ud(0U)});
    const Operand mask = v_.compute(Opcode::kMov, kOneChannel, Type::kUD, {bits});
    if (!flags_.running_pixels()) return mask;
    const Operand running = v_.compute(Opcode::kAnd, kOneChannel, Type::kUD,
                                       {flag_bits(kRunningFlag, v_.simd), ud(mask)});
    if (condition) return running;
    // For finding the first lane. Where only terminated pixels are active, one of them must serve,
    // so all the active lanes follow the running ones.
    const Operand above = v_.compute(Opcode::kShl, kOneChannel, Type::kUD, {ud(mask), ud(v_.simd)});
    return v_.compute(Opcode::kOr, kOneChannel, Type::kUD, {ud(running), ud(above)});
  }

  Operand first_lane() {
    return v_.compute(Opcode::kFbl, kOneChannel, Type::kUD, {ud(ballot(std::nullopt))});
  }

  Operand read_lane(const Operand& data, const Operand& lane) {
    if (is_scalar(data)) return data;
    if (lane.is_constant())
      return v_.compute(Opcode::kMov, kOneChannel, Type::kUD,
                        {ud(data.slice(lane.bits % v_.simd * 4, 4))});
    const Operand inside =
        v_.compute(Opcode::kAnd, kOneChannel, Type::kUD, {ud(lane), ud(v_.simd - 1)});
    const Operand byte = v_.compute(Opcode::kShl, kOneChannel, Type::kUD, {ud(inside), ud(2)});
    return v_.compute(kIndirectMov, kOneChannel, Type::kUD, {ud(data), typed(byte, Type::kUW)});
  }

  // Inactive channels need addresses within the data too.
  Operand shuffle(Value at) {
    const Operand data = v_.held(shader.operand(at, 0));
    const Operand lane = v_.held(shader.operand(at, 1));
    if (is_scalar(data) || is_scalar(lane)) return read_lane(data, lane);
    const Fields every = Fields::unmasked(v_.simd);
    const Operand inside = v_.compute(Opcode::kAnd, every, Type::kUD, {ud(lane), ud(v_.simd - 1)});
    const Operand bytes = v_.compute(Opcode::kShl, every, Type::kUD, {ud(inside), ud(2)});
    return v_.compute(kIndirectMov, v_.all_channels(), Type::kUD,
                      {ud(data), strided(bytes, Type::kUW, 2)});
  }

  Operand quad_swizzle(Value at) {
    const Operand data = v_.held(shader.operand(at, 0));
    if (is_scalar(data)) return data;
    const uint64_t pattern = shader[at].immediate;
    const auto source_byte = [&](unsigned lane) { return 4 * ((pattern >> 2 * lane) & 3); };
    if (pattern == (pattern & 3) * 0b01'01'01'01) {
      return v_.compute(Opcode::kMov, v_.all_channels(), Type::kUD,
                        {in_region(data, Type::kUD, kFirstOfQuad, source_byte(0))});
    }
    // One move for each pair of lanes, if the quad's two pairs move alike; otherwise for each lane.
    const bool in_pairs = pattern >> 4 == ((pattern & 0xf) | 0b10'10) && (pattern & 0b10'10) == 0;
    const unsigned stride = in_pairs ? 2 : 4;
    const Operand result = v_.temp(32, v_.all_channels());
    for (unsigned lane = 0; lane < stride; ++lane) {
      emit(b, Opcode::kMov, Fields::unmasked(v_.simd / stride),
           strided(lane == 0 ? result.early_clobber() : result.update(), Type::kUD, stride,
                   4 * lane),
           {strided(data, Type::kUD, stride, source_byte(lane))});
    }
    return result;
  }

  Operand derivative(Value at) {
    const Operand data = v_.held(shader.operand(at, 0));
    if (is_scalar(data)) return v_.literal(0, 4);
    const Region region = shader.op(at) == Op::kDdxFine ? kFirstOfPair : kFirstOfQuad;
    const unsigned neighbour = shader.op(at) == Op::kDdy ? 2 : 1;
    return v_.compute(Opcode::kAdd, v_.all_channels(), Type::kF,
                      {in_region(data, Type::kF, region, 4 * neighbour),
                       negated(in_region(data, Type::kF, region))});
  }

  // An inclusive scan of each cluster, which doubles the span that is done with each step.
  void scan_in_place(const Operand& values, Op op, unsigned cluster) {
    const Combiner how = combiner(op);
    const auto combine = [&](unsigned channels, const Operand& into, const Operand& earlier) {
      emit(b, how.opcode, Fields::unmasked(channels).testing(how.condition), into.update(),
           {into, earlier});
    };
    const auto every = [&](unsigned stride, unsigned lane) {
      return strided(values, how.type, stride, 4 * lane);
    };
    combine(v_.simd / 2, every(2, 1), every(2, 0));
    if (cluster == 2) return;
    combine(v_.simd / 4, every(4, 2), every(4, 1));
    combine(v_.simd / 4, every(4, 3), every(4, 1));
    for (unsigned done = 4; done < cluster; done *= 2) {
      for (unsigned first = done; first < v_.simd; first += 2 * done) {
        combine(done, every(1, first), element(values, how.type, 4 * (first - 1)));
      }
    }
  }

  Operand scan(Value at) {
    const auto reduction = shader[at].as<ir::Reduction>();
    const unsigned cluster =
        reduction.cluster == 0 ? v_.simd : std::min<unsigned>(reduction.cluster, v_.simd);
    const Operand data = v_.source_or_immediate(shader.operand(at, 0), Type::kUD);
    const Operand identity = ud(static_cast<uint32_t>(ir::identity_of(reduction.op, 32)));
    const Operand values =
        v_.compute(Opcode::kMov, Fields::unmasked(v_.simd), Type::kUD, {identity});
    emit(b, Opcode::kMov, v_.all_channels().where(flags_.running_pixels()), ud(values.update()),
         {data});
    scan_in_place(values, reduction.op, cluster);

    if (shader.op(at) == Op::kInclusiveScan) return values;
    if (shader.op(at) == Op::kExclusiveScan) {
      return b.collect(value_class(32, v_.simd),
                       std::array{raw(identity), values.slice(0, values.bytes - 4)});
    }
    if (cluster == v_.simd) return read_lane(values, Operand::constant(v_.simd - 1));
    const auto width = static_cast<uint8_t>(cluster);
    return v_.compute(Opcode::kMov, v_.all_channels(), Type::kUD,
                      {in_region(values, Type::kUD, {width, width, 0}, 4 * (cluster - 1))});
  }

  Values& v_;
  Flags& flags_;
};

}  // namespace

void select_cross_lane(Values& v, Flags& flags, Value at) {
  return Subgroups(v, flags).select_cross_lane(at);
}

}  // namespace lockstep::compiler::gen
