#include "compiler/common/stage_chain.h"

#include <algorithm>

#include "support/error.h"

namespace lockstep::compiler {
namespace {

using isa::Stage;

constexpr uint32_t kMaxInvocations = 32;
constexpr uint32_t kMaxEmittedVertices = 256;

ir::Shader* find(std::span<ir::Shader* const> shaders, Stage stage) {
  const auto found = std::ranges::find(shaders, stage,
                                       [](const ir::Shader* shader) { return shader->info.stage; });
  return found != shaders.end() ? *found : nullptr;
}

// Both shaders end up with all the modes.
ir::TessellationModes share_modes(ir::Shader* control, ir::Shader* evaluation) {
  if (control == nullptr && evaluation == nullptr) return {};
  if (control == nullptr || evaluation == nullptr)
    invalid("tessellation takes both a control shader and an evaluation shader");
  ir::TessellationModes& modes = control->info.tessellation;
  const ir::TessellationModes& other = evaluation->info.tessellation;
  if (!modes.domain) modes.domain = other.domain;
  if (!modes.spacing) modes.spacing = other.spacing;
  if (!modes.clockwise) modes.clockwise = other.clockwise;
  if (modes.vertices == 0) modes.vertices = other.vertices;
  modes.point_mode |= other.point_mode;
  if (!modes.domain || modes.vertices == 0)
    invalid("tessellation has no domain, or no size of patch");
  if (modes.vertices > isa::kMaxPatchVertices)
    unsupported("patches of over {} vertices", isa::kMaxPatchVertices);
  return evaluation->info.tessellation = modes;
}

ir::GeometryModes checked_modes(const ir::Shader* geometry) {
  if (geometry == nullptr) return {};
  const ir::GeometryModes& modes = geometry->info.geometry;
  if (modes.input_vertices == 0 || modes.invocations == 0)
    invalid("a geometry shader has no kind of input, or no invocations");
  if (modes.invocations > kMaxInvocations || modes.max_vertices > kMaxEmittedVertices)
    unsupported("a geometry shader of over {} invocations or {} vertices", kMaxInvocations,
                kMaxEmittedVertices);
  return modes;
}

}  // namespace

StageChain::StageChain(std::span<ir::Shader* const> shaders, const PipelineState& state,
                       const Backend& backend) {
  ir::Shader* const fragment = find(shaders, Stage::kFragment);
  ir::Shader* const geometry = find(shaders, Stage::kGeometry);
  const auto chain = shaders.first(std::ranges::count_if(
      shaders, [](const ir::Shader* shader) { return precedes_rasterizer(shader->info.stage); }));
  if (!chain.empty() && chain.front()->info.stage != Stage::kVertex)
    invalid("a draw's first stage is a vertex shader");
  const StageLinks common{
      .tessellation = share_modes(find(chain, Stage::kControl), find(chain, Stage::kEvaluation)),
      .geometry = checked_modes(geometry)};

  PipelineState drawn = state;
  if (chain.size() > 1)
    drawn.may_draw_points |=
        geometry != nullptr ? common.geometry.output_corners == 1 : common.tessellation.point_mode;
  ir::Shader* const last = chain.empty() ? nullptr : chain.back();
  varyings_ = opt::link_varyings(last, fragment, drawn,
                                 geometry != nullptr || !backend.rasterizes_primitive_id);
  if (last == nullptr) return;
  has_distances_ = last->info.clip_distances + last->info.cull_distances != 0;
  if (chain.size() == 1 && last->info.feedback.captures.empty()) return;

  links_.assign(isa::kStageCount, common);
  for (size_t n = chain.size() - 1; n > 0; --n) {
    ir::Shader& producer = *chain[n - 1];
    ir::Shader& consumer = *chain[n];
    opt::remove_dead_code(consumer);
    StageLinks& before = links_[static_cast<size_t>(producer.info.stage)];
    StageLinks& after = links_[static_cast<size_t>(consumer.info.stage)];
    before.outputs = after.inputs = opt::link_stages(producer, consumer);
    before.next = consumer.info.stage;
    after.previous = producer.info.stage;
  }
  if (backend.make_copy_shader != nullptr) copied_ = geometry;
}

StageContext StageChain::context(StageContext common, const ir::ShaderInfo& info) const {
  common.varyings = varyings_.components;
  common.flat_locations = varyings_.flat_locations;
  common.has_distances = has_distances_;
  if (!links_.empty() && precedes_rasterizer(info.stage))
    common.links = &links_[static_cast<size_t>(info.stage)];
  return common;
}

}  // namespace lockstep::compiler
