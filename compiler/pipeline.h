// What shaders depend on outside themselves, in terms that fit every target.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "isa/common/format.h"
#include "isa/common/target.h"

namespace lockstep::compiler {

struct Specialization {
  uint32_t id = 0;
  uint64_t value = 0;  // Zero-extended.
};

struct StageSource {
  isa::Stage stage = isa::Stage::kCompute;
  std::span<const uint32_t> spirv;
  std::string entry_point = "main";
  std::vector<Specialization> specializations;
};

enum class DescriptorKind : uint8_t {
  kNone,  // A binding number that the set skips.
  kSampler,
  kCombinedImageSampler,
  kSampledImage,
  kStorageImage,
  kUniformTexelBuffer,
  kStorageTexelBuffer,
  kUniformBuffer,
  kStorageBuffer,
  kInputAttachment,
  kMutable,             // Any kind but a combined image and sampler, or an inline block.
  kInlineUniformBlock,  // Its bytes lie in the set, and `count` says how many.
};

struct BindingLayout {
  static constexpr uint32_t kNotDynamic = ~uint32_t{0};

  DescriptorKind kind = DescriptorKind::kNone;
  uint32_t count = 0;
  uint32_t offset = 0;          // Of element 0, in bytes from the start of the set.
  uint32_t stride = 0;          // In bytes.
  uint32_t sampler_offset = 0;  // Within a combined image and sampler.
  // For a buffer with a dynamic offset: the place of element 0 among the pipeline's.
  uint32_t dynamic_index = kNotDynamic;

  bool is_dynamic() const { return dynamic_index != kNotDynamic; }
};

// Every layout has, in set 0, buffers that are the compiler's own. The driver binds them as dynamic
// buffers, after the most that a program may have.
inline constexpr uint32_t kMaxDynamicBuffers = 16;
inline constexpr uint32_t kMaxConstantBytes = 65536;
enum OwnBuffer : uint32_t {
  // A uniform buffer for each stage's constant arrays. The rest are storage buffers.
  kFirstConstants = kMaxDynamicBuffers,
  kPatchRing = kFirstConstants + 5,  // From the control shader to the evaluation shader,
  kLevelRing,                        // and to the tessellator.
  kGeometryRing,                     // From the geometry shader to the copy shader.
  kFirstFeedbackBuffer,
  kOwnBuffersEnd = kFirstFeedbackBuffer + 4,
};
constexpr uint32_t own_binding(uint32_t buffer) { return ~buffer; }
// No pipeline has both a compute and a vertex stage, so they share one.
constexpr uint32_t constants_index(isa::Stage stage) {
  constexpr std::array<uint32_t, isa::kStageCount> kPlaces{0, 1, 0, 2, 3, 4, 0};
  return kFirstConstants + kPlaces[static_cast<size_t>(stage)];
}
constexpr uint32_t constants_binding(isa::Stage stage) {
  return own_binding(constants_index(stage));
}

struct PipelineLayout {
  std::vector<std::vector<BindingLayout>> sets;  // By set, then by binding number.
  uint32_t push_constant_bytes = 0;
  uint32_t dynamic_buffers = 0;

  // Throws an error that names a binding which the layout lacks.
  const BindingLayout& at(uint32_t set, uint32_t binding) const;
};

inline constexpr unsigned kMaxVertexAttributes = 32;
inline constexpr unsigned kMaxColorAttachments = 8;

// Strides and offsets are left to the driver, since they may be dynamic.
struct VertexAttribute {
  isa::Format format;  // None if the location has no attribute.
  bool per_instance = false;
  uint32_t divisor = 1;  // So many instances share an element. With 0, all do.

  bool operator==(const VertexAttribute&) const = default;
};

struct PipelineState {
  std::array<VertexAttribute, kMaxVertexAttributes> attributes{};  // By location.
  std::array<isa::Format, kMaxColorAttachments> colors{};          // None if not attached.
  uint8_t samples = 1;
  bool sample_shading = false;
  bool alpha_to_coverage = false;
  bool dual_source_blend = false;
  bool may_draw_points = true;  // Otherwise the point size is dropped.
  uint8_t patch_vertices = 0;   // Of the input patch; 0 if it is known only at the draw.
  bool multiview = false;       // Otherwise the view index is 0.
  bool robust_buffers = false;
  bool exact_bounds = false;            // No word within a buffer is lost with one outside it.
  bool null_descriptors = false;        // The size of such an image must read as zero.
  uint32_t required_subgroup_size = 0;  // For compute; 0 is the size that the device reports.

  bool operator==(const PipelineState&) const = default;
};

// One compute stage; or the stages of a draw, in their order.
struct Pipeline {
  std::vector<StageSource> stages;
  PipelineLayout layout;
  PipelineState state;
};

}  // namespace lockstep::compiler
