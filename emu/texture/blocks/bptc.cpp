// BC6H and BC7. A mode divides the block into subsets, each with two endpoints of its own.
#include <algorithm>
#include <bit>
#include <string_view>

#include "emu/texture/blocks/decoders.h"

namespace lockstep::emu::texture {
namespace {

// By partition, the subset of each texel: in one bit, or in two.
constexpr std::array<uint16_t, 64> kTwoSubsets{
    0xcccc, 0x8888, 0xeeee, 0xecc8, 0xc880, 0xfeec, 0xfec8, 0xec80, 0xc800, 0xffec, 0xfe80,
    0xe800, 0xffe8, 0xff00, 0xfff0, 0xf000, 0xf710, 0x008e, 0x7100, 0x08ce, 0x008c, 0x7310,
    0x3100, 0x8cce, 0x088c, 0x3110, 0x6666, 0x366c, 0x17e8, 0x0ff0, 0x718e, 0x399c, 0xaaaa,
    0xf0f0, 0x5a5a, 0x33cc, 0x3c3c, 0x55aa, 0x9696, 0xa55a, 0x73ce, 0x13c8, 0x324c, 0x3bdc,
    0x6996, 0xc33c, 0x9966, 0x0660, 0x0272, 0x04e4, 0x4e40, 0x2720, 0xc936, 0x936c, 0x39c6,
    0x639c, 0x9336, 0x9cc6, 0x817e, 0xe718, 0xccf0, 0x0fcc, 0x7744, 0xee22};
constexpr std::array<uint32_t, 64> kThreeSubsets{
    0xaa685050, 0x6a5a5040, 0x5a5a4200, 0x5450a0a8, 0xa5a50000, 0xa0a05050, 0x5555a0a0, 0x5a5a5050,
    0xaa550000, 0xaa555500, 0xaaaa5500, 0x90909090, 0x94949494, 0xa4a4a4a4, 0xa9a59450, 0x2a0a4250,
    0xa5945040, 0x0a425054, 0xa5a5a500, 0x55a0a0a0, 0xa8a85454, 0x6a6a4040, 0xa4a45000, 0x1a1a0500,
    0x0050a4a4, 0xaaa59090, 0x14696914, 0x69691400, 0xa08585a0, 0xaa821414, 0x50a4a450, 0x6a5a0200,
    0xa9a58000, 0x5090a0a8, 0xa8a09050, 0x24242424, 0x00aa5500, 0x24924924, 0x24499224, 0x50a50a50,
    0x500aa550, 0xaaaa4444, 0x66660000, 0xa5a0a5a0, 0x50a050a0, 0x69286928, 0x44aaaa44, 0x66666600,
    0xaa444444, 0x54a854a8, 0x95809580, 0x96969600, 0xa85454a8, 0x80959580, 0xaa141414, 0x96960000,
    0xaaaa1414, 0xa05050a0, 0xa0a5a5a0, 0x96000000, 0x40804080, 0xa9a8a9a8, 0xaaaaaa44, 0x2a4a5254};
// By partition, a hex digit for the anchor of the second of two subsets, and of the second and
// third of three. The first subset's is texel 0.
constexpr std::array<std::string_view, 3> kAnchors{
    "fffffffffffffffff282288f28228822ff6828ff28222ff66268ff22fffff22f",
    "33ff83ff88666533338f336a588685ff8f356a8ff3f5ffff3f55585a5a8dfc33",
    "f883ff38fffffff8f8f3f8f83f6affa8f3faa89a6f8f3668f3ffffffffff3ff8"};

constexpr unsigned hex(char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; }

struct Partition {
  unsigned subsets = 1;
  unsigned number = 0;

