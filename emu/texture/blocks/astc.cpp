// ASTC's LDR profile, in two dimensions. What it calls an error decodes to magenta.
#include <algorithm>
#include <optional>

#include "emu/texture/blocks/astc_integers.h"

namespace lockstep::emu::texture {
namespace {

constexpr unsigned kBlockBits = 128;
constexpr unsigned kMaxWeights = 64;
constexpr unsigned kMaxColorValues = 18;
constexpr BlockTexel kError{0xffff, 0, 0xffff, 0xffff};

struct Grid {
  unsigned width = 0;
  unsigned height = 0;
  unsigned planes = 1;
  AstcRange range;

  unsigned weights() const { return width * height * planes; }
};

std::optional<Grid> decode_block_mode(uint32_t mode) {
  const auto field = [&](unsigned first, unsigned count) -> unsigned {
    return extract_bits(mode, first, count);
  };
  const unsigned a = field(5, 2);
  const unsigned range = 2 * (field(0, 2) != 0 ? field(0, 2) : field(2, 2)) + field(4, 1);
  if (range < 2) return std::nullopt;
  const auto grid = [&](unsigned width, unsigned height) {
    return Grid{width, height, field(10, 1) + 1, kAstcRanges[range - 2 + 6 * field(9, 1)]};
  };
  if (field(0, 2) != 0) {
    const unsigned b = field(7, 2);
    switch (field(2, 2)) {
      case 0: return grid(b + 4, a + 2);
      case 1: return grid(b + 8, a + 2);
      case 2: return grid(a + 2, b + 8);
      default: return b >= 2 ? grid(b, a + 2) : grid(a + 2, b + 6);
    }
  }
  switch (field(7, 2)) {
    case 0: return grid(12, a + 2);
    case 1: return grid(a + 2, 12);
    case 2: return Grid{a + 6, field(9, 2) + 6, 1, kAstcRanges[range - 2]};
    default: return a == 0 ? grid(6, 10) : a == 1 ? grid(10, 6) : std::optional<Grid>();
  }
}

using Endpoints = std::array<BlockTexel, 2>;

// An encoder asks for blue contraction by giving the darker endpoint second.
Endpoints contract_if_reversed(const BlockTexel& first, const BlockTexel& second) {
  const auto sum = [](const BlockTexel& color) { return color[0] + color[1] + color[2]; };
  const auto contracted = [](const BlockTexel& color) {
    return BlockTexel{(color[0] + color[2]) >> 1, (color[1] + color[2]) >> 1, color[2], color[3]};
  };
  if (sum(second) >= sum(first)) return {first, second};
  return {contracted(second), contracted(first)};
}

// Gives nothing for the modes of the HDR profile. The results may still need clamping.
std::optional<Endpoints> decode_endpoints(unsigned mode, std::array<int32_t, 8> v) {
  if (mode == 5 || mode == 9 || mode == 13) {
    // Each pair is a base, whose top bit is in the other value, and a signed offset from it.
    for (unsigned i = 0; i < v.size(); i += 2) {
      v[i] = v[i] >> 1 | (v[i + 1] & 0x80);
      v[i + 1] = v[i] + static_cast<int32_t>(sign_extend(v[i + 1] >> 1 & 0x3f, 6));
    }
  }
  const auto grey = [](int32_t level, int32_t alpha) {
    return BlockTexel{level, level, level, alpha};
  };
  const auto scaled = [&](int32_t alpha) {
    return BlockTexel{v[0] * v[3] >> 8, v[1] * v[3] >> 8, v[2] * v[3] >> 8, alpha};
  };
  switch (mode) {
    case 0: return Endpoints{grey(v[0], 255), grey(v[1], 255)};
    case 1: {
      const int32_t base = v[0] >> 2 | (v[1] & 0xc0);
      return Endpoints{grey(base, 255), grey(base + (v[1] & 0x3f), 255)};
    }
    case 4:
    case 5: return Endpoints{grey(v[0], v[2]), grey(v[1], v[3])};
    case 6: return Endpoints{scaled(255), {v[0], v[1], v[2], 255}};
    case 8:
    case 9: return contract_if_reversed({v[0], v[2], v[4], 255}, {v[1], v[3], v[5], 255});
    case 10: return Endpoints{scaled(v[4]), {v[0], v[1], v[2], v[5]}};
    case 12:
    case 13: return contract_if_reversed({v[0], v[2], v[4], v[6]}, {v[1], v[3], v[5], v[7]});
    default: return std::nullopt;
  }
}

uint32_t hash(uint32_t p) {
  p ^= p >> 15;
  p *= 0xeede0891;
  p ^= p >> 5;
  p += p << 16;
  p ^= p >> 7;
  p ^= p >> 3;
  p ^= p << 6;
  return p ^ p >> 17;
}

// Each partition is a sawtooth with slopes drawn from the seed, and the highest one wins.
unsigned partition_at(uint32_t seed, unsigned partitions, unsigned x, unsigned y) {
  const uint32_t random = hash(seed + (partitions - 1) * 1024);
  std::array<unsigned, 2> shifts{partitions == 3 ? 6U : 5U, (seed & 2) != 0 ? 4U : 5U};
  if ((seed & 1) != 0) std::swap(shifts[0], shifts[1]);
  const auto slope = [&](unsigned nibble) {
    const uint32_t root = random >> 4 * nibble & 15;
    return root * root >> shifts[nibble % 2];
  };
  std::array<uint32_t, 4> heights{};
  for (unsigned p = 0; p < partitions; ++p) {
    heights[p] = (slope(2 * p) * x + slope(2 * p + 1) * y + (random >> (14 - 4 * p))) & 63;
  }
  return std::ranges::max_element(heights) - heights.begin();
}

class Block {
 public:
  Block(const isa::Format& format, __uint128_t bits) : format_(format), bits_(bits) {}

