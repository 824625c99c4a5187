#include "emu/raster/fragment/blend.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/raster/fragment/blend.cpp"
#include <hwy/foreach_target.h>

#include "emu/lanes/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::lanes::HWY_NAMESPACE {
namespace {

using raster::BlendFactor;
using raster::BlendOp;

constexpr unsigned kAlpha = 3;
constexpr unsigned kVectors = texture::kLanes / kWidth;

// One channel of all the lanes, so that each choice is made once for them.
using Row = std::array<F, kVectors>;

template <class Make>
HWY_INLINE Row each(const Make& make) {
  Row row;
  HWY_UNROLL(4)
  for (unsigned v = 0; v < kVectors; ++v) row[v] = make(v);
  return row;
}

class Blender {
 public:
  HWY_INLINE Blender(const raster::Draw& draw, isa::Numeric numeric, const raster::Colors& colors,
                     const texture::ChannelsOut& stored)
      : constants_(draw.blend_constants), numeric_(numeric), colors_(colors), stored_(stored) {}

  // Of the channels from `first` up to `end`, in place.
  HWY_INLINE void blend(const raster::BlendEquation& equation, unsigned first, unsigned end) const {
    Row s_factor;
    Row d_factor;
    for (unsigned c = first; c < end; ++c) {
      if (c == first || !is_same_for_colors(equation.source)) s_factor = factor(equation.source, c);
      if (c == first || !is_same_for_colors(equation.destination))
        d_factor = factor(equation.destination, c);
      const Row row = combine(equation, c, s_factor, d_factor);
      HWY_UNROLL(4)
      for (unsigned v = 0; v < kVectors; ++v) hn::StoreU(as_u(row[v]), kU, stored_[c] + v * kWidth);
    }
  }

 private:
  static bool is_same_for_colors(BlendFactor which) {
    return which <= BlendFactor::kOne ||
           (which >= BlendFactor::kSrcAlpha && which < BlendFactor::kConstantColor);
  }

  HWY_INLINE Row combine(const raster::BlendEquation& equation, unsigned c, const Row& s_factor,
                         const Row& d_factor) const {
    const Row s = read(colors_.first, c);
    const Row d = load(stored_[c]);
    if (equation.op == BlendOp::kMin)
      return each([&](unsigned v) HWY_ATTR { return hn::IfThenElse(s[v] < d[v], s[v], d[v]); });
    if (equation.op == BlendOp::kMax)
      return each([&](unsigned v) HWY_ATTR { return hn::IfThenElse(s[v] < d[v], d[v], s[v]); });
    const F s_sign = splat_f(equation.op == BlendOp::kReverseSubtract ? -0.f : 0.f);
    const F d_sign = splat_f(equation.op == BlendOp::kSubtract ? -0.f : 0.f);
    return each([&](unsigned v) HWY_ATTR {
      const F sum = hn::Xor(s[v] * s_factor[v], s_sign) + hn::Xor(d[v] * d_factor[v], d_sign);
      return hn::IfThenElse(hn::IsNaN(sum), splat_f(NAN), sum);
    });
  }

  HWY_INLINE static Row same(float value) {
    return each([&](unsigned) HWY_ATTR { return splat_f(value); });
  }
  HWY_INLINE static Row load(const uint32_t* words) {
    return each([&](unsigned v) HWY_ATTR { return as_f(hn::LoadU(kU, words + v * kWidth)); });
  }

  // A fixed-point attachment clamps the colours that go into a blend.
  HWY_INLINE Row clamp(const Row& row) const {
    if (numeric_ == isa::Numeric::kFloat) return row;
    const F low = splat_f(numeric_ == isa::Numeric::kSnorm ? -1 : 0);
    return each([&](unsigned v) HWY_ATTR {
      return hn::Min(hn::IfThenElse(row[v] > low, row[v], low), splat_f(1));
    });
  }

  HWY_INLINE Row read(const texture::ChannelsIn& channels, unsigned c) const {
    return channels[c] != nullptr ? clamp(load(channels[c])) : same(c == kAlpha ? 1 : 0);
  }
  // Of a signed colour this may reach 2. Khronos's tests require that it is not clamped again.
  HWY_INLINE static Row one_minus(const Row& row) {
    return each([&](unsigned v) HWY_ATTR { return splat_f(1) - row[v]; });
  }

