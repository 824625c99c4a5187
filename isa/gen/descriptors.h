// RENDER_SURFACE_STATE and SAMPLER_STATE. Errors are thrown.
#pragma once

#include <array>
#include <cstdint>
#include <variant>

#include "isa/common/surface.h"

namespace lockstep::isa::gen {

using SurfaceState = std::array<uint32_t, 16>;  // 64-byte aligned.
using SamplerState = std::array<uint32_t, 4>;

bool supports(const Format& format);

// Typed writes convert to any format, but typed reads only from integer and float channels of 8, 16
// or 32 bits. Any other texel comes back as its bits, and the shader must unpack it.
Format typed_read_format(const Format& format);

// Level 1 lies below level 0, and the rest below each other to its right. Slices follow downwards.
ImageLayout image_layout(const ImageShape& shape);

// A view with no format is for untyped access. Its size is rounded up to whole dwords, and the
// padding is added again so that a shader can recover it: bytes = (size & ~3) - (size & 3).
SurfaceState encode_buffer(const BufferView& view);
// For sampling and storage alike. Typed messages need a cube's view to be one of 2D layers.
SurfaceState encode_image(const ImageView& view);

// A null surface gives an image with no format.
std::variant<ImageView, BufferView> decode_surface(const SurfaceState& state);

// What `resinfo` returns: the width, the height or a 1D image's layers, the depth or layers or
// cubes, and the levels. A buffer's width is its elements, or its size.
std::array<uint32_t, 4> surface_size(const SurfaceState& state, uint32_t level);
uint32_t surface_samples(const SurfaceState& state);

// A sampler points at its border colour, from the dynamic state base. `encode_sampler` expects this
// table at offset 0: each Border as floats and then as integers.
inline constexpr unsigned kBorderColorWords = 16;
inline constexpr std::array<uint32_t, 6 * kBorderColorWords> kBorderColors = [] {
  std::array<uint32_t, 6 * kBorderColorWords> table{};
  for (unsigned entry = 2; entry < 6; ++entry) {
    for (unsigned c = entry < 4 ? 3 : 0; c < 4; ++c)
      table[entry * kBorderColorWords + c] = entry % 2 == 0 ? 0x3F800000 : 1;
  }
  return table;
}();

SamplerState encode_sampler(const Sampler& sampler);
// Leaves the border to `decode_border`, given the four words at `border_color_offset`.
Sampler decode_sampler(const SamplerState& state);
uint32_t border_color_offset(const SamplerState& state);
void decode_border(const std::array<uint32_t, 4>& color, Sampler& sampler);

}  // namespace lockstep::isa::gen
