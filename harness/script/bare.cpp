#include "harness/script/bare.h"

#include <algorithm>
#include <spirv/unified1/spirv.hpp>

#include "compiler/frontend/reflect.h"
#include "harness/script/common.h"
#include "harness/script/seeded.h"
#include "harness/script/shaders.h"
#include "support/bits.h"

namespace lockstep::harness::script {
namespace {

namespace frontend = compiler::frontend;
using frontend::DescriptorKind;
using frontend::ScalarType;

constexpr uint32_t kImageExtent = 64;
constexpr uint32_t kInvocations = 256;
constexpr uint32_t kVertices = 24;
constexpr uint32_t kPointsInARow = 4;

DataType vector_of(ScalarType type, uint8_t bits = 32) {
  return lay_out({field_of(type).numeric, bits, 4}, {});
}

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

bool is_filtered(const frontend::Binding& binding) {
  return (binding.kind == DescriptorKind::kSampledImage ||
          binding.kind == DescriptorKind::kCombinedImageSampler) &&
         binding.texel.kind == ScalarType::Kind::kFloat && binding.format == 0;
}

DataType texel_type_of(const frontend::Binding& binding) {
  // By SPIR-V's ImageFormat, after Unknown.
  static constexpr std::string_view kFormats[] = {"R32G32B32A32_SFLOAT",
                                                  "R16G16B16A16_SFLOAT",
                                                  "R32_SFLOAT",
                                                  "R8G8B8A8_UNORM",
                                                  "R8G8B8A8_SNORM",
                                                  "R32G32_SFLOAT",
                                                  "R16G16_SFLOAT",
                                                  "B10G11R11_UFLOAT_PACK32",
                                                  "R16_SFLOAT",
                                                  "R16G16B16A16_UNORM",
                                                  "A2B10G10R10_UNORM_PACK32",
                                                  "R16G16_UNORM",
                                                  "R8G8_UNORM",
                                                  "R16_UNORM",
                                                  "R8_UNORM",
                                                  "R16G16B16A16_SNORM",
                                                  "R16G16_SNORM",
                                                  "R8G8_SNORM",
                                                  "R16_SNORM",
                                                  "R8_SNORM",
                                                  "R32G32B32A32_SINT",
                                                  "R16G16B16A16_SINT",
                                                  "R8G8B8A8_SINT",
                                                  "R32_SINT",
                                                  "R32G32_SINT",
                                                  "R16G16_SINT",
                                                  "R8G8_SINT",
                                                  "R16_SINT",
                                                  "R8_SINT",
                                                  "R32G32B32A32_UINT",
                                                  "R16G16B16A16_UINT",
                                                  "R8G8B8A8_UINT",
                                                  "R32_UINT",
                                                  "A2B10G10R10_UINT_PACK32",
                                                  "R32G32_UINT",
                                                  "R16G16_UINT",
                                                  "R8G8_UINT",
                                                  "R16_UINT",
                                                  "R8_UINT",
                                                  "R64_UINT",
                                                  "R64_SINT"};
  if (binding.compares) return find_format(VK_FORMAT_D32_SFLOAT)->data_type();
  if (binding.format - 1 < std::size(kFormats))
    return find_format(kFormats[binding.format - 1])->data_type();
  // Every device can filter halves.
  return vector_of(binding.texel, is_filtered(binding) ? 16 : 32);
}

ImageShape shape_of(const frontend::Binding& binding) {
  enum Dim : uint32_t { k1D, k2D, k3D, kCube, kRect, kBuffer };
  constexpr uint32_t kLayers = 4;
  ImageShape shape{
      .width = kImageExtent, .height = kImageExtent, .layers = binding.arrayed ? kLayers : 1};
  switch (binding.dim) {
    case k1D:
    case kBuffer:
      shape.view_type = binding.arrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
      shape.width = kImageExtent * kImageExtent;
      shape.height = 1;
      break;
    case k3D:
      shape.view_type = VK_IMAGE_VIEW_TYPE_3D;
      shape.depth = kLayers;
      break;
    case kCube:
      shape.view_type = binding.arrayed ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
      shape.layers *= kCubeFaces;
      break;
    default:
      shape.view_type = binding.arrayed ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
  }
  return shape;
}

bool declares_point_coordinate(const Shader& shader) {
  constexpr uint32_t kTail[] = {spv::DecorationBuiltIn, spv::BuiltInPointCoord};
  constexpr size_t kHeaderWords = 5;
  const std::span<const uint32_t> words = shader.spirv;
  for (size_t at = kHeaderWords; at < words.size(); at += words[at] >> spv::WordCountShift) {
    if (words[at] == (4U << spv::WordCountShift | spv::OpDecorate) &&
        std::ranges::equal(words.subspan(at + 2, 2), kTail))
      return true;
  }
  return false;
}

class Builder {
 public:
  Builder(std::vector<Shader> shaders, const LoadOptions& options, bool will_run)
      : will_run_(will_run),
        seeded_(options.seed),
        tokens_("", shaders[0].file, 0, Dialect::kVkRunner) {
    test_.path = shaders[0].file;
    for (Shader& shader : shaders) add_shader(std::move(shader), options);
    mix_in_preprocessing(test_, options);
  }

