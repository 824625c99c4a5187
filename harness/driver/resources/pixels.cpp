#include "harness/driver/resources/pixels.h"

#include <cstring>

#include "emu/texture/texture.h"
#include "harness/driver/api/formats.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::harness::driver {
namespace {

namespace texture = emu::texture;
using texture::kLanes;
using Lanes = std::array<uint32_t, kLanes>;

struct Channels {
  texture::ChannelsOut out() {
    return {rgba[0].data(), rgba[1].data(), rgba[2].data(), rgba[3].data()};
  }
  texture::ChannelsIn in() const {
    return {rgba[0].data(), rgba[1].data(), rgba[2].data(), rgba[3].data()};
  }

  std::array<Lanes, 4> rgba{};
};

Lanes multiples(uint32_t step) {
  Lanes lanes;
  for (unsigned lane = 0; lane < kLanes; ++lane) lanes[lane] = lane * step;
  return lanes;
}

template <class Visit>
void for_each_row(const isa::Extent& extent, Visit visit) {
  for (uint32_t z = 0; z < extent.depth; ++z) {
    for (uint32_t y = 0; y < extent.height; ++y) visit(y, z);
  }
}

void require_alike(const Box& source, const Box& target) {
  if (source.blocks() != target.blocks() || source.format.bytes != target.format.bytes) {
    invalid("a copy's source and destination differ in size or in bytes per texel");
  }
}

// Depths and stencil values are not negative, so their bits order as they do.
uint32_t combine(uint32_t a, uint32_t b, VkResolveModeFlagBits mode) {
  if (mode == VK_RESOLVE_MODE_MIN_BIT) return std::min(a, b);
  if (mode == VK_RESOLVE_MODE_MAX_BIT) return std::max(a, b);
  return float_bits(bits_float(a) + bits_float(b));
}

Channels resolve_texels(const Box& source, const uint8_t* first, uint64_t mask,
                        VkResolveModeFlagBits mode) {
  const Lanes offsets = multiples(source.samples * source.format.bytes);
  const uint32_t samples = mode == VK_RESOLVE_MODE_SAMPLE_ZERO_BIT ? 1 : source.samples;
  Channels total;
  Channels next;
  texture::load_texels(source.format, first, offsets.data(), mask, total.out());
  for (uint32_t sample = 1; sample < samples; ++sample) {
    texture::load_texels(source.format, first + sample * source.format.bytes, offsets.data(), mask,
                         next.out());
    for (unsigned c = 0; c < 4; ++c) {
      std::ranges::transform(total.rgba[c], next.rgba[c], total.rgba[c].begin(),
                             [mode](uint32_t a, uint32_t b) { return combine(a, b, mode); });
    }
  }
  if (mode != VK_RESOLVE_MODE_AVERAGE_BIT) return total;
  for (Lanes& lanes : total.rgba) {
    for (uint32_t& lane : lanes) lane = float_bits(bits_float(lane) / samples);
  }
  return total;
}

texture::Surface to_surface(const Box& box) {
  isa::ImageView view{.extent = box.extent,
                      .dimension = box.extent.depth > 1 ? isa::Dimension::k3D : isa::Dimension::k2D,
                      .format = box.format};
  view.layout.levels[0] = box.layout();
  return {view, {box.first, box.bytes()}};
}

// One axis of a blit.
struct Stretch {
  Stretch(const Corners& from, const Corners& to, int32_t VkOffset3D::* axis, uint32_t size)
      : first(std::min(to[0].*axis, to[1].*axis)),
        end(std::max(to[0].*axis, to[1].*axis)),
        target_origin(to[0].*axis),
        source_origin(from[0].*axis),
        scale((from[1].*axis - source_origin) / (to[1].*axis - target_origin)) {
    if (first < 0 || end > int64_t{size}) invalid("a blit reaches outside its destination");
  }

  uint32_t source_of(int32_t index) const {
    return float_bits(static_cast<float>((index + 0.5 - target_origin) * scale + source_origin));
  }

  int32_t first;
  int32_t end;
  double target_origin;
  double source_origin;
  double scale;
};

}  // namespace

Box image_box(const Image& image, const VkImageSubresourceLayers& part, VkOffset3D offset,
              VkExtent3D extent) {
  const isa::Format format = aspect_format(image.format, part.aspectMask);
  // A region may cover all of the blocks on the level's edge.
  isa::Extent size = image.shape.extent.at_level(part.mipLevel % isa::kMaxLevels).in_blocks(format);
  size.width *= format.block_width;
  size.height *= format.block_height;
  const int64_t slice = int64_t{offset.z} + part.baseArrayLayer;
  const uint32_t slices = std::max(extent.depth, part.layerCount);
  const auto fits = [](int64_t start, uint32_t count, uint32_t limit) {
    return start >= 0 && start + count <= limit;
  };
  if (image.data == nullptr) invalid("a command uses an image that has no memory");
  if ((part.aspectMask & image.aspects) == 0 || part.mipLevel >= image.shape.levels ||
      !fits(offset.x, extent.width, size.width) || !fits(offset.y, extent.height, size.height) ||
      !fits(slice, slices, size.depth * image.shape.layers)) {
    invalid("a command reaches outside level {} of an image", part.mipLevel);
  }
  const Image::Plane& plane = image.plane(part.aspectMask);
  const isa::LevelLayout& level = plane.layout.levels[part.mipLevel];
  const uint32_t samples = image.shape.samples;
  const uint64_t start = plane.offset + level.offset_of(format, samples, offset.x, offset.y, slice);
  return {image.data + start,
          format,
          samples,
          {extent.width, extent.height, slices},
          level.row_pitch,
          level.slice_pitch,
          image.address + start};
}

