// Choosing a kernel, and the few that are not about lanes.
#include "emu/lanes/kernels/kernels.h"

#include <algorithm>
#include <cstring>

#include "emu/lanes/kernels/float_mode.h"
#include "emu/lanes/run/group.h"

namespace lockstep::emu::lanes {
namespace {

Kernel alu_kernel(Op op, bool scalar) {
  return op < Op::kFAdd ? integer_kernel(op, scalar) : float_kernel(op, scalar);
}

void change_mode(const Step& step, Frame& frame) {
  set_float_mode(frame, {(step.detail & 1) != 0, static_cast<Rounding>(step.detail >> 1)});
}

using Chunk = std::array<uint32_t, kChunkLanes>;

// The sources of a call, each with a word for every lane.
class CallSources {
 public:
  const uint32_t* const* of(const OperandList& operands, const Frame& frame, unsigned chunk) {
    static constexpr Chunk kZeros{};
    for (size_t i = 0; i < operands.src.size(); ++i) {
      const Operand source = operands.src[i];
      rows_[i] = source.present() ? frame.chunk(source, chunk) : kZeros.data();
      if (source.is_vector() || !source.present()) continue;
      fill_words(widened_[i].data(), kChunkLanes, *rows_[i]);
      rows_[i] = widened_[i].data();
    }
    return rows_.data();
  }

 private:
  alignas(64) std::array<Chunk, kMaxCallOperands> widened_;
  std::array<const uint32_t*, kMaxCallOperands> rows_;
};

void call_host(const Step& step, Frame& frame) {
  for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
    const uint64_t enabled = frame.enabled(step, chunk);
    if (enabled == 0) continue;
    const OperandList& operands = frame.program->operand_lists[step.detail];
    CallSources sources;
    std::array<uint32_t*, kMaxCallOperands> out;
    for (size_t i = 0; i < operands.dst.size(); ++i) out[i] = frame.chunk(operands.dst[i], chunk);
    frame.program->tables.host_functions[operands.entry](
        {sources.of(operands, frame, chunk), out.data(), enabled, *frame.group, step, chunk});
  }
}

bool is_uniform(const uint32_t* words) {
  return words[0] == words[1] &&
         std::memcmp(words, words + 1, (kChunkLanes - 1) * sizeof *words) == 0;
}

void call(const Step& step, Frame& frame) {
  const OperandList& operands = frame.program->operand_lists[step.detail];
  const LaneFunction function = frame.program->tables.functions[operands.entry];
  const bool scalar = !step.dst.is_vector();
  const ScopedFloatMode keep_denormals({false, frame.float_mode.rounding});
  CallSources sources;
  std::array<Chunk, kMaxCallOperands> results;
  std::array<uint32_t*, kMaxCallOperands> out;

  for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
    const uint64_t enabled = frame.enabled(step, chunk);
    if (enabled == 0) continue;
    const uint32_t* const* in = sources.of(operands, frame, chunk);
    const bool runs_once = scalar || std::all_of(in, in + operands.src.size(), is_uniform);
    const bool is_in_place = !runs_once && enabled == kWholeChunk;
    for (size_t i = 0; i < operands.dst.size(); ++i)
      out[i] = is_in_place ? frame.chunk(operands.dst[i], chunk) : results[i].data();
    function(in, out.data(), runs_once ? 1 : enabled);
    for (size_t i = 0; i < operands.dst.size() && !is_in_place; ++i) {
      uint32_t* dst = frame.chunk(operands.dst[i], chunk);
      if (scalar || enabled == kWholeChunk) {
        fill_words(dst, scalar ? kScalarWords : kChunkLanes, results[i][0]);
      } else {
        for_each_bit(enabled, [&](unsigned lane) { dst[lane] = results[i][runs_once ? 0 : lane]; });
      }
    }
  }
}

void write_uniform(const Step& step, Frame& frame) {
  for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
    const uint64_t enabled = frame.enabled(step, chunk);
    if (enabled == 0) continue;
    const unsigned lane = std::countr_zero(enabled);
    frame.group->write_uniform(frame.lane(step.src[0], chunk, lane),
                               frame.lane(step.src[1], chunk, lane));
    return;
  }
}

void fault(const Step& step, Frame& frame) {
  const FaultEntry& entry = frame.program->tables.faults[step.detail];
  for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
    const uint64_t enabled = frame.enabled(step, chunk);
    if (enabled == 0) continue;
    const unsigned lane = first_lane(chunk, enabled);
    if (entry.stops) throw Fault{entry.finding.rule, entry.finding.message, lane};
    return frame.group->reporter().report(step, lane, entry.finding);
  }
}

void start_instruction(const Step& step, Frame& frame) {
  frame.group->tracer().start_instruction(frame.program->instructions[step.detail],
                                          step.src[0].offset);
}

}  // namespace

bool HostLanes::is_unreported(std::string_view rule, uint32_t offset) const {
  return group.worker().is_unreported(rule, offset);
}

void HostLanes::report(unsigned lane, const Finding& finding) const {
  group.reporter().report(step, chunk * kChunkLanes + lane, finding);
}

Kernel kernel_for(const Node& node, const Step& step) {
  switch (node.code) {
    case Code::kAlu: return alu_kernel(static_cast<Op>(node.op), !step.dst.is_vector());
    case Code::kCompare:
      return compare_kernel(static_cast<Compare>(node.op),
                            !step.src[0].is_vector() && !step.src[1].is_vector());
    case Code::kMaskOp:
    case Code::kAny:
    case Code::kFirstLane:
    case Code::kFromWords: return mask_kernel(node.code, static_cast<MaskOp>(node.op));
    case Code::kSelect:
    case Code::kBallot:
    case Code::kReadFirst:
    case Code::kUniformAt:
    case Code::kVarying:
    case Code::kPermute:
    case Code::kShuffle:
    case Code::kReadIndexed:
    case Code::kWriteIndexed: return movement_kernel(node, step);
    case Code::kLoad:
    case Code::kLoadFormatted:
    case Code::kStore:
    case Code::kStoreFormatted:
    case Code::kAtomic: return memory_kernel(node.code, !step.dst.is_vector());
    case Code::kImageRead:
    case Code::kImageWrite: return image_kernel();
    case Code::kCall: return call;
    case Code::kCallHost: return call_host;
    case Code::kWriteUniform: return write_uniform;
    case Code::kFault: return fault;
    case Code::kInstruction: break;
  }
  return start_instruction;
}

Step mode_step(FloatMode mode) {
  return {.kernel = change_mode,
          .detail = static_cast<uint32_t>(mode.rounding) << 1 | (mode.flush_denormals ? 1 : 0)};
}

void set_float_mode(Frame& frame, FloatMode mode) {
  if (frame.float_mode == mode) return;
  frame.float_mode = mode;
  write_control_word(control_word(mode));
}

uint32_t evaluate(Op op, FloatMode mode, uint32_t a, uint32_t b, uint32_t c) {
  alignas(64) std::array<uint32_t, 4 * kScalarWords> words{};
  LaneBits all{kWholeChunk};
  Step step{.dst = {3 * kScalarWords}};
  for (uint32_t i = 0; const uint32_t source : {a, b, c}) {
    step.src[i] = {i * kScalarWords};
    std::fill_n(&words[i++ * kScalarWords], kScalarWords, source);
  }
  Frame frame{.running = all, .words = words.data(), .masks = &all};
  const ScopedFloatMode scope(mode);
  alu_kernel(op, true)(step, frame);
  return words[step.dst.offset];
}

}  // namespace lockstep::emu::lanes
