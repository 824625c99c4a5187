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
  kHelpers = 1U << 20,    // Triangles that meet may share a quad, or each fill it with helpers.
};

// A block that a shader lays over a buffer.
struct BlockUse {
  compiler::frontend::BlockLayout layout;
  uint64_t offset = 0;
};

// What a resource held after runs that differed only as Vulkan lets devices differ.
struct TrialResults {
  std::vector<script::Bytes> rounding;
  std::vector<script::Bytes> undefined;
  bool races = false;
  bool skips_barriers = false;
  // Values in which two trials differ and the others do not, as where a hash picks a few at random.
  uint64_t strays = 0;
};

struct ResourcePlan {
  bool is_written = false;  // By a shader, a clear or a copy.
  bool is_image = false;
  uint32_t variance = 0;
  uint8_t undefined_channels = 0;  // A draw stores to these, and its shader gives them no value.
  std::vector<BlockUse> blocks;
  std::optional<script::Tolerance> tolerance;  // The user's, in place of the one from `variance`.
  std::string exemption;                       // If not empty, why the resource is not comparable.
  TrialResults trials;                         // From run_trials.
};

using ComparisonPlan = std::vector<ResourcePlan>;  // By resource.

ComparisonPlan plan_comparison(const script::Test& test);

}  // namespace lockstep::harness::runner
