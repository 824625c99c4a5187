// What a stage's translation leaves for its launches: the places that findings name, where open
// values come from, and the words that a launch must supply.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

namespace lockstep::harness::referee {

// Why Vulkan leaves a value open.
struct Cause {
  std::string rule;
  std::string what;
  std::string remedy;
};

// The uniforms start with the push constants, and these follow.
inline constexpr uint32_t kPushConstantWords = 64;
enum Parameter : uint32_t {
  kGroupCount = kPushConstantWords,
  kGroupBase = kGroupCount + 3,
  kGroupStep = kGroupBase + 3,  // By axis, coprime with the count: it permutes the workgroups.
  kBaseVertex = kGroupStep + 3,
  kBaseInstance,
  kDrawIndex,
  kViewIndex,
  kSnap,  // Two floats: how far a vertex may move, in normalized device coordinates.
  kDepthStep = kSnap + 2,  // A float: the resolution of the depth attachment.
  kParameterEnd,
};

// A step that visits each of `count` things once when it is taken modulo that. The first goes
// backward.
inline uint32_t coprime_step(uint32_t count, uint32_t seed) {
  uint32_t step = seed % 4 == 0 ? count - 1 : seed * 40503 % count;
  while (std::gcd(step, count) != 1) ++step;
  return step;
}

struct Ledger {
  struct Place {
    uint32_t line = 0;
    bool is_certain = false;  // What is found here is wrong whatever the inputs are.
  };

  struct Origin {
    Cause cause;
    uint32_t place = 0;
  };

  // Marks count down from here, so the greater of two is the one that arose first.
  static constexpr uint32_t kFirstMark = 0xffff;

  // A place is what the engine takes for a code offset.
  uint32_t add_place(uint32_t line, bool is_certain = false) {
    places.push_back({line, is_certain});
    return places.size() - 1;
  }
  const Origin& origin_of(uint32_t mark) const {
    return origins[std::min<size_t>(kFirstMark - mark, origins.size() - 1)];
  }
  uint32_t add_uniforms(size_t count) {
    uniforms.resize(uniforms.size() + count);
    return uniforms.size() - count;
  }

  std::vector<Place> places{1};
  std::vector<Origin> origins;
  std::vector<uint32_t> uniforms = std::vector<uint32_t>(kParameterEnd);
};

}  // namespace lockstep::harness::referee
