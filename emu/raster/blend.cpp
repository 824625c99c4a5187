#include "emu/raster/blend.h"

#include <cmath>

#include "emu/raster/quad.h"

namespace lockstep::emu::raster {
namespace {

using texture::kLanes;

constexpr unsigned kAlpha = 3;

// Four channels of 64 lanes, as raw words.
struct Channels {
  texture::ChannelsIn in() const { return {words[0], words[1], words[2], words[3]}; }
  texture::ChannelsOut out() { return {words[0], words[1], words[2], words[3]}; }

  alignas(64) uint32_t words[4][kLanes] = {};
};

using Row = std::array<Float4, kLanes / 4>;
using Rows = std::array<Row, 4>;

template <class Make>
Row make_row(const Make& make) {
  Row row;
  for (unsigned i = 0; i < row.size(); ++i) row[i] = make(i);
  return row;
}

Row constant_row(float value) {
  return make_row([&](unsigned) { return Float4{value, value, value, value}; });
}

class Blender {
 public:
  Blender(const Draw& draw, const isa::Format& format, const Colors& colors, const Channels& stored)
      : draw_(draw), colors_(colors) {
    if (format.numeric == isa::Numeric::kSnorm) range_ = {-1, 1};
    if (format.numeric == isa::Numeric::kUnorm || format.numeric == isa::Numeric::kSrgb)
      range_ = {0, 1};
    for (unsigned c = 0; c < 4; ++c) source_[c] = read(colors.first, c);
    std::memcpy(destination_.data(), stored.words, sizeof stored.words);
  }

  Row blend(const BlendEquation& equation, unsigned c) const {
    const Row& source = source_[c];
    const Row& destination = destination_[c];
    if (equation.op == BlendOp::kMin || equation.op == BlendOp::kMax) {
      const int32_t flip = equation.op == BlendOp::kMax ? -1 : 0;
      return make_row([&](unsigned i) {
        return ((source[i] < destination[i]) ^ flip) != 0 ? source[i] : destination[i];
      });
    }
    const Row s = factor(equation.source, c);
    const Row d = factor(equation.destination, c);
    const float source_sign = equation.op == BlendOp::kReverseSubtract ? -1 : 1;
    const float destination_sign = equation.op == BlendOp::kSubtract ? -1 : 1;
    return make_row([&](unsigned i) {
      return source[i] * s[i] * source_sign + destination[i] * d[i] * destination_sign;
    });
  }

 private:
  // A fixed-point attachment clamps all that goes into a blend.
  Row clamp(const Row& row) const {
    if (!range_) return row;
    return make_row([&, low = range_->first, high = range_->second](unsigned i) {
      const Float4 raised = row[i] > low ? row[i] : low;
      return raised < high ? raised : high;
    });
  }

  Row read(const texture::ChannelsIn& channels, unsigned c) const {
    if (channels[c] == nullptr) return constant_row(c == kAlpha ? 1 : 0);
    Row row;
    std::memcpy(row.data(), channels[c], sizeof row);
    return clamp(row);
  }

  Row one_minus(const Row& row) const {
    return clamp(make_row([&](unsigned i) { return 1 - row[i]; }));
  }

