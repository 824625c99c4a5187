// The storing of outputs: at a shader's end, at each vertex that it emits, or as it goes.
#include <algorithm>
#include <bitset>

#include "compiler/frontend/context.h"

namespace lockstep::compiler::frontend {
namespace {

using spv::BuiltIn;

bool is_written(const Context& c, const InterfaceScalar& output) {
  return output.variable.index < c.written.size() && c.written[output.variable.index];
}

// Calls `visit` with each slot that the scalar takes, and its word of the value.
template <class Visit>
void for_each_word(Context& c, const InterfaceScalar& output, Value value, const Visit& visit) {
  const ir::Slot slot = slot_of(output);
  if (output.type->bits != 64 || output.built_in)
    return visit(slot, c.b.convert(width_conversion(*output.type), 32, value));
  visit(slot, c.b.convert(IrOp::kTrunc, 32, value));
  visit(ir::Slot::at(slot.index() + 1), c.b.convert(IrOp::kHigh, 32, value));
}

bool has_slot(const InterfaceScalar& output) {
  return output.built_in != BuiltIn::SampleMask || output.index == 0;
}

void store_slot(Context& c, ir::Slot slot, Value value) {
  c.b.emit(IrOp::kStoreOutput, 0, {value}, ir::to_immediate(slot), 0);
}

void store_output(Context& c, const InterfaceScalar& output) {
  for_each_word(c, output, c.b.load(output.variable), [&](ir::Slot slot, Value word) {
    store_slot(c, slot, word);
    if (slot.location == ir::kViewportIndex) store_slot(c, ir::kForwardedViewport, word);
  });
}

// glslang declares both arrays in every shader, so only one that is written counts.
uint32_t distance_count(const Context& c, BuiltIn built_in) {
  uint32_t count = 0;
  bool written = false;
  for (const InterfaceScalar& output : c.outputs) {
    if (output.built_in != built_in) continue;
    ++count;
    written |= is_written(c, output);
  }
  return written ? count : 0;
}

using Slots = std::bitset<ir::kLocationCount * 4>;

// Also lists what transform feedback takes.
Slots find_written_slots(Context& c) {
  Slots written;
  for (const InterfaceScalar& output : c.outputs) {
    if (!is_written(c, output) || !has_slot(output)) continue;
    const ir::Slot slot = slot_of(output);
    for (unsigned n = 0; n < (output.type->bits == 64 && !output.built_in ? 2 : 1); ++n) {
      if (written[slot.index() + n])
        invalid("two outputs share location {}, component {}", slot.location, slot.component + n);
      written.set(slot.index() + n);
      if (!output.capture) continue;
      c.info.feedback.captures.push_back({static_cast<uint16_t>(slot.index() + n),
                                          output.capture->buffer,
                                          static_cast<uint16_t>(output.capture->offset + 4 * n)});
    }
  }
  written[ir::kForwardedViewport.index()] = written[ir::Slot{ir::kViewportIndex}.index()];
  return written;
}

}  // namespace

void write_patch_output(Context& c, const Pointer& pointer, uint32_t index, Value value) {
  const InterfaceScalar& output = c.outputs[index];
  if (c.b.bits(value) != output.type->bits) invalid("a stored value has the wrong type");
  for_each_word(c, output, value, [&](ir::Slot slot, Value word) {
    slot.per_patch = !pointer.vertex;
    c.b.emit(IrOp::kStoreVertex, 0, {pointer.vertex ? pointer.vertex : c.b.u32(0), word},
             ir::to_immediate(slot), 0);
  });
}

// A vertex takes every output, since a loop may yet write one that nothing has so far.
bool translate_emission(Context& c, Instruction in) {
  const bool names_stream =
      in.op() == Op::OpEmitStreamVertex || in.op() == Op::OpEndStreamPrimitive;
  const bool emits = in.op() == Op::OpEmitVertex || in.op() == Op::OpEmitStreamVertex;
  if (!emits && !names_stream && in.op() != Op::OpEndPrimitive) return false;
  if (c.info.stage != isa::Stage::kGeometry) invalid("{} outside a geometry shader", name(in.op()));
  const uint64_t stream = names_stream ? c.constant(in[1]) : 0;
  if (stream >= isa::kStreams) refuse("stream {}: the last is {}", stream, isa::kStreams - 1);
  ir::GeometryModes& modes = c.info.geometry;
  modes.streams = std::max<uint32_t>(modes.streams, stream + 1);
  if (stream != 0 && modes.output_corners != 1) refuse("lines or triangles in a second stream");
  if (emits) {
    c.charge(c.outputs.size());
    for (const InterfaceScalar& output : c.outputs) store_output(c, output);
  }
  c.b.emit(emits ? IrOp::kEmitVertex : IrOp::kEndPrimitive, 0, ir::Values(), stream, 0);
  return true;
}

void finish_outputs(Context& c) {
  if (c.info.stage == isa::Stage::kControl) return;
  const uint32_t clip_distances = distance_count(c, BuiltIn::ClipDistance);
  const uint32_t cull_distances = distance_count(c, BuiltIn::CullDistance);
  if (clip_distances + cull_distances > ir::kMaxDistances)
    refuse("over {} clip and cull distances", ir::kMaxDistances);
  c.info.clip_distances = clip_distances;
  c.info.cull_distances = cull_distances;
  const Slots written = find_written_slots(c);
  if (c.info.stage == isa::Stage::kGeometry) {
    for (ir::Instruction& store : c.b.shader().instructions) {
      if (store.op == IrOp::kStoreOutput && !written[store.as<ir::Slot>().index()])
        store = {.op = IrOp::kUndef, .bits = 32, .results = 1};
    }
    return;
  }
  for (const InterfaceScalar& output : c.outputs) {
    if (is_written(c, output) && has_slot(output)) store_output(c, output);
  }
  if (c.options.forwards_primitive_id && isa::precedes_rasterizer(c.info.stage))
    store_slot(c, ir::kForwardedPrimitiveId, c.b.system(ir::System::kPrimitiveId));
}

}  // namespace lockstep::compiler::frontend
