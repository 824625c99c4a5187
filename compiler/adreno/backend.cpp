// The Adreno back end's passes, in order.
#include "compiler/backend.h"

#include <algorithm>

#include "compiler/adreno/assembly.h"
#include "compiler/adreno/fill_branch_delays.h"
#include "compiler/adreno/lower.h"
#include "compiler/adreno/select/selector.h"
#include "compiler/cfg/text.h"
#include "compiler/common/stage_io.h"
#include "compiler/mir/dead_code.h"
#include "compiler/regalloc/regalloc.h"
#include "compiler/schedule/schedule.h"
#include "support/bits.h"

namespace lockstep::compiler::adreno {
namespace {

constexpr unsigned kMaxVec4s = chip::kVectorRegisters / 4;

bool has_barrier(const ir::Shader& shader) {
  return std::ranges::any_of(shader.instructions, [](const ir::Instruction& instruction) {
    return instruction.op == ir::Op::kBarrier &&
           instruction.as<ir::Barrier>().execution >= ir::Scope::kWorkgroup;
  });
}

// Whether the shader could tell that its subgroups are not of 64 lanes.
bool sees_subgroup(const ir::Shader& shader) {
  return std::ranges::any_of(shader.instructions, [](const ir::Instruction& instruction) {
    if (instruction.op == ir::Op::kSystem) return instruction.as<ir::System>() == ir::System::kLane;
    return spans_subgroup(instruction.op);
  });
}

// A wave of 128 pays for each nop and branch once, and keeps as many lanes resident or more.
bool prefers_wave128(const ir::Shader& shader, const chip::ShaderControl& control) {
  constexpr unsigned kWideWave = 128;
  const ir::ShaderInfo& info = shader.info;
  const bool fills_waves =
      info.stage == isa::Stage::kFragment ||
      (info.stage == isa::Stage::kCompute &&
       align_up(info.invocations(), kWideWave) == align_up(info.invocations(), kWideWave / 2));
  return fills_waves && 2U * control.registers <= control.model->register_file &&
         !sees_subgroup(shader);
}

// A barrier hangs unless its whole workgroup is resident.
Target::Limits register_limits(const ir::Shader& shader, const Program& program,
                               const Options& options) {
  unsigned ceiling = kMaxVec4s;
  const auto* compute = std::get_if<chip::ComputeState>(&program.state);
  if (compute != nullptr && has_barrier(shader)) {
    const auto waves = [&] {
      return chip::occupancy(chip::ShaderControl{.registers = static_cast<uint8_t>(ceiling),
                                                 .model = compute->control.model});
    };
    while (ceiling > 1 && waves() < chip::waves_per_workgroup(*compute)) --ceiling;
  }
  return {options.max_registers != 0 ? std::min(options.max_registers, ceiling) : ceiling, ceiling};
}

void make_resident(const chip::ComputeState& state, chip::ShaderControl& control) {
  const auto fits = [&] { return chip::occupancy(control) >= chip::waves_per_workgroup(state); };
  if (!fits()) control.wave128 = false;
  if (!fits()) {
    unsupported("a barrier among so many invocations, with branches nested {} deep",
                2 * control.branch_stack);
  }
}

Program for_model(Program program, const chip::Model& model) {
  control_of(program).model = &model;
  return program;
}

// Up to four such stages share the constant file, which leaves none of them room for a preamble.
bool is_in_chain(const StageContext& context) {
  return context.links != nullptr && (context.links->previous || context.links->next);
}

// The body, or the preamble.
struct Part {
  Part(const chip::Model& model, Target::Limits limits) : target(code, model, limits) {}

  void allocate(const Options& options) {
    mir::remove_dead_code(code);
    if (!options.debug.no_sched) fill_branch_delays(code, target.model().long_delay);
    regalloc::assign_registers(code, target, options);
    if (spills()) {
      std::vector<mir::Instruction> set_up;
      mir::Builder b(code, &set_up);
      target.point_at_spills(b);
      std::vector<mir::Instruction>& first = code.blocks[0].instructions;
      first.insert(first.begin() + (first[0].opcode == kArrive ? 1 : 0), set_up[0]);
    }
    schedule::after_allocation(code, target, options);
  }

  bool spills() const { return code.usage[kScratch] != 0; }
  uint32_t register_bytes() const { return align_up(code.usage[kVector], 4U) + (spills() ? 4 : 0); }
  uint32_t private_bytes() const { return target.array_bytes + code.usage[kScratch]; }

  mir::Program code;
  Target target;
};

class Generator {
 public:
  Generator(const ir::Shader& shader, const StageContext& context)
      : shader_(shader),
        options_(context.options),
        plan_(options_.debug.no_opt || is_in_chain(context) ? PreamblePlan()
                                                            : plan_preamble(shader)),
        program_(for_model(start_program(shader.info, context), chip::model(context.target))),
        constants_(program_, chip::model(context.target), is_in_chain(context)),
        selection_{context, plan_, constants_, program_},
        limits_(register_limits(shader, program_, options_)) {
    assembly_.model = control_of(program_).model;
    assembly_.stage = shader.info.stage;
  }