  Test build() {
    const auto& [vertex, fragment, compute] = stages_;
    Bytes push_constants;
    for (const auto& shader : stages_) {
      if (!shader) continue;
      if (will_run_ && (shader->device_address.read || shader->device_address.written)) {
        tokens_.refuse("a shader with device addresses without a script");
      }
      for (const frontend::Binding& binding : shader->bindings) bind(binding);
      push_constants =
          std::max(push_constants, seeded_.fill_block(shader->push_constants, largest_uniform_),
                   [](const Bytes& one, const Bytes& other) { return one.size() < other.size(); });
    }
    if (compute) {
      test_.commands.push_back(
          {1, Dispatch{test_.add(pipeline_), push_constants, workgroups(*compute)}});
      return std::move(test_);
    }
    Draw draw = vertex ? feed_vertices(*vertex) : feed_fragments(*fragment);
    fragment ? attach_outputs(*fragment) : show_outputs(*vertex);
    std::ranges::sort(pipeline_.stages, {}, &ShaderStage::stage);
    draw.pipeline = test_.add(pipeline_);
    draw.push_constants = push_constants;
    test_.commands.push_back({1, Clear{pipeline_.framebuffer}});
    test_.commands.push_back({1, draw});
    return std::move(test_);
  }

 private:
  void add_shader(Shader shader, const LoadOptions& options) {
    ShaderStage stage{ShaderId(test_.shaders.size()), shader.stage.value_or(isa::Stage::kCompute),
                      shader.name};
    std::vector<compiler::Specialization> constants;
    for (const std::string& text : options.specializations) {
      stage.specializations.push_back(parse_specialization(text));
      constants.push_back({stage.specializations.back().id, stage.specializations.back().bits});
      test_.mix_into_fingerprint(text);
    }
    auto reflection = frontend::reflect(shader.spirv, stage.stage, stage.entry_point, constants);
    if (!reflection)
      throw Error(reflection.error().kind(),
                  fmt::format("{}: {}", shader.file, reflection.error().what()));
    // Any integer may pick a descriptor, and one past the end of an array means nothing.
    for (const frontend::Binding& binding : reflection->bindings) {
      if (binding.count > 1)
        largest_uniform_ = std::min<uint64_t>(largest_uniform_, binding.count - 1);
    }
    stages_[static_cast<size_t>(stage.stage)] = std::move(reflection).value();
    test_.mix_into_fingerprint(
        fmt::format("{} {} {}", options.seed, stage.entry_point, shader.source));
    test_.shaders.push_back(std::move(shader));
    pipeline_.stages.push_back(stage);
  }

  ResourceId add_image(std::string name, const DataType& type, ImageShape shape) {
    const ResourceId id =
        test_.add(Resource{.name = std::move(name), .type = type, .shape = shape});
    reserve_image(test_, test_[id], tokens_);
    return id;
  }

  ResourceId add_bound_image(const frontend::Binding& binding, const std::string& name) {
    if (binding.multisampled) tokens_.refuse("a shader with multisampled images without a script");
    const ResourceId id = add_image(name, texel_type_of(binding), shape_of(binding));
    seeded_.fill_texels(test_[id]);
    if (is_filtered(binding)) seeded_.fill_with_waves(test_[id]);
    if (binding.kind == DescriptorKind::kUniformTexelBuffer ||
        binding.kind == DescriptorKind::kStorageTexelBuffer)
      test_[id].shape = {};
    return id;
  }