  unsigned subset_of(unsigned texel) const {
    if (subsets == 3) return kThreeSubsets[number] >> 2 * texel & 3;
    return subsets == 2 ? kTwoSubsets[number] >> texel & 1 : 0;
  }
  bool is_anchor(unsigned texel) const {
    const unsigned subset = subset_of(texel);
    return texel == (subset == 0 ? 0 : hex(kAnchors[subsets + subset - 3][number]));
  }
};

using Weights = std::array<int32_t, kTexels>;  // In 64ths.

// An anchor's index lacks its top bit, which is zero.
Weights read_weights(BitReader& bits, const Partition& partition, unsigned index_bits) {
  const auto last = static_cast<uint32_t>(low_bits(index_bits));
  Weights weights;
  for (unsigned i = 0; i < kTexels; ++i) {
    const uint32_t index = bits.take(index_bits - (partition.is_anchor(i) ? 1 : 0));
    weights[i] = static_cast<int32_t>((64 * index + last / 2) / last);
  }
  return weights;
}

int32_t interpolate(int32_t a, int32_t b, int32_t weight) {
  return (a * (64 - weight) + b * weight + 32) >> 6;
}

struct Bc7Mode {
  uint8_t subsets;
  uint8_t partition_bits;
  uint8_t rotation_bits;
  uint8_t color_bits;
  uint8_t alpha_bits;
  uint8_t endpoints_per_low_bit;  // A bit that ends every channel of so many endpoints; 0 if none.
  uint8_t index_bits;
  uint8_t second_index_bits;
};

constexpr Bc7Mode kBc7Modes[] = {
    {3, 4, 0, 4, 0, 1, 3, 0}, {2, 6, 0, 6, 0, 2, 3, 0}, {3, 6, 0, 5, 0, 0, 2, 0},
    {2, 6, 0, 7, 0, 1, 2, 0}, {1, 0, 2, 5, 6, 0, 2, 3}, {1, 0, 2, 7, 8, 0, 2, 2},
    {1, 0, 0, 7, 7, 1, 4, 0}, {2, 6, 0, 5, 5, 1, 2, 0},
};

std::array<BlockTexel, 6> read_endpoints(BitReader& bits, const Bc7Mode& mode) {
  const auto width = [&](unsigned c) -> unsigned {
    return c < 3 ? mode.color_bits : mode.alpha_bits;
  };
  std::array<BlockTexel, 6> endpoints{};
  for (unsigned c = 0; c < 4; ++c) {
    for (unsigned e = 0; e < 2U * mode.subsets; ++e)
      endpoints[e][c] = static_cast<int32_t>(bits.take(width(c)));
  }
  const unsigned extra = mode.endpoints_per_low_bit != 0 ? 1 : 0;
  uint32_t low_bit = 0;
  for (unsigned e = 0; e < 2U * mode.subsets; ++e) {
    if (extra != 0 && e % mode.endpoints_per_low_bit == 0) low_bit = bits.take(1);
    for (unsigned c = 0; c < 4; ++c) {
      int32_t& value = endpoints[e][c];
      value = width(c) == 0 ? 255 : replicate(value << extra | low_bit, width(c) + extra, 8);
    }
  }
  return endpoints;
}

struct Bc6Mode {
  uint8_t number;
  bool has_deltas;  // The other endpoints are relative to the first.
  uint8_t bits;     // Of the first endpoint.
  std::array<uint8_t, 3> other_bits;
  // In the block's order. Each is a channel, an endpoint, and in hex its highest and lowest bit.
  std::string_view fields;
};

// clang-format off
constexpr Bc6Mode kBc6Modes[] = {
    {0b00, true, 10, {5, 5, 5},
     "g244 b244 b344 r090 g090 b090 r140 g344 g230 g140 b300 g330 "
     "b140 b311 b230 r240 b322 r340 b333"},
    {0b01, true, 7, {6, 6, 6},
     "g255 g344 g355 r060 b300 b311 b244 g060 b255 b322 g244 b060 "
     "b333 b355 b344 r150 g230 g150 g330 b150 b230 r250 r350"},
    {0b00010, true, 11, {5, 4, 4},
     "r090 g090 b090 r140 r0aa g230 g130 g0aa b300 g330 b130 b0aa b311 b230 r240 b322 r340 b333"},
    {0b00011, false, 10, {10, 10, 10},
     "r090 g090 b090 r190 g190 b190"},
    {0b00110, true, 11, {4, 5, 4},
     "r090 g090 b090 r130 r0aa g344 g230 g140 g0aa g330 b130 b0aa "
     "b311 b230 r230 b300 b322 r330 g244 b333"},
    {0b00111, true, 11, {9, 9, 9},
     "r090 g090 b090 r180 r0aa g180 g0aa b180 b0aa"},
    {0b01010, true, 11, {4, 4, 5},
     "r090 g090 b090 r130 r0aa b244 g230 g130 g0aa b300 g330 b140 "
     "b0aa b230 r230 b311 b322 r330 b344 b333"},
    {0b01011, true, 12, {8, 8, 8},
     "r090 g090 b090 r170 r0bb r0aa g170 g0bb g0aa b170 b0bb b0aa"},
    {0b01110, true, 9, {5, 5, 5},
     "r080 b244 g080 g244 b080 b344 r140 g344 g230 g140 b300 g330 "
     "b140 b311 b230 r240 b322 r340 b333"},
    {0b01111, true, 16, {4, 4, 4},
     "r090 g090 b090 r130 r0ff r0ee r0dd r0cc r0bb r0aa g130 g0ff "
     "g0ee g0dd g0cc g0bb g0aa b130 b0ff b0ee b0dd b0cc b0bb b0aa"},
    {0b10010, true, 8, {6, 5, 5},
     "r070 g344 b244 g070 b322 g244 b070 b333 b344 r150 g230 g140 "
     "b300 g330 b140 b311 b230 r250 r350"},
    {0b10110, true, 8, {5, 6, 5},
     "r070 b300 b244 g070 g255 g244 b070 g355 b344 r140 g344 g230 "
     "g150 g330 b140 b311 b230 r240 b322 r340 b333"},
    {0b11010, true, 8, {5, 5, 6},
     "r070 b311 b244 g070 b255 g244 b070 b355 b344 r140 g344 g230 "
     "g140 b300 g330 b150 b230 r240 b322 r340 b333"},
    {0b11110, false, 6, {6, 6, 6},
     "r050 g344 b300 b311 b244 g050 g255 b255 b322 g244 b050 g355 "
     "b333 b355 b344 r150 g230 g150 g330 b150 b230 r250 r350"},
};
// clang-format on

// To 16 bits, with the ends of the range kept.
int32_t unquantize(int32_t value, unsigned bits, bool is_signed) {
  if (bits == 16 || value == 0) return value;
  const int32_t one = is_signed ? 0x7fff : 0xffff;
  const unsigned magnitude_bits = is_signed ? bits - 1 : bits;
  const int32_t magnitude = std::abs(value);
  const int32_t wide = magnitude >= static_cast<int32_t>(low_bits(magnitude_bits))
                           ? one
                           : ((2 * magnitude + 1) * ((one + 1) / 2)) >> magnitude_bits;
  return value < 0 ? -wide : wide;
}

std::array<BlockTexel, 4> read_endpoints(BitReader& bits, const Bc6Mode& mode, bool is_signed) {
  std::array<BlockTexel, 4> fields{};
  for (size_t at = 0; at < mode.fields.size(); at += 5) {
    const std::string_view field = mode.fields.substr(at, 4);
    const unsigned lowest = hex(field[3]);
    fields[hex(field[1])][std::string_view("rgb").find(field[0])] |=
        static_cast<int32_t>(bits.take(hex(field[2]) - lowest + 1) << lowest);
  }
  std::array<BlockTexel, 4> endpoints{};
  for (unsigned e = 0; e < endpoints.size(); ++e) {
    for (unsigned c = 0; c < 3; ++c) {
      int64_t value = fields[e][c];
      if (e != 0 && mode.has_deltas) {
        value = (fields[0][c] + sign_extend(value, mode.other_bits[c])) & ((1 << mode.bits) - 1);
      }
      if (is_signed) value = sign_extend(value, mode.bits);
      endpoints[e][c] = unquantize(static_cast<int32_t>(value), mode.bits, is_signed);
    }
  }
  return endpoints;
}

// Scales 16 bits to the finite halves.
int32_t to_half(int32_t value, bool is_signed) {
  const int32_t magnitude = std::abs(value) * 31 >> (is_signed ? 5 : 6);
  return value < 0 ? 0x8000 | magnitude : magnitude;
}

}  // namespace

void decode_bc7(__uint128_t block, BlockTexels& out) {
  const unsigned number = std::countr_zero(static_cast<uint8_t>(block));
  if (number == std::size(kBc7Modes)) return void(std::fill_n(out.begin(), kTexels, BlockTexel{}));
  const Bc7Mode& mode = kBc7Modes[number];
  BitReader bits(block >> (number + 1));
  const Partition partition{mode.subsets, bits.take(mode.partition_bits)};
  const uint32_t rotation = bits.take(mode.rotation_bits);
  const bool swaps_indices = mode.second_index_bits > mode.index_bits && bits.take(1) != 0;
  const std::array<BlockTexel, 6> endpoints = read_endpoints(bits, mode);
  Weights colors = read_weights(bits, partition, mode.index_bits);
  Weights alphas =
      mode.second_index_bits != 0 ? read_weights(bits, partition, mode.second_index_bits) : colors;
  if (swaps_indices) std::swap(colors, alphas);
  for (unsigned i = 0; i < kTexels; ++i) {
    const BlockTexel* pair = &endpoints[2 * partition.subset_of(i)];
    for (unsigned c = 0; c < 4; ++c) {
      out[i][c] = interpolate(pair[0][c], pair[1][c], c < 3 ? colors[i] : alphas[i]);
    }
    if (rotation != 0) std::swap(out[i][3], out[i][rotation - 1]);
  }
}

void decode_bc6h(bool is_signed, __uint128_t block, BlockTexels& out) {
  BitReader bits(block);
  uint32_t number = bits.take(2);
  if (number >= 2) number |= bits.take(3) << 2;
  const auto* mode = std::ranges::find(kBc6Modes, number, &Bc6Mode::number);
  if (mode == std::end(kBc6Modes)) return void(std::fill_n(out.begin(), kTexels, BlockTexel{}));
  const std::array<BlockTexel, 4> endpoints = read_endpoints(bits, *mode, is_signed);
  const Partition partition = number % 4 == 3 ? Partition() : Partition{2, bits.take(5)};
  const Weights weights = read_weights(bits, partition, partition.subsets == 1 ? 4 : 3);
  for (unsigned i = 0; i < kTexels; ++i) {
    const BlockTexel* pair = &endpoints[2 * partition.subset_of(i)];
    for (unsigned c = 0; c < 3; ++c) {
      out[i][c] = to_half(interpolate(pair[0][c], pair[1][c], weights[i]), is_signed);
    }
  }
}

}  // namespace lockstep::emu::texture
