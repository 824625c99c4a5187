// A draw goes in passes of bounded size. Threads first share out a pass's segments, and then the
// screen's tiles. Neither division depends on the number of threads, so no result or count does.
#include "emu/raster/draw.h"

#include "emu/lanes/kernels/float_mode.h"
#include "emu/raster/chain/chain.h"
#include "emu/raster/scan.h"
#include "emu/raster/setup.h"
#include "emu/raster/vertex_stage.h"

namespace lockstep::emu::raster {
namespace {

constexpr uint64_t kSegmentPrimitives = 1024;
constexpr uint64_t kPassSegments = 16;

class Pipeline {
 public:
  Pipeline(const Device& device, const Draw& draw, const StageRuns& runs)
      : device_(device),
        draw_(draw),
        vertex_(Chain::last_of(runs)),
        fragment_(runs[static_cast<size_t>(isa::Stage::kFragment)]),
        attachments_(draw, device.memory),
        tiling_(draw.rasterization.discard ? Box{} : attachments_.area),
        layout_(Chain::outputs_of(vertex_),
                fragment_ != nullptr ? &fragment_->interface() : nullptr) {
    if (Chain::is_needed(draw, runs)) {
      chain_.emplace(device, draw, runs);
    } else {
      assembly_ = assemble(draw.geometry, device.memory);
    }
  }

  DrawResult run() {
    const Assembly& input = chain_ ? chain_->assembly() : assembly_;
    DrawResult result{.vertices = input.vertices * draw_.geometry.instances,
                      .primitives = input.primitives() * draw_.geometry.instances};
    result.generated[0] = result.primitives;
    chain_ ? draw_chained(result) : draw_directly(result.primitives);
    describe_work(result.generated[0]);
    for (const PrimitiveSetup& setup : setups_) setup.add_counts_to(result);
    for (const TileScanner& scanner : scanners_) scanner.add_counts_to(result);
    return result;
  }

 private:
  void draw_directly(uint64_t primitives) {
    const uint64_t segments = divide_up(primitives, kSegmentPrimitives);
    for (uint64_t first = 0; first < segments; first += kPassSegments) {
      segments_.resize(std::min(kPassSegments, segments - first));
      set_up_segments(first, primitives);
      if (vertex_.failed()) break;
      scan_tiles(first / kPassSegments);
      if (fragment_ != nullptr && fragment_->failed()) break;
    }
  }

  void append(Segment& segment, const Segment& more) const {
    const uint32_t first_vertex = segment.records.size() / layout_.words;
    for (const uint32_t corner : more.corners) segment.corners.push_back(first_vertex + corner);
    segment.records.insert(segment.records.end(), more.records.begin(), more.records.end());
    segment.ids.insert(segment.ids.end(), more.ids.begin(), more.ids.end());
  }

  void draw_chained(DrawResult& result) {
    const PrimitiveSetup::Source source{vertex_.interface(), chain_->output_corners(),
                                        ~uint64_t{0}};
    uint64_t pass = 0;
    const auto rasterize = [&] {
      const unsigned threads = threads_for(nullptr, segments_.size());
      while (setups_.size() < threads) setups_.emplace_back(draw_, source, layout_, tiling_);
      run_tasks(threads, segments_.size(), [&](unsigned thread, uint64_t task) {
        const lanes::ScopedFloatMode mode;
        setups_[thread].run(segments_[task]);
      });
      scan_tiles(pass++);
      segments_.clear();
      return fragment_ == nullptr || !fragment_->failed();
    };
    const lanes::ScopedFloatMode mode;
    // A geometry shader's batches are a few primitives each, too few to be worth a thread.
    chain_->run(layout_, [&](const Segment& batch) {
      if (segments_.empty() || segments_.back().ids.size() >= kSegmentPrimitives) {
        if (segments_.size() == kPassSegments && !rasterize()) return false;
        segments_.emplace_back();
      }
      append(segments_.back(), batch);
      return true;
    });
    rasterize();
    chain_->add_counts_to(result);
  }

  void describe_work(uint64_t primitives) const {
    vertex_.raster_work().primitives = primitives;
    timing::RasterWork& work = (fragment_ != nullptr ? *fragment_ : vertex_).raster_work();
    for (const TileScanner& scanner : scanners_) scanner.add_quads_to(work);
    work.samples = draw_.rasterization.samples;
    for (const ColorTarget& target : draw_.colors) {
      const isa::Format format = target.view.format;
      const bool keeps_channels = (~target.write_mask & low_bits(format.channel_count())) != 0;
      if (fragment_ != nullptr)
        work.attachments.push_back(
            {format.bytes, true, target.blend || draw_.logic_op || keeps_channels});
    }
    // A plane's worth of depth is compressed, so a read and a write together count as one trip.
    for (const auto* view : {&draw_.depth_stencil.depth, &draw_.depth_stencil.stencil}) {
      if (*view) work.attachments.push_back({(*view)->format.bytes, false});
    }
  }

