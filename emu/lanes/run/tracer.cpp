#include "emu/lanes/run/tracer.h"

#include <algorithm>

namespace lockstep::emu::lanes {
namespace {

constexpr size_t kMaxTraceSteps = 1'000'000;

}  // namespace

void Tracer::start() {
  traced_.reset();
  hazards_.clear();
  if (worker_.hazards) hazards_.resize(waves());
}

std::vector<TraceStep::Register> Tracer::read_traced(
    const std::vector<NamedOperand>& operands) const {
  const unsigned row = frame_.row_lanes;
  const unsigned first = traced_->wave * row;
  std::vector<TraceStep::Register> registers;
  for (const auto& [name, operand, is_mask] : operands) {
    std::vector<uint32_t> words;
    if (is_mask) {
      const hazard::Lanes lanes = lanes_of_wave(frame_, operand.offset, 1, traced_->wave);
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

void Tracer::finish_traced_instruction() {
  if (!traced_ || traced_->unfinished == nullptr) return;
  const auto mine = std::ranges::find(worker_.trace.rbegin(), worker_.trace.rend(), worker_.order,
                                      &Ordered<TraceStep>::order);
  mine->event.written = read_traced(std::exchange(traced_->unfinished, nullptr)->written);
}

void Tracer::start_instruction(const Instruction& instruction, uint32_t enabled_mask) {
  finish_traced_instruction();
  const unsigned planes = enabled_mask == kActiveMasks ? program_.shape.planes : 1;
  hazard::Findings findings;
  for (unsigned wave = 0; wave < waves(); ++wave) {
    if (!has_lane(frame_.running, wave * frame_.row_lanes)) continue;
    const hazard::Lanes lanes = lanes_of_wave(frame_, enabled_mask, planes, wave);

    if (traced_ && traced_->wave == wave && worker_.trace.size() < kMaxTraceSteps) {
      const bool enabled = (lanes[traced_->index / 64] >> traced_->index % 64 & 1) != 0;
      worker_.trace.push_back({worker_.order,
                               {reporter_.identify(wave, traced_->index), instruction.offset,
                                enabled, read_traced(instruction.read)}});
      traced_->unfinished = &instruction;
    }

    if (!worker_.hazards) continue;
    worker_.hazards->run(hazards_[wave], instruction.index, instruction.watched_together, lanes,
                         findings);
    for (Finding& finding : findings) {
      finding.invocation = reporter_.identify(wave, first_of(lanes) % program_.shape.wave_size());
      worker_.report(std::move(finding));
    }
    findings.clear();
  }
}

}  // namespace lockstep::emu::lanes
