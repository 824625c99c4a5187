#include "harness/stats/changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "harness/report/text.h"
#include "support/error.h"

namespace lockstep::harness::stats {
namespace {

constexpr size_t kWorstShown = 5;
constexpr size_t kMostListed = 50;

// A threshold on one of these holds for both its static and its executed figure.
const std::map<std::string, std::vector<std::string>> kFamilies{
    {"cycles", {"cycles", "estimated_cycles"}},
    {"nops", {"nops", "executed_nops"}},
    {"instructions", {"instructions", "executed_instructions"}}};

double size_of(const Change& change) {
  return std::abs(static_cast<double>(change.after) - static_cast<double>(change.before));
}

void sort_by_share(std::vector<Change>& changes) {
  std::ranges::stable_sort(changes, std::greater(), [](const Change& change) {
    return size_of(change) / std::max<double>(change.before, 0.5);
  });
}

std::string movement(const Change& change) {
  return fmt::format("{} -> {} ({})", change.before, change.after, change.percent());
}

// A name in a table's cell.
std::string code_span(std::string_view text) {
  std::string span = "<code>";
  for (const char c : report::html_text(report::printable(text))) {
    span += std::string_view("|`*_[]\\~\n@$").find(c) != std::string_view::npos
                ? fmt::format("&#{};", int{c})
                : std::string(1, c);
  }
  return span + "</code>";
}

template <class Item, class Line>
std::string list(const std::vector<Item>& items, size_t most, const Line& line) {
  std::string text;
  for (size_t i = 0; i < std::min(items.size(), most); ++i) text += line(items[i]);
  return text;
}

}  // namespace

bool Change::hurts() const { return figure == "waves" ? after < before : after > before; }

std::string Change::percent() const {
  if (before == 0) return after == 0 ? "0.00%" : "from 0";
  const double share = 100 * size_of(*this) / static_cast<double>(before);
  return fmt::format("{}{:.2f}%", after > before ? "+" : after < before ? "-" : "", share);
}

Thresholds::Thresholds() {
  set("cycles=0");
  set("nops=0");
}

void Thresholds::set(const std::string& text) {
  const size_t equals = std::min(text.find('='), text.size());
  const std::string figure = text.substr(0, equals);
  Limit limit{-1, text.ends_with('%')};
  const char* const end = text.data() + text.size() - (limit.is_percent ? 1 : 0);
  if (equals == text.size() || std::from_chars(&text[equals + 1], end, limit.amount).ptr != end ||
      !(limit.amount >= 0)) {
    invalid("--max-regression {}: expected FIGURE=N or FIGURE=N%, such as cycles=1%", text);
  }
  if (std::ranges::count(kUsualFigures, figure) == 0) {
    invalid("--max-regression {}: the figures are {}", text, fmt::join(kUsualFigures, ", "));
  }
  for (const std::string& member :
       kFamilies.contains(figure) ? kFamilies.at(figure) : std::vector{figure})
    limits_[member] = limit;
}

bool Thresholds::refuses(const Change& change) const {
  const auto found = limits_.find(change.figure);
  if (found == limits_.end() || !change.hurts()) return false;
  const auto [amount, is_percent] = found->second;
  return is_percent ? 100 * size_of(change) > amount * static_cast<double>(change.before)
                    : size_of(change) > amount;
}

std::string Changes::verdict() const {
  if (passes()) return fmt::format("No regression in {} shaders.", shared);
  return fmt::format("{} regressions past their thresholds, and {} shaders lost.",
                     regressions.size(), lost.size());
}

Changes compare(const Table& before, const Table& after, const Thresholds& thresholds) {
  Changes changes;
  for (const auto& [key, entry] : after) {
    if (!before.contains(key)) changes.gained.push_back(key);
  }
  std::map<std::pair<isa::Target, std::string>, Summary> summaries;
  for (const auto& [key, old] : before) {
    const auto now = after.find(key);
    now == after.end() ? changes.lost.push_back(key) : void(++changes.shared);
    for (const auto& [figure, value] : old.figures) {
      if (now == after.end() || !now->second.figures.contains(figure)) continue;
      const Change change{key, figure, value, now->second.figures.at(figure)};
      Summary& summary = summaries[{key.target, figure}];
      const auto add = [&](Change& sum) {
        sum = {{"", change.key.target},
               change.figure,
               sum.before + change.before,
               sum.after + change.after};
      };
      add(summary.total);
      if (change.before == change.after) continue;
      add(summary.affected);
      (change.hurts() ? summary.hurt : summary.helped).push_back(change);
      if (thresholds.refuses(change)) changes.regressions.push_back(change);
    }
  }
  const std::vector<std::string> figures = figure_names(before);
  for (const isa::Target target : isa::kTargets) {
    for (const std::string& figure : figures) {
      auto summary = summaries.extract({target, figure});
      if (!summary) continue;
      sort_by_share(summary.mapped().hurt);
      sort_by_share(summary.mapped().helped);
      changes.summaries.push_back(std::move(summary.mapped()));
    }
  }
  sort_by_share(changes.regressions);
  return changes;
}

std::string to_text(const Changes& changes, const std::string& accept) {
  const auto line = [](const char* start) {
    return [start](const Change& change) {
      return fmt::format("{} {}: {}: {}\n", start, change.figure,
                         report::printable(change.key.text()), movement(change));
    };
  };
  std::string text;
  std::optional<isa::Target> target;
  for (const auto& [total, affected, helped, hurt] : changes.summaries) {
    const bool moved = !helped.empty() || !hurt.empty();
    if (std::exchange(target, total.key.target) != total.key.target)
      text += fmt::format("\n== {}\n", name(*target));
    text += fmt::format("total {} in shared programs: {}\n", total.figure, movement(total));
    if (!moved) continue;
    text += fmt::format("  {} in affected programs: {}\n  helped: {}\n  HURT: {}\n", total.figure,
                        movement(affected), helped.size(), hurt.size());
    text +=
        list(hurt, kWorstShown, line("    HURT")) + list(helped, kWorstShown, line("    helped"));
  }
  const auto named = [](const char* start) {
    return [start](const Key& key) {
      return fmt::format("  {} {}\n", start, report::printable(key.text()));
    };
  };
  text += fmt::format("\nLOST:   {}\n{}GAINED: {}\n{}\n", changes.lost.size(),
                      list(changes.lost, kMostListed, named("lost")), changes.gained.size(),
                      list(changes.gained, kMostListed, named("gained")));
  text += list(changes.regressions, kMostListed, line("regression in")) + changes.verdict() + "\n";
  return text.substr(1) +
         (changes.passes() ? "" : fmt::format("To accept the change: {}\n", accept));
}

std::string to_markdown(const Changes& changes, const std::string& accept) {
  std::string text = fmt::format("### Lockstep: {}\n", changes.verdict());
  std::string rows;
  for (const auto& [total, affected, helped, hurt] : changes.summaries) {
    if (helped.empty() && hurt.empty()) continue;
    rows += fmt::format("| {} | {} | {} | {} | {} | {} | {} | {} |\n", name(total.key.target),
                        code_span(total.figure), total.before, total.after, total.percent(),
                        affected.percent(), helped.size(), hurt.size());
  }
  if (!rows.empty())
    text +=
        "\n| Target | Figure | Before | After | Change | In affected | Helped | Hurt "
        "|\n|---|---|--:|--:|--:|--:|--:|--:|\n" +
        rows;
  if (!changes.regressions.empty()) {
    text += "\n| Worst regressions | Figure | Before | After | Change |\n|---|---|--:|--:|--:|\n";
    text += list(changes.regressions, kMostListed, [](const Change& change) {
      return fmt::format("| {} | {} | {} | {} | {} |\n", code_span(change.key.text()),
                         code_span(change.figure), change.before, change.after, change.percent());
    });
  }
  for (const auto& [title, keys] :
       {std::pair{"Lost", &changes.lost}, {"Gained", &changes.gained}}) {
    if (keys->empty()) continue;
    text += fmt::format("\n{}: {}\n\n{}", title, keys->size(),
                        list(*keys, kMostListed,
                             [](const Key& key) { return "- " + code_span(key.text()) + "\n"; }));
  }
  return text +
         (changes.passes() ? "" : fmt::format("\nTo accept the change: {}\n", code_span(accept)));
}

}  // namespace lockstep::harness::stats