  unsigned threads_for(const StageRun* run, uint64_t tasks) const {
    if (run != nullptr && run->program().ordered) return 1;
    return std::min<uint64_t>(thread_count(device_.options), tasks);
  }

  void set_up_segments(uint64_t first, uint64_t primitives) {
    const unsigned threads = threads_for(&vertex_, segments_.size());
    while (vertex_stages_.size() < threads) {
      vertex_stages_.emplace_back(vertex_, device_.memory, draw_.geometry, assembly_, layout_);
      setups_.emplace_back(
          draw_,
          PrimitiveSetup::Source{vertex_.interface(), assembly_.corners, assembly_.primitives()},
          layout_, tiling_);
    }
    vertex_.run_tasks(threads, segments_.size(), [&](unsigned thread, uint64_t task) {
      const lanes::ScopedFloatMode mode;
      Segment& segment = segments_[task];
      segment.first_primitive = (first + task) * kSegmentPrimitives;
      const uint32_t count = std::min(kSegmentPrimitives, primitives - segment.first_primitive);
      if (vertex_.failed_before(first + task)) return;
      if (!vertex_stages_[thread].shade(segment, count, first + task))
        return vertex_.fail(first + task);
      setups_[thread].run(segment);
    });
  }

  void scan_tiles(uint64_t pass) {
    std::vector<uint32_t> tiles;
    for (uint32_t tile = 0; tile < tiling_.count(); ++tile) {
      const auto touches = [&](const Segment& s) {
        return s.bin_starts[tile] != s.bin_starts[tile + 1];
      };
      if (std::ranges::any_of(segments_, touches)) tiles.push_back(tile);
    }
    const unsigned threads = threads_for(fragment_, tiles.size());
    while (scanners_.size() < threads)
      scanners_.emplace_back(fragment_, draw_, attachments_, layout_, device_.options.plain);
    const Task scan = [&](unsigned thread, uint64_t task) {
      const lanes::ScopedFloatMode mode;
      const uint32_t tile = tiles[task];
      scanners_[thread].scan(segments_, tile, tiling_.box(tile), pass * tiling_.count() + tile);
    };
    if (fragment_ == nullptr) return run_tasks(threads, tiles.size(), scan);
    fragment_->run_tasks(threads, tiles.size(), scan);
  }

  const Device& device_;
  const Draw& draw_;
  StageRun& vertex_;  // The last stage before the rasterizer.
  StageRun* fragment_;
  const Attachments attachments_;
  const Tiling tiling_;
  const VertexLayout layout_;
  std::optional<Chain> chain_;
  Assembly assembly_;  // Without a chain.
  std::vector<Segment> segments_;
  // One of each for every thread.
  std::deque<VertexStage> vertex_stages_;
  std::deque<PrimitiveSetup> setups_;
  std::deque<TileScanner> scanners_;
};

}  // namespace

Launch& Draw::launch(isa::Stage stage) {
  switch (stage) {
    case isa::Stage::kVertex: return vertex;
    case isa::Stage::kControl: return tessellation.control;
    case isa::Stage::kEvaluation: return tessellation.evaluation;
    case isa::Stage::kGeometry: return geometry_stage;
    case isa::Stage::kCopy: return copy_stage;
    default: return fragment;
  }
}

DrawResult draw(const Device& device, const Draw& draw) {
  std::deque<StageRun> all;
  StageRuns runs{};
  for (const isa::Stage stage : isa::kDrawStages) {
    const bool is_skipped = stage == isa::Stage::kFragment && draw.rasterization.discard;
    if (draw.launch(stage).shader && !is_skipped)
      runs[static_cast<size_t>(stage)] = &all.emplace_back(device, draw.launch(stage));
  }
  DrawResult result;
  all.front().guard([&] {
    if (std::ranges::none_of(all, &StageRun::failed)) result = Pipeline(device, draw, runs).run();
  });
  for (StageRun& run : all) result.outcome = std::max(result.outcome, run.finish());
  return result;
}

}  // namespace lockstep::emu::raster