  Row factor(BlendFactor which, unsigned c) const {
    const auto constant = [&](unsigned channel) {
      return clamp(constant_row(draw_.blend_constants[channel]));
    };
    switch (which) {
      case BlendFactor::kZero: return constant_row(0);
      case BlendFactor::kOne: return constant_row(1);
      case BlendFactor::kSrcColor: return source_[c];
      case BlendFactor::kOneMinusSrcColor: return one_minus(source_[c]);
      case BlendFactor::kDstColor: return destination_[c];
      case BlendFactor::kOneMinusDstColor: return one_minus(destination_[c]);
      case BlendFactor::kSrcAlpha: return source_[kAlpha];
      case BlendFactor::kOneMinusSrcAlpha: return one_minus(source_[kAlpha]);
      case BlendFactor::kDstAlpha: return destination_[kAlpha];
      case BlendFactor::kOneMinusDstAlpha: return one_minus(destination_[kAlpha]);
      case BlendFactor::kConstantColor: return constant(c);
      case BlendFactor::kOneMinusConstantColor: return one_minus(constant(c));
      case BlendFactor::kConstantAlpha: return constant(kAlpha);
      case BlendFactor::kOneMinusConstantAlpha: return one_minus(constant(kAlpha));
      case BlendFactor::kSrc1Color: return read(colors_.second, c);
      case BlendFactor::kOneMinusSrc1Color: return one_minus(read(colors_.second, c));
      case BlendFactor::kSrc1Alpha: return read(colors_.second, kAlpha);
      case BlendFactor::kOneMinusSrc1Alpha: return one_minus(read(colors_.second, kAlpha));
      case BlendFactor::kSrcAlphaSaturate: break;
    }
    if (c == kAlpha) return constant_row(1);
    const Row room = one_minus(destination_[kAlpha]);
    return make_row(
        [&](unsigned i) { return source_[kAlpha][i] < room[i] ? source_[kAlpha][i] : room[i]; });
  }

  const Draw& draw_;
  const Colors& colors_;
  std::optional<std::pair<float, float>> range_;
  Rows source_;
  Rows destination_;
};

void write_blended(const Draw& draw, const ColorTarget& target, const texture::Surface& surface,
                   const Colors& colors, const uint32_t* offsets, uint64_t lanes) {
  Channels texels;
  texture::load_texels(surface.format, surface.base, offsets, lanes, texels.out());
  const Blender blender(draw, surface.format, colors, texels);
  for (unsigned c = 0; c < 4; ++c) {
    const Row row = blender.blend(c == kAlpha ? target.alpha : target.color, c);
    std::memcpy(texels.words[c], row.data(), sizeof row);
  }
  texture::store_texels(surface.format, surface.base, offsets, lanes, texels.in(),
                        target.write_mask);
}

// A VkLogicOp is the truth table of the operation.
void write_combined(uint8_t table, const ColorTarget& target, const texture::Surface& surface,
                    const Colors& colors, const uint32_t* offsets, uint64_t lanes) {
  isa::Format fields = surface.format;
  fields.numeric = isa::Numeric::kUint;
  Channels source;
  Channels texels;
  texture::pack_texels(surface.format, colors.first, lanes, source.out());
  texture::unpack_texels(fields, source.in(), lanes, source.out());
  texture::load_texels(fields, surface.base, offsets, lanes, texels.out());
  const auto row = [table](unsigned bit) { return 0u - (table >> bit & 1); };
  for (unsigned c = 0; c < 4; ++c) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const uint32_t s = source.words[c][lane];
      const uint32_t d = texels.words[c][lane];
      const uint32_t result =
          (s & d & row(0)) | (s & ~d & row(1)) | (~s & d & row(2)) | (~s & ~d & row(3));
      texels.words[c][lane] = result & low_bits(fields.channels[c].bits);
    }
  }
  texture::store_texels(fields, surface.base, offsets, lanes, texels.in(), target.write_mask);
}

}  // namespace

void write_colors(const Draw& draw, const ColorTarget& target, const texture::Surface& surface,
                  const Colors& colors, const uint32_t* offsets, uint64_t lanes) {
  const isa::Format& format = surface.format;
  const bool has_bits = format.is_integer() || format.numeric <= isa::Numeric::kSnorm;
  if (draw.logic_op && has_bits)
    return write_combined(*draw.logic_op, target, surface, colors, offsets, lanes);
  if (target.blend && !draw.logic_op && !format.is_integer()) {
    return write_blended(draw, target, surface, colors, offsets, lanes);
  }
  texture::store_texels(format, surface.base, offsets, lanes, colors.first, target.write_mask);
}

}  // namespace lockstep::emu::raster
