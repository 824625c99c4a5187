#include "harness/script/amber/pipelines.h"

#include <algorithm>
#include <bit>

#include "harness/script/amber/fixed_state.h"
#include "harness/script/vulkan_names.h"

namespace lockstep::harness::script::amber {
namespace {

constexpr uint32_t kMaxLocation = 63;
constexpr uint32_t kMaxLevel = std::bit_width(kMaxImageExtent) - 1;

VkDescriptorType read_descriptor_type(Tokens& tokens) {
  // The names are in VkDescriptorType's order, which starts with the plain sampler.
  return static_cast<VkDescriptorType>(
      1 + tokens.choice({"combined_image_sampler", "sampled_image", "storage_image",
                         "uniform_texel_buffer", "storage_texel_buffer", "uniform", "storage",
                         "uniform_dynamic", "storage_dynamic"}));
}

Specialization read_specialization(Tokens& tokens, const DataType& type, uint32_t id) {
  if (type.fields.size() != 1) tokens.fail("a specialization constant must be a scalar");
  return {id, type.fields[0].bits / 8U, tokens.value(type.fields[0])};
}

// Replaces the element that `matches`, as a derived pipeline does, or else adds one.
template <class Element, class Matches>
size_t replace_or_add(std::vector<Element>& elements, Element element, Matches matches) {
  const size_t index = std::ranges::find_if(elements, matches) - elements.begin();
  elements.resize(std::max(elements.size(), index + 1));
  elements[index] = std::move(element);
  return index;
}

class PipelineReader {
 public:
  PipelineReader(Context& context, const Types& types) : context_(context), types_(types) {}

  void read(bool derived);

 private:
  void read_statement(DeclaredPipeline& declared);
  void read_attach(Pipeline& pipeline);
  void read_subgroup(Pipeline& pipeline);
  void read_bind(DeclaredPipeline& declared);
  void read_descriptors(Binding binding, Pipeline& pipeline);
  void read_vertex_data(DeclaredPipeline& declared);
  void check_stages(const DeclaredPipeline& declared);

