// Follows variance through a test: from each shader's operations into what it writes, and from
// there into whatever is later computed from that.
#include "harness/runner/plan.h"

#include <algorithm>
#include <bit>
#include <set>

#include "harness/script/interface.h"
#include "harness/script/spirv.h"

namespace lockstep::harness::runner {
namespace {

namespace frontend = compiler::frontend;
using script::ResourceId;

constexpr uint32_t kInexact = frontend::kRounding | frontend::kApproximation |
                              frontend::kTrigonometry | frontend::kRelaxedPrecision |
                              frontend::kFiltering | frontend::kDerivatives |
                              frontend::kInterpolation;
constexpr uint32_t kUnordered = frontend::kSubgroupLayout | frontend::kAtomicOrder;
constexpr uint8_t kAllChannels = 0xf;

bool draws_triangles(const script::FixedState& state) {
  const bool is_triangles = (state.topology >= VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST &&
                             state.topology <= VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN) ||
                            state.topology >= VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY;
  return is_triangles && state.polygon_mode == VK_POLYGON_MODE_FILL;
}

// Reading a normalized channel rounds, and devices follow sRGB's curve only roughly.
uint32_t decoding_variance(VkFormat format) {
  const script::TexelFormat* texels = script::find_format(format);
  if (texels == nullptr) return 0;
  uint32_t variance = 0;
  for (const script::Field& channel : texels->planes[0].channels) {
    if (channel.is_normalized()) variance |= frontend::kRounding;
    if (channel.numeric == isa::Numeric::kSrgb) variance |= frontend::kFiltering;
  }
  return variance;
}

class Planner {
 public:
  explicit Planner(const script::Test& test)
      : test_(test), plan_(test.resources.size()), reflections_(test.pipelines.size()) {}

  ComparisonPlan run() {
    for (uint32_t i = 0; i < test_.pipelines.size(); ++i) note_uses(script::PipelineId(i));
    follow_commands(test_.commands);
    for (uint32_t i = 0; i < plan_.size(); ++i) settle(test_.resources[i], plan_[i]);
    return std::move(plan_);
  }

 private:
  using Stages = std::array<std::optional<frontend::Reflection>, 3>;  // By isa::Stage.

  template <class Visit>
  void for_each_bound(const script::Pipeline& pipeline, const frontend::Binding& declared,
                      Visit visit) const {
    for (const script::Binding& binding : pipeline.bindings) {
      if (binding.set != declared.set || binding.binding != declared.binding) continue;
      for (const script::Descriptor& descriptor : binding.descriptors) {
        if (descriptor.resource) visit(descriptor);
      }
    }
  }

  void note_uses(script::PipelineId id) {
    const script::Pipeline& pipeline = test_[id];
    for (const script::Binding& binding : pipeline.bindings) {
      for (const script::Descriptor& descriptor : binding.descriptors) {
        if (binding.is_image() || binding.type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER)
          plan_[descriptor.resource.index].is_image = true;
      }
    }
    for (const script::ShaderStage& stage : pipeline.stages) {
      auto reflection = reflect(test_, stage);
      if (!reflection) {
        assume_the_worst(pipeline);
        continue;
      }
      for (const frontend::Binding& declared : reflection->bindings) {
        if (declared.kind != frontend::DescriptorKind::kStorageBuffer || !declared.usage.written)
          continue;
        for_each_bound(pipeline, declared, [&](const script::Descriptor& descriptor) {
          plan_[descriptor.resource.index].blocks.push_back(
              {declared.layout, descriptor.offset + descriptor.dynamic_offset});
        });
      }
      reflections_[id.index][static_cast<size_t>(stage.stage)] = std::move(reflection).value();
    }
  }

  // Only references run a shader that the front end refuses. Its floats get the usual tolerance.
  void assume_the_worst(const script::Pipeline& pipeline) {
    for (const script::Binding& binding : pipeline.bindings) {
      for (const script::Descriptor& descriptor : binding.descriptors) {
        if (binding.is_writable()) write(descriptor.resource, frontend::kApproximation);
      }
    }
  }

  void write(ResourceId id, uint32_t variance) {
    plan_[id.index].is_written = true;
    plan_[id.index].variance |= variance;
  }

