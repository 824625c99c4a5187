#include "emu/timing/coalescer.h"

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

// How far apart the words of the enabled lanes of a quad are.
uint32_t spread(const uint32_t* words, uint64_t lanes, unsigned quad) {
  uint32_t low = ~uint32_t{0};
  uint32_t high = 0;
  for (unsigned lane = quad; lane < quad + 4; ++lane) {
    const bool enabled = (lanes >> lane & 1) != 0;
    low = std::min(low, enabled ? words[lane] : low);
    high = std::max(high, enabled ? words[lane] : high);
  }
  return high - low;
}

// Whether no two enabled lanes of a quad are more than `distance` apart.
inline bool are_within(uint32_t distance, const uint32_t* words, uint64_t lanes, unsigned quad) {
  if ((lanes >> quad & 15) != 15) return spread(words, lanes, quad) <= distance;
  const Quad own = load_quad(words + quad);
  const auto is_far = [&](Quad other) { return own - other + distance > 2 * distance; };
  return bits_of(is_far(rotated<1>(own)) | is_far(rotated<2>(own))) == 0;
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

// Chips tile their images, whatever the emulator does: a line holds a block of texels that is as
// near to square as can be, and a page holds eight by eight lines.
class Tiling {
 public:
  explicit Tiling(const AccessEvent& event) {
    const texture::Surface& surface = *event.surface;
    const texture::Surface::Level& level = surface.levels[event.taps->level];
    const unsigned pixel_bits = std::bit_width(event.bytes * surface.samples - 1);
    const unsigned texel_bits = 6 - std::min(pixel_bits, 6u);
    const bool is_flat = level.extent.height == 1;
    page_bits_ = is_flat ? 3 : 6;
    y_bits_ = is_flat ? 0 : texel_bits / 2;
    x_bits_ = texel_bits - y_bits_;
    row_bits_ = 6 + std::bit_width((level.extent.width - 1) >> x_bits_ >> 3);
    slice_bits_ = row_bits_ + std::bit_width((level.extent.height - 1) >> y_bits_ >> 3);
    // Padding makes a tiled level larger than its memory, so each gets a place of its own.
    first_line = line_at(event.address + level.offset) * 0x9e37'79b1 / kPageLines * kPageLines;
  }

  Quad column(Quad x) const { return x >> x_bits_ >> 3 << page_bits_ | (x >> x_bits_ & 7); }
  Quad row(Quad y) const { return y >> y_bits_ >> 3 << row_bits_ | (y >> y_bits_ & 7) << 3; }
  Quad slice(Quad index) const { return index << slice_bits_; }

  Line first_line;

 private:
  unsigned page_bits_;  // From one run of eight lines along x to the next.
  unsigned x_bits_;
  unsigned y_bits_;
  unsigned row_bits_;
  unsigned slice_bits_;
};

const uint32_t* or_zeros(const uint32_t* words) {
  static constexpr std::array<uint32_t, kChunkLanes> kZeros{};
  return words != nullptr ? words : kZeros.data();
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
  Needs(Coalescer& owner, Footprint& footprint, size_t most)
      : seen_(owner.seen_.data()),
        rows_(owner.rows_),
        row_shift_(owner.row_shift_),
        footprint_(footprint) {
    if (footprint.needs.size() < most) footprint.needs.resize(most);
    next_ = footprint.needs.data();
  }
  ~Needs() { footprint_.count = next_ - footprint_.needs.data(); }

  void add(Line line, unsigned lane) {
    const uint32_t row = lane >> row_shift_;
    const uint64_t mark = (rows_ + row) << 32 | line;
    *next_ = {line, row};
    next_ += std::exchange(seen_[line * 0x9e37'79b1 >> 24], mark) != mark ? 1 : 0;
  }

 private:
  uint64_t* const seen_;
  const uint64_t rows_;
  const unsigned row_shift_;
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
  constexpr uint64_t kWhole = lanes::kWholeChunk;
  const float own = own_quad_cycles(pattern.site);
  uint32_t extra = 0;
  for_each_bit(quads_of(pattern.lanes), [&](unsigned quad) {
    const bool neighbours =
        are_within(kNeighbourTexels * pattern.bytes, pattern.offsets.data(), kWhole, quad);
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
  unsigned scattered = 0;
  if (texture.scatter[size] != 0) {
    for_each_bit(quads, [&](unsigned quad) {
      const bool near = are_within(kNeighbourTexels, or_zeros(taps.x[0]), event.lanes, quad) &&
                        are_within(kNeighbourTexels, or_zeros(taps.y[0]), event.lanes, quad);
      scattered += near ? 0 : 1;
    });
  }
  const float cycles = texture.quad_cycles * rate;
  return std::popcount(quads & ~repeated) * ticks(cycles - own_quad_cycles(site)) +
         std::popcount(repeated) * ticks(cycles) +
         scattered * ticks(texture.quad_cycles * texture.scatter[size]);
}

const Footprint& Coalescer::of_image(const AccessEvent& event, uint32_t site) {
  const texture::Taps& taps = *event.taps;
  const Tiling tiling(event);
  image_.first_line = tiling.first_line;
  image_.extra_ticks = image_ticks(event, site);

  using Parts = std::array<Quad, kChunkLanes / 4>;
  std::array<std::array<Parts, 2>, 3> parts;  // Of each lane's line, by axis and side.
  const auto find_parts = [&](unsigned axis, const auto& sides, const auto& part_of) {
    for (unsigned side = 0; side < (axis < taps.filtered_axes ? 2 : 1); ++side) {
      const uint32_t* const texels = or_zeros(sides[side]);
#pragma GCC unroll 16
      for (unsigned lane = 0; lane < kChunkLanes; lane += 4)
        parts[axis][side][lane / 4] = part_of(load_quad(texels + lane));
    }
  };
  find_parts(0, taps.x, [&](Quad x) { return tiling.column(x); });
  find_parts(1, taps.y, [&](Quad y) { return tiling.row(y); });
  find_parts(2, taps.slice, [&](Quad slice) { return tiling.slice(slice); });

  // A lane adds a corner's line only if that differs from its earlier corners' and, where the lane
  // before it has the same corner, from that one's.
  const unsigned corners = 1u << taps.filtered_axes;
  const uint64_t row_starts = ~uint64_t{0} / low_bits(row_lanes_);
  const uint64_t follows = event.lanes << 1 & ~row_starts;
  std::array<std::array<Line, kChunkLanes>, 8> lines;
  std::array<uint64_t, 8> fresh;
  for (unsigned corner = 0; corner < corners; ++corner) {
    const Parts& x = parts[0][corner & 1];
    const Parts& y = parts[1][corner >> 1 & 1];
    const Parts& slice = parts[2][corner >> 2];
    // The corners that have one of this one's axes at the first texel.
    const Line* const earlier = lines[corner & (corner - 1)].data();
    const Line* const other = lines[corner - std::bit_floor(corner)].data();
    uint64_t as_earlier = 0;
    uint64_t as_before = 0;
    Quad previous{};
#pragma GCC unroll 16
    for (unsigned lane = 0; lane < kChunkLanes; lane += 4) {
      const Quad own = x[lane / 4] + y[lane / 4] + slice[lane / 4];
      store_quad(own, &lines[corner][lane]);
      const Quad before = __builtin_shufflevector(previous, Quad{}, 3, 4, 5, 6) |
                          __builtin_shufflevector(Quad{}, own, 3, 4, 5, 6);
      as_before |= uint64_t{bits_of(own == before)} << lane;
      previous = own;
      if (corner == 0) continue;
      const SignedQuad same = (own == load_quad(earlier + lane)) | (own == load_quad(other + lane));
      as_earlier |= uint64_t{bits_of(same)} << lane;
    }
    fresh[corner] = event.lanes & ~as_earlier & ~(as_before & follows);
  }
  Needs needs(*this, image_, size_t{corners} * kChunkLanes);
  for (unsigned first = 0; first < kChunkLanes; first += row_lanes_) {
    for (unsigned corner = 0; corner < corners; ++corner) {
      for_each_bit(fresh[corner] & low_bits(row_lanes_) << first,
                   [&](unsigned lane) { needs.add(lines[corner][lane], lane); });
    }
  }
  return image_;
}

const Footprint& Coalescer::of(const AccessEvent& event, uint32_t site) {
  rows_ += kChunkLanes >> row_shift_;
  return event.taps != nullptr ? of_image(event, site) : of_buffer(event, site);
}

}  // namespace lockstep::emu::timing