  // Gives 16 bits for each channel.
  void decode(std::span<BlockTexel> out) {
    constexpr uint32_t kVoidExtent = 0x1fc;
    if (field(0, 9) == kVoidExtent) return void(std::ranges::fill(out, constant_color()));
    if (!read_header() || !read_endpoints()) return void(std::ranges::fill(out, kError));
    __uint128_t reversed = 0;
    for (unsigned bit = 0; bit < kBlockBits; ++bit) reversed = reversed << 1 | field(bit, 1);
    read_astc_weights(grid_.range, reversed, std::span(weights_).first(grid_.weights()));
    for (unsigned i = 0; i < out.size(); ++i) {
      out[i] = texel(i % format_.block_width, i / format_.block_width);
    }
  }

 private:
  uint32_t field(unsigned first, unsigned count) const {
    return BitReader(bits_ >> first).take(count);
  }

  BlockTexel constant_color() const {
    const bool has_extent = field(12, 26) != low_bits(26) || field(38, 26) != low_bits(26);
    const bool is_empty = field(12, 13) >= field(25, 13) || field(38, 13) >= field(51, 13);
    if (field(9, 1) != 0 || (has_extent && is_empty)) return kError;
    BlockTexel color;
    for (unsigned c = 0; c < 4; ++c) color[c] = static_cast<int32_t>(field(64 + 16 * c, 16));
    return color;
  }

  // Weights fill the block from the top, and what the header has no room for lies below them.
  bool read_header() {
    grid_ = decode_block_mode(field(0, 11)).value_or(Grid());
    partitions_ = field(11, 2) + 1;
    const unsigned weight_bits = grid_.range.bits_for(grid_.weights());
    if (grid_.weights() > kMaxWeights || weight_bits < 24 || weight_bits > 96 ||
        grid_.width > format_.block_width || grid_.height > format_.block_height ||
        (partitions_ == 4 && grid_.planes == 2)) {
      return false;
    }
    colors_end_ = kBlockBits - weight_bits;
    if (partitions_ == 1 || field(23, 2) == 0) {
      modes_.fill(field(partitions_ == 1 ? 13 : 25, 4));
    } else {
      const unsigned extra_bits = 3 * partitions_ - 4;
      colors_end_ -= extra_bits;
      BitReader modes(field(25, 4) | field(colors_end_, extra_bits) << 4);
      for (unsigned p = 0; p < partitions_; ++p) modes_[p] = 4 * (field(23, 2) - 1 + modes.take(1));
      for (unsigned p = 0; p < partitions_; ++p) modes_[p] += modes.take(2);
    }
    if (grid_.planes == 2) second_plane_channel_ = field(colors_end_ -= 2, 2);
    return true;
  }

