#include "harness/judge/findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/judge/series.h"
#include "harness/judge/spread.h"

namespace lockstep::harness::judge {
namespace {

using runner::Finding;

constexpr uint32_t kExtremeRuns = 4;
constexpr size_t kLinesTried = 8;

bool has_other_results(const Run& run, const Run& exact) {
  return run.execution.contents != exact.execution.contents ||
         run.execution.failed_expectations != exact.execution.failed_expectations;
}

// The exact run sees an open value leave its shader, or decide a branch. Only a run with another
// value in its place shows whether the results depend on it.
void add_open_values(Runs& runs, std::vector<Finding>& findings) {
  const Run& exact = runs.exact();
  std::set<uint32_t> lines;
  for (const Finding& remark : exact.remarks) {
    if (remark.rule.starts_with("value.")) lines.insert(remark.source_line);
  }
  const auto matters = [&](const auto& differs) {
    for (uint32_t seed = 0; seed < kExtremeRuns; ++seed) {
      if (differs(seed)) return true;
    }
    return false;
  };
  const auto any_differs = [&](uint32_t seed) {
    const Run* run = runs.get(Variation::kUndefined, seed);
    return run == nullptr || has_other_results(*run, exact);
  };
  if (lines.empty() || !matters(any_differs)) return;
  if (lines.size() > 1 && lines.size() <= kLinesTried) {
    std::erase_if(lines, [&](uint32_t line) {
      return !matters(
          [&](uint32_t seed) { return has_other_results(runs.undefined_from(line, seed), exact); });
    });
  }
  std::ranges::copy_if(exact.remarks, std::back_inserter(findings), [&](const Finding& remark) {
    return remark.rule.starts_with("value.") && lines.contains(remark.source_line);
  });
}

// A sum may round otherwise in another grouping, and a list may fill in another order.
bool has_changed(const Series& series, const script::Bytes& one, const script::Bytes& other,
                 bool may_move) {
  const auto read = [&](const script::Bytes& bytes) {
    std::vector<uint64_t> values;
    for (uint64_t i = 0; i < series.count; ++i)
      values.push_back(series.field.load(&bytes[series.offset_of(i)]));
    if (may_move) std::ranges::sort(values);
    return values;
  };
  const bool is_inexact = series.field.is_float() || series.field.is_normalized();
  return !std::ranges::equal(read(one), read(other), [&](uint64_t x, uint64_t y) {
    return x == y || (is_inexact && !are_far_apart(series.field, x, y));
  });
}

std::optional<script::ResourceId> find_changed(const script::Test& test, const Run& run,
                                               Runs& runs) {
  const Run& exact = runs.exact();
  for (script::ResourceId id(0); id.index < run.execution.contents.size(); ++id.index) {
    const script::Bytes& one = exact.execution.contents[id.index];
    const script::Bytes& other = run.execution.contents[id.index];
    if (one == other) continue;
    const Run* reordered =
        exact.has(protocol::kDependsOnOrder) ? runs.get(Variation::kOrder, 0) : nullptr;
    const bool may_move = reordered != nullptr && !reordered->execution.contents.empty();
    std::vector<Series> all = series_of(test, id);
    if (!all.front().region && all.size() > 2) all.resize(all.size() - 2);
    for (const Series& series : all) {
      // What the order changes already says nothing about the size.
      if (may_move && has_changed(series, one, reordered->execution.contents[id.index], true))
        continue;
      if (has_changed(series, one, other, may_move)) return id;
    }
  }
  return std::nullopt;
}

void add_subgroup_size(const script::Test& test, Runs& runs, std::vector<Finding>& findings) {
  const Run& exact = runs.exact();
  const auto use = std::ranges::find(exact.remarks, protocol::kUsesSubgroups, &Finding::rule);
  for (size_t i = 0; use != exact.remarks.end() && i + 1 < Runs::kSubgroupSizes; ++i) {
    const Run* run = runs.get(Variation::kSubgroupSize, i);
    if (run == nullptr) return;
    // A script that has expectations says by them what its results are.
    const bool is_expected =
        run->execution.expectations != 0 && run->execution.is_sound() && exact.execution.is_sound();
    const std::optional<script::ResourceId> changed =
        is_expected ? std::nullopt : find_changed(test, *run, runs);
    if (!changed) continue;
    Finding& finding = findings.emplace_back(*use);
    finding.rule = "value.subgroup-size";
    finding.is_error = false;
    finding.message = fmt::format(
        "{}: '{}' changes with the size of a subgroup, which this line is the first to depend on: "
        "it differs at {} invocations\n  remedy: derive the work from gl_SubgroupSize and "
        "gl_NumSubgroups, or require a size in the pipeline",
        finding.rule, test[*changed].name, run->subgroup_size);
    return;
  }
}

}  // namespace

std::vector<Finding> find_undefined(const script::Test& test, Runs& runs) {
  std::vector<Finding> findings;
  const Run& exact = runs.exact();
  for (Finding remark : exact.remarks) {
    if (!remark.rule.starts_with("memory.") && remark.rule != "barrier.incomplete" &&
        remark.rule != "descriptor.non-uniform")
      continue;
    remark.is_error &= !test.has_invented_inputs || remark.statistics.at(1).value != 0;
    const auto is_alike = [&](const Finding& other) {
      return other.rule == remark.rule && other.source_line == remark.source_line &&
             other.stage == remark.stage && other.is_error >= remark.is_error &&
             (remark.source_line != 0 || other.message == remark.message);
    };
    if (std::ranges::none_of(findings, is_alike)) findings.push_back(std::move(remark));
  }
  if (!runs.is_possible()) {
    const auto end = std::ranges::find(exact.remarks, "shader.endless", &Finding::rule);
    findings.push_back(
        {.kind = protocol::EventKind::kRemark,
         .rule = "shader.unchecked",
         .message = "shader.unchecked: the referee could not check for undefined behaviour: " +
                    (end != exact.remarks.end() ? end->message : exact.execution.problem)});
    return findings;
  }
  // A fault leaves many values open, and each would cost runs of its own.
  if (std::ranges::any_of(findings, &Finding::is_error)) return findings;
  add_open_values(runs, findings);
  add_subgroup_size(test, runs, findings);
  return findings;
}

}  // namespace lockstep::harness::judge
