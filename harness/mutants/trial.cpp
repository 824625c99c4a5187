#include "harness/mutants/trial.h"

#include <algorithm>
#include <cmath>

#include "harness/gate/inputs.h"
#include "harness/judge/series.h"
#include "support/bits.h"

namespace lockstep::harness::mutants {
namespace {

using report::Status;

// Many mutants of a loop never end, and the default would take seconds to say so.
constexpr uint64_t kInstructionLimit = 1 << 20;

bool has_moved_far(const script::Field& field, uint64_t right, uint64_t wrong) {
  constexpr double kShare = 0.01;
  constexpr double kSteps = 2;
  const double from = field.number(right);
  const double to = field.number(wrong);
  if (right == wrong || (std::isnan(from) && std::isnan(to))) return false;
  return !(std::abs(to - from) <= (field.is_normalized() ? kSteps : kShare * std::abs(from)));
}

judge::Options options_for(const runner::Device& reference) {
  const VkPhysicalDeviceLimits& limits = reference.properties().limits;
  return {.subpixel_bits = limits.subPixelPrecisionBits,
          .subtexel_bits = limits.subTexelPrecisionBits,
          .threads = 1,
          .seconds = std::numeric_limits<double>::infinity()};
}

}  // namespace

Trial::Trial(const script::Test& test, runner::Devices& devices, runner::Device& reference,
             runner::Execution expected)
    : test_(test), devices_(devices), judge_(test, devices, options_for(reference)) {
  attempts_[0] = {.label = "the reference", .is_reference = true, .execution = std::move(expected)};
}

gate::Verdict Trial::verdict_with(std::vector<runner::CodeOverride> overrides) {
  const runner::ExecuteOptions options{.capture = true,
                                       .keep_code = overrides.empty(),
                                       .validate = false,
                                       .threads = 1,
                                       .instruction_limit = kInstructionLimit,
                                       .overrides = std::move(overrides)};
  attempts_[1] = {.label = std::string(isa::name(target_)),
                  .execution = runner::execute(test_, devices_.own_target(target_), options)};
  gate::Verdict verdict =
      gate::reach_verdict({test_, judge_, attempts_, judge_.findings()}, attempts_[1]);
  gate::weigh_inputs(test_, attempts_[1].execution, verdict.result);
  return verdict;
}

std::vector<runner::Executable> Trial::begin(isa::Target target) {
  target_ = target;
  if (!attempts_[0].is_sound()) return {};
  const Status status = verdict_with({}).result.status;
  if (status != Status::kPass && status != Status::kWarn) return {};
  runner::Execution& execution = attempts_[1].execution;
  right_ = std::move(execution.contents);
  // The stage that completes a bare shader's pipeline is not under test.
  std::erase_if(execution.executables, [&](const runner::Executable& each) {
    return test_.has_invented_inputs && each.stage != test_.shaders[0].stage;
  });
  return std::move(execution.executables);
}

Outcome Trial::run(const runner::Executable& original, const Mutant& mutant) {
  const gate::Verdict verdict = verdict_with({{original.pipeline, original.stage, mutant.code}});
  if (!attempts_[1].has_results()) return {Effect::kFault};
  if (!report::is_success(verdict.result.status)) return {Effect::kWrongValue};
  return attempts_[1].execution.contents == right_ ? Outcome{Effect::kNoEffect}
                                                   : weigh_moves(verdict);
}

Outcome Trial::weigh_moves(const gate::Verdict& verdict) {
  Outcome outcome{Effect::kSmall};
  for (script::ResourceId id(0); id.index < right_.size(); ++id.index) {
    const script::Bytes& right = right_[id.index];
    const script::Bytes& wrong = attempts_[1].execution.contents[id.index];
    const script::Bytes& expected = attempts_[0].execution.contents[id.index];
    if (right == wrong) continue;
    const auto comparison =
        std::ranges::find(verdict.comparisons, id, &judge::ResourceComparison::resource);
    const auto is_named = [&](uint64_t offset) {
      return verdict.result.status == Status::kWarn ||
             (comparison != verdict.comparisons.end() &&
              (!comparison->exemption.empty() ||
               std::ranges::binary_search(comparison->unchecked_offsets, offset)));
    };
    std::vector<bool> is_seen(right.size() * 8);
    for (const judge::Series& series : judge::series_of(test_, id)) {
      const script::Field& field = series.field;
      for (uint64_t i = 0; i < series.count; ++i) {
        const uint64_t offset = series.offset_of(i);
        const auto bits = is_seen.begin() + static_cast<int64_t>(offset * 8 + field.bit_offset);
        if (*bits) continue;
        std::fill_n(bits, field.bits, true);
        if (!has_moved_far(field, field.load(&right[offset]), field.load(&wrong[offset]))) continue;
        if (!has_moved_far(field, field.load(&expected[offset]), field.load(&wrong[offset]))) {
          outcome.effect = std::max(outcome.effect, Effect::kAgrees);
          continue;
        }
        if (outcome.effect == Effect::kNamed && is_named(offset)) continue;
        outcome = {is_named(offset) ? Effect::kNamed : Effect::kEscaped,
                   fmt::format("'{}', {}: {} became {}", test_[id].name,
                               judge::place_of(test_[id], series, i),
                               judge::text_of(series, i, right), judge::text_of(series, i, wrong))};
        if (outcome.effect == Effect::kEscaped) return outcome;
      }
    }
  }
  return outcome;
}

}  // namespace lockstep::harness::mutants
