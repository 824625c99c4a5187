#include "isa/gen/commands.h"

#include "support/error.h"

namespace lockstep::isa::gen::command {

ComputeState compute_state(std::span<const uint32_t, interface_descriptor::kDwords> descriptor,
                           std::span<const uint32_t, walker::kDwords> walk,
                           uint32_t scratch_bytes) {
  using namespace interface_descriptor;
  const auto described = [&](Field field) { return field.of(descriptor[field.word]); };
  const auto walked = [&](Field field) { return field.of(walk[field.word]); };
  if (described(kAlternateFloats) != 0 || described(kSingleProgramFlow) != 0 ||
      described(kRounding) != 0 || described(kReadOffset) != 0) {
    unsupported(
        "an interface descriptor with its own float mode, rounding, flow or read offset is not "
        "emulated");
  }
  if (walked(walker::kIndirectDataBytes) != 0 || walked(walker::kHeightAndDepth) != 0) {
    unsupported(
        "a walker with indirect data, or with threads in more than one dimension, is not emulated");
  }
  const unsigned shared_size = described(kSharedSize);
  const ComputeState state{.simd = static_cast<uint8_t>(8 << walked(walker::kSimd)),
                           .threads = walked(walker::kLastThread) + 1,
                           .right_execution_mask = walked(walker::kRightExecutionMask),
                           .cross_thread_registers = described(kCrossThreadRegisters),
                           .per_thread_registers = described(kPerThreadRegisters),
                           .shared_bytes = shared_size == 0 ? 0 : 512u << shared_size,
                           .scratch_bytes = scratch_bytes,
                           .barrier = described(kBarrier) != 0};
  if (described(kThreads) != state.threads)
    invalid("the walker and the interface descriptor disagree on a workgroup's threads");
  return state;
}

}  // namespace lockstep::isa::gen::command
