#include "isa/common/standard_tiles.h"

#include <span>
#include <string_view>

#include "support/error.h"

namespace lockstep::isa {
namespace {

constexpr unsigned kFirstTiling = static_cast<unsigned>(Tiling::kW) + 1;

// Which coordinate gives each bit of an offset, from the lowest. By the log2 of a block's bytes.
constexpr std::array<std::string_view, 5> kThinBits{"xxxxyyyyyxyxyxyx", "xxxxyyyxyxyxyxyx",
                                                    "xxxxyyyxyxyxyxyx", "xxxxyyxxyxyxyxyx",
                                                    "xxxxyyxxyxyxyxyx"};
constexpr std::array<std::string_view, 5> kThickBits{"xxxxyyzzzyzyxzyx", "xxxxyyzzzyzyxzyx",
                                                     "xxxxyyzzyxzyxzyx", "xxxxyyzzxxzyxzyx",
                                                     "xxxxyyzzxxzyxzyx"};

// Where the tail's levels start, in units of 64 bytes. A small tile lacks the first four.
constexpr uint16_t kThinTail[] = {512, 256, 128, 64, 32, 24, 20, 16, 12, 8, 4, 3, 2, 1, 0};
constexpr uint16_t kThickTail[] = {512, 256, 128, 64, 32, 16, 12, 8, 7, 6, 5, 4, 3, 2, 1, 0};
constexpr unsigned kTailUnit = 64, kLargeOnlyLevels = 4;

std::string_view bits_of(const StandardTile& tile) {
  return (tile.is_thick ? kThickBits : kThinBits)
      .at(tile.log2_block_bytes)
      .substr(0, tile.is_large ? 16 : 12);
}

}  // namespace

std::optional<StandardTile> StandardTile::of(Tiling tiling) {
  if (static_cast<unsigned>(tiling) < kFirstTiling) return std::nullopt;
  const unsigned kind = static_cast<unsigned>(tiling) - kFirstTiling;
  return StandardTile{(kind & 1) != 0, (kind & 2) != 0, static_cast<uint8_t>(kind >> 2)};
}

Tiling StandardTile::tiling() const {
  return static_cast<Tiling>(kFirstTiling + (is_large ? 1 : 0) + (is_thick ? 2 : 0) +
                             4 * log2_block_bytes);
}

Extent StandardTile::size() const {
  const auto side = [&](char axis) { return 1u << std::ranges::count(bits_of(*this), axis); };
  return {side('x'), side('y'), side('z')};
}

uint32_t StandardTile::offset_of(uint32_t x, uint32_t y, uint32_t z) const {
  std::array rest{x, y, z};
  uint32_t offset = 0;
  for (unsigned bit = 0; const char axis : bits_of(*this)) {
    offset |= (rest[axis - 'x'] & 1) << bit++;
    rest[axis - 'x'] >>= 1;
  }
  return offset;
}

std::array<uint32_t, 3> StandardTile::tail_origin(unsigned level) const {
  const auto starts = (is_thick ? std::span<const uint16_t>(kThickTail) : kThinTail)
                          .subspan(is_large ? 0 : kLargeOnlyLevels);
  if (level >= starts.size()) invalid("a mip tail cannot have {} levels", level + 1);
  std::array<uint32_t, 3> origin{};
  const std::string_view bits = bits_of(*this);
  for (size_t bit = bits.size(); bit-- > 0;) {
    uint32_t& coordinate = origin[bits[bit] - 'x'];
    coordinate = coordinate << 1 | (starts[level] * kTailUnit >> bit & 1);
  }
  return origin;
}

}  // namespace lockstep::isa
