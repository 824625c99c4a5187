#pragma once

#include <cstdint>
#include <string>

namespace lockstep::harness::fuzz {

// An Amber script with a compute or fragment shader that ends, has no races and no undefined
// behaviour, and gives exact results. The script expects those that the generator itself worked
// out.
std::string generate_script(uint64_t seed);

}  // namespace lockstep::harness::fuzz
