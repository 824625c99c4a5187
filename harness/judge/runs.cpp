#include "harness/judge/runs.h"

#include <algorithm>

namespace lockstep::harness::judge {
namespace {

using Clock = std::chrono::steady_clock;

constexpr uint64_t kMaxKeptBytes = uint64_t{2} << 30;
constexpr size_t kMaxRemarks = 200;
// That of the exact run is not among them.
constexpr std::array<uint32_t, Runs::kSubgroupSizes> kSizes{8, 32, 16, 128, 4};
// The chip with the most features comes first.
constexpr std::array kHosts{isa::Target::kGcn, isa::Target::kGen, isa::Target::kAdreno};

uint32_t freedoms_of(Variation variation) {
  using enum protocol::Freedom;
  constexpr std::array<uint32_t, 6> kFreedoms{kUndefinedValues,
                                              kUndefinedValues | kRounding,
                                              kUndefinedValues | kRounding | kFixedFunction,
                                              kOrder,
                                              kSkewedCounters,
                                              0};
  return kFreedoms[static_cast<size_t>(variation)];
}

}  // namespace

bool Run::has(std::string_view rule) const {
  return std::ranges::count(remarks, rule, &runner::Finding::rule) != 0;
}

Run Runs::execute(protocol::RefereeOptions referee, runner::Device& device) {
  referee.enabled = true;
  referee.subpixel_bits = options_.subpixel_bits;
  referee.subtexel_bits = options_.subtexel_bits;
  Run run{.subgroup_size = referee.subgroup_size};
  runner::ExecuteOptions options{.capture = true};
  options.threads = options_.threads;
  options.instruction_limit = options_.instruction_limit;
  options.sanitize = !exact_;
  options.referee = referee;
  // A freedom may keep a loop from ending, and that should not take long to see.
  constexpr uint64_t kLeast = 1 << 16;
  constexpr uint64_t kMost = 1 << 25;
  if (exact_)
    options.instruction_limit =
        std::min(kLeast + exact_->instructions, std::max(options.instruction_limit, kMost));
  options.observer = [&](const runner::Finding& finding) {
    if (finding.kind != protocol::EventKind::kRemark) return;
    if (finding.rule == protocol::kWork) {
      run.instructions = std::max(run.instructions, finding.statistics.at(0).value);
    } else if (run.remarks.size() < kMaxRemarks || !run.has(finding.rule)) {
      run.remarks.push_back(finding);
    }
  };
  const Clock::time_point start = Clock::now();
  run.execution = runner::execute(test_, device, options);
  spent_ += Clock::now() - start;
  return run;
}

const Run& Runs::exact() {
  if (exact_) return *exact_;
  Run run{{.outcome = runner::Execution::Outcome::kFailed,
           .problem = "it crashed, or ran out of time"}};
  if (options_.is_disabled) return exact_.emplace(std::move(run));
  for (const isa::Target host : kHosts) {
    device_ = &devices_.own_target(host);
    run = execute({}, *device_);
    if (run.execution.outcome != runner::Execution::Outcome::kUnsupported) break;
  }
  return exact_.emplace(std::move(run));
}

const Run* Runs::get(Variation variation, size_t index) {
  if (variation == Variation::kAll && !uses_fixed_function()) variation = Variation::kRounding;
  if (!is_possible() || (variation == Variation::kSubgroupSize && index >= kSizes.size()))
    return nullptr;
  std::deque<Run>& runs = runs_[variation];
  while (runs.size() <= index) {
    is_cut_short_ = bytes_ > kMaxKeptBytes || spent_.count() > options_.seconds;
    if (is_cut_short_) return nullptr;
    const auto seed = static_cast<uint32_t>(runs.size());
    runs.push_back(
        execute({.freedoms = freedoms_of(variation),
                 .seed = seed,
                 .subgroup_size = variation == Variation::kSubgroupSize ? kSizes[seed] : 0},
                *device_));
    for (const script::Bytes& bytes : runs.back().execution.contents) bytes_ += bytes.size();
  }
  return &runs[index];
}

Run Runs::undefined_from(uint32_t line, uint32_t seed) {
  exact();
  return execute({.freedoms = protocol::kUndefinedValues, .seed = seed, .undefined_line = line},
                 *device_);
}

bool Runs::uses_fixed_function() const {
  const auto has_texels = [](const script::Binding& binding) {
    return binding.type < VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
  };
  return std::ranges::any_of(test_.pipelines, [&](const script::Pipeline& pipeline) {
    return !pipeline.is_compute() || std::ranges::any_of(pipeline.bindings, has_texels);
  });
}

}  // namespace lockstep::harness::judge