  uint32_t variance_of(const frontend::Usage& usage, const frontend::Reflection& shader,
                       const script::Pipeline& pipeline, uint32_t inputs) const {
    uint32_t inherited = usage.from_inputs ? inputs : 0;
    for (const uint32_t source : usage.source_bindings) {
      for_each_bound(pipeline, shader.bindings[source], [&](const script::Descriptor& descriptor) {
        inherited |= plan_[descriptor.resource.index].variance |
                     decoding_variance(test_[descriptor.resource].type.format);
      });
    }
    // Where a pixel differs is lost once a shader has read it.
    if ((inherited & kEdges) != 0) inherited |= frontend::kInexactDecision;
    return usage.variance | inherited;
  }

  void follow_stores(const frontend::Reflection& shader, const script::Pipeline& pipeline,
                     uint32_t inputs, uint32_t coverage) {
    for (const frontend::Binding& declared : shader.bindings) {
      if (!declared.usage.written) continue;
      const uint32_t variance = variance_of(declared.usage, shader, pipeline, inputs) | coverage;
      for_each_bound(pipeline, declared, [&](const script::Descriptor& descriptor) {
        write(descriptor.resource, variance);
      });
    }
    if (!shader.device_address.written) return;
    for (const ResourceId id : addressed_)
      write(id, variance_of(shader.device_address, shader, pipeline, inputs));
  }

  uint64_t causes_known() const {
    uint64_t count = addressed_.size();
    for (const ResourcePlan& resource : plan_)
      count += resource.is_written + std::popcount(resource.variance);
    return count;
  }

  // Variance goes round a REPEAT until it has reached all that it can.
  void follow_commands(std::span<const script::Command> commands) {
    for (size_t i = 0; i < commands.size(); ++i) {
      std::visit([&](const auto& action) { follow(action); }, commands[i].action);
      const auto* repeat = std::get_if<script::Repeat>(&commands[i].action);
      if (repeat == nullptr) continue;
      uint64_t before = 0;
      do {
        before = causes_known();
        follow_commands(commands.subspan(i + 1, repeat->length));
      } while (causes_known() != before);
    }
  }

  void follow(const script::Dispatch& dispatch) {
    const auto& shader =
        reflections_[dispatch.pipeline.index][static_cast<size_t>(isa::Stage::kCompute)];
    if (shader) follow_stores(*shader, test_[dispatch.pipeline], 0, 0);
  }

  void follow(const script::Draw& draw) {
    const script::Pipeline& pipeline = test_[draw.pipeline];
    const auto& [vertex, fragment, compute] = reflections_[draw.pipeline.index];
    uint32_t attributes = 0;
    for (const script::VertexBuffer& buffer : draw.vertex_buffers)
      attributes |= plan_[buffer.resource.index].variance;
    for (const script::VertexAttribute& attribute : pipeline.attributes)
      attributes |= decoding_variance(attribute.format);
    uint32_t varyings = 0;
    uint32_t position = 0;
    if (vertex) {
      follow_stores(*vertex, pipeline, attributes, 0);
      position = variance_of(vertex->coverage, *vertex, pipeline, attributes);
      for (const frontend::Varying& output : vertex->outputs)
        varyings |= variance_of(output.usage, *vertex, pipeline, attributes);
    }
    uint32_t coverage = position & ~kInexact;
    if (!draw.is_rectangle || position != 0 || !pipeline.framebuffer.resolves.empty())
      coverage |= kEdges;
    if (!draws_triangles(pipeline.state)) coverage |= kEdges | kLines;
    uint32_t fragment_depth = 0;
    if (fragment) {
      fragment_depth = variance_of(fragment->coverage, *fragment, pipeline, varyings);
      coverage |= fragment_depth & ~kInexact;
      follow_stores(*fragment, pipeline, varyings,
                    (coverage & kEdges) != 0 ? coverage | frontend::kInexactDecision : coverage);
    }
    follow_colours(pipeline, fragment, varyings, coverage);
    if (const ResourceId depth = pipeline.framebuffer.depth_stencil) {
      plan_[depth.index].is_image = true;
      const bool is_biased =
          pipeline.state.depth_bias != VK_FALSE && pipeline.state.depth_bias_constant != 0;
      write(depth, coverage | position | fragment_depth | frontend::kInterpolation |
                       (is_biased ? kDepthBias : 0U));
    }
  }

