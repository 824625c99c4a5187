// The report as one page with no script: charts are SVG.
#include <algorithm>
#include <set>

#include "harness/report/text.h"
#include "harness/stats/render.h"
#include "isa/isa.h"

namespace lockstep::harness::stats {
namespace {

using report::html_text;

constexpr size_t kMostShaders = 40;
// Longer listings are shown side by side without being matched up.
constexpr size_t kMostPairsOfLines = 4'000'000;
constexpr std::array kColours{"#0969da", "#cf222e", "#1a7f37"};

constexpr std::string_view kStyle = R"(<style>
td.value,th.value{text-align:right}svg{overflow:visible}svg text{font:12px system-ui,sans-serif;fill:currentColor}
.diff{width:100%;table-layout:fixed}.diff td{font:12px/1.35 ui-monospace,monospace;white-space:pre-wrap;border:0;padding:0 .5em}
.old{background:#cf222e22}.new{background:#1a7f3722}figure{margin:1em 4em 1em 0}
</style>
)";

// Of what it was before, or all of it if that was nothing.
double share_of(const Change& change) {
  return change.before == 0 ? 1 : change.size() / static_cast<double>(change.before);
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
    const auto has = [&, &key = key](const NamedTable& other) {
      return other.table.contains(key) && other.table.at(key).figures.contains(figure);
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
  std::array<std::vector<double>, isa::kTargets.size()> lines;
  double low = 99;
  double high = 101;
  for (const isa::Target target : isa::kTargets) {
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
    legend +=
        fmt::format(R"( <span style="color:{}">{}</span>)", kColours[t], name(isa::kTargets[t]));
  }
  if (shapes.empty()) return "";
  return fmt::format(
      R"(<figure><svg width="{0}" height="{1}"><path d="M{7} 0v{1}H{0}" fill="none" stroke="gray"/><text y="8">{2:.0f}%</text><text y="{1}">{3:.0f}%</text>{4}</svg><figcaption>{5}:{6}</figcaption></figure>)",
      kMargin + kWidth, kHeight, high, low, shapes, figure, legend, kMargin);
}

std::vector<std::string> lines_of(isa::Target target, const isa::Code& code) {
  std::vector<std::string> lines;
  Result<isa::Listing> listing = isa::disassemble(target, code);
  for (const isa::ListingLine& line : listing ? listing.value() : isa::Listing()) {
    if (!line.label.empty()) lines.push_back(line.label + ":");
    std::string text = "  " + line.text;
    text.erase(std::unique(text.begin() + 2, text.end(),
                           [](char a, char b) { return a == ' ' && b == ' '; }),
               text.end());
    lines.push_back(text);
  }
  return lines;
}

// Lines are matched up by their longest common subsequence.
std::string side_by_side(const std::vector<std::string>& old, const std::vector<std::string>& now) {
  const bool matches = old.size() * now.size() <= kMostPairsOfLines;
  const size_t pitch = now.size() + 1;
  std::vector<uint16_t> common(matches ? (old.size() + 1) * pitch : 0);
  const auto at = [&](size_t i, size_t j) { return matches ? common[i * pitch + j] : 0; };
  for (size_t i = matches ? old.size() : 0; i-- != 0;) {
    for (size_t j = now.size(); j-- != 0;)
      common[i * pitch + j] =
          old[i] == now[j] ? at(i + 1, j + 1) + 1 : std::max(at(i + 1, j), at(i, j + 1));
  }
  std::string text = "<table class=diff>\n";
  for (size_t i = 0, j = 0; i < old.size() || j < now.size();) {
    const bool both = i < old.size() && j < now.size();
    const bool same = both && old[i] == now[j];
    const bool paired = same || (both && at(i + 1, j + 1) == at(i, j));
    const bool left = paired || j == now.size() || (both && at(i + 1, j) == at(i, j));
    const bool right = paired || !left;
    text += fmt::format("<tr><td{}>{}<td{}>{}\n", left && !same ? " class=old" : "",
                        left ? html_text(old[i]) : "", right && !same ? " class=new" : "",
                        right ? html_text(now[j]) : "");
    i += left ? 1 : 0;
    j += right ? 1 : 0;
  }
  return text + "</table>";
}

std::string shader_section(const Key& key, const Entry& old, const Entry& now, bool open) {
  std::string text = fmt::format("<details class=test{}><summary>{}</summary><table>",
                                 open ? " open" : "", html_text(key.text()));
  for (const auto& [figure, value] : old.figures) {
    if (!now.figures.contains(figure) || now.figures.at(figure) == value) continue;
    const Change change{key, figure, value, now.figures.at(figure)};
    text += fmt::format(
        "<tr><td>{}<td class=value>{}<td class=value>{}<td class=value "
        "style=\"color:var(--{})\">{}\n",
        html_text(figure), value, change.after, change.hurts() ? "bad" : "good", change.percent());
  }
  text += "</table>";
  if (old.code.empty() || now.code.empty())
    return text + "<p>The code was not recorded.</details>\n";
  return text + "<h3>Before, and after</h3>" +
         side_by_side(lines_of(key.target, old.code), lines_of(key.target, now.code)) +
         "</details>\n";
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
    text +=
        shader_section(change.key, before.at(change.key), after.at(change.key), seen.size() == 1);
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
