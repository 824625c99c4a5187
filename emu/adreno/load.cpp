#include "emu/adreno/load.h"

#include "emu/adreno/hazard/rules.h"
#include "emu/adreno/timing.h"
#include "emu/adreno/translate.h"
#include "support/error.h"

namespace lockstep::emu::adreno {
namespace {

constexpr uint32_t kMaxWorkgroupSize = 1024;

std::shared_ptr<const Shader> load(isa::CodeView code, const StageState& state, Interface interface,
                                   LaunchFacts facts, unsigned resident_waves) {
  const ShaderControl& control = control_of(state);
  if (control.private_bytes > kMaxPrivateBytes)
    invalid("a lane has at most {} private bytes", kMaxPrivateBytes);
  const auto program = std::make_shared<const Program>(code, *control.model);
  facts.stage = interface.stage;
  facts.control = control;
  facts.outputs = outputs_of(state);
  interface.shape.row_lanes = control.wave_size();
  interface.lane_scratch_bytes = control.private_bytes;
  interface.discards = std::ranges::any_of(
      *program, [](const Instruction& in) { return in.opcode == Opcode::kKill; });
  return std::make_shared<const Shader>(Shader::Definition{
      .target = control.model->target,
      .code = {code.begin(), code.end()},
      .interface = interface,
      .rules = make_rules(program, std::move(facts)),
      .translate = [=](lanes::Builder& builder) { translate(builder, *program, state); },
      .describe_timing = [=] { return describe_timing(*program, control.wave128, resident_waves); },
  });
}

}  // namespace

std::shared_ptr<const Shader> load_compute(isa::CodeView code, const ComputeState& state) {
  const auto& [x, y, z] = state.local_size;
  if (std::max({x, y, z}) > kMaxWorkgroupSize || x * y * z == 0 ||
      x * y * z > 2 * kMaxWorkgroupSize) {
    invalid("a workgroup of {} by {} by {} does not fit the chip", x, y, z);
  }
  return load(code, state,
              {.workgroup_size = state.local_size, .shared_bytes = state.shared_bytes()},
              {.workgroup_waves = waves_per_workgroup(state)}, occupancy(state));
}

std::shared_ptr<const Shader> load_vertex(isa::CodeView code, const VertexState& state) {
  if (state.control.wave128) invalid("vertex shaders run in waves of 64");
  if ((state.clip_mask & state.cull_mask) != 0) invalid("a distance both clips and culls");
  return load(code, state,
              {.stage = state.stage,
               .clip_distances = static_cast<uint8_t>(std::popcount(state.clip_mask)),
               .cull_distances = static_cast<uint8_t>(std::popcount(state.cull_mask)),
               .linkage = make_linkage(state)},
              {}, occupancy(state.control));
}

std::shared_ptr<const Shader> load_fragment(isa::CodeView code, const FragmentState& state) {
  if (!std::has_single_bit(state.samples) || state.samples > 8)
    invalid("a pixel cannot have {} samples", state.samples);
  LaunchFacts facts{.pix_lod_enable = state.pix_lod_enable,
                    .lod_pix_mask = state.lod_pix_mask,
                    .prefetch_ends_quads = state.prefetch_ends_quads};
  for (const FragmentState::Prefetch& fetch : state.prefetches)
    add_uses(facts.prefetched, fetch.first, fetch.write_mask, fetch.half);
  Interface interface{.stage = isa::Stage::kFragment,
                      .per_sample = state.per_sample,
                      .early_tests = state.early_tests};
  if (state.point_s != kNoLocation || state.point_t != kNoLocation) {
    interface.point_coordinate_words = {state.point_s, state.point_t};
  }
  return load(code, state, interface, std::move(facts), occupancy(state.control));
}

}  // namespace lockstep::emu::adreno
