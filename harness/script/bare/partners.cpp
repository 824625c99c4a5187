// The generated stage that completes a bare shader's pipeline.
#include "harness/script/bare/draft.h"
#include "harness/script/shaders/shaders.h"

namespace lockstep::harness::script {

using compiler::frontend::ScalarType;

// "vec3", "uint", "f16vec2".
std::string glsl_type(ScalarType type, uint32_t count) {
  const char kind = "uif"[static_cast<size_t>(type.kind)];
  if (count > 1) return fmt::format("{}{}vec{}", kind, type.bits, count);
  return fmt::format("{}{}_t", kind == 'u' ? "uint" : kind == 'i' ? "int" : "float", type.bits);
}

std::string glsl_varying(const compiler::frontend::Varying& varying, const char* qualifiers,
                         size_t number) {
  return fmt::format("layout(location = {}, component = {}) {} {} v{};\n", varying.location,
                     varying.component, qualifiers,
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
  std::vector<ShaderStage>& stages = draft.pipeline.stages;
  stages.insert(stage == isa::Stage::kVertex ? stages.begin() : stages.end(),
                {ShaderId(draft.test.shaders.size()), stage});
  draft.test.shaders.push_back(std::move(shader));
}

}  // namespace lockstep::harness::script
