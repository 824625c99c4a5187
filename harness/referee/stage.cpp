#include "harness/referee/stage.h"

#include <fmt/core.h>

#include <algorithm>

namespace lockstep::harness::referee {
namespace {

using spv::ExecutionMode;

bool asks_for_samples(const spirv::Module& module) {
  return std::ranges::any_of(module.used_variables(), [&](const spirv::Variable& variable) {
    return variable.storage == spv::StorageClass::Input &&
           std::ranges::any_of(ports_of(module, variable), [](const Port& port) {
             return port.is_per_sample || port.built_in == spv::BuiltIn::SampleId ||
                    port.built_in == spv::BuiltIn::SamplePosition;
           });
  });
}

emu::Interface interface_of(isa::Stage stage, const spirv::Module& module, const Setting& setting,
                            const SharedLayout& shared) {
  const auto discards = [](const spirv::Instruction* in) {
    return in->op == spv::Op::OpKill || in->op == spv::Op::OpTerminateInvocation ||
           in->op == spv::Op::OpDemoteToHelperInvocation;
  };
  emu::Interface interface{.stage = stage, .shape = {std::max(setting.subgroup_size, 64u)}};
  interface.workgroup_size = module.workgroup_size();
  interface.shared_bytes = Memory::shared_bytes(shared);
  if (stage == isa::Stage::kControl) return interface;
  interface.clip_distances = count_written(module, spv::BuiltIn::ClipDistance);
  interface.cull_distances = count_written(module, spv::BuiltIn::CullDistance);
  interface.per_sample =
      stage == isa::Stage::kFragment && (setting.sample_shading || asks_for_samples(module));
  interface.early_tests = !module.modes(ExecutionMode::EarlyFragmentTests).empty();
  interface.discards = std::ranges::any_of(module.reachable(), discards);
  return interface;
}

}  // namespace

Stage::Stage(const Source& source, const Setting& setting)
    : setting_(setting),
      module_(source.spirv, spirv::model_of(source.stage), source.entry_point,
              source.specializations),
      shared_(module_),
      interface_(interface_of(source.stage, module_, setting, shared_)),
      monitor_({source.stage, interface_.workgroup_size, setting.subgroup_size, shared_.bytes},
               resources_) {}

void Stage::translate(const Links& links) {
  const std::shared_ptr<emu::Linkage> linkage = linkage_of(module_, kind(), links);
  interface_.linkage = linkage;
  const Job job{module_,       setting_, interface_, shared_, links,
                linkage.get(), ledger_,  resources_, monitor_};
  shader_ = std::make_shared<emu::Shader>(emu::Shader::Definition{
      .interface = interface_,
      .translate = [&job](emu::lanes::Builder& builder) { referee::translate(builder, job); }});
  // The referee is never traced, so this is the only translation.
  shader_->program(emu::lanes::Watch::kNone);
}

emu::Launch Stage::start(const emu::Memory& memory, Environment& environment,
                         const emu::Grid& grid) {
  environment_ = &environment;
  emu::Launch launch{shader_, ledger_.uniforms};
  std::copy_n(environment.push_constants.begin(),
              std::min<size_t>(environment.push_constants.size(), kPushConstantWords),
              launch.uniforms.begin());
  resources_.bind(environment, launch.uniforms);
  monitor_.start(memory, grid);
  return launch;
}

void Stage::on_finding(const emu::Finding& finding) {
  // The engine's own are about machine code, or say less than the referee's.
  if (finding.kind == emu::Finding::Kind::kOutOfBounds || finding.rule == "register.unwritten")
    return;
  const auto [line, is_certain] = ledger_.places.at(finding.offset);
  Remark remark{finding.rule, !finding.advisory,  finding.message, kind(),
                line,         finding.invocation, is_certain};
  // Inlining repeats a line, and so do the scalars of a vector.
  const std::string where = remark.line != 0
                                ? fmt::format("{} {} {}", line, remark.is_error, is_certain)
                                : fmt::format("#{}", finding.offset);
  if (!told_.emplace(remark.rule, where).second) return;
  if (!finding.remedy.empty()) {
    remark.message = fmt::format("{}: {} ({})\n  remedy: {}", finding.rule, finding.message,
                                 name_of(kind(), finding.invocation->id), finding.remedy);
  }
  environment_->report(remark);
}

void Stage::on_counts(const emu::Counts& counts) {
  if (!setting_.is_dry_run)
    environment_->report(
        {.rule = protocol::kWork, .stage = kind(), .instructions = counts.instructions});
}

}  // namespace lockstep::harness::referee
