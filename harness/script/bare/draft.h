// The test that is being made around a bare shader.
#pragma once

#include "compiler/frontend/reflect.h"
#include "harness/script/bare/seeded.h"
#include "harness/script/test.h"
#include "harness/script/tokens.h"

namespace lockstep::harness::script {

inline constexpr uint32_t kImageExtent = 64;
inline constexpr uint32_t kUsualSets = 16;

struct Draft {
  bool will_run = true;
  Seeded seeded;
  Tokens tokens;  // Has no text: it puts the file's name in errors.
  uint32_t sets = 1;
  Test test;
  // Its bindings are those of the set in hand.
  Pipeline pipeline{.name = "main", .framebuffer = {kImageExtent, kImageExtent}};
  std::vector<VertexBuffer> vertex_buffers;
  // By set, binding, element, and the first input set that uses it.
  std::map<std::array<uint32_t, 4>, ResourceId> images;
};

// One of the user's shaders, with all that is known of it.
struct Subject {
  Subject(const Shader& shader, const ShaderStage& stage,
          compiler::frontend::Reflection reflection);

  compiler::frontend::Reflection reflection;
  spirv::Module module;
  Demands demands{module};
};

// bindings.cpp: gives each descriptor that the shader declares a resource for the set in hand.
void bind_resources(Draft& draft, Subject& subject);
// A set and a binding that the shaders leave free.
Binding spare_binding(const Subject& subject, VkDescriptorType type);

// blocks.cpp: the contents of a block of this type.
Bytes fill_block(Seeded& seeded, Demands& demands, uint32_t type);

// images.cpp
ResourceId add_image(Draft& draft, std::string name, const DataType& type, ImageShape shape);
ResourceId add_bound_image(Draft& draft, Demands& demands, uint32_t variable,
                           const compiler::frontend::Binding& binding, const std::string& name);
bool is_filtered(const compiler::frontend::Binding& binding);
DataType vector_of(compiler::frontend::ScalarType type, uint8_t bits = 32);

// partners.cpp: a generated shader for the stage that the user did not give.
void add_stage(Draft& draft, isa::Stage stage, const std::string& source);
std::string glsl_type(compiler::frontend::ScalarType type, uint32_t count);
std::string glsl_varying(const compiler::frontend::Varying& varying, const char* qualifiers,
                         size_t number);

// fragments.cpp and vertices.cpp. `prepare` is called once, and `draw` for each set.
void attach_outputs(Draft& draft, Subject& fragment);
void prepare_fragments(Draft& draft, Subject& fragment);
Draw draw_fragments(Draft& draft, Subject& fragment);
void declare_attributes(Draft& draft, const compiler::frontend::Reflection& vertex);
Binding prepare_vertices(Draft& draft, Subject& vertex);
Draw draw_vertices(Draft& draft, Subject& vertex);

}  // namespace lockstep::harness::script
