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
lanes::LaneSet lanes_of(std::span<const Fragment> fragments, unsigned planes, const Pick& pick) {
  // A byte for each quad first, since adding to one word would make each quad wait for the last.
  std::array<uint64_t, lanes::kMaxPlanes * lanes::kGroupQuads / 8> bytes{};
  for (const Fragment& fragment : fragments)
    reinterpret_cast<uint8_t*>(bytes.data())[fragment.position / 4] = pick(fragment.coverage);
  const auto nibbles = [](uint64_t eight) {
    eight = (eight | eight >> 4) & 0x00ff00ff00ff00ff;
    eight = (eight | eight >> 8) & 0x0000ffff0000ffff;
    return (eight | eight >> 16) & 0xffffffff;
  };
  lanes::LaneSet set{};
  for (unsigned chunk = 0; chunk < planes * lanes::kChunks; ++chunk)
    lanes::add_position(set, chunk * kChunkLanes,
                        nibbles(bytes[2 * chunk]) | nibbles(bytes[2 * chunk + 1]) << 32);
  return set;
}

unsigned count_lanes(const lanes::LaneSet& set) {
  unsigned count = 0;
  for (const lanes::LaneBits& plane : set) {
    for (const uint64_t chunk : plane) count += count_bits(chunk);
  }
  return count;
}

// Quad::offsets for each fragment, at its position.
void find_offsets(std::span<const Fragment> fragments, const texture::Surface& surface,
                  unsigned sample, uint32_t* offsets) {
  if (fragments.empty()) return;
  const Fragment& first = fragments.front();
  const Int4 origin = first.offsets(surface, sample);
  const bool is_linear = !surface.tiled && surface.layers * surface.levels[0].extent.depth == 1;
  const uint32_t right = surface.step_right;
  const uint32_t down = surface.step_down;
  using Word4 = uint32_t __attribute__((vector_size(16)));
  const Word4 corner = std::bit_cast<Word4>(origin) - (first.x * right + first.y * down);
  for (const Fragment& fragment : fragments) {
    const Word4 found = is_linear ? corner + (fragment.x * right + fragment.y * down)
                                  : std::bit_cast<Word4>(fragment.offsets(surface, sample));
    std::memcpy(offsets + fragment.position, &found, sizeof found);
  }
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
  const auto all = std::span(fragments_).first(count_);
  const auto fragment =
      std::ranges::find(all, lanes::position_of(shape_, wave, index & ~3u), &Fragment::position);
  if (fragment != all.end()) invocation.id = {fragment->x + index % 2, fragment->y + index / 2 % 2};
  return invocation;
}

// Starts another wave or group if the next quad needs one.
inline void FragmentStage::make_room(const Facet& facet) {
  if (facet_ == nullptr) {
    const unsigned wave = next_slot_ & ~(quads_per_wave_ - 1);
    if (wave == next_slot_ || wave != counted_wave_) facets_in_wave_ = wave != next_slot_ ? 1 : 0;
    if (facets_in_wave_ >= primitives_per_wave_) next_slot_ = wave + quads_per_wave_;
  }
  if (next_slot_ == slots_) flush();
  if (facet_ != nullptr) return;
  facet_ = &facets_.emplace_back(facet);
  counted_wave_ = next_slot_ & ~(quads_per_wave_ - 1);
  facets_in_wave_ = counted_wave_ == next_slot_ ? 1 : facets_in_wave_ + 1;
}

// Takes the given samples of as many quads as the group has room for, and returns the rest.
[[gnu::always_inline]] inline uint64_t FragmentStage::enqueue(const Quad& first,
                                                              const Coverage* row, uint64_t which,
                                                              Coverage samples) {
  make_room(*first.facet);
  // In locals, since any store here might be to a member.
  const auto [x, y, unused, sample, original] = first;
  const Facet* const facet = facet_;
  const bool shows_pixel = run_.interface().gives_pixel_coverage;
  Stamp* const stamps = &stamps_[y / 2 % kTileQuads * kTileQuads + x / 2 % kTileQuads];
  Fragment* fragment = &fragments_[count_];
  const uint16_t* position = &positions_[next_slot_];
  uint32_t run = current_run_;
  for (const uint16_t* const end = positions_.data() + slots_; which != 0 && position != end;
       which &= which - 1) {
    const int index = std::countr_zero(which);
    const Coverage coverage = row[index] & samples;
    Coverage taken = stamps[index].run == run ? stamps[index].coverage : 0;
    if ((taken & coverage) != 0) [[unlikely]] {
      run_starts_.push_back(fragment - fragments_.data());
      ++run;
      taken = 0;
    }
    stamps[index] = {run, taken | coverage};
    *fragment++ = {{x + 2 * index, y, coverage, sample, facet},
                   *position++,
                   shows_pixel ? row[index] : coverage};
  }
  current_run_ = run;
  count_ = fragment - fragments_.data();
  next_slot_ = position - positions_.data();
  return which;
}

