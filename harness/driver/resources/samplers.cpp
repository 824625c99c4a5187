#include "harness/driver/resources/samplers.h"

#include "harness/driver/api/device.h"
#include "harness/driver/api/formats.h"
#include "support/bits.h"

namespace lockstep::harness::driver {

BorderTable::BorderTable(AddressSpace& addresses, const Chip& chip)
    : stride_(chip.border_color_bytes()),
      block_(addresses.allocate_in_heap(kBorderColors * stride_)) {
  for (const isa::BorderType type : {isa::BorderType::kFloat, isa::BorderType::kInteger}) {
    const uint32_t one = type == isa::BorderType::kFloat ? float_bits(1) : 1;
    write(isa::Sampler{.border = isa::Border::kOpaqueBlack, .border_type = type}.border_entry(),
          {0, 0, 0, one});
    write(isa::Sampler{.border = isa::Border::kOpaqueWhite, .border_type = type}.border_entry(),
          {one, one, one, one});
  }
}

void BorderTable::write(uint32_t index, const isa::BorderColor& color) {
  std::ranges::copy(color, block_->words(index * stride_));
}

std::shared_ptr<const uint32_t> BorderTable::add(const isa::BorderColor& color) {
  const std::lock_guard lock(mutex_);
  const uint32_t index = entries_.take(1);
  write(index, color);
  return {new uint32_t(index), [this](const uint32_t* entry) {
            const std::lock_guard freeing(mutex_);
            entries_.give_back(*entry, 1);
            delete entry;
          }};
}

namespace {

VkResult CreateSampler(VkDevice device, const VkSamplerCreateInfo* info, Allocator,
                       VkSampler* handle) {
  const auto* reduction = find_in_chain<VkSamplerReductionModeCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO);
  const float anisotropy = info->anisotropyEnable ? info->maxAnisotropy : 1;
  isa::Sampler sampler{
      .mag_filter = static_cast<isa::Filter>(info->magFilter),
      .min_filter = static_cast<isa::Filter>(info->minFilter),
      .mip_filter = static_cast<isa::Filter>(info->mipmapMode),
      .address_modes = {static_cast<isa::AddressMode>(info->addressModeU),
                        static_cast<isa::AddressMode>(info->addressModeV),
                        static_cast<isa::AddressMode>(info->addressModeW)},
      // Vulkan has each colour twice: as floats, then as integers.
      .border = static_cast<isa::Border>(info->borderColor / 2 % 3),
      .border_type =
          info->borderColor % 2 == 0 ? isa::BorderType::kFloat : isa::BorderType::kInteger,
      .reduction = static_cast<isa::Reduction>(reduction != nullptr ? reduction->reductionMode : 0),
      .compare = static_cast<isa::CompareOp>(info->compareEnable ? info->compareOp : 0),
      .compare_enabled = info->compareEnable != VK_FALSE,
      .unnormalized = info->unnormalizedCoordinates != VK_FALSE,
      .max_anisotropy = static_cast<uint8_t>(std::min(std::max(1.F, anisotropy), kMaxAnisotropy)),
      .lod_bias = info->mipLodBias,
      .min_lod = info->minLod,
      .max_lod = info->maxLod,
      .seamless_cubes = (info->flags & VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT) == 0};
  const auto* custom = find_in_chain<VkSamplerCustomBorderColorCreateInfoEXT>(
      info->pNext, VK_STRUCTURE_TYPE_SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT);
  if (info->borderColor < isa::kStandardBorders || custom == nullptr)
    return publish(Sampler{{}, sampler}, handle);
  sampler.border = isa::Border::kCustom;
  sampler.border_color = std::to_array(custom->customBorderColor.uint32);
  isa::BorderColor stored = sampler.border_color;
  if (from(device)->chip.swaps_red_and_blue(aspect_format(custom->format)))
    std::swap(stored[0], stored[2]);
  const std::shared_ptr entry = from(device)->border_colors.add(stored);
  sampler.border_index = *entry;
  return publish(Sampler{{}, sampler, entry}, handle);
}

VkResult CreateSamplerYcbcrConversion(VkDevice, const VkSamplerYcbcrConversionCreateInfo*,
                                      Allocator, VkSamplerYcbcrConversion*) {
  return VK_ERROR_FEATURE_NOT_PRESENT;
}

}  // namespace

EntryPoints samplers_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(CreateSampler),
      LOCKSTEP_ENTRY_AS(DestroySampler, destroy),
      LOCKSTEP_ENTRY(CreateSamplerYcbcrConversion),
      LOCKSTEP_NO_EFFECT(DestroySamplerYcbcrConversion),
  };
  return table;
}

}  // namespace lockstep::harness::driver
