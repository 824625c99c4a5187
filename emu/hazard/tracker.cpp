#include "emu/hazard/tracker.h"

namespace lockstep::emu::hazard {

uint32_t Tracker::find(const History& history) const {
  if (history.earlier == kForgotten) return kForgotten;
  const uint32_t next = history.earlier + 1;
  if (next < histories_.size() && histories_[next] == history) return next;
  const auto fork = forks_.find(history);
  return fork != forks_.end() ? fork->second : kForgotten;
}

uint32_t Tracker::remember(const History& history) {
  if (history.earlier == kForgotten || histories_.size() >= capacity_) return kForgotten;
  if (history.earlier + 1 != histories_.size()) forks_.emplace(history, histories_.size());
  histories_.push_back(history);
  return histories_.size() - 1;
}

std::unique_ptr<State> Tracker::replay(uint32_t history) const {
  std::vector<const History*> steps;
  for (; history != 0; history = histories_[history].earlier) steps.push_back(&histories_[history]);
  std::unique_ptr<State> state = rules_.start(Reading::kActual);
  Findings told;
  for (; state && !steps.empty(); steps.pop_back()) {
    for (uint32_t i = 0; i < steps.back()->count; ++i)
      state->step(steps.back()->first + i, steps.back()->lanes, told);
    told.clear();
  }
  return state;
}

void Tracker::run(Wave& wave, uint32_t first, uint32_t count, const Lanes& lanes,
                  Findings& findings) {
  const History history{wave.history, first, count, lanes};
  const uint32_t known = find(history);
  if (known == kForgotten && !wave.state && wave.history != kForgotten)
    wave.state = replay(wave.history);
  for (uint32_t i = 0; wave.state && i < count; ++i) wave.state->step(first + i, lanes, findings);
  wave.history = known != kForgotten ? known : remember(history);
}

}  // namespace lockstep::emu::hazard
