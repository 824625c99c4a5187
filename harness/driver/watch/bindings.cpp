#include "harness/driver/watch/bindings.h"

#include "harness/driver/pipelines/pipeline.h"
#include "harness/driver/resources/descriptors.h"
#include "harness/script/shaders/interface.h"

namespace lockstep::harness::driver::watch {
namespace {

namespace frontend = compiler::frontend;

// In a longer array, what was not touched is left out, even if a shader asked for its size.
constexpr size_t kShortArray = 16;
constexpr auto kCube = static_cast<uint32_t>(spv::Dim::Cube);
// What stands for a null buffer. Every device can bind so much.
constexpr uint64_t kNullBufferBytes = 16 << 10;

// A dynamic offset is added in, and an inline block becomes a uniform buffer.
VkDescriptorType type_of(compiler::DescriptorKind kind) {
  using enum compiler::DescriptorKind;
  switch (kind) {
    case kSampler: return VK_DESCRIPTOR_TYPE_SAMPLER;
    case kCombinedImageSampler: return VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    case kSampledImage: return VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
    case kStorageImage: return VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    case kUniformTexelBuffer: return VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    case kStorageTexelBuffer: return VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
    case kStorageBuffer: return VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    case kInputAttachment: return VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
    default: return VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
  }
}

// Empty for a descriptor that is null, or was never written.
Range range_of(const referee::Descriptor& element) {
  if (element.image) return element.image->format ? watch::range_of(*element.image) : Range();
  return watch::range_of(element.buffer);
}

// What has no effect is left out, so that it asks no feature of other devices.
script::Sampler to_script(const isa::Sampler& sampler, bool has_cubes) {
  const auto mode = [&](size_t axis) {
    return static_cast<VkSamplerAddressMode>(sampler.address_modes[axis]);
  };
  const bool is_custom = sampler.border == isa::Border::kCustom;
  const uint32_t custom =
      VK_BORDER_COLOR_FLOAT_CUSTOM_EXT + (sampler.border_type == isa::BorderType::kInteger ? 1 : 0);
  const uint32_t border = !sampler.reaches_border() ? 0
                          : is_custom               ? custom
                                                    : sampler.border_entry();
  return {
      .info = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
               .flags = has_cubes && !sampler.seamless_cubes
                            ? VkSamplerCreateFlags{VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT}
                            : 0U,
               .magFilter = static_cast<VkFilter>(sampler.mag_filter),
               .minFilter = static_cast<VkFilter>(sampler.min_filter),
               .mipmapMode = static_cast<VkSamplerMipmapMode>(sampler.mip_filter),
               .addressModeU = mode(0),
               .addressModeV = mode(1),
               .addressModeW = mode(2),
               .mipLodBias = sampler.lod_bias,
               .anisotropyEnable = sampler.max_anisotropy > 1,
               .maxAnisotropy = static_cast<float>(sampler.max_anisotropy),
               .compareEnable = sampler.compare_enabled,
               .compareOp = static_cast<VkCompareOp>(sampler.compare),
               .minLod = sampler.min_lod,
               .maxLod = sampler.max_lod,
               .borderColor = static_cast<VkBorderColor>(border),
               .unnormalizedCoordinates = sampler.unnormalized},
      .reduction = static_cast<VkSamplerReductionMode>(sampler.reduction),
      .border_colour = sampler.border_color};
}

// By ScalarType::Kind.
VkFormat null_format(const frontend::Binding& declared) {
  if (declared.compares) return VK_FORMAT_D16_UNORM;
  return std::array{VK_FORMAT_R8G8B8A8_UINT, VK_FORMAT_R8G8B8A8_SINT,
                    VK_FORMAT_R8G8B8A8_UNORM}[static_cast<size_t>(declared.texel.kind)];
}

script::Resource null_image(const frontend::Binding& declared) {
  isa::ImageView view{.arrayed = declared.arrayed};
  if (declared.dim <= kCube) view.dimension = static_cast<isa::Dimension>(declared.dim);
  if (declared.dim == kCube) view.layers = script::kCubeFaces;
  return {.type = {.format = null_format(declared)}, .shape = shape_of(view)};
}

std::string name_of(const frontend::Binding& declared) {
  return declared.name.empty() ? fmt::format("set{}-binding{}", declared.set, declared.binding)
                               : declared.name;
}

}  // namespace

