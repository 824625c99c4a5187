#include "harness/shim/gen/fragment_shader.h"

#include "emu/gen/load.h"
#include "harness/shim/fixed_function.h"

namespace lockstep::harness::shim::gen {
namespace {

using namespace isa::gen::state;
using isa::gen::FragmentState;

constexpr Required kFragmentRequired[] = {
    {ps::kUnit.alternate_floats(), 0, "3DSTATE_PS's floating-point mode"},
    {ps::kRounding, 0, "3DSTATE_PS's rounding mode"},
    {ps::kSingleProgramFlow, 0, "3DSTATE_PS's Single Program Flow"},
    {ps::kResolve, 0, "3DSTATE_PS's Render Target Resolve Type"},
    {sbe::kSpriteLowerLeft, 0, "3DSTATE_SBE's point sprite origin"},
};

isa::gen::AttributeSetup attribute_setup(const State& state) {
  isa::gen::AttributeSetup setup{.constant_interpolation = state[sbe::kConstantInterpolation],
                                 .point_sprite = state[sbe::kPointSprite]};
  setup.count = state.has(ps::kAttributeEnable) ? state[sbe::kAttributes] : 0;
  setup.read_offset = state[sbe::kReadOffset];
  if (state.has(sbe::kPrimitiveIdOverride))
    setup.primitive_ids = 1u << state[sbe::kPrimitiveIdAttribute];
  if (!state.has(sbe::kSwizzleEnable)) return setup;
  auto& sources = setup.sources.emplace();
  for (unsigned index = 0; index < std::min<size_t>(sources.size(), setup.count); ++index) {
    const uint32_t swizzle = state[sbe::swizzle(index)];
    require_value(sbe::kSelect.of(swizzle), 0, "an attribute's Swizzle Select");
    sources[index] = sbe::kSource.of(swizzle);
    if (sbe::kOverride.of(swizzle) == 0) continue;
    require_value(sbe::kOverride.of(swizzle), 15, "an attribute's component overrides");
    require_value(sbe::kConstantSource.of(swizzle), sbe::kPrimitiveIdSource, "Constant Source");
    setup.primitive_ids |= 1u << index;
  }
  return setup;
}

FragmentState fragment_state(const State& state) {
  state.require(kFragmentRequired);
  if (state[ps::kCoverageMask] > 1)
    unsupported("the input coverage mask state {} is not emulated", state[ps::kCoverageMask]);
  return {.barycentrics = static_cast<uint8_t>(state[wm::kBarycentrics]),
          .uses_source_depth = state.has(ps::kSourceDepth),
          .uses_source_w = state.has(ps::kSourceW),
          .uses_position_offset = state.has(ps::kPositionOffset),
          .uses_coverage_mask = state.has(ps::kCoverageMask),
          .attributes = attribute_setup(state),
          .scratch_bytes = state.scratch_bytes(ps::kUnit),
          .samples = static_cast<uint8_t>(1 << state[sf::kSamples]),
          .per_sample = state.has(ps::kPerSample) && state.has(sf::kSamples),
          .early_tests = state[wm::kEarlyControl] == wm::kTestsFirst,
          .kills_pixels = state.has(ps::kKills),
          .computes_depth = state.has(ps::kComputedDepth),
          .computes_stencil = state.has(ps::kComputesStencil),
          .computes_sample_mask = state.has(ps::kSampleMaskPresent)};
}

// All that a FragmentState comes from, but for its width and constants.
std::vector<uint32_t> fragment_key(const State& state) {
  std::vector<uint32_t> key{state[wm::kModes],
                            state[ps::kExtra],
                            state[ps::kPositionOffset],
                            state[sf::kSamples],
                            state[sbe::kSetup],
                            state[sbe::kPointSprite],
                            state[sbe::kConstantInterpolation],
                            state.scratch_bytes(ps::kUnit)};
  for (unsigned index = 0; index < 16; ++index) key.push_back(state[sbe::swizzle(index)]);
  return key;
}

bool dispatches_threads(const State& state) {
  if (!state.has(ps::kValid) || state[wm::kForceDispatch] == wm::kForceOff) return false;
  constexpr std::array kEffects{ps::kHasWriteableTarget, ps::kHasUav,          ps::kKills,
                                ps::kSampleMaskPresent,  ps::kAlphaToCoverage, ps::kComputedDepth,
                                ps::kComputesStencil};
  return state[wm::kForceDispatch] == wm::kForceOn || state[wm::kEarlyControl] == wm::kExecute ||
         std::ranges::any_of(kEffects, [&](isa::Field field) { return state.has(field); });
}

}  // namespace

emu::Launch fragment_launch(Gpu& gpu, const State& state) {
  if (!dispatches_threads(state)) return {};
  const uint32_t widths = state[ps::kWidths];
  if (widths == 0) invalid("3DSTATE_PS enables no dispatch width");
  std::vector<uint32_t> pushed;
  if (state.has(ps::kPushConstants)) pushed = state.constants(ps::kUnit);
  FragmentState fragment = fragment_state(state);
  fragment.model = &state.model;

  emu::Launch launch;
  for_each_bit(widths, [&](unsigned width) {
    if (launch.shader) gpu.check(*launch.shader);
    fragment.simd = 8 << width;
    const ps::Kernel& own = ps::kKernels[width == 0 || std::has_single_bit(widths) ? 0 : 3 - width];
    const unsigned payload = fragment_payload(fragment).constants;
    if (state[own.first_register] < payload) {
      invalid("SIMD{} constants start at r{}, inside a payload of {} registers", fragment.simd,
              state[own.first_register], payload);
    }
    // A shader may leave room for inputs that it does not ask for.
    std::vector<uint32_t> words((state[own.first_register] - payload) * kRegisterWords, ~0u);
    words.insert(words.end(), pushed.begin(), pushed.end());
    fragment.constant_registers = words.size() / kRegisterWords;
    std::vector<uint32_t> key = fragment_key(state);
    key.insert(key.end(), {fragment.simd, fragment.constant_registers});
    launch = {
        gpu.shader(state.kernel(own.start), std::move(key),
                   [&](isa::CodeView code) { return emu::gen::load_fragment(code, fragment); }),
        emu::gen::launch_uniforms(state.bindings(ps::kUnit), words)};
  });
  return launch;
}

}  // namespace lockstep::harness::shim::gen
