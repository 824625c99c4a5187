#include "harness/stats/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "harness/report/text.h"

namespace lockstep::harness::stats {
namespace {

// What a launch's statistics are called among the figures.
constexpr std::pair<const char*, const char*> kExecutedFigures[] = {
    {"instructions", "executed_instructions"}, {"nops", "executed_nops"}, {"cycles", "cycles"}};

}  // namespace

Entry entry_of(const events::CompiledShader& shader, bool runs) {
  Entry entry{.stage = std::string(name(shader.stage)), .code = shader.code};
  for (const auto& [figure, value] : shader.figures) entry.figures[figure] = value;
  entry.figures["code_bytes"] = entry.code.size();
  if (runs) add_run(entry, {});
  return entry;
}

void add_run(Entry& entry, const events::ShaderRun& run) {
  for (const protocol::Profile::Instruction& instruction : run.instructions) {
    const uint64_t cycles =
        std::accumulate(std::begin(instruction.stalls), std::end(instruction.stalls), uint64_t{0});
    if (cycles != 0) entry.stalls[instruction.offset] += cycles;
  }
  for (const auto& [statistic, figure] : kExecutedFigures)
    entry.figures[figure] += run.count(statistic);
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
