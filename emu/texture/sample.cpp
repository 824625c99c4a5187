// Sampling: the choice of levels and filters, and the blend between levels.
#include "emu/texture/anisotropic.h"
#include "emu/texture/texture.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/texture/sample.cpp"
#include <hwy/foreach_target.h>

#include "emu/texture/level-inl.h"
#include "emu/texture/outputs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::texture::HWY_NAMESPACE {
namespace {

bool is_linear(const Unit& unit, isa::Filter filter) {
  return filter == isa::Filter::kLinear && !unit.surface.format.is_integer();
}

// Which levels each lane reads, and how.
struct LevelChoice {
  LevelChoice(const Unit& unit, unsigned start, uint64_t mask) {
    const isa::Sampler& sampler = unit.sampler;
    uint64_t minified = 0;
    Ints least = ints(isa::kMaxLevels);
    Ints most = ints(0);
    for (unsigned v = 0; v < kVectors; ++v) {
      const unsigned first = v * kWidth;
      const IntMask active = to_mask(bits_at(mask, first));
      const Floats lod = clamp_lod(biased_lod(unit.surface, sampler, unit.request, start + first),
                                   sampler, unit.request, start + first);
      const Floats level = select_level(lod, unit.surface, is_linear(unit, sampler.mip_filter));
      minified |= to_bits(for_ints(lod > floats(0))) << first;
      fine[v] = hn::IfThenElse(active, truncate(level), ints(isa::kMaxLevels));
      coarse[v] = hn::IfThenElse(active, truncate(hn::Ceil(level)), ints(-1));
      weights[v] = level - hn::Floor(level);
      least = hn::Min(least, fine[v]);
      most = hn::Max(most, coarse[v]);
    }
    lowest = hn::GetLane(hn::MinOfLanes(IntTag(), least));
    highest = hn::GetLane(hn::MaxOfLanes(IntTag(), most));
    linear = (is_linear(unit, sampler.min_filter) ? minified : 0) |
             (is_linear(unit, sampler.mag_filter) ? ~minified : 0);
  }

  uint64_t readers(int level) const {
    uint64_t lanes = 0;
    for (unsigned v = 0; v < kVectors; ++v) {
      lanes |= to_bits(hn::Or(fine[v] == ints(level), coarse[v] == ints(level))) << v * kWidth;
    }
    return lanes;
  }

