#include "harness/judge/comparer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace lockstep::harness::judge {
namespace {

using script::Bytes;
using script::Field;

constexpr size_t kDifferencesKept = 8;
constexpr size_t kCausesKept = 3;
constexpr size_t kOrderRuns = 16;
// Values that only these last runs move suggest that there are more which none did.
constexpr size_t kLateOrderRuns = 6;
constexpr size_t kSkewedRuns = 2;
constexpr size_t kMostRuns = 64;

bool is_within(const script::Tolerance& tolerance, const Field& field, uint64_t ours,
               uint64_t theirs) {
  if (field.is_float() && std::isnan(field.number(ours)) && std::isnan(field.number(theirs)))
    return true;
  return field.scaled(ours) == field.scaled(theirs)
             ? field.is_float() || field.bits < 64
             : tolerance.accepts(field.scaled(ours), field.scaled(theirs));
}

// Claims a buffer's bytes for one value, unless another has them.
bool claim(std::vector<bool>& claimed, uint64_t offset, const Field& field) {
  const auto first = claimed.begin() + offset;
  const auto end = first + divide_up(field.bits, 8);
  if (std::find(first, end, true) != end) return false;
  std::fill(first, end, true);
  return true;
}

}  // namespace

Comparer::Comparer(const script::Test& test, script::ResourceId id, Runs& runs, const Results& ours,
                   const Results& theirs)
    : test_(test),
      resource_(test[id]),
      runs_(runs),
      ours_(ours),
      theirs_(theirs),
      our_bytes_(ours.execution.contents[id.index]),
      their_bytes_(theirs.execution.contents[id.index]),
      series_(series_of(test, id)),
      is_judged_(our_bytes_.size()),
      result_{.resource = id, .is_image = series_.front().region.has_value()} {
  for (const script::ComparisonRule& rule : test.rules) {
    if (rule.covers(resource_)) tolerance_ = rule.tolerance;
  }
}

std::vector<uint64_t> Comparer::Group::read(const Bytes& bytes) const {
  std::vector<uint64_t> values;
  values.reserve(indices.size());
  for (const uint64_t index : indices)
    values.push_back(series->field.load(&bytes[series->offset_of(index)]));
  const auto by_number = [&](uint64_t one, uint64_t other) {
    if (!series->field.is_float()) return one < other;
    return std::strong_order(series->field.number(one), series->field.number(other)) < 0;
  };
  if (is_set) std::ranges::sort(values, by_number);
  return values;
}

const Bytes* Comparer::contents(const Run* run) const {
  if (run == nullptr || run->execution.contents.empty()) return nullptr;
  const Bytes& bytes = run->execution.contents[result_.resource.index];
  return bytes.size() == our_bytes_.size() ? &bytes : nullptr;
}

void Comparer::record(const Series& series, uint64_t index, Outcome outcome) {
  counts_[&series - series_.data()].unchecked += outcome == Outcome::kUnchecked;
  const uint64_t offset = series.offset_of(index);
  judged_ += !is_judged_[offset];
  is_judged_[offset] = true;
  if (outcome != Outcome::kAllowed) verdicts_.push_back({offset, outcome, &series, index});
}

void Comparer::find_differences() {
  std::vector<bool> claimed(result_.is_image ? 0 : our_bytes_.size());
  Bytes initial = resource_.contents;
  initial.resize(our_bytes_.size());
  uint64_t unclaimed = our_bytes_.size();
  for (const Series& series : series_) {
    const Field& field = series.field;
    // Padding is compared, and counts only where it differs. An image counts each texel once.
    const bool is_counted = series.region ? field == series.region->plane->channels[0]
                                          : series_.size() == 2 || &series < &series_.end()[-2];
    Counts& counts = counts_.emplace_back();
    uint64_t last = 0;
    Group group{&series};
    for (uint64_t index = 0; index < series.count && unclaimed != 0; ++index) {
      const uint64_t offset = series.offset_of(index);
      if (!series.region) {
        if (!claim(claimed, offset, field)) continue;
        unclaimed -= divide_up(field.bits, 8);
      }
      const uint64_t ours = field.load(&our_bytes_[offset]);
      const uint64_t theirs = field.load(&their_bytes_[offset]);
      result_.total += is_counted;
      if (ours != theirs || ours != field.load(&initial[offset])) {
        counts.varies |= counts.written++ != 0 && ours != last;
        last = ours;
      }
      // Each device has addresses of its own.
      if (!series.is_address && ours != theirs) group.indices.push_back(index);
    }
    find_cases(group);
    if (!group.cases.empty()) groups_.push_back(std::move(group));
  }
}

