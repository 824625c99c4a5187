#include "harness/referee/interface/links.h"

#include <algorithm>

#include "support/error.h"

namespace lockstep::harness::referee {
namespace {

using spv::ExecutionMode;

constexpr uint32_t kMaxInvocations = 32;
constexpr uint32_t kMaxEmitted = 256;

std::optional<uint32_t> level_of(const Port& port) {
  if (port.built_in == spv::BuiltIn::TessLevelOuter) return port.word;
  if (port.built_in == spv::BuiltIn::TessLevelInner) return isa::kOuterLevels + port.word;
  return std::nullopt;
}

}  // namespace

std::optional<uint32_t> mode_value(const spirv::Module& module, ExecutionMode mode) {
  const auto found = module.modes(mode);
  if (found.empty()) return std::nullopt;
  return found[0].empty() ? 0 : found[0][0];
}

PatchLayout::PatchLayout(const spirv::Module& control) {
  for (const spirv::Variable& variable : control.used_variables()) {
    if (variable.storage != spv::StorageClass::Output) continue;
    const auto vertex = vertex_of(control, isa::Stage::kControl, variable);
    const std::vector<Port> ports = ports_of(control, vertex.value_or(variable));
    const uint32_t start = starts[variable.id] = level_of(ports.at(0)).value_or(scalars);
    if (start == scalars) scalars += control.type(variable.pointee).scalars;
    for (uint32_t i = 0; i < ports.size(); ++i) {
      if (const auto word = handed_word(ports[i]))
        places[{vertex.has_value(), *word}] = {start + i, static_cast<uint32_t>(ports.size())};
    }
  }
}

std::optional<PatchLayout::Place> PatchLayout::find(const Port& port, bool is_per_vertex) const {
  if (const auto level = level_of(port)) return Place{*level};
  const auto found = places.find({is_per_vertex, handed_word(port).value_or(~0u)});
  return found != places.end() ? std::optional(found->second) : std::nullopt;
}

Tessellation::Tessellation(const spirv::Module& control, const spirv::Module& evaluation)
    : layout(control) {
  const auto either = [&](ExecutionMode mode) {
    const std::optional<uint32_t> value = mode_value(control, mode);
    return value ? value : mode_value(evaluation, mode);
  };
  vertices = either(ExecutionMode::OutputVertices).value_or(0);
  if (vertices == 0 || vertices > isa::kMaxPatchVertices)
    unsupported("a patch of {} vertices", vertices);
  if (either(ExecutionMode::Quads)) tessellator.domain = isa::Domain::kQuads;
  if (either(ExecutionMode::Isolines)) tessellator.domain = isa::Domain::kIsolines;
  if (either(ExecutionMode::SpacingFractionalOdd))
    tessellator.spacing = isa::Spacing::kFractionalOdd;
  if (either(ExecutionMode::SpacingFractionalEven))
    tessellator.spacing = isa::Spacing::kFractionalEven;
  tessellator.clockwise = either(ExecutionMode::VertexOrderCw).has_value();
  tessellator.point_mode = either(ExecutionMode::PointMode).has_value();
}

std::shared_ptr<emu::Linkage> linkage_of(const spirv::Module& module, isa::Stage stage,
                                         const Links& links) {
  if (stage != isa::Stage::kControl && stage != isa::Stage::kGeometry) return nullptr;
  auto linkage = std::make_shared<emu::Linkage>();
  linkage->input_bytes = kInputVertexBytes;
  for (size_t word = 0; word < links.written.size(); ++word) {
    if (links.written[word])
      linkage->input_words.push_back({uint16_t(emu::lanes::output::varying(word)), uint16_t(word)});
  }
  if (stage == isa::Stage::kControl) {
    // A patch has a wave to itself, so its invocations meet wherever control flow does.
    linkage->most_primitives = 1;
    linkage->invocations = links.tessellation.vertices;
    linkage->entry_bytes = links.tessellation.layout.scalars * PatchLayout::kScalarBytes;
    linkage->level_offset = [](isa::Domain, unsigned level, uint32_t, uint32_t) {
      return level * PatchLayout::kScalarBytes;
    };
    return linkage;
  }
  const uint32_t vertices = mode_value(module, ExecutionMode::OutputVertices).value_or(0);
  linkage->invocations = std::max(mode_value(module, ExecutionMode::Invocations).value_or(1), 1u);
  if (vertices > kMaxEmitted || linkage->invocations > kMaxInvocations)
    unsupported("over {} vertices, or {} invocations", kMaxEmitted, kMaxInvocations);
  linkage->most_primitives = 2 * kMaxInvocations / linkage->invocations;
  linkage->entry_bytes = vertices * kEmittedVertexBytes;
  if (mode_value(module, ExecutionMode::OutputLineStrip)) linkage->output_corners = 2;
  if (mode_value(module, ExecutionMode::OutputTriangleStrip)) linkage->output_corners = 3;
  return linkage;
}

}  // namespace lockstep::harness::referee
