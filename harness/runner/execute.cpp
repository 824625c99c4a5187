#include "harness/runner/execute.h"

#include <algorithm>
#include <cstring>

#include "harness/runner/expect.h"
#include "harness/runner/formatless.h"
#include "harness/runner/limits.h"
#include "harness/runner/listener.h"
#include "harness/runner/mesa/mesa.h"
#include "harness/runner/needs.h"
#include "harness/runner/pipelines.h"
#include "isa/isa.h"
#include "support/error.h"

namespace lockstep::harness::runner {
namespace {

using protocol::EventKind;
using script::ResourceId;
using Outcome = Execution::Outcome;

constexpr size_t kMaxPendingSteps = 256;
constexpr size_t kExpectationsShown = 5;

class Executor {
 public:
  Executor(const script::Test& test, Session& session, const ExecuteOptions& options,
           Listener& listener, Execution& execution)
      : test_(test),
        session_(session),
        vk_(session.vk),
        options_(options),
        listener_(listener),
        execution_(execution),
        storage_(session, test),
        pipelines_(session, storage_, test, options) {}

  void run() {
    const bool on_shim = session_.device.on_shim();
    if (on_shim && options_.watch) storage_.allow_address(options_.watch->resource);
    for (uint32_t i = 0; i < test_.pipelines.size(); ++i) pipelines_.get(script::PipelineId(i));
    (on_shim ? listener_.mesa_executables : execution_.executables) = pipelines_.take_executables();
    if (options_.compile_only && on_shim) launch_every_pipeline();
    if (options_.compile_only) return;
    listener_.set_probe(probe());
    run_commands(0, std::min(test_.commands.size(), options_.command_limit));
    session_.submit();
    if (options_.capture) capture();
  }

  void operator()(const script::Dispatch& dispatch) {
    VkCommandBuffer commands =
        bind(dispatch.pipeline, VK_PIPELINE_BIND_POINT_COMPUTE, push_constants_of(dispatch));
    const auto [x, y, z] = dispatch.groups;
    if (const auto& first = dispatch.first_group; std::ranges::max(first) != 0) {
      vk_.vkCmdDispatchBase(commands, first[0], first[1], first[2], x, y, z);
    } else {
      vk_.vkCmdDispatch(commands, x, y, z);
    }
    finish(dispatch.pipeline);
  }

  void operator()(const script::Draw& draw) {
    const script::Framebuffer& framebuffer = test_[draw.pipeline].framebuffer;
    for (const auto& colour : framebuffer.colours)
      storage_.use_image(colour.resource, Access::kWrite);
    for (const auto& resolve : framebuffer.resolves)
      storage_.use_image(resolve.resource, Access::kWrite);
    if (framebuffer.depth_stencil) storage_.use_image(framebuffer.depth_stencil, Access::kWrite);
    for (const auto& vertices : draw.vertex_buffers)
      storage_.use_buffer(vertices.resource, Access::kRead);
    if (draw.indices) storage_.use_buffer(draw.indices, Access::kRead);

    VkCommandBuffer commands =
        bind(draw.pipeline, VK_PIPELINE_BIND_POINT_GRAPHICS, push_constants_of(draw));
    const RenderTarget& target = pipelines_.get(draw.pipeline).target;
    const VkRenderPassBeginInfo pass{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                     .renderPass = target.render_pass,
                                     .framebuffer = target.framebuffer,
                                     .renderArea = {{}, {framebuffer.width, framebuffer.height}}};
    vk_.vkCmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    for (uint32_t i = 0; i < draw.vertex_buffers.size(); ++i) {
      VkBuffer buffer = storage_.buffer(draw.vertex_buffers[i].resource);
      vk_.vkCmdBindVertexBuffers(commands, i, 1, &buffer, &draw.vertex_buffers[i].offset);
    }
    if (draw.indices) {
      const uint32_t bytes = test_[draw.indices].type.stride;
      const VkIndexType type = bytes == 1   ? VK_INDEX_TYPE_UINT8_EXT
                               : bytes == 2 ? VK_INDEX_TYPE_UINT16
                                            : VK_INDEX_TYPE_UINT32;
      vk_.vkCmdBindIndexBuffer(commands, storage_.buffer(draw.indices), 0, type);
    }
    if (draw.draw_index != 0) {
      draw_after_empty_ones(commands, draw);
    } else if (draw.indices) {
      vk_.vkCmdDrawIndexed(commands, draw.count, draw.instance_count, 0,
                           static_cast<int32_t>(draw.first_vertex), draw.first_instance);
    } else {
      vk_.vkCmdDraw(commands, draw.count, draw.instance_count, draw.first_vertex,
                    draw.first_instance);
    }
    vk_.vkCmdEndRenderPass(commands);
    finish(draw.pipeline);
  }