// Settles the values that need no run of the referee's.
void Comparer::find_cases(Group& group) {
  const Field& field = group.series->field;
  const std::vector<uint64_t> ours = group.read(our_bytes_);
  const std::vector<uint64_t> theirs = group.read(their_bytes_);
  group.cases.reserve(ours.size());
  for (size_t rank = 0; rank < ours.size(); ++rank) {
    if (ours[rank] == theirs[rank]) continue;
    if (tolerance_ ? is_within(*tolerance_, field, ours[rank], theirs[rank])
                   : are_neighbours(field, ours[rank], theirs[rank])) {
      record(*group.series, group.indices[rank], Outcome::kAllowed);
    } else {
      group.cases.push_back({rank, ours[rank], theirs[rank]});
    }
  }
}

// Where another order only moves the values of a series about, as in an append list, their set is
// still the same on every device.
void Comparer::split_off_sets() {
  const Bytes& exact = *contents(&runs_.exact());
  std::vector<const Bytes*> orders;
  for (size_t i = 0; i < kOrderRuns; ++i) {
    if (const Bytes* bytes = contents(runs_.get(Variation::kOrder, i))) orders.push_back(bytes);
  }
  for (size_t g = 0, count = groups_.size(); g < count; ++g) {
    const Series& series = *groups_[g].series;
    Group set{.series = &series, .is_set = true};
    bool is_growing = false;
    for (uint64_t index = 0; index < series.count; ++index) {
      const auto value = [&](const Bytes* bytes) {
        return series.field.load(&(*bytes)[series.offset_of(index)]);
      };
      const auto first =
          std::ranges::find_if(orders, [&](auto* bytes) { return value(bytes) != value(&exact); });
      if (first != orders.end()) set.indices.push_back(index);
      is_growing |= first != orders.end() &&
                    first - orders.begin() >= std::ptrdiff_t{kOrderRuns - kLateOrderRuns};
    }
    // The referee cannot try every order of a draw's fragments, so it also asks what depends on
    // one.
    for (size_t i = 0; i < kSkewedRuns && (!set.indices.empty() || runs_.uses_fixed_function());
         ++i) {
      const Bytes* skewed = contents(runs_.get(Variation::kSkewedCounters, i));
      for (uint64_t index = 0; skewed != nullptr && index < series.count; ++index) {
        const uint64_t offset = series.offset_of(index);
        if (series.field.load(&(*skewed)[offset]) != series.field.load(&exact[offset]))
          set.indices.push_back(index);
      }
    }
    std::ranges::sort(set.indices);
    set.indices.erase(std::ranges::unique(set.indices).begin(), set.indices.end());
    if (is_growing) {
      set.indices.resize(series.count);
      std::iota(set.indices.begin(), set.indices.end(), 0);
    }
    const std::vector<uint64_t> values = set.read(exact);
    const auto is_in_set = [&](const Case& each) {
      return std::ranges::binary_search(set.indices, groups_[g].indices[each.rank]);
    };
    if (!std::ranges::all_of(orders, [&](auto* bytes) { return set.read(*bytes) == values; })) {
      for (Case& each : groups_[g].cases)
        each.is_open = is_in_set(each) && !series.field.is_float();
      continue;
    }
    for (const Case& each : groups_[g].cases) {
      if (is_in_set(each)) record(series, groups_[g].indices[each.rank], Outcome::kAllowed);
    }
    std::erase_if(groups_[g].cases, is_in_set);
    find_cases(set);
    groups_.push_back(std::move(set));
  }
}

// With `opens`, a value that the run changes by more than rounding may be anything.
void Comparer::add_run(const Run* run, Spread Case::* spread, bool opens) {
  const Bytes* bytes = contents(run);
  if (bytes == nullptr) return;
  for (Group& group : groups_) {
    const Field& field = group.series->field;
    const std::vector<uint64_t> values = group.read(*bytes);
    for (Case& each : group.cases) {
      const uint64_t value = values[each.rank];
      (each.*spread).add(field, value);
      if (spread == &Case::shaders) each.all.add(field, value);
      const bool is_inexact = field.is_float() || field.is_normalized();
      each.is_open |=
          opens && (is_inexact ? are_far_apart(field, value, each.exact) : value != each.exact);
    }
  }
}

