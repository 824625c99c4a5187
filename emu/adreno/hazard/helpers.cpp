#include "emu/adreno/hazard/helpers.h"

#include <algorithm>

#include "emu/adreno/hazard/scoreboard.h"

namespace lockstep::emu::adreno {
namespace {

using enum Opcode;

bool takes_helpers_along(const Instruction& in) {
  return (reads_whole_quad(in.opcode) && !takes_derivative(in)) || in.opcode == kBrcstActive ||
         in.opcode == kMovmsk || in.opcode == kBany || in.opcode == kBall;
}

}  // namespace

bool Helpers::differentiates_stale(const Program& program, uint32_t index) const {
  const Instruction& in = program[index];
  if (!takes_derivative(in)) return false;
  const TextureSources sources = texture_sources(in);
  const unsigned count = sources.axes != 0 ? sources.axes : sources.first;
  for (unsigned n = 0; n < count && is_register(in.src[kAddress]); ++n) {
    const Operand named =
        reg(in.src[kAddress].value + static_cast<int32_t>(n), in.src[kAddress].half);
    const Operand* alias = find_alias(program.aliases(index), named.value, named.half);
    const Operand& source = alias != nullptr ? *alias : named;
    const Use use{static_cast<uint8_t>(source.value), source.half};
    if (is_register(source) && use.vector() && (stale_[use.first()] || stale_[use.end() - 1]))
      return true;
  }
  return false;
}

void Helpers::step(const Program& program, uint32_t index, const hazard::Lanes& lanes,
                   hazard::Findings& findings) {
  if (any(both(retired_, lanes)) && !program.in_preamble(index)) {
    if (takes_helpers_along(program[index]) || differentiates_stale(program, index)) {
      Finding finding{.rule = "adreno.eq",
                      .offset = offset_of(index),
                      .message = "helper lanes are needed after they were retired",
                      .remedy = retired_by_ ? "move (eq) after it" : "clear ENDOFQUAD"};
      if (retired_by_) finding.cause_offset = offset_of(*retired_by_);
      findings.push_back(std::move(finding));
    }
    for (const Use& use : program.writes(index)) {
      if (use.vector()) stale_[use.first()] = stale_[use.end() - 1] = true;
    }
  }
  if (!program[index].eq) return;
  retired_ = either(retired_, lanes);
  retired_by_ = index;
}

void Helpers::widen_to_every_lane() {
  if (any(retired_)) retired_ = hazard::kEveryLane;
}

bool Helpers::merge(const Helpers& other) {
  const bool learns = any(without(other.retired_, retired_)) || (other.stale_ & ~stale_).any();
  if (!any(retired_)) retired_by_ = other.retired_by_;
  retired_ = either(retired_, other.retired_);
  stale_ |= other.stale_;
  return learns;
}

}  // namespace lockstep::emu::adreno
