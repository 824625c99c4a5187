// Writes and copies of descriptors, directly and through templates.
#include <cstring>

#include "harness/driver/api/device.h"
#include "harness/driver/resources/descriptors.h"
#include "harness/driver/resources/resources.h"

namespace lockstep::harness::driver {

struct DescriptorUpdateTemplate : Object {
  std::vector<VkDescriptorUpdateTemplateEntry> entries;
};

namespace {

using compiler::DescriptorKind;

// An element of a set. Updates run on from the end of one binding into the next.
class Cursor {
 public:
  Cursor(VkDescriptorSet set, uint32_t binding, uint32_t element)
      : set_(*from(set)), binding_(binding), element_(element) {}

  const compiler::BindingLayout& settle() {
    const auto& bindings = set_.layout->bindings;
    for (; binding_ < bindings.size(); element_ -= set_.count(binding_++)) {
      if (element_ < set_.count(binding_)) return bindings[binding_];
    }
    invalid("a descriptor update runs past the end of its set");
  }
  void advance() { ++element_; }

  uint8_t* bytes() { return &set_.block->bytes[offset()]; }
  uint32_t* words(uint32_t skipped_bytes = 0) {
    return set_.block->words(offset() + skipped_bytes);
  }
  isa::BufferView& dynamic_buffer() {
    const uint32_t first = settle().dynamic_index;
    return set_.dynamic_buffers[first + element_];
  }
  referee::Descriptor& plain() {
    settle();
    return set_.plain[{binding_, element_}];
  }
  const isa::Sampler* immutable_sampler() const {
    const auto& samplers = set_.layout->immutable_samplers[binding_];
    return samplers.empty() ? nullptr : &samplers[element_];
  }

 private:
  size_t offset() {
    const compiler::BindingLayout& binding = settle();
    return binding.offset + element_ * binding.stride;
  }

