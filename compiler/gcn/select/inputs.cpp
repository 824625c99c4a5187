#include "compiler/gcn/select/inputs.h"

#include <algorithm>

#include "compiler/common/system_values.h"
#include "compiler/gcn/lower.h"
#include "compiler/gcn/stage_io.h"
#include "isa/gcn/descriptors.h"
#include "support/bits.h"

namespace lockstep::compiler::gcn {
namespace {

using enum Opcode;
using hw::PsInput;
using ir::Op;
using ir::System;

constexpr unsigned kSizeWord = 3;  // In system_sgprs_.
constexpr unsigned kPrimitiveIdVgpr = 2;

// Division by a constant, as in figure 4.1 of Granlund and Montgomery's paper on it.
Operand divide(Emitter& e, const Operand& x, uint32_t divisor) {
  if (divisor <= 1) return divisor == 1 ? x : e.to_vgpr(Operand::constant(0));
  const uint32_t log = std::bit_width(divisor - 1);
  const auto factor = static_cast<uint32_t>((((uint64_t{1} << log) - divisor) << 32) / divisor + 1);
  const Operand high = e.vector(v_mul_hi_u32, 4, {x, Operand::constant(factor)});
  const Operand rest = e.vector(v_sub_u32, 4, {x, high});
  const Operand half = e.vector(v_lshrrev_b32, 4, {Operand::constant(1), rest});
  const Operand sum = e.vector(v_add_u32, 4, {high, half});
  return e.vector(v_lshrrev_b32, 4, {Operand::constant(log - 1), sum});
}

// The input that a fragment shader's system value is made from.
std::optional<PsInput> input_for(System value) {
  switch (value) {
    case System::kFragCoordX: return PsInput::kPosX;
    case System::kFragCoordY: return PsInput::kPosY;
    case System::kFragCoordZ: return PsInput::kPosZ;
    case System::kFragCoordW: return PsInput::kPosW;
    case System::kFrontFacing: return PsInput::kFrontFace;
    case System::kSampleId:
    case System::kLayer: return PsInput::kAncillary;
    case System::kSampleMaskIn: return PsInput::kSampleCoverage;
    case System::kPointCoordX:
    case System::kPointCoordY: return PsInput::kPerspCenter;
    default: return std::nullopt;
  }
}

}  // namespace

void Inputs::begin_program() {
  survey_interface();
  const bool is_merged =
      shader.info.stage == isa::Stage::kControl || shader.info.stage == isa::Stage::kGeometry;
  const bool is_ngg = e_.model.has_ngg && shader.info.stage == isa::Stage::kVertex;
  unsigned next_sgpr = interface_.first_user_sgpr =
      is_merged || is_ngg ? hw::MergedState::kSystemSgprs : 0;
  for (const UserItem& item : memory_.user_items) {
    memory_.user_operands.push_back(add_input(sgprs(item.bytes), next_sgpr));
    next_sgpr += item.bytes / 4;
  }
  switch (shader.info.stage) {
    case isa::Stage::kCompute: add_compute_inputs(next_sgpr); break;
    case isa::Stage::kFragment: add_fragment_inputs(next_sgpr); break;
    default: add_vertex_inputs(is_merged ? 0 : next_sgpr); break;
  }
  b.emit(mir::kInput, arrivals_, {});
  if (!is_merged) fetch_attributes();
}

void Inputs::fetch_attributes() {
  for (unsigned location = 0; location < kMaxVertexAttributes; ++location) {
    if (attribute_masks_[location] != 0) fetch_attribute(location);
  }
}

void Inputs::survey_interface() {
  for (const ir::Instruction& instruction : shader.instructions) {
    if (instruction.op == Op::kSystem) {
      systems_ |= uint64_t{1} << instruction.immediate;
      if (const auto input = input_for(instruction.as<System>())) fragment_inputs_ |= bit(*input);
    } else if (instruction.op == Op::kBarycentric) {
      fragment_inputs_ |= bit(barycentric_input(instruction.as<ir::Barycentric>()));
    } else if (instruction.op == Op::kLaunchScalar || instruction.op == Op::kLaunchVector) {
      (instruction.op == Op::kLaunchScalar ? launch_scalars_ : launch_vectors_) |=
          1U << instruction.immediate;
    } else if (instruction.op == Op::kLoadInput && shader.info.stage != isa::Stage::kFragment) {
      const auto slot = instruction.as<ir::Slot>();
      attribute_masks_[slot.location] |= 1U << slot.component;
    }
  }
}

Operand Inputs::add_input(mir::ValueClass type, unsigned first_register) {
  const Operand input = b.temp(type);
  arrivals_.push_back(input.fixed(first_register * 4));
  return input;
}

void Inputs::add_compute_inputs(unsigned first_sgpr) {
  auto& state = interface_.launch.state.emplace<hw::ComputeState>();
  state.lds_bytes = align_up(shader.info.shared_bytes, hw::kLdsGranule);
  for (unsigned axis = 0; axis < 3; ++axis) {
    state.num_thread[axis] = shader.info.workgroup_size[axis];
    state.tgid_en[axis] = reads(System::kWorkgroupIdX + axis);
    if (state.tgid_en[axis])
      system_sgprs_[axis] = add_input(sgprs(4), first_sgpr + interface_.system_sgprs++);
    if (!reads(System::kLocalIdX + axis)) continue;
    state.tidig_comp_cnt = axis;
    const unsigned vgpr = e_.model.packs_local_ids ? 0 : axis;
    if (!is_present(system_vgprs_[vgpr])) system_vgprs_[vgpr] = add_input(vgprs(4), vgpr);
  }
  state.tg_size_en = reads(System::kSubgroupId);
  if (state.tg_size_en)
    system_sgprs_[kSizeWord] = add_input(sgprs(4), first_sgpr + interface_.system_sgprs++);
}

void Inputs::add_vertex_inputs(unsigned first_sgpr) {
  bool needs_instance = reads(System::kInstanceIndex);
  for (unsigned location = 0; location < kMaxVertexAttributes; ++location) {
    needs_instance |=
        attribute_masks_[location] != 0 && v_.context.state.attributes[location].per_instance;
  }
  auto& state =
      interface_.launch.state.emplace<hw::VertexState>(start_vertex_state(shader.info, v_.context));
  vertex_vgpr_ = first_source_vgpr(shader.info.stage);
  instance_vgpr_ = vertex_vgpr_ + (shader.info.stage == isa::Stage::kControl ? 2 : 1);
  state.primitive_id_en = reads(System::kPrimitiveId);
  if (e_.model.has_ngg) {
    if (state.primitive_id_en) unsupported("gl_PrimitiveID on {}", isa::name(v_.context.target));
    vertex_vgpr_ = hw::ngg::kVertexVgpr;
    instance_vgpr_ = hw::ngg::kInstanceVgpr;
    state.attribute_ring = kAttributeRing;
    ring_offset = add_input(sgprs(4), hw::ngg::kRingOffsetSgpr);
  }
  unsigned vectors = launch_vectors_ | 1U << vertex_vgpr_;
  if (needs_instance) vectors |= 1U << instance_vgpr_;
  if (state.primitive_id_en) vectors |= 1U << kPrimitiveIdVgpr;
  state.vgpr_comp_cnt = std::bit_width(vectors) - 1 - vertex_vgpr_;
  for_each_bit(vectors, [&](unsigned n) { system_vgprs_[n] = add_input(vgprs(4), n); });
  if (!state.merged) interface_.system_sgprs = system_sgpr_count(state);
  for_each_bit(launch_scalars_, [&](unsigned word) {
    system_sgprs_[word] =
        add_input(sgprs(4), first_sgpr + sgpr_of(static_cast<LaunchScalar>(word), state));
  });
}

Operand Inputs::select_launch_word(Value at) const {
  const uint64_t n = shader[at].immediate;
  return shader.op(at) == Op::kLaunchScalar ? system_sgprs_[n] : system_vgprs_[n];
}

void Inputs::add_fragment_inputs(unsigned first_sgpr) {
  auto& state = interface_.launch.state.emplace<hw::FragmentState>();
  state.per_sample = runs_per_sample(shader.info, v_.context.state);
  state.bc_optimize_disable = true;
  state.depth_before_shader = shader.info.early_fragment_tests;
  state.kill_enable = ir::contains(shader, Op::kDemote) || ir::contains(shader, Op::kTerminate);
  if (state.per_sample && reads(System::kSampleMaskIn))
    fragment_inputs_ |= bit(PsInput::kAncillary);
  // The chip hangs without a barycentric, and needs a perspective one to give w.
  const bool needs_perspective = (fragment_inputs_ & bit(PsInput::kPosW)) != 0;
  const PsInput end = needs_perspective ? PsInput::kLinearSample : PsInput::kLineStipple;
  if ((fragment_inputs_ & (bit(end) - 1)) == 0) fragment_inputs_ |= bit(PsInput::kPerspCenter);
  state.input_ena = fragment_inputs_;
  for_each_bit(state.input_ena, [&](unsigned input) {
    const unsigned first = hw::first_vgpr(static_cast<PsInput>(input), state.input_ena);
    const unsigned count = static_cast<PsInput>(input) < PsInput::kLineStipple ? 2 : 1;
    for (unsigned n = 0; n < count; ++n)
      system_vgprs_[2 * input + n] = add_input(vgprs(4), first + n);
  });

  const unsigned count = attribute_of(ir::kLocationCount);
  const bool has_point_coord = reads(System::kPointCoordX) || reads(System::kPointCoordY);
  if (count + has_point_coord > hw::kMaxParams)
    unsupported("more than {} varyings", hw::kMaxParams);
  for (unsigned location = 0; location < ir::kLocationCount; ++location) {
    if (v_.context.varyings[location] == 0) continue;
    const auto n = static_cast<uint8_t>(state.num_interp++);
    state.attributes[n] = {.offset = n,
                           .flat_shade = (v_.context.flat_locations >> location & 1) != 0};
  }
  if (has_point_coord) state.attributes[state.num_interp++].pt_sprite_tex = true;
  interface_.system_sgprs = 1;
  const auto marker =
      std::ranges::find(shader.instructions, Op::kTargetEffect, &ir::Instruction::op);
  interface_.has_helpers = marker != shader.instructions.end();
  if (!interface_.has_helpers || marker->as<TargetOp>() == TargetOp::kKeepHelpers) return;
  const unsigned free_pair = align_up(first_sgpr + interface_.system_sgprs, 2U);
  interface_.live_mask_sgpr = free_pair;
  live = add_input(sgprs(8), free_pair);
}

PsInput Inputs::barycentric_input(ir::Barycentric barycentric) const {
  const ir::SampleAt at = effective_site(barycentric.at, shader.info, v_.context.state);
  constexpr PsInput kInputs[2][3] = {
      {PsInput::kLinearCenter, PsInput::kLinearCentroid, PsInput::kLinearSample},
      {PsInput::kPerspCenter, PsInput::kPerspCentroid, PsInput::kPerspSample}};
  return kInputs[barycentric.perspective][static_cast<int>(at)];
}

// Varyings are numbered without gaps. The point's coordinates follow them.
unsigned Inputs::attribute_of(unsigned location) const {
  return location -
         std::count(v_.context.varyings.begin(), v_.context.varyings.begin() + location, 0);
}

void Inputs::fetch_attribute(unsigned location) {
  const VertexAttribute& attribute = v_.context.state.attributes[location];
  const Operand index = attribute.per_instance
                            ? divide(e_, system_vgprs_[instance_vgpr_], attribute.divisor)
                            : system_vgprs_[vertex_vgpr_];
  const std::array uses{
      index, Operand(),
      memory_.load_descriptor(Table::kVertexBuffers, location * kBufferDescriptorBytes,
                              kBufferDescriptorBytes),
      Operand::constant(0)};
  std::array<Operand, 4>& components = attributes_[location];
  const auto fetch = [&](Opcode opcode, unsigned count, Fields fields) {
    const Operand loaded = b.temp(vgprs(count * 4));
    fields.flags = hw::kIdxen;
    b.emit(static_cast<uint16_t>(opcode), {&loaded, 1}, uses).set_fields(fields);
    return loaded;
  };
  if (hw::supports_in_buffer(attribute.format, e_.model)) {
    const int count = std::bit_width(attribute_masks_[location]);
    components[0] = fetch(buffer_load_format_x + (count - 1), count, {});
    if (count > 1) b.split(Operand(components[0]), vgprs(4), std::span(components).first(count));
    return;
  }
  // Three bytes, or three halves, have no format and are fetched one by one.
  for_each_bit(attribute_masks_[location], [&](unsigned n) {
    const isa::Channel channel = attribute.format.channels[n];
    const isa::Format single = isa::array_format(attribute.format.numeric, channel.bits, 1);
    components[n] =
        fetch(tbuffer_load_format_x, 1,
              {.imm = channel.shift / 8, .select = hw::encode_typed_format(single, e_.model)});
  });
}

Operand Inputs::interpolate(unsigned channel, const Operand& i, const Operand& j) {
  Fields fields{.imm = static_cast<int32_t>(channel)};
  if (e_.model.has_ngg) {
    const Operand value = b.temp(vgprs(4));
    const std::array defs{is_present(i) ? value.early_clobber() : value, e_.linear_temp(),
                          e_.linear_temp()};
    const std::array weights{i, j};
    b.emit(kInterpolate, defs, {weights.data(), is_present(i) ? 2U : 0U}).set_fields(fields);
    return value;
  }
  if (!is_present(i)) {
    const Operand value = b.temp(vgprs(4));
    fields.select = hw::kParamP0;
    emit(b, v_interp_mov_f32, {value}, {}).set_fields(fields);
    return value;
  }
  const Operand partial = b.temp(vgprs(4));
  const Operand value = b.temp(vgprs(4));
  emit(b, v_interp_p1_f32, {partial}, {i}).set_fields(fields);
  emit(b, v_interp_p2_f32, {value.tied(1)}, {j, partial}).set_fields(fields);
  return value;
}

Operand Inputs::select_input(Value at) {
  const auto slot = shader[at].as<ir::Slot>();
  if (shader.info.stage != isa::Stage::kFragment) return attributes_[slot.location][slot.component];
  const unsigned channel = attribute_of(slot.location) * 4 + slot.component;
  if (shader.op(at) == Op::kInterpolate) {
    const Operand i = v_.in_vgpr(shader.operand(at, 0));
    return interpolate(channel, i, v_.in_vgpr(shader.operand(at, 1)));
  }
  return interpolate(channel);
}

Operand Inputs::select_local_id(unsigned axis) {
  if (!e_.model.packs_local_ids) return system_vgprs_[axis];
  if (axis == 0 && shader.info.invocations() == shader.info.workgroup_size[0])
    return system_vgprs_[0];
  constexpr unsigned kBits = hw::ComputeState::kLocalIdBits;
  return e_.vector(v_bfe_u32, 4,
                   {system_vgprs_[0], Operand::constant(axis * kBits), Operand::constant(kBits)});
}

Operand Inputs::select_system(System value) {
  if (const auto offset = parameter_offset(value)) {
    const Operand word =
        memory_.user_item(SuppliedWord::Kind::kContents, Table::kParameters, *offset);
    if (value != System::kInstanceIndex) return word;
    return e_.vector(v_add_u32, 4, {word, system_vgprs_[instance_vgpr_]});
  }
  switch (value) {
    case System::kLocalIdX:
    case System::kLocalIdY:
    case System::kLocalIdZ: return select_local_id(value - System::kLocalIdX);
    case System::kWorkgroupIdX:
    case System::kWorkgroupIdY:
    case System::kWorkgroupIdZ: return system_sgprs_[value - System::kWorkgroupIdX];
    case System::kSubgroupId:
      return e_.scalar(s_bfe_u32, system_sgprs_[kSizeWord],
                       Operand::constant(e_.model.packs_local_ids
                                             ? 5 << 16 | hw::ComputeState::kPackedWaveIdShift
                                             : 6 << 16 | hw::ComputeState::kWaveIdShift));
    case System::kLane: return e_.lane_index();
    case System::kVertexIndex: return system_vgprs_[vertex_vgpr_];
    case System::kPrimitiveId: return system_vgprs_[kPrimitiveIdVgpr];
    default: return select_fragment_system(value);
  }
}

Operand Inputs::select_fragment_system(System value) {
  const auto from = input_for(value);
  if (!from) invalid("a built-in input of another stage");
  const auto input = [&](PsInput which, unsigned n = 0) {
    return system_vgprs_[2 * static_cast<unsigned>(which) + n];
  };
  const auto ancillary = [&](unsigned first, unsigned count) {
    return e_.vector(
        v_bfe_u32, 4,
        {input(PsInput::kAncillary), Operand::constant(first), Operand::constant(count)});
  };
  switch (value) {
    case System::kFrontFacing:
      return e_.vector(v_cmp_lt_f32, 0, {Operand::constant(0), input(*from)});
    case System::kSampleId: return ancillary(8, 4);
    case System::kLayer: return ancillary(16, 11);
    case System::kSampleMaskIn: {
      if (!runs_per_sample(shader.info, v_.context.state)) return input(*from);
      const Operand own = e_.vector(v_lshlrev_b32, 4, {ancillary(8, 4), Operand::constant(1)});
      return e_.vector(v_and_b32, 4, {own, input(*from)});
    }
    case System::kPointCoordX:
    case System::kPointCoordY:
      return interpolate(attribute_of(ir::kLocationCount) * 4 + (value - System::kPointCoordX),
                         input(*from), input(*from, 1));
    default: return input(*from);
  }
}

void Inputs::select_barycentric(Value at) {
  const auto input = static_cast<unsigned>(barycentric_input(shader[at].as<ir::Barycentric>()));
  bind(at, system_vgprs_[2 * input]);
  bind(ir::result(at, 1), system_vgprs_[2 * input + 1]);
}

}  // namespace lockstep::compiler::gcn
