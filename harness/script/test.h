// One description of a test, whichever language it was written in.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "harness/script/data_type.h"
#include "isa/common/target.h"
#include "support/id.h"

namespace lockstep::harness::script {

using Bytes = std::vector<uint8_t>;
using ShaderId = Id<struct Shader>;
using ResourceId = Id<struct Resource>;
using SamplerId = Id<struct Sampler>;
using PipelineId = Id<struct Pipeline>;

inline constexpr uint64_t kMaxResourceBytes = uint64_t{256} << 20;
inline constexpr uint64_t kMaxTestBytes = uint64_t{512} << 20;
inline constexpr uint32_t kMaxImageExtent = 16384;
inline constexpr uint32_t kMaxRepeats = 1'000'000;
inline constexpr uint32_t kMaxPushConstantBytes = 4096;
inline constexpr uint32_t kMaxDescriptorSets = 32;
inline constexpr uint32_t kMaxColours = 8;
inline constexpr uint32_t kCubeFaces = 6;

enum class Language : uint8_t { kGlsl, kSpirvAssembly, kSpirvBinary, kHlsl };

struct Shader {
  std::string name;
  std::optional<isa::Stage> stage;  // None for a module of several stages.
  Language language = Language::kGlsl;
  std::string source;
  std::string file;  // Where the source stands. The module's lines count from this file's start.
  uint32_t first_line = 1;
  std::optional<unsigned> spirv_minor;
  std::vector<std::string> optimizations;  // Flags of spirv-opt.

  bool is_bare = false;  // No script binds its resources.

  std::vector<uint32_t> spirv;  // From compile_shaders.

  // The module's lines are lines of `source`.
  bool has_source_lines() const {
    return language == Language::kGlsl || language == Language::kHlsl;
  }
  // "file:line", which a #line directive may make those of another file.
  std::string name_line(uint32_t line) const;
};

struct ImageShape {
  VkImageViewType view_type = VK_IMAGE_VIEW_TYPE_2D;
  uint32_t width = 0;  // Zero for what is only a buffer.
  uint32_t height = 1;
  uint32_t depth = 1;
  uint32_t layers = 1;  // Each face of a cube counts.
  uint32_t levels = 1;
  uint32_t samples = 1;

  VkExtent3D extent(uint32_t level) const;
  uint64_t texels(uint32_t level) const;
};

// One plane of one mip level, with all its layers, as it lies in a resource's bytes.
struct ImageRegion {
  const Plane* plane = nullptr;
  uint32_t level = 0;
  uint64_t offset = 0;
  uint64_t texels = 0;  // Or compressed blocks.

  uint64_t end() const { return offset + texels * plane->texel_bytes; }
};

// A buffer, an image, or one thing used as both.
struct Resource {
  std::string name;
  DataType type;  // Without fields if the script does not say.
  uint64_t size = 0;
  Bytes contents;  // The first bytes. The rest start as zero.
  ImageShape shape;

  // Empty unless the resource has a texel format and a width.
  std::vector<ImageRegion> regions() const;
};

struct Sampler {
  std::string name;
  VkSamplerCreateInfo info{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .maxLod = 1};
  VkSamplerReductionMode reduction = VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE;
  std::array<uint32_t, 4> border_colour{};

  bool has_custom_border() const { return info.borderColor >= VK_BORDER_COLOR_FLOAT_CUSTOM_EXT; }
};

struct Descriptor {
  ResourceId resource;
  SamplerId sampler;
  uint64_t offset = 0;
  uint64_t range = VK_WHOLE_SIZE;
  uint32_t dynamic_offset = 0;
  uint32_t base_level = 0;
  std::array<VkComponentSwizzle, 4> swizzles{};

  bool operator==(const Descriptor&) const = default;
};

struct Binding {
  uint32_t set = 0;
  uint32_t binding = 0;
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  std::vector<Descriptor> descriptors;

  bool operator==(const Binding&) const = default;
  // Only its type and count are given, as in a pipeline that is built and never run.
  bool is_empty() const { return !descriptors[0].resource && !descriptors[0].sampler; }
  bool is_image() const;
  bool is_writable() const;
};

struct Specialization {
  uint32_t id = 0;
  uint32_t bytes = 4;
  uint64_t bits = 0;

  bool operator==(const Specialization&) const = default;
};

inline constexpr uint32_t kSmallestSubgroup = ~uint32_t{0};
inline constexpr uint32_t kLargestSubgroup = kSmallestSubgroup - 1;

struct ShaderStage {
  ShaderId shader;
  isa::Stage stage = isa::Stage::kCompute;
  std::string entry_point = "main";
  std::vector<Specialization> specializations;
  VkPipelineShaderStageCreateFlags flags = 0;
  uint32_t subgroup_size = 0;  // Zero leaves it to the device.

  bool operator==(const ShaderStage&) const = default;
};

struct Attachment {
  ResourceId resource;
  uint32_t location = 0;
  uint32_t level = 0;
  VkColorComponentFlags write_mask = 0xf;  // It narrows the pipeline's.

