#include "compiler/gen/select/inputs.h"

#include <algorithm>

#include "compiler/common/system_values.h"
#include "compiler/gen/stage_io.h"
#include "support/bits.h"

namespace lockstep::compiler::gen {
namespace {

using ir::System;
using isa::gen::ComputeState;
using isa::gen::FragmentState;
using isa::gen::VertexComponent;
using isa::gen::VertexState;
using Part = Payload::Part;

constexpr unsigned kPlaneBytes = 16;

bool reads_distances(const StageContext& context) {
  return (context.varyings[ir::kClipDistance0] | context.varyings[ir::kClipDistance1]) != 0;
}

// Varyings come first, in the order of their slots, so that no attribute needs a swizzle.
unsigned first_read_slot(const StageContext& context) {
  return reads_distances(context) ? isa::gen::vue::kDistanceSlot : urb_slot(0, context);
}

unsigned varying_attributes(const StageContext& context) {
  unsigned end = first_read_slot(context);
  for (unsigned location = 0; location < ir::kLocationCount; ++location) {
    if (context.varyings[location] != 0) end = std::max(end, urb_slot(location, context) + 1);
  }
  return end - first_read_slot(context);
}

}  // namespace

void Inputs::begin_fragment() {
  FragmentState& state = v_.result.state.emplace<FragmentState>();
  state.attributes.count = varying_attributes(v_.context);
  state.kills_pixels = ir::contains(shader, Op::kDemote) || ir::contains(shader, Op::kTerminate);
}

// The chip has no local ids, so the driver pushes them.
Operand Inputs::thread_vector(ThreadVector vector) {
  std::vector<ThreadVector>& vectors = v_.result.per_thread;
  const size_t index = std::ranges::find(vectors, vector) - vectors.begin();
  if (index == vectors.size()) vectors.push_back(vector);
  return v_.payload.input(Part::kAfterConstants, index * v_.simd / 8, message_class(4 * v_.simd));
}

Operand Inputs::vertex_element(const isa::gen::VertexElement& element, unsigned component) {
  auto& elements = std::get<VertexState>(v_.result.state).elements;
  const size_t index = std::ranges::find(elements, element) - elements.begin();
  if (index == elements.size()) elements.push_back(element);
  return v_.payload.input(Part::kAfterConstants, 4 * index + component, value_class(32, 8));
}

Operand Inputs::launch_word(Value at) {
  const auto n = static_cast<unsigned>(shader[at].immediate);
  if (shader.op(at) == Op::kLaunchVector)
    return v_.payload.input(Part::kFixed, n, value_class(32, 8));
  return (n < 8 ? thread_header() : v_.payload.input(Part::kFixed, n / 8, message_class(kGrfBytes)))
      .slice(n % 8 * 4, 4);
}

Operand Inputs::vertex_input(ir::Slot slot) {
  return vertex_element({slot.location}, slot.component);
}

Operand Inputs::system_value(System value) {
  constexpr std::array<unsigned, 3> kWorkgroupIdWords{1, 6, 7};
  const auto pushed = [&](Parameter parameter) {
    return v_.payload.push({SuppliedWord::parameter(index_of(parameter))});
  };
  if (const auto parameter = parameter_for(value)) return pushed(*parameter);
  const auto counted_from = [&](Parameter first, unsigned component) {
    const isa::gen::VertexElement ids{0,
                                      {VertexComponent::kVertexId, VertexComponent::kInstanceId,
                                       VertexComponent::kZero, VertexComponent::kZero}};
    const Operand id = vertex_element(ids, component);
    return v_.compute(Opcode::kAdd, v_.all_channels(), Type::kUD, {ud(id), ud(pushed(first))});
  };
  switch (value) {
    case System::kLocalIdX:
    case System::kLocalIdY:
    case System::kLocalIdZ:
    case System::kLocalIndex:
      return thread_vector(static_cast<ThreadVector>(value - System::kLocalIdX));
    case System::kWorkgroupIdX:
    case System::kWorkgroupIdY:
    case System::kWorkgroupIdZ: {
      const unsigned word = kWorkgroupIdWords[value - System::kWorkgroupIdX];
      return thread_header().slice(4 * word, 4);
    }
    case System::kSubgroupId:
      return v_.compute(Opcode::kShr, kOneChannel, Type::kUD,
                        {ud(thread_vector(ThreadVector::kLocalIndex).slice(0, 4)),
                         ud(std::countr_zero(v_.simd))});
    case System::kLane: return v_.lane_index();
    case System::kVertexIndex: return counted_from(Parameter::kBaseVertex, 0);
    case System::kInstanceIndex: return counted_from(Parameter::kBaseInstance, 1);
    default:
      if (shader.info.stage != isa::Stage::kFragment) invalid("a built-in input of another stage");
      return fragment_system_value(value);
  }
}

Operand Inputs::fragment_input(Operand& input, unsigned bytes) {
  if (!input.is_value()) input = v_.payload.add_input(message_class(bytes));
  return input;
}

// Each quad has the x and y of its first pixel, as words.
Operand Inputs::pixel_center(unsigned axis) {
  constexpr unsigned kFirstQuadByte = 8;
  const SuppliedWord near{.value = float_bits(0.5F)};
  const SuppliedWord far{.value = float_bits(1.5F)};
  const Operand within_quad =
      v_.payload.push({near, axis == 0 ? far : near, axis == 0 ? near : far, far});
  const Operand corner =
      v_.compute(Opcode::kMov, v_.all_channels(), Type::kF,
                 {in_region(v_.quads(), Type::kUW, {2, 4, 0}, kFirstQuadByte + 2 * axis)});
  return v_.compute(Opcode::kAdd, v_.all_channels(), Type::kF,
                    {typed(corner, Type::kF), in_region(within_quad, Type::kF, {0, 4, 1})});
}

Operand Inputs::fragment_system_value(System value) {
  constexpr uint32_t kQuadShifts = 0x44440000;
  constexpr uint32_t kLayerMask = 0x7ff;
  const Fields channels = v_.all_channels();
  isa::gen::AttributeSetup& setup = std::get<FragmentState>(v_.result.state).attributes;
  const auto facing_word = [&](Type type, unsigned byte) {
    return v_.model.facing_with_quads ? element(v_.quads(), type, 4 + byte)
                                      : element(thread_header(), type, byte);
  };
  switch (value) {
    case System::kFragCoordX:
    case System::kFragCoordY: return pixel_center(value - System::kFragCoordX);
    case System::kFragCoordZ: return fragment_input(source_depth_, 4 * v_.simd);
    case System::kFragCoordW:
      return v_.compute(Opcode::kMath, channels.computing(MathFunction::kInv), Type::kF,
                        {typed(fragment_input(source_w_, 4 * v_.simd), Type::kF)});
    case System::kFrontFacing: {
      const Operand back = v_.compute(Opcode::kAsr, kOneChannel, Type::kD,
                                      {facing_word(Type::kW, 0), constant(Type::kW, 15)});
      return v_.compute(Opcode::kNot, kOneChannel, Type::kUD, {ud(back)});
    }
    case System::kLayer:
      return v_.compute(Opcode::kAnd, kOneChannel, Type::kUD,
                        {facing_word(Type::kUW, 2), constant(Type::kUW, kLayerMask)});
    case System::kSampleId: {
      const Operand shifted = v_.compute(
          Opcode::kShr, channels, Type::kUW,
          {in_region(v_.quads(), Type::kUB, {1, 8, 0}), constant(Type::kUV, kQuadShifts)});
      return v_.compute(Opcode::kAnd, channels, Type::kUD,
                        {typed(shifted, Type::kUW), constant(Type::kUW, 0xf)});
    }
    case System::kSampleMaskIn: return fragment_input(coverage_, 4 * v_.simd);
    case System::kPointCoordX:
    case System::kPointCoordY: {
      if (setup.point_sprite == 0)
        setup.point_sprite = uint32_t{1} << setup.count++ % isa::gen::kMaxAttributes;
      const Operand coordinate =
          plane(std::countr_zero(setup.point_sprite), value - System::kPointCoordX);
      return evaluate_plane(coordinate, {});
    }
    case System::kPrimitiveId:
      if (setup.primitive_ids == 0) setup.primitive_ids = 1U << setup.count++;
      return flat_value(plane(std::countr_zero(setup.primitive_ids), 0));
    default: invalid("a built-in input of another stage");
  }
}

Operand Inputs::plane(unsigned attribute, unsigned component) {
  const Operand pair = v_.payload.input(Part::kAfterConstants, 2 * attribute + component / 2,
                                        message_class(kGrfBytes));
  return pair.slice(component % 2 * kPlaneBytes, kPlaneBytes);
}

Operand Inputs::plane(ir::Slot slot) {
  return plane(urb_slot(slot.location, v_.context) - first_read_slot(v_.context), slot.component);
}

Operand Inputs::barycentrics(ir::Barycentric kind) {
  const ir::SampleAt at = v_.context.state.samples > 1 ? kind.at : ir::SampleAt::kCenter;
  return fragment_input(barycentrics_[(kind.perspective ? 0 : 3) + unsigned(at)], 8 * v_.simd);
}

Operand Inputs::evaluate_plane(const Operand& plane, const Operand& i, const Operand& j) {
  const Operand partial =
      v_.compute(Opcode::kMad, v_.all_channels(), Type::kF,
                 {typed(flat_value(plane), Type::kF), i, element(plane, Type::kF, 0)});
  return v_.compute(Opcode::kMad, v_.all_channels(), Type::kF,
                    {typed(partial, Type::kF), j, element(plane, Type::kF, 4)});
}

Operand Inputs::evaluate_plane(const Operand& plane, ir::Barycentric kind) {
  if (!v_.model.has(Opcode::kPln)) {
    const Operand i = typed(weight(kind, 0), Type::kF);
    return evaluate_plane(plane, i, typed(weight(kind, 1), Type::kF));
  }
  return v_.compute(Opcode::kPln, v_.all_channels(), Type::kF,
                    {element(plane, Type::kF, 0), typed(barycentrics(kind), Type::kF)});
}

// In the payload the two weights alternate, eight channels at a time.
Operand Inputs::weight(ir::Barycentric kind, unsigned index) {
  const Operand both = barycentrics(kind);
  const unsigned byte = index * kGrfBytes;
  const std::array parts{both.slice(byte, kGrfBytes), both.slice(byte + 2 * kGrfBytes, kGrfBytes)};
  return b.collect(value_class(32, v_.simd), {parts.data(), v_.simd / 8});
}

Operand Inputs::barycentric_weight(Value value) {
  const Value first = shader.producer(value);
  return weight(shader[first].as<ir::Barycentric>(), value.index - first.index);
}

Operand Inputs::interpolate(Value at) {
  const Operand coefficients = plane(shader[at].as<ir::Slot>());
  const Value weights = shader.operand(at, 0);
  if (v_.model.has(Opcode::kPln) && shader.op(weights) == Op::kBarycentric &&
      shader.operand(at, 1) == ir::result(weights, 1)) {
    return evaluate_plane(coefficients, shader[weights].as<ir::Barycentric>());
  }
  const Operand i = v_.source(weights, Type::kF);
  return evaluate_plane(coefficients, i, v_.source(shader.operand(at, 1), Type::kF));
}

void Inputs::lay_out_fragment_payload() {
  auto& state = std::get<FragmentState>(v_.result.state);
  isa::gen::AttributeSetup& setup = state.attributes;
  if (setup.count > isa::gen::kMaxAttributes)
    unsupported("over {} fragment inputs", isa::gen::kMaxAttributes);
  const unsigned first_slot = first_read_slot(v_.context);
  setup.read_offset = first_slot / 2;
  setup.constant_interpolation = v_.context.flat_locations
                                 << (urb_slot(0, v_.context) - first_slot);
  setup.constant_interpolation |= setup.primitive_ids;
  // The chip hangs on a payload of nothing but the header.
  if (setup.count == 0 && v_.result.pushed.empty()) v_.payload.push({{}});

  state.simd = v_.simd;
  for (unsigned n = 0; n < barycentrics_.size(); ++n)
    state.barycentrics |= barycentrics_[n].is_value() << n;
  state.uses_source_depth = source_depth_.is_value();
  state.uses_source_w = source_w_.is_value();
  state.uses_coverage_mask = coverage_.is_value();
  state.constant_registers = v_.payload.close_constants();
  state.per_sample = runs_per_sample(shader.info, v_.context.state);
  state.early_tests = shader.info.early_fragment_tests;

  const isa::gen::FragmentPayload layout = fragment_payload(state);
  const auto place = [&](const Operand& input, unsigned grf) {
    if (input.is_value()) v_.payload.place(input, Part::kFixed, grf);
  };
  for (unsigned n = 0; n < barycentrics_.size(); ++n)
    place(barycentrics_[n], layout.halves[0].barycentrics[n]);
  place(source_depth_, layout.halves[0].source_depth);
  place(source_w_, layout.halves[0].source_w);
  place(coverage_, layout.halves[0].coverage_mask);
  v_.payload.define_inputs(layout.constants);
}

void Inputs::lay_out_payload() {
  const ir::ShaderInfo& info = shader.info;
  if (auto* vertex = std::get_if<VertexState>(&v_.result.state)) {
    vertex->constant_registers = v_.payload.close_constants();
    return v_.payload.define_inputs(vertex->first_constant_register());
  }
  auto* state = std::get_if<ComputeState>(&v_.result.state);
  if (state == nullptr) return lay_out_fragment_payload();
  state->simd = v_.simd;
  state->threads = divide_up(info.invocations(), v_.simd);
  state->right_execution_mask = low_bits((info.invocations() - 1) % v_.simd + 1);
  state->cross_thread_registers = v_.payload.close_constants();
  state->per_thread_registers = v_.result.per_thread.size() * v_.simd / 8;
  state->shared_bytes = isa::gen::shared_allocation(info.shared_bytes);
  state->local_size = info.workgroup_size;
  v_.payload.define_inputs(1);
}

}  // namespace lockstep::compiler::gen
