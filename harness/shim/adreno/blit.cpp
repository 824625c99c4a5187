#include "harness/shim/adreno/blit.h"

#include <cstring>

#include "emu/texture/texels.h"
#include "isa/adreno/formats.h"
#include "support/error.h"

namespace lockstep::harness::shim::adreno {
namespace {

using namespace isa::adreno::regs;
using isa::adreno::Registers;

constexpr uint32_t kPitchUnit = 64;

// How RB_2D_SRC_SOLID_C0 to C3 hold a colour. Mesa up to 25.0 adds an unused bit to kUnorm8.
enum SolidFormat : uint8_t { kUnorm8, kSrgb8, kSnorm8, kFloat16, kFloat32, kInt8, kInt16, kInt32 };
constexpr uint32_t kOldUnorm8 = 0x10;

struct Surface {
  isa::Format format;
  isa::GpuAddress corner;
  uint32_t pitch;

  uint8_t* row(const emu::Memory& memory, uint32_t y, uint32_t width) const {
    return memory.at(corner + uint64_t{y} * pitch, uint64_t{width} * format.bytes).data();
  }
};

Surface surface(uint32_t info, isa::GpuAddress base, uint32_t pitch, uint32_t x, uint32_t y) {
  if (kTileMode.of(info) != 0 || kIsCompressed.of(info) != 0)
    unsupported("a blit of a tiled image is not emulated");
  if (kSamples.of(info) != 0) unsupported("a blit of a multisampled image is not emulated");
  const isa::Format format = isa::adreno::decode_format(
      {kColorFormat.of(info), kColorSwap.of(info), kIsSrgb.of(info) != 0});
  return {format, base + (uint64_t{y} * pitch + x * format.bytes), pitch};
}

std::array<uint8_t, 16> solid_texel(const Registers& registers, isa::Format format) {
  uint32_t held_as = registers[kInternalFormat];
  if (held_as == kOldUnorm8) held_as = kUnorm8;
  if (held_as > kInt32) unsupported("the 2D engine's format {:#x} is not emulated", held_as);
  emu::texture::Texel color;
  for (unsigned c = 0; c < color.size(); ++c) {
    color[c] = registers[kRb2dSolidColor + c];
    if (held_as == kFloat16) color[c] = float_bits(half_to_float(color[c]));
    if (held_as > kSnorm8) continue;
    const bool is_signed = format.numeric == isa::Numeric::kSnorm;
    color[c] =
        float_bits(is_signed ? static_cast<int8_t>(color[c]) / 127.0F : (color[c] & 0xff) / 255.0F);
  }
  // The driver has already applied the sRGB curve.
  if (format.numeric == isa::Numeric::kSrgb) format.numeric = isa::Numeric::kUnorm;
  std::array<uint8_t, 16> texel{};
  emu::texture::pack_texel(format, color, texel.data());
  return texel;
}

void fill(const Registers& registers, const emu::Memory& memory, const Surface& target,
          uint32_t width, uint32_t height) {
  const std::array<uint8_t, 16> texel = solid_texel(registers, target.format);
  for (uint32_t y = 0; y < height; ++y) {
    uint8_t* row = target.row(memory, y, width);
    for (uint32_t x = 0; x < width; ++x)
      std::memcpy(row + x * target.format.bytes, texel.data(), target.format.bytes);
  }
}

void copy(const Registers& registers, const emu::Memory& memory, const Surface& target,
          uint32_t width, uint32_t height) {
  const auto edge = [&](unsigned n) { return registers[kSourceEdge + n]; };
  if (edge(1) + 1 - edge(0) != width || edge(3) + 1 - edge(2) != height)
    unsupported("a blit that scales is not emulated");
  const Surface source = surface(registers[kSp2dSourceInfo], registers.address(kSp2dSource),
                                 registers[kSourcePitch] * kPitchUnit, edge(0), edge(2));
  for (uint32_t y = 0; y < height; ++y) {
    const uint8_t* from = source.row(memory, y, width);
    uint8_t* to = target.row(memory, y, width);
    if (source.format == target.format) {
      std::memmove(to, from, width * target.format.bytes);
      continue;
    }
    for (uint32_t x = 0; x < width; ++x, from += source.format.bytes, to += target.format.bytes) {
      emu::texture::pack_texel(target.format, emu::texture::unpack_texel(source.format, from), to);
    }
  }
}

}  // namespace

void blit(const Registers& registers, const emu::Memory& memory) {
  if (registers[kRotation] != 0) unsupported("a blit that rotates or flips is not emulated");
  if (registers[kHasScissor] != 0) unsupported("a blit with a scissor is not emulated");
  if (registers[kChannelMask] != 15 || registers[kRb2dAspects] != 0) {
    unsupported("a blit of only some channels is not emulated");
  }
  const uint32_t left = registers[kLeft];
  const uint32_t top = registers[kTop];
  const uint32_t right = registers[kRight];
  const uint32_t bottom = registers[kBottom];
  if (right < left || bottom < top) return;
  const Surface target = surface(registers[kRb2dTargetInfo], registers.address(kRb2dTarget),
                                 registers[kTargetPitch] * kPitchUnit, left, top);
  const bool solid = registers[kIsSolid] != 0;
  (solid ? fill : copy)(registers, memory, target, right + 1 - left, bottom + 1 - top);
}

}  // namespace lockstep::harness::shim::adreno
