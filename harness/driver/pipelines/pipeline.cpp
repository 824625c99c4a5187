// Shader modules and pipelines.
#include "harness/driver/pipelines/pipeline.h"

#include <chrono>
#include <cstring>

#include "harness/driver/api/device.h"
#include "harness/driver/commands/referee.h"
#include "harness/driver/pipelines/capabilities.h"
#include "harness/driver/watch/source.h"
#include "harness/events/log.h"

namespace lockstep::harness::driver {

// Compiling is cheaper than a lookup would be worth, so caches stay empty.
struct PipelineCache : Object {};

std::vector<protocol::SourceLine> PipelineStage::lines() const {
  std::vector<protocol::SourceLine> lines;
  for (const auto [offset, line] : compiled.lines) {
    if (!override) lines.push_back({offset, line});
  }
  return lines;
}

PipelineStage* Pipeline::find(isa::Stage stage) {
  const auto found = std::ranges::find(stages, stage, &PipelineStage::stage);
  return found != stages.end() ? &*found : nullptr;
}

const PipelineStage* Pipeline::merged_into(isa::Stage stage) const {
  for (const PipelineStage& first : merged) {
    const auto next = std::ranges::find_if(stages, [&](const PipelineStage& each) {
      return isa::rank(each.stage()) > isa::rank(first.stage());
    });
    if (next != stages.end() && next->stage() == stage) return &first;
  }
  return nullptr;
}

namespace {

using Clock = std::chrono::steady_clock;

VkResult CreateShaderModule(VkDevice, const VkShaderModuleCreateInfo* info, Allocator,
                            VkShaderModule* module) {
  return publish(ShaderModule{{}, copy_code(*info)}, module);
}

VkResult CreatePipelineCache(VkDevice, const VkPipelineCacheCreateInfo*, Allocator,
                             VkPipelineCache* cache) {
  return publish(PipelineCache{}, cache);
}

VkResult GetPipelineCacheData(VkDevice device, VkPipelineCache, size_t* size, void* data) {
  const VkPhysicalDeviceProperties properties = properties_of(from(device)->physical);
  VkPipelineCacheHeaderVersionOne header{sizeof header, VK_PIPELINE_CACHE_HEADER_VERSION_ONE,
                                         properties.vendorID, properties.deviceID};
  std::ranges::copy(properties.pipelineCacheUUID, header.pipelineCacheUUID);
  const bool fits = data == nullptr || *size >= sizeof header;
  *size = fits ? sizeof header : 0;
  if (data != nullptr) std::memcpy(data, &header, *size);
  return fits ? VK_SUCCESS : VK_INCOMPLETE;
}

void report_compiled(Device& device, const Pipeline& pipeline, const PipelineStage& stage,
                     bool with_estimates) {
  const std::vector<protocol::Statistic> statistics =
      statistics_of(pipeline.target, stage, with_estimates);
  const std::vector<protocol::SourceLine> lines = stage.lines();
  device.report({.kind = protocol::EventKind::kCompiled,
                 .pipeline_tag = pipeline.tag,
                 .stage = to_stage_bit(stage.stage()),
                 .statistic_count = static_cast<uint32_t>(statistics.size()),
                 .statistics = statistics.data(),
                 .code = protocol::Array<uint8_t>::of(stage.code()),
                 .lines = protocol::Array<protocol::SourceLine>::of(lines)});
}

void compile(Device& device, const Description& description,
             const protocol::PipelineOptions& options, Pipeline& pipeline) {
  const compiler::Pipeline& source = description.source;
  compiler::Options compile_options = device.compile_options;
  apply(options.compile, compile_options);
  if (device.referee.enabled) {
    pipeline.referee = make_referee(device, source, pipeline.graphics);
    return;
  }
  for (auto& compiled : compiler::compile(pipeline.target, source, compile_options).value()) {
    check_float_controls(device.physical.traits, compiled.info.float_controls);
    (compiled.code.empty() ? pipeline.merged : pipeline.stages).push_back({std::move(compiled)});
  }
  pipeline.referee = make_referee(device, source, pipeline.graphics);
  pipeline.layout = source.layout;
  for (const protocol::CodeOverride& change :
       std::span(options.overrides, options.override_count)) {
    PipelineStage* stage = pipeline.find(to_stage(change.stage));
    if (stage != nullptr) stage->override.emplace(change.code, change.code + change.code_bytes);
  }
  if (device.link) pipeline.source = std::make_shared<watch::Source>(description);
  if (device.callback == nullptr) return;
  for (const PipelineStage& stage : pipeline.stages) {
    report_compiled(device, pipeline, stage, device.estimates || options.compile.estimates);
  }
}

// The description is kept only by a library, and where a draw may need other code.
void build(Device& device, Description description, VkPipelineCreateFlags flags,
           const protocol::PipelineOptions& options, Pipeline& pipeline) {
  const bool is_library = (flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0;
  compiler::Pipeline& source = description.source;
  source.state.robust_buffers = device.enabled.contains("robustBufferAccess");
  source.state.exact_bounds = device.enabled.contains("robustBufferAccess2");
  source.state.null_descriptors = device.enabled.contains("nullDescriptor");
  for (const compiler::StageSource& stage : source.stages) {
    if (is_library || device.referee.enabled) break;
    events::log_module(stage.spirv);
    check_capabilities(device, stage);
  }
  if (!is_library) compile(device, description, options, pipeline);
  if (is_library || pipeline.graphics.has_variants()) pipeline.description = std::move(description);
}

void give_feedback(const void* chain, Clock::duration time) {
  const auto* info = find_in_chain<VkPipelineCreationFeedbackCreateInfo>(
      chain, VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
  if (info == nullptr) return;
  *info->pPipelineCreationFeedback = {
      VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT,
      static_cast<uint64_t>(std::chrono::nanoseconds(time).count())};
  std::fill_n(info->pPipelineStageCreationFeedbacks, info->pipelineStageCreationFeedbackCount,
              VkPipelineCreationFeedback{});
}

template <class Info>
VkResult create_pipeline(Device& device, const Info& info, VkPipeline* handle) {
  if (info.flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT) {
    return VK_PIPELINE_COMPILE_REQUIRED;
  }
  const Clock::time_point start = Clock::now();
  const auto* chained =
      find_in_chain<protocol::PipelineOptions>(info.pNext, protocol::kPipelineOptionsType);
  const protocol::PipelineOptions options =
      chained != nullptr ? *chained : protocol::PipelineOptions();
  Pipeline pipeline{.target = device.physical.target, .tag = options.tag};
  try {
    build(device, describe(info, pipeline.graphics), info.flags, options, pipeline);
  } catch (const Error& error) {
    const bool lacking = error.kind() == Error::Kind::kUnsupported;
    device.report(
        {.kind = lacking ? protocol::EventKind::kUnsupported : protocol::EventKind::kCompileError,
         .is_error = true,
         .message = error.what(),
         .pipeline_tag = options.tag});
    return lacking ? VK_ERROR_FEATURE_NOT_PRESENT : VK_ERROR_UNKNOWN;
  }
  give_feedback(info.pNext, Clock::now() - start);
  return publish(std::move(pipeline), handle);
}

template <class Info>
VkResult create_pipelines(VkDevice device, VkPipelineCache, uint32_t count, const Info* infos,
                          Allocator, VkPipeline* handles) {
  std::fill_n(handles, count, VK_NULL_HANDLE);
  VkResult worst = VK_SUCCESS;
  for (uint32_t i = 0; i < count; ++i) {
    const VkResult result = create_pipeline(*from(device), infos[i], &handles[i]);
    if (result == VK_SUCCESS) continue;
    if (worst >= VK_SUCCESS) worst = result;
    if (infos[i].flags & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT) break;
  }
  return worst;
}

}  // namespace

Pipeline& variant_of(Pipeline& pipeline, Device& device, const GraphicsState& current) {
  if (!pipeline.graphics.has_variants()) return pipeline;
  compiler::PipelineState state = pipeline.description.source.state;
  pipeline.graphics.describe(current, state);
  if (state == pipeline.description.source.state) return pipeline;
  for (const auto& [known, variant] : pipeline.variants) {
    if (known == state) return *variant;
  }
  auto variant = std::make_unique<Pipeline>(
      Pipeline{.target = pipeline.target, .tag = pipeline.tag, .graphics = pipeline.graphics});
  variant->debug_name = pipeline.debug_name;
  Description description = pipeline.description;
  description.source.state = state;
  compile(device, description, {}, *variant);
  return *pipeline.variants.emplace_back(state, std::move(variant)).second;
}

EntryPoints pipeline_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(CreateShaderModule),
      LOCKSTEP_ENTRY_AS(DestroyShaderModule, destroy),
      LOCKSTEP_ENTRY(CreatePipelineCache),
      LOCKSTEP_ENTRY_AS(DestroyPipelineCache, destroy),
      LOCKSTEP_ENTRY(GetPipelineCacheData),
      LOCKSTEP_NO_EFFECT(MergePipelineCaches),
      LOCKSTEP_ENTRY_AS(CreateComputePipelines, create_pipelines),
      LOCKSTEP_ENTRY_AS(CreateGraphicsPipelines, create_pipelines),
      LOCKSTEP_ENTRY_AS(DestroyPipeline, destroy),
  };
  return table;
}

}  // namespace lockstep::harness::driver
