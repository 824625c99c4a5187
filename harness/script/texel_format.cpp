// Vulkan's formats. A format's name spells its channels, so the names are the table.
// The driver's own table is not used, so that a fault in it cannot hide on both sides.
#include <algorithm>
#include <cctype>
#include <span>

#include "harness/script/data_type.h"
#include "support/bits.h"

namespace lockstep::harness::script {
namespace {

using isa::Numeric;

struct Suffix {
  std::string_view name;
  Numeric numeric;
};

constexpr Suffix kUnorm{"UNORM", Numeric::kUnorm};
constexpr Suffix kSnorm{"SNORM", Numeric::kSnorm};
constexpr Suffix kUscaled{"USCALED", Numeric::kUscaled};
constexpr Suffix kSscaled{"SSCALED", Numeric::kSscaled};
constexpr Suffix kUint{"UINT", Numeric::kUint};
constexpr Suffix kSint{"SINT", Numeric::kSint};
constexpr Suffix kSfloat{"SFLOAT", Numeric::kFloat};

constexpr Suffix kOnlyUnorm[] = {kUnorm};
constexpr Suffix kOnlyUfloat[] = {{"UFLOAT", Numeric::kFloat}};
constexpr Suffix k8Bit[] = {
    kUnorm, kSnorm, kUscaled, kSscaled, kUint, kSint, {"SRGB", Numeric::kSrgb}};
constexpr Suffix k10Bit[] = {kUnorm, kSnorm, kUscaled, kSscaled, kUint, kSint};
constexpr Suffix k16Bit[] = {kUnorm, kSnorm, kUscaled, kSscaled, kUint, kSint, kSfloat};
constexpr Suffix kWide[] = {kUint, kSint, kSfloat};

// Formats that Vulkan numbers in a row.
struct Family {
  VkFormat first;
  std::string_view channels;
  std::span<const Suffix> suffixes;
  unsigned packed_bits = 0;
};

constexpr Family kFamilies[] = {
    {VK_FORMAT_R4G4_UNORM_PACK8, "R4G4", kOnlyUnorm, 8},
    {VK_FORMAT_R4G4B4A4_UNORM_PACK16, "R4G4B4A4", kOnlyUnorm, 16},
    {VK_FORMAT_B4G4R4A4_UNORM_PACK16, "B4G4R4A4", kOnlyUnorm, 16},
    {VK_FORMAT_R5G6B5_UNORM_PACK16, "R5G6B5", kOnlyUnorm, 16},
    {VK_FORMAT_B5G6R5_UNORM_PACK16, "B5G6R5", kOnlyUnorm, 16},
    {VK_FORMAT_R5G5B5A1_UNORM_PACK16, "R5G5B5A1", kOnlyUnorm, 16},
    {VK_FORMAT_B5G5R5A1_UNORM_PACK16, "B5G5R5A1", kOnlyUnorm, 16},
    {VK_FORMAT_A1R5G5B5_UNORM_PACK16, "A1R5G5B5", kOnlyUnorm, 16},
    {VK_FORMAT_R8_UNORM, "R8", k8Bit},
    {VK_FORMAT_R8G8_UNORM, "R8G8", k8Bit},
    {VK_FORMAT_R8G8B8_UNORM, "R8G8B8", k8Bit},
    {VK_FORMAT_B8G8R8_UNORM, "B8G8R8", k8Bit},
    {VK_FORMAT_R8G8B8A8_UNORM, "R8G8B8A8", k8Bit},
    {VK_FORMAT_B8G8R8A8_UNORM, "B8G8R8A8", k8Bit},
    {VK_FORMAT_A8B8G8R8_UNORM_PACK32, "A8B8G8R8", k8Bit, 32},
    {VK_FORMAT_A2R10G10B10_UNORM_PACK32, "A2R10G10B10", k10Bit, 32},
    {VK_FORMAT_A2B10G10R10_UNORM_PACK32, "A2B10G10R10", k10Bit, 32},
    {VK_FORMAT_R16_UNORM, "R16", k16Bit},
    {VK_FORMAT_R16G16_UNORM, "R16G16", k16Bit},
    {VK_FORMAT_R16G16B16_UNORM, "R16G16B16", k16Bit},
    {VK_FORMAT_R16G16B16A16_UNORM, "R16G16B16A16", k16Bit},
    {VK_FORMAT_R32_UINT, "R32", kWide},
    {VK_FORMAT_R32G32_UINT, "R32G32", kWide},
    {VK_FORMAT_R32G32B32_UINT, "R32G32B32", kWide},
    {VK_FORMAT_R32G32B32A32_UINT, "R32G32B32A32", kWide},
    {VK_FORMAT_R64_UINT, "R64", kWide},
    {VK_FORMAT_R64G64_UINT, "R64G64", kWide},
    {VK_FORMAT_R64G64B64_UINT, "R64G64B64", kWide},
    {VK_FORMAT_R64G64B64A64_UINT, "R64G64B64A64", kWide},
    {VK_FORMAT_B10G11R11_UFLOAT_PACK32, "B10G11R11", kOnlyUfloat, 32},
    {VK_FORMAT_A4R4G4B4_UNORM_PACK16, "A4R4G4B4", kOnlyUnorm, 16},
    {VK_FORMAT_A4B4G4R4_UNORM_PACK16, "A4B4G4R4", kOnlyUnorm, 16},
};

// A packed format names its highest channel first, and any other its lowest.
Plane colour_plane(const Family& family, Numeric numeric) {
  Plane plane;
  uint32_t used = 0;
  for (size_t at = 0; at < family.channels.size();) {
    const auto component =
        static_cast<uint8_t>(std::string_view("RGBA").find(family.channels[at++]));
    uint8_t bits = 0;
    for (; at < family.channels.size() && std::isdigit(family.channels[at]) != 0; ++at) {
      bits = bits * 10 + (family.channels[at] - '0');
    }
    const bool is_linear_alpha = numeric == Numeric::kSrgb && component == 3;
    plane.channels.push_back({family.packed_bits != 0 ? family.packed_bits - used - bits : used,
                              bits, is_linear_alpha ? Numeric::kUnorm : numeric, component});
    used += bits;
  }
  plane.texel_bytes = used / 8;
  return plane;
}

// Only the size of their blocks matters, since nothing but a sampler reads them.
void add_compressed(std::vector<TexelFormat>& formats) {
  int number = VK_FORMAT_E5B9G9R9_UFLOAT_PACK32;
  const auto add = [&](const std::string& name, int count, uint32_t bytes, VkExtent2D block) {
    for (int i = 0; i < count; ++i) {
      formats.push_back({static_cast<VkFormat>(number++),
                         name,
                         false,
                         {{VK_IMAGE_ASPECT_COLOR_BIT, bytes, {}, block}}});
    }
  };
  add("E5B9G9R9", 1, 4, {1, 1});
  number = VK_FORMAT_BC1_RGB_UNORM_BLOCK;
  add("BC1", 4, 8, {4, 4});
  for (const std::string name : {"BC2", "BC3", "BC4", "BC5", "BC6H", "BC7"})
    add(name, 2, name == "BC4" ? 8 : 16, {4, 4});
  add("ETC2", 4, 8, {4, 4});
  add("ETC2", 2, 16, {4, 4});
  add("EAC", 2, 8, {4, 4});
  add("EAC", 2, 16, {4, 4});
  constexpr VkExtent2D kAstcBlocks[] = {{4, 4},  {5, 4},   {5, 5},   {6, 5},  {6, 6},
                                        {8, 5},  {8, 6},   {8, 8},   {10, 5}, {10, 6},
                                        {10, 8}, {10, 10}, {12, 10}, {12, 12}};
  for (const VkExtent2D block : kAstcBlocks) add("ASTC", 2, 16, block);
}

std::vector<TexelFormat> list_formats() {
  const Plane depth16{VK_IMAGE_ASPECT_DEPTH_BIT, 2, {{0, 16, Numeric::kUnorm}}};
  const Plane depth24{VK_IMAGE_ASPECT_DEPTH_BIT, 4, {{0, 24, Numeric::kUnorm}}};
  const Plane depth32{VK_IMAGE_ASPECT_DEPTH_BIT, 4, {{0, 32, Numeric::kFloat}}};
  const Plane stencil{VK_IMAGE_ASPECT_STENCIL_BIT, 1, {{0, 8, Numeric::kUint}}};
  std::vector<TexelFormat> formats{
      {VK_FORMAT_D16_UNORM, "D16_UNORM", false, {depth16}},
      {VK_FORMAT_X8_D24_UNORM_PACK32, "X8_D24_UNORM_PACK32", true, {depth24}},
      {VK_FORMAT_D32_SFLOAT, "D32_SFLOAT", false, {depth32}},
      {VK_FORMAT_S8_UINT, "S8_UINT", false, {stencil}},
      {VK_FORMAT_D16_UNORM_S8_UINT, "D16_UNORM_S8_UINT", false, {depth16, stencil}},
      {VK_FORMAT_D24_UNORM_S8_UINT, "D24_UNORM_S8_UINT", false, {depth24, stencil}},
      {VK_FORMAT_D32_SFLOAT_S8_UINT, "D32_SFLOAT_S8_UINT", false, {depth32, stencil}},
  };
  for (const Family& family : kFamilies) {
    int number = family.first;
    for (const Suffix& suffix : family.suffixes) {
      std::string name = std::string(family.channels) + "_" + std::string(suffix.name);
      if (family.packed_bits != 0) name += "_PACK" + std::to_string(family.packed_bits);
      formats.push_back({static_cast<VkFormat>(number++),
                         name,
                         family.packed_bits != 0,
                         {colour_plane(family, suffix.numeric)}});
    }
  }
  add_compressed(formats);
  return formats;
}

const std::vector<TexelFormat>& all_formats() {
  static const std::vector<TexelFormat> formats = list_formats();
  return formats;
}

}  // namespace

VkImageAspectFlags TexelFormat::aspects() const {
  VkImageAspectFlags flags = 0;
  for (const Plane& plane : planes) flags |= plane.aspect;
  return flags;
}

DataType TexelFormat::data_type() const {
  const Plane& plane = planes.front();
  if (!packed) return {plane.channels, plane.texel_bytes, format};
  return {{{0, static_cast<uint8_t>(plane.texel_bytes * 8), Numeric::kUint}},
          plane.texel_bytes,
          format};
}

const TexelFormat* find_format(std::string_view name) {
  const auto found = std::ranges::find(all_formats(), name, &TexelFormat::name);
  return found == all_formats().end() || found->planes[0].channels.empty() ? nullptr : &*found;
}

const TexelFormat* find_format(VkFormat format) {
  const auto found = std::ranges::find(all_formats(), format, &TexelFormat::format);
  return found == all_formats().end() ? nullptr : &*found;
}

}  // namespace lockstep::harness::script
