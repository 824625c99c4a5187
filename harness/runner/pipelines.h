// A test's pipelines on a device, each with its descriptors and render pass, made on first use.
#pragma once

#include "harness/protocol/stages.h"
#include "harness/runner/execute.h"
#include "harness/runner/storage.h"

namespace lockstep::harness::runner {

using protocol::from_vulkan;
using protocol::to_vulkan;

uint32_t push_constant_bytes_of(const script::Test& test);
VkViewport viewport_of(const script::Pipeline& pipeline);

struct Descriptors {
  VkPipelineLayout layout = VK_NULL_HANDLE;
  std::vector<VkDescriptorSet> sets;
  std::vector<uint32_t> dynamic_offsets;
  uint32_t push_constant_bytes = 0;
};

Descriptors create_descriptors(Session& session, Storage& storage, const script::Test& test,
                               const script::Pipeline& pipeline, uint32_t push_constant_bytes);

struct RenderTarget {
  VkRenderPass render_pass = VK_NULL_HANDLE;
  VkFramebuffer framebuffer = VK_NULL_HANDLE;
  uint32_t colour_locations = 0;
};

RenderTarget create_render_target(Session& session, Storage& storage, const script::Test& test,
                                  const script::Framebuffer& framebuffer);

struct BuiltPipeline {
  VkPipeline pipeline = VK_NULL_HANDLE;
  Descriptors descriptors;
  RenderTarget target;
};

class Pipelines {
 public:
  Pipelines(Session& session, Storage& storage, const script::Test& test,
            const ExecuteOptions& options);

  const BuiltPipeline& get(script::PipelineId id);

  // Under ExecuteOptions::keep_code, of the pipelines made so far.
  std::vector<Executable> take_executables() { return std::move(executables_); }

 private:
  struct StageInfo;

  void fill_stage(const script::ShaderStage& stage, StageInfo& info);
  uint32_t subgroup_size_of(const script::ShaderStage& stage) const;
  VkResult create_graphics(const script::Pipeline& pipeline, VkGraphicsPipelineCreateInfo info,
                           BuiltPipeline& built);
  void read_executables(script::PipelineId id, VkPipeline pipeline);

  Session& session_;
  Storage& storage_;
  const script::Test& test_;
  const ExecuteOptions& options_;
  uint32_t push_constant_bytes_;
  std::vector<VkShaderModule> modules_;
  std::vector<BuiltPipeline> built_;
  std::vector<Executable> executables_;
};

}  // namespace lockstep::harness::runner