  Descriptor make_descriptor(const frontend::Binding& binding, const std::string& name) {
    Descriptor descriptor;
    if (!will_run_) return descriptor;
    if (binding.kind == DescriptorKind::kSampler ||
        binding.kind == DescriptorKind::kCombinedImageSampler) {
      descriptor.sampler = SamplerId(test_.samplers.size());
      VkSamplerCreateInfo& info = test_.samplers.emplace_back(Sampler{name}).info;
      if (is_filtered(binding) && !binding.compares)
        info.magFilter = info.minFilter = VK_FILTER_LINEAR;
      info.compareEnable = binding.compares;
      info.compareOp = VK_COMPARE_OP_LESS;
    }
    if (binding.kind == DescriptorKind::kUniformBuffer ||
        binding.kind == DescriptorKind::kStorageBuffer) {
      Bytes contents = seeded_.fill_block(
          binding.layout, binding.kind == DescriptorKind::kUniformBuffer ? largest_uniform_
                                                                         : kLargestStoredInteger);
      descriptor.resource = test_.add(Resource{.name = name});
      reserve_bytes(test_, test_[descriptor.resource], contents.size(), tokens_);
      test_[descriptor.resource].contents = std::move(contents);
    } else if (binding.kind != DescriptorKind::kSampler) {
      descriptor.resource = add_bound_image(binding, name);
    }
    return descriptor;
  }

  void bind(const frontend::Binding& declared) {
    constexpr VkDescriptorType kTypes[] = {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                                           VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                           VK_DESCRIPTOR_TYPE_SAMPLER,
                                           VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
                                           VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                                           VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
                                           VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
                                           VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER,
                                           VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT};
    if (will_run_ && declared.kind == DescriptorKind::kInputAttachment)
      tokens_.refuse("a shader with input attachments from the command line");
    if (declared.set >= kMaxDescriptorSets)
      tokens_.fail("set {} is past the limit of {}", declared.set, kMaxDescriptorSets - 1);
    const VkDescriptorType type = kTypes[static_cast<size_t>(declared.kind)];
    const auto alias = std::ranges::find_if(pipeline_.bindings, [&](const Binding& old) {
      return old.set == declared.set && old.binding == declared.binding;
    });
    if (alias != pipeline_.bindings.end()) {
      if (alias->type != type) combine(*alias, declared);
      return;
    }
    Binding binding{declared.set, declared.binding, type};
    const std::string name = declared.name.empty()
                                 ? fmt::format("binding{}:{}", declared.set, declared.binding)
                                 : declared.name;
    const uint64_t count = declared.count != 0 ? declared.count : kLargestStoredInteger + 1;
    for (uint64_t i = 0; i < count; ++i)
      binding.descriptors.push_back(
          make_descriptor(declared, count == 1 ? name : fmt::format("{}[{}]", name, i)));
    pipeline_.bindings.push_back(std::move(binding));
  }

  // HLSL declares a texture and its sampler apart, at one binding.
  void combine(Binding& binding, const frontend::Binding& other) {
    if (!binding.is_image() && binding.type != VK_DESCRIPTOR_TYPE_SAMPLER) {
      tokens_.refuse("shaders with two kinds of descriptor at one binding");
    }
    binding.type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    for (Descriptor& descriptor : binding.descriptors) {
      const Descriptor half = make_descriptor(other, other.name);
      if (!descriptor.resource) descriptor.resource = half.resource;
      if (!descriptor.sampler) descriptor.sampler = half.sampler;
    }
  }

  // A square of invocations for a workgroup of two dimensions, and otherwise a row.
  static std::array<uint32_t, 3> workgroups(const frontend::Reflection& shader) {
    const auto [x, y, z] = shader.workgroup_size;
    if (y == 1) return {divide_up(kInvocations, x * z), 1, 1};
    return {divide_up(kImageExtent / 2, x), divide_up(kImageExtent / 2, y), 1};
  }

  void add_stage(isa::Stage stage, const std::string& source) {
    Shader shader{
        .name = "generated",
        .stage = stage,
        .source =
            "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n" + source,
        .file = "generated"};
    compile_shader(shader, {});
    pipeline_.stages.push_back({ShaderId(test_.shaders.size()), stage});
    test_.shaders.push_back(std::move(shader));
  }

  void attach(std::string name, ScalarType type, uint32_t location) {
    if (std::ranges::count(pipeline_.framebuffer.colours, location, &Attachment::location) != 0)
      return;
    pipeline_.framebuffer.colours.push_back(
        {add_image(std::move(name), vector_of(type),
                   {.width = kImageExtent, .height = kImageExtent}),
         location});
  }

