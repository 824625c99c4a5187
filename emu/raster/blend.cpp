#include "emu/raster/blend.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/raster/blend.cpp"
#include <hwy/foreach_target.h>

#include "emu/lanes/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::lanes::HWY_NAMESPACE {
namespace {

using raster::BlendFactor;
using raster::BlendOp;

constexpr unsigned kAlpha = 3;

// Blends one vector of lanes.
class Blender {
 public:
  HWY_INLINE Blender(const raster::Draw& draw, isa::Numeric numeric, const raster::Colors& colors,
                     const texture::ChannelsOut& stored, unsigned lane)
      : constants_(draw.blend_constants),
        numeric_(numeric),
        colors_(colors),
        stored_(stored),
        lane_(lane) {}

  HWY_INLINE F blend(const raster::BlendEquation& equation, unsigned c) const {
    const F source = read(colors_.first, c);
    const F destination = stored(c);
    if (equation.op == BlendOp::kMin)
      return hn::IfThenElse(source < destination, source, destination);
    if (equation.op == BlendOp::kMax)
      return hn::IfThenElse(source < destination, destination, source);
    const F s = source * factor(equation.source, c);
    const F d = destination * factor(equation.destination, c);
    const F result = equation.op == BlendOp::kAdd        ? s + d
                     : equation.op == BlendOp::kSubtract ? s - d
                                                         : d - s;
    return hn::IfThenElse(hn::IsNaN(result), splat_f(NAN), result);
  }

 private:
  // A fixed-point attachment clamps all that goes into a blend.
  HWY_INLINE F clamp(F value) const {
    if (numeric_ == isa::Numeric::kFloat) return value;
    const F low = splat_f(numeric_ == isa::Numeric::kSnorm ? -1 : 0);
    value = hn::IfThenElse(value > low, value, low);
    return hn::Min(value, splat_f(1));
  }

  HWY_INLINE F read(const texture::ChannelsIn& channels, unsigned c) const {
    if (channels[c] == nullptr) return splat_f(c == kAlpha ? 1 : 0);
    return clamp(as_f(hn::LoadU(kU, channels[c] + lane_)));
  }
  HWY_INLINE F stored(unsigned c) const { return as_f(hn::LoadU(kU, stored_[c] + lane_)); }
  HWY_INLINE F one_minus(F value) const { return clamp(splat_f(1) - value); }

  HWY_INLINE F factor(BlendFactor which, unsigned c) const {
    switch (which) {
      case BlendFactor::kZero: return splat_f(0);
      case BlendFactor::kOne: return splat_f(1);
      case BlendFactor::kSrcColor: return read(colors_.first, c);
      case BlendFactor::kOneMinusSrcColor: return one_minus(read(colors_.first, c));
      case BlendFactor::kDstColor: return stored(c);
      case BlendFactor::kOneMinusDstColor: return one_minus(stored(c));
      case BlendFactor::kSrcAlpha: return read(colors_.first, kAlpha);
      case BlendFactor::kOneMinusSrcAlpha: return one_minus(read(colors_.first, kAlpha));
      case BlendFactor::kDstAlpha: return stored(kAlpha);
      case BlendFactor::kOneMinusDstAlpha: return one_minus(stored(kAlpha));
      case BlendFactor::kConstantColor: return clamp(splat_f(constants_[c]));
      case BlendFactor::kOneMinusConstantColor: return one_minus(clamp(splat_f(constants_[c])));
      case BlendFactor::kConstantAlpha: return clamp(splat_f(constants_[kAlpha]));
      case BlendFactor::kOneMinusConstantAlpha:
        return one_minus(clamp(splat_f(constants_[kAlpha])));
      case BlendFactor::kSrc1Color: return read(colors_.second, c);
      case BlendFactor::kOneMinusSrc1Color: return one_minus(read(colors_.second, c));
      case BlendFactor::kSrc1Alpha: return read(colors_.second, kAlpha);
      case BlendFactor::kOneMinusSrc1Alpha: return one_minus(read(colors_.second, kAlpha));
      case BlendFactor::kSrcAlphaSaturate: break;
    }
    if (c == kAlpha) return splat_f(1);
    const F room = one_minus(stored(kAlpha));
    const F alpha = read(colors_.first, kAlpha);
    return hn::IfThenElse(alpha < room, alpha, room);
  }

  const std::array<float, 4>& constants_;
  isa::Numeric numeric_;
  const raster::Colors& colors_;
  const texture::ChannelsOut& stored_;
  unsigned lane_;
};

}  // namespace

// In place. Alpha goes last, since the other channels may read it.
void blend_texels(const raster::Draw& draw, const raster::ColorTarget& target, isa::Numeric numeric,
                  const raster::Colors& colors, const texture::ChannelsOut& texels) {
  for (unsigned c = 0; c < 4; ++c) {
    const raster::BlendEquation equation = c == kAlpha ? target.alpha : target.color;
    for (unsigned lane = 0; lane < texture::kLanes; lane += kWidth) {
      hn::StoreU(as_u(Blender(draw, numeric, colors, texels, lane).blend(equation, c)), kU,
                 texels[c] + lane);
    }
  }
}

}  // namespace lockstep::emu::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::lanes {

HWY_EXPORT(blend_texels);

}  // namespace lockstep::emu::lanes

namespace lockstep::emu::raster {
namespace {

using texture::kLanes;

// Four channels of 64 lanes, as raw words.
struct Channels {
  texture::ChannelsIn in() const { return {words[0], words[1], words[2], words[3]}; }
  texture::ChannelsOut out() { return {words[0], words[1], words[2], words[3]}; }

  alignas(64) uint32_t words[4][kLanes];
};

void write_blended(const Draw& draw, const ColorTarget& target, const texture::Surface& surface,
                   const Colors& colors, const uint32_t* offsets, uint64_t mask) {
  using namespace lanes;
  Channels texels;
  if (mask != kWholeChunk) texels = {};
  texture::load_texels(surface.format, surface.base, offsets, mask, texels.out());
  HWY_DYNAMIC_DISPATCH(blend_texels)(draw, target, surface.format.numeric, colors, texels.out());
  texture::store_texels(surface.format, surface.base, offsets, mask, texels.in(),
                        target.write_mask);
}

// A VkLogicOp is the truth table of the operation.
void write_combined(uint8_t table, const ColorTarget& target, const texture::Surface& surface,
                    const Colors& colors, const uint32_t* offsets, uint64_t lanes) {
  isa::Format fields = surface.format;
  fields.numeric = isa::Numeric::kUint;
  Channels source{};
  Channels texels{};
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
#endif