  void operator()(const script::Clear& clear) {
    const auto prepare = [&](ResourceId id) {
      return storage_.use_image(id,
                                test_[id].shape.levels == 1 ? Access::kReplace : Access::kWrite);
    };
    for (const auto* attachments : {&clear.framebuffer.colours, &clear.framebuffer.resolves}) {
      for (const script::Attachment& attachment : *attachments) {
        VkImage image = prepare(attachment.resource);
        const VkImageSubresourceRange range{VK_IMAGE_ASPECT_COLOR_BIT, attachment.level, 1, 0, 1};
        vk_.vkCmdClearColorImage(session_.next_step(), image, VK_IMAGE_LAYOUT_GENERAL,
                                 &clear.colour, 1, &range);
      }
    }
    if (const ResourceId id = clear.framebuffer.depth_stencil) {
      VkImage image = prepare(id);
      const VkImageSubresourceRange range{script::find_format(test_[id].type.format)->aspects(), 0,
                                          1, 0, test_[id].shape.layers};
      vk_.vkCmdClearDepthStencilImage(session_.next_step(), image, VK_IMAGE_LAYOUT_GENERAL,
                                      &clear.depth_stencil, 1, &range);
    }
  }

  void operator()(const script::Write& write) {
    script::store_values(write.type, write.values,
                         &storage_.use_on_host(write.resource, Access::kWrite)[write.offset]);
  }

  void operator()(const script::WriteAddress& write) {
    const VkDeviceAddress address = storage_.address_of(write.pointee) + write.pointee_offset;
    std::memcpy(&storage_.use_on_host(write.resource, Access::kWrite)[write.offset], &address,
                sizeof(address));
  }

  void operator()(const script::Copy& copy) {
    const ByteView from = read(copy.from);
    std::copy(from.begin(), from.end(), storage_.use_on_host(copy.to, Access::kWrite).begin());
  }

  void operator()(const script::ExpectValues& expect) {
    note(expect.resource, check_expectation(test_, expect, read(expect.resource)));
  }
  void operator()(const script::ExpectColour& expect) {
    note(expect.resource, check_expectation(test_, expect, read(expect.resource)));
  }
  void operator()(const script::ExpectAlike& expect) {
    const ByteView first = read(expect.first);
    note(expect.first, check_expectation(test_, expect, first, read(expect.second)));
  }

  void operator()(const script::Repeat& repeat) {
    const size_t first = current_ + 1;
    for (uint32_t i = 0; i < repeat.count; ++i) run_commands(first, first + repeat.length);
    current_ = first + repeat.length - 1;
  }

 private:
  void run_commands(size_t first, size_t end) {
    for (current_ = first; current_ < end; ++current_) {
      std::visit(*this, test_.commands[current_].action);
      if (session_.pending_steps() >= kMaxPendingSteps) session_.submit();
    }
  }

  ByteView read(ResourceId id) { return storage_.use_on_host(id, Access::kRead); }

  script::Bytes push_constants_of(const auto& launch) {
    script::Bytes bytes = launch.push_constants;
    for (const script::PushedAddress& pushed : launch.pushed_addresses) {
      const VkDeviceAddress address = storage_.address_of(pushed.pointee) + pushed.pointee_offset;
      std::memcpy(&bytes[pushed.offset], &address, sizeof address);
    }
    return bytes;
  }

