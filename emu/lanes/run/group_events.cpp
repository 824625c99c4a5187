// What a group finds and traces.
#include <fmt/core.h>

#include <algorithm>

#include "emu/lanes/run/group.h"

namespace lockstep::emu::lanes {
namespace {

constexpr size_t kMaxTraceSteps = 1'000'000;

unsigned first_of(const hazard::Lanes& lanes) {
  return lanes[0] != 0 ? first_lane(0, lanes[0]) : first_lane(1, lanes[1]);
}

}  // namespace

uint32_t Group::first_offset(uint32_t block) const {
  if (program_.instructions.empty()) return 0;
  const auto found =
      std::ranges::lower_bound(program_.instructions, block, {}, &Instruction::block);
  return (found == program_.instructions.end() ? found[-1] : *found).offset;
}

Invocation Group::invocation_at(Origin from, unsigned lane) const {
  const unsigned row = frame_.row_lanes;
  return identify_(lane / row, from.plane * row + lane % row);
}

void Group::report_fault(const Step& step, const Fault& fault) {
  worker_.report({.kind = Finding::Kind::kFault,
                  .rule = fault.rule,
                  .offset = step.origin.offset,
                  .message = fault.message,
                  .invocation = invocation_at(step.origin, fault.lane)});
}

void Group::report_endless(uint32_t block) {
  unsigned wave = 0;
  while (!has_lane(frame_.running, wave * frame_.row_lanes)) ++wave;
  const unsigned index = first_of(lanes_of_wave(kActiveMasks, program_.shape.planes, wave));
  worker_.report(
      {.kind = Finding::Kind::kHang,
       .rule = "shader.endless",
       .offset = first_offset(block),
       .message = fmt::format("is still running after {} instructions", worker_.max_instructions),
       .remedy = "if it is meant to run so long, raise --instruction-limit",
       .invocation = identify_(wave, index)});
}

void Group::report_stuck_barrier(unsigned wave) {
  const auto after =
      std::ranges::lower_bound(program_.instructions, held_.earliest(), {}, &Instruction::block);
  worker_.report({.kind = Finding::Kind::kHang,
                  .rule = "barrier.incomplete",
                  .offset = after == program_.instructions.begin() ? 0 : after[-1].offset,
                  .message = "waits for a wave of its workgroup that has ended",
                  .remedy = "make every invocation of the workgroup reach the barrier",
                  .invocation = identify_(wave, 0)});
}

void Group::report_out_of_bounds(const Step& step, unsigned lane, uint64_t offset, uint64_t size) {
  constexpr std::string_view kRule = "memory.out-of-bounds";
  // Helpers and discarded pixels run on with indices that the shader never meant them to use.
  const unsigned chunk = lane / kChunkLanes;
  uint64_t blamed = masks_[kCoverageMasks + step.origin.plane][chunk];
  if (step.dst.present() && !step.dst.is_vector()) {
    // A scalar load is made once for all the chunk's lanes. A wide wave enables them all for it.
    blamed &= frame_.enabled(step, chunk);
    if (frame_.row_lanes > kChunkLanes) blamed &= masks_[kActiveMasks][chunk];
  } else {
    blamed &= uint64_t{1} << lane % kChunkLanes;
  }
  if (blamed == 0) return;
  if (!worker_.is_news(kRule, step.origin.offset)) return;
  worker_.report({.kind = Finding::Kind::kOutOfBounds,
                  .rule = std::string(kRule),
                  .offset = step.origin.offset,
                  .message = fmt::format("reaches byte {} of memory that has {}", offset, size),
                  .remedy = "keep the index in range, or require robustBufferAccess",
                  .invocation = invocation_at(step.origin, first_lane(chunk, blamed))});
}

void Group::report_outside_image(const Step& step, unsigned lane) {
  constexpr std::string_view kRule = "image.out-of-bounds";
  if (worker_.robust_images) return;
  if (!has_lane(masks_[kCoverageMasks + step.origin.plane], lane)) return;
  if (!worker_.is_news(kRule, step.origin.offset)) return;
  worker_.report({.kind = Finding::Kind::kOutOfBounds,
                  .advisory = true,  // Vulkan leaves only the value open.
                  .rule = std::string(kRule),
                  .offset = step.origin.offset,
                  .message = "names a texel that the image does not have",
                  .invocation = invocation_at(step.origin, lane)});
}

void Group::report(const Step& step, unsigned lane, const Finding& finding) {
  if (!worker_.is_news(finding.rule, finding.offset)) return;
  Finding found = finding;
  found.invocation = invocation_at(step.origin, lane);
  worker_.report(std::move(found));
}

void Group::tell(AccessEvent event) const {
  if (event.lanes == 0) return;
  event.group = this;
  event.order = worker_.order;
  for (AccessListener* listener : worker_.listeners) listener->on_access(event);
}

void Group::tell_fixed_function(unsigned position, AccessEvent event) const {
  const bool before = event.route == AccessEvent::Route::kVertexFetch;
  event.origin = {first_offset(before ? 0 : program_.blocks.size()), position / kGroupLanes};
  event.chunk = position % kGroupLanes / kChunkLanes;
  tell(event);
}

hazard::Lanes Group::lanes_of_wave(uint32_t first_mask, unsigned planes, unsigned wave) const {
  const unsigned row = frame_.row_lanes;
  const unsigned chunk = wave * row / kChunkLanes;
  if (row > kChunkLanes) return {masks_[first_mask][chunk], masks_[first_mask][chunk + 1]};
  uint64_t lanes = 0;
  for (unsigned plane = 0; plane < planes; ++plane) {
    const uint64_t bits = masks_[first_mask + plane][chunk];
    lanes |= extract_bits(bits, wave * row % kChunkLanes, row) << plane * row;
  }
  return {lanes, 0};
}

void Group::trace(unsigned wave, unsigned index) { traced_ = {wave, index}; }

std::vector<TraceStep::Register> Group::read_traced(
    const std::vector<NamedOperand>& operands) const {
  const unsigned row = frame_.row_lanes;
  const unsigned first = traced_->wave * row;
  std::vector<TraceStep::Register> registers;
  for (const auto& [name, operand, is_mask] : operands) {
    std::vector<uint32_t> words;
    if (is_mask) {
      const hazard::Lanes lanes = lanes_of_wave(operand.offset, 1, traced_->wave);
      for (unsigned bit = 0; bit < row; bit += 32) words.push_back(lanes[bit / 64] >> bit % 64);
    } else if (row < kChunkLanes) {
      // Such a register is not divided by lane.
      for (unsigned i = 0; i < row; ++i) words.push_back(frame_.lane(operand, first + i));
    } else {
      words.push_back(frame_.lane(operand, first + traced_->index));
    }
    registers.push_back({name, std::move(words)});
  }
  return registers;
}

void Group::finish_traced_instruction() {
  if (!traced_ || traced_->unfinished == nullptr) return;
  const auto mine = std::ranges::find(worker_.trace.rbegin(), worker_.trace.rend(), worker_.order,
                                      &Ordered<TraceStep>::order);
  mine->event.written = read_traced(std::exchange(traced_->unfinished, nullptr)->written);
}

void Group::start_instruction(const Instruction& instruction, uint32_t enabled_mask) {
  finish_traced_instruction();
  const unsigned planes = enabled_mask == kActiveMasks ? program_.shape.planes : 1;
  hazard::Findings findings;
  for (unsigned wave = 0; wave < max_waves(program_.shape); ++wave) {
    if (!has_lane(frame_.running, wave * frame_.row_lanes)) continue;
    const hazard::Lanes lanes = lanes_of_wave(enabled_mask, planes, wave);

    if (traced_ && traced_->wave == wave && worker_.trace.size() < kMaxTraceSteps) {
      const bool enabled = (lanes[traced_->index / 64] >> traced_->index % 64 & 1) != 0;
      worker_.trace.push_back({worker_.order,
                               {identify_(wave, traced_->index), instruction.offset, enabled,
                                read_traced(instruction.read)}});
      traced_->unfinished = &instruction;
    }

    if (!worker_.hazards) continue;
    worker_.hazards->run(hazards_[wave], instruction.index, instruction.watched_together, lanes,
                         findings);
    for (Finding& finding : findings) {
      finding.invocation = identify_(wave, first_of(lanes) % program_.shape.wave_size());
      worker_.report(std::move(finding));
    }
    findings.clear();
  }
}

}  // namespace lockstep::emu::lanes
