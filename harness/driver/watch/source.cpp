#include "harness/driver/watch/source.h"

#include <xxhash.h>

#include "harness/driver/pipelines/pipeline.h"
#include "harness/script/shaders/embedded_source.h"

namespace lockstep::harness::driver::watch {
namespace {

// Up to the first dot. The path may be one of Windows.
std::string stem_of(const std::string& path) {
  const std::string name = path.substr(path.find_last_of("/\\") + 1);
  return name.substr(0, name.find('.'));
}

std::string constants_of(const script::ShaderStage& stage) {
  std::string text;
  for (const script::Specialization& constant : stage.specializations)
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", constant.id, constant.bits);
  return text;
}

}  // namespace

const compiler::frontend::Reflection& Source::Stage::reflect() {
  if (reflection) return *reflection;
  std::vector<compiler::Specialization> constants;
  for (const script::Specialization& constant : stage.specializations)
    constants.push_back({constant.id, constant.bits});
  return reflection.emplace(
      compiler::frontend::reflect(spirv, stage.stage, stage.entry_point, constants).value());
}

Source::Source(const Description& description) {
  for (const compiler::StageSource& source : description.source.stages) {
    const StageNote& note = *std::ranges::find(description.notes, source.stage, &StageNote::stage);
    script::ShaderStage stage{.stage = source.stage,
                              .entry_point = source.entry_point,
                              .flags = note.flags,
                              .subgroup_size = description.source.state.required_subgroup_size};
    const auto module = compiler::frontend::describe_module(source.spirv).value();
    for (const auto [id, value] : source.specializations) {
      const auto known =
          std::ranges::find(module.constants, id, &compiler::frontend::ConstantInfo::id);
      if (known != module.constants.end())
        stage.specializations.push_back({id, known->type.bits / 8U, value});
    }
    stages.push_back({std::move(stage),
                      {source.spirv.begin(), source.spirv.end()},
                      note.module_name,
                      ModuleFacts(source.spirv)});
  }
}

events::PipelineSeen introduce(const Pipeline& pipeline, const std::string& label,
                               bool with_figures) {
  Source& source = *pipeline.source;
  events::PipelineSeen seen;
  const auto mix = [&](const auto& items) {
    seen.key = XXH3_64bits_withSeed(items.data(), std::span(items).size_bytes(), seen.key);
  };
  mix(pipeline.debug_name);
  // The last stage says most of what a pipeline is for.
  std::string module_name;
  std::string file_name;
  for (const PipelineStage& built : pipeline.stages) {
    events::CompiledShader compiled{
        built.stage(), {built.code().begin(), built.code().end()}, built.lines()};
    for (const auto& [name, value] : statistics_of(pipeline.target, built, with_figures))
      compiled.figures.push_back({name, value});
    mix(compiled.code);
    const auto own = std::ranges::find(source.stages, compiled.stage,
                                       [](const Source::Stage& each) { return each.stage.stage; });
    // The compiler adds some stages itself.
    if (own == source.stages.end()) {
      seen.shaders.push_back({std::move(compiled)});
      continue;
    }
    const Source::Stage& stage = *own;
    script::EmbeddedSource embedded = script::embedded_source(stage.spirv);
    if (!stage.module_name.empty()) module_name = stage.module_name;
    if (!embedded.file.empty()) file_name = stem_of(embedded.file);
    seen.shaders.push_back({std::move(compiled), constants_of(stage.stage),
                            std::move(embedded.file), std::move(embedded.text)});
    mix(stage.spirv);
    mix(stage.module_name);
    mix(stage.stage.entry_point);
    mix(seen.shaders.back().constants);
  }
  for (const std::string& name : {pipeline.debug_name, module_name, label, file_name}) {
    if (seen.name.empty()) seen.name = name;
  }
  source.key = seen.key;
  return seen;
}

}  // namespace lockstep::harness::driver::watch