void FragmentStage::add(const Quad& first, const Coverage* row, uint64_t which) {
  if (!per_sample_ && traced_ == nullptr) {
    while (which != 0) which = enqueue(first, row, which, ~Coverage{0});
    return;
  }
  for_each_bit(which, [&](unsigned index) {
    Quad quad = first;
    for (; quad.sample < (per_sample_ ? draw_.rasterization.samples : 1); ++quad.sample) {
      const Coverage samples = per_sample_ ? 15u << 4 * quad.sample : ~Coverage{0};
      if ((row[index] & samples) == 0) continue;
      enqueue(quad, row, uint64_t{1} << index, samples);
      // A group traces one invocation, and a pixel may have more.
      if (traced_ != nullptr && (*traced_)[0] - (quad.x + 2 * index) < 2 &&
          (*traced_)[1] - quad.y < 2)
        flush();
    }
  });
}

// A slot that is empty takes the primitive of the one before it.
void FragmentStage::describe_primitives() {
  if (facets_.size() == 1 && slots_ == shape_.planes * lanes::kGroupQuads) {
    std::fill_n(primitives_.of_quad.begin(), shape_.planes * lanes::kGroupQuads,
                &facets_[0].corners);
    primitives_.single.fill(true);
    return;
  }
  const lanes::Corners* corners = nullptr;
  for (unsigned slot = 0, next = 0; slot < slots_; ++slot) {
    if (next != count_ && fragments_[next].position == positions_[slot])
      corners = &fragments_[next++].facet->corners;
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
  covered_ =
      draw_.rasterization.samples == 1
          ? lanes_of(fragments(), shape_.planes, std::identity())
          : lanes_of(fragments(), shape_.planes, [](Coverage all) { return covered_pixels(all); });
  lanes::LaneSet launched{};
  for (unsigned plane = 0; plane < shape_.planes; ++plane)
    launched[plane] = lanes::spread(covered_[plane], 4);
  invocations_ += count_lanes(covered_);
  describe_primitives();
  inputs_.fill(fragments());
  group_.start(launched, covered_);
  if (const auto* pixel = traced_) {
    for (unsigned index = 4 * next_slot_ - 4; index < 4 * next_slot_; ++index) {
      const unsigned wave = index / shape_.wave_size();
      const bool is_covered =
          (covered_pixels(fragments_[count_ - 1].coverage) >> index % 4 & 1) != 0;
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

// `known` has the lanes to write, if there is one sample and the caller knows them.
void FragmentStage::write_run(std::span<const Fragment> fragments, const lanes::LaneSet* known) {
  for (unsigned sample = 0; sample < draw_.rasterization.samples; ++sample) {
    const lanes::LaneSet written =
        known != nullptr ? *known : lanes_of(fragments, shape_.planes, [sample](Coverage coverage) {
          return coverage >> 4 * sample & 15;
        });
    for (const Target& target : targets_) {
      const texture::Surface& surface = *target.surface;
      find_offsets(fragments, surface, sample, offsets_.data());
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

// Tests depth and stencil for the first fragments, as many as lie side by side, and returns their
// number.
size_t FragmentStage::test_row(std::span<Fragment> fragments) const {
  Fragment& first = fragments[0];
  if (depths_ != nullptr || references_ != nullptr) {
    const auto own = [&](const uint32_t* rows) {
      return rows != nullptr ? rows + first.position : nullptr;
    };
    first.coverage = depth_stencil_.run(first, own(depths_), own(references_));
    return 1;
  }
  std::array<Coverage, kTileQuads> row;
  uint64_t alive = 0;
  size_t count = 0;
  for (const Fragment& fragment : fragments) {
    if (fragment.facet != first.facet || fragment.y != first.y ||
        fragment.x != first.x + 2 * static_cast<int32_t>(count))
      break;
    row[count] = fragment.coverage;
    alive |= uint64_t{fragment.coverage != 0} << count++;
  }
  if (alive != 0) depth_stencil_.run(first, row.data(), alive);
  for (size_t i = 0; i < count; ++i) fragments[i].coverage = row[i];
  return count;
}

void FragmentStage::test_late() {
  const lanes::LaneSet alive = group_.coverage();
  for (Fragment& fragment : fragments()) fragment.coverage = apply_shader_masks(fragment, alive);
  for (std::span left = fragments(); !tests_early_ && !left.empty();)
    left = left.subspan(test_row(left));
  for (const Fragment& fragment : fragments()) samples_passed_ += count_bits(fragment.coverage);
}

void FragmentStage::flush() {
  if (count_ == 0) return;
  if (run_.failed_before(worker_.order + 1) || !shade()) {
    run_.fail(worker_.order);
  } else {
    const bool as_covered = tests_early_ && draw_.rasterization.samples == 1 &&
                            sample_masks_ == nullptr && alphas_ == nullptr &&
                            group_.coverage() == covered_;
    if (as_covered) {
      samples_passed_ += count_lanes(covered_);
    } else {
      test_late();
    }
    run_starts_.push_back(count_);
    for (uint32_t first = 0; const uint32_t end : run_starts_) {
      write_run(fragments().subspan(first, end - first),
                as_covered && end - first == count_ ? &covered_ : nullptr);
      first = end;
    }
  }
  count_ = 0;
  facets_.clear();
  run_starts_.clear();
  facet_ = nullptr;
  next_slot_ = 0;
  ++current_run_;
}

}  // namespace lockstep::emu::raster