void Comparer::note_causes(const Run& run, std::string_view rule) {
  for (const runner::Finding& remark : run.remarks) {
    if (!remark.rule.starts_with(rule)) continue;
    const std::string what = remark.message.empty() ? "the size of a subgroup" : remark.message;
    const std::string cause =
        fmt::format("{}: {}", runner::source_of(remark, test_), what.substr(0, what.find('\n')));
    if (result_.causes.size() < kCausesKept && std::ranges::count(result_.causes, cause) == 0)
      result_.causes.push_back(cause);
  }
}

void Comparer::vary_scheduling(Variation variation, size_t count, std::string_view remark) {
  const auto count_open = [&] {
    size_t open = 0;
    for (const Group& group : groups_)
      open += std::ranges::count(group.cases, true, &Case::is_open);
    return open;
  };
  const size_t before = variation == Variation::kOrder ? 0 : count_open();
  for (size_t i = 0; i < count; ++i) add_run(runs_.get(variation, i), &Case::shaders, true);
  if (count_open() != before) note_causes(runs_.exact(), remark);
}

bool Comparer::admits(const Group& group, const Case& each, bool is_ours) const {
  const Spread& spread = (is_ours ? ours_ : theirs_).is_emulated ? each.shaders : each.all;
  return each.is_open || spread.admits(group.series->field, is_ours ? each.ours : each.theirs);
}

// The values that more runs of this kind might explain.
size_t Comparer::count_waiting(Spread Case::* spread) const {
  const bool is_for_emulators = spread == &Case::shaders;
  size_t count = 0;
  for (const Group& group : groups_) {
    for (const Case& each : group.cases) {
      const bool ours_waits = ours_.is_emulated == is_for_emulators && !admits(group, each, true);
      const bool theirs_waits =
          theirs_.is_emulated == is_for_emulators && !admits(group, each, false);
      count += ours_waits || theirs_waits;
    }
  }
  return count;
}

// The number of runs doubles for as long as that is likely to explain the rest.
void Comparer::vary_values(Variation variation, Spread Case::* spread) {
  constexpr size_t kMany = 16;
  size_t waiting = count_waiting(spread);
  for (size_t made = 0; waiting != 0 && made < kMostRuns;) {
    for (const size_t end = std::max<size_t>(2 * made, 2); made < end; ++made)
      add_run(runs_.get(variation, made), spread);
    const size_t before = std::exchange(waiting, count_waiting(spread));
    const Run* first = runs_.get(variation, 0);
    const bool is_smooth =
        first == nullptr || (!first->has(protocol::kImprecise) && !runs_.uses_fixed_function());
    if (made >= (is_smooth ? 8 : 16) && (is_smooth || waiting >= kMany) && 4 * waiting > 3 * before)
      return;
  }
}

Comparer::Outcome Comparer::outcome_of(const Group& group, const Case& each) {
  const Field& field = group.series->field;
  const bool is_ours_right = admits(group, each, true);
  const bool is_theirs_right = admits(group, each, false);
  // Two devices that are close to each other need not be close to the referee as well.
  if ((is_ours_right && is_theirs_right) ||
      (!is_ours_right && !is_theirs_right && each.shaders.spans(field, each.ours, each.theirs))) {
    const bool is_loose =
        each.is_open || each.shaders.is_wide(field) ||
        (ours_.is_emulated ? are_far_apart(field, each.ours, each.exact) : each.all.is_wide(field));
    // A tolerance is all that rounding is allowed.
    if (tolerance_ && !is_loose) return Outcome::kUnexplained;
    // Blending alone may move a normalized channel by a few steps.
    const bool is_unchecked =
        each.is_open || (is_loose && are_far_apart(field, each.ours, each.exact)) ||
        ((is_loose || !field.is_normalized()) && are_far_apart(field, each.ours, each.theirs));
    return is_unchecked ? Outcome::kUnchecked : Outcome::kAllowed;
  }
  // After a race anything may be wrong. After a bad index, a device that is not like the referee
  // may be.
  for (const runner::Finding& remark : runs_.exact().remarks) {
    if (!remark.is_error || (remark.rule == "memory.out-of-bounds" && !is_ours_right)) continue;
    note_causes(runs_.exact(), remark.rule);
    return Outcome::kUnchecked;
  }
  return is_ours_right     ? Outcome::kOursConfirmed
         : is_theirs_right ? Outcome::kTheirsConfirmed
                           : Outcome::kUnexplained;
}

