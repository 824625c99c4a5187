// Buffer, image and sampler descriptors, and how the chip lays a linear image out.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "isa/common/descriptor.h"
#include "isa/common/surface.h"
#include "isa/gcn/image_operands.h"
#include "isa/gcn/model.h"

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
inline constexpr DescriptorField kIndexStride{3, 21, 2};

inline constexpr unsigned kNumFormatUint = 4, kNumFormatSint = 5;

inline constexpr DescriptorField kHeightMinusOne{2, 14, 14};  // Of level 0.
inline constexpr DescriptorField kBaseLevel{3, 12, 4};
inline constexpr DescriptorField kLastLevel{3, 16, 4};  // With several samples, their log2.
inline constexpr DescriptorField kImageType{3, 28, 4};
inline constexpr DescriptorField kLastSlice{4, 0, 13};  // The last layer or face, or depth - 1.

// The fields that each generation has in another place, from Mesa's gfx9.json and gfx11-rsrc.json.
// One that it lacks has no bits.
struct DescriptorLayout {
  // The number format, or the unified one; and the data format.
  DescriptorField buffer_format, buffer_data_format, image_format, image_data_format;
  DescriptorField range_check;       // OOB_SELECT
  DescriptorField width_low, width;  // Less one, of level 0: its lowest bits, and the rest.
  DescriptorField pitch;             // Less one. With several levels, their total height instead.
  DescriptorField base_array, max_mip, border_swizzle, min_lod, min_lod_high;
  DescriptorField compat_mode, border_color;  // Of a sampler.
};

const DescriptorLayout& descriptor_layout(const Model& model);

bool supports(const Format& format, const Model& model = kVega);
// Buffers lack sRGB, the shared exponent and the 16-bit packed formats.
bool supports_in_buffer(const Format& format, const Model& model = kVega);

// Pitches are multiples of 256 bytes, and a slice holds all its levels. On gfx9 they have the pitch
// of the first, one below the other. On gfx11 each has its own, and the smallest comes first.
ImageLayout image_layout(const ImageShape& shape, const Model& model = kVega);

// Sets the layout of a view whose other fields are set, from what descriptors and attachments say.
// Without a pitch, it is the least that holds a row.
void lay_out(ImageView& view, unsigned swizzle_mode, std::optional<uint32_t> pitch_minus_one,
             const Model& model = kVega);

// A view with a format and no stride gets that of its texel. All of these throw for a value that
// the descriptor cannot hold.
BufferDescriptor encode_buffer(const BufferView& view, const Model& model = kVega);
// As in Mesa, a 1D image is described as a 2D image of one row: shaders give it a y coordinate.
// For loads, stores and atomics a cube serves as an array of faces.
ImageDescriptor encode_image(const ImageView& view, const Model& model = kVega);
SamplerDescriptor encode_sampler(const Sampler& sampler, const Model& model = kVega);

// Gives a buffer a stride, and a size of so many elements. Without a stride it counts bytes.
void set_records(BufferDescriptor& words, uint32_t stride, uint32_t records, const Model& model);

// For the attribute ring: four words of 32 vertices lie side by side. The stride is of one vertex.
BufferDescriptor encode_attribute_ring(GpuAddress address, uint32_t stride);

// These throw an error that names what is not emulated, such as compression.
BufferView decode_buffer(std::span<const uint32_t, 4> words, const Model& model = kVega);
ImageView decode_image(std::span<const uint32_t, 8> words, const Model& model = kVega);
Sampler decode_sampler(std::span<const uint32_t, 4> words, const Model& model = kVega);

// The format field of a tbuffer_* instruction: a unified one, or the data format and the number
// format above it. The chip gives channels in the order of their bits, so BGRA is not among them.
uint8_t encode_typed_format(const Format& format, const Model& model = kVega);
Format decode_typed_format(uint8_t field, const Model& model = kVega);

}  // namespace lockstep::isa::gcn
