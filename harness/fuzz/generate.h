#pragma once

#include <cstdint>
#include <string>

namespace lockstep::harness::fuzz {

// A generated script's second line starts with this.
inline constexpr std::string_view kMadeByFuzz = "# Made by lockstep fuzz";

// An Amber script with a compute, vertex or fragment shader that ends, has no races and no
// undefined behaviour, and gives exact results. The script expects those that the generator itself
// worked out.
std::string generate_script(uint64_t seed);

}  // namespace lockstep::harness::fuzz
