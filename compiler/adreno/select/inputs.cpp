#include "compiler/adreno/select/inputs.h"

#include <algorithm>

#include "compiler/common/system_values.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::adreno {
namespace {

using ir::Op;
using ir::System;
using mir::Instruction;

constexpr size_t kMaxPrefetches = 4;
constexpr float kSubpixel = 1.0F / 16;
constexpr unsigned kLinearBarycentrics = 3;

struct SystemPort {
  System first;
  unsigned count;
  Port::Kind kind;
};

constexpr SystemPort kSystemPorts[] = {
    {System::kLocalIdX, 3, Port::kLocalId},        {System::kWorkgroupIdX, 3, Port::kWorkgroupId},
    {System::kVertexIndex, 1, Port::kVertexId},    {System::kInstanceIndex, 1, Port::kInstanceId},
    {System::kFragCoordX, 2, Port::kFragXy},       {System::kFragCoordZ, 2, Port::kFragZw},
    {System::kFrontFacing, 1, Port::kFace},        {System::kSampleId, 1, Port::kSampleId},
    {System::kSampleMaskIn, 1, Port::kSampleMask},
};

const SystemPort* port_of(System value) {
  const auto* found = std::ranges::find_if(
      kSystemPorts, [&](const SystemPort& port) { return value - port.first < port.count; });
  return found == std::end(kSystemPorts) ? nullptr : found;
}

// The chip writes all of a port's registers, except those of an attribute or a prefetch.
mir::ValueClass class_of_input(const Port& port) {
  switch (port.kind) {
    case Port::kWorkgroupId: return words(3, kShared);
    case Port::kLocalId: return words(3);
    case Port::kTessCoord:
    case Port::kBarycentric:
    case Port::kFragXy:
    case Port::kFragZw: return words(2);
    case Port::kFace:
    case Port::kSampleId: return kHalf;
    default: return words(std::bit_width(port.components));
  }
}

}  // namespace

void Inputs::need(Port::Kind kind, unsigned index, unsigned component) {
  interface_.inputs[find_port(interface_.inputs, kind, index)].components |= 1U << component;
}

Operand Inputs::input(Port::Kind kind, unsigned index, unsigned component) {
  return input_parts_[find_port(interface_.inputs, kind, index)][component];
}

// The chip can start a plain 2D sample at two neighbouring varyings before the shader does.
void Inputs::try_prefetch(Value at) {
  const ir::ImageAccess access = ir::unpack_image(shader, at);
  if (prefetched_.size() == kMaxPrefetches || access.image.dim != ir::Dim::k2D ||
      access.image.type != ir::TexelType::kFloat || shader.operands(at).size() != 4) {
    return;
  }
  std::array<unsigned, 2> place{};
  for (unsigned axis = 0; axis < 2; ++axis) {
    const Value coordinate = access[ir::kX + axis];
    if (e_.is(coordinate, Op::kSystem) &&
        shader[coordinate].as<System>() - System::kPointCoordX == axis) {
      place[axis] = varyings_.point_coordinate(axis);
      continue;
    }
    if (!e_.is(coordinate, Op::kInterpolate)) return;
    const Value weights = shader.operand(coordinate, 0);
    if (!e_.is(weights, Op::kBarycentric) || barycentric_port(weights) != 0) return;
    place[axis] = varyings_.word(shader[coordinate].as<ir::Slot>());
  }
  const auto is_known = [&](Value value) { return shader.is_constant(shader.operand(value, 0)); };
  if (place[1] != place[0] + 1 || !is_known(access[ir::kImage]) ||
      !is_known(access[ir::kSampler])) {
    return;
  }
  const Descriptor image = memory_.descriptor(access[ir::kImage]);
  const Descriptor sampler = memory_.descriptor(access[ir::kSampler]);
  if (std::max(image.slot.bits, sampler.slot.bits) > UINT16_MAX) return;
  std::get<chip::FragmentState>(e_.context.program.state)
      .prefetches.push_back({.varying = static_cast<uint8_t>(place[0]),
                             .write_mask = static_cast<uint8_t>(e_.used_results(at)),
                             .bindless = true,
                             .texture_base = image.base,
                             .sampler_base = sampler.base,
                             .texture = static_cast<uint16_t>(image.slot.bits),
                             .sampler = static_cast<uint16_t>(sampler.slot.bits)});
  for_each_bit(e_.used_results(at),
               [&](unsigned n) { need(Port::kPrefetch, prefetched_.size(), n); });
  prefetched_.push_back(at);
}

