// What every chip's tessellator and transform feedback are told, in one form.
#pragma once

#include <cstdint>

namespace lockstep::isa {

inline constexpr unsigned kMaxPatchVertices = 32;
inline constexpr unsigned kMaxTessellationLevel = 64;
inline constexpr unsigned kStreams = 4;
inline constexpr unsigned kFeedbackBuffers = 4;

// Levels are numbered as Vulkan has them: four outer ones, and then two inner ones.
inline constexpr unsigned kOuterLevels = 4;
inline constexpr unsigned kLevels = 6;

enum class Domain : uint8_t { kIsolines, kTriangles, kQuads };
enum class Spacing : uint8_t { kEqual, kFractionalOdd, kFractionalEven };

constexpr unsigned outer_levels(Domain domain) { return 2 + static_cast<unsigned>(domain); }
constexpr unsigned inner_levels(Domain domain) { return static_cast<unsigned>(domain); }
constexpr bool uses_level(Domain domain, unsigned level) {
  return level < kOuterLevels ? level < outer_levels(domain)
                              : level - kOuterLevels < inner_levels(domain);
}
// A level's place among those that the domain uses.
constexpr unsigned packed_level(Domain domain, unsigned level) {
  return level < kOuterLevels ? level : level - kOuterLevels + outer_levels(domain);
}

struct Tessellator {
  Domain domain = Domain::kTriangles;
  Spacing spacing = Spacing::kEqual;
  bool clockwise = false;  // With the domain's origin at the upper left.
  bool point_mode = false;

  unsigned corners() const { return point_mode ? 1 : domain == Domain::kIsolines ? 2 : 3; }
};

// One word of each vertex that transform feedback writes.
struct Capture {
  uint16_t word = 0;  // Of the stage's outputs, as its owner numbers them.
  uint8_t buffer = 0;
  uint16_t offset = 0;  // In bytes, from the start of the vertex.

  bool operator==(const Capture&) const = default;
};

}  // namespace lockstep::isa
