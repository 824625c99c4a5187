#include "emu/timing/coalescer.h"

#include "emu/timing/tiling.h"

namespace lockstep::emu::timing {
namespace {

using lanes::AccessEvent;
using lanes::kChunkLanes;

// Patterns count from so far below their first lane that no other lane's offset is negative.
constexpr uint32_t kPatternBias = 1u << 31;
// Texels further apart than this are not neighbours.
constexpr uint32_t kNeighbourTexels = 3;

constexpr uint64_t kQuadStarts = 0x1111'1111'1111'1111;
constexpr uint64_t quads_of(uint64_t lanes) {
  return (lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & kQuadStarts;
}

unsigned size_class(uint32_t bytes) { return std::min<unsigned>(std::bit_width(bytes - 1), 4); }
uint32_t ticks(float cycles) {
  return static_cast<uint32_t>(std::max(cycles, 0.f) * kTicksPerCycle);
}

// The high bits of an address are folded in, since a line's number is short.
Line line_at(uint64_t address) {
  address &= Memory::kAddressMask;
  return static_cast<Line>(address / kLineBytes + (address >> 36) * 0x9e37'7000);
}

// The first lanes of the quads in which two enabled lanes are more than `distance` apart.
uint64_t far_quads(const uint32_t* words, uint64_t lanes, uint32_t distance) {
  if (words == nullptr) return 0;
  const auto [beside, across] = find_far_lanes(words, distance);
  constexpr uint64_t kLasts = kQuadStarts << 3;
  constexpr uint64_t kLowPairs = kQuadStarts * 3;
  const uint64_t next = (lanes >> 1 & ~kLasts) | (lanes << 3 & kLasts);
  const uint64_t opposite = (lanes >> 2 & kLowPairs) | (lanes << 2 & ~kLowPairs);
  return quads_of(lanes & ((beside & next) | (across & opposite)));
}

// `bank_passes` for a whole quad of single words.
unsigned quad_passes(const uint32_t* offsets, uint32_t banks) {
  const Quad words = load_quad(offsets) >> 2;
  const Quad one = rotated<1>(words);
  const Quad two = rotated<2>(words);
  const Quad three = rotated<3>(words);
  const auto meets = [&](Quad other) {
    return (((words ^ other) & (banks - 1)) == 0) & (words != other);
  };
  const SignedQuad others =
      meets(one) + (meets(two) & (two != one)) + (meets(three) & (three != one) & (three != two));
  return 1 - std::min({others[0], others[1], others[2], others[3]});
}

// A bank gives one word in a pass. Lanes that read the same word share it; atomics take turns.
unsigned bank_passes(const uint32_t* offsets, uint64_t lanes, uint32_t bytes, uint32_t banks,
                     bool atomic) {
  if (atomic && bytes == 4) {
    std::array<uint8_t, kChunkLanes> updates{};
    for_each_bit(lanes, [&](unsigned lane) { ++updates[offsets[lane] / 4 & (banks - 1)]; });
    uint8_t most = 0;
    for (const uint8_t count : updates) most = std::max(most, count);
    return most;
  }
  std::array<uint32_t, kChunkLanes> starts;
  std::array<uint8_t, kChunkLanes> previous;  // The last start before it in the same bank, plus 1.
  std::array<uint8_t, kChunkLanes> latest{};
  std::array<uint16_t, kChunkLanes> load{};
  unsigned count = 0;
  unsigned passes = 0;
  for_each_bit(lanes, [&](unsigned lane) {
    const uint32_t word = offsets[lane] / 4;
    uint8_t& last = latest[word & (banks - 1)];
    for (unsigned other = atomic ? 0 : last; other != 0; other = previous[other - 1]) {
      if (starts[other - 1] == word) return;
    }
    starts[count] = word;
    previous[count] = last;
    last = ++count;
    for (uint32_t i = 0; i < divide_up(bytes, 4u); ++i)
      passes = std::max<unsigned>(passes, ++load[(word + i) & (banks - 1)]);
  });
  return passes;
}

}  // namespace

Coalescer::Coalescer(const Description& code, lanes::Shape shape)
    : code_(code),
      chip_(*code.chip),
      wave_size_(shape.wave_size()),
      row_lanes_(std::min(shape.row_lanes, kChunkLanes)),
      row_shift_(std::countr_zero(row_lanes_)) {}

// Fills a footprint, leaving out the lines that their row has already.
class Coalescer::Needs {
 public:
  Needs(Coalescer& owner, Footprint& footprint, size_t most, bool by_row = true)
      : seen_(owner.seen_.data()),
        rows_(owner.rows_),
        row_shift_(owner.row_shift_),
        row_mask_(by_row ? ~0u : 0),
        footprint_(footprint) {
    if (footprint.needs.size() < most) footprint.needs.resize(most);
    next_ = footprint.needs.data();
  }
  ~Needs() { footprint_.count = next_ - footprint_.needs.data(); }

  void add(Line line, unsigned lane) {
    const uint32_t row = lane >> row_shift_;
    const uint64_t mark = (rows_ + (row & row_mask_)) << 32 | line;
    *next_ = {line, row};
    next_ += std::exchange(seen_[line * 0x9e37'79b1 >> 24], mark) != mark ? 1 : 0;
  }

 private:
  uint64_t* const seen_;
  const uint64_t rows_;
  const unsigned row_shift_;
  const uint32_t row_mask_;
  Footprint& footprint_;
  Footprint::Need* next_;
};

// What the instruction's own `busy` allows for each quad.
float Coalescer::own_quad_cycles(uint32_t site) const {
  if (site >= code_.instructions.size()) return 0;
  const Instruction& instruction = code_.instructions[site];
  return instruction.busy * 4 /
         static_cast<float>(instruction.lanes != 0 ? instruction.lanes : wave_size_);
}

uint32_t Coalescer::shared_ticks(const Pattern& pattern, bool atomic) const {
  const unsigned pass_lanes = std::min(chip_.shared.lanes_per_pass, row_lanes_);
  const uint32_t fewest = divide_up(pass_lanes * divide_up(pattern.bytes, 4u), chip_.shared.banks);
  uint32_t conflicts = 0;
  for (unsigned first = 0; first < kChunkLanes; first += pass_lanes) {
    const uint64_t lanes = pattern.lanes & low_bits(pass_lanes) << first;
    if (lanes == 0) continue;
    const uint32_t passes =
        bank_passes(pattern.offsets.data(), lanes, pattern.bytes, chip_.shared.banks, atomic);
    conflicts += std::max(passes, fewest) - fewest;
  }
  return conflicts * kTicksPerCycle;
}

uint32_t Coalescer::line_ticks(const Pattern& pattern) const {
  const unsigned pass_lanes = std::clamp(kLineBytes / std::bit_ceil(pattern.bytes), 1u, row_lanes_);
  uint32_t more_lines = 0;
  for (unsigned first = 0; first < kChunkLanes; first += pass_lanes) {
    std::array<Line, kChunkLanes> lines;
    size_t count = 0;
    for_each_bit(pattern.lanes & low_bits(pass_lanes) << first, [&](unsigned lane) {
      const Line line = pattern.offsets[lane] / kLineBytes;
      if (std::count(lines.begin(), lines.begin() + count, line) == 0) lines[count++] = line;
    });
    more_lines += std::max<size_t>(count, 1) - 1;
  }
  return more_lines * kTicksPerCycle;
}

uint32_t Coalescer::buffer_ticks(const Pattern& pattern) const {
  const Unit unit = unit_of(code_, pattern.site);
  if (unit == Unit::kFetch)
    return ticks(static_cast<float>(std::popcount(pattern.lanes)) /
                 chip_.raster.attributes_per_cycle);
  if (unit == Unit::kMemory && chip_.near.memory_takes_lines) return line_ticks(pattern);
  if (unit != Unit::kTexture && (unit != Unit::kMemory || chip_.near.memory_banks == 0)) return 0;
  const Chip::Texture& texture = chip_.texture;
  const uint64_t scattered =
      far_quads(pattern.offsets.data(), pattern.lanes, kNeighbourTexels * pattern.bytes);
  const float own = own_quad_cycles(pattern.site);
  uint32_t extra = 0;
  for_each_bit(quads_of(pattern.lanes), [&](unsigned quad) {
    const bool neighbours = (scattered >> quad & 1) == 0;
    if (unit == Unit::kTexture) {
      const float scatter = neighbours ? 0 : texture.scatter[size_class(pattern.bytes)];
      extra += ticks(texture.quad_cycles * (texture.buffer + scatter) - own);
    } else if (!neighbours || pattern.bytes > 4) {
      const unsigned passes =
          pattern.bytes <= 4
              ? quad_passes(&pattern.offsets[quad], chip_.near.memory_banks)
              : bank_passes(pattern.offsets.data(), pattern.lanes & uint64_t{15} << quad,
                            pattern.bytes, chip_.near.memory_banks, false);
      extra += ticks(static_cast<float>(passes) - own);
    }
  });
  return extra;
}

const Footprint& Coalescer::of_buffer(const AccessEvent& event, uint32_t site) {
  const uint32_t first_offset = event.offsets[std::countr_zero(event.lanes)];
  const uint64_t first = event.address + first_offset;
  const uint32_t shift = kPatternBias + first % kLineBytes - first_offset;
  Words offsets;
  for (unsigned lane = 0; lane < kChunkLanes; ++lane) offsets[lane] = event.offsets[lane] + shift;
  // A lane that is off takes the offset of one that is on, so that every quad can be taken as
  // whole.
  for_each_bit(~event.lanes, [&](unsigned lane) {
    const uint64_t later = event.lanes >> (lane & ~3u);
    offsets[lane] = later != 0 ? offsets[(lane & ~3u) + std::countr_zero(later)] : 0;
  });

  const uint32_t hash =
      (site * 61 + offsets[0] + offsets[5] * 3 + offsets[38] * 7 + offsets[63] * 11) * 0x9e37'79b1;
  std::unique_ptr<Pattern>& slot = patterns_[hash >> 24];
  if (!slot) slot = std::make_unique<Pattern>();
  Pattern& pattern = *slot;
  Footprint& footprint = pattern.footprint;
  footprint.first_line = line_at(first) - kPatternBias / kLineBytes;
  if (pattern.site == site && pattern.bytes == event.bytes && pattern.lanes == event.lanes &&
      pattern.offsets == offsets)
    return footprint;

  pattern.site = site;
  pattern.bytes = event.bytes;
  pattern.lanes = event.lanes;
  pattern.offsets = offsets;
  footprint.count = 0;
  if (event.route == AccessEvent::Route::kShared) {
    footprint.extra_ticks = shared_ticks(pattern, event.kind == AccessEvent::Kind::kAtomic);
    return footprint;
  }
  footprint.extra_ticks = buffer_ticks(pattern);
  Needs needs(*this, footprint, size_t{event.bytes / kLineBytes + 2} * std::popcount(event.lanes));
  for_each_bit(event.lanes, [&](unsigned lane) {
    const Line last = (offsets[lane] + event.bytes - 1) / kLineBytes;
    for (Line line = offsets[lane] / kLineBytes; line <= last; ++line) needs.add(line, lane);
  });
  return footprint;
}

uint32_t Coalescer::image_ticks(const AccessEvent& event, uint32_t site) const {
  const texture::Taps& taps = *event.taps;
  const Chip::Texture& texture = chip_.texture;
  const unsigned size = size_class(event.bytes);
  const float rate = taps.filtered_axes == 0
                         ? texture.fetch[size]
                         : texture.filter[size] * (taps.filtered_axes == 3 ? 2.f : 1.f);
  const uint64_t quads = quads_of(event.lanes);
  const uint64_t repeated = quads_of(event.repeated);
  const unsigned scattered =
      texture.scatter[size] != 0
          ? std::popcount(far_quads(taps.x[0], event.lanes, kNeighbourTexels) |
                          far_quads(taps.y[0], event.lanes, kNeighbourTexels))
          : 0;
  const float cycles = texture.quad_cycles * rate;
  return std::popcount(quads & ~repeated) * ticks(cycles - own_quad_cycles(site)) +
         std::popcount(repeated) * ticks(cycles) +
         scattered * ticks(texture.quad_cycles * texture.scatter[size]);
}

const Footprint& Coalescer::of_image(const AccessEvent& event, uint32_t site) {
  const texture::Taps& taps = *event.taps;
  // Padding makes a tiled level larger than its memory, so each gets a place of its own.
  const uint64_t level = event.address + event.surface->levels[taps.level].offset;
  image_.first_line = line_at(level) * 0x9e37'79b1 / kPageLines * kPageLines;
  image_.extra_ticks = image_ticks(event, site);

  // Behind a cache, only the first wave to need a line waits for it.
  const bool by_row =
      event.kind != AccessEvent::Kind::kRead || !near_cache_of(chip_, unit_of(code_, site));
  TexelLines found;
  find_texel_lines(event, by_row ? row_lanes_ : kChunkLanes, found);
  const auto corners = std::span(found.corners).first(1u << taps.filtered_axes);
  Needs needs(*this, image_, corners.size() * kChunkLanes, by_row);
  if (row_lanes_ == kChunkLanes) {
    for (const TexelLines::Corner& corner : corners)
      for_each_bit(corner.fresh, [&](unsigned lane) { needs.add(corner.of(lane), lane); });
    return image_;
  }
  // Rows must come in order, so each lane gives all its corners.
  uint64_t any = 0;
  for (const TexelLines::Corner& corner : corners) any |= corner.fresh;
  for_each_bit(any, [&](unsigned lane) {
    for (const TexelLines::Corner& corner : corners) needs.add(corner.of(lane), lane);
  });
  return image_;
}

const Footprint& Coalescer::of(const AccessEvent& event, uint32_t site) {
  rows_ += kChunkLanes >> row_shift_;
  return event.taps != nullptr ? of_image(event, site) : of_buffer(event, site);
}

}  // namespace lockstep::emu::timing
