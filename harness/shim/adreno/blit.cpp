#include "harness/shim/adreno/blit.h"

#include <cmath>
#include <cstring>

#include "emu/texture/texels.h"
#include "harness/shim/fixed_function.h"
#include "isa/adreno/formats.h"
#include "isa/adreno/raster_registers.h"

namespace lockstep::harness::shim::adreno {
namespace {

using namespace isa::adreno::regs;
using emu::texture::Texel;
using isa::adreno::Registers;

// How RB_2D_SRC_SOLID_C0 to C3 hold a colour. Mesa up to 25.0 adds an unused bit to kUnorm8.
enum SolidFormat : uint8_t { kUnorm8, kSrgb8, kSnorm8, kFloat16, kFloat32, kInt8, kInt16, kInt32 };
constexpr uint32_t kOldUnorm8 = 0x10;

// Tiled or not, its rows follow each other, as `isa::adreno::decode_image` has them.
struct Surface {
  Surface(const emu::Memory& memory, uint32_t info, isa::GpuAddress base, uint32_t pitch)
      : memory(memory),
        format(isa::adreno::decode_format(
            {kColorFormat.of(info), kColorSwap.of(info), kIsSrgb.of(info) != 0})),
        samples(1 << kLog2BlitSamples.of(info)),
        base(base),
        pitch(pitch * kPitchUnit) {
    if (kIsCompressed.of(info) != 0)
      unsupported("compression, which TU_DEBUG=noubwc turns off, is not emulated");
  }

  uint8_t* at(uint32_t x, uint32_t y, uint32_t texels = 1) const {
    const uint64_t bytes = uint64_t{format.bytes} * samples;
    return memory.at(base + (uint64_t{y} * pitch + x * bytes), texels * bytes).data();
  }

  const emu::Memory& memory;
  isa::Format format;
  uint32_t samples;
  isa::GpuAddress base;
  uint32_t pitch;
};

// The texels from one edge to the other.
struct Span {
  uint32_t first;
  uint32_t last;

  uint32_t size() const { return last + 1 - first; }
};

// Where the source is read, along one axis.
struct Axis {
  Span span;
  uint32_t size;  // Of the whole image.
  bool is_mirrored;

  // The place in the source of the centre of the target's nth texel.
  double place(uint32_t n, const Span& target) const {
    const double offset = (n + 0.5) * span.size() / target.size();
    return is_mirrored ? span.last + 1 - offset : span.first + offset;
  }
  uint32_t texel(double place) const { return std::clamp<double>(std::floor(place), 0, size - 1); }
};

class Source {
 public:
  Source(const Registers& registers, const emu::Memory& memory)
      : info_(registers[registers.map().blit_source]),
        surface_(memory, info_, registers.address(registers.map().blit_source + kSourceAddress),
                 registers[registers.map().blit_source_pitch]) {
    // A buffer may start at any texel, and have any pitch.
    if (const uint32_t control = registers.map().blit_source_control;
        control != 0 && registers[kSourceType + control] == kBufferSource) {
      surface_.base =
          surface_.base + uint64_t{registers[kFirstTexel + control]} * surface_.format.bytes;
      surface_.pitch = registers[kBufferPitch + registers.map().blit_source_pitch.word];
    }
    const uint32_t rotation = registers[kRotation];
    if (rotation != kUpsideDown && rotation != kMirrorsX && rotation != kMirrorsY)
      require_value(rotation, kUpright, "the 2D engine's rotation");
    const auto axis = [&](unsigned edge, isa::Field size, Rotation mirror) {
      const Span span{registers[kSourceEdge + edge], registers[kSourceEdge + (edge + 1)]};
      if (span.last < span.first) invalid("a blit's source has its edges the wrong way round");
      return Axis{span, std::max(registers[size + registers.map().blit_source], 1U),
                  rotation == mirror || rotation == kUpsideDown};
    };
    x_ = axis(0, kSourceWidth, kMirrorsX);
    y_ = axis(2, kSourceHeight, kMirrorsY);
  }

