#include "emu/gen/load.h"

#include "emu/gen/hazard/rules.h"
#include "emu/gen/timing.h"
#include "emu/gen/translate.h"
#include "emu/gen/urb.h"
#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

void require_payload_fits(uint64_t registers) {
  if (registers > kGrfCount) invalid("a thread payload of {} registers", registers);
}

Interface start_interface(isa::Stage stage, unsigned simd, uint32_t scratch_bytes) {
  if (simd != 8 && simd != 16 && simd != 32) invalid("there is no SIMD{} dispatch", simd);
  if (scratch_bytes > kMaxScratchBytes || scratch_bytes != scratch_allocation(scratch_bytes)) {
    invalid("a thread cannot have {} bytes of scratch", scratch_bytes);
  }
  return {.stage = stage,
          .shape = {kRowDwords, simd / kRowDwords},
          .wave_scratch_bytes = scratch_bytes};
}

std::shared_ptr<const Shader> load(isa::CodeView whole, const StageState& launch,
                                   const Interface& interface) {
  const isa::CodeView code = cut_at_end(whole, model_of(launch));
  const auto program = std::make_shared<const Program>(code, model_of(launch));
  return std::make_shared<const Shader>(Shader::Definition{
      .target = program->model.target,
      .code = {code.begin(), code.end()},
      .interface = interface,
      .rules = make_rules(program, launch),
      .translate = [=](lanes::Builder& builder) { translate(builder, *program, launch); },
      .describe_timing = [=] { return describe_timing(*program, launch); }});
}

}  // namespace

std::shared_ptr<const Shader> load_compute(isa::CodeView code, const ComputeState& state) {
  Interface interface = start_interface(isa::Stage::kCompute, state.simd, state.scratch_bytes);
  require_payload_fits(uint64_t{1} + state.cross_thread_registers + state.per_thread_registers);
  if (state.threads == 0 || state.threads > state.model->max_workgroup_threads) {
    invalid("a workgroup cannot have {} threads", state.threads);
  }
  if (state.shared_bytes > kMaxSharedBytes) {
    invalid("a workgroup cannot have {} bytes of shared memory", state.shared_bytes);
  }
  const uint64_t last_channels = state.right_execution_mask & low_bits(state.simd);
  if (last_channels == 0 || !std::has_single_bit(last_channels + 1)) {
    unsupported("the execution mask {:#x}", state.right_execution_mask);
  }
  const uint32_t invocations = (state.threads - 1) * state.simd + std::popcount(last_channels);
  const auto size = state.local_size.value_or(std::array{invocations, 1u, 1u});
  LOCKSTEP_ASSERT(size[0] * size[1] * size[2] == invocations);
  interface.workgroup_size = size;
  interface.shared_bytes = state.shared_bytes;
  interface.barrier_counts_ended_waves = true;
  return load(code, state, interface);
}

std::shared_ptr<const Shader> load_vertex(isa::CodeView code, const VertexState& state) {
  Interface interface = start_interface(state.stage(), 8, state.scratch_bytes);
  uint64_t registers = uint64_t{state.first_constant_register()} + state.constant_registers;
  if (state.domain) registers += state.domain->read_registers;
  if (state.geometry)
    registers += uint64_t{4} * state.geometry->read_slots * state.geometry->input_vertices;
  for (const VertexElement& element : state.elements) registers += std::popcount(element.stored);
  require_payload_fits(registers);
  interface.linkage = make_linkage(state);
  interface.clip_distances = state.clip_distances;
  interface.cull_distances = state.cull_distances;
  return load(code, state, interface);
}

std::shared_ptr<const Shader> load_fragment(isa::CodeView code, const FragmentState& state) {
  Interface interface = start_interface(isa::Stage::kFragment, state.simd, state.scratch_bytes);
  require_payload_fits(state.constant_registers);
  require_payload_fits(fragment_payload(state).end);
  if (state.attributes.count > kMaxAttributes) invalid("more than 32 attributes");
  if (!std::has_single_bit(state.samples) || state.samples > 8) {
    unsupported("{} samples", state.samples);
  }
  interface.primitives_per_wave = 1;
  interface.per_sample = state.per_sample;
  interface.early_tests = state.early_tests;
  interface.discards = state.kills_pixels;
  interface.gives_pixel_coverage = true;
  interface.ignores_alpha_to_coverage = state.computes_sample_mask;
  if (state.attributes.point_sprite != 0) {
    interface.point_coordinate_words = {kPointCoordinateWord, kPointCoordinateWord + 1};
  }
  return load(code, state, interface);
}

std::vector<uint32_t> launch_uniforms(const Bindings& bindings,
                                      std::span<const uint32_t> constants) {
  std::vector<uint32_t> words(uniform::kConstants);
  const auto put_address = [&](unsigned word, isa::GpuAddress address) {
    words[word] = raw(address);
    words[word + 1] = raw(address) >> 32;
  };
  put_address(uniform::kSurfaceStateBase, bindings.surface_state_base);
  put_address(uniform::kDynamicStateBase, bindings.dynamic_state_base);
  put_address(uniform::kBindlessBase, bindings.bindless_surface_state_base);
  words[uniform::kBindingTable] = bindings.binding_table;
  words[uniform::kSamplerTable] = bindings.sampler_table;
  words[uniform::kFirstVertex] = bindings.first_vertex;
  std::ranges::copy(bindings.parameters, &words[uniform::kParameters]);
  words.insert(words.end(), constants.begin(), constants.end());
  return words;
}

}  // namespace lockstep::emu::gen
