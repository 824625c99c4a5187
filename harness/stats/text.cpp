// The report as plain text, in the words of shader-db's, and as Markdown.
#include "harness/report/text.h"

#include <fmt/format.h>

#include <optional>
#include <span>
#include <utility>

#include "harness/stats/render.h"

namespace lockstep::harness::stats {
namespace {

constexpr size_t kWorstShown = 5;
constexpr size_t kMostListed = 50;

template <class Item>
std::span<const Item> at_most(size_t count, const std::vector<Item>& items) {
  return std::span(items).first(std::min(count, items.size()));
}

std::string movement(const Change& change) {
  return fmt::format("{} -> {} ({})", change.before, change.after, change.percent());
}

std::string change_lines(std::string_view start, std::span<const Change> changes) {
  std::string text;
  for (const Change& change : changes) {
    text +=
        fmt::format("{} {}: {}: {}\n", start, change.figure, change.key.text(), movement(change));
  }
  return text;
}

std::string key_lines(std::string_view start, const std::vector<Key>& keys) {
  std::string text;
  for (const Key& key : at_most(kMostListed, keys))
    text += fmt::format("  {} {}\n", start, key.text());
  return text;
}

std::string summary_lines(const Summary& summary) {
  const auto& [total, affected, helped, hurt] = summary;
  std::string text =
      fmt::format("total {} in shared programs: {}\n", total.figure, movement(total));
  if (helped.empty() && hurt.empty()) return text;
  text += fmt::format("  {} in affected programs: {}\n  helped: {}\n  HURT: {}\n", total.figure,
                      movement(affected), helped.size(), hurt.size());
  return text + change_lines("    HURT", at_most(kWorstShown, hurt)) +
         change_lines("    helped", at_most(kWorstShown, helped));
}

// A name that Markdown leaves alone, in a table's cell too.
std::string code_span(std::string_view text) {
  constexpr std::string_view kMarkup = "|`*_[]\\~\n@$";
  std::string span = "<code>";
  for (const char c : report::html_text(text)) {
    span += kMarkup.find(c) != kMarkup.npos ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return span + "</code>";
}

std::string totals_table(const std::vector<Summary>& summaries) {
  std::string rows;
  for (const auto& [total, affected, helped, hurt] : summaries) {
    if (helped.empty() && hurt.empty()) continue;
    rows += fmt::format("| {} | {} | {} | {} | {} | {} | {} | {} |\n", name(total.key.target),
                        code_span(total.figure), total.before, total.after, total.percent(),
                        affected.percent(), helped.size(), hurt.size());
  }
  if (rows.empty()) return "";
  return "\n| Target | Figure | Before | After | Change | In affected | Helped | Hurt |\n"
         "|---|---|--:|--:|--:|--:|--:|--:|\n" +
         rows;
}

std::string regressions_table(const std::vector<Change>& regressions) {
  if (regressions.empty()) return "";
  std::string text =
      "\n| Worst regressions | Figure | Before | After | Change |\n|---|---|--:|--:|--:|\n";
  for (const Change& change : at_most(kMostListed, regressions)) {
    text += fmt::format("| {} | {} | {} | {} | {} |\n", code_span(change.key.text()),
                        code_span(change.figure), change.before, change.after, change.percent());
  }
  return text;
}

std::string key_list(std::string_view title, const std::vector<Key>& keys) {
  if (keys.empty()) return "";
  std::string text = fmt::format("\n{}: {}\n\n", title, keys.size());
  for (const Key& key : at_most(kMostListed, keys)) text += "- " + code_span(key.text()) + "\n";
  return text;
}

}  // namespace

std::string to_text(const Changes& changes, const std::string& accept) {
  std::string text;
  std::optional<isa::Target> target;
  for (const Summary& summary : changes.summaries) {
    if (std::exchange(target, summary.total.key.target) != summary.total.key.target) {
      text += fmt::format("{}== {}\n", text.empty() ? "" : "\n", name(*target));
    }
    text += summary_lines(summary);
  }
  if (!text.empty()) text += "\n";
  text += fmt::format("LOST:   {}\n{}", changes.lost.size(), key_lines("lost", changes.lost));
  text +=
      fmt::format("GAINED: {}\n{}\n", changes.gained.size(), key_lines("gained", changes.gained));
  text += change_lines("regression in", at_most(kMostListed, changes.all_regressions()));
  if (changes.models) text += changes.caveat() + "\n";
  text += changes.verdict() + "\n";
  if (!changes.passes()) text += fmt::format("To accept the change: {}\n", accept);
  return report::printable(text);
}

std::string to_markdown(const Changes& changes, const std::string& accept) {
  std::string text = fmt::format("### Lockstep: {}\n", changes.verdict());
  if (changes.models) text += "\n" + changes.caveat() + "\n";
  text += totals_table(changes.summaries) + regressions_table(changes.all_regressions());
  text += key_list("Lost", changes.lost) + key_list("Gained", changes.gained);
  if (!changes.passes()) text += fmt::format("\nTo accept the change: {}\n", code_span(accept));
  return text;
}

}  // namespace lockstep::harness::stats
