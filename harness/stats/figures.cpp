#include "harness/stats/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/report/text.h"

namespace lockstep::harness::stats {

std::vector<std::string> figure_names(const Table& table) {
  std::set<std::string> present;
  for (const auto& [key, entry] : table) {
    for (const auto& [figure, value] : entry.figures) present.insert(figure);
  }
  std::vector<std::string> names;
  for (const char* usual : kUsualFigures) {
    if (present.erase(usual) != 0) names.emplace_back(usual);
  }
  names.insert(names.end(), present.begin(), present.end());
  return names;
}

std::string to_csv(const Table& table) {
  const std::vector<std::string> names = figure_names(table);
  std::string text = fmt::format("shader,target,stage,{}\n", fmt::join(names, ","));
  for (const auto& [key, entry] : table) {
    text += fmt::format("{},{},{}", report::csv_field(key.shader), name(key.target), entry.stage);
    for (const std::string& figure : names) {
      text += entry.figures.contains(figure) ? fmt::format(",{}", entry.figures.at(figure)) : ",";
    }
    text += "\n";
  }
  return text;
}

std::string to_shader_db(const Table& table) {
  const std::vector<std::string> names = figure_names(table);
  std::string text;
  for (const auto& [key, entry] : table) {
    std::string shader = key.text();
    std::ranges::replace_if(shader, [](unsigned char c) { return c <= ' '; }, '_');
    std::vector<std::string> figures;
    // Its report wants every figure on every line.
    for (const std::string& figure : names) {
      figures.push_back(fmt::format(
          "{} {}", entry.figures.contains(figure) ? entry.figures.at(figure) : 0, figure));
    }
    const char* const stage = entry.stage == "vertex"     ? "VS"
                              : entry.stage == "fragment" ? "FS"
                                                          : "CS";
    text += fmt::format("{} - {} shader: {}\n", shader, stage, fmt::join(figures, ", "));
  }
  return text;
}

}  // namespace lockstep::harness::stats