  bool sees_helpers(const script::Pipeline& pipeline) const {
    return std::ranges::any_of(pipeline.stages, [&](const script::ShaderStage& stage) {
      return script::declares_built_in(test_[stage.shader].spirv, spv::BuiltInHelperInvocation);
    });
  }

  void follow_colours(const script::Pipeline& pipeline,
                      const std::optional<frontend::Reflection>& fragment, uint32_t varyings,
                      uint32_t coverage) {
    const script::Framebuffer& framebuffer = pipeline.framebuffer;
    for (size_t i = 0; i < framebuffer.colours.size(); ++i) {
      uint32_t variance =
          coverage | (pipeline.state.blend.blendEnable != VK_FALSE ? kBlending : 0U);
      // A stage that could not be reflected may write any channel.
      uint8_t given = !fragment && pipeline.stages.size() > 1 ? kAllChannels : 0;
      for (const frontend::Varying& output :
           fragment ? std::span(fragment->outputs) : std::span<const frontend::Varying>()) {
        if (output.location != framebuffer.colours[i].location || !output.usage.written) continue;
        variance |= variance_of(output.usage, *fragment, pipeline, varyings);
        if ((output.usage.variance & frontend::kDerivatives) != 0 && sees_helpers(pipeline))
          variance |= kHelpers;
        given |= output.components_written;
      }
      const uint8_t stored =
          pipeline.state.rasterizer_discard != VK_FALSE ? 0 : pipeline.state.blend.colorWriteMask;
      const auto draw_to = [&](ResourceId id, uint32_t more) {
        write(id, variance | more);
        plan_[id.index].is_image = true;
        plan_[id.index].undefined_channels |= stored & ~given;
      };
      draw_to(framebuffer.colours[i].resource, 0);
      if (i < framebuffer.resolves.size()) draw_to(framebuffer.resolves[i].resource, kBlending);
    }
  }

  void follow(const script::Clear& clear) {
    const auto clear_one = [&](ResourceId id) {
      write(id, 0);
      plan_[id.index].is_image = true;
    };
    for (const script::Attachment& colour : clear.framebuffer.colours) clear_one(colour.resource);
    for (const script::Attachment& resolve : clear.framebuffer.resolves)
      clear_one(resolve.resource);
    if (clear.framebuffer.depth_stencil) clear_one(clear.framebuffer.depth_stencil);
  }

  void follow(const script::Copy& copy) {
    const ResourcePlan& from = plan_[copy.from.index];
    ResourcePlan& to = plan_[copy.to.index];
    to.is_written |= from.is_written;
    to.is_image |= from.is_image;
    to.variance |= from.variance;
    to.undefined_channels |= from.undefined_channels;
    if (to.blocks.empty()) to.blocks = from.blocks;
  }

  void follow(const script::WriteAddress& write) {
    addressed_.insert(write.pointee);
    plan_[write.resource.index].exemption = "holds device addresses";
  }

  template <class Action>
  void follow(const Action&) {}

  void settle(const script::Resource& resource, ResourcePlan& plan) const {
    if ((plan.variance & kUnordered) != 0) {
      plan.exemption = (plan.variance & frontend::kSubgroupLayout) != 0
                           ? "depends on subgroup size"
                           : "depends on the order of atomics";
    }
    if (resource.shape.samples > 1) plan.exemption = "is multisampled";
    if (plan.undefined_channels == kAllChannels)
      plan.exemption = "is drawn to by a shader that gives it no value";
    bool is_ignored = false;
    for (const script::ComparisonRule& rule : test_.rules) {
      if (!rule.covers(resource)) continue;
      plan.tolerance = rule.tolerance;
      is_ignored = !rule.tolerance;
    }
    if (is_ignored) plan.exemption = "is ignored by a rule";
  }

  const script::Test& test_;
  ComparisonPlan plan_;
  std::vector<Stages> reflections_;  // By pipeline.
  std::set<ResourceId> addressed_;
};

}  // namespace

ComparisonPlan plan_comparison(const script::Test& test) { return Planner(test).run(); }

}  // namespace lockstep::harness::runner
