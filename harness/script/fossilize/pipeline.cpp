#include "harness/script/fossilize/pipeline.h"

#include <algorithm>
#include <set>

#include "harness/script/captures/state.h"
#include "harness/script/fossilize/objects.h"
#include "harness/script/shaders/interface.h"

namespace lockstep::harness::script::fossilize {
namespace {

namespace frontend = compiler::frontend;

constexpr uint32_t kFramebufferSize = 4;
// An array that may have a million descriptors gives the same code with so many.
constexpr uint32_t kLongestArray = 16;
constexpr uint32_t kLongestSizedArray = 1 << 16;
constexpr unsigned kMostLibraries = 16;
// VK_KHR_maintenance5 is newer than the headers.
constexpr auto kFlags2 = static_cast<VkStructureType>(1000470005);

VkFormat format_of(const frontend::Varying& input) {
  return std::array{VK_FORMAT_R32G32B32A32_UINT, VK_FORMAT_R32G32B32A32_SINT,
                    VK_FORMAT_R32G32B32A32_SFLOAT}[static_cast<size_t>(input.type.kind)];
}

class Reader {
 public:
  Reader(const Archive& archive, const EntryName& name, const std::string& path)
      : archive_(archive), name_(name), test_{.path = path}, pipeline_{.name = name.hash} {}

