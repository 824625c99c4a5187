// Texels by their integer coordinates.
#include "emu/texture/texture.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/texture/access.cpp"
#include <hwy/foreach_target.h>

#include "emu/texture/address-inl.h"
#include "emu/texture/convert-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::texture::HWY_NAMESPACE {
namespace {

HWY_INLINE Located locate_in_level(const Surface& surface, const Surface::Level& level,
                                   const TexelRequest& request, unsigned first, IntMask active) {
  const Ints x = load_ints(request.x, first);
  const Ints y = load_ints(request.y, first);
  const Ints slice = load_ints(request.slice, first);
  const Located at = request.sample != nullptr ? locate_samples(surface, level, x, y, slice,
                                                                load_ints(request.sample, first))
                                               : locate_texels(surface, level, x, y, slice);
  return {hn::IfThenElseZero(hn::And(at.inside, active), at.offsets), hn::And(at.inside, active)};
}

HWY_NOINLINE Located locate_in_levels(const Surface& surface, const TexelRequest& request,
                                      unsigned first, IntMask active) {
  Located all_levels{ints(0), to_mask(0)};
  const Ints levels = load_ints(request.level, first);
  for (unsigned level = 0; level < surface.level_count; ++level) {
    const IntMask here = hn::And(active, levels == ints(level));
    if (!any(here)) continue;
    const Located found = locate_in_level(surface, surface.levels[level], request, first, here);
    all_levels = {all_levels.offsets | found.offsets, hn::Or(all_levels.inside, found.inside)};
  }
  return all_levels;
}

HWY_INLINE Located locate_vector(const Surface& surface, const TexelRequest& request,
                                 unsigned first, uint64_t bits) {
  if (request.level != nullptr) return locate_in_levels(surface, request, first, to_mask(bits));
  return locate_in_level(surface, surface.levels[0], request, first, to_mask(bits));
}

template <bool kIsRgba8>
HWY_INLINE uint64_t load_as(const Surface& surface, const TexelRequest& request, uint64_t mask,
                            const ChannelsOut& out) {
  const bool swizzled = !is_identity(surface.swizzles);
  uint64_t inside = 0;
  for (unsigned first = 0; first < kLanes; first += kWidth) {
    const uint64_t bits = bits_at(mask, first);
    if (bits == 0) continue;
    const Located at = locate_vector(surface, request, first, bits);
    inside |= to_bits(at.inside) << first;
    Quad channels;
    if constexpr (kIsRgba8) {
      channels = decode_rgba8(hn::IfThenElseZero(at.inside, read_words(surface.base, at.offsets)));
      channels = order_bytes(surface.format, channels);
    } else {
      Quad words =
          read_located(surface, at, load_ints(request.x, first), load_ints(request.y, first));
      for (Ints& word : words.values) word = hn::IfThenElseZero(at.inside, word);
      channels = decode(surface.format, words);
    }
    if (swizzled) channels = swizzle(channels, surface.swizzles, surface.format);
    store_quad(channels, bits, out, first);
  }
  return inside;
}

uint64_t load_vectors(const Surface& surface, const TexelRequest& request, uint64_t mask,
                      const ChannelsOut& out) {
  if (surface.empty()) {
    for (unsigned first = 0; first < kLanes; first += kWidth) {
      store_quad({{ints(0), ints(0), ints(0), ints(0)}}, bits_at(mask, first), out, first);
    }
    return 0;
  }
  return is_unorm8x4(surface.format) && surface.blocks == nullptr
             ? load_as<true>(surface, request, mask, out)
             : load_as<false>(surface, request, mask, out);
}

uint64_t locate_vectors(const Surface& surface, const TexelRequest& request, uint64_t mask,
                        uint32_t* offsets) {
  if (surface.empty() || surface.blocks != nullptr) return 0;  // Nothing writes a compressed texel.
  uint64_t inside = 0;
  for (unsigned first = 0; first < kLanes; first += kWidth) {
    const uint64_t bits = bits_at(mask, first);
    if (bits == 0) continue;
    const Located at = locate_vector(surface, request, first, bits);
    inside |= to_bits(at.inside) << first;
    store_lanes(at.offsets, bits, offsets, first);
  }
  return inside;
}

}  // namespace
}  // namespace lockstep::emu::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::texture {

HWY_EXPORT(load_vectors);
HWY_EXPORT(locate_vectors);

uint64_t load(const Surface& surface, const TexelRequest& request, uint64_t mask,
              const ChannelsOut& out) {
  return HWY_DYNAMIC_DISPATCH(load_vectors)(surface, request, mask, out);
}

uint64_t locate(const Surface& surface, const TexelRequest& request, uint64_t mask,
                uint32_t* offsets) {
  return HWY_DYNAMIC_DISPATCH(locate_vectors)(surface, request, mask, offsets);
}

uint64_t store(const Surface& surface, const TexelRequest& request, uint64_t mask,
               const ChannelsIn& in) {
  uint32_t offsets[kLanes] = {};
  const uint64_t inside = locate(surface, request, mask, offsets);
  // Where swizzles repeat a channel, the first one supplies it.
  ChannelsIn stored{};
  for (unsigned c = 4; c-- > 0;) {
    const auto channel = static_cast<unsigned>(surface.swizzles[c]);
    if (channel < stored.size()) stored[channel] = in[c];
  }
  store_texels(surface.format, surface.base, offsets, inside, stored);
  return inside;
}

}  // namespace lockstep::emu::texture
#endif
