// What `end` hands to the fixed-function hardware.
#include "emu/adreno/stages.h"
#include "support/error.h"

namespace lockstep::emu::adreno {
namespace {

namespace output = lanes::output;

void hand_over(Wave& wave, unsigned word, Value value) {
  wave.b.write(wave.b.output(word), value, wave.enabled());
}

void export_vertex(Wave& wave, const VertexState& state) {
  if (state.chains_to) return check_chained_registers(wave, state);
  if (state.stage == isa::Stage::kGeometry) emit_kept_vertex(wave, state);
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

void export_fragment(Wave& wave, const FragmentState& state) {
  for (unsigned target = 0; target < state.colors.size(); ++target) {
    const FragmentState::Color& color = state.colors[target];
    const Number number = !color.integer    ? Number::kFloat
                          : color.is_signed ? Number::kSigned
                                            : Number::kUnsigned;
    // A shader may have fewer components than its target, and the rest may lie past its registers.
    const unsigned room = state.control.registers * (color.half ? 8 : 4);
    for (unsigned n = 0; n < 4; ++n) {
      const auto component = static_cast<int32_t>(4 * target + n);
      if ((state.aliased_components >> component & 1) != 0) {
        const Operand* alias = find_alias(wave.color_aliases, component, false);
        if (alias == nullptr) invalid("no alias.rt gives rt{}.{}", target, "xyzw"[n]);
        hand_over(wave, output::color(target, n), wave.read_wide(*alias, 0, number));
      } else if (color.first != kNoRegister && (n == 0 || color.first + n < room)) {
        hand_over(wave, output::color(target, n),
                  wave.read_wide(reg(color.first, color.half), n, number));
      }
    }
  }
  const auto pass = [&](RegisterId source, unsigned word) {
    if (source != kNoRegister) hand_over(wave, word, wave.read(reg(source)).bits);
  };
  pass(state.depth_out, output::kDepth);
  pass(state.stencil_out, output::kStencil);
  pass(state.sample_mask_out, output::kSampleMask);
}

}  // namespace

std::vector<Use> outputs_of(const StageState& state) {
  std::vector<Use> uses;
  if (const auto* vertex = std::get_if<VertexState>(&state)) {
    uses = chained_registers(*vertex);
    add_uses(uses, vertex->vertex_flags, 1);
    for (const VertexState::Output& out : vertex->outputs)
      add_uses(uses, out.first, out.component_mask);
  }
  if (const auto* fragment = std::get_if<FragmentState>(&state)) {
    uint32_t in_registers = ~fragment->aliased_components;
    for (const FragmentState::Color& color : fragment->colors) {
      add_uses(uses, color.first, in_registers & color.components, color.half);
      in_registers >>= 4;
    }
    for (const RegisterId out :
         {fragment->depth_out, fragment->stencil_out, fragment->sample_mask_out})
      add_uses(uses, out, 1);
  }
  return uses;
}

void build_epilogue(Wave& wave, const StageState& state) {
  if (const auto* vertex = std::get_if<VertexState>(&state)) export_vertex(wave, *vertex);
  if (const auto* fragment = std::get_if<FragmentState>(&state)) export_fragment(wave, *fragment);
}

}  // namespace lockstep::emu::adreno