  std::optional<Test> read() {
    bool is_library = false;
    read_object(archive_, name_, [&](Members& m) {
      uint64_t flags = 0;
      m.number("flags", flags);
      in_chain(m, kFlags2, [&](Members& link) { link.number("flags", flags); });
      is_library = (flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0;
      if (!is_library) read_part(m);
    });
    if (is_library) return std::nullopt;
    check_stages();
    if (is_robust(archive_)) test_.requirements.features.emplace_back("robustBufferAccess");
    for (const ShaderStage& stage : pipeline_.stages) {
      // A shader that the front end refuses may still be one for Mesa.
      if (auto reflection = reflect(test_, stage))
        reflections_.push_back(std::move(reflection).value());
    }
    add_bindings();
    // The command never runs. It says how many push constants there are.
    const Bytes push_constants(layout_.push_constant_bytes);
    if (pipeline_.is_compute()) {
      test_.commands.push_back({1, Dispatch{test_.add(pipeline_), push_constants}});
    } else {
      settle_state();
      add_framebuffer();
      test_.commands.push_back({1, Draw{test_.add(pipeline_), push_constants}});
    }
    return std::move(test_);
  }

 private:
  // A whole pipeline, or a library of one.
  void read_part(Members& m) {
    in_chain(m, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, [&](Members& link) {
      for (const std::string& hash : handles(link, "libraries")) {
        if (++libraries_ > kMostLibraries) invalid("its libraries link one another without end");
        read_object(archive_, {Kind::kGraphicsPipeline, hash},
                    [&](Members& library) { read_part(library); });
      }
    });
    read_layout(archive_, handle(m, "layout"), layout_);
    const auto add_stage = [&](Members& stage) {
      if (pipeline_.stages.size() == isa::kStageCount) invalid("it has too many stages");
      pipeline_.stages.push_back(read_stage(archive_, stage, test_));
    };
    if (name_.kind == Kind::kComputePipeline) return m.object("stage", add_stage);
    for_each(m, "stages", add_stage);
    read_targets(m);
    read_state(m);
  }

  void read_targets(Members& m) {
    uint32_t subpass = 0;
    m.number("subpass", subpass);
    if (const std::string pass = handle(m, "renderPass"); !pass.empty()) {
      targets_ = read_subpass(archive_, pass, subpass);
      return;
    }
    in_chain(m, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, [&](Members& link) {
      std::vector<uint64_t> formats;
      link.numbers("colorAttachmentFormats", formats, INT32_MAX);
      if (formats.size() > kMaxColours) unsupported("more than {} colour attachments", kMaxColours);
      if (!formats.empty()) targets_.colours.clear();
      for (const uint64_t format : formats)
        targets_.colours.push_back(static_cast<VkFormat>(format));
      link.number("viewMask", targets_.view_mask);
      for (const char* name : {"depthAttachmentFormat", "stencilAttachmentFormat"}) {
        bool is_attached = false;
        link.flag(name, is_attached);
        targets_.has_depth_or_stencil |= is_attached;
      }
    });
  }

  void read_state(Members& m) {
    FixedState& state = pipeline_.state;
    const auto part = [&](const char* name, const Members::Describe& describe) {
      if (m.has(name)) m.object(name, describe);
    };
    part("dynamicState", [&](Members& m) {
      std::vector<uint64_t> states;
      m.numbers("dynamicState", states, UINT32_MAX);
      dynamic_.insert(states.begin(), states.end());
    });
    part("vertexInputState", [&](Members& m) { read_vertex_input(m); });
    part("inputAssemblyState", [&](Members& m) {
      m.number("topology", state.topology, VK_PRIMITIVE_TOPOLOGY_PATCH_LIST);
    });
    part("tessellationState",
         [&](Members& m) { m.number("patchControlPoints", state.patch_control_points, 32); });
    part("rasterizationState", [&](Members& m) { describe_rasterization(m, state); });
    part("depthStencilState", [&](Members& m) { describe_depth_stencil(m, state); });
    part("multisampleState", [&](Members& m) {
      m.number("rasterizationSamples", pipeline_.framebuffer.samples, VK_SAMPLE_COUNT_64_BIT);
      m.flag("sampleShadingEnable", state.sample_shading);
      m.flag("alphaToCoverageEnable", state.alpha_to_coverage);
    });
    part("colorBlendState", [&](Members& m) {
      m.list("attachments", blends_, kMaxColours,
             [](Members& each, VkPipelineColorBlendAttachmentState& blend) {
               each.number("colorBlendOp", blend.colorBlendOp);
               if (blend.colorBlendOp > VK_BLEND_OP_MAX)
                 unsupported("VK_EXT_blend_operation_advanced");
               describe_blend(each, blend);
             });
    });
  }

  void read_vertex_input(Members& m) {
    std::map<uint32_t, VertexAttribute> bindings;
    for_each(m, "bindings", [&](Members& each) {
      uint32_t number = 0;
      each.number("binding", number);
      each.number("stride", bindings[number].stride);
      each.number("inputRate", bindings[number].rate, VK_VERTEX_INPUT_RATE_INSTANCE);
    });
    in_chain(m, VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT,
             [&](Members& link) {
               for_each(link, "vertexBindingDivisors", [&](Members& each) {
                 uint32_t number = 0;
                 each.number("binding", number);
                 each.number("divisor", bindings[number].divisor);
               });
             });
    m.list("attributes", pipeline_.attributes, compiler::kMaxVertexAttributes,
           [&](Members& each, VertexAttribute& attribute) {
             uint32_t number = 0;
             each.number("binding", number);
             attribute = bindings[number];
             each.number("location", attribute.location);
             each.number("offset", attribute.offset);
             each.number("format", attribute.format);
             require_known(attribute.format);
           });
  }

  static void require_known(VkFormat number) {
    const TexelFormat* format = find_format(number);
    if (format == nullptr || format->planes[0].channels.empty())
      unsupported("Lockstep lacks format {} for vertices and attachments",
                  static_cast<int>(number));
  }

  void check_stages() {
    std::vector<ShaderStage>& stages = pipeline_.stages;
    std::ranges::sort(stages, {}, [](const ShaderStage& stage) { return isa::rank(stage.stage); });
    const bool is_compute = name_.kind == Kind::kComputePipeline;
    if (stages.empty() ||
        stages[0].stage != (is_compute ? isa::Stage::kCompute : isa::Stage::kVertex) ||
        std::ranges::count(stages, isa::Stage::kCompute, &ShaderStage::stage) != is_compute ||
        std::ranges::adjacent_find(stages, {}, &ShaderStage::stage) != stages.end())
      invalid("no pipeline of its kind can have its stages");
  }

  void add_bindings() {
    for (auto [numbers, given] : layout_.bindings) {
      uint32_t longest = kLongestArray;
      for (const frontend::Reflection& reflection : reflections_) {
        for (const frontend::Binding& declared : reflection.bindings) {
          if (std::pair(declared.set, declared.binding) != numbers) continue;
          longest = std::max(longest, std::min(declared.count, kLongestSizedArray));
          if (given.type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT)
            given.type = descriptor_type(declared.kind);
        }
      }
      if (given.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
        given = {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1};
      // A shader that uses any other type is refused for its capabilities.
      if (given.type > VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT) continue;
      pipeline_.bindings.push_back({numbers.first, numbers.second, given.type,
                                    std::vector<Descriptor>(std::min(given.count, longest))});
    }
  }

  // What commands set gets the value that leaves out no code. State that no code depends on must
  // not ask features of a device.
  void settle_state() {
    FixedState& state = pipeline_.state;
    state.line_width = 1;
    state.depth_bias_clamp = 0;
    state.depth_bounds_test = VK_FALSE;
    state.patch_control_points = state.patch_control_points != 0 ? state.patch_control_points : 3;
    if (dynamic_.contains(VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE))
      state.rasterizer_discard = VK_FALSE;
    if (!std::has_single_bit(pipeline_.framebuffer.samples)) pipeline_.framebuffer.samples = 1;
    state.blends_differ = VK_TRUE;
    for (size_t i = 0; i < state.blends.size(); ++i) {
      state.blends[i] = i < blends_.size() ? blends_[i] : state.blend;
      if (dynamic_.contains(VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT))
        state.blends[i].colorWriteMask = 0xf;
    }
    if (!dynamic_.contains(VK_DYNAMIC_STATE_VERTEX_INPUT_EXT) || reflections_.empty() ||
        reflections_[0].stage != isa::Stage::kVertex)
      return;
    pipeline_.attributes.clear();
    for (const frontend::Varying& input : reflections_[0].inputs) {
      if (std::ranges::count(pipeline_.attributes, input.location, &VertexAttribute::location) == 0)
        pipeline_.attributes.push_back({input.location, format_of(input)});
    }
  }

  ResourceId add_image(VkFormat format) {
    require_known(format);
    const Framebuffer& framebuffer = pipeline_.framebuffer;
    const uint32_t layers = std::max<uint32_t>(std::bit_width(framebuffer.view_mask), 1);
    Resource image{
        .name = "attachment",
        .type = find_format(format)->data_type(),
        .shape = {layers > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D,
                  kFramebufferSize, kFramebufferSize, 1, layers, 1, framebuffer.samples}};
    image.size = image.regions().back().end();
    return test_.add(std::move(image));
  }

  // No code depends on the format of depth, and every chip has this one.
  void add_framebuffer() {
    constexpr VkFormat kDepth = VK_FORMAT_D32_SFLOAT_S8_UINT;
    Framebuffer& framebuffer = pipeline_.framebuffer;
    framebuffer.width = framebuffer.height = kFramebufferSize;
    framebuffer.view_mask = targets_.view_mask;
    for (uint32_t i = 0; i < targets_.colours.size(); ++i) {
      if (targets_.colours[i] != VK_FORMAT_UNDEFINED)
        framebuffer.colours.push_back({add_image(targets_.colours[i]), i});
    }
    for (uint32_t i = 0; i < targets_.inputs.size(); ++i) {
      const TexelFormat* format = find_format(targets_.inputs[i]);
      if (format == nullptr) continue;
      const bool is_colour = format->aspects() == VK_IMAGE_ASPECT_COLOR_BIT;
      framebuffer.inputs.push_back(
          {add_image(is_colour ? format->format : VK_FORMAT_D32_SFLOAT), i});
    }
    if (targets_.has_depth_or_stencil) framebuffer.depth_stencil = add_image(kDepth);
  }

  const Archive& archive_;
  const EntryName& name_;
  Test test_;
  Pipeline pipeline_;
  PipelineLayout layout_;
  Targets targets_;
  std::vector<VkPipelineColorBlendAttachmentState> blends_;
  std::set<uint64_t> dynamic_;
  std::vector<frontend::Reflection> reflections_;
  unsigned libraries_ = 0;
};

}  // namespace

std::vector<EntryName> pipelines_of(const Archive& archive) {
  std::vector<EntryName> names;
  for (const Kind kind :
       {Kind::kGraphicsPipeline, Kind::kComputePipeline, Kind::kRayTracingPipeline})
    std::ranges::move(archive.entries(kind), std::back_inserter(names));
  return names;
}

std::optional<Test> load_pipeline(const Archive& archive, const EntryName& name,
                                  const std::string& path) {
  if (name.kind == Kind::kRayTracingPipeline) unsupported("Lockstep does not run ray tracing");
  return Reader(archive, name, path).read();
}

}  // namespace lockstep::harness::script::fossilize