  HWY_INLINE Row saturated_alpha() const {
    const Row room = one_minus(load(stored_[kAlpha]));
    const Row a = read(colors_.first, kAlpha);
    return each([&](unsigned v) HWY_ATTR { return hn::IfThenElse(a[v] < room[v], a[v], room[v]); });
  }

  HWY_INLINE Row plain_factor(BlendFactor which, unsigned c) const {
    switch (which) {
      case BlendFactor::kSrcColor: return read(colors_.first, c);
      case BlendFactor::kDstColor: return load(stored_[c]);
      case BlendFactor::kSrcAlpha: return read(colors_.first, kAlpha);
      case BlendFactor::kDstAlpha: return load(stored_[kAlpha]);
      case BlendFactor::kConstantColor: return clamp(same(constants_[c]));
      case BlendFactor::kConstantAlpha: return clamp(same(constants_[kAlpha]));
      case BlendFactor::kSrcAlphaSaturate: return c == kAlpha ? same(1) : saturated_alpha();
      case BlendFactor::kSrc1Color: return read(colors_.second, c);
      case BlendFactor::kSrc1Alpha: return read(colors_.second, kAlpha);
      default: return same(0);
    }
  }

  // Each factor but kSrcAlphaSaturate is followed by one minus itself.
  HWY_INLINE Row factor(BlendFactor which, unsigned c) const {
    const auto code = static_cast<unsigned>(which);
    const bool inverted = code % 2 == (which > BlendFactor::kSrcAlphaSaturate ? 0 : 1);
    const Row plain = plain_factor(static_cast<BlendFactor>(inverted ? code - 1 : code), c);
    return inverted ? one_minus(plain) : plain;
  }

  const std::array<float, 4>& constants_;
  isa::Numeric numeric_;
  const raster::Colors& colors_;
  const texture::ChannelsOut& stored_;
};

}  // namespace

// In place. Alpha goes last, since the other channels may read it.
HWY_FLATTEN void blend_texels(const raster::Draw& draw, const raster::ColorTarget& target,
                              isa::Numeric numeric, const raster::Colors& colors,
                              const texture::ChannelsOut& texels) {
  const Blender blender(draw, numeric, colors, texels);
  for (const bool alpha : {false, true})
    blender.blend(alpha ? target.alpha : target.color, alpha ? kAlpha : 0, alpha ? 4 : kAlpha);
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

// What a blend leaves as it was has no error.
void add_error(float steps, const isa::Format& format, const Channels& before, Channels& texels) {
  for (unsigned c = 0; c < format.channel_count(); ++c) {
    const int bits = format.channels[c].bits;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const float value = bits_float(texels.words[c][lane]);
      float step = std::ldexp(1.f, -bits);
      if (format.numeric == isa::Numeric::kSrgb && c < 3)
        step *= 0.08f + 2.3f * std::sqrt(std::abs(value));
      if (format.numeric == isa::Numeric::kFloat)
        step = std::abs(value) * (bits == 32 ? 0x1p-22f : bits == 16 ? 0x1p-10f : 0x1p-5f);
      if (texels.words[c][lane] != before.words[c][lane] && std::isfinite(value))
        texels.words[c][lane] = float_bits(value + steps * step);
    }
  }
}

void write_blended(const Draw& draw, const ColorTarget& target, const texture::Surface& surface,
                   const Colors& colors, const uint32_t* offsets, uint64_t mask) {
  using namespace lanes;
  Channels texels;
  if (mask != kWholeChunk) texels = {};
  texture::load_texels(surface.format, surface.base, offsets, mask, texels.out());
  const std::optional<Channels> before =
      draw.blend_error != 0 ? std::optional(texels) : std::nullopt;
  HWY_DYNAMIC_DISPATCH(blend_texels)(draw, target, surface.format.numeric, colors, texels.out());
  if (before) add_error(draw.blend_error, surface.format, *before, texels);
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