  DescriptorSet& set_;
  uint32_t binding_;
  uint32_t element_;
};

template <class Info>
Info read(const uint8_t* data) {
  Info info;
  std::memcpy(&info, data, sizeof(Info));  // NOLINT(bugprone-sizeof-expression)
  return info;
}

void write_buffer(const Device& device, Cursor& cursor, const isa::BufferView& view) {
  device.chip.write_buffer(cursor.settle().kind, view, cursor.words());
  if (device.uses_referee()) cursor.plain().buffer = view;
}

void write_image(const Device& device, Cursor& cursor, const VkDescriptorImageInfo& info) {
  const Chip& chip = device.chip;
  const compiler::BindingLayout& binding = cursor.settle();
  const bool has_sampler = binding.kind == DescriptorKind::kSampler ||
                           binding.kind == DescriptorKind::kCombinedImageSampler;
  if (has_sampler && cursor.immutable_sampler() == nullptr) {
    chip.write_sampler(from(info.sampler)->sampler, cursor.words(binding.sampler_offset));
    if (device.uses_referee()) cursor.plain().sampler = from(info.sampler)->sampler;
  }
  if (binding.kind == DescriptorKind::kSampler) return;
  const ImageView& source = *from(info.imageView);
  const VkImageAspectFlags aspects = source.range.aspectMask;
  isa::ImageView view = source.view(aspects & ~(aspects - 1));
  if (device.uses_referee()) cursor.plain().image = std::make_shared<isa::ImageView>(view);
  if (binding.kind == DescriptorKind::kStorageImage && view.dimension == isa::Dimension::kCube) {
    view.dimension = isa::Dimension::k2D;
    view.arrayed = true;
  }
  chip.write_image(binding.kind, view, cursor.words());
}

void write_element(const Device& device, Cursor& cursor, const uint8_t* data) {
  const compiler::BindingLayout& binding = cursor.settle();
  switch (binding.kind) {
    case DescriptorKind::kInlineUniformBlock: *cursor.bytes() = *data; return;
    case DescriptorKind::kUniformTexelBuffer:
    case DescriptorKind::kStorageTexelBuffer:
      return write_buffer(device, cursor, from(read<VkBufferView>(data))->view);
    case DescriptorKind::kUniformBuffer:
    case DescriptorKind::kStorageBuffer: {
      const auto info = read<VkDescriptorBufferInfo>(data);
      const isa::BufferView view = from(info.buffer)->view(info.offset, info.range);
      if (!binding.is_dynamic()) return write_buffer(device, cursor, view);
      cursor.dynamic_buffer() = view;
      return;
    }
    default: return write_image(device, cursor, read<VkDescriptorImageInfo>(data));
  }
}

void write(const Device& device, Cursor cursor, uint32_t count, const void* data, size_t stride) {
  for (uint32_t i = 0; i < count; ++i, cursor.advance()) {
    write_element(device, cursor, static_cast<const uint8_t*>(data) + i * stride);
  }
}

// Where a write's elements are, and their stride.
std::pair<const void*, size_t> elements_of(const VkWriteDescriptorSet& info) {
  switch (info.descriptorType) {
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK:
      return {find_in_chain<VkWriteDescriptorSetInlineUniformBlock>(
                  info.pNext, VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK)
                  ->pData,
              1};
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
      return {static_cast<const void*>(info.pTexelBufferView), sizeof(VkBufferView)};
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC:
      return {info.pBufferInfo, sizeof(VkDescriptorBufferInfo)};
    default: return {info.pImageInfo, sizeof(VkDescriptorImageInfo)};
  }
}

void copy(const Device& device, const VkCopyDescriptorSet& info) {
  Cursor source(info.srcSet, info.srcBinding, info.srcArrayElement);
  Cursor target(info.dstSet, info.dstBinding, info.dstArrayElement);
  for (uint32_t i = 0; i < info.descriptorCount; ++i, source.advance(), target.advance()) {
    const compiler::BindingLayout& binding = target.settle();
    if (binding.is_dynamic()) {
      target.dynamic_buffer() = source.dynamic_buffer();
      continue;
    }
    std::memmove(target.bytes(), source.bytes(), binding.stride);
    if (device.uses_referee()) target.plain() = source.plain();
    if (const isa::Sampler* sampler = target.immutable_sampler()) {
      device.chip.write_sampler(*sampler, target.words(binding.sampler_offset));
    }
  }
}

void UpdateDescriptorSets(VkDevice device, uint32_t write_count, const VkWriteDescriptorSet* writes,
                          uint32_t copy_count, const VkCopyDescriptorSet* copies) {
  for (const VkWriteDescriptorSet& info : std::span(writes, write_count)) {
    const auto [data, stride] = elements_of(info);
    write(*from(device), {info.dstSet, info.dstBinding, info.dstArrayElement}, info.descriptorCount,
          data, stride);
  }
  for (const VkCopyDescriptorSet& info : std::span(copies, copy_count)) copy(*from(device), info);
}

VkResult CreateDescriptorUpdateTemplate(VkDevice, const VkDescriptorUpdateTemplateCreateInfo* info,
                                        Allocator, VkDescriptorUpdateTemplate* handle) {
  const VkDescriptorUpdateTemplateEntry* first = info->pDescriptorUpdateEntries;
  return publish(DescriptorUpdateTemplate{{}, {first, first + info->descriptorUpdateEntryCount}},
                 handle);
}

void UpdateDescriptorSetWithTemplate(VkDevice device, VkDescriptorSet set,
                                     VkDescriptorUpdateTemplate handle, const void* data) {
  for (const VkDescriptorUpdateTemplateEntry& entry : from(handle)->entries) {
    const bool is_bytes = entry.descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
    write(*from(device), {set, entry.dstBinding, entry.dstArrayElement}, entry.descriptorCount,
          static_cast<const uint8_t*>(data) + entry.offset, is_bytes ? 1 : entry.stride);
  }
}

}  // namespace

EntryPoints descriptor_updates_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(UpdateDescriptorSets),
      LOCKSTEP_ENTRY(CreateDescriptorUpdateTemplate),
      LOCKSTEP_ENTRY_AS(DestroyDescriptorUpdateTemplate, destroy),
      LOCKSTEP_ENTRY(UpdateDescriptorSetWithTemplate),
  };
  return table;
}

}  // namespace lockstep::harness::driver
