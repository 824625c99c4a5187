#include "harness/referee/referee.h"

#include <algorithm>
#include <cmath>

#include "harness/referee/stage.h"
#include "support/error.h"

namespace lockstep::harness::referee {
namespace {

namespace raster = emu::raster;
using Stages = std::vector<std::unique_ptr<Stage>>;

// Unoptimized SPIR-V has several instructions for each of a chip's.
constexpr uint64_t kInstructionsForOne = 8;
// A line that is not strict may cover any pixel that is this near to it.
constexpr float kLineReach = 0.8f;

// One launch: it hands findings to their stages, and undoes a dry run however it ends.
class Run final : public emu::Observer {
 public:
  Run(const emu::Device& device, const Stages& stages) : memory_(device.memory), stages_(stages) {
    const bool is_alone = std::ranges::any_of(stages, &Stage::needs_one_thread);
    options_.threads = is_alone ? 1 : device.options.threads;
    options_.max_wave_instructions = device.options.max_wave_instructions * kInstructionsForOne;
  }
  ~Run() override {
    std::for_each(stages_.rbegin(), stages_.rend(), [](const auto& stage) { stage->finish(); });
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  emu::Device device() { return {memory_, *this, options_}; }
  void on_finding(const emu::Finding& finding) override { of(finding.stage).on_finding(finding); }
  void on_counts(const emu::Counts& counts) override { of(counts.stage).on_counts(counts); }

 private:
  Stage& of(isa::Stage stage) { return **std::ranges::find(stages_, stage, &Stage::kind); }

  const emu::Memory& memory_;
  const Stages& stages_;
  emu::Options options_;
};

// From 0 to 1. The first two seeds give the ends.
float choice(uint32_t seed, uint32_t salt) {
  if (seed < 2) return static_cast<float>(seed);
  return static_cast<float>((seed * 0x9e3779b1u + salt * 0x7feb352du) * (salt * 2 + 1) >> 24) / 255;
}

bool draws_lines(const raster::Draw& draw, std::optional<unsigned> corners) {
  using enum raster::Topology;
  if (corners) return corners == 2 || draw.rasterization.polygon_mode == raster::PolygonMode::kLine;
  const raster::Topology topology = draw.geometry.topology;
  return topology == kLineList || topology == kLineStrip || topology == kLineListWithAdjacency ||
         topology == kLineStripWithAdjacency ||
         draw.rasterization.polygon_mode == raster::PolygonMode::kLine;
}

// Returns how many pixels a vertex may move.
float take_freedoms(const protocol::RefereeOptions& options, raster::Draw& draw,
                    std::optional<unsigned> corners) {
  const uint32_t seed = options.seed;
  if (std::optional<raster::DepthBias>& bias = draw.rasterization.depth_bias) {
    // The unit is the device's own, and the slope may be the larger derivative or their norm.
    bias->constant *= std::lerp(0.25f, 2.5f, choice(seed, 0));
    bias->slope *= std::lerp(0.99f, 1.42f, choice(seed, 1));
  }
  draw.blend_error = std::lerp(1.f, -1.f, choice(seed, 2));
  const float snap = std::ldexp(1.5f, -std::min<int>(options.subpixel_bits, raster::kSubpixelBits));
  if (!draws_lines(draw, corners)) return snap;
  // A parallelogram is narrower than the rectangle, and its pixels may stand further out.
  draw.rasterization.line_width *= std::lerp(0.7f, 1.42f, choice(seed / 4, 3));
  return seed >= 4 && seed % 4 == 3 ? snap : kLineReach;
}

// Keeps the depth and stencil that a dry run's tests overwrite.
class SavedAttachments {
 public:
  SavedAttachments(const emu::Memory& memory, const raster::DepthStencil& state) {
    for (const auto& view : {state.write ? state.depth : std::nullopt, state.stencil}) {
      if (!view) continue;
      const std::span<uint8_t> bytes = memory.at(view->address, view->layout.bytes);
      saved_.emplace_back(bytes.data(), std::vector(bytes.begin(), bytes.end()));
    }
  }
  ~SavedAttachments() {
    for (const auto& [place, bytes] : saved_) std::ranges::copy(bytes, place);
  }
  SavedAttachments(const SavedAttachments&) = delete;
  SavedAttachments& operator=(const SavedAttachments&) = delete;

