// Runs a bare fragment shader. Each input set draws one tile of the same attachments.
#include <algorithm>
#include <cstring>

#include "harness/script/bare/draft.h"
#include "support/bits.h"

namespace lockstep::harness::script {
namespace {

namespace frontend = compiler::frontend;
using frontend::ScalarType;

constexpr uint32_t kCorners = 4;
constexpr uint32_t kTinyEvery = 8;  // Sets.
constexpr double kTiny = 1.0 / 128;
// What attachments start with. A shader is unlikely to write it.
constexpr float kUntouched = 0.3125;

bool uses(const Subject& subject, spv::BuiltIn built_in) {
  return std::ranges::any_of(subject.module.used_variables(), [&](const spirv::Variable& each) {
    return subject.module.decoration(each.id, spv::Decoration::BuiltIn) ==
           static_cast<uint32_t>(built_in);
  });
}

ResourceId add_attachment(Draft& draft, std::string name, const DataType& type) {
  const ResourceId id =
      add_image(draft, std::move(name), type, {.width = kImageExtent, .height = kImageExtent});
  Bytes& contents = draft.test[id].contents;
  for (size_t at = 0; at < contents.size(); at += sizeof(float))
    std::memcpy(&contents[at], &kUntouched, sizeof(float));
  return id;
}

// Each float rises and falls across the tile in its own way, and stays within its range.
std::array<uint32_t, kCorners> corner_values(Seeded& seeded, const frontend::Varying& input,
                                             uint32_t component, const Demand& demand) {
  std::array<uint32_t, kCorners> corners{};
  const bool is_in_vector = input.component_count > 1;
  if (input.type.kind != ScalarType::Kind::kFloat) {
    corners.fill(seeded.value_for(field_of({input.type.kind}), demand, is_in_vector));
    return corners;
  }
  Range range = seeded.range_for(demand, is_in_vector);
  // A hash of a coordinate magnifies rounding errors past all use, unless the coordinate is tiny.
  if (seeded.set % kTinyEvery == kTinyEvery - 2 && is_in_vector && !demand.has(Demand::kContested))
    range = {range.low * kTiny, range.high * kTiny};
  const double along = Range{0.35, 0.65}.at(seeded.fraction());
  const double across = Range{0.1, 0.3}.at(seeded.fraction());
  const double base = (1 - along - across) * seeded.fraction();
  const auto mirror = static_cast<uint32_t>(seeded.fraction() * kCorners);
  for (uint32_t corner = 0; corner < kCorners; ++corner) {
    const uint32_t bits = corner ^ mirror;
    const double fraction =
        base + along * (bits >> component % 2 & 1) + across * (bits >> (1 - component % 2) & 1);
    corners[corner] = float_bits(static_cast<float>(range.at(fraction)));
  }
  return corners;
}

// Two sets in four face backwards. Depth slopes, and w is a power of two, which divides exactly.
std::array<float, 4> corner_position(const Draft& draft, uint32_t corner, bool is_point) {
  const uint32_t set = draft.seeded.set;
  const uint32_t columns = 1U << (std::bit_width(draft.sets) - 1) / 2;
  const uint32_t rows = draft.sets / columns;
  const uint32_t row = set / columns;
  const float x = is_point ? 0.5F : static_cast<float>((corner ^ (set + row) / 2) & 1);
  const float y = is_point ? 0.5F : static_cast<float>(corner >> 1);
  const auto w = static_cast<float>(1 << set % 3);
  return {((static_cast<float>(set % columns) + x) * 2 / static_cast<float>(columns) - 1) * w,
          ((static_cast<float>(row) + y) * 2 / static_cast<float>(rows) - 1) * w,
          (0.125F + x / 4 + y / 8 + static_cast<float>(set % 4) / 8) * w, w};
}

}  // namespace

void attach_outputs(Draft& draft, Subject& fragment) {
  Framebuffer& framebuffer = draft.pipeline.framebuffer;
  const auto attach = [&](std::string name, ScalarType type, uint32_t location) {
    if (std::ranges::count(framebuffer.colours, location, &Attachment::location) == 0)
      framebuffer.colours.push_back(
          {add_attachment(draft, std::move(name), vector_of(type)), location});
  };
  for (const frontend::Varying& output : fragment.reflection.outputs)
    attach(output.name.empty() ? fmt::format("location{}", output.location) : output.name,
           output.type, output.location);
  // A channel to which the shader never gives a value would hold anything.
  for (const frontend::Varying& output : fragment.reflection.outputs) {
    if (!draft.will_run) break;
    std::ranges::find(framebuffer.colours, output.location, &Attachment::location)->write_mask =
        output.components_written;
  }
  FixedState& state = draft.pipeline.state;
  if (framebuffer.colours.empty()) {
    attach("framebuffer", {ScalarType::Kind::kFloat}, 0);
    state.blend.colorWriteMask = 0;
  }
  // The depth also shows which pixels were discarded, where no colour does.
  const bool discards = fragment.demands.uses(spv::Op::OpKill) ||
                        fragment.demands.uses(spv::Op::OpTerminateInvocation) ||
                        fragment.demands.uses(spv::Op::OpDemoteToHelperInvocation) ||
                        uses(fragment, spv::BuiltIn::SampleMask);
  const bool writes_depth = uses(fragment, spv::BuiltIn::FragDepth);
  if (!writes_depth && !(discards && state.blend.colorWriteMask == 0)) return;
  framebuffer.depth_stencil =
      add_attachment(draft, "gl_FragDepth", find_format(VK_FORMAT_D32_SFLOAT)->data_type());
  state.depth_test = state.depth_write = VK_TRUE;
  state.depth_clamp = writes_depth;
}

// The vertex shader only hands on what a uniform block holds for each corner. Only points have a
// gl_PointCoord, so a shader that reads it gets one point over each tile.
void prepare_fragments(Draft& draft, Subject& fragment) {
  const std::vector<frontend::Varying>& inputs = fragment.reflection.inputs;
  const Binding block = spare_binding(fragment, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER);
  std::string declarations =
      fmt::format("layout(set = {}, binding = {}) uniform Corners {{ uvec4 corners[{}][{}]; }};\n",
                  block.set, block.binding, kCorners, inputs.size() + 1);
  std::string body = "gl_Position = uintBitsToFloat(corners[gl_VertexIndex][0]);\n";
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ScalarType::Kind kind = inputs[i].type.kind;
    declarations += glsl_varying(inputs[i], "out", i);
    body += fmt::format("v{} = {}({}(corners[gl_VertexIndex][{}]));\n", i,
                        glsl_type(inputs[i].type, inputs[i].component_count),
                        kind == ScalarType::Kind::kFloat ? "uintBitsToFloat" : glsl_type({kind}, 4),
                        i + 1);
  }
  if (uses(fragment, spv::BuiltIn::PointCoord)) {
    draft.sets = std::min(draft.sets, kUsualSets);
    body += fmt::format("gl_PointSize = {};\n", kImageExtent >> std::bit_width(draft.sets) / 2);
    draft.pipeline.state.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
    draft.test.requirements.features.emplace_back("largePoints");
  }
  add_stage(draft, isa::Stage::kVertex, declarations + "void main() {\n" + body + "}\n");
}

