#include "harness/driver/resources/descriptors.h"

#include <unordered_map>

#include "harness/driver/api/device.h"
#include "harness/driver/resources/resources.h"
#include "support/bits.h"

namespace lockstep::harness::driver {

using compiler::DescriptorKind;

// The heap is the device's, so a pool only owns its sets.
struct DescriptorPool : Object {
  std::unordered_map<VkDescriptorSet, std::unique_ptr<DescriptorSet>> sets;
};

void DescriptorSet::write_immutable_samplers(const Chip& chip, uint32_t binding) const {
  const compiler::BindingLayout& place = layout->bindings[binding];
  size_t offset = place.offset + place.sampler_offset;
  const std::vector<isa::Sampler>& samplers = layout->immutable_samplers[binding];
  for (size_t i = 0; i < std::min<size_t>(samplers.size(), count(binding)); ++i) {
    chip.write_sampler(samplers[i], block->words(offset));
    offset += place.stride;
  }
}

std::unique_ptr<DescriptorSet> make_set(Device& device, std::shared_ptr<const SetLayout> layout,
                                        uint32_t variable_count) {
  auto set = std::make_unique<DescriptorSet>();
  set->layout = std::move(layout);
  uint64_t bytes = set->layout->bytes;
  if (!set->layout->bindings.empty()) {
    const compiler::BindingLayout& last = set->layout->bindings.back();
    set->last_count =
        set->layout->ends_variably ? std::min(variable_count, last.count) : last.count;
    if (set->layout->ends_variably) bytes = last.offset + uint64_t{set->last_count} * last.stride;
  }
  set->block = device.addresses.allocate_in_heap(bytes);
  set->dynamic_buffers.resize(set->layout->dynamic_buffers);
  for (uint32_t binding = 0; binding < set->layout->bindings.size(); ++binding) {
    set->write_immutable_samplers(device.chip, binding);
  }
  return set;
}

DescriptorKind to_kind(VkDescriptorType type) {
  using enum DescriptorKind;
  constexpr std::array kKinds{kSampler,       kCombinedImageSampler, kSampledImage,
                              kStorageImage,  kUniformTexelBuffer,   kStorageTexelBuffer,
                              kUniformBuffer, kStorageBuffer,        kUniformBuffer,
                              kStorageBuffer, kInputAttachment};
  if (type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) return kInlineUniformBlock;
  if (type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT) return kMutable;
  if (type >= kKinds.size()) unsupported("descriptor type {}", static_cast<int>(type));
  return kKinds[type];
}

namespace {

constexpr uint32_t kBindingAlignment = 64;

bool is_inline(const VkDescriptorSetLayoutBinding& binding) {
  return binding.descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
}

// An inline block is one descriptor, and its count is of bytes.
uint64_t count_descriptors(const VkDescriptorSetLayoutCreateInfo& info) {
  uint64_t count = 0;
  for (const auto& binding : std::span(info.pBindings, info.bindingCount)) {
    count += is_inline(binding) ? std::min(binding.descriptorCount, 1U) : binding.descriptorCount;
  }
  return count;
}

// None unless the binding is mutable.
std::span<const VkDescriptorType> mutable_types(const VkDescriptorSetLayoutCreateInfo& info,
                                                const VkDescriptorSetLayoutBinding& binding) {
  const auto* lists = find_in_chain<VkMutableDescriptorTypeCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT);
  if (binding.descriptorType != VK_DESCRIPTOR_TYPE_MUTABLE_EXT || lists == nullptr) return {};
  const auto& list = lists->pMutableDescriptorTypeLists[&binding - info.pBindings];
  return {list.pDescriptorTypes, list.descriptorTypeCount};
}

bool is_supported(const VkDescriptorSetLayoutCreateInfo& info) {
  return count_descriptors(info) <= kMaxSetDescriptors &&
         std::all_of(info.pBindings, info.pBindings + info.bindingCount, [&](const auto& binding) {
           return binding.binding < kMaxBindings &&
                  std::ranges::count(mutable_types(info, binding),
                                     VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) == 0 &&
                  (!is_inline(binding) || binding.descriptorCount <= kMaxInlineBytes);
         });
}

bool ends_variably(const VkDescriptorSetLayoutCreateInfo& info) {
  const auto* flags = find_in_chain<VkDescriptorSetLayoutBindingFlagsCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
  if (flags == nullptr) return false;
  return std::ranges::any_of(std::span(flags->pBindingFlags, flags->bindingCount), [](auto bits) {
    return (bits & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT) != 0;
  });
}

DescriptorSize size_of(const Chip& chip, DescriptorKind kind,
                       std::span<const VkDescriptorType> types) {
  if (kind == DescriptorKind::kInlineUniformBlock) return {.stride = 1};
  if (kind != DescriptorKind::kMutable) return chip.descriptor_size(kind);
  // A shader may load an image's words before it knows that it wants fewer.
  DescriptorSize size{chip.descriptor_size(DescriptorKind::kSampledImage).stride};
  for (const VkDescriptorType type : types)
    size.stride = std::max(size.stride, chip.descriptor_size(to_kind(type)).stride);
  return size;
}

void add_binding(const Chip& chip, const VkDescriptorSetLayoutBinding& info,
                 std::span<const VkDescriptorType> types, SetLayout& set) {
  set.bindings.resize(info.binding + 1);
  set.immutable_samplers.resize(info.binding + 1);
  compiler::BindingLayout& binding = set.bindings.back();
  binding = {.kind = to_kind(info.descriptorType), .count = info.descriptorCount};
  if (info.descriptorType == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
      info.descriptorType == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC) {
    binding.stride = chip.descriptor_size(DescriptorKind::kStorageBuffer).stride;
    binding.dynamic_index = set.dynamic_buffers;
    set.dynamic_buffers += binding.count;
    return;
  }
  const DescriptorSize size = size_of(chip, binding.kind, types);
  binding.offset = set.bytes;
  binding.stride = size.stride;
  binding.sampler_offset = size.sampler_offset;
  set.bytes = align_up(set.bytes + binding.count * binding.stride, kBindingAlignment);
  if (info.descriptorType > VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) return;
  for (uint32_t i = 0; info.pImmutableSamplers != nullptr && i < binding.count; ++i) {
    set.immutable_samplers.back().push_back(from(info.pImmutableSamplers[i])->sampler);
  }
}

VkResult CreateDescriptorSetLayout(VkDevice device, const VkDescriptorSetLayoutCreateInfo* info,
                                   Allocator, VkDescriptorSetLayout* handle) {
  if (!is_supported(*info)) {
    unsupported("a set with more than {} descriptors, or a binding number from {}",
                kMaxSetDescriptors, kMaxBindings);
  }
  std::map<uint32_t, const VkDescriptorSetLayoutBinding*> sorted;
  for (const auto& binding : std::span(info->pBindings, info->bindingCount))
    sorted[binding.binding] = &binding;
  auto layout = std::make_shared<SetLayout>();
  for (const auto& [number, binding] : sorted)
    add_binding(from(device)->chip, *binding, mutable_types(*info, *binding), *layout);
  layout->ends_variably = ends_variably(*info);
  return publish(DescriptorSetLayout{{}, std::move(layout)}, handle);
}

void GetDescriptorSetLayoutSupport(VkDevice, const VkDescriptorSetLayoutCreateInfo* info,
                                   VkDescriptorSetLayoutSupport* out) {
  out->supported = is_supported(*info);
  auto* variable = find_output<VkDescriptorSetVariableDescriptorCountLayoutSupport>(
      out->pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_LAYOUT_SUPPORT);
  if (variable == nullptr) return;
  variable->maxVariableDescriptorCount = 0;
  if (!out->supported || !ends_variably(*info)) return;
  const auto last = std::ranges::max(std::span(info->pBindings, info->bindingCount), {},
                                     &VkDescriptorSetLayoutBinding::binding);
  variable->maxVariableDescriptorCount =
      is_inline(last) ? kMaxInlineBytes
                      : kMaxSetDescriptors - count_descriptors(*info) + last.descriptorCount;
}

VkResult CreatePipelineLayout(VkDevice device, const VkPipelineLayoutCreateInfo* info, Allocator,
                              VkPipelineLayout* handle) {
  const uint32_t max_sets = from(device)->physical.traits.max_sets;
  if (info->setLayoutCount > max_sets) unsupported("more than {} descriptor sets", max_sets);
  compiler::PipelineLayout layout;
  std::vector<std::shared_ptr<const SetLayout>> sets;
  for (VkDescriptorSetLayout set_handle : std::span(info->pSetLayouts, info->setLayoutCount)) {
    // The layout of a pipeline library may leave out the sets that its stages do not use.
    const SetLayout& set =
        *sets.emplace_back(set_handle ? from(set_handle)->layout : std::make_shared<SetLayout>());
    for (compiler::BindingLayout& binding : layout.sets.emplace_back(set.bindings)) {
      if (binding.is_dynamic()) binding.dynamic_index += layout.dynamic_buffers;
    }
    layout.dynamic_buffers += set.dynamic_buffers;
  }
  for (const auto& range : std::span(info->pPushConstantRanges, info->pushConstantRangeCount)) {
    layout.push_constant_bytes = std::max(layout.push_constant_bytes, range.offset + range.size);
  }
  if (layout.dynamic_buffers > kMaxDynamicBuffers) {
    unsupported("more than {} dynamic buffers", kMaxDynamicBuffers);
  }
  if (layout.push_constant_bytes > kMaxPushConstantBytes) {
    unsupported("more than {} bytes of push constants", kMaxPushConstantBytes);
  }
  return publish(PipelineLayout{{}, std::move(layout), std::move(sets)}, handle);
}

VkResult CreateDescriptorPool(VkDevice, const VkDescriptorPoolCreateInfo*, Allocator,
                              VkDescriptorPool* pool) {
  return publish(DescriptorPool{}, pool);
}

VkResult ResetDescriptorPool(VkDevice, VkDescriptorPool pool, VkDescriptorPoolResetFlags) {
  from(pool)->sets.clear();
  return VK_SUCCESS;
}

VkResult AllocateDescriptorSets(VkDevice device, const VkDescriptorSetAllocateInfo* info,
                                VkDescriptorSet* handles) {
  std::fill_n(handles, info->descriptorSetCount, VK_NULL_HANDLE);
  std::vector<std::unique_ptr<DescriptorSet>> sets;
  const auto* counts = find_in_chain<VkDescriptorSetVariableDescriptorCountAllocateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO);
  for (uint32_t i = 0; i < info->descriptorSetCount; ++i) {
    const bool is_counted = counts != nullptr && i < counts->descriptorSetCount;
    sets.push_back(make_set(*from(device), from(info->pSetLayouts[i])->layout,
                            is_counted ? counts->pDescriptorCounts[i] : 0));
  }
  for (auto& set : sets) {
    *handles = to_handle(set.get());
    from(info->descriptorPool)->sets.emplace(*handles++, std::move(set));
  }
  return VK_SUCCESS;
}

VkResult FreeDescriptorSets(VkDevice, VkDescriptorPool pool, uint32_t count,
                            const VkDescriptorSet* sets) {
  for (VkDescriptorSet set : std::span(sets, count)) from(pool)->sets.erase(set);
  return VK_SUCCESS;
}

}  // namespace

EntryPoints descriptors_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(CreateDescriptorSetLayout),
      LOCKSTEP_ENTRY_AS(DestroyDescriptorSetLayout, destroy),
      LOCKSTEP_ENTRY(GetDescriptorSetLayoutSupport),
      LOCKSTEP_ENTRY(CreatePipelineLayout),
      LOCKSTEP_ENTRY_AS(DestroyPipelineLayout, destroy),
      LOCKSTEP_ENTRY(CreateDescriptorPool),
      LOCKSTEP_ENTRY_AS(DestroyDescriptorPool, destroy),
      LOCKSTEP_ENTRY(ResetDescriptorPool),
      LOCKSTEP_ENTRY(AllocateDescriptorSets),
      LOCKSTEP_ENTRY(FreeDescriptorSets),
  };
  return table;
}

}  // namespace lockstep::harness::driver
