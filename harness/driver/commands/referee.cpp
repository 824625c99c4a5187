#include "harness/driver/commands/referee.h"

#include <algorithm>

#include "harness/driver/api/device.h"
#include "harness/driver/pipelines/pipeline.h"

namespace lockstep::harness::driver {
namespace {

constexpr char kUncheckedRule[] = "shader.unchecked";

void report_unchecked(Device& device, const Pipeline* pipeline, std::string_view cause) {
  const std::string message = fmt::format(
      "{}: the shader was not checked for undefined behaviour: {}", kUncheckedRule, cause);
  if (std::ranges::count(device.run_options.allowed_rules, kUncheckedRule) != 0) return;
  device.report({.kind = protocol::EventKind::kFault,
                 .rule = kUncheckedRule,
                 .message = message.c_str(),
                 .pipeline_tag = pipeline != nullptr ? pipeline->tag : 0});
}

class BoundState final : public referee::Environment, public emu::Observer {
 public:
  BoundState(const Execution& run, const BindPoint& point) : device_(run.device), point_(point) {
    push_constants = run.push_constants;
  }

  emu::Device emulator() { return {device_.addresses.memory(), *this, device_.run_options}; }

  uint32_t descriptor_count(uint32_t set, uint32_t binding) const override {
    return point_.descriptor_count(set, binding);
  }
  referee::Descriptor descriptor(uint32_t set, uint32_t binding, uint32_t element) const override {
    return point_.descriptor(set, binding, element);
  }

  std::optional<isa::BufferView> buffer_at(isa::GpuAddress address) const override {
    return device_.addressed_buffers.find(address);
  }

  void report(const referee::Remark& remark) override {
    const Pipeline* pipeline = point_.pipeline;
    const bool replaces_chip = device_.referee.enabled;
    if (!replaces_chip && !remark.message.starts_with(remark.rule))
      return report_unchecked(device_, pipeline, "the referee " + remark.message);
    if (!replaces_chip && std::ranges::count(device_.run_options.allowed_rules, remark.rule) != 0)
      return;
    const protocol::Statistic figures[] = {{"instructions", remark.instructions},
                                           {"certain", remark.is_certain}};
    protocol::Event event{
        .kind = replaces_chip ? protocol::EventKind::kRemark : protocol::EventKind::kFault,
        .is_error = remark.is_error,
        .rule = remark.rule.c_str(),
        .message = remark.message.c_str(),
        .pipeline = to_handle(point_.pipeline),
        .pipeline_tag = pipeline->tag,
        .stage = to_stage_bit(remark.stage),
        .source_line = remark.line,
        .statistic_count = std::size(figures),
        .statistics = figures};
    if (remark.invocation) std::ranges::copy(remark.invocation->id, event.invocation);
    device_.report(event);
  }

  // The referee keeps its findings from the emulator's observer.
  void on_finding(const emu::Finding&) override {}

 private:
  Device& device_;
  const BindPoint& point_;
};

bool has_replaced_chip(const Device& device, emu::Outcome outcome) {
  if (device.referee.enabled && outcome == emu::Outcome::kLost) throw Failure{VK_ERROR_DEVICE_LOST};
  return device.referee.enabled;
}

}  // namespace

std::shared_ptr<referee::Pipeline> make_referee(Device& device, const compiler::Pipeline& source,
                                                const FixedFunctions& graphics) {
  if (!device.uses_referee()) return nullptr;
  const compiler::PipelineState& state = source.state;
  const bool is_required = state.required_subgroup_size != 0;
  referee::Setting setting{.options = device.referee,
                           .checks = device.sanitizes,
                           .is_dry_run = !device.referee.enabled,
                           .subgroup_size = is_required ? state.required_subgroup_size
                                                        : device.physical.traits.subgroup_size,
                           .subgroup_size_is_required = is_required,
                           .robust_buffers = state.robust_buffers,
                           .colors = state.colors,
                           .samples = state.samples,
                           .sample_shading = state.sample_shading,
                           .may_draw_points = state.may_draw_points};
  std::ranges::transform(state.attributes, setting.attributes.begin(),
                         &compiler::VertexAttribute::format);
  const bool has_dynamic_masks = graphics.is_dynamic(VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT);
  for (size_t i = 0; i < setting.write_masks.size(); ++i)
    setting.write_masks[i] = has_dynamic_masks ? 0xf : graphics.state.color_masks.at(i);
  std::vector<referee::Source> sources;
  for (const compiler::StageSource& stage : source.stages) {
    sources.push_back({stage.stage, {stage.spirv.begin(), stage.spirv.end()}, stage.entry_point});
    for (const auto [id, value] : stage.specializations) sources.back().specializations[id] = value;
  }
  auto made = attempt([&] { return std::make_shared<referee::Pipeline>(sources, setting); });
  if (made || device.referee.enabled) return made.value();
  report_unchecked(device, nullptr, made.error().what());
  return nullptr;
}

bool referee_dispatch(const Execution& run, const emu::Grid& grid) {
  const Pipeline* pipeline = run.compute.pipeline;
  if (pipeline == nullptr || !pipeline->referee) return false;
  BoundState state(run, run.compute);
  return has_replaced_chip(run.device, pipeline->referee->dispatch(state.emulator(), state, grid));
}

bool referee_draw(Execution& run, const emu::raster::Draw& draw, uint32_t draw_index) {
  const Pipeline* pipeline = run.graphics.pipeline;
  if (pipeline == nullptr || !pipeline->referee) return false;
  BoundState state(run, run.graphics);
  state.draw_index = draw_index;
  return has_replaced_chip(run.device,
                           pipeline->referee->draw(state.emulator(), state, draw).outcome);
}

}  // namespace lockstep::harness::driver
