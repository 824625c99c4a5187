#include "harness/script/bare/seeded.h"

#include <algorithm>
#include <cmath>

#include "support/bits.h"

namespace lockstep::harness::script {
namespace {

using enum Demand::Flag;

constexpr Range kUsual{0.1, 0.95};
constexpr Range kLow{0.1, 0.45};
constexpr Range kHigh{0.55, 0.95};
constexpr Range kTurns{2.25, 5.75};  // Of a loop.
constexpr double kScales[] = {1, 1, 3, 8};
constexpr uint32_t kLargestPlainInteger = 8;
constexpr uint32_t kLargestGuardedInteger = 64;
constexpr uint32_t kRowPitch = 4;  // Where each invocation has a row to itself.

// Every half between 0.25 and 2. Two of them also make a float of a harmless size.
constexpr uint64_t kHalfBits = 0x0bff0bff0bff0bff;
constexpr uint64_t kHalfBase = 0x3400340034003400;

// Each constant that is tested for, and one on either side of each threshold. None stands for an
// ordinary value.
std::vector<std::optional<double>> choices_of(const Demand& demand, bool is_float) {
  const bool is_enumerated = demand.has(kEnumerated);
  std::set<double> values = demand.equals;
  for (const double threshold : demand.thresholds) {
    if (!is_float && !is_enumerated) values.insert({threshold - 1, threshold + 1});
    if (!is_float || !demand.equals.contains(threshold)) values.insert(threshold);
  }
  std::erase_if(values, [&](double value) {
    // The shader tests for a marker such as -1 before it uses the value.
    if (value < 0 && demand.equals.contains(value)) return false;
    if (value < 0 && !is_float) return demand.has(kModerate | kPositive) && value != -1;
    if (demand.has(kPositive) && !demand.has(kIndex) && value <= 0) return true;
    return value > demand.limit() || (demand.has(kModerate) && value > kLargestGuardedInteger);
  });
  std::vector<std::optional<double>> choices(values.begin(), values.end());
  // Where there are many cases, zero tends to be the main one.
  if (values.contains(0)) choices.insert(choices.end(), values.size() / 3, 0.0);
  if (!choices.empty() && !is_enumerated) choices.emplace_back();
  return choices;
}

}  // namespace

double Seeded::fraction() {
  constexpr uint64_t kSteps = 1 << 24;
  return static_cast<double>(below(kSteps)) / kSteps;
}

bool Seeded::is_signed(const Demand& demand) const {
  return set % 2 == 1 && !demand.has(kPositive);
}

std::optional<double> Seeded::deal(const Demand& demand, bool is_float) {
  if (demand.equals.empty() && demand.thresholds.empty()) return std::nullopt;
  std::vector<std::optional<double>>& deck = decks_[&demand];
  if (deck.empty()) deck = choices_of(demand, is_float);
  if (deck.empty()) return std::nullopt;
  std::swap(deck[below(deck.size())], deck.back());
  const std::optional<double> card = deck.back();
  deck.pop_back();
  return card;
}

std::optional<uint32_t> Seeded::size_for(const Demand& demand) {
  // If a list overflowed, which entries it kept would be open.
  if (demand.has(kCapacity)) return 2 * grid.invocations() + kLargestPlainInteger;
  if (demand.has(kSize)) {
    // A short size makes some invocations leave early, which is safe only without a barrier.
    const bool is_short = set % kKindsOfSet == 2 && !grid.has_barrier && grid.extent > kRowPitch &&
                          !demand.has(kPitch | kGroupPitch);
    return is_short ? grid.extent - 3 : grid.extent;
  }
  if (!demand.has(kPitch | kGroupPitch)) return std::nullopt;
  return grid.is_square       ? grid.extent
         : demand.has(kPitch) ? kRowPitch
                              : std::max(grid.workgroup, kRowPitch);
}

Range Seeded::range_for(const Demand& demand, bool is_in_vector) {
  if (demand.has(kSize))
    return {static_cast<double>(grid.extent), static_cast<double>(grid.extent)};
  if (const std::optional<double> card = deal(demand, true)) {
    if (demand.equals.contains(*card)) return {*card, *card};
    const double reach = std::abs(*card) / 2 + (demand.has(kPositive) ? 0 : 0.25);
    const bool must_stay_small = demand.has(kFalls) && *card + reach > kUsual.high;
    if (!must_stay_small) return {*card - reach, *card + reach};
  }
  if (demand.has(kIndex)) return {0.25, std::min(demand.limit(), kLargestPlainInteger - 1) + 0.75};
  if (demand.has(kCount) && !is_in_vector && demand.limit() > kTurns.high) return kTurns;
  if (demand.has(kContested) && demand.has(kRises) != demand.has(kFalls))
    return demand.has(kRises) ? kHigh : kLow;
  const bool may_grow = set % kKindsOfSet >= 2 && !demand.has(kModerate | kContested);
  const double high = kUsual.high * (may_grow ? kScales[below(std::size(kScales))] : 1);
  return {is_in_vector && is_signed(demand) ? -high : kUsual.low, high};
}

uint64_t Seeded::integer_for(const Field& field, const Demand& demand, uint64_t element) {
  // The grid is no larger than the arrays that invocations index, but a part of an index may be.
  if (const std::optional<uint32_t> size = size_for(demand))
    return demand.largest == Demand::kUnlimited ? *size : std::min(*size, demand.largest + 1);
  // Elements that say where to store must all differ.
  if (demand.has(kScatters) && (element ^ 1) <= demand.limit()) return element ^ 1;
  if (const std::optional<double> card = deal(demand, false)) {
    if (*card >= 0 || field.is_signed() || demand.equals.contains(*card))
      return static_cast<int64_t>(*card);
  }
  if (demand.has(kBits) && !demand.has(kModerate | kIndex | kCount))
    return demand.has(kFloatBits) ? (random_() & kHalfBits) + kHalfBase : random_();
  const uint32_t largest = std::min(demand.limit(), kLargestPlainInteger);
  const uint32_t least = demand.has(kCount) ? 2 : demand.has(kIndex) ? 0 : 1;
  return least >= largest ? largest : least + below(largest - least + 1);
}

uint64_t Seeded::value_for(const Field& field, const Demand& demand, bool is_in_vector,
                           uint64_t element) {
  if (!field.is_float()) return integer_for(field, demand, element) & low_bits(field.bits);
  const Range range = range_for(demand, is_in_vector);
  return float_to_bits(range.at(fraction()), field);
}

double Seeded::matrix_entry(const Demand& demand, uint32_t row, uint32_t column) {
  constexpr uint32_t kW = 3;
  constexpr Range kDiagonal{0.6, 0.75};
  constexpr Range kCorner{0.95, 1.1};
  constexpr Range kSmall{0.02, 0.08};
  constexpr Range kSigned{-0.19, 0.19};
  if (row != column) return (is_signed(demand) ? kSigned : kSmall).at(fraction());
  if (row == kW) return kCorner.at(fraction());
  const bool mirrors = is_signed(demand) && below(2) == 0;
  return kDiagonal.at(fraction()) * (mirrors ? -1 : 1);
}

}  // namespace lockstep::harness::script
