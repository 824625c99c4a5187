// PIPELINE and DERIVE_PIPELINE.
#include <algorithm>
#include <bit>

#include "harness/script/amber.h"
#include "harness/script/vulkan_names.h"

namespace lockstep::harness::script {
namespace {

constexpr uint32_t kMaxLocation = 63;
constexpr uint32_t kMaxLevel = std::bit_width(kMaxImageExtent) - 1;

VkDescriptorType read_descriptor_type(Tokens& tokens) {
  // In Vulkan's order, which has the plain sampler before them.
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

}  // namespace

void AmberReader::read_pipeline(bool derived) {
  DeclaredPipeline declared;
  if (tokens_.peek() == "raytracing" || tokens_.peek() == "ray_tracing")
    tokens_.refuse("ray tracing");
  if (!derived) declared.is_compute = tokens_.choice({"graphics", "compute"}) == 1;
  const std::string_view name = tokens_.word("the pipeline's name");
  if (derived) {
    tokens_.expect("FROM");
    declared = look_up(pipelines_, "pipeline");
    declared.clear = {};
  }
  declared.pipeline.name = name;
  DeclaredPipeline& place = declare(pipelines_, name);
  tokens_.end_statement();
  while (tokens_.next_in_block("PIPELINE")) {
    read_pipeline_statement(declared);
    tokens_.end_statement();
  }
  check_stages(declared);
  size_attachments(declared.pipeline.framebuffer);
  place = std::move(declared);
}

void AmberReader::read_pipeline_statement(DeclaredPipeline& declared) {
  Pipeline& pipeline = declared.pipeline;
  if (tokens_.accept("ATTACH")) {
    read_attach(pipeline);
  } else if (tokens_.accept("BIND")) {
    read_bind(declared);
  } else if (tokens_.accept("VERTEX_DATA")) {
    read_vertex_data(declared);
  } else if (tokens_.accept("INDEX_DATA")) {
    declared.indices = look_up(resources_, "buffer");
  } else if (tokens_.accept("FRAMEBUFFER_SIZE")) {
    pipeline.framebuffer.width = tokens_.integer("the width", kMaxImageExtent);
    pipeline.framebuffer.height = tokens_.integer("the height", kMaxImageExtent);
    if (pipeline.framebuffer.width == 0 || pipeline.framebuffer.height == 0)
      tokens_.fail("the framebuffer is empty");
  } else if (tokens_.accept("VIEWPORT")) {
    read_viewport(pipeline.state.viewport);
  } else if (tokens_.accept("POLYGON_MODE")) {
    pipeline.state.polygon_mode = static_cast<VkPolygonMode>(tokens_.enumerator(kPolygonModes));
  } else if (tokens_.accept("PATCH_CONTROL_POINTS")) {
    pipeline.state.patch_control_points = tokens_.integer("the number of control points");
  } else if (tokens_.accept("DEPTH")) {
    read_depth(pipeline.state);
  } else if (tokens_.accept("STENCIL")) {
    read_stencil(pipeline.state);
  } else if (tokens_.accept("BLEND")) {
    read_blend(pipeline.state.blend);
  } else if (tokens_.accept("SUBGROUP")) {
    read_subgroup(pipeline);
  } else if (tokens_.accept("SHADER_OPTIMIZATION")) {
    // Only this pipeline gets the optimized module.
    const ShaderId original = look_up(shaders_, "shader");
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

void AmberReader::read_attach(Pipeline& pipeline) {
  ShaderStage stage{.shader = look_up(shaders_, "shader")};
  std::optional<isa::Stage> type = test_[stage.shader].stage;
  if (tokens_.accept("TYPE")) {
    if (tokens_.peek() == "geometry" || tokens_.peek().starts_with("tessellation")) {
      tokens_.refuse("geometry and tessellation shaders");
    }
    type = static_cast<isa::Stage>(tokens_.choice({"vertex", "fragment", "compute"}));
  }
  if (!type) tokens_.fail("a multi shader needs TYPE and ENTRY_POINT");
  stage.stage = *type;
  if (tokens_.accept("ENTRY_POINT")) stage.entry_point = tokens_.word("the entry point");
  while (tokens_.accept("SPECIALIZE")) {
    const uint32_t id = tokens_.integer("the constant's id");
    tokens_.expect("AS");
    const DataType constant_type = find_type(tokens_.word("a type"), false).type;
    replace_or_add(stage.specializations, read_specialization(tokens_, constant_type, id),
                   [&](const Specialization& old) { return old.id == id; });
  }
  replace_or_add(pipeline.stages, stage,
                 [&](const ShaderStage& old) { return old.stage == stage.stage; });
}

void AmberReader::read_subgroup(Pipeline& pipeline) {
  const ShaderId shader = look_up(shaders_, "shader");
  const auto stage = std::ranges::find(pipeline.stages, shader, &ShaderStage::shader);
  if (stage == pipeline.stages.end()) tokens_.fail("'{}' is not attached", test_[shader].name);
  const auto set_flag = [&](VkPipelineShaderStageCreateFlags flag) {
    stage->flags = read_switch() ? stage->flags | flag : stage->flags & ~flag;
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

void AmberReader::read_bind(DeclaredPipeline& declared) {
  if (tokens_.accept("ACCELERATION_STRUCTURE")) tokens_.refuse("ray tracing");
  const size_t kind = tokens_.choice({"BUFFER", "BUFFER_ARRAY", "SAMPLER", "SAMPLER_ARRAY"});
  const bool is_sampler = kind >= 2;
  const bool is_array = kind % 2 == 1;
  Binding binding{.type = VK_DESCRIPTOR_TYPE_SAMPLER};
  do {
    Descriptor& descriptor = binding.descriptors.emplace_back();
    if (is_sampler) descriptor.sampler = look_up(samplers_, "sampler");
    if (!is_sampler) descriptor.resource = look_up(resources_, "buffer");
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

void AmberReader::read_descriptors(Binding binding, Pipeline& pipeline) {
  std::vector<Descriptor>& descriptors = binding.descriptors;
  if (binding.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) {
    tokens_.expect("SAMPLER");
    const SamplerId sampler = look_up(samplers_, "sampler");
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

void AmberReader::read_vertex_data(DeclaredPipeline& declared) {
  const ResourceId resource = look_up(resources_, "buffer");
  tokens_.expect("LOCATION");
  VertexAttribute attribute{
      .location = static_cast<uint32_t>(tokens_.integer("the location", kMaxLocation))};
  DataType type = test_[resource].type;
  while (!tokens_.at_end_of_statement()) {
    const size_t option = tokens_.choice({"RATE", "FORMAT", "OFFSET", "STRIDE"});
    if (option == 0)
      attribute.rate = static_cast<VkVertexInputRate>(tokens_.choice({"vertex", "instance"}));
    if (option == 1) type = find_type(tokens_.word("a format"), false).type;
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

void AmberReader::read_depth(FixedState& state) {
  const auto named_real = [&](std::string_view name) {
    tokens_.expect(name);
    return static_cast<float>(tokens_.real("a number"));
  };
  while (tokens_.next_in_block("DEPTH")) {
    if (tokens_.accept("TEST")) {
      state.depth_test = read_switch();
    } else if (tokens_.accept("WRITE")) {
      state.depth_write = read_switch();
    } else if (tokens_.accept("CLAMP")) {
      state.depth_clamp = read_switch();
    } else if (tokens_.accept("COMPARE_OP")) {
      state.depth_compare = static_cast<VkCompareOp>(tokens_.enumerator(kCompareOps));
    } else if (tokens_.accept("BOUNDS")) {
      // As in Amber, this sets the bounds and leaves their test off.
      state.min_depth_bounds = named_real("min");
      state.max_depth_bounds = named_real("max");
    } else if (tokens_.accept("BIAS")) {
      state.depth_bias = VK_TRUE;
      state.depth_bias_constant = named_real("constant");
      state.depth_bias_clamp = named_real("clamp");
      state.depth_bias_slope = named_real("slope");
    } else {
      tokens_.unexpected("TEST, WRITE, COMPARE_OP, CLAMP, BOUNDS, BIAS or END");
    }
  }
}

void AmberReader::read_stencil(FixedState& state) {
  const size_t faces = tokens_.choice({"front", "back", "front_and_back"});
  const auto set = [&]<class Member>(Member VkStencilOpState::* member, uint32_t value) {
    if (faces != 1) state.front.*member = static_cast<Member>(value);
    if (faces != 0) state.back.*member = static_cast<Member>(value);
  };
  while (tokens_.next_in_block("STENCIL")) {
    if (tokens_.accept("TEST")) {
      state.stencil_test = read_switch();
    } else if (tokens_.accept("FAIL_OP")) {
      set(&VkStencilOpState::failOp, tokens_.enumerator(kStencilOps));
    } else if (tokens_.accept("PASS_OP")) {
      set(&VkStencilOpState::passOp, tokens_.enumerator(kStencilOps));
    } else if (tokens_.accept("DEPTH_FAIL_OP")) {
      set(&VkStencilOpState::depthFailOp, tokens_.enumerator(kStencilOps));
    } else if (tokens_.accept("COMPARE_OP")) {
      set(&VkStencilOpState::compareOp, tokens_.enumerator(kCompareOps));
    } else if (tokens_.accept("COMPARE_MASK")) {
      set(&VkStencilOpState::compareMask, tokens_.integer("the mask"));
    } else if (tokens_.accept("WRITE_MASK")) {
      set(&VkStencilOpState::writeMask, tokens_.integer("the mask"));
    } else if (tokens_.accept("REFERENCE")) {
      set(&VkStencilOpState::reference, tokens_.integer("the reference"));
    } else {
      tokens_.unexpected("a stencil option, such as TEST or PASS_OP, or END");
    }
  }
}

void AmberReader::read_blend(VkPipelineColorBlendAttachmentState& blend) {
  VkBlendFactor* const factors[] = {&blend.srcColorBlendFactor, &blend.dstColorBlendFactor,
                                    &blend.srcAlphaBlendFactor, &blend.dstAlphaBlendFactor};
  blend.blendEnable = VK_TRUE;
  while (tokens_.next_in_block("BLEND")) {
    if (tokens_.accept("COLOR_OP")) {
      blend.colorBlendOp = read_blend_op(tokens_);
    } else if (tokens_.accept("ALPHA_OP")) {
      blend.alphaBlendOp = read_blend_op(tokens_);
    } else {
      const size_t which = tokens_.choice(
          {"SRC_COLOR_FACTOR", "DST_COLOR_FACTOR", "SRC_ALPHA_FACTOR", "DST_ALPHA_FACTOR"});
      *factors[which] = static_cast<VkBlendFactor>(tokens_.enumerator(kBlendFactors));
    }
  }
}

void AmberReader::read_viewport(VkViewport& viewport) {
  viewport = {.maxDepth = 1};
  viewport.x = tokens_.real("the viewport's x");
  viewport.y = tokens_.real("the viewport's y");
  tokens_.expect("SIZE");
  viewport.width = tokens_.real("the viewport's width");
  viewport.height = tokens_.real("the viewport's height");
  if (!(viewport.width > 0)) tokens_.fail("the viewport's width must be above zero");
  while (!tokens_.at_end_of_statement()) {
    float& depth =
        tokens_.choice({"MIN_DEPTH", "MAX_DEPTH"}) == 0 ? viewport.minDepth : viewport.maxDepth;
    depth = tokens_.real("a depth");
  }
}

void AmberReader::check_stages(const DeclaredPipeline& declared) {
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

// A buffer takes its size from the framebuffer that it is attached to.
void AmberReader::size_attachments(const Framebuffer& framebuffer) {
  const auto size = [&](const Attachment& attachment) {
    Resource& resource = test_[attachment.resource];
    resource.shape.width = framebuffer.width << attachment.level;
    resource.shape.height = framebuffer.height << attachment.level;
    resource.size = 0;
    reserve_image(test_, resource, tokens_);
    if (resource.contents.size() > resource.size) resource.contents.resize(resource.size);
  };
  std::ranges::for_each(framebuffer.colours, size);
  std::ranges::for_each(framebuffer.resolves, size);
  if (framebuffer.depth_stencil) size({framebuffer.depth_stencil});
}

}  // namespace lockstep::harness::script
