#include "harness/referee/translate/handles.h"

#include <fmt/core.h>

#include "emu/lanes/run/program.h"

namespace lockstep::harness::referee {

Resources::Entry* Handles::entry_of(Pair handle) {
  const uint32_t index = e_.b.literal(handle.low).value_or(0);
  return index != 0 && index < resources_.entries.size() ? &resources_.entries[index] : nullptr;
}

Value Handles::count(Pair handle) {
  const Resources::Entry* entry = entry_of(handle);
  return entry != nullptr ? e_.b.uniform(entry->count_uniform) : e_.word(~0u);
}

std::array<Value, kTraitCount> Handles::traits(Pair handle) {
  std::array<Value, kTraitCount> values;
  Resources::Entry* entry = entry_of(handle);
  const std::optional<uint32_t> element =
      entry != nullptr && !entry->is_array ? 0 : e_.b.literal(handle.high);
  if (entry != nullptr && element) {
    const auto [known, is_new] = entry->trait_uniforms.try_emplace(*element);
    if (is_new) known->second = e_.ledger.add_uniforms(kTraitCount);
    for (unsigned i = 0; i < kTraitCount; ++i) values[i] = e_.b.uniform(known->second + i);
    return values;
  }
  const auto look_up = [&resources = resources_](const emu::lanes::HostLanes& host) {
    const auto key_of = [&](unsigned lane) {
      return std::pair{host.in[0][lane], host.in[1][lane]};
    };
    // Most often every lane has the first one's descriptor.
    const auto first = key_of(std::countr_zero(host.enabled));
    auto last = first;
    Traits traits = resources.traits(first.first, first.second);
    for (unsigned i = 0; i < kTraitCount; ++i)
      std::fill_n(host.out[i], emu::lanes::kChunkLanes, traits[i]);
    for_each_bit(host.enabled, [&](unsigned lane) {
      const auto key = key_of(lane);
      if (key == first) return;
      if (std::exchange(last, key) != key) traits = resources.traits(key.first, key.second);
      for (unsigned i = 0; i < kTraitCount; ++i) host.out[i][lane] = traits[i];
    });
  };
  std::ranges::copy(
      e_.b.call_host(look_up, std::array{handle.low, handle.high}, kTraitCount, e_.b.active()),
      values.begin());
  return values;
}

void Handles::note_write(Pair handle) {
  Resources::Entry* entry = entry_of(handle);
  (entry != nullptr ? entry->is_written : resources_.writes_anywhere) = true;
}

void Handles::check_uniform(const Item& item, size_t first) {
  const Pair handle = of(item, first);
  if (!e_.setting.checks || item.is_non_uniform || e_.b.literal(handle.high) || !entry_of(handle))
    return;
  const Value other = subgroups_.first_among(handle.high, e_.real_lanes());
  e_.report(e_.compare(Compare::kNe, handle.high, other), "descriptor.non-uniform",
            "wrap the index in nonuniformEXT(), or NonUniformResourceIndex() in HLSL",
            {handle.high, other}, [name = item.quoted_name()](std::span<const uint32_t> words) {
              return fmt::format(
                  "{} is indexed with {} here and with {} elsewhere in the subgroup, "
                  "and the index is not marked as non-uniform",
                  name, words[0], words[1]);
            });
}

}  // namespace lockstep::harness::referee
