#include "emu/raster/fragment_stage.h"

#include <algorithm>

#include "emu/lanes/kernels/kernels.h"

namespace lockstep::emu::raster {
namespace {

using lanes::kChunkLanes;

constexpr unsigned kTileQuads = kTileSize / 2;

// The samples of a pixel's own mask, as a quad's coverage has them.
Coverage spread_samples(uint32_t mask, unsigned pixel) {
  Coverage coverage = 0;
  for_each_bit(mask & 0xff, [&](unsigned sample) { coverage |= 1u << (4 * sample + pixel); });
  return coverage;
}

// The lanes of the pixels that `pick` finds in each fragment's coverage.
template <class Pick>
lanes::LaneSet lanes_of(std::span<const Fragment> fragments, const Pick& pick) {
  lanes::LaneSet set{};
  for (auto fragment = fragments.begin(); fragment != fragments.end();) {
    const unsigned start = fragment->position & ~(kChunkLanes - 1);
    uint64_t bits = 0;
    for (; fragment != fragments.end() && fragment->position - start < kChunkLanes; ++fragment) {
      bits |= static_cast<uint64_t>(pick(fragment->coverage)) << fragment->position % kChunkLanes;
    }
    lanes::add_position(set, start, bits);
  }
  return set;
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
      inputs_(run.program(), group_, draw.rasterization.samples, per_sample_),
      primitives_{&layout.slots[lanes::output::varying(0)]},
      depths_(output(lanes::output::kDepth)),
      references_(output(lanes::output::kStencil)),
      sample_masks_(output(lanes::output::kSampleMask)),
      alphas_(draw.rasterization.alpha_to_coverage && !run.interface().ignores_alpha_to_coverage
                  ? output(lanes::output::color(0, 3))
                  : nullptr),
      traced_(run.traced()),
      primitives_per_wave_(run.interface().primitives_per_wave),
      quads_per_wave_(shape_.wave_size() / 4),
      slots_(quads_per_wave_ * run.waves_per_group()),
      stamps_(kTileQuads * kTileQuads) {
  const bool decides_tests = depths_ != nullptr || references_ != nullptr ||
                             sample_masks_ != nullptr || alphas_ != nullptr ||
                             run.interface().discards;
  const bool shows_order = run.program().writes_memory || draw.depth_stencil.is_read_by_shader;
  tests_early_ = run.interface().early_tests || !(decides_tests || shows_order);
  for (unsigned slot = 0; slot < slots_; ++slot) {
    positions_[slot] =
        lanes::position_of(shape_, slot / quads_per_wave_, slot % quads_per_wave_ * 4);
  }
  facets_.reserve(slots_);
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
  const auto fragment = std::ranges::find(fragments_, lanes::position_of(shape_, wave, index & ~3u),
                                          &Fragment::position);
  if (fragment != fragments_.end())
    invocation.id = {fragment->x + index % 2, fragment->y + index / 2 % 2};
  return invocation;
}

inline void FragmentStage::enqueue(const Quad& quad, Coverage coverage, uint32_t sample) {
  const unsigned in_wave = quads_per_wave_ - 1;
  if (facet_ == nullptr && facets_in_wave_ >= primitives_per_wave_) {
    next_slot_ = (next_slot_ + in_wave) & ~in_wave;
  }
  if (next_slot_ == slots_) flush();
  if ((next_slot_ & in_wave) == 0) facets_in_wave_ = facet_ == nullptr ? 0 : 1;
  if (facet_ == nullptr) {
    facet_ = &facets_.emplace_back(*quad.facet);
    ++facets_in_wave_;
  }

  const auto place = [](uint32_t pixel) { return pixel / 2 % kTileQuads; };
  Stamp& stamp = stamps_[place(quad.y) * kTileQuads + place(quad.x)];
  Coverage taken = stamp.run == current_run_ ? stamp.coverage : 0;
  if ((taken & coverage) != 0) {
    run_starts_.push_back(fragments_.size());
    ++current_run_;
    taken = 0;
  }
  stamp = {current_run_, taken | coverage};
  // Field by field, since a copy of words that were just stored one by one stalls the host.
  Fragment& fragment = fragments_.emplace_back();
  fragment.x = quad.x;
  fragment.y = quad.y;
  fragment.coverage = coverage;
  fragment.shown_coverage =
      per_sample_ && run_.interface().gives_pixel_coverage ? quad.coverage : coverage;
  fragment.sample = sample;
  fragment.facet = facet_;
  fragment.position = positions_[next_slot_++];

  // A group traces one invocation, and a pixel may have more.
  if (const auto* pixel = traced_) {
    if ((*pixel)[0] - quad.x < 2 && (*pixel)[1] - quad.y < 2) flush();
  }
}

void FragmentStage::add(const Quad& quad) {
  if (!per_sample_) return enqueue(quad, quad.coverage, 0);
  for (unsigned sample = 0; sample < draw_.rasterization.samples; ++sample) {
    const Coverage coverage = quad.coverage & 15u << 4 * sample;
    if (coverage != 0) enqueue(quad, coverage, sample);
  }
}

// A slot that is empty takes the primitive of the one before it.
void FragmentStage::describe_primitives() {
  const lanes::Corners* corners = nullptr;
  auto next = fragments_.begin();
  for (unsigned slot = 0; slot < slots_; ++slot) {
    if (next != fragments_.end() && next->position == positions_[slot])
      corners = &next++->facet->corners;
    primitives_.of_quad[positions_[slot] / 4] = corners;
  }
  for (unsigned chunk = 0; chunk < shape_.planes * lanes::kChunks; ++chunk) {
    const auto quads =
        std::span(primitives_.of_quad).subspan(chunk * kChunkLanes / 4, kChunkLanes / 4);
    // Facets follow each other, so equal ends mean that all between are equal. A lone wave has no
    // end.
    primitives_.single[chunk] = quads.front() == quads.back() || quads.back() == nullptr;
  }
}

bool FragmentStage::shade() {
  const lanes::LaneSet launched = lanes_of(fragments_, [](Coverage) { return 15; });
  const lanes::LaneSet covered =
      lanes_of(fragments_, [](Coverage coverage) { return covered_pixels(coverage); });
  for (const auto& wave : covered) {
    for (const uint64_t lanes : wave) invocations_ += std::popcount(lanes);
  }
  describe_primitives();
  inputs_.fill(fragments_);
  group_.start(launched, covered);
  if (const auto* pixel = traced_) {
    for (unsigned index = 4 * next_slot_ - 4; index < 4 * next_slot_; ++index) {
      const unsigned wave = index / shape_.wave_size();
      const bool is_covered = (covered_pixels(fragments_.back().coverage) >> index % 4 & 1) != 0;
      if (is_covered && identify(wave, index % shape_.wave_size()).id == *pixel) {
        group_.trace(wave, index % shape_.wave_size());
      }
    }
  }
  return group_.run_alone();
}

inline Coverage FragmentStage::apply_shader_masks(const Fragment& fragment,
                                                  const lanes::LaneSet& alive) const {
  const unsigned pixels =
      lanes::chunk_of(alive, fragment.position) >> fragment.position % kChunkLanes & 15;
  Coverage coverage = fragment.coverage & pixels * kEverySample;
  if (sample_masks_ == nullptr && alphas_ == nullptr) return coverage;
  Coverage allowed = 0;
  for (unsigned pixel = 0; pixel < 4; ++pixel) {
    uint32_t mask = sample_masks_ != nullptr ? sample_masks_[fragment.position + pixel] : ~0u;
    if (alphas_ != nullptr) {
      const float alpha =
          std::min(std::max(0.f, bits_float(alphas_[fragment.position + pixel])), 1.f);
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

void FragmentStage::write_run(std::span<const Fragment> fragments) {
  for (unsigned sample = 0; sample < draw_.rasterization.samples; ++sample) {
    const lanes::LaneSet written =
        lanes_of(fragments, [sample](Coverage coverage) { return coverage >> 4 * sample & 15; });
    for (const Target& target : targets_) {
      const texture::Surface& surface = *target.surface;
      for (const Fragment& fragment : fragments) {
        const Int4 offsets = fragment.offsets(surface, sample);
        std::memcpy(&offsets_[fragment.position], &offsets, sizeof offsets);
      }
      for (unsigned start = 0; start < shape_.planes * lanes::kGroupLanes; start += kChunkLanes) {
        const uint64_t lanes = lanes::chunk_of(written, start);
        if (lanes == 0) continue;
        Colors colors = target.colors;
        for (unsigned c = 0; c < 4; ++c) {
          if (colors.first[c] != nullptr) colors.first[c] += start;
          if (colors.second[c] != nullptr) colors.second[c] += start;
        }
        write_colors(draw_, *target.state, surface, colors, &offsets_[start], lanes);
        if (group_.listening()) tell_writes(target, start, lanes);
      }
    }
  }
}

void FragmentStage::flush() {
  if (fragments_.empty()) return;
  if (run_.failed_before(worker_.order + 1) || !shade()) {
    run_.fail(worker_.order);
  } else {
    const lanes::LaneSet alive = group_.coverage();
    for (Fragment& fragment : fragments_) {
      fragment.coverage = apply_shader_masks(fragment, alive);
      if (!tests_early_) {
        const auto own = [&](const uint32_t* rows) {
          return rows != nullptr ? rows + fragment.position : nullptr;
        };
        fragment.coverage = depth_stencil_.run(fragment, own(depths_), own(references_));
      }
      samples_passed_ += count_samples(fragment.coverage);
    }
    run_starts_.push_back(fragments_.size());
    for (uint32_t first = 0; const uint32_t end : run_starts_) {
      write_run(std::span(fragments_).subspan(first, end - first));
      first = end;
    }
  }
  fragments_.clear();
  facets_.clear();
  run_starts_.clear();
  facet_ = nullptr;
  next_slot_ = 0;
  ++current_run_;
}

}  // namespace lockstep::emu::raster
