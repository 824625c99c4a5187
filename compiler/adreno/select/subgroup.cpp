// Operations across lanes: votes, shuffles, scans and derivatives.
#include "compiler/adreno/select/subjects.h"
#include "compiler/ir/evaluate.h"
#include "support/error.h"

namespace lockstep::compiler::adreno {
namespace {

using ir::Op;

constexpr unsigned kScanCluster = 8;

constexpr uint64_t quad_pattern(unsigned a, unsigned b, unsigned c, unsigned d) {
  return a | b << 2 | c << 4 | d << 6;
}

Opcode combining_opcode(Op op) {
  switch (op) {
    case Op::kIAdd: return Opcode::kAddU;
    case Op::kFAdd: return Opcode::kAddF;
    case Op::kFMul: return Opcode::kMulF;
    case Op::kIMin: return Opcode::kMinS;
    case Op::kIMax: return Opcode::kMaxS;
    case Op::kUMin: return Opcode::kMinU;
    case Op::kUMax: return Opcode::kMaxU;
    case Op::kFMin: return Opcode::kMinF;
    case Op::kFMax: return Opcode::kMaxF;
    case Op::kAnd: return Opcode::kAndB;
    case Op::kOr: return Opcode::kOrB;
    case Op::kXor: return Opcode::kXorB;
    default: internal_error("adreno cannot scan with {}", ir::info(op).name);
  }
}

class Subgroups : mir::SelectorPart {
 public:
  Subgroups(Emitter& e, Alu& alu, Inputs& inputs)
      : SelectorPart(e), e_(e), alu_(alu), inputs_(inputs) {}

  void select_derivative(Value at) {
    // For ddx, ddy, ddx_fine and ddy_fine.
    constexpr Opcode kOpcodes[] = {Opcode::kDsx, Opcode::kDsy, Opcode::kDsxpp1, Opcode::kDsypp1};
    const Opcode opcode = kOpcodes[static_cast<int>(shader.op(at)) - static_cast<int>(Op::kDdx)];
    const Operand data = e_.reg(shader.operand(at, 0));
    bind(at, b.temp(kFull));
    // A fine derivative is two instructions, and the second reads the source again.
    const bool is_fine = chip::format(opcode) == chip::Format::kFineDerivative;
    e_.emit(opcode, {is_fine ? bound(at).early_clobber() : bound(at)}, {data},
            {.type = Type::kF32});
  }

  void select_subgroup(Value at) {
    const Op op = shader.op(at);
    const Value first = op == Op::kElect ? Value() : shader.operand(at, 0);
    switch (op) {
      case Op::kElect:
      case Op::kVoteAny:
      case Op::kVoteAll: {
        const Macro macro = op == Op::kElect ? kElect : op == Op::kVoteAny ? kVoteAny : kVoteAll;
        const Operand condition = first ? alu_.predicate(first) : Operand();
        bind(at, b.temp(kFull));
        b.emit(macro, {bound(at)}, {condition}).reads = kCoverage;
        return;
      }
      case Op::kBallot:
        if (shader.constant(first) == 1)
          return e_.bind_results(at, from_shared(code(Opcode::kMovmsk), 2, {}));
        return e_.bind_results(at, from_shared(kBallot, 2, {alu_.predicate(first)}));
      case Op::kReadFirst:
        // A move to a shared register takes the first active lane's value.
        return bind(at, from_shared(code(Opcode::kMov), 1, {e_.reg(first)}));
      case Op::kReadLane: {
        const Operand here =
            e_.alu(Opcode::kCmpsS, words(1, kPredicate), inputs_.system_value(ir::System::kLane),
                   e_.plain(shader.operand(at, 1)), {.condition = chip::Condition::kEq});
        return bind(at, from_shared(kReadWhere, 1, {e_.reg(first), here}));
      }
      case Op::kQuadSwizzle: return bind(at, quad_swizzle(at));
      default: return bind(at, scan(at));
    }
  }

 private:
  Operand from_shared(uint16_t macro, unsigned count, std::initializer_list<Operand> uses) {
    const Operand shared = b.temp(words(count, kShared));
    b.emit(macro, {shared}, uses).set_fields(Fields()).reads = kCoverage;
    return b.copy(words(count), shared);
  }

  Operand quad_swizzle(Value at) {
    const uint64_t pattern = shader[at].immediate;
    const Operand data = e_.reg(shader.operand(at, 0));
    const auto shuffle = [&](Opcode opcode, const Operand& lane = {}) {
      return e_.emit(opcode, {b.temp(kFull)}, {data, lane}).def();
    };
    if (pattern == quad_pattern(1, 0, 3, 2)) return shuffle(Opcode::kQuadShuffleHoriz);
    if (pattern == quad_pattern(2, 3, 0, 1)) return shuffle(Opcode::kQuadShuffleVert);
    if (pattern == quad_pattern(3, 2, 1, 0)) return shuffle(Opcode::kQuadShuffleDiag);
    const unsigned first = pattern % 4;
    if (pattern == quad_pattern(first, first, first, first)) {
      return shuffle(Opcode::kQuadShuffleBrcst, e_.in_register(Operand::constant(first)));
    }
    const Operand lane =
        e_.alu(Opcode::kAndB, kFull, inputs_.system_value(ir::System::kLane), Operand::constant(3));
    const Operand field = e_.alu(Opcode::kShrB, kFull, Operand::constant(pattern),
                                 e_.alu(Opcode::kAddU, kFull, lane, lane));
    return shuffle(Opcode::kQuadShuffleBrcst,
                   e_.alu(Opcode::kAndB, kFull, field, Operand::constant(3)));
  }

  // brcst.active scans within clusters of eight in three steps. A loop then carries the total from
  // each cluster to the next.
  Operand scan(Value at) {
    const Op op = shader[at].as<ir::Reduction>().op;
    const Opcode combine = combining_opcode(op);
    const Operand identity = Operand::constant(ir::identity_of(op, 32));
    const bool is_exclusive = shader.op(at) == Op::kExclusiveScan;
    Operand inclusive = e_.reg(shader.operand(at, 0));
    Operand exclusive;
    for (uint8_t cluster = 2; cluster <= kScanCluster; cluster *= 2) {
      const Operand below = b.temp(kFull);
      // The lanes that receive nothing keep what the destination held.
      e_.emit(Opcode::kBrcstActive, {below.tied(3)}, {inclusive, {}, {}, b.copy(kFull, identity)},
              {.count = cluster});
      inclusive = e_.alu(combine, kFull, inclusive, below);
      if (is_exclusive) exclusive = cluster == 2 ? below : e_.alu(combine, kFull, exclusive, below);
    }
    const Operand total = b.temp(words(1, kShared));
    const Operand up_to = b.temp(kFull);
    const Operand before = is_exclusive ? b.temp(kFull) : Operand();
    b.emit(kScanClusters, {total, up_to.early_clobber(), before.early_clobber()},
           {inclusive, exclusive, identity})
        .set_fields(Fields{.combine = combine})
        .reads = kCoverage;
    return is_exclusive ? before : shader.op(at) == Op::kReduce ? b.copy(kFull, total) : up_to;
  }

  Emitter& e_;
  Alu& alu_;
  Inputs& inputs_;
};

}  // namespace

void select_subgroup(Emitter& e, Alu& alu, Inputs& inputs, Value at) {
  return Subgroups(e, alu, inputs).select_subgroup(at);
}

void select_derivative(Emitter& e, Alu& alu, Inputs& inputs, Value at) {
  return Subgroups(e, alu, inputs).select_derivative(at);
}

}  // namespace lockstep::compiler::adreno
