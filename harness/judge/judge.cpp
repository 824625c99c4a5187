#include "harness/judge/judge.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/judge/comparer.h"
#include "harness/judge/findings.h"

namespace lockstep::harness::judge {
namespace {

constexpr size_t kDifferencesPrinted = 4;

bool is_ignored(const script::Test& test, const script::Resource& resource) {
  bool ignored = false;
  for (const script::ComparisonRule& rule : test.rules) {
    if (rule.covers(resource)) ignored = !rule.tolerance;
  }
  return ignored;
}

bool is_untouched(const script::Resource& resource, const script::Bytes& bytes) {
  const auto rest = bytes.begin() + std::min(resource.contents.size(), bytes.size());
  return std::equal(bytes.begin(), rest, resource.contents.begin()) &&
         std::all_of(rest, bytes.end(), [](uint8_t byte) { return byte == 0; });
}

}  // namespace

const std::vector<runner::Finding>& Judge::findings() {
  if (!findings_) findings_ = find_undefined(test_, runs_);
  return *findings_;
}

Comparisons Judge::compare(const Results& ours, const Results& theirs) {
  Comparisons comparisons;
  for (script::ResourceId id(0); id.index < test_.resources.size(); ++id.index) {
    const script::Resource& resource = test_[id];
    const script::Bytes& our_bytes = ours.execution.contents.at(id.index);
    const script::Bytes& their_bytes = theirs.execution.contents.at(id.index);
    const bool is_same = our_bytes == their_bytes;
    if (is_same &&
        (!is_result(test_, id) || (is_untouched(resource, our_bytes) && !is_attachment(test_, id))))
      continue;
    if (is_ignored(test_, resource)) {
      comparisons.push_back({id, "is ignored by a rule"});
    } else if (our_bytes.empty() || their_bytes.empty()) {
      comparisons.push_back({id, "is multisampled"});
    } else {
      comparisons.push_back(is_same ? ResourceComparison{id}
                                    : Comparer(test_, id, runs_, ours, theirs).run());
      // A device may leave anything in the colour attachment of a pass that has only depth.
      ResourceComparison& made = comparisons.back();
      if (made.differing == 0 && made.is_mostly_unchecked && is_untouched(resource, our_bytes) &&
          runs_.exact().execution.contents.at(id.index) == our_bytes)
        made = {id, "is given no value"};
    }
  }
  return comparisons;
}

std::optional<std::string> Judge::long_loop() {
  const std::vector<runner::Finding>& remarks = runs_.exact().remarks;
  const auto loop = std::ranges::find(remarks, protocol::kLoopsLong, &runner::Finding::rule);
  return loop != remarks.end() ? std::optional(runner::source_of(*loop, test_)) : std::nullopt;
}

bool any_differs(const Comparisons& comparisons) {
  return std::ranges::any_of(comparisons, [](const auto& each) { return each.differing != 0; });
}

std::string describe(const ResourceComparison& c, const script::Test& test,
                     std::string_view our_name, std::string_view their_name) {
  std::string text =
      fmt::format("'{}' differs from {} in {} of {} {}", test[c.resource].name, their_name,
                  c.differing != 0 ? c.differing : c.allowed + c.unchecked, c.total,
                  c.is_image ? "pixels" : "values");
  if (c.differing == 0 && c.unchecked == 0) return text + ", each within its allowance";
  if (c.differing != 0) text += " beyond " + c.basis;
  for (const Difference& each :
       std::span(c.differences).first(std::min(kDifferencesPrinted, c.differences.size()))) {
    text += fmt::format("\n  {}: {} {}, {} {}", each.place, our_name, each.ours, their_name,
                        each.theirs);
    if (!each.referees.empty() && their_name != kRefereeName) text += ", referee " + each.referees;
  }
  if (c.allowed != 0)
    text += fmt::format("\n  {}{} within their allowance", c.allowed,
                        c.differing != 0 ? " more differ" : " are");
  if (c.unchecked == 0) return text;
  text += fmt::format("\n  {} are unchecked, since Vulkan leaves them open", c.unchecked);
  if (c.causes.empty()) text += ": they lie on an edge, or magnify the errors before them";
  for (const std::string& cause : c.causes) text += "\n    " + cause;
  return text;
}

}  // namespace lockstep::harness::judge
