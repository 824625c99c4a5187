#include "compiler/compiler.h"

#include <algorithm>

#include "compiler/backend.h"
#include "compiler/common/stage_chain.h"
#include "compiler/frontend/translate.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/opt/passes.h"

namespace lockstep::compiler {
namespace {

// Each round unrolls one more level of loops.
constexpr int kMaxRounds = 6;

Backend backend_for(isa::Target target) {
  switch (isa::family(target)) {
    case isa::Family::kAdreno: return adreno_backend();
    case isa::Family::kGcn: return gcn_backend();
    case isa::Family::kGen: return gen_backend();
  }
  internal_error("there is no such target");
}

// One stage on its way through the passes.
class Stage {
 public:
  Stage(ir::Shader translated, const Options& options)
      : shader(std::move(translated)), options_(options) {
    inspect("translate", ir::Form::kFrontEnd);
  }

  // Returns whether the pass may have changed anything.
  template <class Pass, class... Arguments>
  bool run(std::string_view name, Pass pass, const Arguments&... arguments) {
    if constexpr (std::is_void_v<decltype(pass(shader, arguments...))>) {
      pass(shader, arguments...);
    } else if (!pass(shader, arguments...)) {
      return false;
    }
    inspect(name, ir::Form::kSsa);
    return true;
  }

  template <class Pass, class... Arguments>
  bool optimize(std::string_view name, Pass pass, const Arguments&... arguments) {
    return !options_.debug.no_opt && run(name, pass, arguments...);
  }

  void clean_up(const opt::Capabilities* capabilities) {
    optimize("simplify", opt::simplify, capabilities);
    run("remove_dead_code", opt::remove_dead_code);
  }

  void inspect(std::string_view pass, ir::Form form) const {
    if (options_.debug.print) print_pass(options_, pass, ir::print(shader));
    if (!options_.validate) return;
    try {
      ir::validate(shader, form);
      if (lowered_for != nullptr) opt::validate_lowered(shader, *lowered_for);
    } catch (const Error& error) {
      internal_error("after {}: {}", pass, error.what());
    }
  }

  ir::Shader shader;
  const opt::Capabilities* lowered_for = nullptr;  // Once set, no pass may make anything else.

