// Gen's back end: the choice of width, and the passes in order.
#include "compiler/backend.h"

#include <algorithm>

#include "compiler/cfg/text.h"
#include "compiler/gen/assembly.h"
#include "compiler/gen/lower.h"
#include "compiler/gen/select/selector.h"
#include "compiler/gen/stage_io.h"
#include "compiler/regalloc/regalloc.h"
#include "compiler/schedule/schedule.h"
#include "support/bits.h"

namespace lockstep::compiler {
namespace gen {
namespace {

// Pushed constants take registers from the start. Vertex threads are narrow, and have more spare.
constexpr unsigned kVertexConstantRegisters = 48;
constexpr unsigned kOtherConstantRegisters = 28;

// Scheduling may still bring a demand below this many times the registers within them.
constexpr unsigned kHopeless = 2;

bool sees_subgroups(const ir::Shader& shader) {
  return std::ranges::any_of(shader.instructions, [](const ir::Instruction& instruction) {
    if (instruction.op != Op::kSystem) return ir::has(instruction.op, ir::kCrossLane);
    const auto value = instruction.as<ir::System>();
    return value == ir::System::kLane || value == ir::System::kSubgroupId;
  });
}

bool has_subgroup_barrier(const ir::Shader& shader) {
  return std::ranges::any_of(shader.instructions, [](const ir::Instruction& instruction) {
    return instruction.op == Op::kBarrier &&
           instruction.as<ir::Barrier>().execution == ir::Scope::kSubgroup;
  });
}

struct Widths {
  unsigned preferred = 8;
  unsigned narrowest = 8;
};

bool exports_stencil(const ir::Shader& shader) {
  for (ir::Value at(0); at.index < shader.size(); ++at.index) {
    if (shader.op(at) == ir::Op::kStoreOutput &&
        shader[at].as<ir::Slot>().index() == ir::Slot{ir::kFragDepth, 1}.index())
      return true;
  }
  return false;
}

// Messages have at most 16 channels, so SIMD32 is only for workgroups and subgroups that need it.
Widths allowed_widths(const ir::Shader& shader, const StageContext& context) {
  const PipelineState& state = context.state;
  if (precedes_rasterizer(shader.info.stage)) return {};
  if (shader.info.stage == isa::Stage::kFragment)
    return {state.dual_source_blend || exports_stencil(shader) ? 8U : 16U};
  const unsigned invocations = shader.info.invocations();
  const unsigned needed = std::max(
      std::bit_ceil(divide_up(invocations, isa::gen::model(context.target).max_workgroup_threads)),
      8U);
  const unsigned subgroup = capabilities(context.target, shader.info, state).subgroup_size;
  if (needed > subgroup)
    unsupported("a workgroup of {} invocations in subgroups of {}", invocations, subgroup);
  if (state.required_subgroup_size != 0) return {subgroup, subgroup};
  const unsigned enough = std::max(std::bit_ceil(invocations), 8U);
  if (sees_subgroups(shader) || has_subgroup_barrier(shader)) {
    return {std::min(subgroup, enough), std::min(subgroup, enough)};
  }
  return {std::max(needed, std::min(enough, 16U)), needed};
}

// What the inputs leave of the registers.
unsigned constant_registers(const ir::Shader& shader, const StageContext& context) {
  constexpr unsigned kForEverythingElse = 16;
  uint64_t locations = 0;
  for (const ir::Instruction& instruction : shader.instructions) {
    if (instruction.op != Op::kLoadInput && instruction.op != Op::kInterpolate) continue;
    locations |= uint64_t{1} << instruction.as<ir::Slot>().location;
  }
  const bool is_vertex = precedes_rasterizer(shader.info.stage);
  const unsigned taken = std::popcount(locations) * (is_vertex ? 4 : 2) + kForEverythingElse;
  const uint32_t limit = context.options.max_registers;
  const unsigned available = limit == 0 ? kAllocatedGrfs : std::min(limit, kAllocatedGrfs);
  return std::min(is_vertex ? kVertexConstantRegisters : kOtherConstantRegisters,
                  available - std::min(taken, available));
}

// Gives up, unless it `must` succeed, if the shader would spill at this width.
std::optional<CompiledStage> generate_at(const ir::Shader& shader, const StageContext& context,
                                         unsigned simd, bool must) {
  const Model& model = isa::gen::model(context.target);
  Target target(simd, context.options.max_registers);
  mir::Program code;
  Program program;
  Selector selector(shader, context, target, simd, constant_registers(shader, context), code,
                    program);
  selector.run();
  if (!must &&
      regalloc::estimate_demand(code, target)[kGrf] > kHopeless * target.files[kGrf].budget)
    return std::nullopt;
  regalloc::assign_registers(code, target, context.options);
  if (!must && code.spills != 0) return std::nullopt;

  const uint32_t scratch_bytes = selector.place_private_arrays(code.usage[kScratch]);
  if (scratch_bytes > isa::gen::kMaxScratchBytes) {
    unsupported("over {} bytes of scratch memory in a thread", isa::gen::kMaxScratchBytes);
  }
  std::visit(
      [&](auto& state) {
        state.scratch_bytes = isa::gen::scratch_allocation(scratch_bytes);
        state.model = &model;
      },
      program.state);

  schedule::after_allocation(code, target, context.options);
  Assembly assembly = lay_out(code, model, context.options.debug.full_nop);
  cfg::Passes passes(assembly, context.options);
  if (model.has_skylake_errata) passes.run("insert_nops", insert_nops);
  passes.run("rotate_loops", rotate_loops);
  if (model.has_software_scoreboard)
    passes.run("insert_waits", insert_waits, context.options.debug);
  CompiledStage stage;
  encode(assembly, stage);
  Statistics& statistics = stage.statistics;
  // A thread has every register whatever it uses, and its last message comes from the top ones.
  const uint32_t live_bytes = std::min(code.demand[kGrf], code.usage[kGrf]);
  statistics.registers = kFirstAllocatedGrf + divide_up(live_bytes, kGrfBytes);
  statistics.spills = code.spills;
  statistics.reloads = code.reloads;
  statistics.scratch_bytes = divide_up(scratch_bytes, simd);
  statistics.subgroup_size = simd;
  statistics.waves = isa::gen::kThreadsPerEu;
  stage.program = std::make_shared<const Program>(std::move(program));
  return stage;
}

CompiledStage generate(const ir::Shader& shader, const StageContext& context) {
  if (shader.info.shared_bytes > isa::gen::kMaxSharedBytes) {
    unsupported("over {} bytes of shared memory", isa::gen::kMaxSharedBytes);
  }
  const Widths widths = allowed_widths(shader, context);
  for (unsigned simd = widths.preferred;; simd /= 2) {
    const bool must = simd == widths.narrowest || context.options.debug.spill_all;
    if (std::optional<CompiledStage> stage = generate_at(shader, context, simd, must))
      return std::move(*stage);
  }
}

}  // namespace
}  // namespace gen

Backend gen_backend() {
  return {.capabilities = gen::capabilities,
          .lower = gen::lower,
          .generate = gen::generate,
          .discards = {gen::needs_guard},
          .lower_stage_io = gen::lower_stage_io};
}

}  // namespace lockstep::compiler
