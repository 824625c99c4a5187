// Buffer, image and sampler descriptors, and how the chip lays a linear image out.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "isa/common/descriptor.h"
#include "isa/common/surface.h"

namespace lockstep::isa::gcn {

using BufferDescriptor = std::array<uint32_t, 4>;
using ImageDescriptor = std::array<uint32_t, 8>;
using SamplerDescriptor = std::array<uint32_t, 4>;

// The fields that are used outside descriptors.cpp. The number of records is in
// bytes if the stride is zero, otherwise in elements.
inline constexpr DescriptorField kNumRecords{2, 0, 32};
inline constexpr DescriptorField kStride{1, 16, 14};
inline constexpr DescriptorField kSwizzleEnable{1, 31, 1};
inline constexpr DescriptorField kAddTid{3, 23, 1};
inline constexpr DescriptorField kBufferNumFormat{3, 12, 3};

inline constexpr unsigned kNumFormatUint = 4, kNumFormatSint = 5;

inline constexpr DescriptorField kImageNumFormat{1, 26, 4};
inline constexpr DescriptorField kWidthMinusOne{2, 0, 14};  // Of level 0.
inline constexpr DescriptorField kHeightMinusOne{2, 14, 14};
inline constexpr DescriptorField kBaseLevel{3, 12, 4};
inline constexpr DescriptorField kLastLevel{3, 16, 4};  // With several samples, their log2.
inline constexpr DescriptorField kImageType{3, 28, 4};
inline constexpr DescriptorField kLastSlice{4, 0, 13};  // The last layer or face, or depth - 1.
inline constexpr DescriptorField kBaseArray{5, 0, 13};

enum class ImageType : uint8_t {
  k1D = 8,
  k2D,
  k3D,
  kCube,
  k1DArray,
  k2DArray,
  k2DMsaa,
  k2DMsaaArray,
};

bool supports(const Format& format);
// Buffers lack sRGB, the shared exponent and the 16-bit packed formats.
bool supports_in_buffer(const Format& format);

// Every level has the pitch of the first, a multiple of 256 bytes. A slice holds its levels one
// below the other.
ImageLayout image_layout(const ImageShape& shape);

// Sets the layout of a view whose other fields are set, from what descriptors and attachments say.
void lay_out(ImageView& view, unsigned swizzle_mode, uint32_t pitch_minus_one);

// A view with a format and no stride gets that of its texel. All of these throw for a value that
// the descriptor cannot hold.
BufferDescriptor encode_buffer(const BufferView& view);
// As in Mesa, a 1D image is described as a 2D image of one row: shaders give it a y coordinate.
// For loads, stores and atomics a cube serves as an array of faces.
ImageDescriptor encode_image(const ImageView& view);
SamplerDescriptor encode_sampler(const Sampler& sampler);

// These throw an error that names what is not emulated, such as compression.
BufferView decode_buffer(std::span<const uint32_t, 4> words);
ImageView decode_image(std::span<const uint32_t, 8> words);
Sampler decode_sampler(std::span<const uint32_t, 4> words);

// The format field of a tbuffer_* instruction: the data format, and the number format above it.
// The chip gives channels in the order of their bits, so BGRA is not among them.
uint8_t encode_typed_format(const Format& format);
Format decode_typed_format(uint8_t field);

}  // namespace lockstep::isa::gcn
