#include "emu/timing/coalescer.h"

#include <xmmintrin.h>

#include <cstring>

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

bool are_neighbours(const uint32_t* texels, uint64_t lanes, unsigned quad) {
  if ((lanes >> quad & 15) != 15) return spread(texels, lanes, quad) <= kNeighbourTexels;
  using Quad = int32_t __attribute__((vector_size(16)));
  constexpr int32_t kFar = kNeighbourTexels;
  Quad own;
  std::memcpy(&own, texels + quad, sizeof own);
  const Quad beside = own - __builtin_shufflevector(own, own, 1, 2, 3, 0);
  const Quad across = own - __builtin_shufflevector(own, own, 2, 3, 0, 1);
  const Quad far = (beside > kFar) | (beside < -kFar) | (across > kFar);
  return _mm_movemask_ps(std::bit_cast<__m128>(far)) == 0;
}

// A bank gives one word in a pass. Lanes that read the same word share it; atomics take turns.
unsigned bank_passes(const uint32_t* offsets, uint64_t lanes, uint32_t bytes, uint32_t banks,
                     bool atomic) {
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

  Line column(uint32_t x) const { return x >> x_bits_ >> 3 << page_bits_ | (x >> x_bits_ & 7); }
  Line row(uint32_t y) const { return y >> y_bits_ >> 3 << row_bits_ | (y >> y_bits_ & 7) << 3; }
  Line slice(uint32_t index) const { return index << slice_bits_; }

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

inline void Coalescer::need(Footprint& footprint, Line line, unsigned lane) {
  const uint32_t row = lane >> row_shift_;
  const uint64_t mark = (rows_ + row) << 32 | line;
  if (std::exchange(seen_[line * 0x9e37'79b1 >> 24], mark) != mark)
    footprint.needs.push_back({line, row});
}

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
  const float own = own_quad_cycles(pattern.site);
  uint32_t extra = 0;
  for_each_bit(quads_of(pattern.lanes), [&](unsigned quad) {
    const bool neighbours =
        spread(pattern.offsets.data(), pattern.lanes, quad) <= kNeighbourTexels * pattern.bytes;
    if (unit == Unit::kTexture) {
      const float scatter = neighbours ? 0 : texture.scatter[size_class(pattern.bytes)];
      extra += ticks(texture.quad_cycles * (texture.buffer + scatter) - own);
    } else if (!neighbours || pattern.bytes > 4) {
      const unsigned passes =
          bank_passes(pattern.offsets.data(), pattern.lanes & uint64_t{15} << quad, pattern.bytes,
                      chip_.near.memory_banks, false);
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
  for_each_bit(~event.lanes, [&](unsigned lane) { offsets[lane] = 0; });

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
  footprint.needs.clear();
  if (event.route == AccessEvent::Route::kShared) {
    footprint.extra_ticks = shared_ticks(pattern, event.kind == AccessEvent::Kind::kAtomic);
    return footprint;
  }
  footprint.extra_ticks = buffer_ticks(pattern);
  for_each_bit(event.lanes, [&](unsigned lane) {
    const Line last = (offsets[lane] + event.bytes - 1) / kLineBytes;
    for (Line line = offsets[lane] / kLineBytes; line <= last; ++line) need(footprint, line, lane);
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
      const bool near = are_neighbours(or_zeros(taps.x[0]), event.lanes, quad) &&
                        are_neighbours(or_zeros(taps.y[0]), event.lanes, quad);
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
  image_.needs.clear();

  std::array<Words, 2> columns;
  std::array<Words, 2> rows;
  const unsigned sides = taps.filtered_axes == 0 ? 1 : 2;
  for (unsigned z = 0; z < (taps.filtered_axes == 3 ? 2 : 1); ++z) {
    for (unsigned side = 0; side < sides; ++side) {
      const uint32_t* const x = or_zeros(taps.x[side]);
      const uint32_t* const y = or_zeros(taps.y[side]);
      const uint32_t* const slice = or_zeros(taps.slice[z]);
      for (unsigned lane = 0; lane < kChunkLanes; ++lane) {
        columns[side][lane] = tiling.column(x[lane]);
        rows[side][lane] = tiling.row(y[lane]) + tiling.slice(slice[lane]);
      }
    }
    uint64_t previous = ~uint64_t{0};
    for_each_bit(event.lanes, [&](unsigned lane) {
      const Line first = rows[0][lane] + columns[0][lane];
      const Line last = rows[sides - 1][lane] + columns[sides - 1][lane];
      const uint64_t corners = uint64_t{last + (lane >> row_shift_ << 28)} << 32 | first;
      if (std::exchange(previous, corners) == corners) return;
      need(image_, first, lane);
      if (last == first) return;
      need(image_, last, lane);
      if (rows[0][lane] == rows[1][lane] || columns[0][lane] == columns[1][lane]) return;
      need(image_, rows[0][lane] + columns[1][lane], lane);
      need(image_, rows[1][lane] + columns[0][lane], lane);
    });
  }
  return image_;
}

const Footprint& Coalescer::of(const AccessEvent& event, uint32_t site) {
  rows_ += kChunkLanes >> row_shift_;
  return event.taps != nullptr ? of_image(event, site) : of_buffer(event, site);
}

}  // namespace lockstep::emu::timing
