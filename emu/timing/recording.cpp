#include "emu/timing/recording.h"

#include <algorithm>
#include <bit>

namespace lockstep::emu::timing {

bool WaveRecord::add_run(Run run) {
  if (budget <= 0) return false;
  budget -= run.count;
  if (run.count != 0) runs.push_back(run);
  return true;
}

// One instruction may reach memory in several steps: one for each half of a wide wave, for
// instance.
WaveRecord::Access& WaveRecord::access_at(uint32_t offset) {
  const auto run = static_cast<uint32_t>(runs.size() - 1);
  if (accesses.empty() || accesses.back().run != run || accesses.back().offset != offset) {
    accesses.push_back({run, offset, static_cast<uint32_t>(lines.size())});
  }
  return accesses.back();
}

void WaveRecord::add_memory_access(const Chip& chip, uint32_t offset,
                                   std::span<const uint64_t> addresses, uint32_t bytes) {
  Access& access = access_at(offset);
  const uint32_t first = accesses.size() > 1 ? accesses[accesses.size() - 2].end_line : 0;
  const unsigned shift = std::countr_zero(chip.line_bytes);
  for (const uint64_t address : addresses) {
    for (uint64_t line = address >> shift; line <= (address + bytes - 1) >> shift; ++line) {
      if (lines.size() == first || lines.back() != static_cast<uint32_t>(line))
        lines.push_back(line);
    }
  }
  std::sort(lines.begin() + first, lines.end());
  lines.erase(std::unique(lines.begin() + first, lines.end()), lines.end());
  access.end_line = lines.size();
}

// A bank gives one word in a pass. Lanes that read the same word share it; atomics take turns.
void WaveRecord::add_shared_access(const Chip& chip, uint32_t offset,
                                   std::span<const uint64_t> addresses, uint32_t bytes,
                                   bool atomic) {
  Access& access = access_at(offset);
  const uint32_t words_per_lane = std::max(bytes / 4, 1u);
  std::vector<uint32_t> words;
  while (!addresses.empty()) {
    const size_t lanes = std::min<size_t>(addresses.size(), chip.lanes_per_shared_pass);
    words.clear();
    for (const uint64_t address : addresses.first(lanes)) {
      for (uint32_t i = 0; i < words_per_lane; ++i) words.push_back(address / 4 + i);
    }
    addresses = addresses.subspan(lanes);
    if (!atomic) {
      std::ranges::sort(words);
      words.erase(std::unique(words.begin(), words.end()), words.end());
    }
    std::array<uint32_t, 64> load{};
    for (const uint32_t word : words) ++load[word % chip.shared_banks];
    access.conflicts += std::max(std::ranges::max(load), words_per_lane) - words_per_lane;
  }
}

void WaveRecord::add_filtering(uint32_t offset, uint32_t passes) {
  access_at(offset).filter_passes = passes;
}

}  // namespace lockstep::emu::timing
