#include "emu/lanes/run/reporter.h"

#include <fmt/core.h>

#include <algorithm>

namespace lockstep::emu::lanes {

uint32_t Reporter::first_offset(uint32_t block) const {
  if (program_.instructions.empty()) return 0;
  const auto found =
      std::ranges::lower_bound(program_.instructions, block, {}, &Instruction::block);
  return (found == program_.instructions.end() ? found[-1] : *found).offset;
}

Invocation Reporter::invocation_at(Origin from, unsigned lane) const {
  const unsigned row = frame_.row_lanes;
  return identify_(lane / row, from.plane * row + lane % row);
}

void Reporter::report_fault(const Step& step, const Fault& fault) {
  worker_.report({.kind = Finding::Kind::kFault,
                  .rule = fault.rule,
                  .offset = step.origin.offset,
                  .message = fault.message,
                  .invocation = invocation_at(step.origin, fault.lane)});
}

void Reporter::report_endless(uint32_t block) {
  unsigned wave = 0;
  while (!has_lane(frame_.running, wave * frame_.row_lanes)) ++wave;
  const unsigned index = first_of(lanes_of_wave(frame_, kActiveMasks, program_.shape.planes, wave));
  worker_.report(
      {.kind = Finding::Kind::kHang,
       .rule = "shader.endless",
       .offset = first_offset(block),
       .message = fmt::format("is still running after {} instructions", worker_.max_instructions),
       .remedy = "if it is meant to run so long, raise --instruction-limit",
       .invocation = identify_(wave, index)});
}

void Reporter::report_stuck_barrier(unsigned wave, uint32_t block) {
  const auto after =
      std::ranges::lower_bound(program_.instructions, block, {}, &Instruction::block);
  worker_.report({.kind = Finding::Kind::kHang,
                  .rule = "barrier.incomplete",
                  .offset = after == program_.instructions.begin() ? 0 : after[-1].offset,
                  .message = "waits for a wave of its workgroup that has ended",
                  .remedy = "make every invocation of the workgroup reach the barrier",
                  .invocation = identify_(wave, 0)});
}

void Reporter::report_out_of_bounds(const Step& step, unsigned lane, uint64_t offset,
                                    uint64_t size) {
  constexpr std::string_view kRule = "memory.out-of-bounds";
  // Helpers and discarded pixels run on with indices that the shader never meant them to use.
  const unsigned chunk = lane / kChunkLanes;
  uint64_t blamed = frame_.masks[kCoverageMasks + step.origin.plane][chunk];
  if (step.dst.present() && !step.dst.is_vector()) {
    // A scalar load is made once for all the chunk's lanes. A wide wave enables them all for it.
    blamed &= frame_.enabled(step, chunk);
    if (frame_.row_lanes > kChunkLanes) blamed &= frame_.masks[kActiveMasks][chunk];
  } else {
    blamed &= uint64_t{1} << lane % kChunkLanes;
  }
  if (blamed == 0) return;
  if (!worker_.is_unreported(kRule, step.origin.offset)) return;
  // Past its own scratch, an invocation reaches another's, and no chip drops that.
  const Space space =
      program_.tables.memory[program_.operand_lists[step.detail].entry].access.space;
  const bool is_scratch = space == Space::kLaneScratch || space == Space::kWaveScratch;
  worker_.report(
      {.kind = Finding::Kind::kOutOfBounds,
       .rule = std::string(kRule),
       .offset = step.origin.offset,
       .reg = is_scratch ? "scratch memory" : "",
       .message = is_scratch ? fmt::format("is reached at byte {}, and has {}", offset, size)
                             : fmt::format("reaches byte {} of memory that has {}", offset, size),
       .remedy = is_scratch ? "keep the index in range, or ask for more scratch"
                            : "keep the index in range, or require robustBufferAccess",
       .invocation = invocation_at(step.origin, first_lane(chunk, blamed))});
}

void Reporter::report_outside_image(const Step& step, unsigned lane) {
  constexpr std::string_view kRule = "image.out-of-bounds";
  if (worker_.robust_images) return;
  if (!has_lane(frame_.masks[kCoverageMasks + step.origin.plane], lane)) return;
  if (!worker_.is_unreported(kRule, step.origin.offset)) return;
  worker_.report({.kind = Finding::Kind::kOutOfBounds,
                  .advisory = true,  // Vulkan leaves only the value open.
                  .rule = std::string(kRule),
                  .offset = step.origin.offset,
                  .message = "names a texel that the image does not have",
                  .invocation = invocation_at(step.origin, lane)});
}

void Reporter::report(const Step& step, unsigned lane, const Finding& finding) {
  if (!worker_.is_unreported(finding.rule, finding.offset)) return;
  Finding found = finding;
  found.invocation = invocation_at(step.origin, lane);
  worker_.report(std::move(found));
}

void Reporter::tell_fixed_function(unsigned position, AccessEvent event) const {
  const bool before = event.route == AccessEvent::Route::kVertexFetch;
  event.origin = {first_offset(before ? 0 : program_.blocks.size()), position / kGroupLanes};
  event.chunk = position % kGroupLanes / kChunkLanes;
  tell(event);
}

hazard::Lanes lanes_of_wave(const Frame& frame, uint32_t first_mask, unsigned planes,
                            unsigned wave) {
  const unsigned row = frame.row_lanes;
  const unsigned chunk = wave * row / kChunkLanes;
  if (row > kChunkLanes)
    return {frame.masks[first_mask][chunk], frame.masks[first_mask][chunk + 1]};
  uint64_t lanes = 0;
  for (unsigned plane = 0; plane < planes; ++plane) {
    const uint64_t bits = frame.masks[first_mask + plane][chunk];
    lanes |= extract_bits(bits, wave * row % kChunkLanes, row) << plane * row;
  }
  return {lanes, 0};
}

}  // namespace lockstep::emu::lanes
