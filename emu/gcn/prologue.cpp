#include <algorithm>

#include "emu/gcn/stages.h"
#include "support/error.h"

namespace lockstep::emu::gcn {
namespace {

using lanes::Input;

constexpr uint32_t kNotComputed = 0x7fc00000;  // A NaN.

unsigned workgroup_size(const ComputeState& state) {
  const auto [x, y, z] = state.num_thread;
  return std::min<uint64_t>(uint64_t{x} * y * z, kMaxWorkgroupSize + 1);
}

void describe(const ComputeState& state, Interface& interface) {
  const unsigned size = workgroup_size(state);
  if (size == 0 || size > kMaxWorkgroupSize)
    invalid("a workgroup has 1 to {} invocations", kMaxWorkgroupSize);
  if (state.program.user_sgprs > kMaxComputeUserSgprs) {
    invalid("a compute shader has at most {} user SGPRs", kMaxComputeUserSgprs);
  }
  if (waves_per_simd(demand(state), *state.program.model) == 0) {
    invalid("a workgroup of {} with {} VGPRs and {} bytes of LDS does not fit a compute unit", size,
            state.program.vgprs, state.lds_bytes);
  }
  interface.stage = isa::Stage::kCompute;
  std::ranges::copy(state.num_thread, interface.workgroup_size.begin());
  interface.shared_bytes = align_up(state.lds_bytes, kLdsGranule);
}

void describe(const VertexState& state, Interface& interface) {
  if (state.program.model->has_ngg && (state.merged || state.source != isa::Stage::kVertex ||
                                       state.streamout_buffers != 0 || state.primitive_id_en))
    unsupported("only a plain vertex shader is emulated on the NGG stage");
  interface.stage = state.merged ? state.merged->stage : state.source;
  interface.linkage = make_linkage(state);
  interface.clip_distances = std::popcount(state.clip_dist_ena);
  interface.cull_distances = std::popcount<uint8_t>(state.cull_dist_ena & ~state.clip_dist_ena);
}

void describe(const FragmentState& state, Interface& interface) {
  if ((state.input_ena & (bit(PsInput::kPosX) - 1)) == 0) {
    invalid(
        "SPI_PS_INPUT_ENA enables neither barycentrics nor the line stipple, which hangs the chip");
  }
  interface.stage = isa::Stage::kFragment;
  interface.per_sample = state.per_sample;
  interface.early_tests = state.depth_before_shader;
  interface.discards = state.kill_enable;
  interface.gives_pixel_coverage = true;
  if (std::ranges::any_of(state.attributes, &PsAttribute::pt_sprite_tex)) {
    interface.point_coordinate_words = {kPointCoordinateWord, kPointCoordinateWord + 1};
  }
}

// Registers of both files are filled from the first, without gaps.
struct Loader {
  void scalar(Value value) { w.write(sgpr(sgprs++), value); }
  void vector(Value value) { w.write(vgpr(vgprs++), value, w.b.all()); }
  void vector(Input input) { vector(w.b.input(input)); }

