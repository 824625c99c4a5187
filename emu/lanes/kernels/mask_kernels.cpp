// Masks from masks. They are plain integers, and need no vectors.
#include "emu/lanes/kernels/kernels.h"

namespace lockstep::emu::lanes {
namespace {

template <MaskOp kOp>
void combine(const Step& step, Frame& frame) {
  const LaneBits a = frame.masks[step.src[0].offset];
  const LaneBits b = frame.masks[step.src[1].offset];
  const LaneBits under = frame.masks[step.under];
  LaneBits result = frame.masks[step.dst.offset];
  for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
    const uint64_t bits = kOp == MaskOp::kAnd      ? a[chunk] & b[chunk]
                          : kOp == MaskOp::kAndNot ? a[chunk] & ~b[chunk]
                          : kOp == MaskOp::kOr     ? a[chunk] | b[chunk]
                                                   : a[chunk] ^ b[chunk];
    result[chunk] ^= (result[chunk] ^ bits) & under[chunk] & frame.running[chunk];
  }
  frame.masks[step.dst.offset] = result;
}

void any(const Step& step, Frame& frame) {
  const LaneBits bits = spread(frame.masks[step.src[0].offset], step.detail);
  for (unsigned chunk = 0; chunk < kChunks; ++chunk) frame.write_mask(step, chunk, bits[chunk]);
}

void first_lanes(const Step& step, Frame& frame) {
  const LaneBits bits = frame.masks[step.src[0].offset];
  for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
    uint64_t first = bits[chunk] & (0 - bits[chunk]);
    if (frame.row_lanes < kChunkLanes) {
      // With each row's top bit set, subtracting one borrows from no neighbour.
      const uint64_t starts = cluster_starts(frame.row_lanes);
      first = bits[chunk] & ~((bits[chunk] | starts << (frame.row_lanes - 1)) - starts);
    } else if (frame.row_lanes > kChunkLanes && chunk % 2 == 1 && bits[chunk - 1] != 0) {
      first = 0;
    }
    frame.write_mask(step, chunk, first);
  }
}

void from_words(const Step& step, Frame& frame) {
  const unsigned row_lanes = frame.row_lanes;
  for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
    uint64_t bits = 0;
    if (row_lanes < kChunkLanes) {
      for (unsigned lane = 0; lane < kChunkLanes; lane += row_lanes) {
        bits |= (frame.lane(step.src[0], chunk, lane) & low_bits(row_lanes)) << lane;
      }
    } else {
      const unsigned first = row_lanes > kChunkLanes ? chunk & ~1u : chunk;
      bits = *frame.chunk(step.src[0], first) | uint64_t{*frame.chunk(step.src[1], first)} << 32;
    }
    frame.write_mask(step, chunk, bits);
  }
}

}  // namespace

Kernel mask_kernel(Code code, MaskOp op) {
  if (code == Code::kAny) return any;
  if (code == Code::kFirstLane) return first_lanes;
  if (code == Code::kFromWords) return from_words;
  constexpr std::array<Kernel, 4> kCombine{combine<MaskOp::kAnd>, combine<MaskOp::kAndNot>,
                                           combine<MaskOp::kOr>, combine<MaskOp::kXor>};
  return kCombine[static_cast<int>(op)];
}

}  // namespace lockstep::emu::lanes
