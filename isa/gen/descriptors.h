// RENDER_SURFACE_STATE and SAMPLER_STATE. Errors are thrown.
#pragma once

#include <array>
#include <cstdint>
#include <variant>

#include "isa/common/surface.h"
#include "isa/gen/model.h"

namespace lockstep::isa::gen {

using SurfaceState = std::array<uint32_t, 16>;  // 64-byte aligned.
using SamplerState = std::array<uint32_t, 4>;

bool supports(const Format& format);

// Typed writes convert to any format, but typed reads only from integer and float channels of 8, 16
// or 32 bits, and on some models from normalized ones. Any other texel comes back as its bits, and
// the shader must unpack it.
Format typed_read_format(const Format& format, const Model& model);

// Level 1 lies below level 0, and the rest below each other to its right. Slices follow downwards.
ImageLayout image_layout(const ImageShape& shape);

// A view with no format is for untyped access. Its size is rounded up to whole dwords, and the
// padding is added again so that a shader can recover it: bytes = (size & ~3) - (size & 3).
SurfaceState encode_buffer(const BufferView& view);
// For sampling and storage alike. Typed messages need a cube's view to be one of 2D layers.
SurfaceState encode_image(const ImageView& view);

// A null surface gives an image with no format.
std::variant<ImageView, BufferView> decode_surface(const SurfaceState& state);
// A render target's state names one level, and its channel selects say where each colour goes.
SurfaceState encode_render_target(ImageView view);
ImageView decode_render_target(const SurfaceState& state);
struct StandardTiles {
  uint32_t mode = 0;  // None, Yf or Ys.
  uint32_t tail_start = 0;
};
// Sets the layout of a view whose other fields are set, from the pitch fields of
// 3DSTATE_DEPTH_BUFFER or 3DSTATE_STENCIL_BUFFER.
void lay_out_depth_stencil(ImageView& view, uint32_t pitch_field, uint32_t slice_pitch_field,
                           const Model& model = kSkylake, StandardTiles tiles = {});

// What `resinfo` returns: the width, the height or a 1D image's layers, the depth or layers or
// cubes, and the levels. A buffer's width is its elements, or its size.
std::array<uint32_t, 4> surface_size(const SurfaceState& state, uint32_t level);
uint32_t surface_samples(const SurfaceState& state);

// A sampler points at its border colour, from the dynamic state base. `encode_sampler` expects the
// table of them at offset 0.
inline constexpr unsigned kBorderColorBytes = 64;

SamplerState encode_sampler(const Sampler& sampler);
// Leaves out the border, which is the four words at `border_color_offset`.
Sampler decode_sampler(const SamplerState& state);
uint32_t border_color_offset(const SamplerState& state);

}  // namespace lockstep::isa::gen
