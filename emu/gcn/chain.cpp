// The merged HS and GS stages, and the VS stage as an evaluation or copy shader or with streamout.
#include <numeric>

#include "emu/gcn/stages.h"
#include "support/error.h"

namespace lockstep::emu::gcn {
namespace {

using isa::Stage;
using lanes::Input;

// The real value tells the vertex grouper's waves apart. This one shows whether it reaches M0.
constexpr uint32_t kGsWave = 0x2a;
// Groups take turns at two places in each ring, so code that ignores its offset goes wrong.
constexpr uint32_t kLevelBlockBytes = 4 * isa::kLevels * kWaveSize;

// A line's two levels are the other way round.
uint32_t level_offset(isa::Domain domain, unsigned level, uint32_t batch, uint32_t patch) {
  const unsigned word = domain == isa::Domain::kIsolines ? 1 - level : packed_level(domain, level);
  return batch % 2 * kLevelBlockBytes +
         4 * (patch * (outer_levels(domain) + inner_levels(domain)) + word);
}

Value first_lane(Wave& w, Input input) { return w.b.read_first(w.b.input(input), w.b.active()); }

Value ring_offset(Wave& w, Input batch, uint32_t block) {
  return w.op(Op::kMul, w.op(Op::kAnd, first_lane(w, batch), 1), block);
}

// In the GSVS ring, of one wave's streams before this one.
uint32_t words_before(const MergedState& state, unsigned stream) {
  return std::reduce(state.vertex_words.begin(), state.vertex_words.begin() + stream) *
         state.max_vertices * kWaveSize;
}

std::vector<Value> merged_sgprs(Wave& w, const VertexState& state) {
  const MergedState& merged = *state.merged;
  const Value counts = w.b.op(Op::kShlOr, first_lane(w, Input::kConsumers), w.constant(8),
                              first_lane(w, Input::kProducers));
  const unsigned address = kUserDataUniform + state.program.user_sgprs;
  std::vector words{w.b.uniform(address), w.b.uniform(address + 1)};
  if (merged.stage == Stage::kControl) {
    words.insert(words.end(), {ring_offset(w, Input::kBatch, MergedState::kOffchipBlockBytes),
                               counts, ring_offset(w, Input::kBatch, kLevelBlockBytes)});
  } else {
    words.insert(words.end(),
                 {ring_offset(w, Input::kBatch, 4 * words_before(merged, isa::kStreams)),
                  w.op(Op::kOr, counts, kGsWave << MergedState::kGsWaveShift),
                  ring_offset(w, Input::kPatchBatch, MergedState::kOffchipBlockBytes)});
  }
  words.resize(MergedState::kSystemSgprs, w.constant(0));
  return words;
}

std::vector<Value> merged_vgprs(Wave& w, const MergedState& merged) {
  lanes::Builder& b = w.b;
  const Value id = b.input(Input::kPrimitiveIndex);
  const Value invocation = b.input(Input::kInvocation);
  const Value primitive = b.input(Input::kBatchPrimitive);
  if (merged.stage == Stage::kControl)
    return {id, b.op(Op::kShlOr, invocation, w.constant(8), primitive)};
  const auto place = [&](unsigned corner) {
    return w.op(Op::kMul,
                b.op(Op::kMulAdd, primitive, b.input(Input::kCorners), w.constant(corner)),
                merged.es_item_words);
  };
  const auto pair = [&](unsigned first) {
    return b.op(Op::kInsertHigh16, place(first), place(first + 1));
  };
  return {pair(0), pair(2), id, invocation, pair(4)};
}

}  // namespace

std::shared_ptr<const Linkage> make_linkage(const VertexState& state) {
  if (!state.merged)
    return std::make_shared<const Linkage>(Linkage{.streams_out = state.streamout_buffers != 0});
  const MergedState& merged = *state.merged;
  if (merged.invocations == 0 || merged.invocations > kWaveSize || merged.lds_bytes > kLdsBytes)
    unsupported("{} invocations for each primitive, with {} bytes of LDS", merged.invocations,
                merged.lds_bytes);
  return std::make_shared<const Linkage>(
      Linkage{.most_primitives = merged.primitives,
              .invocations = merged.invocations,
              .merged = state.source,
              .shared_bytes = align_up(merged.lds_bytes, kLdsGranule),
              .level_offset = level_offset,
              .output_corners = merged.output_corners});
}

std::vector<Value> system_sgprs(Wave& w, const VertexState& state) {
  if (state.merged) return merged_sgprs(w, state);
  lanes::Builder& b = w.b;
  std::vector<Value> words;
  if (state.streamout_buffers != 0) {
    const Mask fits =
        b.both(b.active(), b.compare(Compare::kNe, b.input(Input::kFeedbackFits), w.constant(0)));
    const Value count = w.count_lanes(fits);
    words = {b.op(Op::kShlOr, first_lane(w, Input::kStream), w.constant(VertexState::kStreamShift),
                  w.op(Op::kShl, count, VertexState::kStreamoutLanesShift)),
             first_lane(w, Input::kFeedbackVertex)};
    for_each_bit(state.streamout_buffers, [&](unsigned buffer) {
      words.push_back(w.op(Op::kShrU, first_lane(w, Input::kFeedbackOffset0 + buffer), 2));
    });
  }
  if (state.source != Stage::kEvaluation) return words;
  if (words.empty()) words.push_back(w.constant(0));
  words.push_back(ring_offset(w, Input::kPatchBatch, MergedState::kOffchipBlockBytes));
  return words;
}

std::vector<Value> system_vgprs(Wave& w, const VertexState& state) {
  lanes::Builder& b = w.b;
  std::vector<Value> words = state.merged ? merged_vgprs(w, *state.merged) : std::vector<Value>();
  const bool is_ls = state.merged && state.merged->stage == Stage::kControl;
  for (unsigned n = 0; n <= std::min<unsigned>(state.vgpr_comp_cnt, 3); ++n) {
    if (state.source == Stage::kEvaluation) {
      words.push_back(b.input(
          std::array{Input::kTessU, Input::kTessV, Input::kBatchPatch, Input::kPatchIndex}[n]));
    } else if (n == 0 || n == (is_ls ? 2 : 1)) {
      words.push_back(b.input(n == 0 ? Input::kVertexIndex : Input::kInstance));
    } else {
      words.push_back(n == 1                            ? b.lane_index()
                      : n == 2 && state.primitive_id_en ? b.input(Input::kPrimitiveIndex)
                                                        : w.constant(0));
    }
  }
  return words;
}

GeometryMessages::GeometryMessages(Wave& w, const StageState& state) : w(w) {
  const auto* vertex = std::get_if<VertexState>(&state);
  if (vertex == nullptr || !vertex->merged || vertex->merged->stage != Stage::kGeometry) return;
  state_ = &*vertex->merged;
  w.has_swizzled_ring = true;
  done_ = w.b.mask_register();
  emitted_ = w.b.vectors(isa::kStreams);
  for (unsigned stream = 0; stream < isa::kStreams; ++stream)
    w.b.write(emitted_[stream], w.constant(0), w.b.all());
}

void GeometryMessages::send(unsigned message) {
  using namespace gs_message;
  lanes::Builder& b = w.b;
  const unsigned id = extract_bits(message, 0, kIdBits);
  if (state_ == nullptr || (id != kGs && id != kGsDone)) not_emulated();
  b.fault("gcn.gs-message", "m0 does not hold the wave's id",
          b.both(b.active(), b.compare(Compare::kNe, w.field(w.read(Operand::kM0), 0, 8),
                                       w.constant(kGsWave))));
  if (id == kGsDone) b.write(done_, b.all(), b.all());
  const unsigned stream = extract_bits(message, kStreamShift, 2);
  if ((message & kEmit) != 0) {
    const uint32_t lane_words = state_->vertex_words[stream] * state_->max_vertices;
    const Value first = b.lane_constant([&](unsigned lane) {
      return words_before(*state_, stream) + gsvs_word(lane, 0, lane_words);
    });
    const Value start =
        b.op(Op::kAdd, first, ring_offset(w, Input::kBatch, words_before(*state_, isa::kStreams)));
    const Mask has_room = b.both(
        w.exec(), b.compare(Compare::kLtU, emitted_[stream], w.constant(state_->max_vertices)));
    emit_vertex(b, w.constant(stream),
                b.op(Op::kMulAdd, emitted_[stream], w.constant(gsvs_word(0, 1, lane_words)), start),
                has_room);
    b.write(emitted_[stream], w.op(Op::kAdd, emitted_[stream], 1), w.exec());
  }
  if ((message & kCut) != 0) end_primitive(b, w.constant(stream), w.exec());
}

void GeometryMessages::check_done() {
  if (state_ != nullptr)
    w.b.fault("gcn.gs-message", "the wave ends without GS_DONE, which hangs the chip",
              w.b.without(w.b.active(), done_));
}

}  // namespace lockstep::emu::gcn