Draw draw_fragments(Draft& draft, Subject& fragment) {
  using Words = std::array<uint32_t, 4>;
  const std::vector<frontend::Varying>& inputs = fragment.reflection.inputs;
  const bool is_point = draft.pipeline.state.topology == VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
  const size_t stride = inputs.size() + 1;
  std::vector<Words> corners(kCorners * stride);
  for (uint32_t corner = 0; corner < kCorners; ++corner)
    corners[corner * stride] = std::bit_cast<Words>(corner_position(draft, corner, is_point));
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (uint32_t c = 0; c < inputs[i].component_count; ++c) {
      const auto values =
          corner_values(draft.seeded, inputs[i], c,
                        fragment.demands.of_input(inputs[i].location, inputs[i].component + c));
      for (uint32_t corner = 0; corner < kCorners; ++corner)
        corners[corner * stride + i + 1][c] = values[corner];
    }
  }
  Resource block{.name = name_in_set("corners", draft.seeded.set),
                 .size = corners.size() * sizeof(Words)};
  block.contents.resize(block.size);
  std::memcpy(block.contents.data(), corners.data(), block.size);
  Binding binding = spare_binding(fragment, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER);
  binding.descriptors.push_back({draft.test.add(std::move(block))});
  draft.pipeline.bindings.push_back(std::move(binding));
  return {.count = is_point ? 1 : kCorners, .is_rectangle = !is_point};
}

}  // namespace lockstep::harness::script
