#include "harness/script/check.h"

#include <algorithm>

#include "compiler/frontend/reflect.h"
#include "harness/script/shaders/interface.h"
#include "support/error.h"

namespace lockstep::harness::script {
namespace {

namespace frontend = compiler::frontend;

class Checker {
 public:
  explicit Checker(const Test& test) : test_(test), checked_(test.pipelines.size()) {}

  void operator()(const Dispatch& dispatch) { check_pipeline(dispatch.pipeline); }

  void operator()(const Draw& draw) {
    check_pipeline(draw.pipeline);
    const Pipeline& pipeline = test_[draw.pipeline];
    if (draw.indices) {
      const Resource& indices = test_[draw.indices];
      if (indices.type.fields.size() != 1 || indices.type.fields[0].is_float() ||
          indices.type.stride > 4) {
        invalid("the indices in '{}' must be integers of 8, 16 or 32 bits", indices.name);
      }
      check_range(draw.indices, 0, uint64_t{draw.count} * indices.type.stride);
    }
    for (size_t i = 0; i < pipeline.attributes.size(); ++i) {
      const VertexAttribute& attribute = pipeline.attributes[i];
      const bool per_instance = attribute.rate == VK_VERTEX_INPUT_RATE_INSTANCE;
      if (draw.count == 0 || draw.instance_count == 0 || (draw.indices && !per_instance)) continue;
      const uint32_t steps =
          attribute.divisor != 0 ? (draw.instance_count - 1) / attribute.divisor : 0;
      const uint64_t last = per_instance ? uint64_t{draw.first_instance} + steps
                                         : uint64_t{draw.first_vertex} + draw.count - 1;
      check_range(draw.vertex_buffers[i].resource,
                  draw.vertex_buffers[i].offset + attribute.offset + last * attribute.stride,
                  find_format(attribute.format)->planes[0].texel_bytes);
    }
  }

  void operator()(const Clear& clear) { check_framebuffer(clear.framebuffer); }
  void operator()(const Write&) {}
  void operator()(const Repeat&) {}
  void operator()(const WriteAddress& write) {
    check_range(write.resource, write.offset, sizeof(uint64_t));
  }
  void operator()(const Copy& copy) { check_range(copy.to, 0, test_[copy.from].size); }

  void operator()(const ExpectValues& expect) {
    check_range(expect.resource, expect.offset, bytes_covered(expect.type, expect.values.size()));
  }

  void operator()(const ExpectColour& expect) {
    const Resource& image = check_image(expect.resource, 0);
    const uint64_t right =
        uint64_t{static_cast<uint32_t>(expect.area.offset.x)} + expect.area.extent.width;
    const uint64_t bottom =
        uint64_t{static_cast<uint32_t>(expect.area.offset.y)} + expect.area.extent.height;
    if (right > image.shape.width || bottom > image.shape.height) {
      invalid("the area ends at ({}, {}), outside the {}x{} pixels of '{}'", right, bottom,
              image.shape.width, image.shape.height, image.name);
    }
    if (image.shape.samples > 1) invalid("'{}' is multisampled: resolve it to read it", image.name);
  }

  void operator()(const ExpectAlike& expect) {
    if (test_[expect.first].size != test_[expect.second].size) {
      invalid("'{}' and '{}' differ in size", test_[expect.first].name, test_[expect.second].name);
    }
  }

 private:
  void check_range(ResourceId id, uint64_t offset, uint64_t bytes) const {
    if (offset + bytes <= test_[id].size) return;
    invalid("this reaches byte {} of '{}', which has {}", offset + bytes, test_[id].name,
            test_[id].size);
  }

  const Resource& check_image(ResourceId id, uint32_t level) const {
    const Resource& image = test_[id];
    const std::vector<ImageRegion> regions = image.regions();
    if (regions.empty())
      invalid("'{}' is used as an image, so it needs a format and a size", image.name);
    if (level >= image.shape.levels) invalid("'{}' has no mip level {}", image.name, level);
    check_range(id, regions.back().offset,
                regions.back().texels * regions.back().plane->texel_bytes);
    return image;
  }

