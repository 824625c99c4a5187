// Texels by their integer coordinates.
#include "emu/texture/texture.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/texture/access.cpp"
#include <hwy/foreach_target.h>

#include "emu/texture/interior-inl.h"
#include "emu/texture/outputs-inl.h"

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

HWY_NOINLINE HWY_FLATTEN uint64_t load_any(const Surface& surface, const TexelRequest& request,
                                           unsigned first, uint64_t bits, const ChannelsOut& rows) {
  const Located at = locate_vector(surface, request, first, bits);
  Quad words = read_located(surface, at, load_ints(request.x, first), load_ints(request.y, first));
  for (Ints& word : words.values) word = hn::IfThenElseZero(at.inside, word);
  store_quad(decode(surface.format, words), bits, rows, first);
  return to_bits(at.inside);
}

// The fast path takes a vector whose lanes are all inside one level.
HWY_FLATTEN void load_vectors(const Surface& surface, const TexelRequest& request, Masks masks,
                              const ChannelsOut& out, uint64_t* inside) {
  std::fill_n(inside, masks.size(), 0);
  if (surface.empty()) {
    return for_each_vector(masks, [&](unsigned first, uint64_t bits) HWY_ATTR {
      store_quad({{ints(0), ints(0), ints(0), ints(0)}}, bits, out, first);
    });
  }
  const Outputs outputs(surface, out);
  const Interior interior(surface, outputs.rows, kUnorm8Step);
  const auto read = interior.choose<NearestReader>();
  const uint32_t direct_levels =
      Interior::suits(surface) && request.sample == nullptr ? surface.level_count : 0;
  for_each_vector(masks, [&](unsigned first, uint64_t bits) HWY_ATTR {
    const uint32_t level =
        request.level != nullptr ? request.level[first + __builtin_ctzll(bits)] : 0;
    if (level < direct_levels) {
      const Located at =
          locate_texels(surface, surface.levels[level], load_ints(request.x, first),
                        load_ints(request.y, first), load_ints(request.slice, first));
      const IntMask in_level = load_ints(request.level, first) == ints(level);
      if ((bits & ~to_bits(hn::And(at.inside, in_level))) == 0) {
        inside[first / kLanes] |= bits << first % kLanes;
        return read(interior, at.offsets, bits, first);
      }
    }
    inside[first / kLanes] |= load_any(surface, request, first, bits, outputs.rows)
                              << first % kLanes;
  });
  outputs.finish(masks);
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

void size_vectors(const Surface& surface, const uint32_t* levels, uint64_t mask,
                  const ChannelsOut& out) {
  for_each_vector({&mask, 1}, [&](unsigned first, uint64_t bits) HWY_ATTR {
    while (bits != 0) {
      const uint32_t level = levels != nullptr ? levels[first + __builtin_ctzll(bits)] : 0;
      const uint64_t same = bits & to_bits(load_ints(levels, first) == ints(level));
      const isa::Extent size =
          level < surface.level_count ? surface.levels[level].extent : isa::Extent{0, 0, 0};
      store_quad({{ints(size.width), ints(size.height), ints(size.depth * surface.layers),
                   ints(surface.level_count)}},
                 same, out, first);
      bits &= ~same;
    }
  });
}

}  // namespace
}  // namespace lockstep::emu::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::texture {

HWY_EXPORT(load_vectors);
HWY_EXPORT(locate_vectors);
HWY_EXPORT(size_vectors);

void query_size(const Surface& surface, const uint32_t* level, uint64_t mask,
                const ChannelsOut& out) {
  HWY_DYNAMIC_DISPATCH(size_vectors)(surface, level, mask, out);
}

void load(const Surface& surface, const TexelRequest& request, Masks masks, const ChannelsOut& out,
          uint64_t* inside) {
  HWY_DYNAMIC_DISPATCH(load_vectors)(surface, request, masks, out, inside);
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
