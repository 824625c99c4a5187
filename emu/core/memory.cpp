#include "emu/core/memory.h"

#include <algorithm>
#include <cstring>

#include "support/error.h"

namespace lockstep::emu {
namespace {

uint64_t end_of(const Memory::Range& range) { return range.first + range.bytes.size(); }

template <class Ranges>
auto first_ending_after(Ranges& ranges, uint64_t address) {
  return std::partition_point(ranges.begin(), ranges.end(),
                              [&](const Memory::Range& range) { return end_of(range) <= address; });
}

}  // namespace

void Memory::map(isa::GpuAddress address, std::span<uint8_t> bytes) {
  if (bytes.empty()) return;
  unmap(address, bytes.size());
  const uint64_t first = raw(address) & kAddressMask;
  ranges_.insert(first_ending_after(ranges_, first), {first, bytes});
}

void Memory::unmap(isa::GpuAddress address, uint64_t size) {
  const uint64_t first = raw(address) & kAddressMask;
  const uint64_t end = first + size;
  auto at = first_ending_after(ranges_, first);
  while (size != 0 && at != ranges_.end() && at->first < end) {
    const Range old = *at;
    at = ranges_.erase(at);
    if (old.first < first)
      at = ranges_.insert(at, {old.first, old.bytes.first(first - old.first)}) + 1;
    if (end_of(old) > end) at = ranges_.insert(at, {end, old.bytes.subspan(end - old.first)}) + 1;
  }
}

Memory::Range Memory::range(isa::GpuAddress address) const {
  const uint64_t wanted = raw(address) & kAddressMask;
  const auto found = first_ending_after(ranges_, wanted);
  return found != ranges_.end() && found->first <= wanted ? *found : Range{};
}

std::span<uint8_t> Memory::find(isa::GpuAddress address) const {
  const Range found = range(address);
  if (found.bytes.empty()) return {};
  return found.bytes.subspan((raw(address) & kAddressMask) - found.first);
}

std::span<uint8_t> Memory::at(isa::GpuAddress address, uint64_t size) const {
  const std::span<uint8_t> bytes = find(address);
  if (bytes.size() < size)
    invalid("the {} bytes at address {:#x} are not mapped", size, raw(address));
  return bytes.first(size);
}

void Memory::read(isa::GpuAddress address, std::span<uint32_t> words) const {
  if (words.empty()) return;
  std::memcpy(words.data(), at(address, words.size_bytes()).data(), words.size_bytes());
}

uint32_t Memory::read_word(isa::GpuAddress address) const {
  uint32_t word = 0;
  read(address, {&word, 1});
  return word;
}

}  // namespace lockstep::emu