  void check_framebuffer(const Framebuffer& framebuffer) const {
    const uint32_t layers =
        std::max<uint32_t>(framebuffer.layers, std::bit_width(framebuffer.view_mask));
    const auto check = [&](const Attachment& attachment, bool is_colour, uint32_t samples) {
      const Resource& image = check_image(attachment.resource, attachment.level);
      const VkExtent3D extent = image.shape.extent(attachment.level);
      if (extent.width < framebuffer.width || extent.height < framebuffer.height) {
        invalid("'{}' is attached to framebuffers of different sizes", image.name);
      }
      if ((find_format(image.type.format)->aspects() == VK_IMAGE_ASPECT_COLOR_BIT) != is_colour) {
        invalid("'{}' needs a {} format", image.name, is_colour ? "colour" : "depth or stencil");
      }
      if (image.shape.samples != samples)
        invalid("'{}' needs SAMPLES {} to be attached here", image.name, samples);
      if (image.shape.view_type != VK_IMAGE_VIEW_TYPE_2D && layers == 1)
        invalid("'{}' needs DIM_2D to be attached", image.name);
      if (image.shape.layers < layers) invalid("'{}' needs {} layers", image.name, layers);
    };
    const uint32_t samples = test_.samples_of(framebuffer);
    for (const Attachment& colour : framebuffer.colours) check(colour, true, samples);
    for (const Attachment& resolve : framebuffer.resolves) check(resolve, true, 1);
    if (framebuffer.depth_stencil) check({framebuffer.depth_stencil}, false, samples);
    if (framebuffer.resolves.size() > (samples > 1 ? framebuffer.colours.size() : 0)) {
      invalid("each resolve target needs a multisampled colour attachment");
    }
  }

  void check_descriptor(const Binding& binding, const Descriptor& descriptor) const {
    if (!descriptor.resource) return;
    if (binding.is_image()) {
      check_image(descriptor.resource, descriptor.base_level);
      return;
    }
    const bool is_whole = descriptor.range == VK_WHOLE_SIZE;
    check_range(descriptor.resource, descriptor.offset + descriptor.dynamic_offset,
                is_whole ? 1 : descriptor.range);
    const bool is_texels = binding.type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ||
                           binding.type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
    if (is_texels && test_[descriptor.resource].type.format == VK_FORMAT_UNDEFINED) {
      invalid("'{}' is a texel buffer, so it needs a format", test_[descriptor.resource].name);
    }
  }

  void check_entry_point(const ShaderStage& stage) const {
    const Shader& shader = test_[stage.shader];
    const frontend::ModuleInfo module = frontend::describe_module(shader.spirv).value();
    for (const frontend::EntryPointInfo& entry : module.entry_points) {
      if (entry.stage == stage.stage && entry.name == stage.entry_point) return;
    }
    invalid("shader '{}' has no {} entry point named '{}'", shader.name, isa::name(stage.stage),
            stage.entry_point);
  }

  void check_pipeline(PipelineId id) {
    if (checked_[id.index]) return;
    checked_[id.index] = true;
    const Pipeline& pipeline = test_[id];
    for (const ShaderStage& stage : pipeline.stages) check_entry_point(stage);
    for (const Binding& binding : pipeline.bindings) {
      for (const Descriptor& descriptor : binding.descriptors)
        check_descriptor(binding, descriptor);
    }
    check_bindings(test_, pipeline);
    if (!pipeline.is_compute()) check_framebuffer(pipeline.framebuffer);
  }

  const Test& test_;
  std::vector<bool> checked_;
};

}  // namespace

void check_test(const Test& test) {
  Checker checker(test);
  for (const Command& command : test.commands) {
    try {
      std::visit(checker, command.action);
    } catch (const Error& error) {
      throw Error(error.kind(), fmt::format("{}:{}: {}", test.path, command.line, error.what()));
    }
  }
}

}  // namespace lockstep::harness::script