unsigned Inputs::barycentric_port(Value at) const {
  const auto mode = shader[at].as<ir::Barycentric>();
  return static_cast<unsigned>(effective_site(mode.at, shader.info, e_.context.stage.state)) +
         (mode.perspective ? 0 : kLinearBarycentrics);
}

void Inputs::find_inputs() {
  const bool is_vertex = shader.info.stage == isa::Stage::kVertex;
  for (const Port::Kind kind : chained_ports(e_.context.program)) need(kind, 0, 0);
  unsigned depth = 0;
  Value outermost;
  for (Value at(0); at.index < shader.size(); ++at.index) {
    const ir::Instruction& instruction = shader[at];
    if (depth == 0) outermost = at;
    if (is_discard(instruction.op) && !first_kill_) first_kill_ = outermost;
    switch (instruction.op) {
      case Op::kIf:
      case Op::kLoop: ++depth; break;
      case Op::kEndIf:
      case Op::kEndLoop: --depth; break;
      case Op::kBarycentric: need(Port::kBarycentric, barycentric_port(at), 0); break;
      case Op::kLaunchVector: need(instruction.as<Port::Kind>(), 0, 0); break;
      case Op::kIsHelper:
        need(Port::kSampleMask, 0, 0);
        is_helper = Operand::undefined(4);
        break;
      case Op::kLoadInput:
        if (!is_vertex) break;
        need(Port::kAttribute, instruction.as<ir::Slot>().location,
             instruction.as<ir::Slot>().component);
        break;
      case Op::kSample:
        if (depth == 0 && shader.info.stage == isa::Stage::kFragment) try_prefetch(at);
        break;
      case Op::kSystem:
        if (const SystemPort* port = port_of(instruction.as<System>())) need(port->kind, 0, 0);
        if (instruction.as<System>() - System::kPointCoordX < 2) need(Port::kBarycentric, 0, 0);
        break;
      default: break;
    }
  }
}

void Inputs::begin_program() {
  find_inputs();
  std::vector<Operand> arrivals;
  for (const Port& port : interface_.inputs) {
    arrivals.push_back(b.temp(class_of_input(port)));
    // Prefetches read their barycentrics from the first registers.
    if (port.kind == Port::kBarycentric && port.index == 0 && !prefetched_.empty()) {
      arrivals.back() = arrivals.back().fixed(0);
    }
  }
  const size_t chained = chained_ports(e_.context.program).size();
  for (size_t n = 0; n < chained; ++n) arrivals[n] = arrivals[n].fixed(4 * n);
  b.emit(kArrive, arrivals, {}).flags = Instruction::kBarrier;

  input_parts_.resize(arrivals.size());
  for (size_t n = 0; n < arrivals.size(); ++n) {
    const Operand whole = program.whole(arrivals[n].value());
    input_parts_[n][0] = whole;
    if (whole.bytes <= 4 || interface_.inputs[n].kind == Port::kBarycentric) continue;
    b.split(whole, words(1, whole.file), {input_parts_[n].data(), whole.bytes / 4U});
  }
  for (size_t n = 0; n < chained; ++n) chained_values.push_back(input_parts_[n][0]);
  for (size_t n = 0; n < prefetched_.size(); ++n) {
    for_each_bit(e_.used_results(prefetched_[n]), [&](unsigned component) {
      bind(ir::result(prefetched_[n], component), input(Port::kPrefetch, n, component));
    });
  }
  for (unsigned axis = 0; axis < 3 && has_input(Port::kWorkgroupId); ++axis) {
    e_.shared_workgroup_id[axis] = input(Port::kWorkgroupId, 0, axis);
    workgroup_id_[axis] = b.copy(kFull, e_.shared_workgroup_id[axis]);
  }
  if (is_helper.bytes != 0) {
    is_helper = e_.alu(Opcode::kCmpsS, kFull, input(Port::kSampleMask), Operand::constant(0),
                       {.condition = chip::Condition::kEq});
  }
  const std::vector<Value>& hoisted = e_.context.preamble.results;
  for (uint32_t n = 0; n < hoisted.size(); ++n) bind(hoisted[n], Operand::special(n));
}

bool Inputs::has_input(Port::Kind kind) const {
  return std::ranges::find(interface_.inputs, kind, &Port::kind) != interface_.inputs.end();
}

Operand Inputs::parameter(uint32_t index) {
  return Operand::special(e_.context.constants.parameter(index));
}

Operand Inputs::interpolate(unsigned word, const Operand& barycentric) {
  Instruction& read =
      e_.emit(Opcode::kBaryF, {b.temp(kFull)}, {Operand::constant(word), barycentric});
  read.reads = kCoverage;
  return read.def();
}

