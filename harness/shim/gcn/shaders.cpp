#include "harness/shim/gcn/shaders.h"

#include "emu/gcn/load.h"
#include "harness/shim/fixed_function.h"
#include "isa/gcn/graphics_registers.h"

namespace lockstep::harness::shim::gcn {
namespace {

using namespace isa::gcn;
using namespace isa::gcn::regs;

ProgramState program_state(const RegisterFile& r, StageRegisters stage) {
  const bool wave32 = r.has(stage.rsrc1 == spi::kPs.rsrc1 ? spi::kPsWave32 : vgt::kGsWave32);
  ProgramState program = ProgramState::from_registers(
      r[stage.rsrc1], r[stage.rsrc2()], r[spi::kTmpringSize], model(r.model.target, wave32));
  if (r.has({stage.rsrc2(), r.moved.user_sgpr_msb})) program.user_sgprs += kMaxGraphicsUserSgprs;
  return program;
}

// By VS_EN.
constexpr std::array kSources{isa::Stage::kVertex, isa::Stage::kEvaluation, isa::Stage::kCopy};

VertexState hs_state(const RegisterFile& r) {
  VertexState state{.program = program_state(r, spi::kHs)};
  state.vgpr_comp_cnt = r[spi::kLsVgprCompCnt];
  state.merged = {.stage = isa::Stage::kControl,
                  .lds_bytes = r[spi::kHsLdsSize] * kLdsGranule,
                  .primitives = r[vgt::kNumPatches],
                  .invocations = r[vgt::kHsNumOutputCp]};
  return state;
}

VertexState gs_state(const RegisterFile& r) {
  VertexState state{.program = program_state(r, spi::kGs)};
  state.vgpr_comp_cnt = r[spi::kEsVgprCompCnt];
  if (r[vgt::kEsEn] == vgt::kEsIsEvaluation) state.source = isa::Stage::kEvaluation;
  constexpr uint8_t kOutputTypes[] = {0, 1, 2};
  MergedState merged{
      .stage = isa::Stage::kGeometry,
      .lds_bytes = r[spi::kGsLdsSize] * kLdsGranule,
      .primitives = r[vgt::kGsPrimsPerSubgroup],
      .invocations = r.has(vgt::kGsInstanceEnable) ? r[vgt::kGsInstanceCount] : 1,
      .es_item_words = r[vgt::kEsgsItemSize],
      .max_vertices = r[vgt::kGsMaxVertOut],
      .output_corners = 1 + decode_listed<uint32_t>(r[vgt::kGsOutPrimType], kOutputTypes,
                                                    "VGT_GS_OUT_PRIM_TYPE")};
  for (unsigned stream = 0; stream < isa::kStreams; ++stream)
    merged.vertex_words[stream] = r[vgt::kGsVertItemSize + 4 * stream];
  state.merged = merged;
  return state;
}

// Of the stage that exports to the rasterizer.
VertexState last_state(const RegisterFile& r, StageRegisters stage, isa::Field vgpr_comp_cnt) {
  VertexState state{.program = program_state(r, stage)};
  state.vgpr_comp_cnt = r[vgpr_comp_cnt];
  state.export_count = r[spi::kVsExportCount] + 1;
  state.use_point_size = r.has(pa::kUsePointSize);
  state.use_render_target_index = r.has(pa::kUseRenderTargetIndex);
  state.use_viewport_index = r.has(pa::kUseViewportIndex);
  state.clip_dist_ena = r[pa::kClipDistEna];
  state.cull_dist_ena = r[pa::kCullDistEna];
  return state;
}

VertexState ngg_state(const RegisterFile& r) {
  if (r.has(vgt::kHsEn) || r.has(vgt::kGsEn))
    unsupported("tessellation and geometry shaders are not emulated on {}", r.model.name);
  if (!r.has(vgt::kPassthroughEn))
    unsupported(
        "NGG outside passthrough mode, as for transform feedback, primitive ids or culling, is not "
        "emulated");
  VertexState state = last_state(r, spi::kNgg, spi::kEsVgprCompCnt);
  state.attribute_ring = isa::GpuAddress{uint64_t{r[spi::kAttributeRingBase]} << 16};
  return state;
}

VertexState vs_state(const RegisterFile& r) {
  VertexState state = last_state(r, spi::kVs, spi::kVsVgprCompCnt);
  if (r[vgt::kVsEn] >= kSources.size()) unsupported("VS_EN {} is not emulated", r[vgt::kVsEn]);
  state.source = kSources[r[vgt::kVsEn]];
  state.streamout_buffers = r[spi::kSoBaseEn];
  state.primitive_id_en = r.has(vgt::kPrimitiveIdEn);
  return state;
}

PsAttribute attribute(const RegisterFile& r, unsigned index) {
  const uint32_t control = r[spi::kPsInputCntl0 + 4 * index];
  const PsAttribute attribute{
      .offset = static_cast<uint8_t>(spi::kOffset.of(control)),
      .default_val = static_cast<uint8_t>(spi::kDefaultVal.of(control)),
      .flat_shade = spi::kFlatShade.of(control) != 0 && r.has(spi::kFlatShadeEna),
      .pt_sprite_tex = spi::kPtSpriteTex.of(control) != 0};
  if (r.model.has_ngg)
    require_value(spi::kFp16InterpMode.of(control), 0, "SPI_PS_INPUT_CNTL.FP16_INTERP_MODE");
  if (attribute.pt_sprite_tex)
    require_value(r[spi::kPointSprite], spi::kSpriteIsST01, "SPI_INTERP_CONTROL_0.PNT_SPRITE");
  return attribute;
}

// The emulator shades a pixel once, or once for every sample.
bool shades_samples(const RegisterFile& r) {
  const bool per_sample = r.has(db::kPsIterSamples) && r.has(pa::kMsaaNumSamples);
  const auto reads = [&](PsInput input) { return (r[spi::kPsInputEna] & bit(input)) != 0; };
  if (per_sample && reads(PsInput::kSampleCoverage))
    require_value(r[db::kPsIterSamples], r[pa::kMsaaNumSamples], "DB_EQAA.PS_ITER_SAMPLES");
  if (r.has(pa::kMsaaNumSamples) && (reads(PsInput::kPosX) || reads(PsInput::kPosY))) {
    require_value(r[spi::kPosFloatLocation],
                  per_sample ? spi::kPositionAtSample : spi::kPositionAtCentre,
                  "SPI_BARYC_CNTL.POS_FLOAT_LOCATION");
  }
  return per_sample;
}

FragmentState fragment_state(const RegisterFile& r) {
  require_value(r[spi::kPsInputAddr], r[spi::kPsInputEna], "SPI_PS_INPUT_ADDR");
  require_value(r[spi::kParamGen], 0, "SPI_PS_IN_CONTROL.PARAM_GEN");
  require_value(r[db::kPrimitiveOrdered], 0, "DB_SHADER_CONTROL.PRIMITIVE_ORDERED_PIXEL_SHADER");
  FragmentState state{.program = program_state(r, spi::kPs)};
  state.input_ena = r[spi::kPsInputEna];
  state.front_face_all_bits = r.has(spi::kFrontFaceAllBits);
  state.bc_optimize_disable = r.has(spi::kBcOptimizeDisable);
  state.num_interp = r[spi::kNumInterp];
  if (state.num_interp > kMaxParams) invalid("NUM_INTERP is {}", state.num_interp);
  for (unsigned i = 0; i < state.num_interp; ++i) state.attributes[i] = attribute(r, i);
  for (unsigned i = 0; i < cb::kTargets; ++i) {
    state.col_format[i] =
        static_cast<ExportFormat>(extract_bits(r[spi::kShaderColFormat], 4 * i, 4));
    if (state.col_format[i] > ExportFormat::k32Abgr)
      unsupported("SPI_SHADER_COL_FORMAT {:#x} is not emulated", r[spi::kShaderColFormat]);
  }
  state.cb_shader_mask = r[cb::kShaderMask];
  state.z_export_enable = r.has(db::kZExport);
  state.stencil_export_enable = r.has(db::kStencilExport);
  state.mask_export_enable = r.has(db::kMaskExport);
  state.packs_depth_export = r[spi::kZFormat] == static_cast<uint32_t>(ExportFormat::kUint16);
  state.kill_enable = r.has(db::kKillEnable);
  state.depth_before_shader = r.has(db::kDepthBeforeShader);
  state.per_sample = shades_samples(r);
  return state;
}

bool runs_fragment_shader(const RegisterFile& r) {
  const bool writes_color =
      r[cb::kMode] == cb::kNormal && (r[cb::kTargetMask] & r[cb::kShaderMask]) != 0;
  return !r.has(pa::kRasterizationKill) &&
         (writes_color ||
          std::ranges::any_of(std::array{db::kZExport, db::kStencilExport, db::kMaskExport,
                                         db::kKillEnable, db::kExecOnNoop, db::kAlphaToMaskEnable},
                              [&](isa::Field field) { return r.has(field); }));
}

// `key` holds the stage's own registers that its state came from.
emu::Launch launch(Gpu& gpu, const RegisterFile& r, StageRegisters stage, std::vector<uint32_t> key,
                   const Gpu::Load& load) {
  key.insert(key.end(), {r[stage.rsrc1], r[stage.rsrc2()], r[spi::kTmpringSize],
                         program_state(r, stage).model->wave_size});
  const isa::GpuAddress code = r.base(stage.pgm_lo);
  std::vector<uint32_t> user_data = r.row(stage.user_data, program_state(r, stage).user_sgprs);
  if (stage.user_data_addr != 0)
    user_data.insert(user_data.end(), {r[stage.user_data_addr], r[stage.user_data_addr + 4]});
  return {gpu.shader(code, std::move(key), load),
          emu::gcn::launch_uniforms(user_data, code, r.base(kBorderColorBase))};
}

void add_launch(Gpu& gpu, const RegisterFile& r, StageRegisters stage, const VertexState& state,
                emu::raster::Draw& draw) {
  std::vector<uint32_t> key{static_cast<uint32_t>(state.source)};
  if (const auto& merged = state.merged) {
    key.insert(key.end(), {merged->primitives, merged->invocations, merged->es_item_words,
                           merged->max_vertices, merged->output_corners});
    key.insert(key.end(), merged->vertex_words.begin(), merged->vertex_words.end());
  } else {
    key.insert(key.end(), {state.export_count, state.primitive_id_en, r[pa::kVsOutCntl],
                           r[spi::kAttributeRingBase]});
  }
  draw.launch(state.merged ? state.merged->stage : state.source) =
      launch(gpu, r, stage, std::move(key),
             [&](isa::CodeView code) { return emu::gcn::load_vertex(code, state); });
}

emu::Launch fragment_launch(Gpu& gpu, const RegisterFile& r) {
  if (!runs_fragment_shader(r)) return {};
  const FragmentState state = fragment_state(r);
  std::vector<uint32_t> key = r.row(spi::kPsInputCntl0, state.num_interp);
  key.insert(key.end(),
             {state.input_ena, state.front_face_all_bits, state.bc_optimize_disable,
              state.per_sample, state.cb_shader_mask, r[spi::kFlatShadeEna],
              r[spi::kShaderColFormat], r[db::kShaderControl], state.packs_depth_export});
  return launch(gpu, r, spi::kPs, std::move(key),
                [&](isa::CodeView code) { return emu::gcn::load_fragment(code, state); });
}

}  // namespace

void set_launches(Gpu& gpu, const RegisterFile& r, emu::raster::Draw& draw) {
  if (r.model.has_ngg) {
    add_launch(gpu, r, spi::kNgg, ngg_state(r), draw);
  } else {
    if (r.has(vgt::kHsEn)) add_launch(gpu, r, spi::kHs, hs_state(r), draw);
    if (r.has(vgt::kGsEn)) add_launch(gpu, r, spi::kGs, gs_state(r), draw);
    add_launch(gpu, r, spi::kVs, vs_state(r), draw);
  }
  draw.fragment = fragment_launch(gpu, r);
}

}  // namespace lockstep::harness::shim::gcn
