#pragma once

#include <compare>
#include <cstdint>

namespace lockstep {

// An index into one kind of arena. Ids with different tags do not convert to each other.
template <class Tag>
struct Id {
  static constexpr uint32_t kNone = ~uint32_t{0};

  constexpr Id() = default;
  constexpr explicit Id(uint32_t index) : index(index) {}

  constexpr explicit operator bool() const { return index != kNone; }
  constexpr bool operator==(const Id&) const = default;
  constexpr std::strong_ordering operator<=>(const Id& other) const {
    return index <=> other.index;
  }

  uint32_t index = kNone;
};

}  // namespace lockstep
