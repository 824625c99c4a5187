// Vertices, attachments and a generated second stage for a bare vertex or fragment shader.
#include <algorithm>

#include "harness/script/bare/draft.h"
#include "harness/script/shaders.h"
#include "harness/script/spirv.h"

namespace lockstep::harness::script {
namespace {

namespace frontend = compiler::frontend;
using frontend::ScalarType;

constexpr uint32_t kVertices = 24;
constexpr uint32_t kPointsInARow = 4;

// "vec3", "uint", "f16vec2".
std::string glsl_type(ScalarType type, uint32_t count) {
  const char kind = "uif"[static_cast<size_t>(type.kind)];
  if (count > 1) return fmt::format("{}{}vec{}", kind, type.bits, count);
  return fmt::format("{}{}_t", kind == 'u' ? "uint" : kind == 'i' ? "int" : "float", type.bits);
}

std::string glsl_varying(const frontend::Varying& varying, const char* direction, size_t number) {
  const bool is_smooth = varying.type.kind == ScalarType::Kind::kFloat && varying.type.bits != 64;
  return fmt::format("layout(location = {}, component = {}) {}{} {} v{};\n", varying.location,
                     varying.component, is_smooth ? "" : "flat ", direction,
                     glsl_type(varying.type, varying.component_count), number);
}

void add_stage(Draft& draft, isa::Stage stage, const std::string& source) {
  Shader shader{
      .name = "generated",
      .stage = stage,
      .source =
          "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n" + source,
      .file = "generated"};
  compile_shader(shader, {});
  draft.pipeline.stages.push_back({ShaderId(draft.test.shaders.size()), stage});
  draft.test.shaders.push_back(std::move(shader));
}

void attach(Draft& draft, std::string name, ScalarType type, uint32_t location) {
  if (std::ranges::count(draft.pipeline.framebuffer.colours, location, &Attachment::location) != 0)
    return;
  draft.pipeline.framebuffer.colours.push_back(
      {add_image(draft, std::move(name), vector_of(type),
                 {.width = kImageExtent, .height = kImageExtent}),
       location});
}

}  // namespace

// One rectangle over the framebuffer, across which each float input rises and falls in its own
// way. Only points have a gl_PointCoord, so a shader that reads it gets a grid of those.
Draw feed_fragments(Draft& draft, const frontend::Reflection& shader) {
  std::string declarations;
  const bool draws_points = declares_built_in(draft.test.shaders[0].spirv, spv::BuiltInPointCoord);
  std::string body =
      draws_points ? fmt::format(
                         "vec2 corner = (vec2(gl_VertexIndex % {0}, gl_VertexIndex / {0}) + 0.5) / "
                         "{0};\ngl_PointSize = {1};\n",
                         kPointsInARow, kImageExtent / kPointsInARow)
                   : "vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);\n";
  body += "gl_Position = vec4(corner * 2 - 1, 0.5, 1);\n";
  for (size_t i = 0; i < shader.inputs.size(); ++i) {
    const frontend::Varying& input = shader.inputs[i];
    std::string values;
    for (uint32_t c = 0; c < input.component_count; ++c) {
      const double base = draft.seeded.fraction() / 4;
      const double slope = draft.seeded.fraction() / 4;
      values += c == 0 ? "" : ", ";
      values +=
          input.type.kind == ScalarType::Kind::kFloat
              ? fmt::format("{} + corner[{}] / 2 + corner[{}] * {}", base, c % 2, 1 - c % 2, slope)
              : std::to_string(draft.seeded.value_for({}, draft.largest_uniform));
    }
    declarations += glsl_varying(input, "out", i);
    body += fmt::format("v{} = {}({});\n", i, glsl_type(input.type, input.component_count), values);
  }
  add_stage(draft, isa::Stage::kVertex, declarations + "void main() {\n" + body + "}\n");
  if (!draws_points) return {.count = 4, .is_rectangle = true};
  draft.pipeline.state.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
  draft.test.requirements.features.emplace_back("largePoints");
  return {.count = kPointsInARow * kPointsInARow};
}

void attach_outputs(Draft& draft, const frontend::Reflection& shader) {
  for (const frontend::Varying& output : shader.outputs)
    attach(draft, output.name.empty() ? fmt::format("location{}", output.location) : output.name,
           output.type, output.location);
  if (shader.outputs.empty()) attach(draft, "framebuffer", {ScalarType::Kind::kFloat}, 0);
}

// Triangles of seeded vertices.
Draw feed_vertices(Draft& draft, const frontend::Reflection& shader) {
  Draw draw{.count = kVertices};
  for (const frontend::Varying& input : shader.inputs) {
    if (std::ranges::count(draft.pipeline.attributes, input.location, &VertexAttribute::location) !=
        0)
      continue;
    Resource vertices{input.name, vector_of(input.type, std::max<uint8_t>(input.type.bits, 32))};
    vertices.size = vertices.type.stride * kVertices;
    draft.seeded.fill_texels(vertices);
    draft.pipeline.attributes.push_back({.location = input.location,
                                         .format = vertices.type.format,
                                         .stride = vertices.type.stride});
    draw.vertex_buffers.push_back({draft.test.add(std::move(vertices))});
  }
  draft.pipeline.state.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  return draw;
}

// A fragment shader that adds up the vertex shader's outputs, so that each of them shows.
void show_outputs(Draft& draft, const frontend::Reflection& shader) {
  std::string declarations = "layout(location = 0) out vec4 sum;\n";
  std::string body = "sum = vec4(0, 0, gl_FragCoord.z, 1);\n";
  for (size_t i = 0; i < shader.outputs.size(); ++i) {
    const frontend::Varying& output = shader.outputs[i];
    if (!output.usage.written) continue;
    declarations += glsl_varying(output, "in", i);
    body += fmt::format("sum.{} += {}(v{});\n",
                        std::string_view("xyzw").substr(0, output.component_count),
                        glsl_type({ScalarType::Kind::kFloat}, output.component_count), i);
  }
  add_stage(draft, isa::Stage::kFragment, declarations + "void main() {\n" + body + "}\n");
  attach(draft, "outputs", {ScalarType::Kind::kFloat}, 0);
}

}  // namespace lockstep::harness::script