Bindings::Bindings(const BindPoint& point, LaunchMemory& memory) : memory_(memory) {
  for (Source::Stage& stage : point.pipeline->source->stages) {
    asks_lengths_ |= stage.facts.asks_lengths;
    for (const frontend::Binding& declared : stage.reflect().bindings)
      declare(point, stage, declared);
  }
  for (const auto& [numbers, slot] : slots_) {
    for (const referee::Descriptor& element : slot.elements) {
      compares_depths_ |= element.sampler.compare_enabled;
      if (slot.is_written) memory.save(range_of(element));
    }
  }
}

void Bindings::declare(const BindPoint& point, const Source::Stage& stage,
                       const frontend::Binding& declared) {
  // A shader may declare what it does not use, and then the layout need not have that.
  const auto& sets = point.pipeline->layout.sets;
  if (declared.set >= sets.size() || declared.binding >= sets[declared.set].size()) return;
  const compiler::BindingLayout& layout = sets[declared.set][declared.binding];
  if (layout.count == 0) return;
  Slot& slot = slots_[{declared.set, declared.binding}];
  const bool is_used = declared.usage.read || declared.usage.written;
  if (slot.declared == nullptr || (is_used && declared.kind != frontend::DescriptorKind::kSampler))
    slot.declared = &declared;
  const bool is_mutable = layout.kind == compiler::DescriptorKind::kMutable;
  const VkDescriptorType type =
      is_mutable ? script::descriptor_type(slot.declared->kind) : type_of(layout.kind);
  if (slot.is_read && type != slot.binding.type)
    unsupported("it uses one binding for descriptors of several types");
  slot.binding = {declared.set, declared.binding, type};
  slot.is_read |= is_used;
  slot.is_written |= declared.usage.written;
  slot.is_sized |= declared.count != 0;
  if (const auto input = stage.facts.input_indices.find({declared.set, declared.binding});
      input != stage.facts.input_indices.end())
    slot.input_index = input->second;
  const uint32_t count = declared.count != 0
                             ? std::min(declared.count, layout.count)
                             : std::max(point.descriptor_count(declared.set, declared.binding), 1U);
  while (slot.elements.size() < count)
    slot.elements.push_back(point.descriptor(declared.set, declared.binding, slot.elements.size()));
}

// For each element that the capture has, the one whose descriptor it gets.
std::vector<size_t> Bindings::stand_ins(const Slot& slot) const {
  const auto is_kept = [&](const referee::Descriptor& element) {
    const Range range = range_of(element);
    if (slot.binding.type == VK_DESCRIPTOR_TYPE_SAMPLER) return element.sampler != isa::Sampler();
    if (slot.elements.size() <= kShortArray ||
        slot.binding.type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER)
      return range.first != range.end;
    return memory_.is_touched(range);
  };
  std::vector<size_t> indices;
  const size_t first_kept = std::ranges::find_if(slot.elements, is_kept) - slot.elements.begin();
  size_t needed = 1;
  for (size_t i = 0; i < slot.elements.size(); ++i) {
    const bool keeps = is_kept(slot.elements[i]);
    // In a short array, a null descriptor may well be read.
    const bool is_own = keeps || slot.elements.size() <= kShortArray;
    indices.push_back(is_own ? i : first_kept % slot.elements.size());
    if (is_own || slot.is_sized) needed = i + 1;
  }
  indices.resize(needed);
  return indices;
}