  Ints fine[kVectors];
  Ints coarse[kVectors];
  Floats weights[kVectors];
  int lowest;
  int highest;
  uint64_t linear;
};

void filter_level(const Unit& unit, unsigned level, unsigned start, uint64_t mask, uint64_t linear,
                  const ChannelsOut& rows, float byte_scale) {
  LevelFilter(unit, level, (mask & ~linear) == 0, (mask & linear) == 0, rows, byte_scale)
      .filter(start, mask, linear);
}

// Level by level, from the finest. Neighbouring lanes seldom need more than two.
HWY_NOINLINE void filter_levels(const Unit& unit, unsigned start, uint64_t mask,
                                const ChannelsOut& rows) {
  const LevelChoice choice(unit, start, mask);
  if (choice.lowest >= choice.highest)
    return filter_level(unit, choice.highest, start, mask, choice.linear, rows, kUnorm8Step);

  HWY_ALIGN uint32_t texels[4][kMaxMasks * kLanes];
  ChannelsOut wanted{};
  for (unsigned c = 0; c < 4; ++c) {
    std::fill_n(&texels[c][start], kLanes, 0);
    if (rows[c] != nullptr) wanted[c] = texels[c];
  }
  Quad results[kVectors];
  for (unsigned v = 0; v < kVectors; ++v) results[v] = {{ints(0), ints(0), ints(0), ints(0)}};
  for (int level = choice.lowest; level <= choice.highest; ++level) {
    const uint64_t readers = choice.readers(level);
    filter_level(unit, level, start, readers, choice.linear, wanted, 1);
    for_each_vector({&readers, 1}, [&](unsigned lane, uint64_t) HWY_ATTR {
      const unsigned v = lane / kWidth;
      const IntMask is_fine = choice.fine[v] == ints(level);
      const FloatMask is_coarse = for_floats(choice.coarse[v] == ints(level));
      Quad texel;
      for (unsigned c = 0; c < 4; ++c) texel[c] = load_ints(texels[c], start + lane);
      blend_into(unit, results[v], texel, hn::IfThenElseZero(is_coarse, choice.weights[v]));
      for (unsigned c = 0; c < 4; ++c)
        results[v][c] = hn::IfThenElse(is_fine, texel[c], results[v][c]);
    });
  }
  for_each_vector({&mask, 1}, [&](unsigned lane, uint64_t bits) HWY_ATTR {
    Quad& result = results[lane / kWidth];
    for (unsigned c = 0; unit.counts_bytes && c < 4; ++c)
      result[c] = as_ints(as_floats(result[c]) * floats(kUnorm8Step));
    store_quad(result, bits, rows, start + lane);
  });
}

void sample_vectors(const Surface& surface, const isa::Sampler& sampler,
                    const SampleRequest& request, Masks masks, const ChannelsOut& out) {
  const Unit unit(surface, sampler, request);
  const Outputs outputs(surface, out);
  const bool one_level = surface.level_count == 1 && sampler.min_filter == sampler.mag_filter;
  if (one_level || sampler.max_lod <= 0) {
    const bool linear = is_linear(unit, sampler.mag_filter);
    const LevelFilter level(unit, 0, linear, !linear, outputs.rows, kUnorm8Step);
    for (unsigned i = 0; i < masks.size(); ++i) {
      if (masks[i] != 0) level.filter(i * kLanes, masks[i], masks[i]);
    }
  } else {
    for (unsigned i = 0; i < masks.size(); ++i) {
      if (masks[i] != 0) filter_levels(unit, i * kLanes, masks[i], outputs.rows);
    }
  }
  outputs.finish(masks);
}

void gather_vectors(const Surface& surface, const isa::Sampler& sampler,
                    const SampleRequest& request, unsigned channel, Masks masks,
                    const ChannelsOut& out) {
  const Unit unit(surface, sampler, request);
  // The row only marks the channel. Texels are read even where a swizzle makes that a constant.
  uint32_t mark = 0;
  ChannelsOut marks{};
  marks[channel % 4] = &mark;
  ChannelsOut rows = Outputs(surface, marks).rows;
  const bool is_constant = rows == ChannelsOut{};
  if (is_constant) rows[0] = &mark;
  const LevelFilter level(unit, 0, true, false, rows, kUnorm8Step);
  for (unsigned i = 0; i < masks.size(); ++i) level.gather(i * kLanes, masks[i], out);
  for (unsigned tap = 0; is_constant && tap < 4; ++tap) {
    marks[channel % 4] = out[tap];
    Outputs(surface, marks).finish(masks);
  }
}

void query_lod_vectors(const Surface& surface, const isa::Sampler& sampler,
                       const SampleRequest& request, Masks masks, const ChannelsOut& out) {
  for_each_vector(masks, [&](unsigned first, uint64_t bits) HWY_ATTR {
    const Floats lod = biased_lod(surface, sampler, request, first);
    const Floats level = select_level(clamp_lod(lod, sampler, request, first), surface,
                                      sampler.mip_filter == isa::Filter::kLinear);
    store_quad({{as_ints(level), as_ints(lod), ints(0), ints(0)}}, bits, out, first);
  });
}

}  // namespace
}  // namespace lockstep::emu::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::texture {
namespace {

HWY_EXPORT(sample_vectors);
HWY_EXPORT(gather_vectors);
HWY_EXPORT(query_lod_vectors);

void write_zeros(Masks masks, const ChannelsOut& out) {
  for (unsigned i = 0; i < masks.size(); ++i)
    load(Surface(), {}, masks[i], lanes_from(out, i * kLanes));
}

}  // namespace

void sample(const Surface& surface, const isa::Sampler& sampler, const SampleRequest& request,
            Masks masks, const ChannelsOut& out) {
  if (surface.empty()) return write_zeros(masks, out);
  if (is_anisotropic(surface, sampler, request))
    return sample_anisotropically(surface, sampler, request, masks, out);
  HWY_DYNAMIC_DISPATCH(sample_vectors)(surface, sampler, request, masks, out);
}

void gather(const Surface& surface, const isa::Sampler& sampler, const SampleRequest& request,
            unsigned channel, Masks masks, const ChannelsOut& out) {
  if (surface.empty()) return write_zeros(masks, out);
  HWY_DYNAMIC_DISPATCH(gather_vectors)(surface, sampler, request, channel, masks, out);
}

void query_lod(const Surface& surface, const isa::Sampler& sampler, const SampleRequest& request,
               Masks masks, const ChannelsOut& out) {
  if (surface.empty()) return write_zeros(masks, out);
  HWY_DYNAMIC_DISPATCH(query_lod_vectors)(surface, sampler, request, masks, out);
}

}  // namespace lockstep::emu::texture
#endif