  // One rectangle over the framebuffer, across which each float input rises and falls in its own
  // way. Only points have a gl_PointCoord, so a shader that reads it gets a grid of those.
  Draw feed_fragments(const frontend::Reflection& shader) {
    std::string declarations;
    const bool draws_points = declares_point_coordinate(test_.shaders[0]);
    std::string body =
        draws_points
            ? fmt::format(
                  "vec2 corner = (vec2(gl_VertexIndex % {0}, gl_VertexIndex / {0}) + 0.5) / "
                  "{0};\ngl_PointSize = {1};\n",
                  kPointsInARow, kImageExtent / kPointsInARow)
            : "vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);\n";
    body += "gl_Position = vec4(corner * 2 - 1, 0.5, 1);\n";
    for (size_t i = 0; i < shader.inputs.size(); ++i) {
      const frontend::Varying& input = shader.inputs[i];
      std::string values;
      for (uint32_t c = 0; c < input.component_count; ++c) {
        const double base = seeded_.fraction() / 4;
        const double slope = seeded_.fraction() / 4;
        values += c == 0 ? "" : ", ";
        values += input.type.kind == ScalarType::Kind::kFloat
                      ? fmt::format("{} + corner[{}] / 2 + corner[{}] * {}", base, c % 2, 1 - c % 2,
                                    slope)
                      : std::to_string(seeded_.value_for({}, largest_uniform_));
      }
      declarations += glsl_varying(input, "out", i);
      body +=
          fmt::format("v{} = {}({});\n", i, glsl_type(input.type, input.component_count), values);
    }
    add_stage(isa::Stage::kVertex, declarations + "void main() {\n" + body + "}\n");
    if (!draws_points) return {.count = 4, .is_rectangle = true};
    pipeline_.state.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
    test_.requirements.features.emplace_back("largePoints");
    return {.count = kPointsInARow * kPointsInARow};
  }

  void attach_outputs(const frontend::Reflection& shader) {
    for (const frontend::Varying& output : shader.outputs)
      attach(output.name.empty() ? fmt::format("location{}", output.location) : output.name,
             output.type, output.location);
    if (shader.outputs.empty()) attach("framebuffer", {ScalarType::Kind::kFloat}, 0);
  }

  // Triangles of seeded vertices.
  Draw feed_vertices(const frontend::Reflection& shader) {
    Draw draw{.count = kVertices};
    for (const frontend::Varying& input : shader.inputs) {
      if (std::ranges::count(pipeline_.attributes, input.location, &VertexAttribute::location) != 0)
        continue;
      Resource vertices{input.name, vector_of(input.type, std::max<uint8_t>(input.type.bits, 32))};
      vertices.size = vertices.type.stride * kVertices;
      seeded_.fill_texels(vertices);
      pipeline_.attributes.push_back({.location = input.location,
                                      .format = vertices.type.format,
                                      .stride = vertices.type.stride});
      draw.vertex_buffers.push_back({test_.add(std::move(vertices))});
    }
    pipeline_.state.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
    return draw;
  }

  // A fragment shader that adds up the vertex shader's outputs, so that each of them shows.
  void show_outputs(const frontend::Reflection& shader) {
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
    add_stage(isa::Stage::kFragment, declarations + "void main() {\n" + body + "}\n");
    attach("outputs", {ScalarType::Kind::kFloat}, 0);
  }

  bool will_run_;
  uint64_t largest_uniform_ = kLargestUniformInteger;
  Seeded seeded_;
  Tokens tokens_;  // Has no text: it puts the file's name in errors.
  std::array<std::optional<frontend::Reflection>, 3> stages_;  // By isa::Stage.
  Test test_;
  Pipeline pipeline_{.name = "main", .framebuffer = {kImageExtent, kImageExtent}};
};

}  // namespace

Test test_around(Shader shader, const LoadOptions& options) {
  return Builder({std::move(shader)}, options, true).build();
}

Test pipeline_around(std::vector<Shader> shaders, const LoadOptions& options) {
  const bool is_pair = shaders.size() == 2 && shaders[0].stage != shaders[1].stage &&
                       shaders[0].stage != isa::Stage::kCompute &&
                       shaders[1].stage != isa::Stage::kCompute;
  if (shaders.size() != 1 && !is_pair)
    invalid("a pipeline is one shader, or a vertex and a fragment shader");
  return Builder(std::move(shaders), options, false).build();
}

}  // namespace lockstep::harness::script