 private:
  std::vector<std::pair<uint8_t*, std::vector<uint8_t>>> saved_;
};

}  // namespace

Pipeline::Pipeline(const std::vector<Source>& sources, const Setting& setting) : setting_(setting) {
  if (setting.options.subgroup_size != 0 && !setting.subgroup_size_is_required)
    setting_.subgroup_size = setting.options.subgroup_size;
  for (const Source& source : sources) stages_.push_back(std::make_unique<Stage>(source, setting_));
  Links links;
  for (size_t i = 0; i < stages_.size(); ++i) {
    Stage& stage = *stages_[i];
    const Stage* next = i + 1 < stages_.size() ? stages_[i + 1].get() : nullptr;
    const bool is_control = stage.kind() == isa::Stage::kControl;
    if (is_control != (next != nullptr && next->kind() == isa::Stage::kEvaluation))
      invalid("a pipeline has one tessellation shader without the other");
    if (is_control) {
      links.tessellation = {stage.module(), next->module()};
      tessellator_ = links.tessellation.tessellator;
      corners_ = tessellator_.corners();
    }
    links.read = next != nullptr
                     ? varyings_of(next->module(), next->kind(), spv::StorageClass::Input)
                     : Varyings();
    links.feeds_rasterizer = isa::precedes_rasterizer(stage.kind()) &&
                             (next == nullptr || next->kind() == isa::Stage::kFragment);
    setting_.may_draw_points |=
        corners_ == 1u || mode_value(stage.module(), spv::ExecutionMode::OutputPoints).has_value();
    stage.translate(links);
    if (stage.kind() == isa::Stage::kGeometry) corners_ = stage.linkage()->output_corners;
    if (next == nullptr) break;
    links.written = varyings_of(stage.module(), stage.kind(), spv::StorageClass::Output);
    links.follows_vertex = stage.kind() == isa::Stage::kVertex;
  }
  for (const std::unique_ptr<Stage>& stage : stages_) {
    for (const std::unique_ptr<Stage>& other : stages_) {
      if (other != stage) stage->meet(*other);
    }
  }
}

Pipeline::~Pipeline() = default;

emu::Outcome Pipeline::dispatch(const emu::Device& device, Environment& environment,
                                const emu::Grid& grid) {
  Run run(device, stages_);
  emu::Launch launch = stages_[0]->start(device.memory, environment, grid);
  for (unsigned axis = 0; axis < 3; ++axis) {
    launch.uniforms[kGroupCount + axis] = grid.count[axis];
    launch.uniforms[kGroupBase + axis] = grid.base[axis];
    launch.uniforms[kGroupStep + axis] = coprime_step(grid.count[axis], setting_.options.seed);
  }
  return emu::dispatch(run.device(), launch, grid);
}

raster::DrawResult Pipeline::draw(const emu::Device& device, Environment& environment,
                                  raster::Draw draw) {
  const float reach = setting_.takes(protocol::kFixedFunction)
                          ? take_freedoms(setting_.options, draw, corners_)
                          : 0;
  const raster::Viewport& viewport = draw.rasterization.viewport;
  const std::optional<isa::ImageView>& depth = draw.depth_stencil.depth;
  std::optional<SavedAttachments> saved;
  if (setting_.is_dry_run) {
    saved.emplace(device.memory, draw.depth_stencil);
    draw.colors.clear();
  }
  Run run(device, stages_);
  for (const isa::Stage stage : isa::kDrawStages) draw.launch(stage) = {};
  draw.feedback = {};
  const bool is_reversed = std::exchange(draw.tessellation.tessellator, tessellator_).clockwise;
  draw.tessellation.tessellator.clockwise ^= is_reversed;
  for (const std::unique_ptr<Stage>& stage : stages_) {
    emu::Launch& launch = draw.launch(stage->kind());
    launch = stage->start(device.memory, environment, {});
    std::vector<uint32_t>& uniforms = launch.uniforms;
    uniforms[kBaseVertex] =
        draw.geometry.indices ? draw.geometry.vertex_offset : draw.geometry.first;
    uniforms[kBaseInstance] = draw.geometry.first_instance;
    uniforms[kDrawIndex] = environment.draw_index;
    uniforms[kViewIndex] = draw.rasterization.layer;
    uniforms[kSnap] = float_bits(2 * reach / viewport.width);
    uniforms[kSnap + 1] = float_bits(2 * reach / viewport.height);
    uniforms[kDepthStep] = float_bits(depth ? resolution_of(depth->format).first : 0);
  }
  return raster::draw(run.device(), draw);
}

}  // namespace lockstep::harness::referee
