// Vulkan's standard sample locations.
#pragma once

#include <array>
#include <cstdint>

namespace lockstep::emu::raster {

// In sixteenths of a pixel from its corner.
struct SamplePosition {
  uint8_t x;
  uint8_t y;
};

inline constexpr SamplePosition kPixelCentre{8, 8};

// The pattern for n samples starts at n - 1.
// clang-format off
inline constexpr std::array<SamplePosition, 15> kSamplePositions{{
    kPixelCentre,
    {12, 12}, {4, 4},
    {6, 2}, {14, 6}, {2, 10}, {10, 14},
    {9, 5}, {7, 11}, {13, 9}, {5, 3}, {3, 13}, {1, 7}, {11, 15}, {15, 1},
}};
// clang-format on

inline SamplePosition sample_position(unsigned samples, unsigned sample) {
  return kSamplePositions[samples - 1 + sample];
}

}  // namespace lockstep::emu::raster
