// A6XX_UBO, A6XX_TEX_CONST and A6XX_TEX_SAMP, and how the chip lays out linear images.
// In a bindless set every descriptor has a slot of 64 bytes. Zeros are a null descriptor.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "isa/common/surface.h"

namespace lockstep::isa::adreno {

inline constexpr uint32_t kDescriptorSlotBytes = 64;
inline constexpr uint32_t kTexelBufferAlignment = 64;
inline constexpr uint32_t kMaxUniformBufferBytes = 0x7fff * 16;
inline constexpr uint32_t kMaxBufferElements = (1 << 30) - 1;

using UniformDescriptor = std::array<uint32_t, 2>;
using TextureDescriptor = std::array<uint32_t, 16>;  // Also for storage buffers and images.
using SamplerDescriptor = std::array<uint32_t, 4>;

// isa::Format in full, since this namespace has a Format of its own.
bool supports(const isa::Format& format);

ImageLayout image_layout(const ImageShape& shape);

UniformDescriptor encode_uniform_buffer(const BufferView& view);
// Of 16-bit elements, as Turnip's are: untyped accesses scale their index by their own type, and
// resinfo gives half the bytes.
TextureDescriptor encode_storage_buffer(const BufferView& view);
TextureDescriptor encode_texel_buffer(const BufferView& view);
TextureDescriptor encode_sampled_image(const ImageView& view);
TextureDescriptor encode_storage_image(const ImageView& view);
// An entry of the table of border colours has its colour in every format, and first in 32 bits.
inline constexpr unsigned kBorderColorBytes = 128;
SamplerDescriptor encode_sampler(const Sampler& sampler);

// These throw for what the emulator cannot read, such as a tiled image.
BufferView decode_uniform_buffer(const UniformDescriptor& words);
bool is_buffer(const TextureDescriptor& words);
BufferView decode_buffer(const TextureDescriptor& words);
// Only the instruction says whether an image is arrayed: this says so if it has several layers.
ImageView decode_image(const TextureDescriptor& words);
Sampler decode_sampler(const SamplerDescriptor& words);

}  // namespace lockstep::isa::adreno
