// Buffers, images and samplers for what a bare shader declares.
#include <algorithm>
#include <map>
#include <set>

#include "harness/script/bare/draft.h"
#include "harness/script/common.h"
#include "harness/script/interface.h"
#include "harness/script/spirv.h"

namespace lockstep::harness::script {
namespace {

namespace frontend = compiler::frontend;
using frontend::DescriptorKind;
using frontend::ScalarType;

// By SPIR-V's ImageFormat, after Unknown.
// clang-format off
constexpr std::string_view kImageFormats[] = {
    "R32G32B32A32_SFLOAT", "R16G16B16A16_SFLOAT", "R32_SFLOAT", "R8G8B8A8_UNORM", "R8G8B8A8_SNORM",
    "R32G32_SFLOAT", "R16G16_SFLOAT", "B10G11R11_UFLOAT_PACK32", "R16_SFLOAT", "R16G16B16A16_UNORM",
    "A2B10G10R10_UNORM_PACK32", "R16G16_UNORM", "R8G8_UNORM", "R16_UNORM", "R8_UNORM",
    "R16G16B16A16_SNORM", "R16G16_SNORM", "R8G8_SNORM", "R16_SNORM", "R8_SNORM",
    "R32G32B32A32_SINT", "R16G16B16A16_SINT", "R8G8B8A8_SINT", "R32_SINT", "R32G32_SINT",
    "R16G16_SINT", "R8G8_SINT", "R16_SINT", "R8_SINT", "R32G32B32A32_UINT", "R16G16B16A16_UINT",
    "R8G8B8A8_UINT", "R32_UINT", "A2B10G10R10_UINT_PACK32", "R32G32_UINT", "R16G16_UINT",
    "R8G8_UINT", "R16_UINT", "R8_UINT", "R64_UINT", "R64_SINT"};
// clang-format on

constexpr uint32_t kMostDescriptorsRun = 4096;
constexpr uint32_t kMostDescriptorsCompiled = 1 << 20;

using Slot = std::pair<uint32_t, uint32_t>;  // Set and binding.

// The images and samplers that reach a depth comparison. Their types need not say so.
std::set<Slot> slots_that_compare(const Shader& shader) {
  std::map<uint32_t, Slot> slots;                     // By variable.
  std::map<uint32_t, std::vector<uint32_t>> made_of;  // The variables behind each id.
  std::set<Slot> found;
  for (const SpirvInstruction in : instructions_of(shader.spirv)) {
    switch (in.op()) {
      case spv::OpDecorate:
        if (in[2] == spv::DecorationDescriptorSet) slots[in[1]].first = in[3];
        if (in[2] != spv::DecorationBinding) break;
        slots[in[1]].second = in[3];
        made_of[in[1]] = {in[1]};
        break;
      case spv::OpLoad:
      case spv::OpAccessChain:
      case spv::OpCopyObject: made_of[in[2]] = made_of[in[3]]; break;
      case spv::OpSampledImage:
        made_of[in[2]] = made_of[in[3]];
        std::ranges::copy(made_of[in[4]], std::back_inserter(made_of[in[2]]));
        break;
      case spv::OpImageSampleDrefImplicitLod:
      case spv::OpImageSampleDrefExplicitLod:
      case spv::OpImageSampleProjDrefImplicitLod:
      case spv::OpImageSampleProjDrefExplicitLod:
      case spv::OpImageDrefGather:
        for (const uint32_t variable : made_of[in[3]]) found.insert(slots[variable]);
        break;
      default: break;
    }
  }
  return found;
}

bool is_filtered(const frontend::Binding& binding) {
  return (binding.kind == DescriptorKind::kSampledImage ||
          binding.kind == DescriptorKind::kCombinedImageSampler) &&
         binding.texel.kind == ScalarType::Kind::kFloat && binding.format == 0 && !binding.compares;
}

DataType texel_type_of(const frontend::Binding& binding) {
  if (binding.compares) return find_format(VK_FORMAT_D32_SFLOAT)->data_type();
  if (binding.format - 1 < std::size(kImageFormats))
    return find_format(kImageFormats[binding.format - 1])->data_type();
  // Every device can filter halves.
  return vector_of(binding.texel, is_filtered(binding) ? 16 : 32);
}

ImageShape shape_of(const frontend::Binding& binding) {
  constexpr uint32_t kLayers = 4;
  ImageShape shape{
      .width = kImageExtent, .height = kImageExtent, .layers = binding.arrayed ? kLayers : 1};
  switch (binding.dim) {
    case spv::Dim1D:
    case spv::DimBuffer:
      shape.view_type = binding.arrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
      shape.width = kImageExtent * kImageExtent;
      shape.height = 1;
      break;
    case spv::Dim3D:
      shape.view_type = VK_IMAGE_VIEW_TYPE_3D;
      shape.depth = kLayers;
      break;
    case spv::DimCube:
      shape.view_type = binding.arrayed ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
      shape.layers *= kCubeFaces;
      break;
    default:
      shape.view_type = binding.arrayed ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
  }
  return shape;
}

ResourceId add_bound_image(Draft& draft, const frontend::Binding& binding,
                           const std::string& name) {
  if (binding.multisampled)
    draft.tokens.refuse("a shader with multisampled images without a script");
  const ResourceId id = add_image(draft, name, texel_type_of(binding), shape_of(binding));
  draft.seeded.fill_texels(draft.test[id]);
  if (is_filtered(binding) || binding.compares) draft.seeded.fill_with_waves(draft.test[id]);
  if (binding.kind == DescriptorKind::kUniformTexelBuffer ||
      binding.kind == DescriptorKind::kStorageTexelBuffer)
    draft.test[id].shape = {};
  return id;
}

Descriptor make_descriptor(Draft& draft, const frontend::Binding& binding,
                           const std::string& name) {
  Descriptor descriptor;
  if (!draft.will_run) return descriptor;
  if (binding.kind == DescriptorKind::kSampler ||
      binding.kind == DescriptorKind::kCombinedImageSampler) {
    descriptor.sampler = SamplerId(draft.test.samplers.size());
    VkSamplerCreateInfo& info = draft.test.samplers.emplace_back(Sampler{name}).info;
    if (is_filtered(binding)) info.magFilter = info.minFilter = VK_FILTER_LINEAR;
    info.compareEnable = binding.compares;
    info.compareOp = VK_COMPARE_OP_LESS;
  }
  if (binding.kind == DescriptorKind::kUniformBuffer ||
      binding.kind == DescriptorKind::kStorageBuffer) {
    Bytes contents = draft.seeded.fill_block(
        binding.layout, binding.kind == DescriptorKind::kUniformBuffer ? draft.largest_uniform
                                                                       : kLargestStoredInteger);
    descriptor.resource = draft.test.add(Resource{.name = name});
    reserve_bytes(draft.test, draft.test[descriptor.resource], contents.size(), draft.tokens);
    draft.test[descriptor.resource].contents = std::move(contents);
  } else if (binding.kind != DescriptorKind::kSampler) {
    descriptor.resource = add_bound_image(draft, binding, name);
  }
  return descriptor;
}

// HLSL declares a texture and its sampler apart, at one binding.
void combine(Draft& draft, Binding& binding, const frontend::Binding& other) {
  if (!binding.is_image() && binding.type != VK_DESCRIPTOR_TYPE_SAMPLER) {
    draft.tokens.refuse("shaders with two kinds of descriptor at one binding");
  }
  binding.type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  for (Descriptor& descriptor : binding.descriptors) {
    const Descriptor half = make_descriptor(draft, other, other.name);
    if (!descriptor.resource) descriptor.resource = half.resource;
    if (!descriptor.sampler) descriptor.sampler = half.sampler;
  }
}

void bind(Draft& draft, const frontend::Binding& declared) {
  if (draft.will_run && declared.kind == DescriptorKind::kInputAttachment)
    draft.tokens.refuse("a shader with input attachments without a script");
  if (declared.set >= kMaxDescriptorSets)
    draft.tokens.fail("set {} is past the limit of {}", declared.set, kMaxDescriptorSets - 1);
  const uint32_t most = draft.will_run ? kMostDescriptorsRun : kMostDescriptorsCompiled;
  if (declared.count > most)
    draft.tokens.refuse(fmt::format("a bare shader with an array of over {} descriptors", most));
  const VkDescriptorType type = descriptor_type(declared.kind);
  if (const std::optional<size_t> index = find_binding(draft.pipeline, declared)) {
    Binding& alias = draft.pipeline.bindings[*index];
    if (alias.type != type) combine(draft, alias, declared);
    return;
  }
  Binding binding{declared.set, declared.binding, type};
  const std::string name = declared.name.empty()
                               ? fmt::format("binding{}:{}", declared.set, declared.binding)
                               : declared.name;
  const uint64_t count = declared.count != 0 ? declared.count : kLargestStoredInteger + 1;
  for (uint64_t i = 0; i < count; ++i)
    binding.descriptors.push_back(
        make_descriptor(draft, declared, count == 1 ? name : fmt::format("{}[{}]", name, i)));
  draft.pipeline.bindings.push_back(std::move(binding));
}

}  // namespace

DataType vector_of(ScalarType type, uint8_t bits) {
  return lay_out({field_of(type).numeric, bits, 4}, {});
}

ResourceId add_image(Draft& draft, std::string name, const DataType& type, ImageShape shape) {
  const ResourceId id =
      draft.test.add(Resource{.name = std::move(name), .type = type, .shape = shape});
  reserve_image(draft.test, draft.test[id], draft.tokens);
  return id;
}

void bind_resources(Draft& draft, const Shader& shader, const frontend::Reflection& reflection) {
  const std::set<Slot> comparing = slots_that_compare(shader);
  for (frontend::Binding binding : reflection.bindings) {
    binding.compares |= comparing.contains({binding.set, binding.binding});
    bind(draft, binding);
  }
}

}  // namespace lockstep::harness::script