Box level_box(const Image& image, const VkImageSubresourceLayers& part) {
  const isa::Extent size = image.shape.extent.at_level(part.mipLevel % isa::kMaxLevels);
  return image_box(image, part, {}, {size.width, size.height, size.depth});
}

void fill_pattern(std::span<uint8_t> bytes, std::span<const uint8_t> pattern) {
  size_t done = std::min(pattern.size(), bytes.size());
  std::memcpy(bytes.data(), pattern.data(), done);
  for (; done < bytes.size(); done *= 2) {
    std::memcpy(&bytes[done], bytes.data(), std::min(done, bytes.size() - done));
  }
}

void fill(const Box& box, VkImageAspectFlags aspect, const VkClearValue& value) {
  if (box.format.is_compressed()) invalid("a command clears a compressed image");
  texture::Texel channels;
  std::memcpy(channels.data(), &value, sizeof channels);
  if (aspect == VK_IMAGE_ASPECT_STENCIL_BIT) channels[0] = value.depthStencil.stencil & 0xff;
  std::array<uint8_t, sizeof channels> texel{};
  texture::pack_texel(box.format, channels, texel.data());
  for_each_row(box.extent, [&](uint32_t y, uint32_t z) {
    if (y == 0 && z == 0) {
      fill_pattern({box.first, box.row_bytes()}, {texel.data(), box.format.bytes});
    } else {
      std::memcpy(box.row(y, z), box.first, box.row_bytes());
    }
  });
}

void copy(const Box& source, const Box& target) {
  require_alike(source, target);
  if (source.samples != target.samples) invalid("a copy's images differ in their samples");
  for_each_row(source.blocks(), [&](uint32_t y, uint32_t z) {
    std::memmove(target.row(y, z), source.row(y, z), source.row_bytes());
  });
}

void resolve(const Box& source, const Box& target, VkResolveModeFlagBits mode) {
  require_alike(source, target);
  if (source.format.is_compressed() || target.format.is_compressed())
    invalid("a resolve has a compressed image");
  if (source.format.is_integer() && mode == VK_RESOLVE_MODE_AVERAGE_BIT) {
    mode = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT;
  }
  const size_t size = target.format.bytes;
  const Lanes offsets = multiples(size);
  for_each_row(source.extent, [&](uint32_t y, uint32_t z) {
    for (uint32_t x = 0; x < source.extent.width; x += kLanes) {
      const uint64_t mask = low_bits(source.extent.width - x);
      const Channels texels =
          resolve_texels(source, source.row(y, z) + x * size * source.samples, mask, mode);
      texture::store_texels(target.format, target.row(y, z) + x * size, offsets.data(), mask,
                            texels.in());
    }
  });
}

void blit(const Box& source, const Corners& from, const Box& target, const Corners& to,
          VkFilter filter) {
  if (target.format.is_compressed()) invalid("a blit's destination is compressed");
  constexpr auto kClamp = isa::AddressMode::kClampToEdge;
  const isa::Sampler sampler{.mag_filter = static_cast<isa::Filter>(filter),
                             .address_modes = {kClamp, kClamp, kClamp},
                             .unnormalized = true};
  const texture::Surface surface = to_surface(source);
  const Stretch xs(from, to, &VkOffset3D::x, target.extent.width);
  const Stretch ys(from, to, &VkOffset3D::y, target.extent.height);
  const Stretch zs(from, to, &VkOffset3D::z, target.extent.depth);
  const Lanes offsets = multiples(target.format.bytes);
  Lanes u, v, w;
  const texture::SampleRequest request{texture::LodMode::kExplicit, {u.data(), v.data(), w.data()}};
  Channels texels;
  for (int32_t x = xs.first; x < xs.end; x += kLanes) {
    const uint64_t mask = low_bits(xs.end - x);
    for (unsigned lane = 0; lane < kLanes; ++lane) u[lane] = xs.source_of(x + lane);
    for (int32_t z = zs.first; z < zs.end; ++z) {
      w.fill(zs.source_of(z));
      for (int32_t y = ys.first; y < ys.end; ++y) {
        v.fill(ys.source_of(y));
        texture::sample(surface, sampler, request, mask, texels.out());
        texture::store_texels(target.format, target.row(y, z) + x * target.format.bytes,
                              offsets.data(), mask, texels.in());
      }
    }
  }
}

}  // namespace lockstep::harness::driver
