// What a wave has in its registers before the first instruction.
#include "emu/adreno/stages.h"

namespace lockstep::emu::adreno {
namespace {

using lanes::Input;

constexpr float kSubpixels = 16;

void give(Wave& wave, RegisterId first, std::initializer_list<Input> inputs, bool half = false) {
  if (first == kNoRegister) return;
  unsigned n = 0;
  for (const Input input : inputs) wave.write(reg(first, half), n++, {wave.b.input(input)});
}

void load_inputs(Wave& wave, const ComputeState& state) {
  give(wave, state.workgroup_id, {Input::kWorkgroupX, Input::kWorkgroupY, Input::kWorkgroupZ});
  give(wave, state.local_id, {Input::kLocalX, Input::kLocalY, Input::kLocalZ});
  give(wave, state.local_index, {Input::kLocalIndex});
}

void load_inputs(Wave& wave, const VertexState& state) {
  load_chain_inputs(wave, state);
  give(wave, state.vertex_id, {Input::kVertexIndex});
  if (state.view_id != kNoRegister) wave.write(reg(state.view_id), 0, {wave.b.constant(0)});
  if (state.instance_id != kNoRegister) {
    wave.write(reg(state.instance_id), 0,
               {wave.b.op(Op::kAdd, wave.b.input(Input::kInstance),
                          wave.b.constant(state.instance_offset))});
  }
  for (unsigned location = 0; location < state.attributes.size(); ++location) {
    const VertexState::Attribute& attribute = state.attributes[location];
    for_each_bit(attribute.write_mask & 15, [&](unsigned n) {
      wave.write(reg(attribute.first), n, {wave.b.vertex_attribute(location, n)});
    });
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

void load_inputs(Wave& wave, const FragmentState& state) {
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

}  // namespace

void build_prologue(Wave& wave, const StageState& state) {
  std::visit([&](const auto& stage) { load_inputs(wave, stage); }, state);
}

}  // namespace lockstep::emu::adreno
