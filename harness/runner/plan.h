// How each of a test's resources is to be compared between devices, worked out from its shaders.
#pragma once

#include "compiler/frontend/reflect.h"
#include "harness/script/test.h"

namespace lockstep::harness::runner {

// Causes of variance in the fixed pipeline, beside compiler::frontend::Variance.
enum RasterVariance : uint32_t {
  kEdges = 1U << 16,      // Devices snap and clip vertices with different precision.
  kLines = 1U << 17,      // Vulkan lets lines and points cover different pixels.
  kBlending = 1U << 18,   // Blending and resolving may round more than once.
  kDepthBias = 1U << 19,  // Each device chooses the unit of the constant factor.
};

// A block that a shader lays over a buffer.
struct BlockUse {
  compiler::frontend::BlockLayout layout;
  uint64_t offset = 0;
};

struct ResourcePlan {
  bool is_written = false;  // By a shader, a clear or a copy.
  bool is_image = false;
  uint32_t variance = 0;
  uint8_t undefined_channels = 0;  // A draw stores to these, and its shader gives them no value.
  std::vector<BlockUse> blocks;
  std::optional<script::Tolerance> tolerance;  // The user's, in place of the one from `variance`.
  std::string exemption;                       // If not empty, why the resource is not comparable.
};

using ComparisonPlan = std::vector<ResourcePlan>;  // By resource.

ComparisonPlan plan_comparison(const script::Test& test);

}  // namespace lockstep::harness::runner
