#include "emu/raster/chain/chain.h"

#include <algorithm>
#include <numeric>

#include "emu/raster/chain/tessellator.h"
#include "support/error.h"

namespace lockstep::emu::raster {
namespace {

using isa::Stage;
using lanes::Input;

constexpr uint64_t kInputPrimitives = 256;  // That are taken at once.
constexpr size_t kPointsAtOnce = 2048;      // Patches are evaluated once they have so many.
constexpr uint32_t kEntryAlignment = 64;
constexpr uint32_t kMostCorners = 6;

constexpr size_t number(Stage stage) { return static_cast<size_t>(stage); }

bool has_bound_buffer(const Draw& draw) {
  return std::ranges::any_of(draw.feedback,
                             [](const FeedbackBuffer& buffer) { return buffer.stride != 0; });
}

// A merged program has one wave for both halves, and a patch's waves must be in one group.
size_t batch_size(const BatchRunner& consumer, unsigned corners) {
  const Linkage& linkage = consumer.linkage();
  const unsigned wave = consumer.interface().shape.row_lanes;
  size_t size = std::min(linkage.most_primitives,
                         linkage.most_input_bytes / std::max(corners * linkage.input_bytes, 1u));
  if (linkage.merged) size = std::min<size_t>(size, wave / corners);
  if (linkage.wave_per_invocation) return std::clamp<size_t>(size, 1, wave);
  const unsigned lanes =
      linkage.merged || wave >= isa::kMaxPatchVertices ? wave : lanes::kGroupLanes;
  if (linkage.merged || consumer.interface().stage == Stage::kControl)
    size = std::min<size_t>(size, lanes / linkage.invocations);
  return std::max<size_t>(size, 1);
}

void pad_wave(std::vector<Lane>& all, const BatchRunner* runner) {
  if (runner == nullptr || !runner->linkage().wave_per_patch) return;
  Lane idle;
  idle.is_live = false;
  all.resize(align_up(all.size(), size_t{runner->interface().shape.row_lanes}), idle);
}

// A counting sort, which keeps each lane's emissions in their order.
void sort_by_lane(std::vector<lanes::Emission>& emissions) {
  std::array<uint32_t, lanes::kGroupLanes + 1> starts{};
  for (const lanes::Emission& each : emissions) ++starts[each.lane + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<lanes::Emission> sorted(emissions.size());
  for (const lanes::Emission& each : emissions) sorted[starts[each.lane]++] = each;
  emissions = std::move(sorted);
}

}  // namespace

StageRun& Chain::last_of(const StageRuns& runs) {
  for (const Stage stage : {Stage::kCopy, Stage::kGeometry, Stage::kEvaluation, Stage::kControl}) {
    if (runs[number(stage)] != nullptr) return *runs[number(stage)];
  }
  return *runs[number(Stage::kVertex)];
}

// A vertex shader that is told its primitive's id cannot share vertices between primitives.
bool Chain::is_needed(const Draw& draw, const StageRuns& runs) {
  const StageRun& last = last_of(runs);
  const bool reads_id =
      std::ranges::count(last.program().inputs, static_cast<uint32_t>(Input::kPrimitiveIndex),
                         &lanes::Port::id) != 0;
  return last.interface().stage != Stage::kVertex || reads_id || has_bound_buffer(draw) ||
         draw.geometry.topology == Topology::kPatchList;
}

std::vector<uint16_t> Chain::outputs_of(const StageRun& last) {
  std::vector<uint16_t> words;
  for (const lanes::Port& port : last.program().outputs) words.push_back(port.id);
  if (const Linkage* linkage = last.interface().linkage.get()) {
    for (const Linkage::EntryWord& each : linkage->output_words) words.push_back(each.output);
  }
  return words;
}

Chain::Chain(const Device& device, const Draw& draw, const StageRuns& runs)
    : device_(device),
      draw_(draw),
      assembly_(assemble(draw.geometry, device.memory,
                         draw.geometry_stage.shader ? Order::kWithAdjacent : Order::kAsDrawn)),
      feedback_(device.memory, draw.feedback) {
  for (const Stage stage : isa::kDrawStages) {
    if (stage != Stage::kFragment && runs[number(stage)] != nullptr)
      runner(stage).emplace(device, *runs[number(stage)], draw.geometry);
  }
  if (runner(Stage::kControl).has_value() != (draw.geometry.topology == Topology::kPatchList))
    invalid("a draw has patches without tessellation, or tessellation without patches");
}

unsigned Chain::output_corners() const {
  if (const auto& geometry = runners_[number(Stage::kGeometry)])
    return geometry->linkage().output_corners;
  return runners_[number(Stage::kControl)] ? draw_.tessellation.tessellator.corners()
                                           : assembly_.corners;
}

// Primitives are counted through the instances.
Chain::Primitives Chain::take_input(uint64_t first, uint64_t count) const {
  Primitives primitives{assembly_.corners};
  for (uint64_t primitive = first; primitive < first + count; ++primitive) {
    const uint64_t id = primitive % assembly_.primitives();
    primitives.ids.push_back(id);
    for (unsigned corner = 0; corner < assembly_.corners; ++corner) {
      primitives.indices.push_back(primitives.vertices.size());
      Lane& lane = primitives.vertices.emplace_back();
      lane[Input::kVertexIndex] = assembly_.indices[id * assembly_.corners + corner];
      lane[Input::kInstance] = primitive / assembly_.primitives();
      lane[Input::kPrimitiveIndex] = id;
    }
  }
  return primitives;
}

// An invocation for each corner.
std::vector<Lane> Chain::unroll(const Primitives& primitives, size_t first, size_t count,
                                BatchRunner* producer) const {
  std::vector<Lane> all;
  all.reserve(count * primitives.corners);
  for (size_t n = 0; n < count * primitives.corners; ++n) {
    Lane lane = primitives.vertices[primitives.indices[first * primitives.corners + n]];
    lane[Input::kBatchPrimitive] = n / primitives.corners;
    lane[Input::kCorner] = n % primitives.corners;
    if (!all.empty() && all.back()[Input::kBatchPatch] != lane[Input::kBatchPatch])
      pad_wave(all, producer);
    all.push_back(lane);
  }
  return all;
}

// Runs a control or geometry shader on one batch, after the stage that makes the batch's vertices.
bool Chain::run_pair(Stage producer, BatchRunner& consumer, const Primitives& primitives,
                     size_t first, size_t count, ChipMemory& memory, std::vector<Lane>& consumers,
                     const BatchRunner::Done& done) {
  const Linkage& linkage = consumer.linkage();
  const Stage stage = consumer.interface().stage;
  std::optional<BatchRunner>& source = runner(producer);
  if (source.has_value() == linkage.merged.has_value())
    invalid("a stage is both merged and apart, or neither");
  const std::vector<Lane> producers = unroll(primitives, first, count, source ? &*source : nullptr);
  const uint32_t primitive_bytes = primitives.corners * linkage.input_bytes;
  const uint32_t entries = stage == Stage::kControl ? 1 : linkage.invocations;
  const uint32_t first_entry = align_up<uint32_t>(linkage.shared_bytes + count * primitive_bytes,
                                                  linkage.entry_bytes != 0 ? kEntryAlignment : 4);
  // A shader that expects larger primitives than it is given reads what lies behind them.
  memory.reset(first_entry + std::max<uint32_t>(count * entries * linkage.entry_bytes,
                                                kMostCorners * linkage.input_bytes));
  invocations_[number(producer)] += count * primitives.corners;
  invocations_[number(stage)] += count * linkage.invocations;

  const auto store_vertices = [&](size_t first_lane, unsigned lanes) {
    for (const auto [output, word] : linkage.input_words) {
      const auto port = std::ranges::find(source->outputs(), output, &lanes::Port::id);
      for (unsigned n = 0; port != source->outputs().end() && n < lanes; ++n) {
        const Lane& lane = producers[first_lane + n];
        if (lane.is_live)
          memory.at(linkage.shared_bytes + lane[Input::kBatchPrimitive] * primitive_bytes +
                        lane[Input::kCorner] * linkage.input_bytes,
                    word) = source->row(*port)[n];
      }
    }
  };
  if (source &&
      !source->run(producers, linkage.input_words.empty() ? memory : patch_memory_, store_vertices))
    return false;

  const unsigned wave = consumer.interface().shape.row_lanes;
  const unsigned used = linkage.invocations * linkage.lanes_per_invocation;
  const unsigned per_primitive = linkage.wave_per_primitive ? align_up(used, wave) : used;
  consumers = linkage.merged ? producers : std::vector<Lane>();
  const size_t across = linkage.wave_per_invocation ? wave : count;
  consumers.resize(std::max(consumers.size(), across * per_primitive));
  for (size_t n = 0; n < consumers.size(); ++n) {
    Lane& lane = consumers[n];
    const size_t place = linkage.wave_per_invocation ? n % across : n / per_primitive;
    const size_t primitive = std::min(place, count - 1);
    if (linkage.wave_per_invocation) lane.is_live = place < count;
    if (linkage.wave_per_primitive) lane.is_live = n % per_primitive < used;
    lane[Input::kBatch] = batches_[number(stage)];
    lane[Input::kBatchPrimitive] = primitive;
    lane[Input::kCorners] = primitives.corners;
    lane[Input::kInvocation] =
        linkage.wave_per_invocation ? n / across : n % per_primitive / linkage.lanes_per_invocation;
    lane[Input::kOutputVertex] = n % linkage.lanes_per_invocation;
    lane[Input::kProducers] = producers.size();
    lane[Input::kConsumers] = count * per_primitive;
    lane[Input::kInputEntry] = linkage.shared_bytes + primitive * primitive_bytes;
    lane[Input::kOutputEntry] =
        first_entry +
        (primitive * entries + lane[Input::kInvocation] % entries) * linkage.entry_bytes;
    lane[Input::kPrimitiveIndex] = primitives.ids[first + primitive];
    lane.consumer_instance =
        primitives.vertices[primitives.indices[(first + primitive) * primitives.corners]]
                           [Input::kInstance];
  }
  ++batches_[number(stage)];
  return consumer.run(consumers, memory, done);
}

bool Chain::tessellate_patches(const Primitives& patches) {
  BatchRunner& control = *runner(Stage::kControl);
  const Linkage& linkage = control.linkage();
  const isa::Tessellator& state = draw_.tessellation.tessellator;
  const std::optional<BatchRunner>& evaluation = runner(Stage::kEvaluation);
  const size_t size = batch_size(control, patches.corners);
  std::vector<Lane> invocations;
  for (size_t first = 0; first < patches.size(); first += size) {
    const size_t count = std::min(size, patches.size() - first);
    if (!run_pair(Stage::kVertex, control, patches, first, count, patch_memory_, invocations,
                  [](size_t, unsigned) {}))
      return false;
    patches_ += count;
    Primitives cut{state.corners()};
    for (size_t patch = 0; patch < count; ++patch) {
      const Lane& owner =
          invocations[linkage.wave_per_invocation ? patch : patch * linkage.invocations];
      std::array<float, isa::kLevels> levels{};
      for (unsigned n = 0; n < isa::kLevels; ++n) {
        if (!uses_level(state.domain, n)) continue;
        const uint32_t offset = linkage.level_offset(state.domain, n, owner[Input::kBatch], patch);
        levels[n] = bits_float(linkage.entry_bytes != 0
                                   ? patch_memory_.at(owner[Input::kOutputEntry] + offset)
                                   : device_.memory.read_word(draw_.tessellation.levels + offset));
      }
      const Mesh mesh = tessellate(state, levels);
      pad_wave(cut.vertices, evaluation ? &*evaluation : nullptr);
      for (const uint32_t corner : mesh.corners)
        cut.indices.push_back(cut.vertices.size() + corner);
      cut.ids.resize(cut.indices.size() / cut.corners, owner[Input::kPrimitiveIndex]);
      Lane lane;
      lane[Input::kInstance] = owner.consumer_instance;
      lane[Input::kPatchIndex] = lane[Input::kPrimitiveIndex] = owner[Input::kPrimitiveIndex];
      lane[Input::kPatchBatch] = owner[Input::kBatch];
      lane[Input::kBatchPatch] = patch;
      lane[Input::kInputEntry] = owner[Input::kOutputEntry];
      for (const auto [u, v] : mesh.points) {
        lane[Input::kTessU] = float_bits(u);
        lane[Input::kTessV] = float_bits(v);
        cut.vertices.push_back(lane);
        ++lane.point;
      }
      if (cut.vertices.size() < kPointsAtOnce && patch + 1 < count) continue;
      if (!forward(Stage::kEvaluation, std::exchange(cut, {state.corners()}))) return false;
    }
  }
  return true;
}

bool Chain::forward(Stage producer, const Primitives& primitives) {
  const std::optional<BatchRunner>& geometry = runner(Stage::kGeometry);
  if (!geometry) {
    std::optional<BatchRunner>& last = runner(producer);
    if (!last) invalid("a draw lacks its {} shader", isa::name(producer));
    return shade(*last, primitives, 0);
  }
  const size_t size = batch_size(*geometry, primitives.corners);
  for (size_t first = 0; first < primitives.size(); first += size) {
    if (!run_geometry(producer, primitives, first, std::min(size, primitives.size() - first)))
      return false;
  }
  return true;
}

bool Chain::run_geometry(Stage producer, const Primitives& primitives, size_t first, size_t count) {
  BatchRunner& geometry = *runner(Stage::kGeometry);
  const Linkage& linkage = geometry.linkage();
  const bool is_copied = runner(Stage::kCopy).has_value();
  std::vector<Emitted> emitted;
  std::vector<Lane> invocations;
  records_.clear();
  const auto collect = [&](size_t first_lane, unsigned /*lanes*/) {
    sort_by_lane(geometry.emissions());
    emitted.reserve(emitted.size() + geometry.emissions().size());
    for (lanes::Emission emission : geometry.emissions()) {
      if (emission.vertex && !is_copied) {
        const uint32_t place = *std::exchange(emission.vertex, records_.size() / layout_->words);
        records_.resize(records_.size() + layout_->words);
        uint32_t* const record = &*(records_.end() - layout_->words);
        copy_outputs(geometry, emission.lane, record);
        for (const auto [output, word] : linkage.output_words)
          record[layout_->slots[output]] = geometry_memory_.at(place, word);
      }
      emitted.push_back(
          {static_cast<uint32_t>((first_lane + emission.lane) / linkage.lanes_per_invocation),
           emission});
    }
  };
  if (!run_pair(producer, geometry, primitives, first, count, geometry_memory_, invocations,
                collect))
    return false;
  for (unsigned stream = 0; stream < isa::kStreams; ++stream) {
    const auto is_on_stream = [&](const Emitted& each) { return each.emission.stream == stream; };
    if (std::ranges::any_of(emitted, is_on_stream) && !finish_strips(emitted, invocations, stream))
      return false;
  }
  return true;
}

bool Chain::finish_strips(std::span<const Emitted> emitted, std::span<const Lane> invocations,
                          unsigned stream) {
  constexpr Topology kStrips[] = {Topology::kPointList, Topology::kLineStrip,
                                  Topology::kTriangleStrip};
  const Linkage& linkage = runners_[number(Stage::kGeometry)]->linkage();
  std::optional<BatchRunner>& copy = runner(Stage::kCopy);
  Assembler strips({.topology = kStrips[(linkage.output_corners - 1) % 3],
                    .last_vertex_provokes = draw_.geometry.last_vertex_provokes},
                   Order::kAsDrawn);
  Primitives primitives{strips.assembly.corners};
  if (copy) primitives.vertices.reserve(emitted.size());
  primitives.ids.reserve(emitted.size());
  strips.assembly.indices.reserve(emitted.size() * primitives.corners);
  uint32_t previous = 0;
  for (const auto& [invocation, emission] : emitted) {
    if (emission.stream != stream) continue;
    if (std::exchange(previous, invocation) != invocation || !emission.vertex) strips.restart();
    if (!emission.vertex) continue;
    const Lane& owner = invocations[size_t{invocation} * linkage.lanes_per_invocation];
    strips.add(copy ? primitives.vertices.size() : *emission.vertex);
    primitives.ids.resize(strips.assembly.primitives(), owner[Input::kPrimitiveIndex]);
    if (copy) primitives.vertices.emplace_back(owner)[Input::kVertexIndex] = *emission.vertex;
  }
  primitives.indices = std::move(strips.assembly.indices);
  if (copy) return shade(*copy, primitives, stream);
  return deliver(primitives, stream, feedback_.admit(stream, primitives.size(), primitives.corners),
                 linkage);
}

void Chain::copy_outputs(BatchRunner& from, unsigned lane, uint32_t* record) const {
  for (const lanes::Port& port : from.outputs())
    record[layout_->slots[port.id]] = from.row(port)[lane];
}

// A shader that writes transform feedback has a lane for each corner, in the order of the buffers.
bool Chain::shade(BatchRunner& last, const Primitives& given, unsigned stream) {
  if (given.size() == 0) return true;
  const Feedback::Grant grant = feedback_.admit(stream, given.size(), given.corners);
  Primitives unrolled{given.corners};
  const bool streams_out = last.linkage().streams_out;
  if (streams_out) {
    unrolled = {given.corners, unroll(given, 0, given.size(), nullptr), given.indices, given.ids};
    std::iota(unrolled.indices.begin(), unrolled.indices.end(), 0);
  }
  for (size_t n = 0; n < unrolled.vertices.size(); ++n) {
    Lane& lane = unrolled.vertices[n];
    lane[Input::kStream] = stream;
    lane[Input::kFeedbackVertex] = grant.first + n;
    lane[Input::kFeedbackFits] = n < grant.vertices ? 1 : 0;
    for (unsigned buffer = 0; buffer < isa::kFeedbackBuffers; ++buffer)
      lane[Input::kFeedbackOffset0 + buffer] = draw_.feedback[buffer].offset;
  }
  const Primitives& primitives = streams_out ? unrolled : given;
  invocations_[number(last.interface().stage)] +=
      std::ranges::count(primitives.vertices, true, &Lane::is_live);
  records_.assign(primitives.vertices.size() * layout_->words, 0);
  const auto collect = [&](size_t first, unsigned count) {
    for (unsigned n = 0; n < count; ++n)
      copy_outputs(last, n, &records_[(first + n) * layout_->words]);
  };
  return last.run(primitives.vertices, patch_memory_, collect) &&
         deliver(primitives, stream, grant, last.linkage());
}

bool Chain::deliver(const Primitives& primitives, unsigned stream, Feedback::Grant grant,
                    const Linkage& last) {
  for (uint64_t n = 0; n < grant.vertices; ++n)
    feedback_.write(stream, grant.first + n, last.captures, *layout_,
                    &records_[size_t{primitives.indices[n]} * layout_->words]);
  if (stream != 0 || primitives.size() == 0 || draw_.rasterization.discard) return true;
  Segment segment{.corners = primitives.indices, .records = records_, .ids = primitives.ids};
  const unsigned id_slot = layout_->slots[lanes::output::kPrimitiveIndex];
  for (size_t n = 0; n < primitives.size(); ++n) {
    const auto corners =
        std::span(segment.corners).subspan(n * primitives.corners, primitives.corners);
    if (draw_.geometry.last_vertex_provokes) std::ranges::rotate(corners, corners.end() - 1);
    if (id_slot != lanes::kNoSlot) segment.ids[n] = records_[corners[0] * layout_->words + id_slot];
  }
  return sink_(segment);
}

void Chain::run(const VertexLayout& layout, Sink sink) {
  layout_ = &layout;
  sink_ = std::move(sink);
  const uint64_t total = assembly_.primitives() * draw_.geometry.instances;
  for (uint64_t first = 0; first < total; first += kInputPrimitives) {
    const Primitives input = take_input(first, std::min(kInputPrimitives, total - first));
    if (!(runner(Stage::kControl) ? tessellate_patches(input) : forward(Stage::kVertex, input)))
      return;
  }
}

void Chain::add_counts_to(DrawResult& result) const {
  feedback_.add_counts_to(result);
  result.vertex_invocations = invocations_[number(Stage::kVertex)];
  result.patches = patches_;
  result.evaluation_invocations = invocations_[number(Stage::kEvaluation)];
  result.geometry_invocations = invocations_[number(Stage::kGeometry)];
}

}  // namespace lockstep::emu::raster
