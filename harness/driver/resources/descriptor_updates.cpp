// Writes and copies of descriptors, directly, through templates and pushed by commands.
#include <cstring>

#include "harness/driver/api/device.h"
#include "harness/driver/commands/commands.h"
#include "harness/driver/resources/descriptors.h"
#include "harness/driver/resources/resources.h"

namespace lockstep::harness::driver {

struct DescriptorUpdateTemplate : Object {
  std::vector<VkDescriptorUpdateTemplateEntry> entries;
  VkPipelineBindPoint point;  // Of a template for pushing.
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

void write_buffer(const Device& device, Cursor& cursor, DescriptorKind kind,
                  const isa::BufferView& view) {
  device.chip.write_buffer(kind, view, cursor.words());
  if (device.keeps_plain_descriptors()) cursor.plain().buffer = view;
}

void write_image(const Device& device, Cursor& cursor, DescriptorKind kind,
                 const VkDescriptorImageInfo& info) {
  const Chip& chip = device.chip;
  const compiler::BindingLayout& binding = cursor.settle();
  const bool has_sampler =
      kind == DescriptorKind::kSampler || kind == DescriptorKind::kCombinedImageSampler;
  if (has_sampler && cursor.immutable_sampler() == nullptr) {
    chip.write_sampler(from(info.sampler)->sampler, cursor.words(binding.sampler_offset));
    if (device.keeps_plain_descriptors()) cursor.plain().sampler = from(info.sampler)->sampler;
  }
  if (kind == DescriptorKind::kSampler) return;
  isa::ImageView view;
  if (const ImageView* source = from(info.imageView)) {
    const VkImageAspectFlags aspects = source->range.aspectMask;
    view = source->view(aspects & ~(aspects - 1));
  }
  if (device.keeps_plain_descriptors())
    cursor.plain().image = std::make_shared<isa::ImageView>(view);
  if (kind == DescriptorKind::kStorageImage && view.dimension == isa::Dimension::kCube) {
    view.dimension = isa::Dimension::k2D;
    view.arrayed = true;
  }
  chip.write_image(kind, view, cursor.words());
}

isa::BufferView view_of(VkBufferView handle) {
  if (handle != VK_NULL_HANDLE) return from(handle)->view;
  return {.format = isa::array_format(isa::Numeric::kUint, 32, 4)};
}

void write_element(const Device& device, Cursor& cursor, DescriptorKind kind, const uint8_t* data) {
  const compiler::BindingLayout& binding = cursor.settle();
  switch (kind) {
    case DescriptorKind::kInlineUniformBlock: *cursor.bytes() = *data; return;
    case DescriptorKind::kUniformTexelBuffer:
    case DescriptorKind::kStorageTexelBuffer:
      return write_buffer(device, cursor, kind, view_of(read<VkBufferView>(data)));
    case DescriptorKind::kUniformBuffer:
    case DescriptorKind::kStorageBuffer: {
      const auto info = read<VkDescriptorBufferInfo>(data);
      const isa::BufferView view = info.buffer != VK_NULL_HANDLE
                                       ? from(info.buffer)->view(info.offset, info.range)
                                       : isa::BufferView();
      if (!binding.is_dynamic()) return write_buffer(device, cursor, kind, view);
      cursor.dynamic_buffer() = view;
      return;
    }
    default: return write_image(device, cursor, kind, read<VkDescriptorImageInfo>(data));
  }
}

void write(const Device& device, Cursor cursor, VkDescriptorType type, uint32_t count,
           const void* data, size_t stride) {
  for (uint32_t i = 0; i < count; ++i, cursor.advance()) {
    write_element(device, cursor, to_kind(type), static_cast<const uint8_t*>(data) + i * stride);
  }
}

size_t element_bytes(VkDescriptorType type) {
  static_assert(sizeof(VkDescriptorBufferInfo) == sizeof(VkDescriptorImageInfo));
  switch (type) {
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: return 1;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: return sizeof(VkBufferView);
    default: return sizeof(VkDescriptorImageInfo);
  }
}

const void* elements_of(const VkWriteDescriptorSet& info) {
  switch (info.descriptorType) {
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK:
      return find_in_chain<VkWriteDescriptorSetInlineUniformBlock>(
                 info.pNext, VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK)
          ->pData;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
      return static_cast<const void*>(info.pTexelBufferView);
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: return info.pBufferInfo;
    default: return info.pImageInfo;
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
    std::memmove(target.bytes(), source.bytes(), std::min(binding.stride, source.settle().stride));
    if (device.keeps_plain_descriptors()) target.plain() = source.plain();
    if (const isa::Sampler* sampler = target.immutable_sampler()) {
      device.chip.write_sampler(*sampler, target.words(binding.sampler_offset));
    }
  }
}

void UpdateDescriptorSets(VkDevice device, uint32_t write_count, const VkWriteDescriptorSet* writes,
                          uint32_t copy_count, const VkCopyDescriptorSet* copies) {
  for (const VkWriteDescriptorSet& info : std::span(writes, write_count)) {
    const void* data = elements_of(info);
    const size_t stride = element_bytes(info.descriptorType);
    write(*from(device), {info.dstSet, info.dstBinding, info.dstArrayElement}, info.descriptorType,
          info.descriptorCount, data, stride);
  }
  for (const VkCopyDescriptorSet& info : std::span(copies, copy_count)) copy(*from(device), info);
}

VkResult CreateDescriptorUpdateTemplate(VkDevice, const VkDescriptorUpdateTemplateCreateInfo* info,
                                        Allocator, VkDescriptorUpdateTemplate* handle) {
  const VkDescriptorUpdateTemplateEntry* first = info->pDescriptorUpdateEntries;
  return publish(
      DescriptorUpdateTemplate{
          {}, {first, first + info->descriptorUpdateEntryCount}, info->pipelineBindPoint},
      handle);
}

void UpdateDescriptorSetWithTemplate(VkDevice device, VkDescriptorSet set,
                                     VkDescriptorUpdateTemplate handle, const void* data) {
  for (const VkDescriptorUpdateTemplateEntry& entry : from(handle)->entries) {
    const bool is_bytes = entry.descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
    write(*from(device), {set, entry.dstBinding, entry.dstArrayElement}, entry.descriptorType,
          entry.descriptorCount, static_cast<const uint8_t*>(data) + entry.offset,
          is_bytes ? 1 : entry.stride);
  }
}

// What was pushed earlier stays as long as the layouts are alike.
const DescriptorSet& bind_pushed_set(Execution& run, VkPipelineBindPoint point, uint32_t index,
                                     const std::shared_ptr<const SetLayout>& layout) {
  std::shared_ptr<DescriptorSet>& set = run.at(point).pushed.at(index);
  const auto is_alike = [](const auto& a, const auto& b) {
    return a.kind == b.kind && a.count == b.count;
  };
  if (!set || !std::ranges::equal(set->layout->bindings, layout->bindings, is_alike)) {
    set = make_set(run.device, layout);
  } else if (set->layout != layout) {
    set->layout = layout;
    for (uint32_t i = 0; i < layout->bindings.size(); ++i)
      set->write_immutable_samplers(run.device.chip, i);
  }
  run.at(point).sets[index] = {set.get()};
  return *set;
}

void push(VkCommandBuffer buffer, VkPipelineBindPoint point, VkPipelineLayout layout,
          uint32_t index, const VkDescriptorUpdateTemplateEntry& entry, const void* data) {
  const size_t size = element_bytes(entry.descriptorType);
  std::vector<uint8_t> elements(entry.descriptorCount * size);
  for (size_t i = 0; i < entry.descriptorCount; ++i) {
    std::memcpy(&elements[i * size],
                static_cast<const uint8_t*>(data) + entry.offset + i * entry.stride, size);
  }
  record(buffer, [=, set_layout = from(layout)->sets.at(index)](Execution& run) {
    const DescriptorSet& set = bind_pushed_set(run, point, index, set_layout);
    write(run.device, {to_handle(&set), entry.dstBinding, entry.dstArrayElement},
          entry.descriptorType, entry.descriptorCount, elements.data(), size);
  });
}

void CmdPushDescriptorSetKHR(VkCommandBuffer buffer, VkPipelineBindPoint point,
                             VkPipelineLayout layout, uint32_t index, uint32_t count,
                             const VkWriteDescriptorSet* writes) {
  for (const VkWriteDescriptorSet& info : std::span(writes, count)) {
    push(buffer, point, layout, index,
         {info.dstBinding, info.dstArrayElement, info.descriptorCount, info.descriptorType, 0,
          element_bytes(info.descriptorType)},
         elements_of(info));
  }
}

void CmdPushDescriptorSetWithTemplateKHR(VkCommandBuffer buffer, VkDescriptorUpdateTemplate handle,
                                         VkPipelineLayout layout, uint32_t index,
                                         const void* data) {
  for (const VkDescriptorUpdateTemplateEntry& entry : from(handle)->entries) {
    push(buffer, from(handle)->point, layout, index, entry, data);
  }
}

}  // namespace

EntryPoints descriptor_updates_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(UpdateDescriptorSets),
      LOCKSTEP_ENTRY(CreateDescriptorUpdateTemplate),
      LOCKSTEP_ENTRY_AS(DestroyDescriptorUpdateTemplate, destroy),
      LOCKSTEP_ENTRY(UpdateDescriptorSetWithTemplate),
      LOCKSTEP_ENTRY(CmdPushDescriptorSetKHR),
      LOCKSTEP_ENTRY(CmdPushDescriptorSetWithTemplateKHR),
  };
  return table;
}

}  // namespace lockstep::harness::driver