  // The target's nth row.
  void read_row(uint32_t n, const Span& columns, const Span& rows, const isa::Format& format,
                uint8_t* out) const {
    const double y = y_.place(n, rows);
    const bool scales = x_.span.size() != columns.size() || y_.span.size() != rows.size();
    if (!scales && !x_.is_mirrored && format == surface_.format && surface_.samples == 1) {
      std::memmove(out, surface_.at(x_.span.first, static_cast<uint32_t>(y), columns.size()),
                   size_t{columns.size()} * format.bytes);
      return;
    }
    for (uint32_t i = 0; i < columns.size(); ++i, out += format.bytes) {
      const double x = x_.place(i, columns);
      const bool filters = scales && kFilters.of(info_) != 0;
      emu::texture::pack_texel(format, filters ? filter(x, y) : fetch(x, y), out);
    }
  }

 private:
  Texel fetch(double x, double y) const {
    const uint8_t* bytes = surface_.at(x_.texel(x), y_.texel(y));
    const uint32_t samples = kAveragesSamples.of(info_) != 0 ? surface_.samples : 1;
    return average(surface_.format, samples,
                   [&](uint32_t sample) { return bytes + size_t{sample} * surface_.format.bytes; });
  }

  Texel filter(double x, double y) const {
    std::array<double, 4> sum{};
    for (const double row : {std::floor(y - 0.5) + 0.5, std::floor(y - 0.5) + 1.5}) {
      for (const double column : {std::floor(x - 0.5) + 0.5, std::floor(x - 0.5) + 1.5}) {
        const double weight = (1 - std::abs(x - column)) * (1 - std::abs(y - row));
        const Texel texel = fetch(column, row);
        for (unsigned c = 0; c < 4; ++c) sum[c] += weight * bits_float(texel[c]);
      }
    }
    Texel texel;
    for (unsigned c = 0; c < 4; ++c) texel[c] = float_bits(static_cast<float>(sum[c]));
    return texel;
  }

  uint32_t info_;
  Surface surface_;
  Axis x_{};
  Axis y_{};
};

std::array<uint8_t, 16> solid_texel(const Registers& registers, isa::Format format) {
  uint32_t held_as = registers[kInternalFormat];
  if (held_as == kOldUnorm8) held_as = kUnorm8;
  if (held_as > kInt32) unsupported("the 2D engine's format {:#x} is not emulated", held_as);
  Texel color;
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

// Depth and stencil share a word, of which a blit may write either's bytes alone.
void write_row(uint32_t aspects, std::span<const uint8_t> row, uint8_t* out) {
  if (aspects != kDepthAlone && aspects != kStencilAlone) {
    require_value(aspects, kAllAspects, "RB_2D_UNKNOWN_8C01");
    std::ranges::copy(row, out);
    return;
  }
  for (size_t i = 0; i < row.size(); ++i) {
    if ((i % 4 == 3) == (aspects == kStencilAlone)) out[i] = row[i];
  }
}

}  // namespace

void blit(const Registers& registers, const emu::Memory& memory) {
  if (registers[kHasScissor] != 0) unsupported("a blit with a scissor is not emulated");
  require_value(registers[kChannelMask], 15, "the 2D engine's channel mask");
  const Span columns{registers[kLeft + kGras2dTopLeft], registers[kRight + kGras2dTopLeft]};
  const Span rows{registers[kTop + kGras2dTopLeft], registers[kBottom + kGras2dTopLeft]};
  if (columns.last < columns.first || rows.last < rows.first) return;
  const Surface target(memory, registers[kRb2dTargetInfo], registers.address(kRb2dTarget),
                       registers[kTargetPitch]);
  require_value(target.samples, 1, "a blit's number of samples");

  std::vector<uint8_t> row(size_t{columns.size()} * target.format.bytes);
  std::optional<Source> source;
  if (registers[kIsSolid] != 0) {
    const std::array<uint8_t, 16> texel = solid_texel(registers, target.format);
    for (size_t i = 0; i < row.size(); ++i) row[i] = texel[i % target.format.bytes];
  } else {
    source.emplace(registers, memory);
  }
  for (uint32_t n = 0; n < rows.size(); ++n) {
    if (source) source->read_row(n, columns, rows, target.format, row.data());
    write_row(registers[kRb2dAspects], row,
              target.at(columns.first, rows.first + n, columns.size()));
  }
}

}  // namespace lockstep::harness::shim::adreno
