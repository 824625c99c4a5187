// What each stage's launch state puts in registers, and takes from them.
#include "emu/adreno/load.h"

#include "emu/adreno/rules.h"
#include "emu/adreno/timing.h"
#include "emu/adreno/translate.h"
#include "support/error.h"

namespace lockstep::emu::adreno {
namespace {

using lanes::Input;
namespace output = lanes::output;

constexpr float kSubpixels = 16;
constexpr uint32_t kMaxWorkgroupSize = 1024;

void give(Wave& wave, RegisterId first, std::initializer_list<Input> inputs, bool half = false) {
  if (first == kNoRegister) return;
  unsigned n = 0;
  for (const Input input : inputs) wave.write(reg(first, half), n++, {wave.b.input(input)});
}

void hand_over(Wave& wave, unsigned word, Value value) {
  wave.b.write(wave.b.output(word), value, wave.enabled());
}

void add_uses(std::vector<Use>& uses, RegisterId first, unsigned mask, bool half = false) {
  if (first == kNoRegister) return;
  for_each_bit(mask, [&](unsigned n) { uses.push_back({static_cast<uint8_t>(first + n), half}); });
}

void start_stage(Wave& wave, const ComputeState& state) {
  give(wave, state.workgroup_id, {Input::kWorkgroupX, Input::kWorkgroupY, Input::kWorkgroupZ});
  give(wave, state.local_id, {Input::kLocalX, Input::kLocalY, Input::kLocalZ});
  give(wave, state.local_index, {Input::kLocalIndex});
}

void finish_stage(Wave& /*wave*/, const ComputeState& /*state*/) {}

void start_stage(Wave& wave, const VertexState& state) {
  give(wave, state.vertex_id, {Input::kVertexIndex});
  give(wave, state.instance_id, {Input::kInstance});
  for (unsigned location = 0; location < state.attributes.size(); ++location) {
    const VertexState::Attribute& attribute = state.attributes[location];
    for_each_bit(attribute.write_mask & 15, [&](unsigned n) {
      wave.write(reg(attribute.first), n, {wave.b.vertex_attribute(location, n)});
    });
  }
}

void finish_stage(Wave& wave, const VertexState& state) {
  std::array<Value, kMaxVaryings> words;
  for (const VertexState::Output& out : state.outputs) {
    if (out.first == kNoRegister) continue;
    for_each_bit(out.component_mask & 15, [&](unsigned n) {
      if (out.location + n >= kMaxVaryings) invalid("an output lies past varying {}", kMaxVaryings);
      words[out.location + n] = wave.read(reg(out.first), n).bits;
    });
  }
  // Fixed functions take their words out of the varyings, which the fragment shader may read too.
  const auto pass = [&](unsigned location, unsigned word) {
    if (location < kMaxVaryings && words[location]) hand_over(wave, word, words[location]);
  };
  for (unsigned location = 0; location < kMaxVaryings; ++location)
    pass(location, output::varying(location));
  for (unsigned n = 0; n < 4; ++n) pass(state.position + n, output::position(n));
  pass(state.point_size, output::kPointSize);
  pass(state.layer, output::kLayer);
  pass(state.viewport, output::kViewport);
  unsigned next = 0;
  for (const uint8_t mask : {state.clip_mask, state.cull_mask}) {
    for_each_bit(
        mask, [&](unsigned n) { pass(state.distances[n / 4] + n % 4, output::distance(next++)); });
  }
}

void prefetch(Wave& wave, const FragmentState::Prefetch& fetch) {
  lanes::Builder& b = wave.b;
  lanes::ImageAccess access{
      lanes::ImageOp::kSample,
      texels({wave.table(fetch.bindless, fetch.texture_base, Table::kTextures),
              b.constant(fetch.texture)},
             ImageUse::kTexture),
      sampler({wave.table(fetch.bindless, fetch.sampler_base, Table::kSamplers),
               b.constant(fetch.sampler)})};
  for (unsigned n = 0; n < 2; ++n) {
    access.coordinates[n] = interpolate(b, fetch.varying + n, b.input(Input::kPerspectiveI),
                                        b.input(Input::kPerspectiveJ));
  }
  const std::array<Value, 4> texel = b.image(access, wave.enabled());
  for_each_bit(fetch.write_mask & 15, [&](unsigned n) {
    wave.write_wide(reg(fetch.first, fetch.half), n, texel[n], Number::kFloat);
  });
}

void start_stage(Wave& wave, const FragmentState& state) {
  using enum Input;
  lanes::Builder& b = wave.b;
  give(wave, state.perspective_pixel, {kPerspectiveI, kPerspectiveJ});
  give(wave, state.perspective_centroid, {kPerspectiveCentroidI, kPerspectiveCentroidJ});
  give(wave, state.perspective_sample, {kPerspectiveSampleI, kPerspectiveSampleJ});
  give(wave, state.linear_pixel, {kLinearI, kLinearJ});
  give(wave, state.linear_centroid, {kLinearCentroidI, kLinearCentroidJ});
  give(wave, state.linear_sample, {kLinearSampleI, kLinearSampleJ});
  give(wave, state.sample_id, {kSampleIndex}, true);
  give(wave, state.sample_mask, {kSampleMask});
  give(wave, state.zw, {kFragZ, kFragRcpW});
  // Despite its name. Mesa's interpolateAtOffset is right only if this is w.
  give(wave, state.center_rhw, {kFragW});
  if (state.face != kNoRegister) {
    wave.write(reg(state.face, true), 0, {b.op(Op::kSub, b.input(kFrontFacing), b.constant(1))});
  }
  for (unsigned n = 0; n < 2 && state.xy != kNoRegister; ++n) {
    const Value place =
        b.op(Op::kFMul, b.input(n == 0 ? kFragX : kFragY), b.constant_float(kSubpixels));
    wave.write(reg(state.xy), n, {b.op(Op::kFToS, place)});
  }
  wave.fragment = &state;
  for (const FragmentState::Prefetch& fetch : state.prefetches) prefetch(wave, fetch);
}

void finish_stage(Wave& wave, const FragmentState& state) {
  for (unsigned target = 0; target < state.colors.size(); ++target) {
    const FragmentState::Color& color = state.colors[target];
    const Number number = !color.integer    ? Number::kFloat
                          : color.is_signed ? Number::kSigned
                                            : Number::kUnsigned;
    for (unsigned n = 0; n < 4 && color.first != kNoRegister; ++n) {
      hand_over(wave, output::color(target, n),
                wave.read_wide(reg(color.first, color.half), n, number));
    }
  }
  const auto pass = [&](RegisterId source, unsigned word) {
    if (source != kNoRegister) hand_over(wave, word, wave.read(reg(source)).bits);
  };
  pass(state.depth_out, output::kDepth);
  pass(state.stencil_out, output::kStencil);
  pass(state.sample_mask_out, output::kSampleMask);
}

template <class State>
std::shared_ptr<const Shader> load(isa::CodeView code, const State& state, Interface interface,
                                   LaunchFacts facts, unsigned resident_waves) {
  const ShaderControl& control = state.control;
  if (control.private_bytes > kMaxPrivateBytes)
    invalid("a lane has at most {} private bytes", kMaxPrivateBytes);
  const auto program = std::make_shared<const Program>(code);
  facts.stage = interface.stage;
  facts.control = control;
  interface.shape.row_lanes = control.wave_size();
  interface.lane_scratch_bytes = control.private_bytes;
  interface.discards = std::ranges::any_of(
      *program, [](const Instruction& in) { return in.opcode == Opcode::kKill; });
  const auto build = [program, state, stage = interface.stage,
                      outputs = facts.outputs](lanes::Builder& builder) {
    Wave wave(builder, *program, stage, state.control);
    start_stage(wave, state);
    translate(wave, *program, outputs, [&] { finish_stage(wave, state); });
  };
  const auto describe = [program, wave128 = control.wave128, resident_waves] {
    return describe_timing(*program, wave128, resident_waves);
  };
  return std::make_shared<Shader>(Shader::Definition{isa::Target::kAdreno,
                                                     {code.begin(), code.end()},
                                                     interface,
                                                     make_rules(program, std::move(facts)),
                                                     build,
                                                     describe});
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
  LaunchFacts facts;
  for (const VertexState::Output& out : state.outputs)
    add_uses(facts.outputs, out.first, out.component_mask);
  return load(code, state,
              {.stage = isa::Stage::kVertex,
               .clip_distances = static_cast<uint8_t>(std::popcount(state.clip_mask)),
               .cull_distances = static_cast<uint8_t>(std::popcount(state.cull_mask))},
              std::move(facts), occupancy(state.control));
}

std::shared_ptr<const Shader> load_fragment(isa::CodeView code, const FragmentState& state) {
  if (!std::has_single_bit(state.samples) || state.samples > 8)
    invalid("a pixel cannot have {} samples", state.samples);
  LaunchFacts facts;
  for (const FragmentState::Color& color : state.colors)
    add_uses(facts.outputs, color.first, 15, color.half);
  for (const RegisterId out : {state.depth_out, state.stencil_out, state.sample_mask_out})
    add_uses(facts.outputs, out, 1);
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
