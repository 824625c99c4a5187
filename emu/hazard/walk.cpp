#include <algorithm>
#include <set>
#include <tuple>

#include "emu/hazard/rules.h"

namespace lockstep::emu::hazard {
namespace {

// Runs of instructions that are entered only at the top, so that few states need keeping.
struct Flow {
  struct Run {
    uint32_t first = 0;
    uint32_t last = 0;
    std::vector<uint32_t> next;  // Instructions.
  };

  std::vector<Run> runs;
  std::vector<uint32_t> run_of;
};

Flow find_runs(const Rules& rules, Reading reading) {
  const uint32_t size = rules.size();
  std::vector<bool> starts(size + 1);
  std::vector<uint32_t> next;
  const auto find_successors = [&](uint32_t index) {
    next.clear();
    rules.successors(index, reading, next);
    std::erase_if(next, [&](uint32_t to) { return to >= size; });
  };
  starts[rules.entry()] = starts.back() = true;
  for (uint32_t index = 0; index < size; ++index) {
    find_successors(index);
    if (next.size() == 1 && next[0] == index + 1) continue;
    starts[index + 1] = true;
    for (const uint32_t to : next) starts[to] = true;
  }

  Flow flow;
  for (uint32_t index = 0, first = 0; index < size; ++index) {
    flow.run_of.push_back(flow.runs.size());
    if (!starts[index + 1]) continue;
    find_successors(index);
    flow.runs.push_back({first, index, next});
    first = index + 1;
  }
  return flow;
}

auto identity(const Finding& finding) {
  return std::tie(finding.condition, finding.offset, finding.rule);
}

bool comes_before(const Finding& a, const Finding& b) { return identity(a) < identity(b); }

void sort_and_drop_repeats(Findings& findings) {
  std::ranges::stable_sort(findings, comes_before);
  const auto same = [](const Finding& a, const Finding& b) { return identity(a) == identity(b); };
  findings.erase(std::unique(findings.begin(), findings.end(), same), findings.end());
}

Findings walk(const Rules& rules, Reading reading, Reach reach) {
  std::unique_ptr<State> start = rules.start(reading);
  if (!start || rules.size() == 0) return {};
  const Flow flow = find_runs(rules, reading);
  std::vector<std::unique_ptr<State>> entries(flow.runs.size());
  std::set<uint32_t> pending;
  const auto start_at = [&](uint32_t run) {
    entries[run] = start->clone();
    pending.insert(run);
  };
  start_at(flow.run_of[rules.entry()]);

  Findings findings;
  for (uint32_t unreached = reach == Reach::kEverything ? 0 : entries.size();;) {
    while (pending.empty() && unreached < entries.size()) {
      if (!entries[unreached]) start_at(unreached);
      ++unreached;
    }
    if (pending.empty()) break;
    const uint32_t number = pending.extract(pending.begin()).value();
    const Flow::Run& run = flow.runs[number];
    const std::unique_ptr<State> state = entries[number]->clone();
    for (uint32_t index = run.first; index <= run.last; ++index) {
      state->step(index, kEveryLane, findings);
    }
    for (const uint32_t to : run.next) {
      std::unique_ptr<State> arriving = state->clone();
      arriving->follow(run.last, to);
      std::unique_ptr<State>& entry = entries[flow.run_of[to]];
      if (entry && !entry->merge(*arriving)) continue;
      if (!entry) entry = std::move(arriving);
      pending.insert(flow.run_of[to]);
    }
  }
  sort_and_drop_repeats(findings);
  return findings;
}

}  // namespace

Finding unfollowed_jump(uint32_t offset) {
  return {.rule = "code.unread",
          .offset = offset,
          .message = "where this leads is not known, so what is in flight is not followed there",
          .remedy = "check that path by hand"};
}

void Verdict::conclude() {
  sort_and_drop_repeats(findings);
  sort_and_drop_repeats(undecided);
  const bool violates = std::ranges::any_of(findings, [](const Finding& f) { return !f.advisory; });
  kind = violates ? Kind::kViolation : undecided.empty() ? Kind::kClean : Kind::kUndecided;
}

Verdict check(const Rules& rules, Reach reach) {
  Verdict verdict;
  rules.check_form(verdict.findings);
  const Findings possible = walk(rules, Reading::kPossible, reach);
  if (!possible.empty()) {
    const Findings certain = walk(rules, Reading::kCertain, Reach::kFromEntry);
    std::ranges::set_difference(possible, certain, std::back_inserter(verdict.undecided),
                                comes_before);
    verdict.findings.insert(verdict.findings.end(), certain.begin(), certain.end());
  }
  // The tracker does not see conditions, so what depends on both one and the lanes only warns.
  for (Finding& finding : verdict.undecided) {
    if (!finding.condition) continue;
    finding.advisory = true;
    verdict.findings.push_back(finding);
  }
  std::erase_if(verdict.undecided, [](const Finding& finding) { return finding.advisory; });
  sort_and_drop_repeats(verdict.findings);
  const auto conditional = std::ranges::find_if(
      verdict.findings, [](const Finding& finding) { return finding.condition.has_value(); });
  verdict.conditional.assign(conditional, verdict.findings.end());
  verdict.findings.erase(conditional, verdict.findings.end());

  verdict.conclude();
  return verdict;
}

}  // namespace lockstep::emu::hazard
