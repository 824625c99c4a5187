#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace lockstep::harness::driver {

// For VK_PIPELINE_CREATE_VIEW_INDEX_FROM_DEVICE_INDEX_BIT. The module itself is changed, so that
// the compiler, the referee and captures all agree.
std::vector<uint32_t> with_device_index_as_view(std::span<const uint32_t> module);

}  // namespace lockstep::harness::driver
