#include "harness/stats/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <set>

#include "harness/report/text.h"
#include "support/error.h"

namespace lockstep::harness::stats {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kFormat = "lockstep-stats";

isa::Code from_hex(const std::string& text) {
  isa::Code code(text.size() / 2);
  for (size_t i = 0; i < code.size(); ++i) {
    const char* const digits = &text[2 * i];
    if (std::from_chars(digits, digits + 2, code[i], 16).ptr != digits + 2)
      invalid("its code is not hexadecimal");
  }
  return code;
}

Table read_table(const Json& file) {
  if (!file.is_object() || file.value("format", "") != kFormat)
    invalid("it was not written by lockstep stats");
  if (file.at("version") > kFormatVersion)
    invalid("its format is version {}, which needs a later Lockstep", file.at("version").dump());
  Table table;
  for (const Json& row : file.at("shaders")) {
    const std::optional<isa::Target> target = isa::find_target(row.at("target").get<std::string>());
    if (!target) invalid("there is no target {}", row.at("target").dump());
    Entry entry{row.value("stage", ""), {}, from_hex(row.value("code", ""))};
    for (const auto& [figure, value] : row.at("figures").items()) {
      if (!value.is_number_unsigned())
        invalid("{} of {} is not a count", figure, row.at("shader").dump());
      entry.figures[figure] = value;
    }
    const Key key{row.at("shader"), *target};
    if (!table.emplace(key, std::move(entry)).second) invalid("it has {} twice", key.text());
  }
  return table;
}

}  // namespace

std::string to_json(const Table& table) {
  std::string text =
      fmt::format("{{\"format\":\"{}\",\"version\":{},\"shaders\":[", kFormat, kFormatVersion);
  for (const char* separator = "\n"; const auto& [key, entry] : table) {
    Json row{{"shader", key.shader},
             {"target", name(key.target)},
             {"stage", entry.stage},
             {"figures", entry.figures}};
    if (!entry.code.empty()) row["code"] = fmt::format("{:02x}", fmt::join(entry.code, ""));
    text +=
        std::exchange(separator, ",\n") + row.dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  return text + "\n]}\n";
}

Table from_json(std::string_view text, const std::string& origin) {
  try {
    return read_table(Json::parse(text));
  } catch (const std::exception& error) {
    invalid("{}: cannot read these figures: {}", origin, error.what());
  }
}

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
