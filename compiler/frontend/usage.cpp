#include "compiler/frontend/usage.h"

namespace lockstep::compiler::frontend {
namespace {

// Visits each declaration of the binding that a kDescriptor names.
template <class Visit>
void for_each_alias(const ir::Instruction& descriptor, Reflection& reflection, const Visit& visit) {
  const auto named = descriptor.as<ir::Binding>();
  for (Binding& binding : reflection.bindings) {
    if (named.set == binding.set && named.binding == binding.binding) visit(binding.usage);
  }
}

void note_slot(const ir::Shader& shader, Value at, Reflection& reflection) {
  const auto slot = shader[at].as<ir::Slot>();
  if (shader.op(at) != IrOp::kStoreOutput) {
    for (Varying& input : reflection.inputs) input.usage.read |= input.location == slot.location;
    return;
  }
  const bool has_value = shader.op(shader.operand(at, 0)) != IrOp::kUndef;
  for (Varying& output : reflection.outputs) {
    output.usage.written |=
        output.location == (slot.location == ir::kSecondColor ? 0 : slot.location);
    if (has_value && output.location == slot.location)
      output.components_written |= 1U << slot.component;
  }
}

bool reaches_device_memory(IrOp op) {
  if (op == IrOp::kLoadShared || op == IrOp::kStoreShared || op == IrOp::kAtomicShared ||
      op == IrOp::kLoadPrivate || op == IrOp::kStorePrivate || op == IrOp::kLoadPush)
    return false;
  const ir::ImmediateKind kind = ir::info(op).immediate;
  return kind == ir::ImmediateKind::kMemory || kind == ir::ImmediateKind::kImage;
}

}  // namespace

void trace_usage(const ir::Shader& shader, bool has_device_addresses, Reflection& reflection) {
  Usage by_address;
  for (Value at(0); at.index < shader.size(); ++at.index) {
    const IrOp op = shader.op(at);
    const auto note = [&](Usage& usage) {
      usage.read |= shader[at].results != 0;
      usage.written |= ir::has(op, ir::kEffect);
    };
    if (op == IrOp::kLoadInput || op == IrOp::kInterpolate || op == IrOp::kStoreOutput) {
      note_slot(shader, at, reflection);
    } else if (reaches_device_memory(op)) {
      const ir::Instruction& where = shader[shader.operand(at, 0)];
      if (where.op != IrOp::kDescriptor) {
        note(by_address);
      } else {
        for_each_alias(where, reflection, note);
      }
    }
  }
  if (has_device_addresses) reflection.device_address = by_address;
}

}  // namespace lockstep::compiler::frontend
