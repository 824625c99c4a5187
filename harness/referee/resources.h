// The descriptors that one stage uses, and what a launch binds to them.
#pragma once

#include <map>

#include "harness/referee/ledger.h"
#include "harness/referee/referee.h"

namespace lockstep::harness::referee {

// What translated code may ask about a descriptor.
enum Trait : unsigned {
  kBytes,
  kImageFlags,
  kSamplerFlags,
  kChannels,
  kTexelStep,   // A float: the step of a normalized format, or else zero.
  kTexelShare,  // A float: how much of a texel's value its format may lose.
  kTraitCount,
};

enum TraitFlag : uint32_t {
  kHasLevels = 1 << 0,  // An image has several, or a sampler may choose among them.
  kSrgb = 1 << 1,
  kLinear = 1 << 2,
  kFiltersDiffer = 1 << 3,  // For minifying and for magnifying.
  kUnnormalized = 1 << 4,
  kAnisotropic = 1 << 5,
};

using Traits = std::array<uint32_t, kTraitCount>;

// The step and the share of a format, as above.
std::pair<float, float> resolution_of(const isa::Format& format);

class Resources {
 public:
  struct Entry {
    uint32_t set = 0;
    uint32_t binding = 0;
    bool is_array = false;
    bool is_written = false;
    uint32_t count_uniform = 0;  // It has the number of descriptors.
    // For each element that the code names by a constant, the first of the uniforms with its
    // traits.
    std::map<uint32_t, uint32_t> trait_uniforms;
  };

  uint32_t add(uint32_t set, uint32_t binding, bool is_array, Ledger& ledger);
  void bind(const Environment& environment, std::vector<uint32_t>& uniforms);

  // One that does not exist is empty.
  Descriptor find(uint32_t entry, uint32_t element) const;
  Traits traits(uint32_t entry, uint32_t element) const;
  const Environment& environment() const { return *environment_; }

  std::vector<Entry> entries{1};  // The first is a null pointer's.
  bool writes_anywhere = false;   // Through a pointer that may be to any buffer.

 private:
  const Environment* environment_ = nullptr;
};

}  // namespace lockstep::harness::referee
