#include "emu/timing/coalescer.h"

#include <algorithm>
#include <utility>

#include "emu/timing/tiling.h"
#include "emu/timing/traffic.h"

namespace lockstep::emu::timing {
namespace {

using lanes::AccessEvent;
using lanes::kChunkLanes;

// Texels further apart than this are not neighbours.
constexpr uint32_t kNeighbourTexels = 3;

unsigned size_class(uint32_t bytes) { return std::min<unsigned>(std::bit_width(bytes - 1), 4); }
uint32_t ticks(float cycles) {
  return static_cast<uint32_t>(std::max(cycles, 0.f) * kTicksPerCycle);
}

// The high bits of an address are folded in, since a line's number is short.
Line line_at(uint64_t address) {
  address &= Memory::kAddressMask;
  return static_cast<Line>(address / kLineBytes + (address >> 36) * 0x9e37'7000);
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
      row_shift_(std::countr_zero(row_lanes_)),
      own_quad_cycles_(site_count(code)),
      tariffs_(site_count(code)) {
  for (size_t site = 0; site < code.instructions.size(); ++site) {
    const Instruction& instruction = code.instructions[site];
    own_quad_cycles_[site] =
        instruction.busy * 4 /
        static_cast<float>(instruction.lanes != 0 ? instruction.lanes : shape.wave_size());
  }
}

// Lists the lines of an access.
class Coalescer::Needs {
 public:
  Needs(Coalescer& owner, size_t most, bool by_row = true)
      : seen_(owner.seen_.data()),
        rows_(owner.rows_ += kChunkRows),
        row_shift_(owner.row_shift_),
        row_mask_(by_row ? ~0u : 0) {
    if (owner.needs_.size() < most) owner.needs_.resize(most);
    first_ = next_ = owner.needs_.data();
  }

  // Unless its row has it already.
  void add(Line line, unsigned lane) {
    const uint32_t row = lane >> row_shift_;
    const uint64_t mark = (rows_ + (row & row_mask_)) << 32 | line;
    *next_ = {line, row};
    next_ += std::exchange(seen_[line * 0x9e37'79b1 >> 24], mark) != mark ? 1 : 0;
  }
  std::span<Request> all() const { return {first_, next_}; }
  uint32_t count() const { return next_ - first_; }

 private:
  uint64_t* const seen_;
  const uint64_t rows_;
  const unsigned row_shift_;
  const uint32_t row_mask_;
  Request* first_;
  Request* next_;
};

uint32_t Coalescer::shared_ticks(const AccessEvent& event) {
  const bool atomic = event.kind == AccessEvent::Kind::kAtomic;
  LaneWords distances;
  const uint32_t hash = find_distances(event.offsets, event.lanes, distances);
  if (!atomic && distances == LaneWords{}) return 0;  // A broadcast, whichever lanes take it.
  std::unique_ptr<Pattern>& slot = patterns_[hash >> 24];
  if (!slot) slot = std::make_unique<Pattern>();
  if (slot->lanes == event.lanes && slot->bytes == event.bytes && slot->atomic == atomic &&
      slot->distances == distances)
    return slot->ticks;

  const unsigned pass_lanes = std::min(chip_.shared.lanes_per_pass, row_lanes_);
  const uint32_t fewest = divide_up(pass_lanes * divide_up(event.bytes, 4u), chip_.shared.banks);
  uint32_t conflicts = 0;
  for (unsigned first = 0; first < kChunkLanes; first += pass_lanes) {
    const uint64_t lanes = event.lanes & low_bits(pass_lanes) << first;
    if (lanes == 0) continue;
    const uint32_t passes =
        bank_passes(distances.data(), lanes, event.bytes, chip_.shared.banks, atomic);
    conflicts += std::max(passes, fewest) - fewest;
  }
  *slot = {event.lanes, event.bytes, atomic, conflicts * kTicksPerCycle, distances};
  return slot->ticks;
}

Tariff Coalescer::tariff_for(uint32_t site, uint32_t bytes) const {
  const Unit unit = unit_of(code_, site);
  const float own = own_quad_cycles_[site];
  Tariff tariff{.bytes = bytes, .neighbours = kNeighbourTexels * bytes};
  if (unit == Unit::kTexture) {
    const Chip::Texture& texture = chip_.texture;
    tariff.quad = ticks(texture.quad_cycles * texture.buffer - own);
    tariff.scattered_quad =
        ticks(texture.quad_cycles * (texture.buffer + texture.scatter[size_class(bytes)]) - own) -
        tariff.quad;
  } else if (unit == Unit::kMemory && chip_.near.memory_takes_lines) {
    tariff.pass_lanes = std::clamp(kLineBytes / std::bit_ceil(bytes), 1u, 8u);
    tariff.line = kTicksPerCycle;
  } else if (unit == Unit::kMemory && chip_.near.memory_banks != 0) {
    if (bytes > 4) tariff.neighbours = 0;
    tariff.scattered_quad = ticks(1 - own);
    tariff.banks = chip_.near.memory_banks;
    for (float passes = 1; uint32_t& more : tariff.conflicts) {
      more = ticks(passes + 1 - own) - ticks(passes - own);
      ++passes;
    }
  }
  return tariff;
}

inline Footprint Coalescer::of_buffer(const AccessEvent& event, uint32_t site, bool through_near,
                                      bool samples) {
  Tariff& tariff = tariffs_[site];
  if (tariff.bytes != event.bytes) tariff = tariff_for(site, event.bytes);
  BufferAccess access{line_at(event.address), static_cast<uint32_t>(event.address % kLineBytes),
                      event.offsets, event.lanes, !(samples && through_near)};
  Plane& plane = planes_[event.chunk];
  Survey& found = plane.surveys[event.origin.plane % 2];
  if (!through_near && plane.site == site && plane.number + 1 == event.origin.plane)
    access.earlier = &plane.surveys[plane.number % 2].lines;
  plane.site = site;
  plane.number = event.origin.plane;
  survey(access, tariff, found);
  if (event.route == AccessEvent::Route::kVertexFetch)
    found.ticks +=
        ticks(static_cast<float>(count_bits(event.lanes)) / chip_.raster.attributes_per_cycle);

  // The survey's own count will do if it has found every repeat, or a cache makes them free.
  if (samples && found.straddling == 0 && (row_lanes_ == 8 || through_near)) {
    if (found.sampled == 0) return {{}, found.fresh_count, 0, found.ticks};
    Needs needs(*this, kChunkLanes, false);
    for_each_bit(found.sampled, [&](unsigned lane) { needs.add(found.lines[lane], lane); });
    return {needs.all(), found.fresh_count, found.sampled_count, found.ticks};
  }
  Needs needs(*this, size_t{event.bytes / kLineBytes + 2} * kChunkLanes);
  for_each_bit(found.fresh | found.straddling, [&](unsigned lane) {
    const uint32_t more =
        ((access.skip + event.offsets[lane]) % kLineBytes + event.bytes - 1) / kLineBytes;
    for (uint32_t i = 0; i <= more; ++i) needs.add(found.lines[lane] + i, lane);
  });
  const auto is_left_out = [](const Request& request) { return set_in_run(request.line) != 0; };
  const uint32_t kept =
      needs.count() - (samples ? std::ranges::remove_if(needs.all(), is_left_out).size() : 0);
  return {needs.all().first(kept), needs.count(), kept, found.ticks};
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
          ? count_bits(find_far_quads(taps.x[0], event.lanes, kNeighbourTexels) |
                       find_far_quads(taps.y[0], event.lanes, kNeighbourTexels))
          : 0;
  const float cycles = texture.quad_cycles * rate;
  return count_bits(quads & ~repeated) * ticks(cycles - own_quad_cycles_[site]) +
         count_bits(repeated) * ticks(cycles) +
         scattered * ticks(texture.quad_cycles * texture.scatter[size]);
}

Footprint Coalescer::of_image(const AccessEvent& event, uint32_t site, bool through_near) {
  const texture::Taps& taps = *event.taps;
  // Padding makes a tiled level larger than its memory, so each gets a place of its own.
  const uint64_t level = event.address + event.surface->levels[taps.level].offset;
  const Line origin = line_at(level) * 0x9e37'79b1 / kPageLines * kPageLines;

  // Behind a cache, only the first wave to need a line waits for it.
  TexelLines found;
  find_texel_lines(event, through_near ? kChunkLanes : row_lanes_, found);
  const auto corners = std::span(found.corners).first(1u << taps.filtered_axes);
  Needs needs(*this, corners.size() * kChunkLanes, !through_near);
  for (const TexelLines::Corner& corner : corners)
    for_each_bit(corner.fresh, [&](unsigned lane) { needs.add(origin + corner.of(lane), lane); });
  return {needs.all(), needs.count(), 0, image_ticks(event, site)};
}

Footprint Coalescer::of(const AccessEvent& event, uint32_t site, bool through_near, bool samples) {
  if (event.route == AccessEvent::Route::kShared) return {.extra_ticks = shared_ticks(event)};
  return event.taps != nullptr ? of_image(event, site, through_near)
                               : of_buffer(event, site, through_near, samples);
}

}  // namespace lockstep::emu::timing