  Context& context_;
  Tokens& tokens_ = context_.tokens;
  Test& test_ = context_.test;
  const Types& types_;
};

void PipelineReader::read(bool derived) {
  DeclaredPipeline declared;
  if (tokens_.peek() == "raytracing" || tokens_.peek() == "ray_tracing")
    tokens_.refuse("ray tracing");
  if (!derived) declared.is_compute = tokens_.choice({"graphics", "compute"}) == 1;
  const std::string_view name = tokens_.word("the pipeline's name");
  if (derived) {
    tokens_.expect("FROM");
    declared = context_.look_up(context_.pipelines, "pipeline");
    declared.clear = {};
  }
  declared.pipeline.name = name;
  DeclaredPipeline& place = context_.declare(context_.pipelines, name);
  tokens_.end_statement();
  while (tokens_.next_in_block("PIPELINE")) {
    read_statement(declared);
    tokens_.end_statement();
  }
  check_stages(declared);
  size_attachments(context_, declared.pipeline.framebuffer);
  place = std::move(declared);
}

void PipelineReader::read_statement(DeclaredPipeline& declared) {
  Pipeline& pipeline = declared.pipeline;
  if (tokens_.accept("ATTACH")) {
    read_attach(pipeline);
  } else if (tokens_.accept("BIND")) {
    read_bind(declared);
  } else if (tokens_.accept("VERTEX_DATA")) {
    read_vertex_data(declared);
  } else if (tokens_.accept("INDEX_DATA")) {
    declared.indices = context_.look_up(context_.resources, "buffer");
  } else if (tokens_.accept("FRAMEBUFFER_SIZE")) {
    pipeline.framebuffer.width = tokens_.integer("the width", kMaxImageExtent);
    pipeline.framebuffer.height = tokens_.integer("the height", kMaxImageExtent);
    if (pipeline.framebuffer.width == 0 || pipeline.framebuffer.height == 0)
      tokens_.fail("the framebuffer is empty");
  } else if (tokens_.accept("VIEWPORT")) {
    read_viewport(tokens_, pipeline.state.viewport);
  } else if (tokens_.accept("POLYGON_MODE")) {
    pipeline.state.polygon_mode = static_cast<VkPolygonMode>(tokens_.enumerator(kPolygonModes));
  } else if (tokens_.accept("PATCH_CONTROL_POINTS")) {
    pipeline.state.patch_control_points = tokens_.integer("the number of control points");
  } else if (tokens_.accept("DEPTH")) {
    read_depth(tokens_, pipeline.state);
  } else if (tokens_.accept("STENCIL")) {
    read_stencil(tokens_, pipeline.state);
  } else if (tokens_.accept("BLEND")) {
    read_blend(tokens_, pipeline.state.blend);
  } else if (tokens_.accept("SUBGROUP")) {
    read_subgroup(pipeline);
  } else if (tokens_.accept("SHADER_OPTIMIZATION")) {
    // Only this pipeline gets the optimized module.
    const ShaderId original = context_.look_up(context_.shaders, "shader");
    const auto stage =
        std::ranges::find(pipeline.stages, test_[original].name,
                          [&](const ShaderStage& each) { return test_[each.shader].name; });
    if (stage == pipeline.stages.end()) tokens_.fail("'{}' is not attached", test_[original].name);
    Shader optimized = test_[original];
    while (tokens_.next_in_block("SHADER_OPTIMIZATION"))
      optimized.optimizations.emplace_back(tokens_.word("a pass"));
    stage->shader = ShaderId(test_.shaders.size());
    test_.shaders.push_back(std::move(optimized));
  } else if (tokens_.accept("COMPILE_OPTIONS") || tokens_.accept("SET")) {
    tokens_.refuse("OpenCL C");
  } else {
    tokens_.unexpected("a pipeline command, such as ATTACH or BIND, or END");
  }
}

void PipelineReader::read_attach(Pipeline& pipeline) {
  ShaderStage stage{.shader = context_.look_up(context_.shaders, "shader")};
  std::optional<isa::Stage> type = test_[stage.shader].stage;
  if (tokens_.accept("TYPE")) type = read_amber_stage(tokens_);
  if (!type) tokens_.fail("a multi shader needs TYPE and ENTRY_POINT");
  stage.stage = *type;
  if (tokens_.accept("ENTRY_POINT")) stage.entry_point = tokens_.word("the entry point");
  while (tokens_.accept("SPECIALIZE")) {
    const uint32_t id = tokens_.integer("the constant's id");
    tokens_.expect("AS");
    const DataType constant_type = types_.find(tokens_.word("a type"), false).type;
    replace_or_add(stage.specializations, read_specialization(tokens_, constant_type, id),
                   [&](const Specialization& old) { return old.id == id; });
  }
  replace_or_add(pipeline.stages, stage,
                 [&](const ShaderStage& old) { return old.stage == stage.stage; });
}

void PipelineReader::read_subgroup(Pipeline& pipeline) {
  const ShaderId shader = context_.look_up(context_.shaders, "shader");
  const auto stage = std::ranges::find(pipeline.stages, shader, &ShaderStage::shader);
  if (stage == pipeline.stages.end()) tokens_.fail("'{}' is not attached", test_[shader].name);
  const auto set_flag = [&](VkPipelineShaderStageCreateFlags flag) {
    stage->flags = read_switch(tokens_) ? stage->flags | flag : stage->flags & ~flag;
  };
  while (tokens_.next_in_block("SUBGROUP")) {
    if (tokens_.accept("FULLY_POPULATED")) {
      set_flag(VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT);
    } else if (tokens_.accept("VARYING_SIZE")) {
      set_flag(VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT);
    } else {
      tokens_.expect("REQUIRED_SIZE");
      stage->subgroup_size = tokens_.accept("MIN") ? kSmallestSubgroup
                             : tokens_.accept("MAX")
                                 ? kLargestSubgroup
                                 : tokens_.integer("the subgroup size", UINT16_MAX);
    }
  }
}

void PipelineReader::read_bind(DeclaredPipeline& declared) {
  if (tokens_.accept("ACCELERATION_STRUCTURE")) tokens_.refuse("ray tracing");
  const size_t kind = tokens_.choice({"BUFFER", "BUFFER_ARRAY", "SAMPLER", "SAMPLER_ARRAY"});
  const bool is_sampler = kind >= 2;
  const bool is_array = kind % 2 == 1;
  Binding binding{.type = VK_DESCRIPTOR_TYPE_SAMPLER};
  do {
    Descriptor& descriptor = binding.descriptors.emplace_back();
    if (is_sampler) descriptor.sampler = context_.look_up(context_.samplers, "sampler");
    if (!is_sampler) descriptor.resource = context_.look_up(context_.resources, "buffer");
  } while (is_array && tokens_.peek() != (is_sampler ? "DESCRIPTOR_SET" : "AS"));
  if (is_sampler) return read_descriptors(binding, declared.pipeline);

  tokens_.expect("AS");
  Framebuffer& framebuffer = declared.pipeline.framebuffer;
  const ResourceId resource = binding.descriptors[0].resource;
  if (tokens_.accept("color")) {
    tokens_.expect("LOCATION");
    Attachment colour{resource,
                      static_cast<uint32_t>(tokens_.integer("the location", kMaxLocation))};
    if (tokens_.accept("BASE_MIP_LEVEL"))
      colour.level = tokens_.integer("the mip level", kMaxLevel);
    replace_or_add(framebuffer.colours, colour,
                   [&](const Attachment& old) { return old.location == colour.location; });
  } else if (tokens_.accept("depth_stencil")) {
    framebuffer.depth_stencil = resource;
  } else if (tokens_.accept("resolve")) {
    framebuffer.resolves.push_back({resource});
  } else if (tokens_.accept("push_constant")) {
    declared.push_constants = resource;
  } else {
    binding.type = read_descriptor_type(tokens_);
    read_descriptors(binding, declared.pipeline);
  }
}

void PipelineReader::read_descriptors(Binding binding, Pipeline& pipeline) {
  std::vector<Descriptor>& descriptors = binding.descriptors;
  if (binding.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) {
    tokens_.expect("SAMPLER");
    const SamplerId sampler = context_.look_up(context_.samplers, "sampler");
    for (Descriptor& descriptor : descriptors) descriptor.sampler = sampler;
  }
  tokens_.expect("DESCRIPTOR_SET");
  binding.set = tokens_.integer("the descriptor set", kMaxDescriptorSets - 1);
  tokens_.expect("BINDING");
  binding.binding = tokens_.integer("the binding", UINT16_MAX);
  while (!tokens_.at_end_of_statement()) {
    if (tokens_.accept("BASE_MIP_LEVEL")) {
      const uint32_t level = tokens_.integer("the mip level", kMaxLevel);
      for (Descriptor& descriptor : descriptors) descriptor.base_level = level;
      continue;
    }
    const size_t option = tokens_.choice({"OFFSET", "DESCRIPTOR_OFFSET", "DESCRIPTOR_RANGE"});
    for (Descriptor& descriptor : descriptors) {
      if (option == 0) descriptor.dynamic_offset = tokens_.integer("an offset for each buffer");
      if (option == 1) descriptor.offset = tokens_.integer("an offset for each buffer");
      if (option == 2)
        descriptor.range =
            tokens_.accept("-1") ? VK_WHOLE_SIZE : tokens_.integer("a range for each buffer");
    }
  }
  replace_or_add(pipeline.bindings, binding, [&](const Binding& old) {
    return old.set == binding.set && old.binding == binding.binding;
  });
}

void PipelineReader::read_vertex_data(DeclaredPipeline& declared) {
  const ResourceId resource = context_.look_up(context_.resources, "buffer");
  tokens_.expect("LOCATION");
  VertexAttribute attribute{
      .location = static_cast<uint32_t>(tokens_.integer("the location", kMaxLocation))};
  DataType type = test_[resource].type;
  while (!tokens_.at_end_of_statement()) {
    const size_t option = tokens_.choice({"RATE", "FORMAT", "OFFSET", "STRIDE"});
    if (option == 0)
      attribute.rate = static_cast<VkVertexInputRate>(tokens_.choice({"vertex", "instance"}));
    if (option == 1) type = types_.find(tokens_.word("a format"), false).type;
    if (option == 2) attribute.offset = tokens_.integer("the offset");
    if (option == 3) attribute.stride = tokens_.integer("the stride");
  }
  if (type.format == VK_FORMAT_UNDEFINED)
    tokens_.fail("no vertex format has the type of '{}': give a FORMAT", test_[resource].name);
  attribute.format = type.format;
  if (attribute.stride == 0) attribute.stride = type.stride;
  const size_t index = replace_or_add(
      declared.pipeline.attributes, attribute,
      [&](const VertexAttribute& old) { return old.location == attribute.location; });
  declared.vertex_buffers.resize(declared.pipeline.attributes.size());
  declared.vertex_buffers[index] = {resource};
}

void PipelineReader::check_stages(const DeclaredPipeline& declared) {
  const std::vector<ShaderStage>& stages = declared.pipeline.stages;
  const auto has = [&](isa::Stage stage) {
    return std::ranges::count(stages, stage, &ShaderStage::stage) != 0;
  };
  if (declared.is_compute && (stages.size() != 1 || !has(isa::Stage::kCompute))) {
    tokens_.fail("compute pipeline '{}' needs a compute shader, and no other",
                 declared.pipeline.name);
  }
  if (!declared.is_compute && (!has(isa::Stage::kVertex) || has(isa::Stage::kCompute))) {
    tokens_.fail("graphics pipeline '{}' needs a vertex shader, and no compute shader",
                 declared.pipeline.name);
  }
}

}  // namespace

void read_pipeline(Context& context, const Types& types, bool derived) {
  PipelineReader(context, types).read(derived);
}

void size_attachments(Context& context, const Framebuffer& framebuffer) {
  const auto size = [&](const Attachment& attachment) {
    Resource& resource = context.test[attachment.resource];
    resource.shape.width = framebuffer.width << attachment.level;
    resource.shape.height = framebuffer.height << attachment.level;
    resource.size = 0;
    reserve_image(context.test, resource, context.tokens);
    if (resource.contents.size() > resource.size) resource.contents.resize(resource.size);
  };
  std::ranges::for_each(framebuffer.colours, size);
  std::ranges::for_each(framebuffer.resolves, size);
  if (framebuffer.depth_stencil) size({framebuffer.depth_stencil});
}

}  // namespace lockstep::harness::script::amber
