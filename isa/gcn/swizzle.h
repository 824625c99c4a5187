// Images with a swizzle mode, as AMD calls tiling.
//
// The chip scatters their texels by equations that differ from board to board. A driver seldom
// depends on them: a view names the whole image and a level, and only the GPU reads or writes it.
// So the emulator keeps plain rows, which fit in the same allocation.
#pragma once

#include "isa/common/surface.h"
#include "isa/gcn/model.h"

namespace lockstep::isa::gcn {

// Sets the layout of a view whose other fields are set, and takes from its address the bits that
// choose a pipe and a bank.
void lay_out_swizzled(ImageView& view, unsigned swizzle_mode, const Model& model);

// Whether views as plain texels reach every block of a compressed image, whose swizzle mode has
// blocks of so many bytes. RADV addresses those that they miss by the chip's equations.
bool plain_views_cover(const ImageShape& shape, unsigned log2_block);

}  // namespace lockstep::isa::gcn
