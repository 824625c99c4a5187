#include "harness/driver/watch/launch.h"

#include "harness/driver/api/device.h"
#include "harness/driver/pipelines/pipeline.h"
#include "harness/script/captures/validate.h"
#include "support/file.h"

namespace lockstep::harness::driver::watch {
namespace {

Ranges addressed_buffers(const Device& device) {
  Ranges ranges;
  for (const isa::BufferView& view : device.addressed_buffers.all())
    ranges.push_back(range_of(view));
  return ranges;
}

// A layout may have more than its shaders use, and than another device offers.
uint32_t push_constant_bytes(const Pipeline& pipeline) {
  constexpr uint32_t kOnEveryDevice = 128;
  const uint32_t bytes = std::min(pipeline.layout.push_constant_bytes, kMaxPushConstantBytes);
  bool uses_more = false;
  for (Source::Stage& stage : pipeline.source->stages) {
    stage.reflect().push_constants.for_each_scalar(
        bytes, [&](uint64_t offset, auto /*type*/) { uses_more |= offset >= kOnEveryDevice; });
  }
  return uses_more ? bytes : std::min(bytes, kOnEveryDevice);
}

}  // namespace

Launch::Launch(const Execution& run, const std::variant<emu::Grid, DrawCall>& call)
    : run_(run),
      call_(call),
      point_(call.index() == 0 ? run.compute : run.graphics),
      link_(point_.pipeline != nullptr && point_.pipeline->source ? run.device.link.get()
                                                                  : nullptr),
      memory_(run.device.addresses.memory()) {
  if (link_ == nullptr) return;
  const Source& source = *point_.pipeline->source;
  is_first_ = !source.key;
  if (is_first_)
    link_->send(introduce(*point_.pipeline, link_->labels.empty() ? "" : link_->labels.back(),
                          link_->terms.counts_cycles));
  if (link_->terms.may_capture) order_ = link_->ask({*source.key, link_->frame});
  if (order_.path.empty()) return;
  try {
    prepare_capture();
  } catch (const Error& error) {
    obstacle_ = error.what();
    bindings_.reset();
  }
}

bool Launch::uses_addresses() const {
  return std::ranges::any_of(point_.pipeline->source->stages,
                             [](const Source::Stage& stage) { return stage.facts.uses_addresses; });
}

void Launch::prepare_capture() {
  bindings_.emplace(point_, memory_);
  const bool draws = std::holds_alternative<DrawCall>(call_);
  if (draws && run_.captures) unsupported("it writes transform feedback");
  if (draws) save_attachments(run_, memory_);
  for (Source::Stage& stage : point_.pipeline->source->stages) {
    if (stage.facts.chooses_viewport && run_.state.viewport_count > 1)
      unsupported("it draws to several viewports");
    if (!stage.reflect().device_address.written) continue;
    for (const Range range : addressed_buffers(run_.device)) memory_.save(range);
  }
}

emu::Device Launch::listening(emu::Device emulator) {
  return bindings_ ? memory_.listening(std::move(emulator)) : emulator;
}

void Launch::write_capture(events::LaunchEnded& ended) {
  memory_.settle();
  const Pipeline& pipeline = *point_.pipeline;
  script::DataFolder data(order_.path);
  script::Capture capture{.origin = order_.origin, .pipeline = {.name = order_.name}};
  for (const char* feature :
       {"robustBufferAccess", "robustBufferAccess2", "robustImageAccess", "robustImageAccess2"}) {
    if (run_.device.enabled.contains(feature)) capture.features.emplace_back(feature);
  }
  bool asks_draw_index = false;
  for (const Source::Stage& stage : pipeline.source->stages) {
    const std::vector<uint32_t> words =
        run_.state.domain_origin == VK_TESSELLATION_DOMAIN_ORIGIN_LOWER_LEFT
            ? with_reversed_winding(stage.spirv)
            : stage.spirv;
    const auto* first = reinterpret_cast<const uint8_t*>(words.data());
    capture.stages.push_back({stage.stage, data.put({first, words.size() * 4})});
    asks_draw_index |= stage.facts.asks_draw_index;
  }

  Resources resources(memory_, data, capture);
  if (auto* draw = std::get_if<DrawCall>(&call_)) {
    if (!asks_draw_index) draw->index = 0;
    add_draw(run_, *draw, memory_, capture, resources);
  } else {
    const emu::Grid& grid = std::get<emu::Grid>(call_);
    capture.launch = script::Dispatch{.groups = grid.count, .first_group = grid.base};
  }
  bindings_->add_to(capture, resources);
  const std::span push_constants(reinterpret_cast<const uint8_t*>(run_.push_constants.data()),
                                 push_constant_bytes(pipeline));
  if (uses_addresses()) resources.follow_addresses(addressed_buffers(run_.device), push_constants);
  resources.place_buffers();
  std::visit(
      [&](auto& launch) {
        launch.push_constants.assign(push_constants.begin(), push_constants.end());
        launch.pushed_addresses = resources.pushed_addresses(push_constants);
      },
      capture.launch);
  script::validate(capture);
  const std::string text = script::to_text(std::move(capture));
  write_file(order_.path, text);
  ended.results = resources.results();
  ended.bytes_written = text.size() + data.bytes_added();
}

void Launch::finish(emu::Outcome outcome) {
  if (link_ == nullptr) return;
  events::LaunchEnded ended{*point_.pipeline->source->key, link_->frame,
                            std::exchange(link_->runs, {}), outcome != emu::Outcome::kDone,
                            obstacle_};
  // A whole program's timeline has room for the waves of each pipeline once.
  for (events::ShaderRun& run : ended.runs) {
    if (!is_first_) run.timeline.clear();
  }
  try {
    if (bindings_) write_capture(ended);
  } catch (const Error& error) {
    ended.obstacle = error.what();
  }
  link_->send(std::move(ended));
}

}  // namespace lockstep::harness::driver::watch