  CompiledStage run() {
    constants_.reserve_for_preamble(plan_.results.size());
    Part body(*assembly_.model, limits_);
    Selector selector(shader_, body.code, body.target, selection_);
    selector.run();
    body.allocate(options_);
    place_ports(selector.interface, body.code, program_);
    account_for(body, 0);

    const uint32_t inputs_end = survey_inputs(selector.interface, body.code);
    if (!plan_.results.empty()) add_preamble(inputs_end);
    append_body(assembly_, body.code);
    legalize();
    encode(assembly_, compiled_);
    finish();
    return std::move(compiled_);
  }

 private:
  // Returns the end of the vector registers that the wave starts with.
  uint32_t survey_inputs(const Interface& interface, const mir::Program& body) {
    uint32_t end = 0;
    for (size_t n = 0; n < interface.inputs.size(); ++n) {
      const mir::Operand& input = body.blocks[0].instructions[0].def(n);
      if (input.file == kVector) end = std::max(end, input.reg + input.bytes);
      if (interface.inputs[n].kind == Port::kPrefetch)
        assembly_.prefetched.push_back(span_of(input));
    }
    return align_up(end, 4U);
  }

  void add_preamble(uint32_t base) {
    const unsigned ceiling = limits_.ceiling - divide_up(base, kVec4Bytes);
    Part preamble(*assembly_.model, {std::min(limits_.budget, ceiling), ceiling});
    Selector(shader_, preamble.code, preamble.target, selection_).run_preamble();
    preamble.allocate(options_);
    account_for(preamble, base);
    append_preamble(assembly_, preamble.code, base);
  }

  void account_for(const Part& part, uint32_t base) {
    Statistics& statistics = compiled_.statistics;
    statistics.registers =
        std::max(statistics.registers, divide_up(base + part.register_bytes(), kVec4Bytes));
    statistics.scalar_registers =
        std::max(statistics.scalar_registers, part.code.usage[kShared] / 4);
    statistics.scratch_bytes = std::max(statistics.scratch_bytes, part.private_bytes());
    statistics.spills += part.code.spills;
    statistics.reloads += part.code.reloads;
  }

  void legalize() {
    const bool is_fragment = assembly_.stage == isa::Stage::kFragment;
    unsigned depth = 0;
    cfg::Passes passes(assembly_, options_);
    passes.run("simplify_flow", simplify_flow);
    passes.run("mark_reconvergence", mark_reconvergence, depth);
    control_of(program_).branch_stack = divide_up(std::min(depth, chip::kMaxBranchDepth), 2U);
    if (is_fragment) passes.run("release_varyings", release_varyings);
    passes.run("resolve_hazards", resolve_hazards, options_.debug);
    if (const auto* vertex = std::get_if<chip::VertexState>(&program_.state)) {
      if (vertex->chains_to) passes.run("chain_to_next", chain_to_next);
      if (!vertex->chains_to && !chained_ports(program_).empty())
        passes.run("await_previous", await_previous);
    }
    if (!is_fragment) return;
    passes.run("retire_helpers", retire_helpers);
    auto& state = std::get<chip::FragmentState>(program_.state);
    state.pix_lod_enable = state.lod_pix_mask = uses_helpers(assembly_);
  }

  void finish() {
    Statistics& statistics = compiled_.statistics;
    if (statistics.scratch_bytes > chip::kMaxPrivateBytes) {
      unsupported("more than {} bytes of private memory", chip::kMaxPrivateBytes);
    }
    chip::ShaderControl& control = control_of(program_);
    control.registers = statistics.registers;
    control.constant_length = program_.constants.size() / 4;
    control.private_bytes = align_up(statistics.scratch_bytes, chip::kPrivateGranule);
    control.wave128 = prefers_wave128(shader_, control);
    const auto* compute = std::get_if<chip::ComputeState>(&program_.state);
    if (compute != nullptr && has_barrier(shader_)) make_resident(*compute, control);
    statistics.waves = compute != nullptr ? chip::occupancy(*compute) : chip::occupancy(control);
    statistics.subgroup_size = control.wave_size();
    compiled_.program = std::make_shared<const Program>(std::move(program_));
  }

  const ir::Shader& shader_;
  const Options& options_;
  const PreamblePlan plan_;
  Program program_;
  ConstantFile constants_;
  const SelectionContext selection_;
  const Target::Limits limits_;
  Assembly assembly_;
  CompiledStage compiled_;
};

CompiledStage generate(const ir::Shader& shader, const StageContext& context) {
  return Generator(shader, context).run();
}

}  // namespace
}  // namespace lockstep::compiler::adreno

namespace lockstep::compiler {

Backend adreno_backend() {
  return {.capabilities = adreno::capabilities,
          .lower = adreno::lower,
          .generate = adreno::generate,
          .discards = {adreno::needs_guard, /*postpones_terminates=*/true},
          .regroups_products = false,
          .narrows_relaxed = true,
          .lower_stage_io = adreno::lower_stage_io};
}

}  // namespace lockstep::compiler