 private:
  const Options& options_;
};

// The passes, in order: those before linking, and then those after it.
void prepare(Stage& stage, const PipelineState& state) {
  stage.run("build_ssa", opt::build_ssa);
  if (stage.shader.info.stage == isa::Stage::kFragment) {
    stage.run("trim_colors", opt::trim_colors, state);
  }
  stage.run("remove_dead_code", opt::remove_dead_code);
  stage.optimize("infer_read_only", opt::infer_read_only);
  stage.optimize("extract_constants", opt::extract_constants);
  stage.optimize("promote_arrays", opt::promote_arrays, false);
  stage.clean_up(nullptr);
  for (int round = 0; round < kMaxRounds; ++round) {
    bool changed = stage.optimize("convert_ifs", opt::convert_ifs);
    changed |= stage.optimize("unroll_loops", opt::unroll_loops);
    // Selects wait for unrolling, which may make their indices constant.
    changed |= stage.optimize("promote_arrays", opt::promote_arrays, !changed);
    if (!changed) break;
    stage.clean_up(nullptr);
  }
}

void finish(Stage& stage, const Backend& backend, const StageContext& context) {
  const opt::Capabilities capabilities =
      backend.capabilities(context.target, stage.shader.info, context.state);
  stage.run("remove_dead_code", opt::remove_dead_code);
  if (context.links != nullptr) {
    stage.run("lower_stage_io", backend.lower_stage_io, context);
    stage.clean_up(nullptr);
    if (stage.optimize("convert_ifs", opt::convert_ifs)) stage.clean_up(nullptr);
  }
  stage.run("guard_discards", guard_discards, backend.discards);
  stage.run("lower_descriptors", opt::lower_descriptors, capabilities);
  stage.run("target lowering", backend.lower, context);
  stage.lowered_for = &capabilities;
  stage.run("lower", opt::lower, capabilities, context.state);
  stage.optimize("forward_stores", opt::forward_stores, context.state);
  stage.optimize("rotate_loops", opt::rotate_loops);
  stage.clean_up(&capabilities);
  stage.optimize("fuse_multiply_adds", opt::fuse_multiply_adds, capabilities);
  stage.optimize("hoist_invariants", opt::hoist_invariants);
  stage.run("analyze_divergence", opt::analyze_divergence);
  if (stage.optimize("merge_accesses", opt::merge_accesses, capabilities, context.state)) {
    stage.run("analyze_divergence", opt::analyze_divergence);
  }
  stage.run("remove_dead_code", opt::remove_dead_code);
  stage.lowered_for = nullptr;
}

CompiledStage generate(Stage& stage, const Backend& backend, const StageContext& context) {
  CompiledStage compiled = backend.generate(stage.shader, context);
  compiled.statistics.shared_bytes = stage.shader.info.shared_bytes;
  compiled.info = std::move(stage.shader.info);
  return compiled;
}

// While two stages are one program, the lines of the earlier have this bit.
constexpr uint32_t kEarlierStage = 1U << 31;

std::array<CompiledStage, 2> generate_merged(Stage& first, Stage& second, const Backend& backend,
                                             const StageContext& context) {
  for (ir::Instruction& instruction : first.shader.instructions) instruction.line |= kEarlierStage;
  second.run("merge_stages",
             [&](ir::Shader& shader) { backend.merge_stages(first.shader, shader); });
  CompiledStage later = generate(second, backend, context);
  CompiledStage earlier{.info = std::move(first.shader.info)};
  for (LineEntry& entry : later.lines) {
    const bool is_earlier = (entry.line & kEarlierStage) != 0;
    earlier.lines.push_back(
        {entry.offset, is_earlier ? std::exchange(entry.line, 0) & ~kEarlierStage : 0});
  }
  return {std::move(earlier), std::move(later)};
}

std::vector<CompiledStage> compile_stages(isa::Target target, const Pipeline& pipeline,
                                          const Options& options) {
  const Backend backend = backend_for(target);
  std::vector<Stage> stages;
  stages.reserve(pipeline.stages.size() + 1);
  const frontend::TranslateOptions wishes{backend.regroups_products && !options.debug.no_opt,
                                          backend.narrows_relaxed,
                                          !backend.rasterizes_primitive_id};
  std::vector<ir::Shader*> shaders;
  for (const StageSource& source : pipeline.stages) {
    prepare(stages.emplace_back(frontend::translate(source, wishes), options), pipeline.state);
    shaders.push_back(&stages.back().shader);
  }
  const StageChain chain(shaders, pipeline.state, backend);
  if (const ir::Shader* geometry = chain.copied(); geometry != nullptr)
    stages.emplace_back(backend.make_copy_shader(*geometry), options);
  std::vector<Stage*> order;
  for (Stage& stage : stages) order.push_back(&stage);
  std::ranges::sort(order, {}, [](const Stage* stage) { return rank(stage->shader.info.stage); });

  std::vector<CompiledStage> compiled;
  Stage* waiting = nullptr;  // To be merged into the next.
  for (Stage* stage : order) {
    const StageContext context =
        chain.context({target, pipeline.layout, pipeline.state, options}, stage->shader.info);
    finish(*stage, backend, context);
    if (waiting != nullptr) {
      std::ranges::move(generate_merged(*std::exchange(waiting, nullptr), *stage, backend, context),
                        std::back_inserter(compiled));
    } else if (backend.merge_stages != nullptr && context.links != nullptr &&
               context.links->feeds_primitives()) {
      waiting = stage;
    } else {
      compiled.push_back(generate(*stage, backend, context));
    }
  }
  return compiled;
}

}  // namespace

uint32_t CompiledStage::line_at(uint32_t offset) const {
  const auto after = std::ranges::upper_bound(lines, offset, {}, &LineEntry::offset);
  return after == lines.begin() ? 0 : std::prev(after)->line;
}

Result<std::vector<CompiledStage>> compile(isa::Target target, const Pipeline& pipeline,
                                           const Options& options) {
  return attempt([&] { return compile_stages(target, pipeline, options); });
}

}  // namespace lockstep::compiler
