// Images and texel buffers for a bare shader.
#include <algorithm>
#include <cmath>

#include "harness/script/bare/draft.h"
#include "harness/script/common.h"

namespace lockstep::harness::script {
namespace {

namespace frontend = compiler::frontend;
using frontend::DescriptorKind;
using frontend::ScalarType;
using Point = std::array<double, 3>;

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

constexpr uint32_t kLayers = 4;
constexpr uint32_t kCubeExtent = 32;
// How far, in turns, the waves move from one layer to the next, and from one level to the next.
constexpr double kLayerShift = 0.17;
constexpr double kLevelShift = 0.03;

bool is_texel_buffer(const frontend::Binding& binding) {
  return binding.kind == DescriptorKind::kUniformTexelBuffer ||
         binding.kind == DescriptorKind::kStorageTexelBuffer;
}

DataType texel_type_of(const frontend::Binding& binding) {
  if (binding.compares) return find_format(VK_FORMAT_D32_SFLOAT)->data_type();
  if (binding.format - 1 < std::size(kImageFormats))
    return find_format(kImageFormats[binding.format - 1])->data_type();
  // Every device can filter halves.
  return vector_of(binding.texel, is_filtered(binding) ? 16 : 32);
}

ImageShape shape_of(const frontend::Binding& binding, const Demand& demand, const Grid& grid) {
  // A kernel that asks for an image's size means to cover all of it.
  const uint32_t extent = !grid.is_square                 ? kImageExtent
                          : demand.has(Demand::kMeasured) ? grid.extent
                                                          : std::max(kImageExtent, grid.extent);
  ImageShape shape{.width = extent, .height = extent, .layers = binding.arrayed ? kLayers : 1};
  switch (static_cast<spv::Dim>(binding.dim)) {
    case spv::Dim::Dim1D:
    case spv::Dim::Buffer:
      shape.view_type = binding.arrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
      shape.width = is_filtered(binding) ? kImageExtent : kImageExtent * kImageExtent;
      shape.height = 1;
      break;
    case spv::Dim::Dim3D:
      shape.view_type = VK_IMAGE_VIEW_TYPE_3D;
      shape.depth = kLayers;
      if (is_filtered(binding)) shape.width = shape.height = shape.depth = kCubeExtent;
      break;
    case spv::Dim::Cube:
      shape.view_type = binding.arrayed ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
      shape.layers *= kCubeFaces;
      if (is_filtered(binding)) shape.width = shape.height = kCubeExtent;
      break;
    default:
      shape.view_type = binding.arrayed ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
  }
  if (is_filtered(binding) && demand.has(Demand::kPicksLevel))
    shape.levels = std::bit_width(shape.width);
  return shape;
}

// The unit vector through a point of a face, by Vulkan's table.
Point cube_direction(uint32_t face, double u, double v) {
  const double s = 2 * u - 1;
  const double t = 2 * v - 1;
  const Point faces[] = {{1, -t, -s}, {-1, -t, s}, {s, 1, t},
                         {s, -1, -t}, {s, -t, 1},  {-s, -t, -1}};
  Point direction = faces[face];
  for (double& axis : direction) axis /= std::sqrt(1 + s * s + t * t);
  return direction;
}

// From 0 to 1 and back in one turn. It is a polynomial, since sines differ between C libraries.
double wave(double turns) {
  const double x = 2 * std::abs(turns - std::round(turns));
  return x * x * (3 - 2 * x);
}

// How far along its wave one texel is. Waves tile, and go round a cube without a seam, so that a
// small error in a coordinate or a filter's weight stays small in what is sampled.
double turns_at(const ImageShape& shape, uint32_t level, uint64_t texel, uint32_t component) {
  constexpr Point kFrequencies[] = {{1, 1, 1}, {1, -1, 1}, {2, 1, -1}, {-1, 2, 1}};
  constexpr double kTurnsOverARadius = 0.25;
  const auto [width, height, depth] = shape.extent(level);
  const auto centre = [&](uint32_t extent) {
    const double place = (static_cast<double>(texel % extent) + 0.5) / extent;
    texel /= extent;
    return place;
  };
  Point point{centre(width), centre(height), centre(depth)};
  if (shape.view_type == VK_IMAGE_VIEW_TYPE_CUBE ||
      shape.view_type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY) {
    point = cube_direction(texel % kCubeFaces, point[0], point[1]);
    for (double& axis : point) axis *= kTurnsOverARadius;
    texel /= kCubeFaces;
  }
  const Point& frequency = kFrequencies[component];
  return point[0] * frequency[0] + point[1] * frequency[1] + point[2] * frequency[2] +
         static_cast<double>(texel) * kLayerShift + level * kLevelShift;
}

uint64_t encode(double value, const Field& channel) {
  if (channel.is_normalized()) {
    const double least = channel.is_signed() ? -1 : 0;
    const auto steps = static_cast<double>(low_bits(channel.bits - channel.is_signed()));
    return std::lround(std::clamp(value, least, 1.0) * steps);
  }
  if (channel.bits >= 16) return float_to_bits(value, channel);
  return float_to_bits(std::abs(value), {.bits = 16}) >> (15 - channel.bits);
}

void fill_channel(Seeded& seeded, Resource& image, const Field& channel, const Demand& demand,
                  bool is_smooth) {
  const bool is_real = channel.is_float() || channel.is_normalized();
  Range range = seeded.range_for(demand, true);
  if (channel.is_normalized()) range = {std::clamp(range.low, 0.0, 1.0), std::min(range.high, 1.0)};
  const double phase = seeded.fraction();
  for (const ImageRegion& region : image.regions()) {
    for (uint64_t i = 0; i < region.texels; ++i) {
      uint8_t* texel = &image.contents[region.offset + i * region.plane->texel_bytes];
      const double fraction =
          is_smooth ? wave(turns_at(image.shape, region.level, i, channel.component) + phase)
                    : seeded.fraction();
      channel.store(texel, is_real ? encode(range.at(fraction), channel)
                                   : seeded.value_for(channel, demand, true, i));
    }
  }
}

}  // namespace

bool is_filtered(const frontend::Binding& binding) {
  return (binding.kind == DescriptorKind::kSampledImage ||
          binding.kind == DescriptorKind::kCombinedImageSampler) &&
         binding.texel.kind == ScalarType::Kind::kFloat && binding.format == 0 && !binding.compares;
}

DataType vector_of(ScalarType type, uint8_t bits) {
  return lay_out({field_of(type).numeric, bits, 4}, {});
}

ResourceId add_image(Draft& draft, std::string name, const DataType& type, ImageShape shape) {
  const ResourceId id =
      draft.test.add(Resource{.name = std::move(name), .type = type, .shape = shape});
  reserve_image(draft.test, draft.test[id], draft.tokens);
  draft.test[id].contents.resize(draft.test[id].size);
  return id;
}

ResourceId add_bound_image(Draft& draft, Demands& demands, uint32_t variable,
                           const frontend::Binding& binding, const std::string& name) {
  // Depth stays between 0 and 1.
  static const Demand kDepth{Demand::kPositive | Demand::kModerate};
  if (binding.multisampled)
    draft.tokens.refuse("a shader with multisampled images without a script");
  const ResourceId id =
      add_image(draft, name, texel_type_of(binding),
                shape_of(binding, demands.of_all_lanes(variable), draft.seeded.grid));
  Resource& image = draft.test[id];
  // Where nothing is filtered, every other set has noise.
  const bool is_smooth = is_filtered(binding) || binding.compares || draft.seeded.set % 2 == 0;
  for (const Field& channel : find_format(image.type.format)->planes[0].channels) {
    fill_channel(draft.seeded, image, channel,
                 binding.compares ? kDepth : demands.of(variable, channel.component), is_smooth);
  }
  if (is_texel_buffer(binding)) image.shape = {};
  return id;
}

}  // namespace lockstep::harness::script
