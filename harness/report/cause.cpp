#include "harness/report/cause.h"

#include <algorithm>
#include <map>

namespace lockstep::harness::report {

std::string without_place(const TestResult& result) {
  if (result.details().messages.empty()) return std::string(name(result.status));
  const std::string& message = result.details().messages.front();
  return message.starts_with(result.path)
             ? message.substr(message.find(' ', result.path.size()) + 1)
             : message;
}

std::string cause_of(const TestResult& result) {
  const Details& details = result.details();
  if (result.status == Status::kUnexpectedPass || result.status == Status::kUnexpectedSkip)
    return std::string(name(result.status));
  if (!details.rule.empty()) return details.rule;
  const std::string message = without_place(result);
  const std::string first_line = message.substr(0, message.find('\n'));
  // Two tests may get wrong values that read alike for different reasons.
  const bool has_wrong_values = result.expectations + result.compared != 0;
  return has_wrong_values ? result.path + ": " + first_line : first_line;
}

std::vector<FailureGroup> group_failures(const Run& run) {
  std::vector<FailureGroup> groups;
  std::map<std::string, size_t> indices;
  for (const TestResult& result : run.results) {
    if (!result.fails()) continue;
    const auto [entry, is_new] = indices.emplace(cause_of(result), groups.size());
    if (is_new) groups.push_back({entry->first});
    groups[entry->second].results.push_back(&result);
  }
  std::ranges::stable_sort(groups, std::greater(),
                           [](const FailureGroup& group) { return group.results.size(); });
  return groups;
}

std::vector<NotCompared> group_not_compared(const Details& details) {
  std::map<std::string, std::vector<std::string>> resources;  // By reason.
  for (const NotCompared& each : details.not_compared)
    resources[each.reason].push_back(each.resource);
  std::vector<NotCompared> groups;
  for (const auto& [reason, names] : resources) {
    groups.push_back({names[0], reason});
    if (names.size() > 1)
      groups.back().reason += "; likewise " + std::to_string(names.size() - 1) + " more";
  }
  return groups;
}

}  // namespace lockstep::harness::report
