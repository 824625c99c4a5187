// What a group keeps of its sampled waves, for the timing model.
#include <algorithm>

#include "emu/lanes/run/group.h"

namespace lockstep::emu::lanes {

void Group::record(unsigned wave, timing::WaveRecord* record) {
  if (record == nullptr) return;
  if (!frame_.recording) records_.assign(max_waves(program_.shape), nullptr);
  frame_.recording = true;
  records_[wave] = record;
}

void Group::record_graphics_waves() {
  if (!worker_.sampler) return;
  for (unsigned wave = 0; wave < running_waves_; ++wave) {
    record(wave, worker_.sampler->graphics_wave(worker_.order));
  }
}

void Group::record_block(const Block& block) {
  frame_.recording = false;
  for (unsigned wave = 0; wave < records_.size(); ++wave) {
    if (records_[wave] == nullptr) continue;
    const bool running = has_lane(frame_.running, wave * frame_.row_lanes);
    if (running && !records_[wave]->add_run({block.first_instruction, block.instructions})) {
      records_[wave] = nullptr;
    }
    frame_.recording |= records_[wave] != nullptr;
  }
}

template <class Visit>
void Group::for_each_recorded_wave(unsigned chunk, uint64_t lanes, const Visit& visit) {
  const unsigned row = frame_.row_lanes;
  for (unsigned first = 0; first < kChunkLanes; first += row) {
    timing::WaveRecord* const record = records_[(chunk * kChunkLanes + first) / row];
    const uint64_t own = lanes & low_bits(row) << first;
    if (record != nullptr && own != 0 && !record->runs.empty()) visit(*record, own);
  }
}

// Scratch is left out: a chip interleaves its lanes, so it always coalesces.
void Group::record_access(const Step& step, const MemoryEntry& entry, unsigned chunk,
                          uint64_t lanes, uint64_t first, const uint32_t* offsets, uint32_t bytes) {
  if (entry.access.space > Space::kShared) return;
  const timing::Chip& chip = worker_.sampler->chip();
  for_each_recorded_wave(chunk, lanes, [&](timing::WaveRecord& record, uint64_t own) {
    std::array<uint64_t, kChunkLanes> storage;
    size_t count = 0;
    for_each_bit(own, [&](unsigned lane) { storage[count++] = first + offsets[lane]; });
    const std::span<const uint64_t> addresses(storage.data(), count);
    if (entry.access.space == Space::kShared) {
      record.add_shared_access(chip, step.origin.offset, addresses, bytes,
                               entry.atomic.has_value());
    } else {
      record.add_memory_access(chip, step.origin.offset, addresses, bytes);
    }
  });
}

void Group::record_filtering(const Step& step, unsigned chunk, uint64_t lanes, uint32_t passes) {
  for_each_recorded_wave(chunk, lanes, [&](timing::WaveRecord& record, uint64_t /*own*/) {
    record.add_filtering(step.origin.offset, passes);
  });
}

}  // namespace lockstep::emu::lanes
