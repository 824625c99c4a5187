#include "harness/gate/safety.h"

#include <algorithm>

namespace lockstep::harness::gate {
namespace {

constexpr std::string_view kDangerousRules[] = {"shader.endless", "barrier.incomplete",
                                                "memory.out-of-bounds", "memory.unmapped",
                                                "descriptor.invalid"};

// A rule counts even where --allow has made it a warning.
std::optional<std::string> danger_in(const Attempt& attempt) {
  if (attempt.abnormal_end == report::Status::kTimeout)
    return fmt::format("it does not end on {}", attempt.label);
  for (const runner::Finding& finding : attempt.execution.findings) {
    if (std::ranges::count(kDangerousRules, finding.rule) != 0)
      return fmt::format("{} finds {}", attempt.label, finding.rule);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_danger(const script::Test& test, std::span<const Attempt> targets,
                                       std::span<const runner::Finding> undefined,
                                       runner::Devices& devices, const Settings& settings) {
  for (const Attempt& target : targets) {
    if (auto danger = danger_in(target)) return danger;
  }
  if (auto danger = danger_in({.label = "the referee",
                               .execution = {.findings = {undefined.begin(), undefined.end()}}}))
    return danger;
  // Code that stands in for the shader's own cannot vouch for it.
  if (settings.overrides.empty() && std::ranges::any_of(targets, &Attempt::has_results))
    return std::nullopt;
  const runner::ExecuteOptions& options = settings.execute;
  for (const isa::Target target : isa::kDefaultTargets) {
    const Attempt trial{
        .label = std::string(isa::name(target)),
        .execution = runner::execute(
            test, devices.own_target(target),
            {.threads = options.threads, .instruction_limit = options.instruction_limit})};
    if (auto danger = danger_in(trial)) return danger;
    if (trial.has_results()) break;
  }
  return std::nullopt;
}

}  // namespace lockstep::harness::gate
