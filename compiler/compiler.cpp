#include "compiler/compiler.h"

#include <algorithm>

#include "compiler/backend.h"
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

CompiledStage finish(Stage& stage, const Backend& backend, const StageContext& context) {
  const opt::Capabilities capabilities =
      backend.capabilities(context.target, stage.shader.info, context.state);
  stage.run("remove_dead_code", opt::remove_dead_code);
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
  CompiledStage compiled = backend.generate(stage.shader, context);
  compiled.statistics.shared_bytes = stage.shader.info.shared_bytes;
  compiled.info = std::move(stage.shader.info);
  return compiled;
}

ir::Shader* find_shader(std::vector<Stage>& stages, isa::Stage kind) {
  for (Stage& stage : stages) {
    if (stage.shader.info.stage == kind) return &stage.shader;
  }
  return nullptr;
}

std::vector<CompiledStage> compile_stages(isa::Target target, const Pipeline& pipeline,
                                          const Options& options) {
  const Backend backend = backend_for(target);
  std::vector<Stage> stages;
  stages.reserve(pipeline.stages.size());
  const frontend::TranslateOptions wishes{backend.regroups_products && !options.debug.no_opt,
                                          backend.narrows_relaxed};
  for (const StageSource& source : pipeline.stages) {
    prepare(stages.emplace_back(frontend::translate(source, wishes), options), pipeline.state);
  }
  const opt::Varyings varyings =
      opt::link_varyings(find_shader(stages, isa::Stage::kVertex),
                         find_shader(stages, isa::Stage::kFragment), pipeline.state);
  const ir::Shader* vertex = find_shader(stages, isa::Stage::kVertex);
  const bool has_distances =
      vertex != nullptr && vertex->info.clip_distances + vertex->info.cull_distances != 0;
  const StageContext context{target,       pipeline.layout,     pipeline.state,
                             options,      varyings.components, varyings.flat_locations,
                             has_distances};
  std::vector<CompiledStage> compiled;
  for (Stage& stage : stages) compiled.push_back(finish(stage, backend, context));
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
