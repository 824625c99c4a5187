#include "harness/stats/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <sstream>

#include "emu/check.h"
#include "emu/timing/estimate.h"
#include "harness/gate/artifacts.h"
#include "harness/report/text.h"
#include "isa/isa.h"

namespace lockstep::harness::stats {
namespace {

using emu::timing::kStallNames;
using emu::timing::Stalls;
using nlohmann::json;
using Totals = std::map<std::string, uint64_t>;

constexpr size_t kMostTimelineEvents = 200'000;

// Of an instruction, or of all those of a source line.
struct Cost {
  uint64_t executions = 0;
  Stalls stalls{};
  uint16_t live = 0;

  void add(const Cost& other) {
    executions += other.executions;
    std::ranges::transform(stalls, other.stalls, stalls.begin(), std::plus());
    live = std::max(live, other.live);
  }

  std::string columns() const {
    const uint64_t stalled = std::accumulate(stalls.begin(), stalls.end(), uint64_t{0});
    const std::string_view cause =
        stalled == 0 ? "" : kStallNames[std::ranges::max_element(stalls) - stalls.begin()];
    return fmt::format("{:>12} {:>14} {:<10} {:>4}", executions, stalled, cause, live);
  }
};

struct Shader {
  isa::Code code;
  isa::Listing listing;
  std::vector<protocol::SourceLine> lines;
  std::map<uint32_t, Cost> costs;  // By offset.
  unsigned launches = 0;
  Totals counts;
  Totals busy;
  Totals stalls;
  Totals cycles_by_limit;

  uint32_t line_at(uint32_t offset) const {
    const auto after = std::ranges::upper_bound(lines, offset, {}, &protocol::SourceLine::offset);
    return after == lines.begin() ? 0 : after[-1].line;
  }
};

std::string largest_first(const Totals& totals) {
  std::vector<std::pair<std::string, uint64_t>> sorted(totals.begin(), totals.end());
  std::ranges::stable_sort(sorted, std::greater(), &std::pair<std::string, uint64_t>::second);
  std::vector<std::string> parts;
  for (const auto& [name, value] : sorted) {
    if (value != 0) parts.push_back(fmt::format("{} {}", name, value));
  }
  return parts.empty() ? "none" : fmt::format("{}", fmt::join(parts, ", "));
}

// Launches, one after another, in the JSON trace format. A microsecond of the viewer's is a cycle.
class Timeline {
 public:
  void add_launch(const Shader& shader, const std::string& name, const protocol::Profile& profile,
                  uint64_t cycles) {
    add_span(0, name, 0, cycles, {{"limit", profile.limit}});
    for (const protocol::Profile::Span& span : profile.timeline) {
      if (span.stall == protocol::kUnknown) {
        add_span(span.slot + 1, "wave", span.begin, span.end, json::object());
        continue;
      }
      const auto line =
          std::ranges::lower_bound(shader.listing, span.offset, {}, &isa::ListingLine::offset);
      add_span(span.slot + 1, std::string(kStallNames[span.stall]), span.begin, span.end,
               {{"instruction", line != shader.listing.end() ? line->text : ""},
                {"line", shader.line_at(span.offset)}});
    }
    now_ += cycles;
  }

  std::string text() const {
    return json{{"traceEvents", events_}}.dump(-1, ' ', false, json::error_handler_t::replace);
  }

 private:
  void add_span(uint32_t track, const std::string& name, uint64_t begin, uint64_t end,
                json details) {
    if (events_.size() >= kMostTimelineEvents) return;
    for (; tracks_ <= track; ++tracks_) {
      const char* const title =
          std::array{"launches", "the mean wave", "the longest wave"}.at(tracks_);
      events_.push_back({{"ph", "M"},
                         {"name", "thread_name"},
                         {"pid", 1},
                         {"tid", tracks_ + 1},
                         {"args", {{"name", title}}}});
    }
    events_.push_back({{"ph", "X"},
                       {"name", name},
                       {"pid", 1},
                       {"tid", track + 1},
                       {"ts", now_ + begin},
                       {"dur", end - begin},
                       {"args", std::move(details)}});
  }

  json events_ = json::array();
  uint32_t tracks_ = 0;
  uint64_t now_ = 0;
};

class Profiler {
 public:
  Profiler(const script::Test& test, isa::Target target) : test_(test), target_(target) {}

