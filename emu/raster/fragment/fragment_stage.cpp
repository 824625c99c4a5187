#include "emu/raster/fragment/fragment_stage.h"

#include <algorithm>
#include <utility>

#include "emu/lanes/kernels/kernels.h"

namespace lockstep::emu::raster {
namespace {

using lanes::kChunkLanes;

// The samples of a pixel's own mask, as a quad's coverage has them.
Coverage spread_samples(uint32_t mask, unsigned pixel) {
  Coverage coverage = 0;
  for_each_bit(mask & 0xff, [&](unsigned sample) { coverage |= 1u << (4 * sample + pixel); });
  return coverage;
}

unsigned count_lanes(const lanes::LaneSet& set, unsigned planes) {
  unsigned count = 0;
  for (const lanes::LaneBits& plane : std::span(set).first(planes)) {
    for (const uint64_t chunk : plane) count += count_bits(chunk);
  }
  return count;
}

// The lowest `count` of the bits, or all if there are no more.
uint64_t lowest_bits(uint64_t bits, unsigned count) {
  if (count_bits(bits) <= count) return bits;
  const uint64_t run = low_bits(count) << std::countr_zero(bits);
  if ((bits & run) == run) return run;
  uint64_t rest = bits;
  while (count-- != 0) rest &= rest - 1;
  return bits ^ rest;
}

}  // namespace

FragmentStage::FragmentStage(StageRun& run, const Draw& draw, const Attachments& attachments,
                             const VertexLayout& layout, const DepthStencilTest& depth_stencil)
    : run_(run),
      draw_(draw),
      attachments_(attachments),
      depth_stencil_(depth_stencil),
      shape_(run.interface().shape),
      per_sample_(draw.rasterization.per_sample || run.interface().per_sample),
      worker_(run.add_worker()),
      group_(worker_, [this](unsigned wave, unsigned index) { return identify(wave, index); }),
      fragments_(shape_, run.waves_per_group()),
      primitives_{&layout.slots[lanes::output::varying(0)]},
      inputs_(run.program(), group_, fragments_, primitives_.of_lane.data(),
              draw.rasterization.samples, per_sample_, run.interface().gives_pixel_coverage),
      depths_(output(lanes::output::kDepth)),
      references_(output(lanes::output::kStencil)),
      sample_masks_(output(lanes::output::kSampleMask)),
      alphas_(draw.rasterization.alpha_to_coverage && !run.interface().ignores_alpha_to_coverage
                  ? output(lanes::output::color(0, 3))
                  : nullptr),
      traced_(run.traced()),
      primitives_per_wave_(run.interface().primitives_per_wave) {
  const bool decides_tests = depths_ != nullptr || references_ != nullptr ||
                             sample_masks_ != nullptr || alphas_ != nullptr ||
                             run.interface().discards;
  const bool shows_order = run.program().writes_memory || draw.depth_stencil.is_read_by_shader;
  tests_early_ = run.interface().early_tests || !(decides_tests || shows_order);
  group_.set_primitives(&primitives_);
  find_targets();
}

uint32_t* FragmentStage::output(unsigned word) {
  const auto port = std::ranges::find(run_.program().outputs, word, &lanes::Port::id);
  return port != run_.program().outputs.end() ? group_.rows(*port) : nullptr;
}

void FragmentStage::find_targets() {
  for (size_t i = 0; i < draw_.colors.size(); ++i) {
    Target target{&draw_.colors[i], &attachments_.colors[i]};
    for (unsigned c = 0; c < 4; ++c) {
      target.colors.first[c] = output(lanes::output::color(target.state->index, c));
      target.colors.second[c] = output(lanes::output::color(1, c));
    }
    if (target.colors.first == texture::ChannelsIn{} || target.state->write_mask == 0) continue;
    if (draw_.rasterization.alpha_to_one && !target.surface->format.is_integer()) {
      target.colors.first[3] = target.colors.second[3] = nullptr;
    }
    targets_.push_back(target);
  }
}

Invocation FragmentStage::identify(unsigned wave, unsigned index) const {
  Invocation invocation{isa::Stage::kFragment, {}, wave, index};
  const unsigned slot = wave * fragments_.quads_per_wave + index / 4;
  if (slot < fragments_.count && fragments_.pixel_coverage[slot] != 0) {
    const Quad quad = fragments_.at(slot);
    invocation.id = {quad.x + index % 2, quad.y + index / 2 % 2};
  }
  return invocation;
}

// Starts another wave or group if the next quad needs one.
inline void FragmentStage::make_room(const Facet& facet) {
  const unsigned quads_per_wave = fragments_.quads_per_wave;
  const unsigned& next = fragments_.count;
  if (!has_facet_) {
    const unsigned wave = next & ~(quads_per_wave - 1);
    if (wave == next || wave != counted_wave_) facets_in_wave_ = wave != next ? 1 : 0;
    if (facets_in_wave_ >= primitives_per_wave_) fragments_.skip_to(wave + quads_per_wave);
  }
  if (next == fragments_.slots) flush();
  if (std::exchange(has_facet_, true)) return;
  primitives_.corners[fragments_.facets.size()] = facet.corners;
  fragments_.facets.push_back(facet);
  counted_wave_ = next & ~(quads_per_wave - 1);
  facets_in_wave_ = counted_wave_ == next ? 1 : facets_in_wave_ + 1;
}

inline void FragmentStage::enqueue(const QuadRow& row, uint64_t columns, Coverage samples,
                                   unsigned sample) {
  while (columns != 0) {
    make_room(*row.facet);
    const uint64_t taken = lowest_bits(columns, fragments_.slots - fragments_.count);
    fragments_.append(row, taken, samples, sample);
    columns ^= taken;
  }
}

void FragmentStage::add(const QuadRow& row) {
  if (!per_sample_ && traced_ == nullptr) return enqueue(row, row.columns, ~Coverage{0}, 0);
  for_each_bit(row.columns, [&](unsigned column) {
    const Quad quad = row.at(column);
    for (unsigned sample = 0; sample < (per_sample_ ? draw_.rasterization.samples : 1); ++sample) {
      const Coverage samples = per_sample_ ? 15u << 4 * sample : ~Coverage{0};
      if ((quad.coverage & samples) == 0) continue;
      enqueue(row, uint64_t{1} << column, samples, sample);
      // A group traces one invocation, and a pixel may have more.
      if (traced_ != nullptr && (*traced_)[0] - quad.x < 2 && (*traced_)[1] - quad.y < 2) flush();
    }
  });
}

bool FragmentStage::shade() {
  const unsigned count = fragments_.count;
  fragments_.spread(primitives_.of_lane.data());
  primitives_.count = fragments_.facets.size();
  covered_ = fragments_.lanes_covering(kEverySample, 0, count);
  lanes::LaneSet launched{};
  for (unsigned plane = 0; plane < shape_.planes; ++plane)
    launched[plane] = lanes::spread(covered_[plane], 4);
  invocations_ += count_lanes(covered_, shape_.planes);
  inputs_.fill();
  group_.start(launched, covered_);
  if (const auto* pixel = traced_) {
    for (unsigned index = 4 * count - 4; index < 4 * count; ++index) {
      const unsigned wave = index / shape_.wave_size();
      const bool is_covered =
          (covered_pixels(fragments_.coverage[count - 1]) >> index % 4 & 1) != 0;
      if (is_covered && identify(wave, index % shape_.wave_size()).id == *pixel) {
        group_.trace(wave, index % shape_.wave_size());
      }
    }
  }
  return group_.run_alone();
}

inline Coverage FragmentStage::apply_shader_masks(unsigned slot,
                                                  const lanes::LaneSet& alive) const {
  const unsigned position = fragments_.positions[slot];
  const unsigned pixels = lanes::chunk_of(alive, position) >> position % kChunkLanes & 15;
  const Coverage coverage = fragments_.coverage[slot] & pixels * kEverySample;
  if (sample_masks_ == nullptr && alphas_ == nullptr) return coverage;
  Coverage allowed = 0;
  for (unsigned pixel = 0; pixel < 4; ++pixel) {
    uint32_t mask = sample_masks_ != nullptr ? sample_masks_[position + pixel] : ~0u;
    if (alphas_ != nullptr) {
      const float alpha = std::min(std::max(0.f, bits_float(alphas_[position + pixel])), 1.f);
      mask &= low_bits(nearest(alpha * draw_.rasterization.samples));
    }
    allowed |= spread_samples(mask, pixel);
  }
  return coverage & allowed;
}

void FragmentStage::tell_writes(const Target& target, unsigned start, uint64_t lanes) const {
  group_.reporter().tell_fixed_function(start, {.kind = lanes::AccessEvent::Kind::kWrite,
                                                .route = lanes::AccessEvent::Route::kColorTarget,
                                                .lanes = lanes,
                                                .address = raw(target.state->view.address),
                                                .offsets = &offsets_[start],
                                                .bytes = target.surface->format.bytes});
}

void FragmentStage::write(const Target& target, const lanes::LaneSet& written) {
  for (unsigned start = 0; start < shape_.planes * lanes::kGroupLanes; start += kChunkLanes) {
    const uint64_t lanes = lanes::chunk_of(written, start);
    if (lanes == 0) continue;
    const Colors colors{texture::lanes_from(target.colors.first, start),
                        texture::lanes_from(target.colors.second, start)};
    write_colors(draw_, *target.state, *target.surface, colors, &offsets_[start], lanes);
    if (group_.listening()) tell_writes(target, start, lanes);
  }
}

// `as_covered` says that there is one sample, and that no test has taken any away.
void FragmentStage::write_runs(bool as_covered) {
  std::vector<uint32_t>& ends = fragments_.run_starts;
  ends.push_back(fragments_.count);
  for (const Target& target : targets_) {
    for (unsigned sample = 0; sample < draw_.rasterization.samples; ++sample) {
      fragments_.find_offsets(*target.surface, sample, offsets_);
      for (uint32_t first = 0; const uint32_t end : ends) {
        write(target, as_covered && ends.size() == 1
                          ? covered_
                          : fragments_.lanes_covering(1u << 4 * sample, first, end));
        first = end;
      }
    }
  }
}

// Tests depth and stencil for as many slots as lie in one row, and returns the next.
unsigned FragmentStage::test_row(unsigned first) {
  const Quad quad = fragments_.at(first);
  if (quad.coverage == 0) return first + 1;
  if (depths_ != nullptr || references_ != nullptr) {
    const unsigned position = fragments_.positions[first];
    fragments_.coverage[first] = depth_stencil_.run(quad, texture::lanes_from(depths_, position),
                                                    texture::lanes_from(references_, position));
    return first + 1;
  }
  QuadRow& row = late_row_;
  row.columns = 0;
  row.x = quad.x & -kTileSize;
  row.y = quad.y;
  row.facet = quad.facet;
  // Within a row and a sample, places differ only in x.
  const uint32_t start = fragments_.places[first] & -kTileSize;
  const auto column_of = [&](unsigned slot) { return (fragments_.places[slot] - start) / 2; };
  unsigned end = first;
  for (; end < fragments_.count && fragments_.facet_of[end] == fragments_.facet_of[first]; ++end) {
    const unsigned column = column_of(end);
    if (column >= kTileQuads || row.columns >> column != 0) break;
    row.coverage[column] = fragments_.coverage[end];
    row.columns |= uint64_t{fragments_.coverage[end] != 0} << column;
  }
  depth_stencil_.run(row);
  for (unsigned slot = first; slot < end; ++slot)
    fragments_.coverage[slot] &= row.coverage[column_of(slot)];
  return end;
}

void FragmentStage::test_late() {
  const lanes::LaneSet alive = group_.coverage();
  const unsigned count = fragments_.count;
  if (alive != covered_ || sample_masks_ != nullptr || alphas_ != nullptr) {
    for (unsigned slot = 0; slot < count; ++slot)
      fragments_.coverage[slot] = apply_shader_masks(slot, alive);
  }
  const bool tests = !tests_early_ && depth_stencil_.has_attachment();
  for (unsigned slot = 0; tests && slot < count;) slot = test_row(slot);
  for (unsigned slot = 0; slot < count; slot += 2) {
    samples_passed_ +=
        count_bits(fragments_.coverage[slot] | uint64_t{fragments_.coverage[slot + 1]} << 32);
  }
}

void FragmentStage::flush() {
  if (fragments_.count == 0) return;
  if (run_.failed_before(worker_.order + 1) || !shade()) {
    run_.fail(worker_.order);
  } else {
    const bool as_covered = tests_early_ && draw_.rasterization.samples == 1 &&
                            sample_masks_ == nullptr && alphas_ == nullptr &&
                            group_.coverage() == covered_;
    if (as_covered) {
      samples_passed_ += count_lanes(covered_, shape_.planes);
    } else {
      test_late();
    }
    write_runs(as_covered);
  }
  fragments_.clear();
  has_facet_ = false;
}

}  // namespace lockstep::emu::raster
