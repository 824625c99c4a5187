#include "harness/report/results.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace lockstep::harness::report {
namespace {

constexpr std::string_view kStatusNames[kStatusCount] = {"Pass",
                                                         "Fail",
                                                         "Skip",
                                                         "Warn",
                                                         "Crash",
                                                         "Timeout",
                                                         "Missing",
                                                         "Flake",
                                                         "KnownFlake",
                                                         "ExpectedFail",
                                                         "UnexpectedImprovement(Pass)",
                                                         "UnexpectedImprovement(Skip)"};

}  // namespace

std::string_view name(Status status) { return kStatusNames[static_cast<size_t>(status)]; }

std::optional<Status> find_status(std::string_view name) {
  const auto* found = std::ranges::find(kStatusNames, name);
  if (found == std::end(kStatusNames)) return std::nullopt;
  return static_cast<Status>(found - kStatusNames);
}

bool is_success(Status status) {
  using enum Status;
  return status != kFail && status != kCrash && status != kTimeout && status != kMissing &&
         status != kUnexpectedPass && status != kUnexpectedSkip;
}

bool Details::empty() const {
  return messages.empty() && rule.empty() && not_compared.empty() && resources.empty() &&
         assembly.empty() && counters.empty() && reproduce.empty();
}

const Details& TestResult::details() const {
  static const Details none;
  return extra ? *extra : none;
}

Details& TestResult::edit_details() {
  if (extra.use_count() != 1) extra = std::make_shared<Details>(details());
  return *extra;
}

size_t Run::count(Status status) const {
  return std::ranges::count(results, status, &TestResult::status);
}

std::string_view Run::shortfall() const {
  using enum Status;
  if (interrupted) return "The run was interrupted: these are the results so far.";
  if (count(kSkip) == results.size()) return "No test ran, which counts as a failure.";
  // A flake passed the second time.
  const bool has_verdict = only_records ||
                           count(kPass) + count(kExpectedFail) + count(kFlake) != 0 ||
                           std::ranges::any_of(results, &TestResult::fails);
  return has_verdict ? "" : "No test passed, or failed as expected, which counts as a failure.";
}

bool Run::passes() const {
  return shortfall().empty() && std::ranges::none_of(results, &TestResult::fails);
}

std::string Run::counts() const {
  std::string text = fmt::format("Pass: {}", count(Status::kPass));
  for (size_t i = 1; i < kStatusCount; ++i) {
    const size_t found = count(static_cast<Status>(i));
    if (found != 0) text += fmt::format(", {}: {}", kStatusNames[i], found);
  }
  return text;
}

void Run::sort() {
  std::ranges::sort(results, {},
                    [](const TestResult& result) { return std::tie(result.path, result.target); });
}

}  // namespace lockstep::harness::report