  bool operator==(const Attachment&) const = default;
};

struct Framebuffer {
  uint32_t width = 250;
  uint32_t height = 250;
  std::vector<Attachment> colours;
  std::vector<Attachment> resolves;  // One for each multisampled colour, in order.
  ResourceId depth_stencil;
  std::vector<Attachment> inputs;  // A location is the index that the shader gives.
  uint32_t layers = 1;
  uint32_t view_mask = 0;
  uint32_t samples = 1;  // If nothing is attached.

  bool operator==(const Framebuffer&) const = default;
};

// Each attribute has a vertex buffer binding of its own.
struct VertexAttribute {
  uint32_t location = 0;
  VkFormat format = VK_FORMAT_UNDEFINED;
  uint32_t offset = 0;
  uint32_t stride = 0;
  VkVertexInputRate rate = VK_VERTEX_INPUT_RATE_VERTEX;
  uint32_t divisor = 1;

  bool operator==(const VertexAttribute&) const = default;
};

// Every member is four bytes, which lets scripts set them by name through one table.
struct FixedState {
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP;
  VkBool32 primitive_restart = VK_FALSE;
  uint32_t patch_control_points = 3;
  VkViewport viewport{};  // With no width, the whole framebuffer.
  VkBool32 depth_clamp = VK_FALSE;
  VkBool32 rasterizer_discard = VK_FALSE;
  VkPolygonMode polygon_mode = VK_POLYGON_MODE_FILL;
  VkCullModeFlags cull_mode = VK_CULL_MODE_NONE;
  VkFrontFace front_face = VK_FRONT_FACE_COUNTER_CLOCKWISE;
  VkBool32 depth_bias = VK_FALSE;
  float depth_bias_constant = 0;
  float depth_bias_clamp = 0;
  float depth_bias_slope = 0;
  float line_width = 1;
  VkBool32 depth_test = VK_FALSE;
  VkBool32 depth_write = VK_FALSE;
  VkCompareOp depth_compare = VK_COMPARE_OP_ALWAYS;
  VkBool32 depth_bounds_test = VK_FALSE;
  float min_depth_bounds = 0;
  float max_depth_bounds = 0;
  VkBool32 stencil_test = VK_FALSE;
  VkStencilOpState front{.compareOp = VK_COMPARE_OP_ALWAYS, .compareMask = ~0U, .writeMask = ~0U};
  VkStencilOpState back = front;
  VkBool32 logic_op_enable = VK_FALSE;
  VkLogicOp logic_op = VK_LOGIC_OP_CLEAR;
  VkPipelineColorBlendAttachmentState blend{.srcColorBlendFactor = VK_BLEND_FACTOR_ONE,
                                            .srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE,
                                            .colorWriteMask = 0xf};

  // Only captures set the rest.
  VkBool32 blends_differ = VK_FALSE;  // Then `blends` takes the place of `blend`.
  std::array<VkPipelineColorBlendAttachmentState, kMaxColours> blends{};
  std::array<float, 4> blend_constants{};
  VkBool32 has_scissor = VK_FALSE;
  VkRect2D scissor{};
  VkBool32 depth_from_minus_one = VK_FALSE;
  VkBool32 inverts_depth_clip = VK_FALSE;  // Otherwise depth is clipped unless it is clamped.
  VkProvokingVertexModeEXT provoking_vertex = VK_PROVOKING_VERTEX_MODE_FIRST_VERTEX_EXT;
  VkLineRasterizationModeEXT line_mode = VK_LINE_RASTERIZATION_MODE_DEFAULT_EXT;
  VkSampleMask sample_mask = ~0U;
  VkBool32 sample_shading = VK_FALSE;
  VkBool32 alpha_to_coverage = VK_FALSE;
  VkBool32 alpha_to_one = VK_FALSE;

  bool operator==(const FixedState& other) const;
  const VkPipelineColorBlendAttachmentState& blend_at(uint32_t location) const {
    return blends_differ != VK_FALSE ? blends.at(location) : blend;
  }
};

// All the state of a draw or dispatch: a script's pipeline becomes one for each way it is run.
struct Pipeline {
  std::string name;
  std::vector<ShaderStage> stages;
  std::vector<Binding> bindings;
  Framebuffer framebuffer;
  std::vector<VertexAttribute> attributes;
  FixedState state;
  // Set if it differs from that pipeline only in its descriptors. The two then share their code,
  // and findings and overrides name the other.
  PipelineId variant_of;

