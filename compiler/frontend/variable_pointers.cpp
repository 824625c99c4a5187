// Pointers as values, which selects, phis and variables can hold.
//
// A device address is itself, and a pointer into shared memory is its offset. A pointer into a
// storage buffer has the offset in its low word, and names the descriptor in its high word. Using
// it branches to an ordinary access through that descriptor, so the chip still checks the bounds.
#include <algorithm>

#include "compiler/frontend/context.h"
#include "support/bits.h"

namespace lockstep::compiler::frontend {
namespace {

using Space = Pointer::Space;

// The high word has the index in an array of descriptors, and above that Pointer::target.
constexpr unsigned kIndexBits = 20;
constexpr size_t kMaxTargets = low_bits(32 - kIndexBits);

Value number_target(Context& c, const Pointer& p) {
  const PointerTarget wanted{p.descriptor.set, p.descriptor.binding, p.in_descriptor_array};
  std::vector<PointerTarget>& targets = c.pointer_targets;
  const size_t place = std::ranges::find(targets, wanted) - targets.begin();
  if (place == kMaxTargets) refuse("variable pointers into over {} buffers", kMaxTargets);
  if (place == targets.size()) targets.push_back(wanted);
  return c.b.u32(place + 1);
}

}  // namespace

bool is_block(const Context& c, const Type& type) {
  return c.module.decoration(type.id, spv::Decoration::Block) ||
         c.module.decoration(type.id, spv::Decoration::BufferBlock);
}

Pointer pointer_from_value(Context& c, const Type& pointer_type, Value value) {
  ir::Builder& b = c.b;
  const Type& type = pointee(c, pointer_type);
  Pointer p{.type = &type, .explicit_layout = true, .dynamic = value, .step = 1};
  switch (c.module.definition(pointer_type.id).as<spv::StorageClass>(2)) {
    case spv::StorageClass::Workgroup:
      p.space = Space::kShared;
      p.explicit_layout = std::ranges::count(c.module.capabilities(),
                                             spv::Capability::WorkgroupMemoryExplicitLayoutKHR);
      return p;
    case spv::StorageClass::PhysicalStorageBuffer: p.space = Space::kGlobal; return p;
    default: break;
  }
  const Value high = b.convert(IrOp::kHigh, 32, value);
  p.space = Space::kBuffer;
  p.selects_descriptor = type.kind == Type::Kind::kArray && is_block(c, type.without_arrays());
  p.dynamic = b.convert(IrOp::kTrunc, 32, value);
  p.descriptor.index = b.alu_imm(IrOp::kAnd, high, low_bits(kIndexBits));
  p.target = b.alu_imm(IrOp::kUShr, high, kIndexBits);
  return p;
}

Value pointer_as_value(Context& c, const Pointer& p) {
  if (p.space == Space::kShared || p.space == Space::kGlobal) return offset_of(c, p);
  if (p.space != Space::kBuffer) refuse("a variable pointer outside buffers and shared memory");
  ir::Builder& b = c.b;
  const Value target = p.target ? p.target : number_target(c, p);
  const Value high =
      b.alu(IrOp::kOr, b.alu_imm(IrOp::kShl, target, kIndexBits), p.descriptor.index);
  return b.emit(IrOp::kPack, 64, {offset_of(c, p), high});
}

Data with_buffer(Context& c, const Pointer& p, unsigned bits, unsigned count,
                 const std::function<Value(Value)>& use) {
  ir::Builder& b = c.b;
  if (!p.target) {
    const Value first = use(c.descriptor(p.descriptor, ir::DescriptorUse::kBuffer));
    return c.generate(count, [&](uint32_t i) { return ir::result(first, i); });
  }
  std::vector<ir::Variable> results(count);
  for (ir::Variable& result : results) {
    result = b.variable(bits);
    b.store(result, b.undef(bits));
  }
  for (uint32_t number = 1; const auto [set, binding, is_array] : c.pointer_targets) {
    c.charge(count + 1);
    // With one target, only a null pointer could name another, and that may not be used.
    b.begin_if(c.pointer_targets.size() == 1 ? b.boolean(true)
                                             : b.alu_imm(IrOp::kIEq, p.target, number++));
    const Value index = is_array ? p.descriptor.index : b.u32(0);
    const Value first = use(b.descriptor({binding, static_cast<uint16_t>(set)}, index, is_array));
    for (unsigned i = 0; i < count; ++i) b.store(results[i], ir::result(first, i));
    b.end_if();
  }
  return c.generate(count, [&](uint32_t i) { return b.load(results[i]); });
}

}  // namespace lockstep::compiler::frontend
