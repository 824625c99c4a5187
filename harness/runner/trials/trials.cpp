#include "harness/runner/trials/trials.h"

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "harness/runner/compare.h"
#include "harness/runner/pipelines.h"
#include "harness/runner/trials/rewrites.h"
#include "harness/script/interface.h"
#include "harness/script/spirv.h"

namespace lockstep::harness::runner {
namespace {

using script::ResourceId;
using script::Test;
using Extent = std::array<uint32_t, 3>;

// A decision that rounding can flip comes out one way in them all once in 30,000 times.
constexpr uint32_t kRoundingTrials = 16;
constexpr uint32_t kHeldOutPairs = 2;
constexpr uint64_t kMaxKeptBytes = uint64_t{512} << 20;
// In pixels. Vulkan asks for only 4 bits of sub-pixel precision.
constexpr float kVertexSnap = 1.0F / 16;

Test with_undefined_values(Test test, uint32_t choice) {
  for (script::Shader& shader : test.shaders)
    shader.spirv = runner::with_undefined_values(shader.spirv, choice);
  return test;
}

// Moving the viewport moves every vertex, as snapping them to another grid would.
void move_viewport(script::Pipeline& pipeline, uint32_t seed) {
  VkViewport& viewport = pipeline.state.viewport;
  viewport = viewport_of(pipeline);
  std::mt19937 random(seed);
  for (float* coordinate : {&viewport.x, &viewport.y})
    *coordinate += kVertexSnap * 0x1p-31F * static_cast<int32_t>(random());
}

Test with_rounding_errors(Test test, uint32_t seed) {
  for (script::Shader& shader : test.shaders)
    shader.spirv = runner::with_rounding_errors(shader.spirv, seed);
  std::set<script::PipelineId> with_edges;
  for (const script::Command& command : test.commands) {
    const auto* draw = std::get_if<script::Draw>(&command.action);
    if (draw != nullptr && !draw->is_rectangle) with_edges.insert(draw->pipeline);
  }
  for (const script::PipelineId id : with_edges) move_viewport(test.pipelines[id.index], seed);
  return test;
}

using KernelChange = std::function<void(script::Pipeline& pipeline, std::vector<uint32_t>& module,
                                        Extent workgroup_size, Extent workgroups)>;

// Gives each size of dispatch a changed copy of its pipeline and shader. False if there is none.
bool change_kernels(Test& test, const KernelChange& change) {
  std::map<std::pair<script::PipelineId, Extent>, script::PipelineId> copies;
  for (script::Command& command : test.commands) {
    auto* dispatch = std::get_if<script::Dispatch>(&command.action);
    if (dispatch == nullptr) continue;
    script::PipelineId& id = copies[{dispatch->pipeline, dispatch->groups}];
    if (!id) {
      script::Pipeline pipeline = test[dispatch->pipeline];
      script::ShaderStage& stage = pipeline.stages[0];
      auto reflection = reflect(test, stage);
      if (!reflection) return false;
      script::Shader shader = test[stage.shader];
      change(pipeline, shader.spirv, reflection->workgroup_size, dispatch->groups);
      stage.shader = script::ShaderId(test.shaders.size());
      test.shaders.push_back(std::move(shader));
      id = test.add(pipeline);
    }
    dispatch->pipeline = id;
  }
  return !copies.empty();
}

bool has_barriers(const script::Shader& shader) {
  return std::ranges::count(script::instructions_of(shader.spirv), spv::OpControlBarrier,
                            &script::SpirvInstruction::op) != 0;
}

class Trials {
 public:
  Trials(const Test& test, std::span<const ExecutionPair> pairs, ComparisonPlan& plan,
         const std::function<Device*()>& next_device)
      : test_(test), pairs_(pairs), plan_(plan), next_device_(next_device) {}

  void run() {
    if (!find_differences()) return;
    try_barriers();
    if (!find_differences()) return;
    for (uint32_t choice = 0; choice < kUndefinedChoices; ++choice)
      keep(attempt(with_undefined_values(test_, choice)), &TrialResults::undefined);
    if (!find_differences()) return;
    try_order();
    const auto is_inexact = [&](ResourceId id) {
      return plan_[id.index].variance != 0 && !plan_[id.index].tolerance;
    };
    for (uint32_t seed = 0; seed < kRoundingTrials; ++seed) {
      if (!find_differences() || std::ranges::none_of(differing_, is_inexact)) return;
      if (!keep(attempt(with_rounding_errors(test_, seed)), &TrialResults::rounding)) return;
    }
    if (find_differences()) count_strays();
  }

