// Barriers, atomics and helper invocations.
#include "compiler/frontend/context.h"

namespace lockstep::compiler::frontend {
namespace {

using ir::AtomicOp;
using Semantics = spv::MemorySemanticsMask;
using Space = Pointer::Space;

bool has(uint64_t semantics, Semantics wanted) { return (semantics & uint32_t(wanted)) != 0; }

bool releases(uint64_t semantics) {
  return has(semantics,
             Semantics::Release | Semantics::AcquireRelease | Semantics::SequentiallyConsistent);
}

bool acquires(uint64_t semantics) {
  return has(semantics,
             Semantics::Acquire | Semantics::AcquireRelease | Semantics::SequentiallyConsistent);
}

ir::Scope scope(Context& c, SpirvId id) {
  switch (c.constant(id)) {
    case uint32_t(spv::Scope::Invocation): return ir::Scope::kNone;
    case uint32_t(spv::Scope::Subgroup): return ir::Scope::kSubgroup;
    case uint32_t(spv::Scope::Workgroup): return ir::Scope::kWorkgroup;
    default: return ir::Scope::kDevice;
  }
}

void barrier(Context& c, ir::Scope execution, ir::Scope memory, uint64_t semantics) {
  ir::Barrier fields{execution, memory,
                     has(semantics, Semantics::WorkgroupMemory | Semantics::OutputMemory),
                     has(semantics, Semantics::UniformMemory | Semantics::ImageMemory)};
  // GLSL's barrier() orders shared memory, which old compilers did not spell out.
  if (execution == ir::Scope::kWorkgroup) {
    fields.shared = true;
    fields.memory = std::max(memory, ir::Scope::kWorkgroup);
  }
  if (fields.memory == ir::Scope::kNone || (!fields.shared && !fields.global)) {
    if (execution == ir::Scope::kNone) return;
    fields = {execution};
  }
  c.b.emit(IrOp::kBarrier, 0, ir::Values(), ir::to_immediate(fields), 0);
}

std::optional<AtomicOp> atomic_op(Op op) {
  // clang-format off
  switch (op) {
    case Op::OpAtomicExchange: return AtomicOp::kExchange;
    case Op::OpAtomicIAdd:     return AtomicOp::kAdd;
    case Op::OpAtomicSMin:     return AtomicOp::kIMin;
    case Op::OpAtomicUMin:     return AtomicOp::kUMin;
    case Op::OpAtomicSMax:     return AtomicOp::kIMax;
    case Op::OpAtomicUMax:     return AtomicOp::kUMax;
    case Op::OpAtomicAnd:      return AtomicOp::kAnd;
    case Op::OpAtomicOr:       return AtomicOp::kOr;
    case Op::OpAtomicXor:      return AtomicOp::kXor;
    case Op::OpAtomicFAddEXT:  return AtomicOp::kFAdd;
    case Op::OpAtomicFMinEXT:  return AtomicOp::kFMin;
    case Op::OpAtomicFMaxEXT:  return AtomicOp::kFMax;
    default:                   return std::nullopt;
  }
  // clang-format on
}

void atomic_access(Context& c, Instruction in, Pointer p) {
  ir::Builder& b = c.b;
  const auto apply = [&](AtomicOp op, Value data) { return atomic(c, p, op, std::array{data}); };
  const auto number = [&](uint64_t value) { return b.constant(c.number_bits(in), value); };
  p.access = 0;
  if (const std::optional<AtomicOp> op = atomic_op(in.op())) {
    return c.define(in, apply(*op, c.scalar(in[6])));
  }
  switch (in.op()) {
    case Op::OpAtomicLoad:
      if (p.space == Space::kTexel) return c.define(in, apply(AtomicOp::kOr, b.u32(0)));
      p.access = ir::kCoherent;
      return c.define(in, load(c, p));
    case Op::OpAtomicStore:
      if (p.space == Space::kTexel) return void(apply(AtomicOp::kExchange, c.scalar(in[4])));
      p.access = ir::kCoherent;
      return store(c, p, c.data(in[4]));
    case Op::OpAtomicIIncrement: return c.define(in, apply(AtomicOp::kAdd, number(1)));
    case Op::OpAtomicIDecrement:
      return c.define(in, apply(AtomicOp::kAdd, b.alu(IrOp::kINeg, number(1))));
    case Op::OpAtomicISub:
      return c.define(in, apply(AtomicOp::kAdd, b.alu(IrOp::kINeg, c.scalar(in[6]))));
    default:
      return c.define(in, atomic(c, p, AtomicOp::kCompareExchange,
                                 std::array{c.scalar(in[7]), c.scalar(in[8])}));
  }
}

// An ordered atomic is a relaxed one between barriers.
void translate_atomic(Context& c, Instruction in) {
  const uint32_t word = in.op() == Op::OpAtomicStore ? 1 : 3;
  const Pointer p = c.pointer(in[word]);
  const ir::Scope memory = scope(c, in[word + 1]);
  const Semantics own =
      p.space == Space::kShared ? Semantics::WorkgroupMemory : Semantics::UniformMemory;
  const uint64_t semantics = c.constant(in[word + 2]) | uint32_t(own);
  if (releases(semantics)) barrier(c, ir::Scope::kNone, memory, semantics);
  atomic_access(c, in, p);
  if (acquires(semantics)) barrier(c, ir::Scope::kNone, memory, semantics);
}

// The result is one number of 64 bits, or its two words.
void read_clock(Context& c, Instruction in) {
  if (scope(c, in[3]) != ir::Scope::kSubgroup)
    refuse("a clock for the whole device (shaderDeviceClock)");
  const Value low = c.b.emit(IrOp::kClock, 32, ir::Values(), 0, 2);
  if (c.type(in[1]).bits == 64) return c.define(in, c.b.alu(IrOp::kPack, low, ir::result(low, 1)));
  c.define_each(in, [&](uint32_t i) { return ir::result(low, i % 2); });
}

}  // namespace

bool translate_synchronization(Context& c, Instruction in) {
  if ((in.op() >= Op::OpAtomicLoad && in.op() <= Op::OpAtomicXor) || atomic_op(in.op())) {
    translate_atomic(c, in);
    return true;
  }
  switch (in.op()) {
    case Op::OpControlBarrier:
      barrier(c, scope(c, in[1]), scope(c, in[2]), c.constant(in[3]));
      return true;
    case Op::OpMemoryBarrier:
      barrier(c, ir::Scope::kNone, scope(c, in[1]), c.constant(in[2]));
      return true;
    case Op::OpDemoteToHelperInvocation:
      if (c.info.stage != isa::Stage::kFragment) invalid("demote outside a fragment shader");
      c.b.emit(IrOp::kDemote, 0, {c.b.boolean(true)}, 0, 0);
      return true;
    case Op::OpReadClockKHR: read_clock(c, in); return true;
    case Op::OpIsHelperInvocationEXT:
      c.define(in, c.b.emit(IrOp::kIsHelper, 1, ir::Values()));
      return true;
    default: return false;
  }
}

}  // namespace lockstep::compiler::frontend
