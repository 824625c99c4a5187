#include "harness/driver/watch/memory.h"

#include <algorithm>

#include "support/bits.h"

namespace lockstep::harness::driver::watch {

void LaunchMemory::Listener::add(uint64_t address) {
  const uint64_t page = (address & emu::Memory::kAddressMask) / kPageBytes;
  if (page != last_page_) pages.insert(last_page_ = page);
}

void LaunchMemory::Listener::on_access(const emu::lanes::AccessEvent& event) {
  if (next_ != nullptr) next_->on_access(event);
  if (!event.is_device_memory()) return;
  // An image is captured whole or not at all, since each device filters other texels.
  if (event.taps != nullptr) return add(event.address);
  for_each_bit(event.lanes, [&](unsigned lane) {
    add(event.address + event.offsets[lane]);
    add(event.address + event.offsets[lane] + event.bytes - 1);
  });
}

void LaunchMemory::save(Range range) {
  static constexpr std::array<uint8_t, kPageBytes> kZeros{};
  for (uint64_t page = range.first / kPageBytes; page * kPageBytes < range.end; ++page) {
    const auto [entry, is_new] = saved_.try_emplace(page);
    if (!is_new) continue;
    std::array<uint8_t, kPageBytes> bytes;
    read_after(page * kPageBytes, bytes);
    if (bytes != kZeros) entry->second.assign(bytes.begin(), bytes.end());
  }
}

emu::Device LaunchMemory::listening(emu::Device emulator) {
  emulator.add_listener =
      [this, next = emulator.add_listener](isa::Stage stage) -> emu::lanes::AccessListener& {
    return listeners_.emplace_back(next ? &next(stage) : nullptr);
  };
  return emulator;
}

void LaunchMemory::settle() {
  for (const Listener& listener : listeners_) {
    for (const uint64_t page : listener.pages)
      touched_.push_back({page * kPageBytes, (page + 1) * kPageBytes});
  }
  sync::normalize(touched_);
}

Ranges LaunchMemory::touched(Range range) const {
  Ranges parts;
  for (auto part = std::ranges::upper_bound(touched_, range.first, {}, &Range::end);
       part != touched_.end() && part->first < range.end; ++part)
    parts.push_back({std::max(part->first, range.first), std::min(part->end, range.end)});
  return parts;
}

bool LaunchMemory::is_touched(Range range) const {
  const auto part = std::ranges::upper_bound(touched_, range.first, {}, &Range::end);
  return range.first != range.end && part != touched_.end() && part->first < range.end;
}

void LaunchMemory::read_before(uint64_t address, std::span<uint8_t> out) const {
  while (!out.empty()) {
    const auto part = out.first(std::min(out.size(), kPageBytes - address % kPageBytes));
    const auto saved = saved_.find(address / kPageBytes);
    if (saved == saved_.end()) {
      read_after(address, part);
    } else if (saved->second.empty()) {
      std::ranges::fill(part, 0);
    } else {
      std::copy_n(&saved->second[address % kPageBytes], part.size(), part.begin());
    }
    address += part.size();
    out = out.subspan(part.size());
  }
}

void LaunchMemory::read_after(uint64_t address, std::span<uint8_t> out) const {
  const std::span<const uint8_t> mapped = memory_.find(isa::GpuAddress{address});
  std::fill(std::copy_n(mapped.begin(), std::min(mapped.size(), out.size()), out.begin()),
            out.end(), 0);
}

}  // namespace lockstep::harness::driver::watch