  // Colours take the widest range that fits in what is left.
  bool read_endpoints() {
    constexpr size_t kNarrowestRange = 4;
    const auto values_of = [](unsigned mode) { return mode / 4 * 2 + 2; };
    const unsigned start = partitions_ == 1 ? 17 : 29;
    unsigned count = 0;
    for (unsigned p = 0; p < partitions_; ++p) count += values_of(modes_[p]);
    size_t range = std::size(kAstcRanges) - 1;
    while (range >= kNarrowestRange && start + kAstcRanges[range].bits_for(count) > colors_end_)
      --range;
    if (count > kMaxColorValues || range < kNarrowestRange) return false;
    std::array<int32_t, kMaxColorValues> values{};
    read_astc_colors(kAstcRanges[range], bits_ >> start, std::span(values).first(count));
    for (unsigned p = 0, next = 0; p < partitions_; next += values_of(modes_[p++])) {
      std::array<int32_t, 8> own{};
      std::copy_n(&values[next], values_of(modes_[p]), own.begin());
      endpoints_[p] = decode_endpoints(modes_[p], own);
    }
    return true;
  }

  // The grid is stretched over the block, and filtered bilinearly in sixteenths.
  int32_t weight(unsigned x, unsigned y, unsigned plane) const {
    const auto position = [](unsigned texel, unsigned texels, unsigned points) {
      return static_cast<int32_t>(
          ((1024 + texels / 2) / (texels - 1) * texel * (points - 1) + 32) >> 6);
    };
    const int32_t s = position(x, format_.block_width, grid_.width);
    const int32_t t = position(y, format_.block_height, grid_.height);
    const auto at = [&](unsigned right, unsigned down) {
      const unsigned index =
          ((t / 16 + down) * grid_.width + s / 16 + right) * grid_.planes + plane;
      return index < kMaxWeights ? weights_[index] : 0;
    };
    const int32_t both = (s % 16 * (t % 16) + 8) / 16;
    return (at(0, 0) * (16 - s % 16 - t % 16 + both) + at(1, 0) * (s % 16 - both) +
            at(0, 1) * (t % 16 - both) + at(1, 1) * both + 8) /
           16;
  }

  BlockTexel texel(unsigned x, unsigned y) const {
    const unsigned scale = format_.block_width * format_.block_height < 31 ? 2 : 1;
    const std::optional<Endpoints>& endpoints =
        endpoints_[partitions_ == 1
                       ? 0
                       : partition_at(field(13, 10), partitions_, scale * x, scale * y)];
    if (!endpoints) return kError;
    // GCC 12 miscompiles a choice between two weights in the loop below, when it vectorizes it.
    BlockTexel weights;
    weights.fill(weight(x, y, 0));
    if (grid_.planes == 2) weights[second_plane_channel_] = weight(x, y, 1);
    BlockTexel color;
    for (unsigned c = 0; c < 4; ++c) {
      const auto widened = [&](unsigned end) {
        const int32_t byte = std::clamp((*endpoints)[end][c], 0, 255);
        return byte << 8 | (format_.numeric == isa::Numeric::kSrgb ? 0x80 : byte);
      };
      const int32_t second = weights[c];
      color[c] = (widened(0) * (64 - second) + widened(1) * second + 32) / 64;
    }
    return color;
  }

  const isa::Format& format_;
  const __uint128_t bits_;
  Grid grid_;
  unsigned partitions_ = 1;
  unsigned colors_end_ = 0;
  unsigned second_plane_channel_ = 0;
  std::array<unsigned, 4> modes_{};
  std::array<std::optional<Endpoints>, 4> endpoints_;
  std::array<int32_t, kMaxWeights> weights_{};
};

}  // namespace

void decode_astc(const isa::Format& format, __uint128_t block, BlockTexels& out) {
  const std::span<BlockTexel> texels(out.data(), size_t{format.block_width} * format.block_height);
  Block(format, block).decode(texels);
  if (format.numeric != isa::Numeric::kSrgb) return;
  for (BlockTexel& texel : texels) {
    for (int32_t& channel : texel) channel >>= 8;
  }
}

}  // namespace lockstep::emu::texture