  // Only an indirect draw can have an index other than zero.
  void draw_after_empty_ones(VkCommandBuffer commands, const script::Draw& draw) {
    using Words = std::array<uint32_t, 5>;
    std::vector<Words> all(draw.draw_index + 1);
    all.back() =
        draw.indices
            ? Words{draw.count, draw.instance_count, 0, draw.first_vertex, draw.first_instance}
            : Words{draw.count, draw.instance_count, draw.first_vertex, draw.first_instance};
    VkBuffer buffer = storage_.indirect_buffer(
        {reinterpret_cast<const uint8_t*>(all.data()), all.size() * sizeof(Words)});
    (draw.indices ? vk_.vkCmdDrawIndexedIndirect : vk_.vkCmdDrawIndirect)(
        commands, buffer, 0, all.size(), sizeof(Words));
  }

  // Starts a step that has the pipeline, its descriptors and its push constants bound.
  VkCommandBuffer bind(script::PipelineId id, VkPipelineBindPoint point,
                       script::Bytes push_constants) {
    for (const script::Binding& binding : test_[id].bindings) {
      const Access access = binding.is_writable() ? Access::kWrite : Access::kRead;
      for (const script::Descriptor& descriptor : binding.descriptors) {
        if (!descriptor.resource) continue;
        if (binding.is_image()) storage_.use_image(descriptor.resource, access);
        if (!binding.is_image()) storage_.use_buffer(descriptor.resource, access);
      }
    }
    if (session_.device.on_shim()) session_.submit();
    const BuiltPipeline& built = pipelines_.get(id);
    const Descriptors& descriptors = built.descriptors;
    VkCommandBuffer commands = session_.next_step();
    vk_.vkCmdBindPipeline(commands, point, built.pipeline);
    if (!descriptors.sets.empty()) {
      vk_.vkCmdBindDescriptorSets(commands, point, descriptors.layout, 0, descriptors.sets.size(),
                                  descriptors.sets.data(), descriptors.dynamic_offsets.size(),
                                  descriptors.dynamic_offsets.data());
    }
    push_constants.resize(descriptors.push_constant_bytes);
    vk_.vkCmdPushConstants(commands, descriptors.layout, VK_SHADER_STAGE_ALL, 0,
                           push_constants.size(), push_constants.data());
    return commands;
  }

  // On the shim, a dispatch or draw is submitted alone, so that its events can be told apart.
  void finish(script::PipelineId id) {
    if (!session_.device.on_shim()) return;
    listener_.submitted = id;
    set_shim_controls(controls_for(test_[id]));
    session_.submit();
    set_shim_controls({});
    listener_.submitted = {};
  }

  shim::Controls controls_for(const script::Pipeline& pipeline) const {
    shim::Controls controls{.runs = !options_.compile_only, .watched_address = watched_address_};
    if (!options_.watch) return controls;
    const auto [id, offset] = *options_.watch;
    for (const script::Attachment& colour : pipeline.framebuffer.colours) {
      if (colour.resource != id || colour.level != 0) continue;
      controls.watched_target = static_cast<int32_t>(colour.location);
      controls.watched_x = offset / test_[id].type.stride % test_[id].shape.width;
      controls.watched_y = offset / test_[id].type.stride / test_[id].shape.width;
    }
    return controls;
  }

  // The shim sees code only at a launch.
  void launch_every_pipeline() {
    constexpr uint32_t kEnoughForAnyPrimitive = 32;
    for (script::PipelineId id(0); id.index < test_.pipelines.size(); ++id.index) {
      if (test_[id].is_compute()) {
        (*this)(script::Dispatch{.pipeline = id});
      } else {
        (*this)(script::Draw{.pipeline = id, .count = kEnoughForAnyPrimitive});
      }
    }
  }

  void note(ResourceId resource, const std::optional<Unmet>& unmet) {
    ++execution_.expectations;
    if (!unmet) return;
    if (execution_.failed_expectations++ == 0) {
      execution_.first_wrong = {resource, unmet->offset};
      execution_.first_wrong_command = current_;
    }
    if (execution_.expectation_messages.size() == kExpectationsShown) return;
    execution_.expectation_messages.push_back(
        fmt::format("{}:{}: {}", test_.path, test_.commands[current_].line, unmet->message));
  }

