#include "emu/texture/blocks/block_cache.h"

#include <cstring>

#include "emu/texture/blocks/decoders.h"

namespace lockstep::emu::texture {

uint64_t BlockCache::read(const uint8_t* block, unsigned x, unsigned y) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  __uint128_t bits = 0;
  std::memcpy(&bits, block, format_.bytes);
  Entry& entry = entries_[static_cast<uint64_t>(bits ^ bits >> 64) * kGoldenRatio >> 56];
  if (entry.texels.empty() || entry.block != bits) {
    entry.block = bits;
    decode(entry);
  }
  return entry.texels[y * format_.block_width + x];
}

void BlockCache::decode(Entry& entry) const {
  using enum isa::Compression;
  BlockTexels texels;
  switch (format_.compression) {
    case kBc1:
    case kBc2:
    case kBc3:
    case kBc4:
    case kBc5: decode_s3tc(format_, entry.block, texels); break;
    case kBc6h: decode_bc6h(format_.numeric == isa::Numeric::kSnorm, entry.block, texels); break;
    case kBc7: decode_bc7(entry.block, texels); break;
    case kAstc: decode_astc(format_, entry.block, texels); break;
    default: decode_etc(format_, entry.block, texels);
  }
  entry.texels.assign(size_t{format_.block_width} * format_.block_height, 0);
  for (unsigned c = 0; c < format_.channel_count(); ++c) {
    const auto [shift, bits] = format_.channels[c];
    for (size_t i = 0; i < entry.texels.size(); ++i) {
      entry.texels[i] |= (static_cast<uint64_t>(texels[i][c]) & low_bits(bits)) << shift;
    }
  }
}

}  // namespace lockstep::emu::texture