 private:
  bool find_differences() {
    differing_.clear();
    for (const auto& [ours, theirs] : pairs_) {
      for (const ResourceComparison& comparison : compare(test_, plan_, ours, theirs)) {
        if (comparison.kind == ResourceComparison::Kind::kDiffers)
          differing_.insert(comparison.resource);
      }
    }
    return !differing_.empty();
  }

  // Whether the script's expectations hold in a trial is of no interest.
  std::optional<Execution> attempt(const Test& test) const {
    Device* device = kept_bytes_ < kMaxKeptBytes ? next_device_() : nullptr;
    if (device == nullptr) return std::nullopt;
    Execution execution = execute(test, *device, {.capture = true});
    if (execution.outcome != Execution::Outcome::kRan) return std::nullopt;
    return execution;
  }

  bool keep(std::optional<Execution> execution, std::vector<script::Bytes> TrialResults::* kind) {
    if (!execution) return false;
    for (const ResourceId id : differing_) {
      kept_bytes_ += test_[id].size;
      (plan_[id.index].trials.*kind).push_back(std::move(execution->contents[id.index]));
    }
    return true;
  }

  // If whole workgroups reach each barrier, their size divides the number of arrivals.
  void try_barriers() {
    if (std::ranges::none_of(test_.shaders, has_barriers)) return;
    Test counting = test_;
    std::map<ResourceId, uint32_t> sizes;  // By counter.
    const bool is_changed = change_kernels(
        counting, [&](script::Pipeline& pipeline, auto& module, Extent size, Extent) {
          const ResourceId counter = counting.add(script::Resource{.size = sizeof(uint32_t)});
          sizes[counter] = size[0] * size[1] * size[2];
          uint32_t number = 0;
          for (const script::Binding& binding : pipeline.bindings)
            number = std::max(number, binding.binding + 1);
          pipeline.bindings.push_back({.binding = number, .descriptors = {{counter}}});
          module = with_barriers_counted(module, number);
        });
    const auto counted = is_changed ? attempt(counting) : std::nullopt;
    if (!counted) return;
    for (const auto& [counter, size] : sizes) {
      if (script::Field{}.load(counted->contents[counter.index].data()) % size == 0) continue;
      for (const ResourceId id : differing_) plan_[id.index].trials.skips_barriers = true;
    }
  }

  // Judges the last trials, two by two, by the others, as a target and a reference are judged.
  void count_strays() {
    ComparisonPlan plan = plan_;
    for (uint32_t pair = 0; pair < kHeldOutPairs; ++pair) {
      std::array<Execution, 2> held_out;
      for (Execution& execution : held_out) {
        execution.contents.resize(test_.resources.size());
        for (const ResourceId id : differing_) {
          std::vector<script::Bytes>& trials = plan[id.index].trials.rounding;
          execution.contents[id.index] = std::move(trials.back());
          trials.pop_back();
        }
      }
      for (const ResourceComparison& comparison : compare(test_, plan, held_out[0], held_out[1]))
        plan_[comparison.resource.index].trials.strays += comparison.differing;
    }
  }

  // Two orders cannot show every value that a race might change, so a race spoils its resource.
  void try_order() {
    Test reversed = test_;
    const bool is_changed =
        change_kernels(reversed, [](script::Pipeline&, auto& module, Extent size, Extent groups) {
          module = with_invocations_reversed(module, size, groups);
        });
    const auto backwards = is_changed ? attempt(reversed) : std::nullopt;
    const auto forwards = backwards ? attempt(test_) : std::nullopt;
    if (!forwards) return;
    for (const ResourceComparison& comparison : compare(test_, plan_, *backwards, *forwards))
      plan_[comparison.resource.index].trials.races = comparison.differing != 0;
  }

  const Test& test_;
  std::span<const ExecutionPair> pairs_;
  ComparisonPlan& plan_;
  const std::function<Device*()>& next_device_;
  std::set<ResourceId> differing_;
  uint64_t kept_bytes_ = 0;
};

}  // namespace

void run_trials(const Test& test, std::span<const ExecutionPair> pairs, ComparisonPlan& plan,
                const std::function<Device*()>& next_device) {
  Trials(test, pairs, plan, next_device).run();
}

}  // namespace lockstep::harness::runner
