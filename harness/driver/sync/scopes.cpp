#include "harness/driver/sync/scopes.h"

#include <span>

namespace lockstep::harness::driver::sync {
namespace {

constexpr Stages kTop = VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT;
constexpr Stages kBottom = VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT;
constexpr Stages kVertexInput =
    VK_PIPELINE_STAGE_2_INDEX_INPUT_BIT | VK_PIPELINE_STAGE_2_VERTEX_ATTRIBUTE_INPUT_BIT;
constexpr Stages kBeforeRasterization = VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT |
                                        VK_PIPELINE_STAGE_2_TESSELLATION_CONTROL_SHADER_BIT |
                                        VK_PIPELINE_STAGE_2_TESSELLATION_EVALUATION_SHADER_BIT |
                                        VK_PIPELINE_STAGE_2_GEOMETRY_SHADER_BIT;
constexpr Stages kTransfers = VK_PIPELINE_STAGE_2_COPY_BIT | VK_PIPELINE_STAGE_2_BLIT_BIT |
                              VK_PIPELINE_STAGE_2_RESOLVE_BIT | VK_PIPELINE_STAGE_2_CLEAR_BIT;

// Each pipeline's stages, in their logical order, between the top and the bottom.
constexpr Stages kGraphicsOrder[] = {VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT,
                                     VK_PIPELINE_STAGE_2_INDEX_INPUT_BIT,
                                     VK_PIPELINE_STAGE_2_VERTEX_ATTRIBUTE_INPUT_BIT,
                                     VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT,
                                     VK_PIPELINE_STAGE_2_TESSELLATION_CONTROL_SHADER_BIT,
                                     VK_PIPELINE_STAGE_2_TESSELLATION_EVALUATION_SHADER_BIT,
                                     VK_PIPELINE_STAGE_2_GEOMETRY_SHADER_BIT,
                                     VK_PIPELINE_STAGE_2_TRANSFORM_FEEDBACK_BIT_EXT,
                                     VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT,
                                     VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT,
                                     VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT,
                                     VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT};
constexpr Stages kComputeOrder[] = {VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT,
                                    VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT};

constexpr Stages all_of(std::span<const Stages> order) {
  Stages all = 0;
  for (const Stages stage : order) all |= stage;
  return all;
}

constexpr Stages kAll =
    kTop | kBottom | all_of(kGraphicsOrder) | all_of(kComputeOrder) | kTransfers;

constexpr Accesses kWrites =
    VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT | VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT |
    VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT | VK_ACCESS_2_TRANSFER_WRITE_BIT |
    VK_ACCESS_2_TRANSFORM_FEEDBACK_WRITE_BIT_EXT |
    VK_ACCESS_2_TRANSFORM_FEEDBACK_COUNTER_WRITE_BIT_EXT;
constexpr Accesses kShaderReads =
    VK_ACCESS_2_SHADER_SAMPLED_READ_BIT | VK_ACCESS_2_SHADER_STORAGE_READ_BIT;

struct Name {
  uint64_t bits;
  const char* text;
};

constexpr Name kStageNames[] = {
    {VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT, "DRAW_INDIRECT"},
    {kVertexInput, "VERTEX_INPUT"},
    {VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT, "VERTEX_SHADER"},
    {VK_PIPELINE_STAGE_2_TESSELLATION_CONTROL_SHADER_BIT, "TESSELLATION_CONTROL_SHADER"},
    {VK_PIPELINE_STAGE_2_TESSELLATION_EVALUATION_SHADER_BIT, "TESSELLATION_EVALUATION_SHADER"},
    {VK_PIPELINE_STAGE_2_GEOMETRY_SHADER_BIT, "GEOMETRY_SHADER"},
    {VK_PIPELINE_STAGE_2_TRANSFORM_FEEDBACK_BIT_EXT, "TRANSFORM_FEEDBACK"},
    {VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT, "EARLY_FRAGMENT_TESTS | LATE_FRAGMENT_TESTS"},
    {VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT, "FRAGMENT_SHADER"},
    {VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT, "COLOR_ATTACHMENT_OUTPUT"},
    {VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT, "COMPUTE_SHADER"},
    {kTransfers, "TRANSFER"}};

constexpr Name kAccessNames[] = {
    {VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT, "INDIRECT_COMMAND_READ"},
    {VK_ACCESS_2_INDEX_READ_BIT, "INDEX_READ"},
    {VK_ACCESS_2_VERTEX_ATTRIBUTE_READ_BIT, "VERTEX_ATTRIBUTE_READ"},
    {VK_ACCESS_2_COLOR_ATTACHMENT_READ_BIT, "COLOR_ATTACHMENT_READ"},
    {VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT, "COLOR_ATTACHMENT_WRITE"},
    {VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_READ_BIT, "DEPTH_STENCIL_ATTACHMENT_READ"},
    {VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT, "DEPTH_STENCIL_ATTACHMENT_WRITE"},
    {kShaderReads, "SHADER_READ"},
    {VK_ACCESS_2_UNIFORM_READ_BIT, "UNIFORM_READ"},
    {VK_ACCESS_2_INPUT_ATTACHMENT_READ_BIT, "INPUT_ATTACHMENT_READ"},
    {VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT, "SHADER_WRITE"},
    {VK_ACCESS_2_TRANSFORM_FEEDBACK_WRITE_BIT_EXT, "TRANSFORM_FEEDBACK_WRITE"},
    {VK_ACCESS_2_TRANSFORM_FEEDBACK_COUNTER_READ_BIT_EXT, "TRANSFORM_FEEDBACK_COUNTER_READ"},
    {VK_ACCESS_2_TRANSFORM_FEEDBACK_COUNTER_WRITE_BIT_EXT, "TRANSFORM_FEEDBACK_COUNTER_WRITE"},
    {VK_ACCESS_2_TRANSFER_READ_BIT, "TRANSFER_READ"},
    {VK_ACCESS_2_TRANSFER_WRITE_BIT, "TRANSFER_WRITE"}};

// The first that fits. Where a use may be one of several, that is the likeliest.
std::string name_in(std::span<const Name> names, uint64_t bits) {
  for (const Name& name : names) {
    if ((bits & name.bits) != 0) return name.text;
  }
  return "NONE";
}

}  // namespace

Scope expanded(Scope scope) {
  const auto stands_for = [](uint64_t& bits, uint64_t shorthand, uint64_t meaning) {
    if ((bits & shorthand) != 0) bits |= meaning;
  };
  stands_for(scope.stages, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, kAll);
  stands_for(scope.stages, VK_PIPELINE_STAGE_2_ALL_GRAPHICS_BIT, all_of(kGraphicsOrder));
  stands_for(scope.stages, VK_PIPELINE_STAGE_2_VERTEX_INPUT_BIT, kVertexInput);
  stands_for(scope.stages, VK_PIPELINE_STAGE_2_PRE_RASTERIZATION_SHADERS_BIT, kBeforeRasterization);
  stands_for(scope.stages, VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT, kTransfers);
  stands_for(scope.accesses, VK_ACCESS_2_MEMORY_READ_BIT,
             ~(kWrites | VK_ACCESS_2_SHADER_WRITE_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT));
  stands_for(scope.accesses, VK_ACCESS_2_MEMORY_WRITE_BIT, kWrites);
  stands_for(scope.accesses, VK_ACCESS_2_SHADER_READ_BIT, kShaderReads);
  stands_for(scope.accesses, VK_ACCESS_2_SHADER_WRITE_BIT, VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT);
  return scope;
}

Stages with_earlier(Stages stages) {
  if ((stages & kBottom) != 0) return kAll;
  Stages all = stages;
  for (const std::span<const Stages> order :
       {std::span<const Stages>(kGraphicsOrder), {kComputeOrder}}) {
    for (size_t i = 0; i < order.size(); ++i) {
      if ((stages & order[i]) != 0) all |= all_of(order.first(i));
    }
  }
  return (all & kAll) != 0 ? all | kTop : 0;
}

Stages with_later(Stages stages) {
  if ((stages & kTop) != 0) return kAll;
  Stages all = stages;
  for (const std::span<const Stages> order :
       {std::span<const Stages>(kGraphicsOrder), {kComputeOrder}}) {
    for (size_t i = 0; i < order.size(); ++i) {
      if ((stages & order[i]) != 0) all |= all_of(order.subspan(i));
    }
  }
  return all | kBottom;
}

std::string stage_names(Stages stages) { return name_in(kStageNames, stages); }
std::string access_names(Accesses accesses) { return name_in(kAccessNames, accesses); }

}  // namespace lockstep::harness::driver::sync