  void hear(const runner::Finding& finding, const protocol::Event& event) {
    if (finding.kind != protocol::EventKind::kCompiled &&
        finding.kind != protocol::EventKind::kExecuted)
      return;
    Shader& shader = shaders_[{finding.pipeline, *finding.stage}];
    if (finding.kind == protocol::EventKind::kCompiled) {
      shader.code.assign(event.code.begin(), event.code.end());
      shader.lines.assign(event.lines.begin(), event.lines.end());
      if (auto listing = isa::disassemble(target_, shader.code))
        shader.listing = std::move(listing).value();
      return;
    }
    ++shader.launches;
    const uint64_t cycles =
        std::ranges::find(finding.statistics, "cycles", &runner::Statistic::name)->value;
    for (const auto& [name, value] : finding.statistics) shader.counts[name] += value;
    for (const auto& [name, value] : event.profile.busy) shader.busy[name] += value;
    for (const auto& [name, value] : event.profile.stalls) shader.stalls[name] += value;
    shader.cycles_by_limit[event.profile.limit] += cycles;
    for (const auto& instruction : event.profile.instructions) {
      shader.costs[instruction.offset].add(
          {instruction.executions, std::to_array(instruction.stalls)});
    }
    timeline_.add_launch(shader, gate::shader_name(test_, finding.pipeline, *finding.stage),
                         event.profile, cycles);
  }

  std::string text() {
    std::string all;
    for (auto& [key, shader] : shaders_) {
      if (shader.launches != 0) all += describe(key.first, key.second, shader);
    }
    return all;
  }

  std::string timeline() const { return timeline_.text(); }

 private:
  static std::string heading(std::string_view rest) {
    return fmt::format("\n{:>12} {:>14} {:<10} {:>4}  {}\n", "executions", "stall cycles", "mostly",
                       "live", rest);
  }

  std::string source_listing(const script::Shader& source, const Shader& shader) const {
    if (!source.has_source_lines() || shader.lines.empty()) return "";
    std::map<uint32_t, Cost> costs;
    for (const auto& [offset, cost] : shader.costs) costs[shader.line_at(offset)].add(cost);
    std::string text = heading(report::printable(source.file));
    std::istringstream lines(source.source);
    uint32_t number = source.first_line;
    for (std::string line; std::getline(lines, line); ++number) {
      text +=
          fmt::format("{:43}  {:>5}  {}\n", costs.contains(number) ? costs[number].columns() : "",
                      number, report::printable(line));
    }
    return text;
  }

  std::string describe(script::PipelineId pipeline, isa::Stage stage, Shader& shader) const {
    const emu::timing::Description description = emu::describe_timing(target_, shader.code).value();
    const std::vector<uint16_t> live = emu::timing::live_registers(description);
    for (size_t i = 0; i < live.size(); ++i)
      shader.costs[description.instructions[i].offset].live = live[i];

    std::string text = fmt::format(
        "== {} on {}: {} cycles in {} {}; {} {} ran {} instructions and {} nops\n",
        gate::shader_name(test_, pipeline, stage), name(target_), shader.counts["cycles"],
        shader.launches, shader.launches == 1 ? "launch" : "launches", shader.counts["waves"],
        shader.counts["waves"] == 1 ? "wave" : "waves", shader.counts["instructions"],
        shader.counts["nops"]);
    text +=
        fmt::format("cycles by limit: {}\nbusy cycles by unit: {}\nstall cycles of all waves: {}\n",
                    largest_first(shader.cycles_by_limit), largest_first(shader.busy),
                    largest_first(shader.stalls));
    const auto own = std::ranges::find(test_[pipeline].stages, stage, &script::ShaderStage::stage);
    text += source_listing(test_[own->shader], shader) + heading(" line  assembly");
    for (const isa::ListingLine& line : shader.listing) {
      if (!line.label.empty()) text += fmt::format("{:52}{}:\n", "", line.label);
      if (!shader.costs.contains(line.offset)) continue;
      const uint32_t number = shader.line_at(line.offset);
      text += fmt::format("{}  {:>5}    {}\n", shader.costs[line.offset].columns(),
                          number != 0 ? std::to_string(number) : "", line.text);
    }
    return text + "\n";
  }

  const script::Test& test_;
  isa::Target target_;
  std::map<std::pair<script::PipelineId, isa::Stage>, Shader> shaders_;
  Timeline timeline_;
};

}  // namespace

Profile profile(const script::Test& test, isa::Target target, runner::Device& device,
                runner::ExecuteOptions options) {
  Profiler profiler(test, target);
  options.timing = true;
  options.detail_observer = [&](const runner::Finding& finding, const protocol::Event& event) {
    profiler.hear(finding, event);
  };
  runner::Execution execution = runner::execute(test, device, options);
  return {std::move(execution), profiler.text(), profiler.timeline()};
}

}  // namespace lockstep::harness::stats