  protocol::Probe probe() {
    protocol::Probe probe;
    if (options_.trace_stage) probe.trace_stage = to_vulkan(*options_.trace_stage);
    std::ranges::copy(options_.trace_invocation, probe.trace_invocation);
    if (!options_.watch) return probe;
    const auto [id, offset] = *options_.watch;
    if (!storage_.is_used_as_image(id)) {
      probe.watch_buffer = storage_.buffer(id);
      probe.watch_offset = offset;
      if (session_.device.on_shim()) watched_address_ = storage_.address_of(id) + offset;
      return probe;
    }
    const script::ImageShape& shape = test_[id].shape;
    const uint64_t texel = offset / test_[id].type.stride;
    if (texel >= shape.texels(0)) return probe;
    probe.watch_image = storage_.image(id);
    probe.watch_texel = {static_cast<int32_t>(texel % shape.width),
                         static_cast<int32_t>(texel / shape.width % shape.height),
                         static_cast<int32_t>(texel / shape.width / shape.height)};
    return probe;
  }

  void capture() {
    execution_.contents.resize(test_.resources.size());
    for (ResourceId id(0); id.index < test_.resources.size(); ++id.index) {
      if (!storage_.may_be_written(id) || !storage_.is_readable(id)) continue;
      const ByteView bytes = read(id);
      execution_.contents[id.index].assign(bytes.begin(), bytes.end());
    }
  }

  const script::Test& test_;
  Session& session_;
  const VolkDeviceTable& vk_;
  const ExecuteOptions& options_;
  Listener& listener_;
  Execution& execution_;
  Storage storage_;
  Pipelines pipelines_;
  uint64_t watched_address_ = 0;  // For the shim.
  size_t current_ = 0;            // The index of the command that is running.
};

void disassemble_launched(std::vector<Executable>& launched, const Device& device) {
  const isa::Target target =
      isa::find_target(device.properties().vendorID, device.properties().deviceID).value();
  for (Executable& executable : launched) {
    Result<isa::Listing> listing = isa::disassemble(target, executable.code);
    executable.assembly = listing ? isa::to_text(listing.value()) : listing.error().what();
  }
}

// What the driver said is more telling than the VkResult that followed it.
void blame_findings(const script::Test& test, Execution& execution) {
  for (const Finding& finding : execution.findings) {
    const bool is_refusal = finding.kind == EventKind::kUnsupported;
    if (!is_refusal && !finding.is_error && finding.kind != EventKind::kCompileError) continue;
    execution.outcome = is_refusal ? Outcome::kUnsupported : Outcome::kFailed;
    execution.problem = is_refusal ? finding.message : describe(finding, test);
    return;
  }
}

}  // namespace

Execution execute(const script::Test& test, Device& device, const ExecuteOptions& options) {
  Execution execution;
  bool is_lost = false;
  try {
    script::Requirements needs = requirements_of(test);
    excuse_formatless_reads(test, device, needs);
    // An invented index must not crash a driver. Lockstep's own devices report it instead.
    if (test.has_invented_inputs && !device.is_lockstep() && !device.on_shim())
      needs.features.emplace_back("robustBufferAccess");
    if (const auto missing = device.lacks(needs)) unsupported("the device lacks {}", *missing);
    check_limits(test, device);
    const Context& context = device.context_for(needs);
    Listener listener(context, options, execution);
    Session session(device, context);
    try {
      Executor(test, session, options, listener, execution).run();
    } catch (const Error&) {
      is_lost = session.is_lost();
      throw;
    }
    execution.busy_seconds = session.busy_seconds();
  } catch (const Error& error) {
    execution.outcome = is_lost                                     ? Outcome::kLost
                        : error.kind() == Error::Kind::kUnsupported ? Outcome::kUnsupported
                                                                    : Outcome::kFailed;
    execution.problem = error.what();
  }
  if (is_lost) device.forget_contexts();
  if (device.on_shim()) disassemble_launched(execution.executables, device);
  blame_findings(test, execution);
  return execution;
}

}  // namespace lockstep::harness::runner
