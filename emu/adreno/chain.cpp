// HS, DS and GS, and the stages that chain to them.
#include "emu/adreno/stages.h"
#include "support/error.h"

namespace lockstep::emu::adreno {
namespace {

using isa::Stage;
using lanes::Input;
using namespace chain_header;

// Each batch is a subdraw of its own, so its patches start the buffer.
uint32_t level_offset(isa::Domain domain, unsigned level, uint32_t /*batch*/, uint32_t patch) {
  return 4 * (patch * factor_words(domain) + 1 + packed_level(domain, level));
}

Value header_of(lanes::Builder& b, const VertexState& state) {
  const auto with = [&](Input input, unsigned shift, Value rest) {
    return b.op(Op::kShlOr, b.input(input), b.constant(shift), rest);
  };
  if (state.chains_to) return with(Input::kCorner, kCornerShift, b.input(Input::kBatchPrimitive));
  const Value place = with(Input::kInvocation, kInvocationShift, b.input(Input::kBatchPrimitive));
  return with(state.stage == Stage::kControl ? Input::kBatchPrimitive : Input::kOutputVertex,
              kThreadShift, place);
}

struct Given {
  RegisterId reg;
  Value value;
};

std::vector<Given> given_to(lanes::Builder& b, const VertexState& state) {
  std::vector<Given> given;
  if (state.header != kNoRegister) given.push_back({state.header, header_of(b, state)});
  if (state.primitive_id != kNoRegister)
    given.push_back({state.primitive_id, b.input(Input::kPrimitiveIndex)});
  if (state.relative_patch != kNoRegister)
    given.push_back(
        {state.relative_patch,
         b.input(state.stage == Stage::kEvaluation ? Input::kBatchPatch : Input::kBatchPrimitive)});
  return given;
}

bool is_chained(const VertexState& state, RegisterId reg) {
  return state.chains_to && (reg != state.relative_patch || state.stage == Stage::kVertex);
}

}  // namespace

std::shared_ptr<const Linkage> make_linkage(const VertexState& state) {
  Linkage linkage{.input_bytes = state.input_bytes,
                  .most_input_bytes = kChainMemoryBytes,
                  .level_offset = level_offset,
                  .output_corners = state.output_corners,
                  .captures = state.captures};
  for (isa::Capture& capture : linkage.captures)
    capture.word = lanes::output::varying(capture.word % kMaxVaryings);
  const bool is_hull = state.stage == Stage::kControl;
  if (is_hull || state.stage == Stage::kGeometry) {
    linkage.invocations = is_hull ? state.output_vertices : state.invocations;
    linkage.lanes_per_invocation = is_hull ? 1 : state.output_vertices;
    if (linkage.invocations - 1 >= 1U << kInvocationBits ||
        linkage.lanes_per_invocation - 1 >= 1U << kThreadBits)
      invalid("a primitive cannot have {} invocations of {} vertices", linkage.invocations,
              state.output_vertices);
    linkage.most_primitives = std::clamp(
        1024 / (linkage.invocations * linkage.lanes_per_invocation), 1U, 1U << kPrimitiveBits);
  }
  return std::make_shared<const Linkage>(std::move(linkage));
}

void load_chain_inputs(Wave& wave, const VertexState& state) {
  for (const auto [id, value] : given_to(wave.b, state)) wave.write(reg(id), 0, {value});
  for (unsigned n = 0; n < 2 && state.tess_coord != kNoRegister; ++n)
    wave.write(reg(state.tess_coord), n, {wave.b.input(Input::kTessU + n)});
}

std::vector<Use> chained_registers(const VertexState& state) {
  std::vector<Use> uses;
  for (const RegisterId id : {state.header, state.primitive_id, state.relative_patch}) {
    if (is_chained(state, id)) add_uses(uses, id, 1);
  }
  return uses;
}

void check_chained_registers(Wave& wave, const VertexState& state) {
  lanes::Builder& b = wave.b;
  for (const auto [id, value] : given_to(b, state)) {
    if (!is_chained(state, id)) continue;
    b.fault("adreno.chain", "a register that the next stage starts with has been overwritten",
            b.both(wave.enabled(), b.compare(Compare::kNe, wave.read(reg(id)).bits, value)));
  }
}

void emit_kept_vertex(Wave& wave, const VertexState& state) {
  lanes::Builder& b = wave.b;
  if (state.vertex_flags == kNoRegister) invalid("a geometry shader has no register of flags");
  const Value flags = wave.read(reg(state.vertex_flags)).bits;
  const Value stream = b.op(Op::kAnd, flags, b.constant(isa::kStreams - 1));
  const Mask kept = b.both(wave.enabled(), b.coverage());
  end_primitive(
      b, stream,
      b.both(kept, b.compare(Compare::kNe, b.op(Op::kAnd, flags, b.constant(kStartsStrip)),
                             b.constant(0))));
  emit_vertex(b, stream, b.constant(0), kept);
}

}  // namespace lockstep::emu::adreno
