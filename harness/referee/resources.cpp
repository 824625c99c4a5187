#include "harness/referee/resources.h"

#include <algorithm>
#include <cmath>

namespace lockstep::harness::referee {

std::pair<float, float> resolution_of(const isa::Format& format) {
  int bits = 32;
  for (const isa::Channel& channel : format.channels) {
    if (channel.bits != 0) bits = std::min<int>(bits, channel.bits);
  }
  switch (format.numeric) {
    case isa::Numeric::kUnorm: return {1 / (std::ldexp(1.f, bits) - 1), 0x1p-21f};
    case isa::Numeric::kSnorm: return {1 / (std::ldexp(1.f, bits - 1) - 1), 0x1p-21f};
    case isa::Numeric::kSrgb: return {1.f / 255, 0x1p-7f};
    case isa::Numeric::kSharedExponent: return {0, 0x1p-8f};
    case isa::Numeric::kFloat: return {0, bits == 32 ? 0x1p-21f : bits == 16 ? 0x1p-10f : 0x1p-5f};
    default: return {0, 0};
  }
}

uint32_t Resources::add(uint32_t set, uint32_t binding, bool is_array, Ledger& ledger) {
  entries.push_back({set, binding, is_array, false, ledger.add_uniforms(1)});
  return entries.size() - 1;
}

void Resources::bind(const Environment& environment, std::vector<uint32_t>& uniforms) {
  environment_ = &environment;
  for (uint32_t i = 1; i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    uniforms[entry.count_uniform] = environment.descriptor_count(entry.set, entry.binding);
    for (const auto& [element, first] : entry.trait_uniforms)
      std::ranges::copy(traits(i, element), &uniforms[first]);
  }
}

Descriptor Resources::find(uint32_t entry, uint32_t element) const {
  if (entry == 0 || entry >= entries.size()) return {};
  return environment_->descriptor(entries[entry].set, entries[entry].binding, element);
}

Traits Resources::traits(uint32_t entry, uint32_t element) const {
  const auto [buffer, image, sampler] = find(entry, element);
  const isa::Format& format = image ? image->format : buffer.format;
  const auto flag = [](bool holds, TraitFlag which) { return holds ? uint32_t{which} : 0; };
  const bool is_linear = sampler.min_filter == isa::Filter::kLinear ||
                         sampler.mag_filter == isa::Filter::kLinear ||
                         sampler.mip_filter == isa::Filter::kLinear;
  const uint32_t image_flags = flag(image && image->levels > 1, kHasLevels) |
                               flag(format.numeric == isa::Numeric::kSrgb, kSrgb);
  const uint32_t sampler_flags =
      flag(sampler.max_lod > sampler.min_lod, kHasLevels) | flag(is_linear, kLinear) |
      flag(sampler.min_filter != sampler.mag_filter, kFiltersDiffer) |
      flag(sampler.unnormalized, kUnnormalized) | flag(sampler.max_anisotropy > 1, kAnisotropic);
  const auto [step, share] = resolution_of(format);
  return {static_cast<uint32_t>(std::min<uint64_t>(buffer.bytes, INT32_MAX)),
          image_flags,
          sampler_flags,
          format.channel_count(),
          float_bits(step),
          float_bits(share)};
}

}  // namespace lockstep::harness::referee
