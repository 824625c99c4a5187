#include "harness/report/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "harness/report/cause.h"
#include "harness/report/text.h"

namespace lockstep::harness::report {
namespace {

using namespace std::chrono_literals;

constexpr size_t kBarWidth = 30;
constexpr size_t kReasonsShown = 8;
constexpr size_t kNamesShown = 5;

// A line for each reason, the commonest first.
std::string tally(const std::map<std::string, size_t>& counts) {
  std::vector<std::pair<std::string, size_t>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater(), &std::pair<std::string, size_t>::second);
  std::string text;
  for (size_t i = 0; i < std::min(sorted.size(), kReasonsShown); ++i)
    text += fmt::format("{:7} {}\n", sorted[i].second, printable(sorted[i].first));
  if (sorted.size() > kReasonsShown)
    text += fmt::format("        and {} more reasons\n", sorted.size() - kReasonsShown);
  return text;
}

// An entry for each cause that several failures share.
std::string shared_causes(const Run& run) {
  std::string text;
  for (const auto& [cause, results] : group_failures(run)) {
    if (results.size() == 1) break;
    text += fmt::format("{:7} {}\n", results.size(), printable(cause));
    for (size_t i = 0; i < std::min(results.size(), kNamesShown); ++i)
      text += fmt::format("          {}\n", printable(results[i]->full_name()));
    if (results.size() > kNamesShown)
      text += fmt::format("          and {} more\n", results.size() - kNamesShown);
  }
  return text;
}

}  // namespace

Console::Console(size_t total, bool verbose)
    : total_(total),
      verbose_(verbose),
      is_terminal_(isatty(STDOUT_FILENO) != 0),
      has_colour_(is_terminal_ && std::getenv("NO_COLOR") == nullptr) {}

void Console::print(const std::string& text) {
  std::fputs(((bar_is_shown_ ? "\r\033[K" : "") + text).c_str(), stdout);
  std::fflush(stdout);
  bar_is_shown_ = false;
}

std::string Console::coloured(Status status) const {
  if (!has_colour_) return std::string(name(status));
  const char* colour = status == Status::kPass   ? "32"
                       : status == Status::kSkip ? "2"
                       : is_success(status)      ? "33"
                                                 : "1;31";
  return fmt::format("\033[{}m{}\033[0m", colour, name(status));
}

void Console::show_devices(const std::vector<DeviceInfo>& devices) {
  for (const DeviceInfo& device : devices) {
    if (device.is_reference)
      print(printable(
          fmt::format("Reference {}: {}, {}\n", device.label, device.name, device.driver)));
  }
}

void Console::show(const TestResult& result) {
  ++done_;
  failed_ += result.fails();
  const bool is_repeat = result.fails() && !causes_shown_.insert(cause_of(result)).second;
  const bool is_routine = result.status == Status::kPass || result.status == Status::kSkip ||
                          result.status == Status::kExpectedFail;
  const Details& details = result.details();
  if (verbose_ || !(is_routine || is_repeat) ||
      (result.status == Status::kPass && !details.messages.empty())) {
    std::string text = printable(result.full_name()) + "\n";
    const auto add = [&](const std::string& line) {
      text += indented(printable(line), "    ") + "\n";
    };
    std::ranges::for_each(details.messages, add);
    for (const NotCompared& each : group_not_compared(details))
      add(fmt::format("not compared: '{}' {}", each.resource, each.reason));
    std::string counters;
    for (const Counter& counter : details.counters)
      counters += fmt::format("{}{} {}", counters.empty() ? "" : ", ", counter.name, counter.value);
    if (!counters.empty()) add(counters);
    if (!details.reproduce.empty()) add("to reproduce: " + details.reproduce);
    print(coloured(result.status) + " " + text);
  }
  show_progress();
}

void Console::show_progress() {
  const auto now = Clock::now();
  const auto interval = !is_terminal_ ? 10'000ms : bar_is_shown_ ? 100ms : 0ms;
  if (now - last_progress_ < interval) return;
  last_progress_ = now;
  const std::string counts = fmt::format("{} of {} done, {} failed", done_, total_, failed_);
  if (!is_terminal_) return print(counts + "\n");
  const size_t filled = std::min(done_, total_) * kBarWidth / total_;
  print(fmt::format("[{}{}] {}", std::string(filled, '#'), std::string(kBarWidth - filled, '.'),
                    counts));
  bar_is_shown_ = true;
}

void Console::show_summary(const Run& run) {
  std::map<std::string, size_t> skips;
  std::map<std::string, size_t> not_compared;
  for (const TestResult& result : run.results) {
    if (result.status == Status::kSkip && !result.details().messages.empty())
      ++skips[without_place(result)];
    for (const NotCompared& each : result.details().not_compared) ++not_compared[each.reason];
  }
  if (!skips.empty()) print("Skipped:\n" + tally(skips));
  if (!not_compared.empty()) print("Resources that are not comparable:\n" + tally(not_compared));
  if (const std::string causes = shared_causes(run); !causes.empty())
    print("Failures that share a cause (-v shows each):\n" + causes);
  print(fmt::format("{}, Duration: {:.1f} s\n", run.counts(), run.seconds));
  if (!run.shortfall().empty()) print(fmt::format("{}\n", run.shortfall()));
}

}  // namespace lockstep::harness::report
