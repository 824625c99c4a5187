// From the terms in which chips state a draw to Vulkan's, which the rasterizer takes.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "emu/raster/draw.h"
#include "emu/texture/texels.h"
#include "support/error.h"

namespace lockstep::harness::shim {

// `encodings` has the chip's number for each enumerator in turn. Any other is an error that names
// the field.
template <class Enum>
Enum decode_listed(uint32_t value, std::span<const uint8_t> encodings, std::string_view field) {
  const auto found = std::ranges::find(encodings, value);
  if (found == encodings.end()) unsupported("{} {} is not emulated", field, value);
  return static_cast<Enum>(found - encodings.begin());
}

// For state of which only one value is emulated.
inline void require_value(uint32_t value, uint32_t emulated, std::string_view field) {
  if (value != emulated) unsupported("{} {:#x} is not emulated", field, value);
}

// A chip scales and offsets x, y and z.
emu::raster::Viewport viewport_of(const std::array<float, 3>& scale,
                                  const std::array<float, 3>& offset, bool depth_from_minus_one);

// Windows are added in order, each with the range to which the chip clamps depths. Any range but
// the viewport's or the attachment's is an error.
void add_window(emu::raster::Rasterization& state, unsigned index,
                const emu::raster::Window& window, float least_depth, float most_depth);

// All three families number the output alike: points, lines, and triangles clockwise and
// anticlockwise.
isa::Tessellator tessellator_of(isa::Domain domain, isa::Spacing spacing, uint32_t topology);

// Moves the offsets of the buffers that a draw wrote past its vertices.
using FeedbackOffsets = std::array<uint32_t, isa::kFeedbackBuffers>;
void advance_feedback(const emu::raster::Draw& draw, const emu::raster::DrawResult& result,
                      FeedbackOffsets& offsets);

// The part of `area` between those edges. The right and bottom ones lie outside it.
emu::raster::Rectangle cut(const emu::raster::Rectangle& area, int32_t left, int32_t top,
                           int32_t right, int32_t bottom);

// The chips' truth tables run in the opposite direction to a VkLogicOp's.
uint8_t logic_op_of(uint32_t raster_op);

// Of one texel's samples. Integers take sample 0.
emu::texture::Texel average(const isa::Format& format, uint32_t samples,
                            const std::function<const uint8_t*(uint32_t)>& sample_at);

// Averages the samples in an area of each view's first level and layer.
void resolve(const emu::Memory& memory, const isa::ImageView& source, const isa::ImageView& target,
             const emu::raster::Rectangle& area);

}  // namespace lockstep::harness::shim
