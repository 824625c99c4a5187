#include "harness/referee/translate/atomics.h"

#include "harness/referee/arithmetic/integers.h"
#include "support/error.h"

namespace lockstep::harness::referee {
namespace {

using enum spv::Op;
using emu::lanes::Atomic;

// A run that varies the order does an atomic in so many turns, with the lanes dealt among them.
constexpr uint32_t kTurns = 4;

Atomic atomic_of(spv::Op op) {
  switch (op) {
    case OpAtomicIIncrement:
    case OpAtomicIAdd: return Atomic::kAdd;
    case OpAtomicIDecrement:
    case OpAtomicISub: return Atomic::kSub;
    case OpAtomicUMin: return Atomic::kMinU;
    case OpAtomicSMin: return Atomic::kMinS;
    case OpAtomicUMax: return Atomic::kMaxU;
    case OpAtomicSMax: return Atomic::kMaxS;
    case OpAtomicAnd: return Atomic::kAnd;
    case OpAtomicLoad:
    case OpAtomicOr: return Atomic::kOr;
    case OpAtomicXor: return Atomic::kXor;
    case OpAtomicStore:
    case OpAtomicExchange: return Atomic::kExchange;
    case OpAtomicCompareExchange: return Atomic::kCompareExchange;
    case OpAtomicFAddEXT: return Atomic::kFAdd;
    case OpAtomicFMinEXT: return Atomic::kFMin;
    case OpAtomicFMaxEXT: return Atomic::kFMax;
    default: unsupported("the atomic with opcode {}", static_cast<unsigned>(op));
  }
}

}  // namespace

Scalar run_atomic(Emitter& e, Monitor& monitor, const AtomicRequest& request, Site site,
                  const Location& location, Mask lanes, const AtomicStep& step) {
  const Atomic atomic = atomic_of(request.op);
  const bool is_load = request.op == OpAtomicLoad;
  if (request.data.bits < 32 || (request.data.bits == 64 && atomic >= Atomic::kFAdd))
    unsupported("this atomic on {} bits", request.data.bits);
  Semantics before = request.semantics;
  Semantics after = request.semantics;
  before.acquires = after.releases = false;
  site.use = is_load ? Use::kAtomicRead : Use::kAtomicWrite;
  site.is_coherent = true;
  monitor.fence(e, before);
  monitor.access(e, std::move(site), location, {}, lanes);

  const bool is_vertex = isa::precedes_rasterizer(monitor.stage());
  if (request.is_used || atomic >= Atomic::kExchange || is_vertex)
    e.remark(lanes, protocol::kDependsOnOrder,
             is_vertex ? "how often a vertex is shaded" : "the order of atomics");
  const emu::lanes::AtomicOperands operands{atomic, request.data.word, request.comparand.word};
  const bool varies = e.setting.takes(protocol::kOrder);
  const Value turn = varies ? e.op(Op::kAnd, e.hash(e.b.lane_index()), kTurns - 1) : e.word(0);
  Scalar old = e.constant(0, request.data.bits, request.data.is_float);
  for (uint32_t i = 0; i < (varies ? kTurns : 1); ++i) {
    const Mask now = e.b.both(lanes, e.compare(Compare::kEq, turn, i));
    if (varies && is_vertex && e.setting.options.seed % 2 == 0) step(operands, now);
    const Pair found = step(operands, now);
    old.word = e.select(now, {found.low, old.word.high ? found.high : Value()}, old.word);
  }

  if (e.setting.takes(protocol::kSkewedCounters) && atomic <= Atomic::kSub)
    old = e.setting.options.seed == 0 ? combine(e, Op::kAdd, old, e.constant(1, old.bits))
                                      : e.constant(0, old.bits);
  const Mask wrote = atomic == Atomic::kCompareExchange
                         ? compare(e, Compare::kEq, old, request.comparand).truth
                     : is_load ? e.b.none()
                               : e.b.all();
  monitor.synchronize(e, location, request.op != OpAtomicStore, wrote, lanes);
  monitor.fence(e, after);
  return old;
}

}  // namespace lockstep::harness::referee