// A channel with no value does not make the others unchecked, and a constant one proves little.
bool Comparer::is_mostly_unchecked() const {
  Counts all;
  for (const Counts& counts : counts_) {
    if (counts.varies && 2 * counts.unchecked <= counts.written) return false;
    all.written += counts.written;
    all.unchecked += counts.unchecked;
  }
  return 2 * all.unchecked > all.written;
}

void Comparer::tally() {
  result_.is_mostly_unchecked = is_mostly_unchecked();
  std::ranges::sort(verdicts_, [](const Verdict& one, const Verdict& other) {
    return std::tie(one.offset, other.outcome) < std::tie(other.offset, one.outcome);
  });
  verdicts_.erase(std::ranges::unique(verdicts_, {}, &Verdict::offset).begin(), verdicts_.end());
  result_.total = std::max(result_.total, judged_);
  result_.allowed = judged_ - verdicts_.size();
  if (result_.is_image) result_.differing_texels.resize(series_[0].count);
  for (const auto& [offset, outcome, series, index] : verdicts_) {
    if (outcome == Outcome::kUnchecked) result_.unchecked_offsets.push_back(offset);
    if (outcome <= Outcome::kUnchecked) continue;
    result_.ours_confirmed += outcome == Outcome::kOursConfirmed;
    result_.theirs_confirmed += outcome == Outcome::kTheirsConfirmed;
    if (result_.differing++ == 0) result_.first_offset = offset;
    if (series->region && series->region->offset == 0) result_.differing_texels[index] = true;
    if (result_.differences.size() == kDifferencesKept) continue;
    const Bytes* exact = contents(&runs_.exact());
    result_.differences.push_back({place_of(resource_, *series, index),
                                   text_of(*series, index, our_bytes_),
                                   text_of(*series, index, their_bytes_),
                                   exact != nullptr ? text_of(*series, index, *exact) : ""});
  }
  result_.unchecked = result_.unchecked_offsets.size();
}

ResourceComparison Comparer::run() {
  find_differences();
  const bool has_referee = !groups_.empty() && contents(&runs_.exact()) != nullptr;
  if (has_referee) {
    const Run& exact = runs_.exact();
    const bool is_unordered = exact.has(protocol::kDependsOnOrder);
    if (is_unordered) split_off_sets();
    for (Group& group : groups_) {
      const std::vector<uint64_t> values = group.read(*contents(&exact));
      for (Case& each : group.cases) {
        each.exact = values[each.rank];
        each.shaders = each.all = {group.series->field, each.exact};
      }
    }
    if (is_unordered) vary_scheduling(Variation::kOrder, kOrderRuns, protocol::kDependsOnOrder);
    if (exact.has(protocol::kUsesSubgroups))
      vary_scheduling(Variation::kSubgroupSize, Runs::kSubgroupSizes, protocol::kUsesSubgroups);
    // These two runs tell the values that only fixed-function hardware moves from those that are
    // loose.
    const Variation variation = tolerance_ ? Variation::kUndefined : Variation::kRounding;
    for (size_t i = 0; i < 2; ++i) add_run(runs_.get(variation, i), &Case::shaders);
    vary_values(variation, &Case::shaders);
    vary_values(tolerance_ ? variation : Variation::kAll, &Case::all);
    for (const std::string_view rule : {"value.", protocol::kImprecise}) {
      if (const Run* first = runs_.get(variation, 0)) note_causes(*first, rule);
    }
  }
  for (const Group& group : groups_) {
    for (const Case& each : group.cases)
      record(*group.series, group.indices[each.rank],
             has_referee ? outcome_of(group, each) : Outcome::kUnexplained);
  }
  tally();
  if (result_.differing == 0) return std::move(result_);
  const bool is_set = std::ranges::any_of(
      groups_, [](const Group& group) { return group.is_set && !group.cases.empty(); });
  result_.basis =
      tolerance_ ? fmt::format("the tolerance of {}{}", tolerance_->value,
                               tolerance_->is_percent ? "%" : "")
      : has_referee
          ? fmt::format("what Vulkan allows{}", is_set ? ", in whatever order they are taken" : "")
          : "equality, since the referee cannot run the test: " + runs_.exact().execution.problem;
  if (runs_.is_cut_short()) result_.basis += ", as far as the referee could tell within --timeout";
  return std::move(result_);
}

}  // namespace lockstep::harness::judge
