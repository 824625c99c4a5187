#include "harness/stats/shader_profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <sstream>

#include "emu/check.h"
#include "emu/timing/estimate.h"
#include "harness/report/text.h"
#include "isa/isa.h"

namespace lockstep::harness::stats {
namespace {

std::string largest_first(const std::map<std::string, uint64_t>& totals) {
  std::vector<std::pair<std::string, uint64_t>> sorted(totals.begin(), totals.end());
  std::ranges::stable_sort(sorted, std::greater(), &std::pair<std::string, uint64_t>::second);
  std::vector<std::string> parts;
  for (const auto& [name, value] : sorted) {
    if (value != 0) parts.push_back(fmt::format("{} {}", name, value));
  }
  return parts.empty() ? "none" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string heading(std::string_view rest) {
  return fmt::format("\n{:>12} {:>14} {:<10} {:>4}  {}\n", "executions", "stall cycles", "mostly",
                     "live", rest);
}

}  // namespace

void ShaderProfile::Cost::add(const Cost& other) {
  executions += other.executions;
  std::ranges::transform(stalls, other.stalls, stalls.begin(), std::plus());
  live = std::max(live, other.live);
}

std::string ShaderProfile::Cost::columns() const {
  const uint64_t stalled = std::accumulate(stalls.begin(), stalls.end(), uint64_t{0});
  const std::string_view cause =
      stalled == 0 ? ""
                   : emu::timing::kStallNames[std::ranges::max_element(stalls) - stalls.begin()];
  return fmt::format("{:>12} {:>14} {:<10} {:>4}", executions, stalled, cause, live);
}

ShaderProfile::ShaderProfile(std::string name, isa::Target target, events::CompiledShader compiled,
                             Source source)
    : name_(std::move(name)),
      target_(target),
      compiled_(std::move(compiled)),
      source_(std::move(source)) {
  if (auto listing = isa::disassemble(target_, compiled_.code))
    listing_ = std::move(listing).value();
}

uint32_t ShaderProfile::line_at(uint32_t offset) const {
  const auto after =
      std::ranges::upper_bound(compiled_.lines, offset, {}, &protocol::SourceLine::offset);
  return after == compiled_.lines.begin() ? 0 : after[-1].line;
}

void ShaderProfile::add(const events::ShaderRun& run, Timeline& timeline) {
  ++launches_;
  for (const auto& [name, value] : run.counts) counts_[name] += value;
  for (const auto& [name, value] : run.busy) busy_[name] += value;
  for (const auto& [name, value] : run.stalls) stalls_[name] += value;
  cycles_by_limit_[run.limit] += run.count("cycles");
  for (const auto& instruction : run.instructions)
    costs_[instruction.offset].add({instruction.executions, std::to_array(instruction.stalls)});
  timeline.add(name_, run, [&](uint32_t offset) {
    const auto line = std::ranges::lower_bound(listing_, offset, {}, &isa::ListingLine::offset);
    return Timeline::Place{line != listing_.end() ? line->text : "", line_at(offset)};
  });
}

// Without the text, the lines that have code still have their numbers.
std::string ShaderProfile::source_listing(const Costs& by_offset) const {
  Costs costs;
  for (const auto& [offset, cost] : by_offset) costs[line_at(offset)].add(cost);
  costs.erase(0);
  if (costs.empty()) return "";
  std::string text = heading(report::printable(source_.file));
  if (source_.text.empty()) {
    for (const auto& [number, cost] : costs)
      text += fmt::format("{}  {:>5}\n", cost.columns(), number);
  }
  std::istringstream lines(source_.text);
  uint32_t number = source_.first_line;
  for (std::string line; std::getline(lines, line); ++number) {
    text += fmt::format("{:43}  {:>5}  {}\n", costs.contains(number) ? costs[number].columns() : "",
                        number, report::printable(line));
  }
  return text;
}

std::string ShaderProfile::text(const std::string& remark) const {
  const emu::timing::Description description =
      emu::describe_timing(target_, compiled_.code).value();
  const std::vector<uint16_t> live = emu::timing::live_registers(description);
  Costs costs = costs_;
  for (size_t i = 0; i < live.size(); ++i) costs[description.instructions[i].offset].live = live[i];

  Totals counts = counts_;
  std::string text =
      fmt::format("== {} on {}: {} cycles in {}; {} ran {} instructions and {} nops\n{}", name_,
                  name(target_), counts["cycles"], report::counted(launches_, "launch", "launches"),
                  report::counted(counts["waves"], "wave"), counts["instructions"], counts["nops"],
                  remark.empty() ? "" : remark + "\n");
  text +=
      fmt::format("cycles by limit: {}\nbusy cycles by unit: {}\nstall cycles of all waves: {}\n",
                  largest_first(cycles_by_limit_), largest_first(busy_), largest_first(stalls_));
  text += source_listing(costs) + heading(" line  assembly");
  for (const isa::ListingLine& line : listing_) {
    if (!line.label.empty()) text += fmt::format("{:52}{}:\n", "", line.label);
    if (!costs.contains(line.offset)) continue;
    const uint32_t number = line_at(line.offset);
    text += fmt::format("{}  {:>5}    {}\n", costs[line.offset].columns(),
                        number != 0 ? std::to_string(number) : "", line.text);
  }
  return text + "\n";
}

}  // namespace lockstep::harness::stats