  bool operator==(const Pipeline&) const = default;
  bool is_compute() const { return stages.front().stage == isa::Stage::kCompute; }
};

// The place, among push constants, of the device address of a byte of `pointee`.
struct PushedAddress {
  uint32_t offset = 0;
  ResourceId pointee;
  uint64_t pointee_offset = 0;
};

struct Dispatch {
  PipelineId pipeline;
  Bytes push_constants;
  std::array<uint32_t, 3> groups{1, 1, 1};
  std::array<uint32_t, 3> first_group{};
  std::vector<PushedAddress> pushed_addresses;
};

struct VertexBuffer {
  ResourceId resource;
  uint64_t offset = 0;
};

struct Draw {
  PipelineId pipeline;
  Bytes push_constants;
  std::vector<VertexBuffer> vertex_buffers;  // One for each attribute.
  ResourceId indices;                        // Their type's stride is the index size.
  uint32_t first_vertex = 0;                 // With indices, what is added to each.
  uint32_t count = 0;
  uint32_t first_instance = 0;
  uint32_t instance_count = 1;
  bool is_rectangle = false;
  uint32_t draw_index = 0;
  std::vector<PushedAddress> pushed_addresses;
};

struct Clear {
  Framebuffer framebuffer;
  VkClearColorValue colour{};
  VkClearDepthStencilValue depth_stencil{.depth = 1};
};

struct Write {
  ResourceId resource;
  uint64_t offset = 0;
  DataType type;  // Padding keeps what it held.
  std::vector<uint64_t> values;
};

// Stores the device address of a byte of `pointee`.
struct WriteAddress {
  ResourceId resource;
  uint64_t offset = 0;
  ResourceId pointee;
  uint64_t pointee_offset = 0;
};

struct Copy {
  ResourceId from;
  ResourceId to;
};

struct Tolerance {
  double value = 0;
  bool is_percent = false;

  bool accepts(double actual, double expected) const;
};

using Tolerances = std::array<Tolerance, 4>;  // By Field::component.

enum class Comparator : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual
};

struct ExpectValues {
  ResourceId resource;
  uint64_t offset = 0;
  DataType type;
  Comparator comparator = Comparator::kEqual;
  std::vector<uint64_t> values;  // Each as the bits of its field.
  Tolerances tolerances{};       // For kEqual and kNotEqual.
};

struct ExpectColour {
  ResourceId resource;
  VkRect2D area{};
  std::array<double, 4> colour{};
  unsigned channels = 4;
  Tolerances tolerances{};
  bool decodes_srgb = true;
};

struct ExpectAlike {
  enum class Measure : uint8_t { kEqual, kRootMeanSquare, kHistogramDistance };

  ResourceId first;
  ResourceId second;
  Measure measure = Measure::kEqual;
  double tolerance = 0;
};

// Runs the `length` commands after it `count` times.
struct Repeat {
  uint32_t count = 0;
  uint32_t length = 0;
};

struct Command {
  uint32_t line = 0;
  std::variant<Dispatch, Draw, Clear, Write, WriteAddress, Copy, ExpectValues, ExpectColour,
               ExpectAlike, Repeat>
      action;
};

// Overrides how a resource is compared between devices.
struct ComparisonRule {
  std::string resource;                // "*" stands for all.
  std::optional<Tolerance> tolerance;  // None: do not compare.

  // A rule holds for a resource in all input sets.
  bool covers(const Resource& other) const;
};

// A bare shader's resource has "@2" after its name in the second input set, and so on.
std::string name_in_set(const std::string& name, uint32_t set);

struct Requirements {
  std::vector<std::string> features;  // Or properties. As Vulkan spells the member.
  std::vector<std::string> extensions;
  std::vector<std::string> instance_extensions;
  uint32_t api_version = VK_API_VERSION_1_0;
};

struct Test {
  std::string path;
  uint64_t fingerprint = 0;  // Of the script and of all that it loads.
  // Made around a bare shader. What goes wrong may come of inputs that it was never meant to get.
  bool has_invented_inputs = false;
  Requirements requirements;
  std::vector<Shader> shaders;
  std::vector<Resource> resources;
  std::vector<Sampler> samplers;
  std::vector<Pipeline> pipelines;
  std::vector<Command> commands;
  std::vector<ComparisonRule> rules;

  const Shader& operator[](ShaderId id) const { return shaders[id.index]; }
  const Resource& operator[](ResourceId id) const { return resources[id.index]; }
  Resource& operator[](ResourceId id) { return resources[id.index]; }
  const Sampler& operator[](SamplerId id) const { return samplers[id.index]; }
  const Pipeline& operator[](PipelineId id) const { return pipelines[id.index]; }

  // How much of its buffer a descriptor covers.
  uint64_t bytes_in(const Descriptor& descriptor) const;
  uint32_t samples_of(const Framebuffer& framebuffer) const;
  // By resource, whether some command gives shaders its device address.
  std::vector<bool> addressed_resources() const;

  ResourceId add(Resource resource);
  // Gives the id of an equal pipeline, if there is one.
  PipelineId add(const Pipeline& pipeline);
  void mix_into_fingerprint(std::string_view data);
};

// Lays `values` out from `start`, element after element.
void store_values(const DataType& type, const std::vector<uint64_t>& values, uint8_t* start);

// From the first element's start to the end of the last value.
uint64_t bytes_covered(const DataType& type, size_t value_count);

}  // namespace lockstep::harness::script
