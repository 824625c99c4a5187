#include "emu/timing/sampler.h"

#include <algorithm>

#include "support/bits.h"

namespace lockstep::emu::timing {
namespace {

// What a stage's sample may hold in all. A wave that runs past its share is cut short.
constexpr int64_t kInstructionBudget = 1 << 18;
// The sample fills the core this many times over.
constexpr uint64_t kFills = 4;

}  // namespace

WaveRecord* Sampler::compute_wave(uint64_t workgroup, uint64_t workgroups,
                                  uint32_t waves_per_workgroup) {
  if (workgroup % chip().cores != 0) return nullptr;
  const uint64_t on_core = divide_up(workgroups, chip().cores);
  const uint64_t resident = std::max(description_.waves_per_core / waves_per_workgroup, 1u);
  // Each run is the middle of its part of the dispatch.
  const uint64_t part = std::max(divide_up(on_core, kFills), resident);
  if (workgroup / chip().cores % part - (part - resident) / 2 >= resident) return nullptr;

  const auto waves =
      static_cast<int64_t>(std::min(on_core, kFills * resident) * waves_per_workgroup);
  WaveRecord& record = records_[workgroup].emplace_back();
  record.workgroup = workgroup;
  record.budget = kInstructionBudget / waves;
  return &record;
}

// Keeping the pieces with the lowest hashes picks the same ones however threads share them out.
WaveRecord* Sampler::graphics_wave(uint64_t piece) {
  const uint64_t key = (piece + 1) * 0x9e3779b97f4a7c15;
  if (records_.size() == kFills && !records_.contains(key)) {
    if (key > records_.rbegin()->first) return nullptr;
    records_.erase(std::prev(records_.end()));
  }
  std::deque<WaveRecord>& records = records_[key];
  if (records.size() >= description_.waves_per_core) return nullptr;
  records.emplace_back().budget =
      kInstructionBudget / static_cast<int64_t>(kFills * description_.waves_per_core);
  return &records.back();
}

std::vector<WaveRecord> Sampler::merge(std::span<Sampler* const> samplers,
                                       std::optional<uint64_t> graphics_waves) {
  std::map<uint64_t, std::deque<WaveRecord>> all;
  for (Sampler* sampler : samplers) all.merge(sampler->records_);
  while (graphics_waves && all.size() > kFills) all.erase(std::prev(all.end()));
  std::vector<WaveRecord> waves;
  for (auto& [key, records] : all) std::ranges::move(records, std::back_inserter(waves));
  if (!graphics_waves || waves.empty()) return waves;

  waves.resize(std::min(waves.size(), divide_up(*graphics_waves, samplers[0]->chip().cores)));
  for (uint64_t number = 0; WaveRecord & wave : waves) wave.workgroup = number++;
  return waves;
}

}  // namespace lockstep::emu::timing
