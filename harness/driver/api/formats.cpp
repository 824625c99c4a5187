// Vulkan's formats, and what each device can do with them.
#include "harness/driver/api/formats.h"

#include <bit>

#include "harness/driver/api/instance.h"

namespace lockstep::harness::driver {
namespace {

using enum isa::Numeric;
using isa::Format;

// Vulkan numbers the formats of one bit layout in a row, by numeric kind.
struct Family {
  VkFormat first;
  Format layout;
  std::span<const isa::Numeric> numerics;
};

constexpr isa::Numeric kBytes[] = {kUnorm, kSnorm, kUscaled, kSscaled, kUint, kSint, kSrgb};
constexpr isa::Numeric kShorts[] = {kUnorm, kSnorm, kUscaled, kSscaled, kUint, kSint, kFloat};
constexpr isa::Numeric kWords[] = {kUint, kSint, kFloat};
constexpr isa::Numeric kShared[] = {kSharedExponent};
constexpr auto kOnlyUnorm = std::span(kBytes).first<1>();
constexpr auto kOnlyFloat = std::span(kWords).last<1>();
constexpr auto kTens = std::span(kBytes).first<6>();

constexpr Format array(uint8_t bits, unsigned count) {
  return isa::array_format(kUnorm, bits, count);
}
constexpr Format packed(std::array<uint8_t, 4> widths) {
  return isa::packed_format(kUnorm, widths);
}
constexpr Format kRgba4{kUnorm, 2, {{{12, 4}, {8, 4}, {4, 4}, {0, 4}}}};
constexpr Format kRgb5A1{kUnorm, 2, {{{11, 5}, {6, 5}, {1, 5}, {0, 1}}}};

constexpr Family kFamilies[] = {
    {VK_FORMAT_R4G4B4A4_UNORM_PACK16, kRgba4, kOnlyUnorm},
    {VK_FORMAT_B4G4R4A4_UNORM_PACK16, swap_red_blue(kRgba4), kOnlyUnorm},
    {VK_FORMAT_A4R4G4B4_UNORM_PACK16, swap_red_blue(packed({4, 4, 4, 4})), kOnlyUnorm},
    {VK_FORMAT_A4B4G4R4_UNORM_PACK16, packed({4, 4, 4, 4}), kOnlyUnorm},
    {VK_FORMAT_R5G6B5_UNORM_PACK16, swap_red_blue(packed({5, 6, 5})), kOnlyUnorm},
    {VK_FORMAT_B5G6R5_UNORM_PACK16, packed({5, 6, 5}), kOnlyUnorm},
    {VK_FORMAT_R5G5B5A1_UNORM_PACK16, kRgb5A1, kOnlyUnorm},
    {VK_FORMAT_B5G5R5A1_UNORM_PACK16, swap_red_blue(kRgb5A1), kOnlyUnorm},
    {VK_FORMAT_A1R5G5B5_UNORM_PACK16, swap_red_blue(packed({5, 5, 5, 1})), kOnlyUnorm},
    {VK_FORMAT_R8_UNORM, array(8, 1), kBytes},
    {VK_FORMAT_R8G8_UNORM, array(8, 2), kBytes},
    {VK_FORMAT_R8G8B8_UNORM, array(8, 3), kBytes},
    {VK_FORMAT_B8G8R8_UNORM, swap_red_blue(array(8, 3)), kBytes},
    {VK_FORMAT_R8G8B8A8_UNORM, array(8, 4), kBytes},
    {VK_FORMAT_B8G8R8A8_UNORM, swap_red_blue(array(8, 4)), kBytes},
    {VK_FORMAT_A8B8G8R8_UNORM_PACK32, array(8, 4), kBytes},
    {VK_FORMAT_A2R10G10B10_UNORM_PACK32, swap_red_blue(packed({10, 10, 10, 2})), kTens},
    {VK_FORMAT_A2B10G10R10_UNORM_PACK32, packed({10, 10, 10, 2}), kTens},
    {VK_FORMAT_R16_UNORM, array(16, 1), kShorts},
    {VK_FORMAT_R16G16_UNORM, array(16, 2), kShorts},
    {VK_FORMAT_R16G16B16_UNORM, array(16, 3), kShorts},
    {VK_FORMAT_R16G16B16A16_UNORM, array(16, 4), kShorts},
    {VK_FORMAT_R32_UINT, array(32, 1), kWords},
    {VK_FORMAT_R32G32_UINT, array(32, 2), kWords},
    {VK_FORMAT_R32G32B32_UINT, array(32, 3), kWords},
    {VK_FORMAT_R32G32B32A32_UINT, array(32, 4), kWords},
    {VK_FORMAT_R64_UINT, array(32, 2), std::span(kWords).first<2>()},
    {VK_FORMAT_B10G11R11_UFLOAT_PACK32, isa::kR11G11B10Float, kOnlyFloat},
    {VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, isa::kRgb9E5, kShared},
};

// Each of these comes as unorm, and then as sRGB or snorm.
Format compressed_format(VkFormat format) {
  using enum isa::Compression;
  constexpr std::array kKinds{kBc1,      kBc1,  kBc2,  kBc3,     kBc4,
                              kBc5,      kBc6h, kBc7,  kEtc2Rgb, kEtc2PunchThrough,
                              kEtc2Rgba, kEacR, kEacRg};
  const size_t pair = (format - VK_FORMAT_BC1_RGB_UNORM_BLOCK) / 2;
  const isa::Compression kind = pair < kKinds.size() ? kKinds[pair] : kAstc;
  const isa::Numeric second = isa::can_decode_to(kind, kSrgb) ? kSrgb : kSnorm;
  const isa::Numeric numeric = (format - VK_FORMAT_BC1_RGB_UNORM_BLOCK) % 2 == 0 ? kUnorm : second;
  if (kind == kAstc)
    return isa::compressed_format(kind, numeric, isa::kAstcBlocks[pair - kKinds.size()]);
  Format result = isa::compressed_format(kind, numeric);
  if (pair == 0) result.channels[3] = {};  // BC1 without its alpha.
  return result;
}

Format color_format(VkFormat format) {
  if (format >= VK_FORMAT_BC1_RGB_UNORM_BLOCK && format <= VK_FORMAT_ASTC_12x12_SRGB_BLOCK) {
    return compressed_format(format);
  }
  for (const Family& family : kFamilies) {
    const size_t index = format - family.first;
    if (index >= family.numerics.size()) continue;
    return {family.numerics[index], family.layout.bytes, family.layout.channels};
  }
  return {};
}

Format depth_format(VkFormat format) {
  switch (format) {
    case VK_FORMAT_D16_UNORM:
    case VK_FORMAT_D16_UNORM_S8_UINT: return isa::kDepth16;
    case VK_FORMAT_X8_D24_UNORM_PACK32:
    case VK_FORMAT_D24_UNORM_S8_UINT: return isa::kDepth24;
    case VK_FORMAT_D32_SFLOAT:
    case VK_FORMAT_D32_SFLOAT_S8_UINT: return isa::kDepth32;
    default: return {};
  }
}

constexpr VkFormatFeatureFlags2 kReadable =
    VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT | VK_FORMAT_FEATURE_2_BLIT_SRC_BIT |
    VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT;

constexpr VkFormatFeatureFlags2 kMinMax = VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_MINMAX_BIT;

VkFormatFeatureFlags2 without_format(const Chip& chip, const Format& format) {
  if (!chip.converts_on_read(format)) return VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT;
  return VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT |
         VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT;
}

bool is_scaled(const Format& format) {
  return format.numeric == kUscaled || format.numeric == kSscaled;
}
bool is_storable(const Chip& chip, const Format& format) {
  return !is_scaled(format) && format.numeric != kSrgb && format.numeric != kSharedExponent &&
         chip.supports(format, FormatUse::kStorageImage);
}
bool has_atomics(const Chip& chip, const Format& format) {
  return (format.is_integer() || (format.numeric == kFloat && chip.traits().float_atomics)) &&
         format.bytes == 4 && format.channel_count() == 1;
}

VkFormatFeatureFlags2 color_features(const Chip& chip, const Format& format) {
  if (is_scaled(format) || !chip.supports(format, FormatUse::kSampledImage)) return 0;
  VkFormatFeatureFlags2 features = kReadable;
  if (!format.is_integer()) features |= VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT;
  if (format.is_compressed()) return features;
  if (!format.is_integer() && format.channel_count() == 1) features |= kMinMax;
  if (format.numeric != kSharedExponent) {
    features |= VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT | VK_FORMAT_FEATURE_2_BLIT_DST_BIT;
    if (!format.is_integer()) features |= VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BLEND_BIT;
  }
  if (is_storable(chip, format))
    features |= VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT | without_format(chip, format);
  if (has_atomics(chip, format)) features |= VK_FORMAT_FEATURE_2_STORAGE_IMAGE_ATOMIC_BIT;
  return features;
}

// These exist for atomics. The chip takes a texel as two channels, and the shader joins them.
bool is_64_bit(VkFormat format) {
  return format == VK_FORMAT_R64_UINT || format == VK_FORMAT_R64_SINT;
}

VkFormatFeatureFlags2 image_features(const Chip& chip, VkFormat format) {
  constexpr VkFormatFeatureFlags2 kAtomic =
      VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT | VK_FORMAT_FEATURE_2_STORAGE_IMAGE_ATOMIC_BIT |
      VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT;
  if (is_64_bit(format)) return chip.traits().int64_images ? kAtomic : 0;
  if (const Format color = color_format(format)) return color_features(chip, color);
  constexpr VkFormatFeatureFlags2 kAttachable = kReadable | VK_FORMAT_FEATURE_2_BLIT_DST_BIT |
                                                VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT;
  if (format == VK_FORMAT_S8_UINT) return kAttachable;
  const Format depth = depth_format(format);
  if (!depth || !chip.supports(depth, FormatUse::kSampledImage)) return 0;
  return kAttachable | kMinMax | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT |
         VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT;
}

VkFormatFeatureFlags2 buffer_features(const Chip& chip, VkFormat name) {
  constexpr VkFormatFeatureFlags2 kAtomic = VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_BIT |
                                            VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_ATOMIC_BIT;
  if (wide_channels(name) != 0) {
    return (is_64_bit(name) && chip.traits().int64_images ? kAtomic : 0) |
           (chip.traits().float64 ? VK_FORMAT_FEATURE_2_VERTEX_BUFFER_BIT : 0);
  }
  const Format format = color_format(name);
  if (!format || format.is_compressed()) return 0;
  VkFormatFeatureFlags2 features = 0;
  if (format.numeric != kSrgb && format.numeric != kSharedExponent &&
      chip.supports(format, FormatUse::kVertexBuffer)) {
    features |= VK_FORMAT_FEATURE_2_VERTEX_BUFFER_BIT;
  }
  if (is_scaled(format) || !chip.supports(format, FormatUse::kTexelBuffer)) return features;
  features |= VK_FORMAT_FEATURE_2_UNIFORM_TEXEL_BUFFER_BIT;
  if (is_storable(chip, format)) {
    features |= VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_BIT | without_format(chip, format);
  }
  if (has_atomics(chip, format)) features |= VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_ATOMIC_BIT;
  return features;
}

void GetPhysicalDeviceFormatProperties2(VkPhysicalDevice device, VkFormat format,
                                        VkFormatProperties2* out) {
  const Chip& chip = *from(device)->chip;
  const VkFormatFeatureFlags2 image = image_features(chip, format);
  const VkFormatFeatureFlags2 buffer = buffer_features(chip, format);
  const auto narrow = [](VkFormatFeatureFlags2 flags) { return VkFlags(flags & INT32_MAX); };
  out->formatProperties = {narrow(image), narrow(image), narrow(buffer)};
  if (auto* wide =
          find_output<VkFormatProperties3>(out->pNext, VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3)) {
    *wide = {wide->sType, wide->pNext, image, image, buffer};
  }
}

void GetPhysicalDeviceFormatProperties(VkPhysicalDevice device, VkFormat format,
                                       VkFormatProperties* out) {
  VkFormatProperties2 properties{};
  GetPhysicalDeviceFormatProperties2(device, format, &properties);
  *out = properties.formatProperties;
}

bool allows_usage(VkFormatFeatureFlags2 features, VkImageUsageFlags usage) {
  const auto allows = [&](VkImageUsageFlags bit, VkFormatFeatureFlags2 needed) {
    return (usage & bit) == 0 || (features & needed) != 0;
  };
  return allows(VK_IMAGE_USAGE_SAMPLED_BIT, VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT) &&
         allows(VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT,
                VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT |
                    VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT) &&
         allows(VK_IMAGE_USAGE_STORAGE_BIT, VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT) &&
         allows(VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT) &&
         allows(VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT,
                VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT);
}

VkResult GetPhysicalDeviceImageFormatProperties(VkPhysicalDevice handle, VkFormat format,
                                                VkImageType type, VkImageTiling tiling,
                                                VkImageUsageFlags usage, VkImageCreateFlags flags,
                                                VkImageFormatProperties* out) {
  const PhysicalDevice& device = *from(handle);
  const VkFormatFeatureFlags2 features = image_features(*device.chip, format);
  const bool views_decide = (flags & VK_IMAGE_CREATE_EXTENDED_USAGE_BIT) != 0;
  *out = {};
  // Blocks are viewed a slice at a time, since not every descriptor can hold the pitch of slices.
  const VkImageCreateFlags lacking =
      VK_IMAGE_CREATE_SPARSE_BINDING_BIT |
      (type == VK_IMAGE_TYPE_3D ? VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT : 0);
  if (features == 0 || (flags & lacking) != 0 ||
      (type == VK_IMAGE_TYPE_1D && color_format(format).is_compressed()) ||
      (!views_decide && !allows_usage(features, usage))) {
    return VK_ERROR_FORMAT_NOT_SUPPORTED;
  }
  const bool is_3d = type == VK_IMAGE_TYPE_3D;
  const uint32_t size = is_3d ? kMaxImageLayers : kMaxImageSize;
  const bool multisampled =
      type == VK_IMAGE_TYPE_2D && tiling == VK_IMAGE_TILING_OPTIMAL &&
      (flags & VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT) == 0 &&
      (features & VK_FORMAT_FEATURE_2_BLIT_DST_BIT) != 0 &&
      ((usage & VK_IMAGE_USAGE_STORAGE_BIT) == 0 || device.traits.multisampled_storage);
  *out = {{size, type == VK_IMAGE_TYPE_1D ? 1 : size, is_3d ? size : 1},
          static_cast<uint32_t>(std::bit_width(size)),
          is_3d ? 1 : kMaxImageLayers,
          multisampled ? device.sample_counts() : 1,
          isa::kMaxImageBytes};
  return VK_SUCCESS;
}

VkResult GetPhysicalDeviceImageFormatProperties2(VkPhysicalDevice device,
                                                 const VkPhysicalDeviceImageFormatInfo2* info,
                                                 VkImageFormatProperties2* out) {
  const auto* external = find_in_chain<VkPhysicalDeviceExternalImageFormatInfo>(
      info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO);
  const bool is_external = external != nullptr && external->handleType != 0;
  return GetPhysicalDeviceImageFormatProperties(
      device, is_external ? VK_FORMAT_UNDEFINED : info->format, info->type, info->tiling,
      info->usage, info->flags, &out->imageFormatProperties);
}

void GetPhysicalDeviceSparseImageFormatProperties(VkPhysicalDevice, VkFormat, VkImageType,
                                                  VkSampleCountFlagBits, VkImageUsageFlags,
                                                  VkImageTiling, uint32_t* count,
                                                  VkSparseImageFormatProperties*) {
  *count = 0;
}

}  // namespace

unsigned wide_channels(VkFormat format) {
  if (format < VK_FORMAT_R64_UINT || format > VK_FORMAT_R64G64B64A64_SFLOAT) return 0;
  return 1 + (format - VK_FORMAT_R64_UINT) / std::size(kWords);
}

Format aspect_format(VkFormat format, VkImageAspectFlags aspect) {
  if (aspect == VK_IMAGE_ASPECT_COLOR_BIT) return color_format(format);
  if (aspect == VK_IMAGE_ASPECT_DEPTH_BIT) return depth_format(format);
  const bool has_stencil = format >= VK_FORMAT_S8_UINT && format <= VK_FORMAT_D32_SFLOAT_S8_UINT;
  return has_stencil ? isa::kStencil8 : Format{};
}

VkImageAspectFlags format_aspects(VkFormat format) {
  VkImageAspectFlags aspects = 0;
  for (const VkImageAspectFlags aspect :
       {VK_IMAGE_ASPECT_COLOR_BIT, VK_IMAGE_ASPECT_DEPTH_BIT, VK_IMAGE_ASPECT_STENCIL_BIT}) {
    if (aspect_format(format, aspect)) aspects |= aspect;
  }
  return aspects;
}

EntryPoints formats_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(GetPhysicalDeviceFormatProperties),
      LOCKSTEP_ENTRY(GetPhysicalDeviceFormatProperties2),
      LOCKSTEP_ENTRY(GetPhysicalDeviceImageFormatProperties),
      LOCKSTEP_ENTRY(GetPhysicalDeviceImageFormatProperties2),
      LOCKSTEP_ENTRY(GetPhysicalDeviceSparseImageFormatProperties),
      LOCKSTEP_ENTRY_AS(GetPhysicalDeviceSparseImageFormatProperties2, nothing_sparse),
  };
  return table;
}

}  // namespace lockstep::harness::driver