  Wave& w;
  unsigned sgprs = 0;
  unsigned vgprs = 0;
};

void load_inputs(Loader& load, const ComputeState& state) {
  Wave& w = load.w;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (state.tgid_en[axis]) load.scalar(w.b.input(Input::kWorkgroupX + axis));
    if (axis > state.tidig_comp_cnt) continue;
    const Value id = w.b.input(Input::kLocalX + axis);
    if (axis == 0 || !w.model.packs_local_ids) {
      load.vector(id);
    } else {
      w.write(
          vgpr(0),
          w.b.op(Op::kShlOr, id, w.constant(axis * ComputeState::kLocalIdBits), w.read(vgpr(0))),
          w.b.all());
    }
  }
  if (state.tg_size_en) {
    const Value wave = w.b.input(Input::kWaveInWorkgroup);
    const Value first =
        w.op(Op::kAnd, w.op(Op::kSub, wave, 1), 1u << ComputeState::kFirstWaveShift);
    const Value rest = w.op(Op::kOr, first, divide_up(workgroup_size(state), w.model.wave_size));
    const uint32_t places = 1 << ComputeState::kWaveIdShift |
                            (w.model.packs_local_ids ? 1 << ComputeState::kPackedWaveIdShift : 0);
    load.scalar(w.b.op(Op::kOr, w.op(Op::kMul, wave, places), rest));
  }
  w.write_mask(Operand::kExec, w.b.active());
}

void load_inputs(Loader& load, const VertexState& state) {
  Wave& w = load.w;
  if (w.model.has_ngg) return;
  if (!state.merged) {
    for (const Value word : system_sgprs(w, state)) load.scalar(word);
  }
  for (const Value word : system_vgprs(w, state)) load.vector(word);
  // The chip leaves EXEC unset in a merged program.
  w.write_mask(Operand::kExec, state.merged ? w.b.none() : w.b.active());
}

// The centroid inputs that the chip may skip, since the shader has the centre's weights too.
uint16_t skippable_centroids(const FragmentState& state) {
  const uint16_t with_centre = state.input_ena & state.input_ena << 1;
  const uint16_t centroids = bit(PsInput::kPerspCentroid) | bit(PsInput::kLinearCentroid);
  return state.bc_optimize_disable ? 0 : with_centre & centroids;
}

// The waves in which every centroid is its pixel's centre, as it is in fully covered quads.
Mask centroids_are_centres(lanes::Builder& b) {
  Mask moved = b.none();
  for (unsigned n = 0; n < 2; ++n) {
    moved = b.either(moved, b.compare(Compare::kNe, b.input(Input::kLinearI + n),
                                      b.input(Input::kLinearCentroidI + n)));
  }
  return b.invert(b.any(b.both(moved, b.active())));
}

void load_fragment_input(Loader& load, const FragmentState& state, PsInput input) {
  Wave& w = load.w;
  lanes::Builder& b = w.b;
  const auto weights = [&](Input i) {
    for (const Input weight : {i, i + 1}) {
      const Value value = b.input(weight);
      const bool may_skip = (skippable_centroids(state) & bit(input)) != 0;
      load.vector(may_skip ? b.select(centroids_are_centres(b), w.constant(kNotComputed), value)
                           : value);
    }
  };
  switch (input) {
    case PsInput::kPerspSample: return weights(Input::kPerspectiveSampleI);
    case PsInput::kPerspCenter: return weights(Input::kPerspectiveI);
    case PsInput::kPerspCentroid: return weights(Input::kPerspectiveCentroidI);
    case PsInput::kLinearSample: return weights(Input::kLinearSampleI);
    case PsInput::kLinearCenter: return weights(Input::kLinearI);
    case PsInput::kLinearCentroid: return weights(Input::kLinearCentroidI);
    case PsInput::kPerspPullModel:
      for (const Input weight : {Input::kPerspectiveI, Input::kPerspectiveJ}) {
        load.vector(b.op(Op::kFMul, b.input(weight), b.input(Input::kFragRcpW)));
      }
      return load.vector(Input::kFragRcpW);
    case PsInput::kPosX: return load.vector(Input::kFragX);
    case PsInput::kPosY: return load.vector(Input::kFragY);
    case PsInput::kPosZ: return load.vector(Input::kFragZ);
    case PsInput::kPosW: return load.vector(Input::kFragW);
    case PsInput::kFrontFace: {
      const Value front = b.input(Input::kFrontFacing);
      if (state.front_face_all_bits) return load.vector(front);
      return load.vector(b.op(Op::kShlAdd, front, w.constant(31), b.constant_float(-1)));
    }
    case PsInput::kAncillary:
      return load.vector(b.op(Op::kShlOr, b.input(Input::kLayer), w.constant(16),
                              w.op(Op::kShl, b.input(Input::kSampleIndex), 8)));
    case PsInput::kSampleCoverage: return load.vector(Input::kSampleMask);
    case PsInput::kPosFixedPoint:
      return load.vector(b.op(Op::kInsertHigh16, b.input(Input::kPixelX), b.input(Input::kPixelY)));
    // Drivers enable this as the cheapest input. No line is stippled here.
    default: return load.vector(w.constant(kNotComputed));
  }
}

void load_inputs(Loader& load, const FragmentState& state) {
  Wave& w = load.w;
  Value primitive_mask = w.constant(kPrimitiveMask);
  if (skippable_centroids(state) != 0) {
    primitive_mask = w.b.select(centroids_are_centres(w.b),
                                w.constant(kPrimitiveMask | kCentroidsSkipped), primitive_mask);
  }
  load.scalar(primitive_mask);
  for_each_bit(state.input_ena, [&](unsigned index) {
    load_fragment_input(load, state, static_cast<PsInput>(index));
  });
  w.write_mask(Operand::kExec, w.b.coverage());
}

}  // namespace

const ProgramState& program_state(const StageState& state) {
  return std::visit([](const auto& stage) -> const ProgramState& { return stage.program; }, state);
}

Demand demand(const StageState& state) {
  Demand demand{program_state(state).vgprs, program_state(state).sgprs};
  if (const auto* compute = std::get_if<ComputeState>(&state)) {
    demand.lds_bytes = compute->lds_bytes;
    demand.workgroup_size = workgroup_size(*compute);
  }
  if (const auto* vertex = std::get_if<VertexState>(&state); vertex != nullptr && vertex->merged)
    demand.lds_bytes = vertex->merged->lds_bytes;
  if (const auto* fragment = std::get_if<FragmentState>(&state))
    demand.fragment_attributes = fragment->num_interp;
  return demand;
}

Interface make_interface(const StageState& state) {
  const ProgramState& program = program_state(state);
  const Model& model = *program.model;
  if (program.vgprs > kVgprCount || program.user_sgprs > kMaxGraphicsUserSgprs) {
    invalid("a wave has at most {} VGPRs and {} user SGPRs", kVgprCount, kMaxGraphicsUserSgprs);
  }
  Interface interface{.shape = {.row_lanes = model.wave_size}};
  if (program.scratch_en) {
    interface.lane_scratch_bytes =
        align_up(program.scratch_wave_bytes, model.scratch_granule) / model.wave_size;
  }
  std::visit([&](const auto& stage) { describe(stage, interface); }, state);
  return interface;
}

void build_prologue(Wave& w, const StageState& state) {
  Loader load{w};
  const auto* vertex = std::get_if<VertexState>(&state);
  const bool is_merged = vertex != nullptr && vertex->merged;
  if (is_merged) {
    for (const Value word : system_sgprs(w, *vertex)) load.scalar(word);
  }
  if (vertex != nullptr && w.model.has_ngg) load.sgprs = MergedState::kSystemSgprs;
  for (unsigned index = 0; index < w.state().user_sgprs; ++index)
    load.scalar(w.b.uniform(kUserDataUniform + index));
  std::visit([&](const auto& stage) { load_inputs(load, stage); }, state);
  // The engine keeps each wave's scratch apart by itself.
  if (w.state().scratch_en && !is_merged && !w.model.sets_up_scratch) load.scalar(w.constant(0));
}

}  // namespace lockstep::emu::gcn