void Bindings::add_image(const Slot& slot, const referee::Descriptor& element,
                         script::Descriptor& out, Resources& resources) const {
  const Range range = range_of(element);
  if (range.first == range.end) {
    out.resource = resources.add("null", null_image(*slot.declared));
    return;
  }
  const isa::ImageView& view = *element.image;
  const bool is_touched = memory_.is_touched(range);
  if (is_touched && view.samples > 1) unsupported("it uses a multisampled image in a shader");
  const bool is_depth = compares_depths_ && view.dimension != isa::Dimension::k3D &&
                        slot.binding.type <= VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
  out.resource = resources.add_image(name_of(*slot.declared), vulkan_format(view.format, is_depth),
                                     {&view, 1}, is_touched);
  if (view.swizzles == isa::kIdentitySwizzles) return;
  std::ranges::transform(
      view.swizzles, out.swizzles.begin(), [](isa::Swizzle swizzle) {
        return std::array{VK_COMPONENT_SWIZZLE_R,    VK_COMPONENT_SWIZZLE_G,
                          VK_COMPONENT_SWIZZLE_B,    VK_COMPONENT_SWIZZLE_A,
                          VK_COMPONENT_SWIZZLE_ZERO, VK_COMPONENT_SWIZZLE_ONE}[static_cast<int>(
            swizzle)];
      });
}

void Bindings::add_buffer(const Slot& slot, const isa::BufferView& view, script::Descriptor& out,
                          Resources& resources) const {
  const bool has_texels = slot.binding.type <= VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
  if (view.bytes == 0) {
    const VkFormat format = has_texels ? null_format(*slot.declared) : VK_FORMAT_UNDEFINED;
    out.resource = resources.add("null", {.type = {.format = format}, .size = kNullBufferBytes});
    out.range = kNullBufferBytes;
    return;
  }
  Range range = watch::range_of(view);
  if (view.bytes > kLargeBufferBytes && !asks_lengths_) {
    const Ranges touched = memory_.touched(range);
    const uint64_t last = touched.empty() ? range.first : touched.back().end;
    range.end = std::min(range.end, last + kLargeBufferBytes / 16);
  }
  out.range = range.end - range.first;
  resources.add_buffer(
      {.name = name_of(*slot.declared),
       .range = range,
       .format = has_texels ? vulkan_format(view.format) : VK_FORMAT_UNDEFINED,
       .is_written = slot.is_written,
       .is_read_unreported = slot.is_read && slot.binding.type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
       .place = [&out](script::ResourceId id, uint64_t offset) {
         out.resource = id;
         out.offset = offset;
       }});
}

void Bindings::add_to(script::Capture& capture, Resources& resources) {
  std::vector<isa::Sampler> samplers;
  capture.pipeline.bindings.reserve(slots_.size());
  for (const auto& [numbers, slot] : slots_) {
    const bool is_input = slot.binding.type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
    if (is_input && !slot.is_read) continue;
    const std::vector<size_t> indices = stand_ins(slot);
    script::Binding& binding = capture.pipeline.bindings.emplace_back(slot.binding);
    binding.descriptors.resize(indices.size());
    for (uint32_t i = 0; i < indices.size(); ++i) {
      const referee::Descriptor& element = slot.elements[indices[i]];
      script::Descriptor& out = binding.descriptors[i];
      if (binding.type <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) {
        out.sampler =
            script::SamplerId(std::ranges::find(samplers, element.sampler) - samplers.begin());
        if (out.sampler.index == samplers.size()) samplers.push_back(element.sampler);
      }
      if (binding.is_image()) {
        add_image(slot, element, out, resources);
      } else if (binding.type != VK_DESCRIPTOR_TYPE_SAMPLER) {
        add_buffer(slot, element.buffer, out, resources);
      }
      if (is_input)
        capture.pipeline.framebuffer.inputs.push_back({out.resource, slot.input_index + i});
    }
  }
  const bool has_cubes = std::ranges::any_of(
      slots_, [](const auto& each) { return each.second.declared->dim == kCube; });
  for (const isa::Sampler& sampler : samplers)
    capture.samplers.push_back(to_script(sampler, has_cubes));
}

}  // namespace lockstep::harness::driver::watch
