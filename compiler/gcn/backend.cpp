#include "compiler/backend.h"

#include <algorithm>

#include "compiler/cfg/text.h"
#include "compiler/gcn/assembly.h"
#include "compiler/gcn/lower.h"
#include "compiler/gcn/pack_halves.h"
#include "compiler/gcn/select/selector.h"
#include "compiler/gcn/stage_io.h"
#include "compiler/gcn/target.h"
#include "compiler/mir/dead_code.h"
#include "compiler/regalloc/regalloc.h"
#include "support/bits.h"

namespace lockstep::compiler::gcn {
namespace {

hw::FloatMode float_mode(const ir::FloatControls& controls) {
  using Mode = hw::FloatMode;
  Mode mode;
  if ((controls.round_toward_zero & 32) != 0) mode.round32 = Mode::Round::kTowardZero;
  if ((controls.round_toward_zero & (16 | 64)) != 0) mode.round16_64 = Mode::Round::kTowardZero;
  if ((controls.preserve_denormals & 32) != 0) mode.denormals32 = Mode::Denormals::kKeep;
  if ((controls.flush_denormals & (16 | 64)) != 0) mode.denormals16_64 = Mode::Denormals::kFlush;
  return mode;
}

hw::Instruction& add(Assembly& assembly, Opcode opcode, hw::Operand to, hw::Operand a,
                     hw::Operand b = hw::Operand::kOff) {
  hw::Instruction& instruction =
      assembly.blocks.back().instructions.emplace_back(assembly.make(opcode)).instruction;
  instruction.dst = to;
  instruction.src[0] = a;
  instruction.src[1] = b;
  return instruction;
}

// The lanes that have a primitive pass it on, and then those that have a vertex run. A byte of the
// wave's info counts each, and becomes the width of a bit field.
void start_ngg_wave(Assembly& assembly) {
  const auto enable_lanes = [&](int byte) {
    add(assembly, Opcode::s_lshl_b32, hw::sgpr(0), hw::sgpr(hw::ngg::kWaveInfoSgpr),
        hw::small_integer(16 - 8 * byte));
    add(assembly, Opcode::s_bfe_u64, hw::Operand::kExec, hw::small_integer(-1), hw::sgpr(0));
  };
  enable_lanes(1);
  hw::Instruction& primitive =
      add(assembly, Opcode::exp, hw::Operand::kOff, hw::vgpr(hw::ngg::kPrimitiveVgpr));
  primitive.imm = hw::kExportPrimitive;
  primitive.select = 1;
  primitive.flags = hw::kDone;
  enable_lanes(0);
}

// Whether scratch is needed is known only after allocation. The ring's address then follows the
// other user SGPRs, so the system SGPRs arrive two further on, and are moved back.
// In a merged program they come first, and stay where they are.
void set_up_scratch(Interface& interface, Assembly& assembly) {
  Program& launch = interface.launch;
  const unsigned system_sgprs = interface.system_sgprs;
  const auto ring = static_cast<unsigned>(interface.first_user_sgpr + launch.user_words.size());
  launch.user_words.push_back({SuppliedWord::Kind::kAddressLow, Table::kScratchRing});
  launch.user_words.push_back({SuppliedWord::Kind::kAddressHigh, Table::kScratchRing});
  const unsigned first_system = ring + kScratchUserSgprs;
  add(assembly, Opcode::s_add_u32, hw::Operand::kFlatScratch, hw::sgpr(ring),
      hw::sgpr(interface.first_user_sgpr != 0 ? hw::MergedState::kScratchSgpr
                                              : first_system + system_sgprs));
  add(assembly, Opcode::s_addc_u32, hw::Operand::kFlatScratch + 1, hw::sgpr(ring + 1),
      hw::Operand::kZero);
  for (unsigned n = 0; n < system_sgprs; ++n) {
    add(assembly, Opcode::s_mov_b32, hw::sgpr(ring + n), hw::sgpr(first_system + n));
  }
}

void add_prologue(Interface& interface, bool has_scratch, Assembly& assembly) {
  assembly.start_block();
  const hw::Operand primitive_mask = hw::sgpr(interface.launch.user_words.size());
  if (has_scratch && !assembly.model->sets_up_scratch) set_up_scratch(interface, assembly);
  if (assembly.model->has_ngg && std::holds_alternative<hw::VertexState>(interface.launch.state))
    start_ngg_wave(assembly);
  if (const auto* vertex = std::get_if<hw::VertexState>(&interface.launch.state);
      vertex != nullptr && vertex->merged) {
    add(assembly, Opcode::s_not_b64, hw::Operand::kExec, hw::Operand::kZero);
    if (vertex->merged->stage == isa::Stage::kGeometry) {
      add(assembly, Opcode::s_bfe_u32, hw::Operand::kM0, hw::sgpr(sgpr_of(kWaveInfo, *vertex)),
          hw::Operand::kLiteral)
          .literal = 8 << 16 | hw::MergedState::kGsWaveShift;
    }
  }
  const auto* fragment = std::get_if<hw::FragmentState>(&interface.launch.state);
  if (fragment != nullptr && fragment->num_interp != 0) {
    add(assembly, Opcode::s_mov_b32, hw::Operand::kM0, primitive_mask);
  }
  if (const auto live = interface.live_mask_sgpr) {
    add(assembly, Opcode::s_mov_b64, hw::sgpr(*live), hw::Operand::kExec);
  }
  if (interface.has_helpers)
    add(assembly, Opcode::s_wqm_b64, hw::Operand::kExec, hw::Operand::kExec);
}

// The registers that the chip fills at launch count too, read or not.
unsigned loaded_vgprs(const Program& launch, const hw::Model& model) {
  if (const auto* state = std::get_if<hw::FragmentState>(&launch.state)) {
    return hw::first_vgpr(hw::PsInput::kCount, state->input_ena);
  }
  if (const auto* state = std::get_if<hw::VertexState>(&launch.state))
    return (model.has_ngg ? hw::ngg::kVertexVgpr
                          : first_source_vgpr(state->merged ? std::optional(state->merged->stage)
                                                            : std::nullopt)) +
           state->vgpr_comp_cnt + 1;
  return model.packs_local_ids ? 1 : std::get<hw::ComputeState>(launch.state).tidig_comp_cnt + 1;
}

void describe(const ir::ShaderInfo& info, const hw::Model& model, Program& launch,
              Statistics& statistics) {
  const bool has_scratch = statistics.scratch_bytes != 0;
  const hw::ProgramState state{
      .vgprs = static_cast<uint16_t>(align_up(statistics.registers, hw::kVgprGranule)),
      .sgprs = static_cast<uint16_t>(
          model.sgprs_per_simd == 0
              ? model.sgpr_file()
              : hw::allocated_sgprs(statistics.scalar_registers, true, has_scratch)),
      .float_mode = float_mode(info.float_controls),
      .user_sgprs = static_cast<uint8_t>(launch.user_words.size()),
      .scratch_en = has_scratch,
      .scratch_wave_bytes =
          align_up(statistics.scratch_bytes * hw::kWaveSize, model.scratch_granule),
      .model = &model};
  std::visit([&](auto& stage) { stage.program = state; }, launch.state);
  const auto* fragment = std::get_if<hw::FragmentState>(&launch.state);
  statistics.subgroup_size = hw::kWaveSize;
  statistics.waves =
      hw::waves_per_simd({state.vgprs, state.sgprs, info.shared_bytes, info.invocations(),
                          fragment != nullptr ? fragment->num_interp : 0U},
                         model);
}

CompiledStage generate(const ir::Shader& lowered, const StageContext& context) {
  const std::optional<ir::Shader> packed = pack_halves(lowered);
  const ir::Shader& shader = packed ? *packed : lowered;
  const Options& options = context.options;
  if (shader.info.invocations() > hw::kMaxWorkgroupSize ||
      shader.info.shared_bytes > hw::kLdsBytes) {
    unsupported("a workgroup of more than {} invocations or {} shared bytes", hw::kMaxWorkgroupSize,
                hw::kLdsBytes);
  }
  const hw::Model& model = hw::model(context.target);
  Target target(shader, options, model);
  mir::Program program;
  Selector selector(shader, context, program, target);
  selector.run();
  Interface& interface = selector.interface;
  mir::remove_dead_code(program);
  regalloc::assign_registers(program, target, options);

  Frame frame{.model = model,
              .spare_sgpr = program.usage[kSgprs] / 4,
              .first_linear_vgpr = divide_up(program.usage[kVgprs], 4U),
              .first_spill_byte = interface.private_bytes};
  frame.first_lane_vgpr = frame.first_linear_vgpr + program.usage[kLinearVgprs] / 4;
  CompiledStage compiled;
  Statistics& statistics = compiled.statistics;
  statistics.spills = program.spills;
  statistics.reloads = program.reloads;
  statistics.scratch_bytes = interface.private_bytes + align_up(program.usage[kScratchSlots], 4U);

  if (statistics.scratch_bytes > kMaxScratchBytes) {
    unsupported("more than {} bytes of private memory", kMaxScratchBytes);
  }

  Program& launch = interface.launch;
  Assembly assembly;
  assembly.model = &model;
  add_prologue(interface, statistics.scratch_bytes != 0, assembly);
  expand(program, frame, assembly);
  cfg::Passes passes(assembly, options);
  passes.run("tidy", tidy);
  passes.run("insert_waits", insert_waits, options.debug.full_sync);
  if (model.needs_wait_states) {
    passes.run("insert_nops", insert_nops, options.debug.full_nop);
  } else {
    passes.run("insert_dependency_waits", insert_dependency_waits, options.debug.full_nop);
    passes.run("insert_delays", insert_delays);
  }
  encode(assembly, compiled);

  const unsigned lane_vgprs = divide_up(program.usage[kLaneSlots], hw::kWaveSize * 4);
  statistics.registers = std::max(frame.first_lane_vgpr + lane_vgprs, loaded_vgprs(launch, model));
  statistics.scalar_registers =
      std::max<unsigned>(frame.spare_sgpr, interface.first_user_sgpr + launch.user_words.size() +
                                               interface.system_sgprs) +
      1;
  describe(shader.info, model, launch, statistics);
  compiled.program = std::make_shared<const Program>(std::move(launch));
  return compiled;
}

}  // namespace
}  // namespace lockstep::compiler::gcn

namespace lockstep::compiler {

Backend gcn_backend() {
  return {.capabilities = gcn::capabilities,
          .lower = gcn::lower,
          .generate = gcn::generate,
          .discards = {gcn::needs_guard},
          .lower_stage_io = gcn::lower_stage_io,
          .merge_stages = gcn::merge_stages,
          .make_copy_shader = gcn::make_copy_shader,
          .rasterizes_primitive_id = false};
}

}  // namespace lockstep::compiler
