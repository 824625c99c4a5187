#include "isa/gcn/swizzle.h"

#include <bit>

#include "support/bits.h"
#include "support/error.h"

namespace lockstep::isa::gcn {
namespace {

// By the mode's upper bits. Its lowest two give the order within a block.
constexpr std::array<std::array<uint8_t, 8>, kGenerationCount> kLog2BlockBytes{
    {{8, 12, 16, 0, 16, 12, 16, 0}, {8, 12, 16, 0, 16, 12, 16, 18}}};
constexpr unsigned kLog2SmallestBlock = 8, kLog2Page = 12;
constexpr unsigned kLastThickOrder = 1;

// A view of a compressed image's later level as plain texels states a larger level 0, so that
// halving gives enough blocks. It never exceeds the padded size, which all views thus share.
Extent padded(Extent blocks, unsigned log2_bytes, unsigned log2_block, bool is_thick) {
  const unsigned log2_texels = log2_block - log2_bytes;
  Extent block{1u << (log2_texels + 1) / 2, 1u << log2_texels / 2};
  // A thick block spans several slices. These are its sides for texels of 16 bytes.
  const bool is_small = log2_block == kLog2Page;
  if (is_thick) block = is_small ? Extent{4, 8} : Extent{16, 16};
  if (is_thick && log2_bytes == 3) block.width *= 2;
  // A chain that starts in half a block is all in the mip tail.
  Extent tail = block;
  (is_thick && is_small ? tail.height : tail.width) /= 2;
  if (log2_block > kLog2SmallestBlock && blocks.width <= tail.width && blocks.height <= tail.height)
    return tail;
  return {align_up(blocks.width, block.width), align_up(blocks.height, block.height)};
}

}  // namespace

void lay_out_swizzled(ImageView& view, unsigned swizzle_mode, const Model& model) {
  const unsigned log2_block = kLog2BlockBytes[model.generation].at(swizzle_mode / 4);
  if (log2_block == 0) unsupported("the swizzle mode {} is not emulated", swizzle_mode);
  view.address = GpuAddress{raw(view.address) & ~low_bits(log2_block)};

  Extent blocks = view.extent.in_blocks(view.format);
  if (view.image_levels > 1 && (view.format.bytes == 8 || view.format.bytes == 16)) {
    const bool is_thick = view.dimension == Dimension::k3D && swizzle_mode % 4 <= kLastThickOrder;
    blocks = padded(blocks, std::countr_zero(view.format.bytes), log2_block, is_thick);
  }
  // As on the chip, a slice holds all of its levels.
  view.layout = {.alignment = 1u << log2_block};
  uint64_t slice_pitch = 0;
  for (unsigned level = 0; level < view.image_levels; ++level) {
    const uint32_t row_pitch = blocks.width * view.samples * view.format.bytes;
    view.layout.levels.at(level) = {.offset = slice_pitch, .row_pitch = row_pitch};
    slice_pitch += uint64_t{row_pitch} * blocks.height;
    blocks = {divide_up(blocks.width, 2u), divide_up(blocks.height, 2u)};
  }
  for (unsigned level = 0; level < view.image_levels; ++level)
    view.layout.levels[level].slice_pitch = slice_pitch;
  view.layout.bytes = slice_pitch * view.image_layers * view.extent.depth;
}

bool plain_views_cover(const ImageShape& shape, unsigned log2_block) {
  const auto covers = [&](bool is_thick) {
    const Extent base = padded(shape.extent.in_blocks(shape.format),
                               std::countr_zero(shape.format.bytes), log2_block, is_thick);
    for (unsigned level = 1; level < shape.levels; ++level) {
      const Extent needed = shape.extent.at_level(level).in_blocks(shape.format);
      const Extent reached = base.at_level(level);
      if (needed.width > reached.width || needed.height > reached.height) return false;
    }
    return true;
  };
  // The size of a block does not tell whether it is thick.
  return covers(false) && (shape.dimension != Dimension::k3D || covers(true));
}

}  // namespace lockstep::isa::gcn
