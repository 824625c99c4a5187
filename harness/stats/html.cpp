// The report as one page with no script: charts are SVG.
#include <algorithm>
#include <set>

#include "emu/check.h"
#include "emu/timing/estimate.h"
#include "harness/report/text.h"
#include "harness/stats/render.h"
#include "isa/isa.h"

namespace lockstep::harness::stats {
namespace {

using report::html_text;

constexpr size_t kMostShaders = 40;
// Longer listings are shown side by side without being matched up.
constexpr size_t kMostPairsOfLines = 4'000'000;
constexpr std::array kColours{"#0969da", "#cf222e", "#1a7f37", "#8250df", "#bc4c00", "#1b7c83"};

constexpr std::string_view kStyle = R"(<style>
td.value,th.value{text-align:right}svg{overflow:visible}svg text{font:12px system-ui,sans-serif;fill:currentColor}
.diff{width:100%;table-layout:fixed}.diff td{font:12px/1.35 ui-monospace,monospace;white-space:pre-wrap;border:0;padding:0 .5em}
.diff td.stall{width:7em;text-align:right;color:var(--note)}summary .change{margin-left:1em;white-space:nowrap}
.old{background:#cf222e22}.new{background:#1a7f3722}figure{margin:1em 4em 1em 0}
</style>
)";

// Of what it was before, or all of it if that was nothing.
double share_of(const Change& change) {
  return change.before == 0 ? 1 : change.size() / static_cast<double>(change.before);
}

std::string brief(const Change& change) {
  return fmt::format(R"x(<span class=change style="color:var(--{})">{} {}</span>)x",
                     change.hurts() ? "bad" : "good", html_text(change.figure), change.percent());
}

std::string bar(const Change& total, double widest_share) {
  const double width = total.before == total.after
                           ? 0
                           : std::max(100 * std::min(share_of(total) / widest_share, 1.0), 1.0);
  return fmt::format(
      R"x(<svg width="200" height="12"><rect x="{:.1f}" width="{:.1f}" height="12" fill="var(--{})"/><path d="M100 -3v18" stroke="gray"/></svg>)x",
      total.after > total.before ? 100 : 100 - width, width, total.hurts() ? "bad" : "good");
}

std::string totals(const Changes& changes) {
  double widest = 0.01;
  for (const Summary& summary : changes.summaries) {
    if (summary.total.before != 0) widest = std::max(widest, share_of(summary.total));
  }
  std::string text =
      "<h2>Totals</h2><table><tr><th>Target<th>Figure<th class=value>Before<th "
      "class=value>After<th class=value>Change<th><th class=value>Helped<th class=value>Hurt\n";
  for (const auto& [total, affected, helped, hurt] : changes.summaries) {
    if (helped.empty() && hurt.empty() && !total.figure.ends_with("cycles")) continue;
    text += fmt::format(
        "<tr><td>{}<td>{}<td class=value>{}<td class=value>{}<td class=value>{}<td>{}<td "
        "class=value>{}<td class=value>{}\n",
        name(total.key.target), html_text(total.figure), total.before, total.after, total.percent(),
        bar(total, widest), helped.size(), hurt.size());
  }
  return text + "</table>\n";
}

// Of the shaders that every table has, as a share of the first.
std::vector<double> trend_of(const std::vector<NamedTable>& tables, isa::Target target,
                             const std::string& figure) {
  std::vector<double> sums(tables.size());
  for (const auto& [key, first] : tables[0].table) {
    const auto has = [&, &key = key, model = first.model](const NamedTable& other) {
      const auto entry = other.table.find(key);
      return entry != other.table.end() && entry->second.figures.contains(figure) &&
             (!is_modelled(figure) || entry->second.model == model);
    };
    if (key.target != target || !std::ranges::all_of(tables, has)) continue;
    for (size_t i = 0; i < tables.size(); ++i)
      sums[i] += static_cast<double>(tables[i].table.at(key).figures.at(figure));
  }
  if (sums[0] == 0) return {};
  std::ranges::transform(sums, sums.begin(),
                         [first = sums[0]](double sum) { return 100 * sum / first; });
  return sums;
}

std::string trend_chart(const std::vector<NamedTable>& tables, const std::string& figure) {
  constexpr double kMargin = 44;  // For the labels.
  constexpr double kWidth = 360;
  constexpr double kHeight = 120;
  std::vector<std::vector<double>> lines(isa::all_targets().size());
  double low = 99;
  double high = 101;
  for (const isa::Target target : isa::all_targets()) {
    std::vector<double>& line = lines[static_cast<size_t>(target)];
    line = trend_of(tables, target, figure);
    for (const double value : line) {
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  std::string shapes;
  std::string legend;
  for (size_t t = 0; t < lines.size(); ++t) {
    if (lines[t].empty()) continue;
    std::string points;
    for (size_t i = 0; i < tables.size(); ++i) {
      const double x = kMargin + kWidth * i / (tables.size() - 1);
      const double y = kHeight * (high - lines[t][i]) / (high - low);
      points += fmt::format("{:.1f},{:.1f} ", x, y);
      shapes += fmt::format(
          R"(<circle cx="{:.1f}" cy="{:.1f}" r="3" fill="{}"><title>{}: {:.2f}%</title></circle>)",
          x, y, kColours[t], html_text(tables[i].name), lines[t][i]);
    }
    shapes += fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="2"/>)",
                          points, kColours[t]);
    legend += fmt::format(R"( <span style="color:{}">{}</span>)", kColours[t],
                          name(isa::all_targets()[t]));
  }
  if (shapes.empty()) return "";
  return fmt::format(
      R"(<figure><svg width="{0}" height="{1}"><path d="M{7} 0v{1}H{0}" fill="none" stroke="gray"/><text y="8">{2:.0f}%</text><text y="{1}">{3:.0f}%</text>{4}</svg><figcaption>{5}:{6}</figcaption></figure>)",
      kMargin + kWidth, kHeight, high, low, shapes, figure, legend, kMargin);
}

struct Line {
  std::string text;
  uint64_t stall_cycles = 0;
};

// Those of the launches or, for a shader that was only compiled, of the estimate.
std::map<uint32_t, uint64_t> stalls_of(isa::Target target, const Entry& entry) {
  if (entry.figures.contains("cycles")) return entry.stalls;
  Result<emu::timing::Description> code = emu::describe_timing(target, entry.code);
  return code ? emu::timing::estimate(code.value()).stalls : entry.stalls;
}

std::vector<Line> lines_of(isa::Target target, const Entry& entry) {
  std::vector<Line> lines;
  std::map<uint32_t, uint64_t> stalls = stalls_of(target, entry);
  Result<isa::Listing> listing = isa::disassemble(target, entry.code);
  for (const isa::ListingLine& line : listing ? listing.value() : isa::Listing()) {
    if (!line.label.empty()) lines.push_back({line.label + ":"});
    std::string text = "  " + line.text;
    text.erase(std::unique(text.begin() + 2, text.end(),
                           [](char a, char b) { return a == ' ' && b == ' '; }),
               text.end());
    lines.push_back({text, stalls[line.offset]});
  }
  return lines;
}

std::string cells(const Line* line, std::string_view mark) {
  if (line == nullptr) return "<td class=stall><td>";
  return fmt::format("<td class=stall>{}<td{}>{}",
                     line->stall_cycles != 0 ? std::to_string(line->stall_cycles) : "", mark,
                     html_text(line->text));
}

// Lines are matched up by their longest common subsequence.
std::string side_by_side(const std::vector<Line>& old, const std::vector<Line>& now) {
  const bool matches = old.size() * now.size() <= kMostPairsOfLines;
  const size_t pitch = now.size() + 1;
  std::vector<uint16_t> common(matches ? (old.size() + 1) * pitch : 0);
  const auto at = [&](size_t i, size_t j) { return matches ? common[i * pitch + j] : 0; };
  for (size_t i = matches ? old.size() : 0; i-- != 0;) {
    for (size_t j = now.size(); j-- != 0;)
      common[i * pitch + j] =
          old[i].text == now[j].text ? at(i + 1, j + 1) + 1 : std::max(at(i + 1, j), at(i, j + 1));
  }
  std::string text =
      "<table class=diff><tr><td class=stall>stall cycles<td>before<td class=stall>stall "
      "cycles<td>after\n";
  for (size_t i = 0, j = 0; i < old.size() || j < now.size();) {
    const bool both = i < old.size() && j < now.size();
    const bool same = both && old[i].text == now[j].text;
    const bool paired = same || (both && at(i + 1, j + 1) == at(i, j));
    const bool left = paired || j == now.size() || (both && at(i + 1, j) == at(i, j));
    const bool right = paired || !left;
    text += "<tr>" + cells(left ? &old[i] : nullptr, same ? "" : " class=old") +
            cells(right ? &now[j] : nullptr, same ? "" : " class=new") + "\n";
    i += left ? 1 : 0;
    j += right ? 1 : 0;
  }
  return text + "</table>";
}

// `worst` is the change that gave the shader its rank.
std::string shader_section(const Change& worst, const Entry& old, const Entry& now, bool open) {
  const Key& key = worst.key;
  std::string summary = html_text(key.text()) + " " + brief(worst);
  std::string rows;
  for (const auto& [figure, value] : old.figures) {
    if (!now.figures.contains(figure) || now.figures.at(figure) == value) continue;
    if (is_modelled(figure) && old.model != now.model) continue;
    const Change change{key, figure, value, now.figures.at(figure)};
    if (figure == "cycles" && worst.figure != figure) summary += " " + brief(change);
    rows += fmt::format(
        "<tr><td>{}<td class=value>{}<td class=value>{}<td class=value "
        "style=\"color:var(--{})\">{}\n",
        html_text(figure), value, change.after, change.hurts() ? "bad" : "good", change.percent());
  }
  const std::string text =
      fmt::format("<details class=test{}><summary>{}</summary><table>{}</table>",
                  open ? " open" : "", summary, rows);
  if (old.code.empty() || now.code.empty())
    return text + "<p>The code was not recorded.</details>\n";
  return text + "<h3>Assembly</h3>" +
         side_by_side(lines_of(key.target, old), lines_of(key.target, now)) + "</details>\n";
}

std::string changed_shaders(const Changes& changes, const Table& before, const Table& after) {
  std::vector<Change> ranked = changes.regressions;
  for (const auto list : {&Summary::hurt, &Summary::helped}) {
    for (const Summary& summary : changes.summaries)
      ranked.insert(ranked.end(), (summary.*list).begin(), (summary.*list).end());
  }
  std::set<Key> seen;
  std::string text;
  for (const Change& change : ranked) {
    if (!seen.insert(change.key).second || seen.size() > kMostShaders) continue;
    text += shader_section(change, before.at(change.key), after.at(change.key), seen.size() == 1);
  }
  return seen.empty() ? ""
                      : fmt::format("<h2>Changed shaders, worst first ({} of {})</h2>\n{}",
                                    std::min(seen.size(), kMostShaders), seen.size(), text);
}

}  // namespace

std::string to_html(const Changes& changes, const std::vector<NamedTable>& tables) {
  const NamedTable& before = tables[tables.size() - 2];
  std::string text = report::page_head("Lockstep cycle report").append(kStyle);
  text += fmt::format(
      "<h1>Lockstep cycle report</h1><p><span class=\"status {}\">{}</span> <code>{}</code> to "
      "<code>{}</code>\n",
      changes.passes() ? "good" : "bad", changes.verdict(), html_text(before.name),
      html_text(tables.back().name));
  if (tables.size() > 2) {
    text += fmt::format("<h2>Trend over {} files, from <code>{}</code></h2>\n", tables.size(),
                        html_text(tables[0].name));
    for (const char* figure : {"cycles", "estimated_cycles", "instructions", "nops"})
      text += trend_chart(tables, figure);
  }
  if (changes.models) text += fmt::format("<p>{}\n", changes.caveat());
  for (const Change& total : changes.total_regressions)
    text += fmt::format("<p>Past its threshold on {}: total {}\n", name(total.key.target),
                        brief(total));
  text += totals(changes);
  for (const auto& [title, keys] :
       {std::pair{"Lost", &changes.lost}, {"Gained", &changes.gained}}) {
    if (!keys->empty()) text += fmt::format("<h2>{}</h2>\n", title);
    for (const Key& key : *keys)
      text += fmt::format("<code>{}</code><br>\n", html_text(key.text()));
  }
  return text + changed_shaders(changes, before.table, tables.back().table) + "</body></html>\n";
}

}  // namespace lockstep::harness::stats
