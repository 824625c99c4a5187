// Masks from masks. They are plain integers, and need no vectors.
#include "emu/lanes/kernels/kernels.h"

namespace lockstep::emu::lanes {
namespace {

// A bit at the start of every cluster.
constexpr uint64_t cluster_starts(unsigned cluster) { return kWholeChunk / low_bits(cluster); }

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

LaneBits spread(const LaneBits& bits, unsigned cluster) {
  LaneBits result;
  if (cluster >= kChunkLanes) {
    const unsigned partner = cluster > kChunkLanes ? 1 : 0;
    for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
      result[chunk] = (bits[chunk] | bits[chunk ^ partner]) != 0 ? kWholeChunk : 0;
    }
    return result;
  }
  static constexpr std::array kStarts{cluster_starts(1), cluster_starts(2),  cluster_starts(4),
                                      cluster_starts(8), cluster_starts(16), cluster_starts(32)};
  const uint64_t tops = kStarts[std::countr_zero(cluster)] << (cluster - 1);
  for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
    // Any lower bit of a cluster carries into its top one.
    const uint64_t set = (((bits[chunk] & ~tops) + ~tops) | bits[chunk]) & tops;
    result[chunk] = (set >> (cluster - 1)) * low_bits(cluster);
  }
  return result;
}

Kernel mask_kernel(Code code, MaskOp op) {
  if (code == Code::kAny) return any;
  if (code == Code::kFirstLane) return first_lanes;
  if (code == Code::kFromWords) return from_words;
  constexpr std::array<Kernel, 4> kCombine{combine<MaskOp::kAnd>, combine<MaskOp::kAndNot>,
                                           combine<MaskOp::kOr>, combine<MaskOp::kXor>};
  return kCombine[static_cast<int>(op)];
}

}  // namespace lockstep::emu::lanes
