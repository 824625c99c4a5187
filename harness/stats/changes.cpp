#include "harness/stats/changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "harness/report/text.h"
#include "support/error.h"

namespace lockstep::harness::stats {
namespace {

// A threshold on one of these holds for both its static and its executed figure.
constexpr std::pair<std::string_view, const char*> kTwins[] = {
    {"cycles", "estimated_cycles"},
    {"nops", "executed_nops"},
    {"instructions", "executed_instructions"}};

constexpr std::pair<const char*, const char*> kStandIns[] = {{"cycles", "executed_instructions"},
                                                             {"estimated_cycles", "instructions"}};

using Summaries = std::map<std::pair<isa::Target, std::string>, Summary>;

// Growth from zero ranks above the same growth from one.
void sort_by_share(std::vector<Change>& changes) {
  std::ranges::stable_sort(changes, std::greater(), [](const Change& change) {
    return change.size() / std::max<double>(change.before, 0.5);
  });
}

void add_to(Change& sum, const Change& change) {
  sum.key = {"(all shaders)", change.key.target};
  sum.figure = change.figure;
  sum.before += change.before;
  sum.after += change.after;
}

void add_to(Summary& summary, const Change& change) {
  add_to(summary.total, change);
  if (change.before == change.after) return;
  add_to(summary.affected, change);
  (change.hurts() ? summary.hurt : summary.helped).push_back(change);
}

std::vector<Summary> in_order(Summaries summaries, const std::vector<std::string>& figures) {
  std::vector<Summary> ordered;
  for (const isa::Target target : isa::all_targets()) {
    for (const std::string& figure : figures) {
      const auto found = summaries.find({target, figure});
      if (found == summaries.end()) continue;
      Summary& summary = ordered.emplace_back(std::move(found->second));
      sort_by_share(summary.hurt);
      sort_by_share(summary.helped);
    }
  }
  return ordered;
}

}  // namespace

bool Change::hurts() const { return figure == "waves" ? after < before : after > before; }

double Change::size() const {
  return static_cast<double>(std::max(before, after) - std::min(before, after));
}

std::string Change::percent() const {
  if (before == 0) return after == 0 ? "0.00%" : "from 0";
  const double share = 100 * size() / static_cast<double>(before);
  int digits = 2;
  for (double shown = 100 * share; shown != 0 && shown < 1; shown *= 10) ++digits;
  return fmt::format("{}{:.{}f}%", after > before ? "+" : after < before ? "-" : "", share, digits);
}

Thresholds::Thresholds() {
  set("cycles=0");
  set("nops=0");
}

void Thresholds::set(const std::string& text) { parse("--max-regression", text, limits_); }

void Thresholds::set_total(const std::string& text) {
  parse("--max-total-regression", text, total_limits_);
}

Thresholds Thresholds::without_cycles() const {
  Thresholds others = *this;
  for (Limits* limits : {&others.limits_, &others.total_limits_}) {
    for (const auto& [cycles, instructions] : kStandIns) {
      if (auto limit = limits->extract(cycles)) limits->try_emplace(instructions, limit.mapped());
    }
  }
  return others;
}

void Thresholds::parse(std::string_view option, const std::string& text, Limits& limits) {
  const size_t equals = std::min(text.find('='), text.size());
  const std::string figure = text.substr(0, equals);
  Limit limit{-1, text.ends_with('%')};
  const char* const end = text.data() + text.size() - (limit.is_percent ? 1 : 0);
  if (equals == text.size() || std::from_chars(&text[equals + 1], end, limit.amount).ptr != end ||
      !(limit.amount >= 0)) {
    invalid("{} {}: expected FIGURE=N or FIGURE=N%, such as cycles=1%", option, text);
  }
  if (std::ranges::count(kUsualFigures, figure) == 0) {
    invalid("{} {}: the figures are {}", option, text, fmt::join(kUsualFigures, ", "));
  }
  limits[figure] = limit;
  for (const auto& [name, twin] : kTwins) {
    if (name == figure) limits[twin] = limit;
  }
}

bool Thresholds::exceeds(const Change& change, const Limits& limits) {
  const auto found = limits.find(change.figure);
  if (found == limits.end() || !change.hurts()) return false;
  const auto [amount, is_percent] = found->second;
  return is_percent ? 100 * change.size() > amount * static_cast<double>(change.before)
                    : change.size() > amount;
}

std::string Changes::verdict() const {
  if (passes()) return fmt::format("No regression in {} shaders.", shared);
  return fmt::format("{} regressions past their thresholds, and {} shaders lost.",
                     regressions.size() + total_regressions.size(), lost.size());
}

std::string Changes::caveat() const {
  if (!models) return "";
  return fmt::format(
      "Cycles were not compared, since timing model {} made the older file and model {} the newer. "
      "Instructions were gated in their place. Record the older file again to gate cycles.",
      models->first, models->second);
}

std::vector<Change> Changes::all_regressions() const {
  std::vector<Change> all = total_regressions;
  all.insert(all.end(), regressions.begin(), regressions.end());
  return all;
}

Changes compare(const Table& before, const Table& after, const Thresholds& given) {
  Changes changes;
  if (!before.empty() && !after.empty() &&
      before.begin()->second.model != after.begin()->second.model)
    changes.models = {before.begin()->second.model, after.begin()->second.model};
  const Thresholds thresholds = changes.models ? given.without_cycles() : given;
  for (const auto& [key, entry] : after) {
    if (!before.contains(key)) changes.gained.push_back(key);
  }
  Summaries summaries;
  for (const auto& [key, old] : before) {
    if (!after.contains(key)) {
      changes.lost.push_back(key);
      continue;
    }
    ++changes.shared;
    const std::map<std::string, uint64_t>& now = after.at(key).figures;
    for (const auto& [figure, value] : old.figures) {
      if (changes.models && is_modelled(figure)) continue;
      if (now.contains(figure)) {
        const Change change{key, figure, value, now.at(figure)};
        add_to(summaries[{key.target, figure}], change);
        if (thresholds.refuses(change)) changes.regressions.push_back(change);
      } else if (thresholds.gates(figure)) {
        invalid("{}: its {} cannot be gated, since only the older file has that figure",
                report::printable(key.text()), figure);
      }
    }
  }
  changes.summaries = in_order(std::move(summaries), figure_names(before));
  for (const Summary& summary : changes.summaries) {
    if (thresholds.refuses_total(summary.total)) changes.total_regressions.push_back(summary.total);
  }
  sort_by_share(changes.regressions);
  return changes;
}

}  // namespace lockstep::harness::stats