Operand Inputs::flat(unsigned word) {
  const Operand index = Operand::constant(word);
  Instruction& read = e_.emit(Opcode::kFlatB, {b.temp(kFull)}, {index, index});
  read.reads = kCoverage;
  return read.def();
}

Operand Inputs::system_value(System value) {
  if (const auto word = parameter_for(value)) return parameter(index_of(*word));
  const SystemPort* port = port_of(value);
  const Operand given = port != nullptr ? input(port->kind, 0, value - port->first) : Operand();
  auto* fragment = std::get_if<chip::FragmentState>(&e_.context.program.state);
  switch (value) {
    case System::kWorkgroupIdX:
    case System::kWorkgroupIdY:
    case System::kWorkgroupIdZ: return workgroup_id_[value - System::kWorkgroupIdX];
    case System::kLane: return e_.emit(Opcode::kGetfiberid, {b.temp(kFull)}, {}).def();
    case System::kInstanceIndex:
      return e_.alu(Opcode::kAddU, kFull, given, parameter(index_of(Parameter::kBaseInstance)));
    case System::kFragCoordX:
    case System::kFragCoordY:
      return e_.alu(Opcode::kMulF, kFull, e_.convert(Type::kF32, Type::kU32, given),
                    Operand::constant(float_bits(kSubpixel)));
    case System::kFrontFacing:
      return e_.alu(Opcode::kCmpsS, kFull, given, Operand::constant(0, 2),
                    {.condition = chip::Condition::kEq});
    case System::kSampleId: return e_.convert(Type::kU32, Type::kU16, given);
    case System::kPointCoordX:
    case System::kPointCoordY:
      fragment->point_s = varyings_.point_coordinate(0);
      fragment->point_t = varyings_.point_coordinate(1);
      return interpolate(varyings_.point_coordinate(value - System::kPointCoordX),
                         input(Port::kBarycentric));
    case System::kPrimitiveId: return flat(fragment->primitive_id = varyings_.primitive_id());
    case System::kLayer: return flat(varyings_.word({ir::kLayerOutput, 0}));
    default: LOCKSTEP_ASSERT(port != nullptr); return given;
  }
}

// Whether it reads a varying, and needs nothing but what the wave starts with.
bool Inputs::is_given_varying(Value at) const {
  if (shader.op(at) == Op::kInterpolate) {
    const Value i = shader.operand(at, 0);
    return e_.is(i, Op::kBarycentric) && shader.operand(at, 1) == ir::result(i, 1);
  }
  if (shader.op(at) != Op::kSystem) return shader.op(at) == Op::kLoadInput;
  const auto value = shader[at].as<System>();
  return value - System::kPointCoordX < 2 || value == System::kPrimitiveId ||
         value == System::kLayer;
}

// No kill may come before (ei), so the varyings that follow the first are read ahead of it.
void Inputs::read_varyings_before(Value at) {
  if (at != first_kill_ || shader.info.stage != isa::Stage::kFragment) return;
  for (Value later = at; later.index < shader.size(); ++later.index) {
    if (is_given_varying(later)) select_input(later);
  }
}

void Inputs::select_input(Value at) {
  if (bound(at).kind != Operand::kNone) return;
  const ir::Instruction& instruction = shader[at];
  const auto slot = instruction.as<ir::Slot>();
  switch (instruction.op) {
    case Op::kSystem: return bind(at, system_value(instruction.as<System>()));
    case Op::kLaunchVector:
      return bind(at,
                  input(instruction.as<Port::Kind>(), 0, instruction.immediate / kSecondComponent));
    case Op::kTargetPure: return bind(at, parameter(instruction.immediate));
    case Op::kLoadInput:
      if (shader.info.stage == isa::Stage::kFragment) return bind(at, flat(varyings_.word(slot)));
      return bind(at, input(Port::kAttribute, slot.location, slot.component));
    case Op::kBarycentric:
      bind(at, input(Port::kBarycentric, barycentric_port(at)).slice(0, 4));
      return bind(ir::result(at, 1), input(Port::kBarycentric, barycentric_port(at)).slice(4, 4));
    case Op::kInterpolate: {
      const Value i = shader.operand(at, 0);
      const Value j = shader.operand(at, 1);
      const Operand weights = is_given_varying(at)
                                  ? input(Port::kBarycentric, barycentric_port(i))
                                  : e_.collect(std::array{e_.plain(i), e_.plain(j)});
      return bind(at, interpolate(varyings_.word(slot), weights));
    }
    default: internal_error("adreno has no {}", ir::info(instruction.op).name);
  }
}

}  // namespace lockstep::compiler::adreno
